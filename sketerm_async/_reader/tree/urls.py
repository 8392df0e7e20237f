"""The URLs that a page names, made absolute and free of passwords."""

import re
from typing import TYPE_CHECKING
from urllib.parse import quote

from ..._wire.charsets import codec_for
from ..._wire.urls import join_url

if TYPE_CHECKING:
    from selectolax.lexbor import LexborHTMLParser

# Most links of a site are of these three shapes, and need no parser.
_SIMPLE = re.compile(r"(?:[\w-]+(?:\.[\w-]+)*)?(?:#[\w.:/-]*)?", re.ASCII)
_RELATIVE = re.compile(r"((?:\.\./)*)((?:[\w-]+/)*[\w-]+(?:\.[\w-]+)*(?:#[\w.:/-]*)?)", re.ASCII)
_PLAIN = re.compile(
    r"(https?://[a-z](?:[a-z0-9]|[.-][a-z])*)?(?!//)(?:/[\w~+=,-][\w.~+=,-]*+|/)++(?:\?[\w=&.,+-]+)?",
    re.ASCII,
)
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:", re.IGNORECASE)
_CREDENTIALS = re.compile(r"^([^:/]+://)[^/?#]*@")
_QUERY = re.compile(r"^([^?#]*\?)([^#]*)")
_ASCII = "".join(map(chr, range(0x21, 0x7F))).replace("#", "")
_IGNORED = re.compile(r"[\0-\x1f\x7f]")


class Urls:
    """Resolves against one base. With no base, a relative URL stays as it is written.

    A query is written in the page's `encoding`, which is what its site expects.
    """

    def __init__(self, base: str, encoding: str = "utf-8") -> None:
        self._encoding = encoding
        self.base = public(base).partition("#")[0]
        self._has_paths = self.base.startswith(("http://", "https://"))
        self._folder = self.base.partition("?")[0].rpartition("/")[0] + "/"
        self._origin = "/".join(self.base.split("/", 3)[:3])
        self._known: dict[str, str] = {}

    def absolute(self, written: str) -> str:
        """The URL, or "" if it is malformed or a script."""
        url = self._known.get(written)
        if url is None:
            url = self._known[written] = self._resolve(written)
        return url

    def _resolve(self, written: str) -> str:
        if self._has_paths and _SIMPLE.fullmatch(written):
            return (self.base if written[:1] in "#" else self._folder) + written
        if self._has_paths and (plain := _PLAIN.fullmatch(written)):
            return written if plain[1] else self._origin + written
        if self._has_paths and (relative := _RELATIVE.fullmatch(written)):
            above = self._folder[len(self._origin) :].rsplit("/", len(relative[1]) // 3 + 1)[0]
            return f"{self._origin}{above}/{relative[2]}"
        written = _IGNORED.sub("", written).strip(" ")
        if not self.base and not _SCHEME.match(written):
            if not written.startswith("//"):
                return written
            written = f"https:{written}"
        url = join_url(self.base or written, written)
        if self._encoding != "utf-8" and not written.isascii() and url.startswith("http"):
            url = join_url(self.base or written, _QUERY.sub(self._encoded, written, 1))
        return "" if url.startswith("javascript:") else public(url)

    def _encoded(self, query: re.Match[str]) -> str:
        """A character that the encoding lacks goes as its HTML reference."""
        is_gbk = self._encoding == "gbk"
        codec = "gbk" if is_gbk else codec_for(self._encoding)

        def escaped(character: str) -> str:
            if is_gbk and character == "€":
                return "%80"
            try:
                return quote(character.encode(codec), _ASCII)
            except UnicodeError:
                return quote(f"&#{ord(character)};")

        return query[1] + "".join(map(escaped, query[2]))


def links_of(tree: "LexborHTMLParser", urls: Urls) -> dict[str, bool]:
    """Every link of a page, shown or not, once each. True unless it is `nofollow` each time."""
    links: dict[str, bool] = {}
    for link in tree.css("a, area"):
        attrs = link.attributes
        is_endorsed = "rel" not in attrs or "nofollow" not in (attrs["rel"] or "").lower().split()
        for name in ("href", "xlink:href"):
            if name in attrs and (url := urls.absolute(attrs[name] or "")):
                links[url] = is_endorsed or links.get(url, False)
    return links


def public(url: str) -> str:
    """An absolute URL without its user name and password."""
    return _CREDENTIALS.sub(r"\1", url, 1) if "@" in url else url
