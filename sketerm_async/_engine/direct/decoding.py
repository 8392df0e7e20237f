"""Finding the encoding of an HTML response, as a browser does."""

import re
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser

from ..._wire.charsets import decode, encoding_for

# The standard looks at the first of these, and browsers on to the end of the head.
_PRESCAN_BYTES, _HEAD_BYTES = 1024, 65536
_IN_CONTENT = re.compile(r"""charset\s*=\s*["']?\s*([\w:.-]+)""", re.IGNORECASE)
# Nearly every page starts so, and then needs no parser.
_USUAL_START = re.compile(
    rb"""(?:\s*+<(?:!doctype html|html(?: [\w-]+=(?:"[^"<>]*"|[\w-]+))*|head)>)*\s*+"""
    rb"""<meta charset=(?:"utf-8" ?/?|utf-8)>""",
    re.IGNORECASE,
)
_XML_DECLARATION = re.compile(rb"""<\?xml\s[^>]*?encoding\s*=\s*["']([\w:.-]+)""")
_BYTE_ORDER_MARKS = (b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff")


class Source(NamedTuple):
    text: str
    is_certain: bool
    """Whether a browser would decode the bytes to the same text."""
    url_encoding: str
    """The one in which a browser writes the queries of the page's links."""


def decode_html(body: bytes, charset: str | None) -> Source:
    """By the byte order mark, the header's charset or the markup's own, in that order."""
    known = encoding_for(charset)
    name = "utf-8" if body.startswith(_BYTE_ORDER_MARKS) else known.name if known else _own(body)
    guess = name or ("utf-8" if not body.isascii() and _is_utf8(body) else "windows-1252")
    text = decode(body, guess)
    # Python's tables lack some characters that the web's have.
    has_gaps = "\ufffd" in text and text.count("\ufffd") > body.count("\ufffd".encode())
    is_plain = body.isascii() and (name or b"\x1b" not in body)
    return Source(text, bool(is_plain or (name and not has_gaps)), _eight_bit(guess))


def _is_utf8(body: bytes) -> bool:
    return body.decode(errors="ignore").encode() == body


def _own(body: bytes) -> str | None:
    if _USUAL_START.match(body, 0, _PRESCAN_BYTES):
        return "utf-8"
    for size, place in ((_PRESCAN_BYTES, "meta"), (_HEAD_BYTES, "head meta")):
        start = body[:size].decode("latin-1")
        for meta in LexborHTMLParser(start).css(place) if "charset" in start.lower() else ():
            label = meta.attrs.sget("charset")
            if not label and meta.attrs.sget("http-equiv").lower() == "content-type":
                label = "".join(_IN_CONTENT.findall(meta.attrs.sget("content"))[:1])
            if known := encoding_for(label):
                return _eight_bit(known.name).replace("x-user-defined", "windows-1252")
    found = _XML_DECLARATION.match(body)
    known = encoding_for(found[1].decode()) if found else None
    return _eight_bit(known.name) if known else None


def _eight_bit(name: str) -> str:
    """Markup that could be read as ASCII is not UTF-16, whatever it says. Nor is a URL."""
    return "utf-8" if name.startswith("utf-16") else name
