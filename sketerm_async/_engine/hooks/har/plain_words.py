"""Taking a password that is an ordinary word out of a response, and leaving its code whole."""

import re
from collections.abc import Collection

from ...._wire.secrets.redaction import REDACTED

_STRING = re.compile(r""""(?:[^"\\\n]|\\.)*+"(?P<key>\s*:)?|'(?:[^'\\\n]|\\.)*+'""")
_MARKUP = re.compile(
    r"(?P<style><style\b.*?(?:</style|\Z))|(?P<script><script\b.*?(?:</script|\Z))"
    r"|(?P<tag><[^<>]*+>)|[^<]+",
    re.DOTALL | re.IGNORECASE,
)
_SHOWN_ATTRIBUTE = re.compile(r"""(\s(?:value|content|title)\s*=\s*)("[^"]*"|'[^']*'|[^\s>]+)""")


def word_pattern(words: Collection[str]) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w-])(?:{'|'.join(map(re.escape, sorted(words)))})(?![\w-])")


def without_words(text: str, content_type: str, words: re.Pattern[str]) -> str:
    """Only text, fields and strings change. Names of tags, classes and members stay."""

    def hide(part: str) -> str:
        return words.sub(REDACTED, part)

    def in_strings(code: str) -> str:
        return _STRING.sub(lambda string: string[0] if string["key"] else hide(string[0]), code)

    def in_markup(part: re.Match[str]) -> str:
        if part["tag"]:
            return _SHOWN_ATTRIBUTE.sub(lambda pair: pair[1] + hide(pair[2]), part[0])
        return part[0] if part["style"] else (in_strings if part["script"] else hide)(part[0])

    kind = content_type.lower()
    if "css" in kind or "javascript" in kind or not words.search(text):
        return text
    if "json" in kind:
        return in_strings(text)
    return _MARKUP.sub(in_markup, text) if "html" in kind or "xml" in kind else hide(text)
