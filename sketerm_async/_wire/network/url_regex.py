r"""Sketerm's small pattern language for URLs, put into RE2's, which matches in linear time.

It has literals, `.`, `[...]`, `[^...]`, `* + ?`, `\d \w \s` and their capitals, `|` at the top
level, and `^` and `$` at the ends of an alternative.
"""

import re

from ..errors import InvalidArgsError

_TOKEN = re.compile(r"\[\^?\]?(?:\\.|[^\]\\])*\]|\\.|.", re.DOTALL)
_MEMBER = re.compile(r"(\\[dwsDWS])|(\\.|.)(?:-(\\[^dwsDWS]|[^\\]))?", re.DOTALL)
_CLASSES = frozenset(f"\\{letter}" for letter in "dwsDWS")
_REPEATS = frozenset("*+?")


def to_re2(pattern: str, *, brackets_are_text: bool = True) -> str:
    """Raises `InvalidArgsError`. On the wire `( ) { }` are text, which few callers mean."""
    tokens: list[str] = _TOKEN.findall(pattern)
    parts: list[str] = []
    for before, token, after in zip(["|", *tokens], tokens, [*tokens[1:], "|"], strict=False):
        if token in _REPEATS:
            if parts[-1:] in ([], ["|"], ["^"]) or before in _REPEATS:
                raise InvalidArgsError(f"url_regex has a {token} with nothing to repeat")
            parts.append(token)
        elif token in ("[", "\\", "[]", "[^]"):
            raise InvalidArgsError(f"url_regex has an unfinished {token[0]}")
        elif token in ("(", ")", "{", "}") and not brackets_are_text:
            raise InvalidArgsError(
                f"url_regex has no groups and no counts: write \\{token} for the character itself, "
                "and whole alternatives, as in 'a/x|a/y'"
            )
        elif token[0] == "[":
            parts.append(_set(token[1:-1]))
        else:
            anchors = (token, before) == ("^", "|") or (token, after) == ("$", "|")
            special = anchors or token in _CLASSES or token in (".", "|")
            parts.append(token if special else _literal(token))
    return "".join(parts)


def _set(members: str) -> str:
    parts = ["[^" if members.startswith("^") else "["]
    for known, low, high in _MEMBER.findall(members.removeprefix("^")):
        if high and high[-1] < low[-1]:
            raise InvalidArgsError(f"url_regex has the range {low}-{high} backwards")
        parts.append(known or "-".join(_literal(end) for end in (low, high) if end))
    return "".join([*parts, "]"])


def _literal(token: str) -> str:
    if len(token) == 2 and token[1].isalnum():
        raise InvalidArgsError(f"url_regex does not know {token}")
    return f"\\x{{{ord(token[-1]):x}}}"
