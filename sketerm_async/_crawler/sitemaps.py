"""Reading a sitemap in any form that sitemaps.org allows: XML, an index, a feed or plain text."""

import codecs
import gzip
import io
import zlib
from dataclasses import dataclass, field

from lxml import etree

MAX_BYTES = 50 * 1024 * 1024  # The protocol's limit, after unpacking.
MAX_NESTING = 5

# By the root's name: the element that is one entry, and its child that holds the address.
_LAYOUTS = {
    "urlset": ("url", "loc"),
    "sitemapindex": ("sitemap", "loc"),
    "rss": ("item", "link"),
    "feed": ("entry", "link"),
}


class SitemapError(ValueError):
    """The file is no sitemap, or is past a limit."""


@dataclass
class Sitemap:
    pages: list[str] = field(default_factory=list)
    sitemaps: list[str] = field(default_factory=list)
    damage: str | None = None
    """What is wrong with a file of which only a part may have been read."""


def parse_sitemap(body: bytes) -> Sitemap:
    """The addresses in `body`, as written. It may be gzipped."""
    if body.startswith(b"\x1f\x8b"):
        try:
            body = gzip.GzipFile(fileobj=io.BytesIO(body)).read(MAX_BYTES + 1)
        except (OSError, EOFError, zlib.error) as error:
            raise SitemapError(f"its gzip data is damaged: {error}") from error
    if len(body) > MAX_BYTES:
        raise SitemapError(f"it is larger than the limit of {MAX_BYTES} bytes")
    # Templates often leave a blank line before the XML declaration.
    body = body.removeprefix(codecs.BOM_UTF8).lstrip()
    if body[:4].lower() in (b"http", b""):
        return Sitemap(pages=body.decode(errors="replace").split())
    try:
        return _parse_xml(body)
    except etree.XMLSyntaxError as error:
        raise SitemapError(f"it is neither XML nor a list of URLs: {error}") from error


def _name(element: etree._Element) -> str:
    return str(element.tag).rpartition("}")[2]


def _parse_xml(body: bytes) -> Sitemap:
    events = etree.iterparse(
        io.BytesIO(body), ("start", "end"), resolve_entities=False, no_network=True
    )
    root = _name(next(events)[1])
    if root not in _LAYOUTS:
        raise SitemapError(f"it is an <{root[:40]}> document, not a sitemap")
    entry, address = _LAYOUTS[root]
    sitemap = Sitemap()
    found = sitemap.sitemaps if root == "sitemapindex" else sitemap.pages
    try:
        for event, element in events:
            if event != "end" or _name(element) != entry:
                continue
            # Direct children only: <image:image> holds a <loc> too.
            for child in element:
                if _name(child) == address and child.get("rel", "alternate") == "alternate":
                    found.append((child.get("href") or child.text or "").strip())
            element.clear()
    except etree.XMLSyntaxError as error:
        sitemap.damage = f"its XML breaks off after {len(found)} entries: {error}"
    return sitemap
