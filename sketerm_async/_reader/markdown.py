"""Writes a tree as Markdown in which the page's text stays text.

The converter's own escaping either misses markup or marks every dot and dash. So the characters
that need an escape are hidden from it behind noncharacters, which `scripts/read.js` never sends.
"""

import re

import html_to_markdown
from lxml import etree
from lxml.html import HtmlElement, tostring

from .blocks import HEADINGS, INLINE, squeeze

_SPECIAL = "\\`*_[]()<>&~|#-+=.:!"
_HIDE = {char: chr(0xFDD0 + index) for index, char in enumerate(_SPECIAL)}
_REVEAL = {hidden: f"\\{char}" for char, hidden in _HIDE.items()}
_HIDDEN = re.compile("[\ufdd0-\ufdef]")

_ANYWHERE = (
    r"[\\`|]|(?<! )\*|\*(?! )|(?<![^\W_])_|_(?![^\W_])|<(?=\S|$)|(?<=\])[(:]|&(?=#?\w+;)"
    r"|(?<=\S)~|~(?=~)|(?<=\s)#(?=#*\s*$)"
)
_IN_TEXT = re.compile(rf"(?=[\\`|*_<(:&~#])(?:{_ANYWHERE})")
_IN_LINK = re.compile(rf"[\[\]]|{_ANYWHERE}")
_AT_LINE_START = re.compile(r"\s*(?:\d{1,9}(?=[.)](?:\s|$))|(?=[>*]|[-+=#]+(?:\s|$)|:?-[-:\s]*$))")

_OPTIONS = html_to_markdown.ConversionOptions(
    bullets="-",
    compact_tables=True,
    extract_metadata=False,
    preprocessing=html_to_markdown.PreprocessingOptions(enabled=False),
)
_PLAIN_INLINES = ("span", "button", "label", "time", "sub", "sup")
_PLAIN_BLOCKS = ("body", "form", "nav", "aside", "header", "footer", "figcaption")


def to_markdown(root: HtmlElement, parts: list[HtmlElement], title: str) -> str:
    """`root`, whose blocks are `parts`, under `title` unless it starts with that. Alters `root`."""
    first = next((block for block in parts if squeeze(block.text_content())), None)
    if first is not None and first.tag == "h1" and squeeze(first.text_content()) == squeeze(title):
        title = ""
    page = root.makeelement("div")
    if title:
        parts = [*parts, etree.SubElement(page, "h1")]
        page[0].text = title
    page.append(root)
    for element in list(page.iter()):
        _simplify(element)
    for block in parts:
        if block.tag != "pre":
            etree.strip_tags(block, *_PLAIN_INLINES)
            _escape(block)
    for item in page.iter("li"):
        # A paragraph in an item would put blank lines through the whole list.
        if (
            len(item)
            and item[0].tag in ("div", "p")
            and all(e.tag in ("ul", "ol") for e in item[1:])
        ):
            item[0].tag = "span"
    content = html_to_markdown.convert(tostring(page, encoding="unicode"), _OPTIONS).content
    content = _HIDDEN.sub(lambda hidden: _REVEAL.get(hidden[0], ""), content or "").strip()
    return content and f"{content}\n"


def _simplify(element: HtmlElement) -> None:
    """Leave the converter only what it should act on."""
    language = element.get("lang", "")
    for name in element.attrib.keys():  # noqa: SIM118 - a copy, since names are deleted
        if name not in ("href", "src", "alt", "start"):
            del element.attrib[name]
    if element.tag == "pre":
        code = etree.SubElement(element, "code", {"class": f"language-{language}"})
        code.text, element.text = element.text, None
    elif element.tag == "img":
        element.set("alt", _IN_LINK.sub(_hide, " ".join(element.get("alt", "").split())))
    elif element.tag in _PLAIN_BLOCKS:
        element.tag = "div"
    elif element.tag == "a":
        is_empty = not element.text_content().strip() and element.find(".//img") is None
        if is_empty or not element.get("href"):
            element.tag = "span"


def _hide(match: re.Match[str]) -> str:
    return _HIDE[match[0]]


def _escape(block: HtmlElement) -> None:
    starts_line = block.tag not in ("td", "th", *HEADINGS)
    codes, links = 0, int(next(block.iterancestors("a"), None) is not None)
    for event, element in etree.iterwalk(block, events=("start", "end")):
        step = 1 if event == "start" else -1
        codes += step * (element.tag in ("code", "kbd"))
        links += step * (element.tag == "a")
        starts_line = starts_line or element.tag == "br"
        if event == "start":
            text, following = element.text, next(iter(element), None)
        else:
            text, following = (element.tail if element is not block else None), element.getnext()
        if not text or text.isspace():
            continue
        if not codes:
            if starts_line and (start := _AT_LINE_START.match(text)):
                at = start.end()
                text = text[:at] + _HIDE[text[at]] + text[at + 1 :]
            text = (_IN_LINK if links else _IN_TEXT).sub(_hide, text)
            if text[-1] == "!" and following is not None and following.tag in INLINE:
                text = text[:-1] + _HIDE["!"]
            setattr(element, "text" if event == "start" else "tail", text)
        starts_line = False
