"""How each language writes numbers, money and dates, by a table that is derived from CLDR."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import msgspec

_RAISED = re.compile("[⁰¹²³⁴-⁹]+")
_PLAIN = str.maketrans({"−": "-", "–": "-", "—": "-", "‐": "-", "’": "'", "٫": ".", "٬": "'"})
_INVISIBLE = re.compile("[\u200b-\u200f\u2060\u202a-\u202e\u2066-\u2069\u061c]")


class UnfitError(ValueError):
    """A text does not give one sure value. The message follows the text: `"x" has no number`."""


class Locale(msgspec.Struct, frozen=True):
    """That of a page which names no language has nothing."""

    decimal: str | None = None
    scales: dict[str, int | None] = {}
    """The power of ten of each word for a large number, or None if it is not sure."""
    months: dict[str, int] = {}
    hours: dict[str, int] = {}
    """What the word for a half of the day adds to an hour."""
    date_words: frozenset[str] = frozenset()
    """Weekdays, and what stands between the parts of a date and a time."""
    money_words: frozenset[str] = frozenset()
    signs: frozenset[str] = frozenset()


@cache
def table() -> dict[str, Any]:
    whole: dict[str, Any] = msgspec.json.decode(Path(__file__).with_name("cldr.json").read_bytes())
    return whole


@lru_cache(200)
def locale_of(language: str) -> Locale:
    first, *rest = language.strip().lower().replace("_", "-").split("-")[:3]
    entries, found = table()["locales"], dict[str, Any]()
    tags = [first, *("-".join([first, *rest[:n]]) for n in range(1, len(rest) + 1))]
    for tag in tags:
        found |= entries.get(tag, {})
    return msgspec.convert(found, Locale)


@cache
def of_every_language(part: str) -> dict[str, Any]:
    """Each word of that part of a `Locale`, with its value if all languages agree on that."""
    found: dict[str, Any] = {}
    for entry in table()["locales"].values():
        words = entry.get(part, {})
        for word, value in (words if isinstance(words, dict) else dict.fromkeys(words)).items():
            found[word] = value if found.get(word, value) == value else None
    return found


def any_of(words: Iterable[str]) -> str:
    """A pattern that matches the longest of `words`."""
    return "|".join(map(re.escape, sorted(words, key=lambda word: (-len(word), word)))) or "(?!)"


def normalized(text: str) -> str:
    """With ASCII digits, dashes and spaces, and `^` before what is raised."""
    text = unicodedata.normalize("NFKC", _RAISED.sub(r"^\g<0>", text)).translate(_PLAIN)
    text = re.sub(r"[^\S\n]+", " ", _INVISIBLE.sub("", text))
    return re.sub(r"(?![0-9])\d", lambda digit: str(int(digit[0])), text)
