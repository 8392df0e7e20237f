"""Taking credentials out of URLs, headers and bodies, by the names that they go under."""

import contextlib
import re
from urllib.parse import unquote_plus

from ..charsets import charset_of, codec_for
from .navigation import without_credentials

REDACTED = "REDACTED"

_SECRET_NAME = re.compile(
    r"pass(w(or)?d|phrase|code)?(?![a-z])|password|pwd|secret|credential|cookie|csrf|xsrf|signature"
    r"|(api|access|private|auth)[-_]?key|session[-_]?id|authorization|(?<![a-z])(otp|jwt|auth)$"
    # A cursor is called a token too.
    r"|(?<!page)(?<!page_)(?<!next)(?<!next_)(?<!continuation)(?<!continuation_)token$",
    re.IGNORECASE,
)
_PAIR = re.compile(r"(?<![^?&;#])([^=&;?#\s]{1,200})=([^&;#\s]+)")
_JSON_START = re.compile(r"\ufeff?\s*[{\[]")
_JSON_MEMBER = re.compile(r'"([\w.-]{1,200})"(\s*:\s*)"((?:[^"\\]|\\.)+)"')
_PART = re.compile(r'( name="([^"\r\n]{1,200})"\r\n\r\n)(.+?)(?=\r\n--)', re.DOTALL)


def is_secret_name(name: str) -> bool:
    # It only says that credentials may be sent.
    return not name.lower().startswith("access-control-") and bool(_SECRET_NAME.search(name))


def redact_url(url: str) -> str:
    base, mark, rest = re.split(r"([?#]|$)", without_credentials(url), maxsplit=1)
    return base + mark + _redact_pairs(rest)


def redact_body(text: str, content_type: str) -> str:
    """A form's fields and JSON's strings. Any other text is left as it is."""
    content_type = content_type.lower()
    if "multipart/" in content_type:
        return _PART.sub(lambda m: m[1] + REDACTED if is_secret_name(m[2]) else m[0], text)
    if "json" in content_type or (_JSON_START.match(text) and "javascript" not in content_type):
        return _JSON_MEMBER.sub(
            lambda m: f'"{m[1]}"{m[2]}"{REDACTED}"' if is_secret_name(m[1]) else m[0], text
        )
    return _redact_pairs(text) if "urlencoded" in content_type else text


def redact_bytes(data: bytes, content_type: str) -> bytes:
    """`redact_body` for a body in any character set, which it stays in."""
    codec = codec_for(charset_of(content_type))
    if codec != "utf-8":
        with contextlib.suppress(UnicodeDecodeError):
            text = data.decode(codec)
            if (kept := redact_body(text, content_type)) != text:
                return kept.encode(codec, "replace")
    # A label can be wrong, and `fetch` reads UTF-8 whatever it says. Other bytes pass unchanged.
    text = data.decode(errors="surrogateescape")
    return redact_body(text, content_type).encode(errors="surrogateescape")


def _redact_pairs(text: str) -> str:
    return _PAIR.sub(
        lambda m: f"{m[1]}={REDACTED}" if is_secret_name(unquote_plus(m[1])) else m[0], text
    )
