"""Taking a password that is an ordinary word out of a response, and leaving its code whole."""

import re
from collections.abc import Callable, Collection

Change = Callable[[str], str]

_STRING = r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'"""
_COMMENT = r"/\*(?s:.*?)(?:\*/|\Z)"
_JSON = re.compile(rf"(?:{_STRING})(?P<code>\s*:)?")
# A regular expression is told from a division by what stands before it. It may hold quotes.
_SCRIPT = re.compile(
    rf"{_COMMENT}|//.*|(?P<code>[{{,]\s*+(?:{_STRING})\s*+:"
    r"|(?:[(,=:!&|?;\[]|\breturn) ?/(?![*/])(?:[^/\\\[\n]|\\.|\[(?:[^]\\\n]|\\.){0,99}+]){1,999}+/)"
    rf"|{_STRING}|(?P<template>`(?:[^`\\]|\\(?s:.))*+`)"
)
_PLACEHOLDER = re.compile(r"(\$\{[^{}]*+})")
_STYLE = re.compile(rf"{_COMMENT}|{_STRING}|\?[^\s\"'()?]*+(?=\))")
_MARKUP = re.compile(
    r"(?P<style><style\b.*?(?:</style|\Z))|(?P<script><script\b.*?(?:</script|\Z))"
    r"|(?P<tag><[^<>]*+>)|[^<]+",
    re.DOTALL | re.IGNORECASE,
)
_SHOWN_ATTRIBUTE = re.compile(
    r"""(\s(?:value|content|title|alt|data-[\w-]+)\s*=\s*)("[^"]*"|'[^']*'|[^\s>]+)"""
)


def word_pattern(words: Collection[str]) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w-])(?:{'|'.join(map(re.escape, sorted(words)))})(?![\w-])")


def is_code(content_type: str) -> bool:
    return any(name in content_type.lower() for name in ("css", "javascript", "ecmascript"))


def with_texts_changed(body: str, content_type: str, change: Change) -> str:
    """Each text, field, string and comment is changed. Names of tags, classes and members stay."""

    def in_code(tokens: re.Pattern[str], code: str) -> str:
        return tokens.sub(in_token, code)

    def in_token(token: re.Match[str]) -> str:
        if token.lastgroup == "template":
            parts = _PLACEHOLDER.split(token[0])
            parts[::2] = map(change, parts[::2])
            parts[1::2] = (in_code(_SCRIPT, part) for part in parts[1::2])
            return "".join(parts)
        return token[0] if token.lastgroup == "code" else change(token[0])

    def in_markup(part: re.Match[str]) -> str:
        if part["tag"]:
            return _SHOWN_ATTRIBUTE.sub(lambda pair: pair[1] + change(pair[2]), part[0])
        if part["style"] or part["script"]:
            return in_code(_STYLE if part["style"] else _SCRIPT, part[0])
        return change(part[0])

    kind = content_type.lower()
    if is_code(kind):
        return in_code(_STYLE if "css" in kind else _SCRIPT, body)
    if "json" in kind:
        return in_code(_JSON, body)
    return _MARKUP.sub(in_markup, body) if "html" in kind or "xml" in kind else change(body)
