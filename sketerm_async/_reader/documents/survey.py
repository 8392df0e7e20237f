"""What a page's HTML tells of whether a browser would show more than the HTML says.

Two pages with the same scripts and style sheets have the same `setup`. A script can still act on
one and not the other, where the markup gives it something to act on: those things are `traits`.
"""

import hashlib
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from urllib.parse import unquote, urlsplit

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from ..._wire.errors import InvalidArgsError
from ..._wire.page import settling
from ..article import Article
from ..jobs import FetchedJob, Survey
from ..tree import css
from ..tree.nodes import HEADINGS
from ..tree.urls import Urls
from .names import LOADS_CODE, TEX, names_in

# A page with less text than this may be only the frame for what a script brings.
_SHORT_CHARS = 200
# The longest delay of a refresh that a browser would be waited on for.
_REFRESH_SECONDS = 2

_RUNS = re.compile(r"|module|importmap|(text|application)/(x-)?(java|ecma)script", re.IGNORECASE)
_HANDLERS = ("onload", "onerror", "onpageshow", "ontoggle", "onanimationstart")
_EMPTY = ":is(div, span, p, section, main, article, ul, ol, tbody, td, dd, b, strong, time):empty"
# What scripts find by its tag, as to colour code or to write a time as "2 days ago", with the tag.
_BY_TAG = {
    "pre > code": "code",
    "pre > code a": "code",
    **{tag: tag for tag in ("time", "table", "form", "video")},
}
_CLASSES = re.compile(r"""\sclass\s*=\s*("[^"]*"|'[^']*'|[^\s>]+)""", re.IGNORECASE)
_DATA_ATTRIBUTES = re.compile(r"\s(data-[\w-]+)(?==|[^<>]{0,200}>)")
_CUSTOM_ELEMENTS = re.compile(r"<([a-z][a-z0-9]*-[a-z0-9-]+)")
_SWITCHES = re.compile(r'"([A-Za-z_]\w{0,40})"\s*:\s*(true|false|null|\[]|"")')
_STRING = re.compile(r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'""")
# Ids, times and tokens: 0 and 1 are more often switches.
_NUMBER = re.compile(r"\b(?![01]\b)\d[\d.]*\b|\b(?=[a-f]*\d)[a-f\d]{8,}\b|\b(?=[A-Za-z]*\d)\w{20,}")
_LOADING = re.compile(settling.LOADING_TEXT, re.IGNORECASE | re.MULTILINE)
_REFRESH = re.compile(
    r"""\s*(\d*)[\d.]*\s*(?:[;,]\s*(?:url\s*=\s*)?["']?([^"']*))?""", re.IGNORECASE
)


def survey(
    job: FetchedJob, tree: LexborHTMLParser, article: Article, base: str, sheets: Sequence[str]
) -> Survey:
    """`sheets` are the URLs of the style sheets that were applied."""
    urls = Urls(base)
    scripts = [each for each in tree.css("script") if _RUNS.fullmatch(_type_of(each))]
    linked = [urls.absolute(each.attrs.sget("src")) for each in scripts if "src" in each.attrs]
    inline = [each.text() for each in scripts if "src" not in each.attrs]
    for element in tree.css(", ".join(f"[{name}]" for name in _HANDLERS)):
        inline += [element.attrs.sget(name) for name in _HANDLERS if name in element.attrs]
    is_scripted = bool(linked or inline)
    warnings = _warnings(article.text, is_scripted)
    refresh = _refresh(job.refresh, tree, urls)
    has_wanted = job.wanted is None or _has(tree, *job.wanted)
    found = Survey(sheets=tuple(sheets), refresh=refresh, has_wanted=has_wanted, warnings=warnings)
    if not job.traits:
        return found
    found.is_scripted = is_scripted
    found.doubt = _doubt(job, found)
    if not found.doubt:
        place = urlsplit(job.url)
        shapes = {_shape(code, unquote(job.url), article.title) for code in inline}
        parts = (place.scheme, place.netloc, *sorted({*linked, *sheets, *shapes}))
        found.setup = hashlib.sha256("\0".join(parts).encode()).hexdigest()[:32]
        found.scripts = tuple(dict.fromkeys(linked))
        _add_traits(found, job, tree, names_in("\n".join(inline)))
        found.traits += tuple(f"frame {url}" for url in article.unread_frames)
        found.traits += ("shadow root",) if tree.css_first("template[shadowrootmode]") else ()
    return found


def _type_of(script: LexborNode) -> str:
    return script.attrs.sget("type").partition(";")[0].strip()


def _warnings(text: str, is_scripted: bool) -> tuple[str, ...]:
    if not text.strip():
        return (settling.EMPTY,)
    if (is_scripted and _LOADING.search(text)) or _LOADING.fullmatch(text.strip()):
        return (settling.STILL_LOADING,)
    return (settling.SCRIPTS_NOT_RUN,) if is_scripted and len(text) < _SHORT_CHARS else ()


def _refresh(header: str, tree: LexborHTMLParser, urls: Urls) -> str:
    """The page that this one moves on to by itself, if it does so at once."""
    metas = tree.css("meta[http-equiv=refresh i][content]")
    for order in (header, *(meta.attrs.sget("content") for meta in metas)):
        found = _REFRESH.match(order)
        if found and found[2] and float(found[1] or 0) <= _REFRESH_SECONDS:
            url = urls.absolute(found[2])
            return url if url.startswith(("http://", "https://")) else ""
    return ""


def _has(tree: LexborHTMLParser, kind: str, value: str) -> bool:
    if kind == "text":
        copy = tree.clone()
        for hidden in copy.css("script, style, template, noscript, [hidden]")[::-1]:
            hidden.decompose()
        text = copy.body.text() if copy.body else ""
        return " ".join(value.lower().split()) in " ".join(text.lower().split())
    try:
        return tree.css_first(value) is not None
    except SelectolaxError:
        raise InvalidArgsError(f"not a CSS selector: {value}") from None


def _doubt(job: FetchedJob, found: Survey) -> str:
    if found.refresh:
        return "it moves on to another page"
    if not found.is_scripted:
        return ""
    if not found.has_wanted:
        return "it lacks what is waited for"
    if urlsplit(job.url).fragment.startswith(("/", "!")):
        return "its address has a route"
    return (
        "it shows no content"
        if {settling.EMPTY, settling.STILL_LOADING} & {*found.warnings}
        else ""
    )


def _shape(code: str, url: str, title: str) -> str:
    """A page's own script, less the values that only say which page it is in."""

    def without_own(literal: re.Match[str]) -> str:
        text = literal[0][1:-1].replace("\\/", "/")
        is_own = text == title or (text.startswith(("/", "http")) and url.endswith(text))
        is_own = is_own or not text.strip("./")
        return "'own'" if text and is_own else literal[0].replace("../", "")

    return _NUMBER.sub("2", _STRING.sub(without_own, code))


def _add_traits(
    found: Survey, job: FetchedJob, tree: LexborHTMLParser, mentioned: frozenset[str]
) -> None:
    sheets = [job.stylesheets.get(url, "") for url in found.sheets]
    sheets += [each.text() for each in tree.css("style")]
    hiding = [rule for sheet in sheets for rule in _hiding_rules(sheet)]
    if not (hiding or found.is_scripted):
        return
    values = set(_CLASSES.findall(job.source))
    names = {f".{name}" for value in values for name in value.strip("\"'").split()}
    for element in tree.css("[id]"):
        name = element.attrs.sget("id")
        names.add(f"#{name}")
        if (child := element.first_child) is None or child.next is None:
            names.add(name)
    traits = {f"hides {rule.selector}" for rule in hiding if rule.needs <= names}
    if found.is_scripted:
        empty = [each for each in tree.css(_EMPTY) if not _is_anchor(each)]
        of_empty = {word for each in empty for word in _id_and_classes(each)}
        names |= of_empty
        found.names = {name: name for name in names}
        found.names |= {what: tag for what, tag in _BY_TAG.items() if tree.css_first(what)}
        if "\\(" in job.source or "$$" in job.source:
            found.names["TeX"] = TEX
        found.placeholders = tuple({"empty " + re.sub(r"\d+", "", word) for word in of_empty})
        traits.update(
            _script_traits(job.source, tree, empty), found.mentioned_in(mentioned), found.warnings
        )
        traits.update(found.placeholders if LOADS_CODE in mentioned else ())
    found.traits = tuple(traits)


def _is_anchor(element: LexborNode) -> bool:
    """Whether an empty element only gives the heading after it one more id."""
    following = element.next
    while following is not None and following.tag == "span" and following.first_child is None:
        following = following.next
    return element.tag == "span" and following is not None and following.tag in HEADINGS


def _id_and_classes(element: LexborNode) -> list[str]:
    return f"{element.attrs.sget('id')} {element.attrs.sget('class')}".split()


def _script_traits(source: str, tree: LexborHTMLParser, empty: list[LexborNode]) -> Iterator[str]:
    """What a script may act on without naming it where we can see."""
    yield from _DATA_ATTRIBUTES.findall(source)
    yield from (f"<{name}>" for name in set(_CUSTOM_ELEMENTS.findall(source)))
    for element in empty:
        for name, value in element.attributes.items():
            if name.startswith("data-") and (value or "").isalpha():
                yield f"empty {name}={value}"
    for block in tree.css("script[type]"):
        if not _RUNS.fullmatch(kind := _type_of(block)) and kind != "application/ld+json":
            yield f"script {kind}"
            yield from (f"{key}:{value}" for key, value in set(_SWITCHES.findall(block.text())))


@lru_cache(maxsize=64)
def _hiding_rules(sheet: str) -> tuple[css.Rule, ...]:
    return tuple(
        rule
        for rule in css.rules(sheet)
        for name, value, _ in rule.declarations
        if (name, value) == ("display", "none")
        or (name.endswith("visibility") and value != "visible")
    )
