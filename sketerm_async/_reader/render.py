"""Writes the chosen part of a page as Markdown and as plain text."""

import re

from lxml.html import HtmlElement

from .blocks import HEADINGS, blocks, lines, parse, squeeze
from .jobs import Entity, Extraction, Job
from .main_content import main_content
from .markdown import to_markdown
from .tables import square_tables

ENTITY_TEXT = 300
_KINDS = {"a": "link", "li": "item", "section": "section", **dict.fromkeys(HEADINGS, "heading")}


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
    return Extraction(
        to_markdown(root, parts, job.title), text, list(dict.fromkeys(links)), entities
    )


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
