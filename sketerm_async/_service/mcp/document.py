"""A page's HTML sorted into its visible text and buckets of records."""

import dataclasses
import json
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from ..._reader.reading import read_html
from ..._wire.urls import join_url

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

_LINK_REACH = 100_000
_META_NAMES = ("name", "property", "http-equiv", "itemprop")


@dataclasses.dataclass(frozen=True)
class Document:
    text: str
    link_spans: list[tuple[int, int]]
    """Where in `text` the links are, in order."""
    buckets: Mapping[str, list[Record]]


def parse_html(html: str, url: str) -> Document:
    tree = LexborHTMLParser(html)
    # What is inside these is not part of the document.
    tree.strip_tags(["noscript", "template", "noframes", "noembed"], recursive=True)
    buckets: dict[str, list[Record]] = {name: [] for name in BUCKETS}
    base = tree.css_first("base[href]")
    base_url = (base and join_url(url, base.attrs["href"] or "")) or url
    for node in tree.root.traverse(include_text=True) if tree.root else ():
        for bucket, fields in _records(node):
            record = {name: value for name, value in fields.items() if value is not None}
            if "raw" in record:
                record["url"] = join_url(base_url, record["raw"]) or record["raw"]
            buckets[bucket].append({"url": url} | record if bucket == "forms" else record)
    text = _visible_text(tree)
    return Document(text, _places_of(buckets["links"], text), buckets)


def _visible_text(tree: LexborHTMLParser) -> str:
    """The interface promises the markup's text, whatever a style or `hidden` would hide."""
    tree.strip_tags(["style", "script", "title", "input", "iframe"], recursive=True)
    for name in ("hidden", "style", "class", "aria-hidden"):
        for node in tree.css(f"[{name}]"):
            del node.attrs[name]
    for node in tree.css("select"):
        node.replace_with(f" {node.text(separator=' ')} ")
    text = read_html(tree.html or "", whole_page=True).text
    # Blocks break lines, and leave no blank one but in `pre`.
    kept = sorted({node.text().strip("\n") for node in tree.css("pre")}, key=len, reverse=True)
    either = "|".join([*(re.escape(each) for each in kept if "\n\n" in each), r"\n\n"])
    return re.sub(either, lambda found: "\n" if found[0] == "\n\n" else found[0], text)


def _places_of(links: list[Record], text: str) -> list[tuple[int, int]]:
    """Links come in the order of the text. One that is not there is not sought far."""
    spans, end = [], 0
    for words in filter(None, (link.get("text") for link in links)):
        if (start := text.find(words, end, end + _LINK_REACH + len(words))) >= 0:
            spans.append((start, end := start + len(words)))
    return spans


def _records(node: LexborNode) -> Iterator[tuple[str, dict[str, str | None]]]:
    if node.is_comment_node:
        yield "comments", {"text": (node.html or "").removeprefix("<!--").removesuffix("-->")}
    if not node.is_element_node:
        return
    attributes = {name: value or "" for name, value in node.attributes.items()}
    get = attributes.get
    match node.tag:
        case "a" if "href" in attributes:
            yield "links", {"raw": get("href"), "text": " ".join(node.text().split())}
        case "area" if "href" in attributes:
            yield "links", {"raw": get("href"), "text": get("alt")}
        case "img":
            yield "images", {"raw": get("src"), "alt": get("alt")}
        case "link" if "stylesheet" in get("rel", "").lower().split() and get("href"):
            yield "styles", {"where": "external", "raw": get("href"), "media": get("media")}
        case "style":
            yield "styles", {"where": "inline", "text": node.text(), "media": get("media")}
        case "script" if get("type", "").strip().lower() == "application/ld+json":
            yield "json_ld", {"data": _indented(node.text())}
        case "script":
            others = [f'{k}="{v}"' for k, v in attributes.items() if k not in ("src", "type")]
            script = {"type": get("type"), "attrs": " ".join(others), "raw": get("src")}
            is_inline = "src" not in attributes
            script |= (
                {"where": "inline", "text": node.text()} if is_inline else {"where": "external"}
            )
            yield "scripts", script
        case "iframe":
            source = get("src") if get("src", "").strip() not in ("", "about:blank") else None
            where = "inline" if "srcdoc" in attributes else "external" if source else "blank"
            yield "iframes", {"where": where, "srcdoc": get("srcdoc"), "raw": source}
        case "meta" if names := [attributes[key] for key in _META_NAMES if key in attributes]:
            yield "meta", {"name": names[0], "content": get("content", "")}
        case "meta" if "charset" in attributes:
            yield "meta", {"name": "charset", "content": get("charset")}
        case "form":
            fields = list(map(_field, node.css("input, select, textarea, button")))
            form = {"raw": get("action") or None, "method": get("method", "get").lower()}
            yield "forms", form | {"inputs": json.dumps(fields, ensure_ascii=False)}


def _field(node: LexborNode) -> Record:
    get = node.attributes.get
    kind = (get("type") or ("text" if node.tag == "input" else node.tag or "")).lower()
    value = "" if kind == "password" else get("value") or ""
    return {"name": get("name") or "", "type": kind, "value": value}


def _indented(source: str) -> str:
    try:
        text = json.dumps(json.loads(source), indent=2, ensure_ascii=False)
    except (ValueError, RecursionError):
        return source
    return text.encode(errors="replace").decode()
