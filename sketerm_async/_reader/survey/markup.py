"""What a page's HTML tells of whether a browser would show more than the HTML says.

Two pages with the same scripts and style sheets have the same `setup`. A script can still act on
one and not the other, where the markup gives it something to act on: those things are `traits`.
What the scripts were seen to look for adds more, later.
"""

import hashlib
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from urllib.parse import parse_qsl, unquote

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from ..._wire.arguments.direct import WEIGHED
from ..._wire.errors import InvalidArgsError
from ..._wire.page import settling
from ..._wire.urls import split_url
from ..jobs import FetchedJob, Reading, Survey
from ..tree.nodes import HEADINGS
from ..tree.stored import StoredPage
from ..tree.urls import Urls

# A page with less text than this may be only the frame for what a script brings.
_SHORT_CHARS = 200
# The longest delay of a refresh that a browser would be waited on for.
_REFRESH_SECONDS = 2

_RUNS = re.compile(r"|module|importmap|(text|application)/(x-)?(java|ecma)script", re.IGNORECASE)
_HANDLERS = ("onload", "onerror", "onpageshow", "ontoggle", "onanimationstart")
_EMPTY = ":is(div, span, p, section, main, article, ul, ol, tbody, td, dd, b, strong, time):empty"
_DATA_ATTRIBUTES = re.compile(r"(data-(?<=\sdata-)[\w-]+)(?==|[^<>]{0,200}>)")
_CUSTOM_ELEMENTS = re.compile(r"<([a-z][a-z0-9]*-[a-z0-9-]+)")
_SWITCHES = re.compile(r'"([A-Za-z_]\w{0,40})"\s*:\s*(true|false|null|\[]|"")')
_STRING = re.compile(r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'""")
# Ids, times and tokens: 0 and 1 are more often switches.
_NUMBER = re.compile(r"\b(?![01]\b)\d[\d.]*\b|\b(?=[a-f]*\d)[a-f\d]{8,}\b|\b(?=[A-Za-z]*\d)\w{20,}")
# A pattern that starts with a character is searched for much faster than one that starts a line.
_LOADING = re.compile(f"\n{settling.LOADING_TEXT}", re.IGNORECASE | re.MULTILINE)
_REFRESH = re.compile(
    r"""\s*(\d*)[\d.]*\s*(?:[;,]\s*(?:url\s*=\s*)?["']?([^"']*))?""", re.IGNORECASE
)


def survey(job: FetchedJob, page: StoredPage, reading: Reading, sheets: Sequence[str]) -> Survey:
    """`sheets` are the URLs of the style sheets that were applied."""
    tree, urls, article = page.tree, page.urls, reading.article
    scripts = [each for each in page.elements.by_tag["script"] if _RUNS.fullmatch(_type_of(each))]
    linked = [urls.absolute(each.attrs.sget("src")) for each in scripts if "src" in each.attrs]
    inline = [each.text() for each in scripts if "src" not in each.attrs]
    for element in _with_handlers(job, tree) if job.traits or not (linked or inline) else ():
        inline += [element.attrs.sget(name) for name in _HANDLERS if name in element.attrs]
    is_scripted = bool(linked or inline)
    warnings = _warnings(article.text, is_scripted)
    refresh = _refresh(job.refresh, page.elements.by_tag["meta"], urls)
    has_wanted = job.wanted is None or _has(page, *job.wanted)
    found = Survey(sheets=tuple(sheets), refresh=refresh, has_wanted=has_wanted, warnings=warnings)
    if not job.traits:
        return found
    found.is_scripted = is_scripted
    found.doubt = _doubt(job, found, tree)
    if found.doubt:
        return found
    own_styles = {_digest(_NUMBER.sub("2", each.text())) for each in page.elements.styles()}
    found.is_styled = bool(sheets or own_styles)
    # A style sheet is the same wherever it comes from, and a script is not.
    parts = {_digest(job.stylesheets.get(url, "")) for url in sheets}
    traits = {f"style {digest}" for digest in own_styles}
    for frame in tree.css("iframe, frame"):
        traits.add(f"frame {urls.absolute(frame.attrs.sget('src'))} {'srcdoc' in frame.attrs}")
    if is_scripted:
        shapes = {_shape(code, unquote(job.url), article.title) for code in inline}
        parts |= {split_url(job.url).origin, *linked, *shapes}
        traits.update(_script_traits(job, tree, page.elements.by_tag["script"]), warnings)
        traits.update(() if reading.basis is None else [WEIGHED])
    found.setup = hashlib.sha256("\0".join(sorted(parts)).encode()).hexdigest()[:32]
    found.traits = tuple(traits)
    return found


def _with_handlers(job: FetchedJob, tree: LexborHTMLParser) -> list[LexborNode]:
    """The source is searched much faster than the tree."""
    lowered = job.source.encode("ascii", "ignore").lower()
    names = [f"[{name}]" for name in _HANDLERS if name.encode() in lowered]
    return tree.css(", ".join(names)) if names else []


@lru_cache(maxsize=64)
def _digest(sheet: str) -> str:
    return hashlib.sha256(sheet.encode(errors="replace")).hexdigest()[:16]


def _type_of(script: LexborNode) -> str:
    return script.attrs.sget("type").partition(";")[0].strip()


def _warnings(text: str, is_scripted: bool) -> tuple[str, ...]:
    if not text.strip():
        return (settling.EMPTY,)
    if (is_scripted and _LOADING.search(f"\n{text}")) or _LOADING.fullmatch(f"\n{text.strip()}"):
        return (settling.STILL_LOADING,)
    return (settling.SCRIPTS_NOT_RUN,) if is_scripted and len(text) < _SHORT_CHARS else ()


def _refresh(header: str, metas: list[LexborNode], urls: Urls) -> str:
    """The page that this one moves on to by itself, if it does so at once."""
    metas = [each for each in metas if each.attrs.sget("http-equiv").lower() == "refresh"]
    for order in (header, *(meta.attrs.sget("content") for meta in metas)):
        found = _REFRESH.match(order)
        if found and found[2] and float(found[1] or 0) <= _REFRESH_SECONDS:
            url = urls.absolute(found[2])
            return url if url.startswith(("http://", "https://")) else ""
    return ""


def _has(page: StoredPage, kind: str, value: str) -> bool:
    tree = page.tree
    if kind == "text":
        copy = tree.clone()
        for hidden in copy.css("script, style, template, noscript, [hidden]")[::-1]:
            hidden.decompose()
        text = copy.body.text() if copy.body else ""
        return " ".join(value.lower().split()) in " ".join(text.lower().split())
    try:
        return bool(page.looks.cascade.search.everywhere(value))
    except SelectolaxError:
        raise InvalidArgsError(f"not a CSS selector: {value}") from None


def _doubt(job: FetchedJob, found: Survey, tree: LexborHTMLParser) -> str:
    if "shadowrootmode" in job.source and tree.css_first("template[shadowrootmode]"):
        return "it has a shadow root"
    if found.refresh:
        return "it moves on to another page"
    if not found.is_scripted:
        return ""
    if not found.has_wanted:
        return "it lacks what is waited for"
    if split_url(job.url).fragment.startswith(("/", "!")):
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


def _is_anchor(element: LexborNode) -> bool:
    """Whether an empty element is only a place to link to, as one before a heading or a term is."""
    attrs, parent = element.attributes, element.parent
    if element.tag == "span" and attrs.keys() <= {"id", "class"}:
        is_in_term = "class" not in attrs and parent is not None and parent.tag == "dt"
        if is_in_term or attrs.get("class") == "target":
            return True
    following = element.next
    while following is not None and following.tag == "span" and following.first_child is None:
        following = following.next
    return element.tag == "span" and following is not None and following.tag in HEADINGS


def _script_traits(
    job: FetchedJob, tree: LexborHTMLParser, scripts: list[LexborNode]
) -> Iterator[str]:
    """What a script may come upon as it walks through the page, without looking it up."""
    source, url = job.source, split_url(job.url)
    yield from (f"?{name}" for name, _ in parse_qsl(url.query, keep_blank_values=True))
    yield from ["#"] if url.fragment else []
    yield from ["TeX"] if "\\(" in source or "\\[" in source or "$$" in source else []
    yield from _DATA_ATTRIBUTES.findall(source)
    yield from (f"<{name}>" for name in set(_CUSTOM_ELEMENTS.findall(source)))
    for element in tree.css(_EMPTY):
        if _is_anchor(element):
            continue
        words = f"{element.attrs.sget('id')} {element.attrs.sget('class')}".split()
        yield from ("empty " + re.sub(r"\d+", "", word) for word in words)
        for name, value in element.attributes.items():
            if name.startswith("data-") and (value or "").isalpha():
                yield f"empty {name}={value}"
    for block in scripts:
        if not _RUNS.fullmatch(kind := _type_of(block)) and kind != "application/ld+json":
            yield f"script {kind}"
            yield from (f"{key}:{value}" for key, value in set(_SWITCHES.findall(block.text())))
