"""Taking secrets out of URLs, headers, bodies and messages, by the names that they go under."""

import contextlib
import html
import re
from collections.abc import Callable, Collection, Iterable
from urllib.parse import quote, unquote_plus

from .. import charsets
from ..credentials import without_credentials
from .names import is_secret_name, is_secret_parameter, is_token

REDACTED = "REDACTED"

_MAX_TOKENS = 1000
# How deep a URL or JSON is followed into the values of another.
_MAX_DEPTH = 3
_PAIR = re.compile(r"(?<![^?&;#])([^=&;?#\s]{1,200})=([^&;#\s]+)")
_ONLY_PAIRS = re.compile(r"[^\s=&<>]+=[^\s&]*(?:&[^\s&]*)*\s*")
_URL = re.compile(
    r"(?:\b(?:https?|wss?|socks5h?)://|(?<![^\s\"'(<=])/)[^\s\"'<>\\]*[^\s\"'<>\\).,]"
)
_BEARER = re.compile(r"\b((?:Bearer|Basic) )([\w.~+/=-]+)")
_JSON_START = re.compile(r"\ufeff?\s*[{\[]")
# The backslashes are those of JSON that is itself inside a string.
_JSON_MEMBER = re.compile(
    r'(?<!\\)(\\{0,7})"([\w.\[\]-]{1,200})\1"(\s*:\s*)\1"((?:(?!\1")(?:\\.|[^"\\]))++)\1"'
)
_PART = re.compile(r'( name="([^"\r\n]{1,200})"\r\n\r\n)(.+?)(?=\r\n--)', re.DOTALL)
_ELEMENT = re.compile(r"(<([\w:.-]{1,200})(?:\s[^<>]*)?>)([^<]+)(?=</\2>)")
_FIELD = re.compile(r"<(?:input|meta)\s[^<>]*>", re.IGNORECASE)
_ATTRIBUTE = re.compile(r"""(?<=\s)([\w-]+)\s*=\s*("[^"]*"|'[^']*'|[^\s"'>]+)""")


class Redactor:
    """It keeps the tokens that it meets, so that a `Masker` can find them under no name too.

    Args:
        names: More names of secrets, in lower case.
        values: Secrets to take out wherever one is the whole value of a parameter or a member.
        sure_only: Leave doubtful parameters, such as `key`, where the URL is itself the data.
    """

    def __init__(
        self, names: Collection[str] = (), values: Collection[str] = (), *, sure_only: bool = False
    ) -> None:
        self.tokens: set[str] = set()
        self._names, self._values, self._sure_only = names, values, sure_only

    def url(self, url: str) -> str:
        place, mark, rest = re.split(r"([?#;]|$)", without_credentials(url), maxsplit=1)
        return place + mark + self._pairs(rest, 0)

    def text(self, text: str) -> str:
        """A message or a document, with the URLs and the authorization that it quotes."""
        text = _URL.sub(lambda url: self.url(url[0]), text) if "=" in text or "@" in text else text
        return _BEARER.sub(lambda m: m[1] + self._hide(m[2]) if is_token(m[2]) else m[0], text)

    def headers(self, pairs: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
        """Without those that are secrets, and with the URLs in the others redacted."""
        kept = []
        for name, value in pairs:
            if self._is_secret(name, ""):
                cookie = value.partition(";")[0] if name.lower() == "set-cookie" else value
                for part in re.split(r"[\s;,\"]+|(?<=\w)=(?=[^=;])", cookie):
                    self._hide(part)
            elif name.lower() in ("location", "content-location", "referer", ":path"):
                kept.append((name, self.url(value)))
            else:
                kept.append((name, self.text(value)))
        return kept

    def body(self, text: str, content_type: str) -> str:
        """A form's fields, JSON's strings, XML's elements, and HTML's fields and URLs."""
        kind = content_type.lower()
        if "multipart/" in kind:
            return _PART.sub(lambda m: m[1] + self._value(m[2], m[3], 0), text)
        if "javascript" in kind or "css" in kind:
            return text
        if "json" in kind or _JSON_START.match(text):
            return self.text(self._members(text))
        if "urlencoded" in kind or _ONLY_PAIRS.fullmatch(text):
            return self._pairs(text, 0)
        if "html" in kind:
            return self.text(self._members(_FIELD.sub(self._field, text)))
        if "xml" in kind:
            return _ELEMENT.sub(lambda m: m[1] + self._value(m[2], m[3], _MAX_DEPTH), text)
        return text

    def data(self, data: bytes, content_type: str) -> bytes:
        """`body` for bytes in any character set, which they stay in."""
        return rewritten(data, content_type, lambda text: self.body(text, content_type))

    def _is_secret(self, name: str, value: str) -> bool:
        return is_secret_name(name) or name.lower() in self._names or value in self._values

    def _hide(self, value: str) -> str:
        if len(self.tokens) < _MAX_TOKENS and is_token(value):
            self.tokens.add(value)
        return REDACTED

    def _value(self, name: str, value: str, depth: int) -> str:
        if self._is_secret(name, value):
            return self._hide(value)
        if depth < _MAX_DEPTH and _JSON_START.match(value):
            return self._members(value)
        return self._pairs(value, depth + 1) if depth < _MAX_DEPTH and "?" in value else value

    def _pairs(self, text: str, depth: int) -> str:
        def redact(pair: re.Match[str]) -> str:
            name, value = unquote_plus(pair[1]), unquote_plus(pair[2])
            if not self._sure_only and is_secret_parameter(name, value):
                return f"{pair[1]}={self._hide(value)}"
            kept = self._value(name, value, depth)
            return pair[0] if kept == value else f"{pair[1]}={quote(kept, safe='')}"

        return _PAIR.sub(redact, text)

    def _members(self, text: str) -> str:
        def redact(member: re.Match[str]) -> str:
            escape, name, colon, value = member.groups()
            if self._is_secret(name, value):
                value = self._hide(value)
            elif '"' in value:
                value = self._members(value)
            return f'{escape}"{name}{escape}"{colon}{escape}"{value}{escape}"'

        return _JSON_MEMBER.sub(redact, text)

    def _field(self, tag: re.Match[str]) -> str:
        given = {name.lower(): value.strip("\"'") for name, value in _ATTRIBUTE.findall(tag[0])}
        value, kind = given.get("value") or given.get("content"), given.get("type", "hidden")
        is_named = kind == "hidden" and self._is_secret(given.get("name", ""), "")
        if not (value and (is_named or kind == "password")):
            return tag[0]
        self._hide(html.unescape(value))
        return _ATTRIBUTE.sub(
            lambda m: f'{m[1]}="{REDACTED}"' if m[1].lower() in ("value", "content") else m[0],
            tag[0],
        )


def rewritten(data: bytes, content_type: str, change: Callable[[str], str]) -> bytes:
    """`data` with `change` made to its text, in the character set that it came in."""
    codec = charsets.codec_for(charsets.charset_of(content_type))
    if codec != "utf-8":
        with contextlib.suppress(UnicodeDecodeError):
            text = data.decode(codec)
            if (kept := change(text)) != text:
                return kept.encode(codec, "replace")
    # A label can be wrong, and `fetch` reads UTF-8 whatever it says. Other bytes pass unchanged.
    return change(data.decode(errors="surrogateescape")).encode(errors="surrogateescape")


def redact_url(url: str) -> str:
    return Redactor().url(url)
