"""How a captured body travels: as UTF-8 where it is text, otherwise as it is."""

import base64
import codecs
import contextlib
from typing import Any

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
# Browsers read both as Windows-1252, with its five gaps filled from Latin-1.
_WESTERN_CHARACTERS = "".join(bytes([n]).decode("cp1252", "ignore") or chr(n) for n in range(256))
_FROM_WESTERN = dict(enumerate(_WESTERN_CHARACTERS))
_TO_WESTERN = {ord(character): n for n, character in enumerate(_WESTERN_CHARACTERS)}


def suffix_for(mime: str) -> str:
    """The ending of the file for a body of this type."""
    kind, _, subtype = mime.partition("/")
    name = subtype.rpartition("+")[2]
    known = _SUFFIXES.get(name) or _SUFFIXES.get(name.removeprefix("x-"))
    return known or (".txt" if kind == "text" else ".bin")


def charset_of(content_type: str) -> str:
    from email.message import Message

    header = Message()
    header["Content-Type"] = content_type
    return header.get_content_charset("")


def codec_for(charset: str) -> str:
    """Python's name for a character set of the web, and UTF-8 for any other."""
    import webencodings

    known = webencodings.lookup(charset)
    if known is None or known.name in ("replacement", "x-user-defined"):
        return "utf-8"
    return known.codec_info.name


def for_the_wire(data: bytes, mime: str, charset: str) -> tuple[bytes, dict[str, Any]]:
    """The bytes to hand over, and the facts that say how to read them."""
    if not mime or suffix_for(mime) != ".bin":
        with contextlib.suppress(UnicodeDecodeError):
            data.decode()
            return data, {"encoding": "utf8"}
        if charset in _WESTERN:
            text = data.decode("latin-1").translate(_FROM_WESTERN)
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
    return transcoded.decode().translate(_TO_WESTERN).encode("latin-1")


def text_of(data: bytes, charset: str) -> str:
    """`data` in its declared character set, or in UTF-8 if that is none that Python knows."""
    if charset in _WESTERN:
        return data.decode("latin-1").translate(_FROM_WESTERN)
    try:
        return data.decode(charset, "replace").removeprefix("\ufeff")
    except (LookupError, ValueError):
        return data.decode("utf-8-sig", "replace")
