"""Whether the condition of an `@media` or `@supports` rule holds, and how sure we are of that."""

import operator
import re
from collections.abc import Callable
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple


class Holds(IntEnum):
    """`min` is "and", and `max` is "or". The two in the middle are guesses."""

    NO = 0
    UNLIKELY = 1
    LIKELY = 2
    YES = 3


class Screen(NamedTuple):
    """The window that stored HTML is read in. By default, that of a page opened with no options."""

    width: int = 1280
    height: int = 800
    is_dark: bool = False


SCREEN = Screen()

_INNERMOST = re.compile(r"([\w-]*)\(([^()]*)\)")
_RESULT = re.compile(r"<([0-3])>")
_LENGTH = re.compile(r"([\d.]+)(px|r?em|)")
_RANGE = re.compile(r"\s*([<>]=?|=)\s*")
_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    "=": operator.eq,
    ">": operator.gt,
    ">=": operator.ge,
}
_FEATURES = {
    "prefers-reduced-motion": "no-preference",
    "prefers-contrast": "no-preference",
    "forced-colors": "none",
    "scripting": "enabled",
    "display-mode": "browser",
}
# These depend on the machine.
_LIKELY_FEATURES = {
    "hover": "hover",
    "any-hover": "hover",
    "pointer": "fine",
    "any-pointer": "fine",
}
_LONG_SUPPORTED = re.compile(
    r"display\s*:\s*(grid|flex|contents|flow-root)|position\s*:\s*(-webkit-)?sticky"
)


@lru_cache(maxsize=1024)
def media_holds(queries: str, screen: Screen = SCREEN) -> Holds:
    reduced = _reduce(queries.lower(), lambda feature: _feature(feature, screen))
    return max(map(_combine, reduced.split(","))) if reduced.strip() else Holds.YES


def media_matches(queries: str) -> bool:
    return media_holds(queries) >= Holds.LIKELY


def supports_holds(condition: str) -> Holds:
    def test(declaration: str) -> Holds:
        if _LONG_SUPPORTED.fullmatch(declaration):
            return Holds.YES
        is_others = re.search("-moz-|-ms-|-apple-|touch-callout", declaration)
        return Holds.UNLIKELY if is_others else Holds.LIKELY

    return _combine(_reduce(condition.lower(), test))


def _reduce(text: str, test: Callable[[str], Holds]) -> str:
    """`text` with each pair of brackets replaced by its result, innermost first."""

    def replace(found: re.Match[str]) -> str:
        word, inner = found[1], found[2].strip()
        if word not in ("", "not", "and", "or"):
            # A function, such as `calc` or `selector`. What holds it is a guess.
            return f"?{word}"
        return f"{word} <{_combine(inner) if _RESULT.search(inner) else test(inner):d}> "

    for _ in range(8):
        text = _INNERMOST.sub(replace, text)
    return text


def _combine(text: str) -> Holds:
    words = text.split()
    terms = [_term(word) for word in words if word not in ("not", "only", "and", "or")]
    result = (max if "or" in words else min)(terms, default=Holds.NO)
    return Holds(Holds.YES - result) if words[:1] == ["not"] else result


def _term(word: str) -> Holds:
    if found := _RESULT.fullmatch(word):
        return Holds(int(found[1]))
    return Holds.LIKELY if word[0] == "?" else _sure(word in ("all", "screen"))


def _sure(holds: bool) -> Holds:
    return Holds.YES if holds else Holds.NO


def _feature(text: str, screen: Screen) -> Holds:
    name, has_value, value = (part.strip() for part in text.partition(":"))
    own = _FEATURES | {
        "prefers-color-scheme": "dark" if screen.is_dark else "light",
        "orientation": "landscape" if screen.width > screen.height else "portrait",
    }
    if name in own:
        return _sure(
            own[name] == value if has_value else own[name] not in ("none", "no-preference")
        )
    if name in _LIKELY_FEATURES:
        return Holds.LIKELY if value in ("", _LIKELY_FEATURES[name]) else Holds.UNLIKELY
    if name.startswith("-ms-"):
        return Holds.NO
    if has_value:
        sign = {"min-": ">=", "max-": "<="}.get(name[:4], "=")
        text = f"{name[4:] if sign != '=' else name}{sign}{value}"
    parts = _RANGE.split(text)
    sizes = [size for part in parts[::2] if (size := _size(part, screen)) is not None]
    if len(sizes) < 2 or len(sizes) < len(parts[::2]):
        return Holds.UNLIKELY
    steps = zip(parts[1::2], sizes, sizes[1:], strict=False)
    return _sure(all(_COMPARISONS[sign](left, right) for sign, left, right in steps))


def _size(text: str, screen: Screen) -> float | None:
    if text in ("width", "height", "device-width", "device-height"):
        return screen.width if text.endswith("width") else screen.height
    found = _LENGTH.fullmatch(text)
    if not found or not found[1].replace(".", "", 1).isdecimal():
        return None
    return float(found[1]) * (16 if found[2].endswith("em") else 1)
