"""How a captured body travels: as UTF-8 where it is text, otherwise as it is."""

import base64
import codecs
import contextlib
from typing import Any

from .. import charsets

_SUFFIXES = {
    "json": ".json",
    "html": ".html",
    "xml": ".xml",
    "javascript": ".js",
    "ecmascript": ".js",
    "css": ".css",
    "x-www-form-urlencoded": ".txt",
}
_WESTERN = frozenset(("iso-8859-1", "iso8859-1", "latin1", "latin-1", "windows-1252", "cp1252"))


def suffix_for(mime: str) -> str:
    """The ending of the file for a body of this type."""
    kind, _, subtype = mime.partition("/")
    name = subtype.rpartition("+")[2]
    known = _SUFFIXES.get(name) or _SUFFIXES.get(name.removeprefix("x-"))
    return known or (".txt" if kind == "text" else ".bin")


def for_the_wire(data: bytes, mime: str, charset: str) -> tuple[bytes, dict[str, Any]]:
    """The bytes to hand over, and the facts that say how to read them."""
    if not mime or suffix_for(mime) != ".bin":
        with contextlib.suppress(UnicodeDecodeError):
            data.decode()
            return data, {"encoding": "utf8"}
        if charset in _WESTERN:
            text = charsets.decode(data, charset)
            return text.encode(), {"encoding": "utf8", "transcoded_from": charset}
    return data, {"encoding": "binary"}


def inline(data: bytes, encoding: str, limit: int) -> dict[str, Any]:
    """The facts for a body inside an answer, as a string of at most `limit` bytes."""
    if encoding == "utf8":
        body = codecs.getincrementaldecoder("utf-8")().decode(data[:limit])
    else:
        limit = limit // 4 * 3
        body, encoding = base64.b64encode(data[:limit]).decode(), "base64"
    return {"body": body, "encoding": encoding, "inline_truncated": len(data) > limit}


def as_received(transcoded: bytes) -> bytes:
    """Undo the transcoding of `for_the_wire`."""
    return charsets.encode(transcoded.decode(), "windows-1252")
