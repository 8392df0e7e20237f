"""Turning bytes into text as a browser does, by the WHATWG Encoding standard."""

import codecs
import functools
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from webencodings import Encoding


def charset_of(content_type: str) -> str:
    """The `charset` of a `Content-Type`, in lower case, or ""."""
    from email.message import Message

    header = Message()
    header["Content-Type"] = content_type
    return header.get_content_charset("")


def encoding_for(charset: str | None) -> "Encoding | None":
    """The encoding that a label names on the web, where `us-ascii` is Windows-1252."""
    import webencodings

    known = webencodings.lookup((charset or "").replace("latin-1", "latin1"))
    return known and _wider_than_pythons().get(known.name, known)


@functools.cache
def _wider_than_pythons() -> dict[str, "Encoding"]:
    """The standard reads GBK as its superset, and Windows-1252 with no gaps."""
    from webencodings import Encoding

    table = "".join(bytes([n]).decode("cp1252", "ignore") or chr(n) for n in range(256))
    reverse = codecs.charmap_build(table)
    western = codecs.CodecInfo(
        lambda text, errors="strict": codecs.charmap_encode(text, errors, reverse),
        lambda data, errors="strict": codecs.charmap_decode(data, errors, table),
        name="cp1252",
    )
    return {
        "gbk": Encoding("gbk", codecs.lookup("gb18030")),
        "windows-1252": Encoding("windows-1252", western),
    }


def codec_for(charset: str | None) -> str:
    """Python's name for a label's encoding, and UTF-8 if it has none."""
    known = encoding_for(charset)
    if known is None or known.name in ("replacement", "x-user-defined"):
        return "utf-8"
    return known.codec_info.name


def decode(
    body: bytes, charset: str | None, errors: Literal["strict", "replace"] = "replace"
) -> str:
    """`body` by its byte order mark, or else by `charset`, or else as UTF-8."""
    import webencodings

    return webencodings.decode(body, encoding_for(charset) or webencodings.UTF8, errors)[0]


def encode(text: str, charset: str | None) -> bytes:
    """`text` in `charset`, or else in UTF-8. Raises `UnicodeError` for what that cannot hold."""
    import webencodings

    return webencodings.encode(text, encoding_for(charset) or webencodings.UTF8)
