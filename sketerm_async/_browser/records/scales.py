"""Words that multiply a number, such as `million`, `Mio.` and `万`."""

import re
from functools import cache, lru_cache

from .locales import UnfitError, any_of, locale_of, of_every_language

# Usual ones that CLDR does not list, by language.
_MORE: dict[str, dict[str, int | None]] = {
    "en": {"k": 3, "mn": 6, "bn": 9, "tn": 12, "lakh": 5, "lakhs": 5, "crore": 7, "crores": 7},
    "de": {"Tsd": 3},
    "ja": {"千": 3},
    "zh": {"千": 3},
}
_UNSURE = (
    "lac lacs cr mm mill mln bln grand hundred hundreds thousands millions billions dozen dozens "
    "half halves quarter quarters third thirds teur keur meur tchf kchf mchf tusd kusd musd tsek "
    "ksek msek knok mnok tdkk mdkk tkr mkr hundert dutzend 百 백 十 십 萬 割"
)
_ALSO_ENGLISH = {"mm", "min", "mile", "vote"}
# Most other short ones are also a name, or a word of another language.
_TELLING = ("lakh", "lakhs", "crore", "mio", "mrd", "tsd", "mln", "teur", "keur", "meur", "tchf")
# What is written without spaces needs no end of a word after it.
_END = r"(?:(?<=[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3000-\ud7af])|(?![^\W\d_]))"


@cache
def _of_any_language() -> re.Pattern[str]:
    """A letter or two of ASCII is more often a word or a unit of another language."""
    words = {*of_every_language("scales"), *(w for own in _MORE.values() for w in own)}
    telling = {word.lower() for word in words if len(word) > 2 or not word.isascii()}
    telling = {word for word in telling if len(word) > 1 or word >= "\u3000"}
    return re.compile(
        rf"(?:{any_of({*telling, *_UNSURE.split(), 'bn', 'mn'} - _ALSO_ENGLISH)}){_END}", re.I
    )


@lru_cache(200)
def _of_language(language: str) -> tuple[dict[str, int | None], re.Pattern[str]]:
    own = locale_of(language).scales | _MORE.get(language.lower().partition("-")[0], {})
    powers = {word.lower() if len(word) > 1 else word: power for word, power in own.items()}
    letters = any_of(word for word in powers if len(word) == 1)
    words = any_of(word for word in powers if len(word) > 1)
    return powers, re.compile(rf" ?((?i:{words})|{letters}){_END}\.?")


def scale_at_start(text: str, language: str, *, is_price: bool) -> tuple[int, str]:
    """The power of ten that `text`, which follows a number, starts with, and what is left."""
    powers, pattern = _of_language(language)
    if not (found := pattern.match(text)):
        if _of_any_language().match(text.lstrip()) or re.match(r" ?(?:[kKMB]|MM)\b(?![-/])", text):
            raise UnfitError("has a scale that is not one of the page's language")
        return 0, text
    word, rest = found[1], text[found.end() :]
    power = powers.get(word.lower() if len(word) > 1 else word)
    # 12 L may be litres, and 512 B bytes.
    is_letter = len(word) == 1 and word < "\u3000"
    is_close = text[0] != " " or bool(re.match(r" ?[^\w\s(/,.;]", rest))
    if power is None or (is_letter and not (is_close and (is_price or word in "kKM"))):
        raise UnfitError(f'has "{word}", which may be a scale or a unit')
    return power, rest


def ends_with_scale(text: str, language: str) -> bool:
    """For the languages that write it before the number."""
    text = text.rstrip()
    leading = (word for word, power in locale_of(language).scales.items() if power is None)
    return any(text.endswith(word) and not text[: -len(word)][-1:].isalpha() for word in leading)


def has_scale(text: str) -> bool:
    """Whether a word in `text` is surely one, wherever it stands."""
    words = (word for word in re.findall(r"[^\W\d_]+", text) if len(word) > 2)
    telling = (w for w in map(str.lower, words) if len(w) > 5 or not w.isascii() or w in _TELLING)
    return any(_of_any_language().fullmatch(word) for word in telling if word != "quarter")
