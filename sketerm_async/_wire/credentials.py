"""Logins: as a Basic header, and taken out of a URL before it is shown or stored."""

import base64
import re
from typing import Any

_SCHEMES = r"\s*(?:[a-z][a-z0-9+.-]*:)+[/\\]{2}"
_USERINFO = re.compile(rf"^({_SCHEMES})[^/\\?#]*@", re.IGNORECASE)
# As people mistype it: with no scheme, or with a `/`, `?` or `#` in the password. What follows the
# colon is then no port.
_MISTYPED = re.compile(
    rf"^({_SCHEMES}|(?!\s*(?:about|blob|data|javascript|mailto|sips?|view-source|xmpp):))"
    r"[^/\\:\[?#]*:(?![0-9]*(?:[/\\?#]|$)).*@",
    re.IGNORECASE | re.DOTALL,
)
_IN_TEXT = re.compile(r"(?<=://)[^\s/\\?#:]*:[^\s/\\?#]*@")
_URL_KEYS = ("url", "origin", "navigated_to", "href")
_TREE_KEYS = ("snapshot", "delta")
# A script's value is the caller's own.
_KEPT = ("value",)


def basic_authorization(username: str, password: str) -> str:
    """The value of an `Authorization` or `Proxy-Authorization` header."""
    return f"Basic {base64.b64encode(f'{username}:{password}'.encode()).decode()}"


def without_credentials(url: str) -> str:
    """`url` with no user name or password."""
    if "@" not in url:
        return url
    bare, count = _USERINFO.subn(r"\1", url, count=1)
    return bare if count else _MISTYPED.sub(r"\1", url, count=1)


def text_without_credentials(text: str) -> str:
    """A message with no password in any URL that it quotes. Not for a page's content."""
    return _IN_TEXT.sub("", text) if "@" in text else text


def facts_without_credentials(facts: Any, key: str = "") -> Any:
    """A server's answer with none in its URLs, its titles, or the header and root of a tree."""
    if isinstance(facts, dict) and key not in _KEPT:
        return {name: facts_without_credentials(value, name) for name, value in facts.items()}
    if isinstance(facts, list):
        return [facts_without_credentials(each, key) for each in facts]
    if isinstance(facts, str) and key.endswith(_URL_KEYS):
        return without_credentials(facts)
    if isinstance(facts, str) and key in _TREE_KEYS:
        lines = facts.split("\n", 2)
        return "\n".join([*map(text_without_credentials, lines[:2]), *lines[2:]])
    if isinstance(facts, str) and key == "title":
        # A page with no title goes by its URL.
        return text_without_credentials(facts)
    return facts
