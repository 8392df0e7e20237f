"""Writes the chosen part of a page as Markdown and as plain text."""

import re

import html_to_markdown
from lxml import etree
from lxml.html import HtmlElement, tostring

from .blocks import HEADINGS, blocks, lines, parse, squeeze
from .jobs import Entity, Extraction, Job
from .main_content import main_content
from .tables import square_tables

ENTITY_TEXT = 300
_KINDS = {"a": "link", "li": "item", "section": "section", **dict.fromkeys(HEADINGS, "heading")}
_OPTIONS = html_to_markdown.ConversionOptions(
    bullets="-",
    compact_tables=True,
    extract_metadata=False,
    preprocessing=html_to_markdown.PreprocessingOptions(enabled=False),
)
# What would turn page text into a tag, a link or an entity. The converter's own escaping also
# marks every dot, dash and bracket, which makes prose hard to read.
_MARKUP = re.compile(r"<(?=[A-Za-z/!?]|$)|(?<=\])[(:]|\\(?=[!-/:-@[-`{-~]|$)|`|&(?=#?\w+;)")


def extract(job: Job) -> Extraction:
    root = parse(job.xml)
    if job.main_only:
        root = main_content(root, calls_itself_article=job.calls_itself_article)
    root.tail = None
    links = [link.attrib["href"] for link in root.iterfind(".//a[@href]")]
    entities = [
        Entity(ref, _KINDS[str(e.tag)], _one_line(e)[:ENTITY_TEXT], e.get("href", ""))
        for e in root.iter(*_KINDS)
        if (ref := e.get("ref"))
    ]
    square_tables(root)
    parts = blocks(root)
    text = _text(parts)
    return Extraction(_markdown(root, parts, job.title), text, list(dict.fromkeys(links)), entities)


def _one_line(element: HtmlElement) -> str:
    text = " ".join("".join(_spaced(element)).split())
    return text or " ".join(element.xpath(".//img/@alt"))


def _spaced(element: HtmlElement) -> list[str]:
    pieces = [element.text or ""]
    for child in element:
        gap = " " if child.tag in ("br", "div", "p", "li", *HEADINGS) else ""
        pieces += [gap, *_spaced(child), gap, child.tail or ""]
    return pieces


def _text(parts: list[HtmlElement]) -> str:
    """A blank line between blocks, a line for each list item or table row, tabs between cells."""
    out: list[str] = []
    previous = None
    for block in parts:
        text = "\n".join(lines(block)).strip("\n")
        if block.tag in ("td", "th"):
            row = block.getparent()
            assert row is not None
            group = row.getparent()
            if block.getprevious() is not None:
                out += ["\t", text]
                continue
            if not squeeze(row.text_content()):
                group = None
        elif not text.strip():
            continue
        else:
            lists = list(block.iterancestors("ul", "ol", "dl"))
            group = lists[-1] if lists else None
        out += ["\n" if group is not None and group is previous else "\n\n", text]
        previous = group
    return re.sub(r"\n\n\t*\n\n", "\n\n", "".join(out)).strip("\n")


def _markdown(root: HtmlElement, parts: list[HtmlElement], title: str) -> str:
    first = next((block for block in parts if squeeze(block.text_content())), None)
    if first is not None and first.tag == "h1" and squeeze(first.text_content()) == squeeze(title):
        title = ""
    page = root.makeelement("div")
    if title:
        etree.SubElement(page, "h1").text = title
    page.append(root)
    for element in list(page.iter()):
        _prepare(element)
    content = html_to_markdown.convert(tostring(page, encoding="unicode"), _OPTIONS).content
    return f"{content.strip()}\n" if content else ""


def _prepare(element: HtmlElement) -> None:
    """Leave the converter only what it should act on."""
    language = element.get("lang", "")
    for name in element.attrib.keys():  # noqa: SIM118 - a copy, since names are deleted
        if name not in ("href", "src", "alt", "start"):
            del element.attrib[name]
    if element.tag in ("button", "label", "time") or (
        element.tag == "a" and not _one_line(element)
    ):
        element.tag = "span"
    elif element.tag in ("body", "form", "nav", "aside", "header", "footer", "figcaption"):
        element.tag = "div"
    if element.tag == "pre":
        code = etree.SubElement(element, "code", {"class": f"language-{language}"})
        code.text, element.text = element.text, None
    elif element.text and not _in_code(element):
        element.text = _MARKUP.sub(r"\\\g<0>", element.text)
    if element.tail and not _in_code(element.getparent()):
        element.tail = _MARKUP.sub(r"\\\g<0>", element.tail)


def _in_code(element: HtmlElement | None) -> bool:
    return element is not None and (
        element.tag in ("code", "kbd")
        or next(element.iterancestors("code", "kbd"), None) is not None
    )
