"""Reads a number or a price as people write them. One that could be two values is refused."""

import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal
from typing import NamedTuple

_SIGNS = "$¢£¤¥֏؋৳฿៛₠-⃀﷼元円원"
_CODES = (
    "AED ARS AUD BGN BHD BRL CAD CHF CLP CNY COP CZK DKK EGP EUR GBP HKD HUF IDR ILS INR ISK JOD "
    "JPY KRW KWD MXN MYR NGN NOK NZD OMR PEN PHP PKR PLN RMB RON RSD RUB SAR SEK SGD THB TND TRY "
    "TWD UAH USD VND ZAR"
)
_WORDS = rf"{_CODES.replace(' ', '|')}|zł|Kč|kr|Ft|lei|Rs|Rp|RM|Fr|TL|руб|грн|лв|[Ee]uros?"
_CURRENCY = rf"(?:(?:\b[A-Z]{{1,2}})?\$|[{_SIGNS}]|(?<![^\W\d])(?:{_WORDS})(?![^\W\d]))"
CURRENCY = re.compile(_CURRENCY)
_BEFORE = re.compile(rf"{_CURRENCY}\.? ?-?$")
_AFTER = re.compile(rf"(?:[.,]-+)? ?{_CURRENCY}")
_NUMBER = re.compile(
    r"(?:\d{1,3}(?:[ ']\d{3}(?!\d))+|\d+|(?<![^\W\d])(?=\.\d))(?:[.,]\d+)*", re.ASCII
)
_RAISED = re.compile("[⁰¹²³⁴-⁹]+")
_PLAIN = str.maketrans({"−": "-", "–": "-", "—": "-", "’": "'", "٫": ".", "٬": "'"})
# Cents that are raised, smaller, or set after the sign: 46^75, $46 75, 46€75.
_CENTS = re.compile(
    rf"(?<=\d)(?:[.,]?\^\(?[.,]?|\s*\n\s*[.,]?|[.,]?\s+[.,]?|\s*(?P<sign>[€$£])(?=\d))"
    rf"(?P<cents>\d\d)(?![\d%]|[.,]\d)(?P<rest>[ .]?{_CURRENCY})?(?:(?<!\d\s)\))?"
)
_SCALED = re.compile(
    r" ?(?:[kKM]|bn|[Mm]illions?|[Bb]illions?|thousand|Mio|Mrd|mil|lakhs?|crores?)\b"
    r"| ?[万萬億亿千만]"
)
_SMALL_CHANGE = re.compile(r" ?(?:¢|(?:[pcmB]|ct|cents?)\b)")
_COMMA_LANGUAGES = frozenset(
    {"bg", "ca", "cs", "da", "de", "el", "es", "et", "fi", "fr", "hr", "hu", "id", "is", "it", "lt"}
    | {"lv", "nb", "nl", "nn", "no", "pl", "pt", "ro", "ru", "sk", "sl", "sr", "sv", "tr", "uk"}
)
_POINT_REGIONS = frozenset({"de-ch", "it-ch", "es-mx", "es-us", "es-pe", "es-gt", "es-pr"})
_POINT_LANGUAGES = frozenset(["en", "he", "hi", "ja", "ko", "ms", "th", "zh"])
_MAX_DIGITS = 40


class UnfitError(ValueError):
    """A text does not give one sure value. The message follows the text: `"x" has no number`."""


class Marks(NamedTuple):
    """The decimal mark, by a source that settles it and by the page's language."""

    known: str | None
    of_language: str | None


def mark_of_language(language: str) -> str | None:
    tag = language.strip().lower().replace("_", "-")
    first = tag.partition("-")[0]
    if tag in _POINT_REGIONS or first in _POINT_LANGUAGES:
        return "."
    return "," if first in _COMMA_LANGUAGES else None


def mark_shown_by(texts: Iterable[str]) -> str | None:
    """The decimal mark, if the numbers in `texts` that show one agree."""
    numbers = (found[0] for text in texts for found in _NUMBER.finditer(_plain(text)))
    marks = set(filter(None, map(_own_mark, numbers)))
    return marks.pop() if len(marks) == 1 else None


def read_number(text: str, marks: Marks, *, is_price: bool) -> Decimal:
    text, cents = _plain(text), dict[int, str]()
    if is_price:
        text, cents = _without_cents(text)
    found = list(_NUMBER.finditer(text))
    if is_price and (priced := [each for each in found if _currency_at(text, each)]):
        for each in priced:
            if re.match(r" ?(?:-|to|bis|à|/)? ?\d", text[each.end() :]) and not _is_per(text, each):
                raise UnfitError("has more than one number")
            if re.search(r"\d\s?(?:-|to|bis|à)?\s?$", text[: each.start()]):
                raise UnfitError("has more than one number")
        found = priced
    values = {_value(text, each, marks, cents.get(each.end()), is_price) for each in found}
    if len(values) != 1:
        raise UnfitError("has more than one number" if values else "has no number")
    return values.pop()


def _plain(text: str) -> str:
    text = unicodedata.normalize("NFKC", _RAISED.sub(r"^\g<0>", text)).translate(_PLAIN)
    text = re.sub(r"[^\S\n]+", " ", re.sub("[\u200b-\u200f\u2060\u202a-\u202e]", "", text))
    return re.sub(r"(?![0-9])\d", lambda digit: str(int(digit[0])), text)


def _without_cents(text: str) -> tuple[str, dict[int, str]]:
    """The text less the cents that stand apart, and those by where their whole number ends."""
    kept, cents, start = "", dict[int, str](), 0
    for found in _CENTS.finditer(text):
        kept += text[start : found.start()]
        start = found.end()
        # After a mere space they could be anything: "$5 10 pack".
        is_loose = found[0][0].isspace() and re.match(r" ?[^\W\d]", text[start:])
        if is_loose and not found["rest"]:
            kept += found[0]
        else:
            cents[len(kept)] = found["cents"]
            kept += (found["sign"] or "") + (found["rest"] or "")
    return kept + text[start:], cents


def _currency_at(text: str, number: re.Match[str]) -> str:
    before = _BEFORE.search(text, max(number.start() - 8, 0), number.start())
    found = before or _AFTER.match(text, number.end())
    return found[0] if found else ""


def _is_per(text: str, number: re.Match[str]) -> bool:
    return bool(re.match(r" ?/ ?\d+ ?[^\W\d]", text[number.end() :]))


def _own_mark(number: str) -> str | None:
    """The decimal mark that a number shows by itself. `1.299` and `1299` show none."""
    separators = re.findall(r"[.,]", number)
    if not separators:
        return None
    last = separators[-1]
    if separators.count(last) > 1:
        return "," if last == "." else "."
    whole, fraction = number.rsplit(last, 1)
    could_be_groups = len(fraction) == 3 and re.fullmatch(r"[1-9]\d{0,2}", whole)
    return None if could_be_groups else last


def _likely_mark(number: str, marks: Marks, currency: str, is_price: bool) -> str:
    """For a number such as `1.299`."""
    written = number[-4]
    other = "," if written == "." else "."
    if marks.known or not is_price:
        mark = marks.known or marks.of_language
    elif marks.of_language:
        # A price with three decimals is rarer than a page that names the wrong language.
        mark = other if marks.of_language == other else None
    else:
        usual = r"[$£¥₹₩円元]|USD|GBP|JPY|INR" if written == "," else "€|EUR"
        mark = other if re.search(usual, currency) else None
    if mark is None:
        raise UnfitError(f'could have thousands or decimals after "{written}": set decimal')
    return mark


def _value(
    text: str, found: re.Match[str], marks: Marks, cents: str | None, is_price: bool
) -> Decimal:
    number, before, after = found[0], text[: found.start()][-12:], text[found.end() :]
    currency = _currency_at(text, found)
    if after[:1] in ("^", "_", "⁄") or before[-1:] in ("^", "_", "⁄"):
        raise UnfitError("has a raised or lowered part")
    if _SCALED.match(after) or (is_price and _SMALL_CHANGE.match(after)):
        raise UnfitError("is in another unit")
    if is_price and (after.lstrip()[:1] == "%" or re.fullmatch(r"\s*\([^()]*\)\s*", text)):
        raise UnfitError("may not be the price")
    if len(number) > _MAX_DIGITS:
        raise UnfitError(f"has over {_MAX_DIGITS} digits")
    mark = "" if cents else _own_mark(number)
    if mark is None and re.search("[.,]", number):
        mark = _likely_mark(number, marks, currency, is_price)
    whole, _, fraction = number.partition(mark or "\0")
    is_whole = re.fullmatch(r"\d*|\d{1,3}([., '])\d{3}(?:\1\d{3})*|\d\d?(?:,\d\d)+,\d{3}", whole)
    if not is_whole or not (fraction or "0").isdecimal():
        raise UnfitError("is not written as one number")
    is_negative = re.search(rf"(?:^|[\s(:]|{_CURRENCY})-(?:{_CURRENCY} ?)?$", before)
    digits = re.sub(r"\D", "", whole) or "0"
    return Decimal(f"{'-' * bool(is_negative)}{digits}.{cents or fraction}".rstrip("."))
