"""A text file's bytes as text."""

import webencodings


def decode_text(body: bytes, charset: str | None) -> str:
    """By its byte order mark, or else `charset`. With neither it is UTF-8, if it can be."""
    declared = webencodings.lookup(charset or "")
    try:
        return webencodings.decode(body, declared or "utf-8", "strict")[0]
    except UnicodeError:
        return webencodings.decode(body, declared or "windows-1252")[0]
