"""Write `reference.md` from the docstrings of the public names: `make docs`."""

import importlib
import inspect
import re
from pathlib import Path

import griffe

from sketerm_async import BrowserOptions, Page, PageOptions
from sketerm_async._browser.base.page_options import PAGE_OPTIONS
from sketerm_async._browser.browser_options import BROWSER_OPTIONS

MODULES = ("sketerm_async", "sketerm_async.agents", "sketerm_async.testing")
OPTION_SETS = {PageOptions: PAGE_OPTIONS, BrowserOptions: BROWSER_OPTIONS}
HERE = Path(__file__).parent
INTRO = """# API reference

Built from the docstrings by `make docs`. Durations are seconds.
"""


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


def prose(thing):
    """The docstring, with its `Args:` or `Attributes:` as a list."""
    for section in thing.docstring.parse("google", warnings=False) if thing.docstring else ():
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


def field(member, is_enum):
    shape = member.value if is_enum else shape_of(member)
    head = f"{member.name}{' = ' if is_enum else ': '}{shape}" if shape else member.name
    return f"- `{head}` {one_line(' '.join(prose(member)))}".rstrip()


def shape_of(member):
    shape = member.annotation
    return shape.slice.elements[0] if str(shape).startswith("Annotated[") else shape


def subjects(cls):
    """Which file has which of the class's methods."""
    yield "| Subject | In `_browser/` | Members |\n|---|---|---|"
    for base in sorted(cls.__mro__[1:], key=lambda base: base.__module__):
        if names := [f"`{name}`" for name in vars(base) if name[0] != "_"]:
            file = "/".join(base.__module__.split(".")[2:])
            yield f"| {base.__doc__.rstrip('.')} | `{file}.py` | {', '.join(names)} |"


def describe_class(cls, live):
    is_error = issubclass(live, BaseException)
    if is_error:
        yield f"Inherits {' and '.join(f'`{base.__name__}`' for base in live.__bases__)}."
    yield from prose(cls)
    if live in OPTION_SETS:
        rules = OPTION_SETS[live].rules.items()
        yield "\n".join(f"- `{n}: {shape_of(cls.members[n])}` {rule.doc}" for n, rule in rules)
        return
    if live is Page:
        yield "\n".join(subjects(live))
    members = cls.members if is_error else cls.all_members
    public = {name: each for name, each in members.items() if name[0] != "_"}
    is_enum = hasattr(live, "__members__")
    if fields := [field(each, is_enum) for each in public.values() if each.is_attribute]:
        yield "\n".join(fields)
    if cls.docstring and "Args:" in cls.docstring.value and "__init__" in members:
        yield signature(members["__init__"])
    for name, member in sorted(public.items()):
        if member.is_function:
            yield from (f"#### {cls.name}.{name}", signature(member), *prose(member))


def build():
    package = griffe.load("sketerm_async", search_paths=[HERE.parent])
    parts = [INTRO.strip()]
    for module_name in MODULES:
        module = importlib.import_module(module_name)
        names = sorted((name for name in module.__all__ if name[0] != "_"), key=str.lower)
        parts += [f"## {module_name}", ", ".join(f"[{name}](#{name.lower()})" for name in names)]
        for name in names:
            live = getattr(module, name)
            parts.append(f"### {name}")
            if not (inspect.isclass(live) or inspect.isfunction(live)):
                parts.append(f"`{live}`".replace("typing.", ""))
                continue
            thing = package[f"{module_name}.{name}".partition(".")[2]].final_target
            if thing.is_class:
                parts += describe_class(thing, live)
            else:
                parts += [signature(thing), *prose(thing)]
    return re.sub(r"\bsketerm_async\.(?=[A-Z])", "", "\n\n".join(parts)) + "\n"


if __name__ == "__main__":
    (HERE / "reference.md").write_text(build())
