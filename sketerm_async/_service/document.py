"""A page's HTML sorted into its visible text and buckets of records, in one pass."""

import dataclasses
import json
from collections.abc import Mapping
from typing import NamedTuple

import ada_url
from lxml import etree

from .visible_text import TextWriter

Record = dict[str, str]


class Bucket(NamedTuple):
    fields: tuple[str, ...]
    bodies: tuple[str, ...]
    """The fields that `read` may give, of which it takes the first that is set."""
    places: tuple[str, ...] = ()
    sized_by: str | None = None


_PLACES = ("inline", "external")
BUCKETS = {
    "scripts": Bucket(
        ("where", "text", "url", "raw", "type", "attrs"), ("text", "url"), _PLACES, "text"
    ),
    "styles": Bucket(("where", "text", "url", "raw", "media"), ("text", "url"), _PLACES, "text"),
    "iframes": Bucket(
        ("where", "srcdoc", "url", "raw"), ("srcdoc", "url"), (*_PLACES, "blank"), "srcdoc"
    ),
    "comments": Bucket(("text",), ("text",), sized_by="text"),
    "forms": Bucket(("url", "raw", "method", "inputs"), ("url",)),
    "meta": Bucket(("name", "content"), ("content",)),
    "json_ld": Bucket(("data",), ("data",), sized_by="data"),
    "links": Bucket(("url", "raw", "text"), ("url",)),
    "images": Bucket(("url", "raw", "alt"), ("url",)),
}

# What is inside these is not part of the document.
_INERT = frozenset({"noscript", "template", "iframe", "noframes", "noembed"})
_NOT_TEXT = frozenset({"title", "script", "style"})
_META_NAMES = ("name", "property", "http-equiv", "itemprop")


@dataclasses.dataclass(frozen=True)
class Document:
    text: str
    link_spans: list[tuple[int, int]]
    """Where in `text` the links are, in order."""
    buckets: Mapping[str, list[Record]]


def parse_html(html: str, url: str) -> Document:
    reader = _Reader()
    parser = etree.HTMLParser(target=reader, encoding="utf-8", huge_tree=True)  # type: ignore[call-overload]
    etree.fromstring(html.encode() or b"<html>", parser)
    text = reader.writer.text
    for link, (start, end) in zip(reader.links, reader.link_spans, strict=True):
        link["text"] = " ".join(text[start:end].split())
    base = _absolute(url, reader.base or "")
    for records in reader.buckets.values():
        for record in records:
            if "raw" in record:
                record["url"] = _absolute(base, record["raw"])
    for form in reader.buckets["forms"]:
        form.setdefault("url", url)
    return Document(text, sorted(reader.link_spans), reader.buckets)


def _absolute(base: str, reference: str) -> str:
    try:
        return ada_url.join_url(base, reference)
    except ValueError:
        return reference


def _indented(source: str) -> str:
    try:
        text = json.dumps(json.loads(source), indent=2, ensure_ascii=False)
    except (ValueError, RecursionError):
        return source
    return text.encode(errors="replace").decode()


class _Reader:
    """An lxml parser target. With no tree there is no limit to how deep a page may nest."""

    def __init__(self) -> None:
        self.writer = TextWriter()
        self.buckets: dict[str, list[Record]] = {name: [] for name in BUCKETS}
        self.links: list[Record] = []
        self.link_spans: list[tuple[int, int]] = []
        self.base: str | None = None
        self._inert = 0
        self._source: list[str] | None = None
        self._attributes: Mapping[str, str] = {}
        self._open_links: list[tuple[Record | None, int]] = []
        self._inputs: list[list[Record]] = []

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        if not self._inert:
            self.writer.start(tag)
            self._record(tag, dict(attributes))
        self._inert += tag in _INERT

    def _add(self, bucket: str, **fields: str | None) -> Record:
        record = {name: value for name, value in fields.items() if value is not None}
        self.buckets[bucket].append(record)
        return record

    def _record(self, tag: str, attributes: Mapping[str, str]) -> None:
        get = attributes.get
        if tag in _NOT_TEXT:
            self._source, self._attributes = [], attributes
        elif tag == "a":
            link = self._add("links", raw=get("href")) if "href" in attributes else None
            self._open_links.append((link, self.writer.length))
        elif tag == "area" and "href" in attributes:
            self._add("links", raw=get("href"), text=get("alt"))
        elif tag == "img":
            self._add("images", raw=get("src"), alt=get("alt"))
        elif tag == "link" and "stylesheet" in get("rel", "").lower().split() and get("href"):
            self._add("styles", where="external", raw=get("href"), media=get("media"))
        elif tag == "iframe":
            source = get("src") if get("src", "").strip() not in ("", "about:blank") else None
            where = "inline" if "srcdoc" in attributes else "external" if source else "blank"
            self._add("iframes", where=where, srcdoc=get("srcdoc"), raw=source)
        elif tag == "meta":
            name = next((attributes[key] for key in _META_NAMES if key in attributes), None)
            if name is not None:
                self._add("meta", name=name, content=get("content", ""))
            elif "charset" in attributes:
                self._add("meta", name="charset", content=get("charset"))
        elif tag == "base" and self.base is None:
            self.base = get("href")
        elif tag == "form":
            self._add("forms", raw=get("action") or None, method=get("method", "get").lower())
            self._inputs.append([])
        elif tag in ("input", "select", "textarea", "button") and self._inputs:
            kind = get("type", "text" if tag == "input" else tag).lower()
            value = "" if kind == "password" else get("value", "")
            self._inputs[-1].append({"name": get("name", ""), "type": kind, "value": value})

    def end(self, tag: str) -> None:
        self._inert -= tag in _INERT
        if self._inert:
            return
        self.writer.end(tag)
        if tag in _NOT_TEXT and self._source is not None:
            self._record_source(tag, "".join(self._source))
            self._source = None
        elif tag == "a":
            link, start = self._open_links.pop()
            if link is not None:
                self.links.append(link)
                self.link_spans.append((start, self.writer.length))
        elif tag == "form":
            self.buckets["forms"][-1]["inputs"] = json.dumps(self._inputs.pop(), ensure_ascii=False)

    def _record_source(self, tag: str, source: str) -> None:
        get = self._attributes.get
        if tag == "style":
            self._add("styles", where="inline", text=source, media=get("media"))
        elif tag == "script" and get("type", "").strip().lower() == "application/ld+json":
            self._add("json_ld", data=_indented(source))
        elif tag == "script":
            others = [f'{k}="{v}"' for k, v in self._attributes.items() if k not in ("src", "type")]
            script = self._add("scripts", type=get("type"), attrs=" ".join(others))
            if "src" in self._attributes:
                script.update(where="external", raw=self._attributes["src"])
            else:
                script.update(where="inline", text=source)

    def data(self, text: str) -> None:
        if self._source is not None:
            self._source.append(text)
        elif not self._inert:
            self.writer.data(text)

    def comment(self, text: str) -> None:
        if not self._inert:
            self._add("comments", text=text)

    def close(self) -> None:
        pass
