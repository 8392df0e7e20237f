"""Reading a sitemap in any form that sitemaps.org allows: XML, an index, a feed or plain text."""

import codecs
import re
import zlib
from dataclasses import dataclass, field
from xml.parsers import expat

from .._wire.charsets import decode
from .._wire.urls import join_url, split_url

MAX_BYTES = 50 * 1024 * 1024  # The protocol's limit, after unpacking.
MAX_NESTING = 5

# By the root's name: the element that is one entry, and its child that holds the address.
_LAYOUTS = {
    "urlset": ("url", "loc"),
    "sitemapindex": ("sitemap", "loc"),
    "rss": ("item", "link"),
    "feed": ("entry", "link"),
}
# What site generators call theirs.
_USUAL_NAMES = (
    *("sitemap.xml", "sitemap_index.xml", "sitemap-index.xml", "wp-sitemap.xml"),
    *("sitemap.xml.gz", "sitemap.txt"),
)
_MAX_FOLDERS = 3
_GZIP = b"\x1f\x8b"
# Templates and plugins often leave a blank line, a comment or a warning before it or after it.
_START = re.compile(rb"<\?xml\s|<(?:\w+:)?(?:urlset|sitemapindex|rss|feed)\b|<!doctype|<html", re.I)
_END = re.compile(rb"</(?:\w+:)?(?:urlset|sitemapindex|rss|feed)\s*>")
_ENCODING = re.compile(rb"""<\?xml[^>]*encoding=["']([\w-]+)""")
_JUNK_BYTES = 1 << 16
_RAW_AMPERSAND = re.compile(
    rb"(<!\[CDATA\[[^\]]*+(?:\](?!\]>)[^\]]*+)*+)|&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[\da-fA-F]+);)"
)
_CONTROLS = bytes(set(range(32)) - set(b"\t\r\n"))


class SitemapError(ValueError):
    """The file is no sitemap, or is past a limit."""


@dataclass
class Sitemap:
    pages: list[str] = field(default_factory=list)
    sitemaps: list[str] = field(default_factory=list)
    lastmods: dict[str, str] = field(default_factory=dict)
    damage: str | None = None
    """What is wrong with a file of which only a part may have been read."""


def guesses(start_url: str, *, at_root: bool) -> list[str]:
    """Where else a sitemap may be: a manual or a project's site has one in its own folder."""
    folders = split_url(start_url).path.split("/")[1:-1][:_MAX_FOLDERS]
    paths = [f"{'/'.join(folders[:count])}/sitemap.xml" for count in range(len(folders), 0, -1)]
    return [join_url(start_url, f"/{path}") for path in (*paths, *_USUAL_NAMES * at_root)]


def is_last_guess(url: str) -> bool:
    return url.endswith(_USUAL_NAMES[-1])


def parse_sitemap(body: bytes) -> Sitemap:
    """The addresses in `body`, as written. It may be gzipped, and again by its server."""
    for _ in range(2):
        body = _unpacked(body) if body.startswith(_GZIP) else body
    if len(body) > MAX_BYTES:
        raise SitemapError(f"it is larger than the limit of {MAX_BYTES} bytes")
    if body.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        body = re.sub(r"<\?xml.*?\?>", "", body.decode("utf-16", "replace"), count=1).encode()
    body = body.removeprefix(codecs.BOM_UTF8).lstrip()
    if body[:4].lower() in (b"http", b"") or body.startswith(b"#"):
        lines = body.decode(errors="replace").splitlines()
        return Sitemap(pages=[url for line in lines if line[:1] != "#" for url in line.split()])
    if start := _START.search(body, 0, _JUNK_BYTES):
        body = body[start.start() :]
    if ends := list(_END.finditer(body, max(len(body) - _JUNK_BYTES, 0))):
        body = body[: ends[-1].end()]
    if b"<!ENTITY" not in body:
        body = _RAW_AMPERSAND.sub(lambda found: found[1] or b"&amp;", body)
    declared = _ENCODING.match(body)
    return _XmlReader().read(
        decode(body.translate(None, _CONTROLS), declared and declared[1].decode())
    )


def _unpacked(packed: bytes) -> bytes:
    """What follows the last gzip member, such as a cache's comment, is passed over."""
    body = bytearray()
    while packed.startswith(_GZIP) and len(body) <= MAX_BYTES:
        member = zlib.decompressobj(wbits=31)
        try:
            body += member.decompress(packed, MAX_BYTES + 1 - len(body))
        except zlib.error as error:
            raise SitemapError(f"its gzip data is damaged: {error}") from error
        if not member.eof and len(body) <= MAX_BYTES:
            raise SitemapError("its gzip data is damaged: it breaks off")
        packed = member.unused_data
    return bytes(body)


class _XmlReader:
    def __init__(self) -> None:
        self._sitemap = Sitemap()
        self._found = self._sitemap.pages
        self._layout: tuple[str, str] | None = None
        self._open: list[str] = []
        self._text: list[str] = []
        self._addresses: list[str] = []
        self._lastmod = self._href = ""
        self._is_alternate = True

    def read(self, text: str) -> Sitemap:
        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler = self._text.append
        # With this handler, an entity that the file declares is not expanded.
        parser.DefaultHandler = lambda _: None
        try:
            parser.Parse(text, True)
        except expat.ExpatError as error:
            if self._layout is None:
                raise SitemapError(f"it is neither XML nor a list of URLs: {error}") from error
            self._sitemap.damage = f"its XML breaks off after {len(self._found)} entries: {error}"
        return self._sitemap

    def _start(self, tag: str, attrs: dict[str, str]) -> None:
        self._open.append(name := tag.rpartition(":")[2])
        if self._layout is None:
            if name not in _LAYOUTS:
                raise SitemapError(f"it is an <{name[:40]}> document, not a sitemap")
            self._layout = _LAYOUTS[name]
            self._found = self._sitemap.sitemaps if name == "sitemapindex" else self._found
        self._text.clear()
        self._href = attrs.get("href", "")
        self._is_alternate = attrs.get("rel", "alternate") == "alternate"

    def _end(self, tag: str) -> None:
        assert self._layout is not None
        (entry, address), name = self._layout, self._open.pop()
        # Direct children only: <image:image> holds a <loc> too.
        is_in_entry = self._open[-1:] == [entry]
        if is_in_entry and name == address and self._is_alternate:
            self._addresses.append((self._href or "".join(self._text)).strip())
        elif is_in_entry and name == "lastmod":
            self._lastmod = "".join(self._text).strip()[:40]
        elif name == entry:
            self._found += self._addresses
            if self._lastmod:
                self._sitemap.lastmods |= dict.fromkeys(self._addresses, self._lastmod)
            self._addresses, self._lastmod = [], ""
