"""Write `docs/reference/`, a page for each subject, from the public docstrings: `make docs`."""

import importlib
import inspect
import re
from collections import defaultdict
from pathlib import Path

import griffe

from sketerm_async import BrowserOptions, FetchOptions, Page, PageOptions, PoolOptions
from sketerm_async._browser.base.page_options import PAGE_OPTIONS
from sketerm_async._browser.browser_options import BROWSER_OPTIONS
from sketerm_async._pool.fetch_options import OWN_OPTIONS

MODULES = ("sketerm_async", "sketerm_async.agents", "sketerm_async.testing")
OPTION_SETS = {
    PageOptions: PAGE_OPTIONS,
    BrowserOptions: BROWSER_OPTIONS,
    FetchOptions: OWN_OPTIONS,
}
ROOT = Path(__file__).parents[2]
FOLDER = ROOT / "docs/reference"
LEGEND = 'Durations are seconds. "Engine only" means not on [a Sketerm](../sketerm.md).'

# Each page's title, and the names that come first on it. The others follow by the alphabet.
SUBJECTS = {
    "browser": ("Browser and contexts", "open_browser Browser start_browser Context Profiles"),
    "options": ("Browser and page options", "PageOptions BrowserOptions"),
    "page": ("Pages and navigation", "Page goto evaluate wait_for Navigation Outcome"),
    "input": ("Locators and input", "locator get_by_role get_by_label get_by_text Locator"),
    "content": ("Reading, snapshots and screenshots", "read Article read_html snapshot Snapshot"),
    "network": ("Network, downloads and policies", "expect_response download NetworkPolicy"),
    "mocking": ("Interception, events and emulation", "intercept InterceptedRequest events"),
    "crawling": ("Pool and crawler", "crawl CrawlResult Crawl open_pool Pool FetchResult"),
    "agents": ("BrowserTools and secrets", "BrowserTools Secret"),
    "testing": ("Assertions, traces and the scripted server", "expect LocatorAssertions trace"),
    "streams": ("Streams, the viewer and live sessions", "viewer stream PageStream attach"),
    "errors": ("Errors", "SketermError"),
    "protocol": ("The MCP protocol", "connect open_session Session Capabilities"),
}
# The page of the manual that explains a subject.
GUIDES = {
    "browser": "browser/profiles",
    "options": "browser/pages",
    "page": "browser/pages",
    "input": "browser/acting",
    "content": "content/reading",
    "network": "browser/network",
    "mocking": "browser/mocking",
    "crawling": "crawling/crawling",
    "agents": "agents/agents",
    "testing": "testing",
    "streams": "browser/streams",
    "errors": "concurrency",
    "protocol": "sketerm",
}
# The subject of a module. The longest match decides, and the rest belong to "page".
MODULE_SUBJECTS = {
    "browser": r"_browser\.(browser|context|launch|profiles|base\.storage)|_wire\.page\.cookies",
    "options": r"_browser\.(browser_options|base\.page_options)",
    "input": r"_browser\.(input|base\.action_result)|_wire\.(input|page\.dialogs)",
    "content": r"_browser\.(content|records)|_reader|_wire\.(tree|page\.images)",
    "network": r"_browser\.network|_wire\.(arguments\.)?network",
    "mocking": r"_browser\.hooks|_wire\.(arguments\.hooks|page\.surroundings)",
    "crawling": r"_crawler|_pool",
    "agents": r"agents",
    "testing": r"testing|_browser\.(assertions|trace)",
    "streams": r"_live|_browser\.(stream|viewer)|_wire\.stream",
    "errors": r"_wire\.errors",
    "protocol": r"_rpc|_browser\.launch\.connect|_wire\.(capabilities|results|version)",
}


def subject_of(thing):
    path = thing.path.removeprefix("sketerm_async.")
    matches = {name: re.match(pattern, path) for name, pattern in MODULE_SUBJECTS.items()}
    return max(filter(matches.get, matches), key=lambda name: matches[name].end(), default="page")


def signature(function):
    words = []
    for parameter in function.parameters:
        kind = parameter.kind.name
        if parameter.name in ("self", "cls"):
            continue
        if kind == "keyword_only" and not any(word.startswith("*") for word in words):
            words.append("*")
        word = {"var_positional": "*", "var_keyword": "**"}.get(kind, "") + parameter.name
        if parameter.annotation:
            word += f": {parameter.annotation}"
        if parameter.default is not None and not kind.startswith("var"):
            word += f" = {parameter.default}"
        words.append(word)
    is_block = any("asynccontextmanager" in str(each.value) for each in function.decorators)
    lead = "async with " if is_block else "await " if "async" in function.labels else ""
    returns = str(function.returns or "None")
    if is_block:
        returns = returns.partition("[")[2][:-1]
    elif returns.startswith("AsyncIterator"):
        lead = ""
    name = function.parent.name if function.name == "__init__" else function.name
    tail = "" if returns == "None" else f" {'as' if is_block else '->'} {returns}"
    inside = ", ".join(words)
    if len(lead + name + inside + tail) > 94:
        inside = "".join(f"\n    {word}," for word in words) + "\n"
    return f"```text\n{lead}{name}({inside}){tail}\n```"


def sections(thing):
    return thing.docstring.parse("google", warnings=False) if thing.docstring else ()


def prose(thing):
    """The docstring, with its `Args:` as a list. Its `Attributes:` go with the fields."""
    for section in sections(thing):
        if section.kind == "attributes":
            continue
        if isinstance(section.value, str):
            yield section.value
        elif section.kind == "raises":
            yield "\n".join(
                f"- Raises `{e.annotation}`: {one_line(e.description)}" for e in section.value
            )
        elif isinstance(section.value, list):
            yield "\n".join(f"- `{e.name}`: {one_line(e.description)}" for e in section.value)
        else:
            yield f"{section.title}: {section.value.description}"


def one_line(text):
    return " ".join(text.split())


def option(member, rule):
    mark = " Engine only." if rule.engine_only or rule.needs == "engine" else ""
    return f"- `{member.name}: {shape_of(member)}` {rule.doc}{mark}"


def field(member, cls):
    head = member.name
    if member.annotation:
        head += f": {shape_of(member)}"
    elif "class-attribute" in member.labels and isinstance(member.value, str):
        head += f" = {member.value}"
    listed = (each for part in sections(cls) if part.kind == "attributes" for each in part.value)
    text = [*prose(member), *(each.description for each in listed if each.name == member.name)]
    return f"- `{head}` {one_line(' '.join(text))}".rstrip()


def shape_of(member):
    shape = member.annotation
    return shape.slice.elements[0] if str(shape).startswith("Annotated[") else shape


def link(title, subject):
    return f"[{title.removeprefix('Page.')}]({subject}.md#{title.lower().replace('.', '')})"


def public_members(members):
    return {name: each for name, each in sorted(members.items()) if name[0] != "_"}


def page_methods(cls):
    """They are too many for one page, so each stands with its subject."""
    members = public_members(cls.all_members).items()
    return {
        name: each.final_target if each.is_alias else each
        for name, each in members
        if each.is_function
    }


def page_contents(cls):
    links = defaultdict(list)
    for name, method in page_methods(cls).items():
        links[subject_of(method)].append(link(f"Page.{name}", subject_of(method)))
    yield "| Subject | Methods |\n|---|---|"
    for subject, (title, _) in SUBJECTS.items():
        if links[subject]:
            yield f"| {title} | {', '.join(links[subject])} |"


def describe_class(cls, live):
    is_error = issubclass(live, BaseException)
    if is_error:
        yield f"Inherits {' and '.join(f'`{base.__name__}`' for base in live.__bases__)}."
    yield from prose(cls)
    if live in OPTION_SETS:
        rules = OPTION_SETS[live].rules.items()
        yield "\n".join(option(cls.all_members[name], rule) for name, rule in rules)
        return
    members = cls.members if is_error or live is PoolOptions else cls.all_members
    public = {name: each for name, each in members.items() if name[0] != "_"}
    if fields := [field(each, cls) for each in public.values() if each.is_attribute]:
        yield "\n".join(fields)
    if cls.docstring and "Args:" in cls.docstring.value and "__init__" in members:
        yield signature(members["__init__"])
    if live is Page:
        yield "\n".join(page_contents(cls))
        return
    for name, member in public_members(members).items():
        if member.is_function:
            yield from (f"### {cls.name}.{name}", signature(member), *prose(member))


def entries():
    """Each public name and each method of `Page`, as its title, subject and paragraphs."""
    package = griffe.load("sketerm_async", search_paths=[ROOT])
    for module in map(importlib.import_module, MODULES):
        for name in (name for name in module.__all__ if name[0] != "_"):
            live = getattr(module, name)
            thing = package[f"{module.__name__}.{name}".partition(".")[2]]
            thing = thing.final_target if thing.is_alias else thing
            if inspect.isfunction(live):
                text = [signature(thing), *prose(thing)]
            elif thing.is_class:
                text = list(describe_class(thing, live))
            else:
                text = [f"`{thing.value}`", *prose(thing)]
            if module.__name__ != MODULES[0]:
                text.insert(0, f"In `{module.__name__}`.")
            yield name, subject_of(thing), text
    for name, method in page_methods(package["Page"].final_target).items():
        yield f"Page.{name}", subject_of(method), [signature(method), *prose(method)]


def in_order(titles, common):
    """The common names, the other methods of `Page`, and then the rest."""

    def rank(title):
        name = title.removeprefix("Page.")
        return common.index(name) if name in common else len(common), name == title, name.lower()

    return sorted(titles, key=rank)


def contents(titles):
    """A link to each. Of two that differ only in case, the second has a numbered anchor."""
    anchors = [title.lower().replace(".", "") for title in titles]
    for at, (title, anchor) in enumerate(zip(titles, anchors, strict=True)):
        earlier = anchors[:at].count(anchor)
        yield f"[{title}](#{anchor}{f'-{earlier}' if earlier else ''})"


def build():
    """The text of each page, by its path."""
    texts, pages = defaultdict(dict), {}
    for title, subject, text in entries():
        texts[subject][title] = text
    for subject, (heading, common) in SUBJECTS.items():
        titles = in_order(texts[subject], common.split())
        parts = [f"# {heading}", "<!-- Built from the docstrings by `make docs`. -->"]
        parts.append(f"[The manual](../{GUIDES[subject]}.md) has examples. {LEGEND}")
        parts.append(", ".join(contents(titles)))
        for title in titles:
            parts += [f"## {title}", *texts[subject][title]]
        text = re.sub(r"\bsketerm_async\.(?=[A-Z])", "", "\n\n".join(parts))
        pages[FOLDER / f"{subject}.md"] = text + "\n"
    return pages


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for path, text in build().items():
        path.write_text(text, "utf-8")
