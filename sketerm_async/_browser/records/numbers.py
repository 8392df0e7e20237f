"""Reads a number or a price as people write them.

A value is given only if all that stands beside it and could change it was understood.
"""

import re
from collections.abc import Iterable
from decimal import Decimal
from typing import NamedTuple

from .locales import UnfitError, any_of, locale_of, normalized, of_every_language, table
from .scales import ends_with_scale, has_scale, scale_at_start

_SIGNS = "$¢£¤¥֏؋৳฿៛₠-⃀﷼元円원"
_USUAL_SIGNS = {"RMB", "BGN", "zł", "Kč", "kr", "Ft", "lei", "Rs", "Rp", "RM", "Fr", "TL", "руб"}
_USUAL_SIGNS |= {"грн", "лв", "Euro", "Euros", "euro", "euros"}
_LOCAL_SIGNS = {sign.rstrip(".") for sign in of_every_language("signs")}
_WORDS = any_of({*table()["currencies"], *_USUAL_SIGNS, *(s for s in _LOCAL_SIGNS if len(s) > 1)})
_WITH_COUNTRY = r"\$(?:US|CA|AU|NZ)\b|£GB\b|\b[A-Z]{2}[£¥]|\b[A-Z]{1,2}\$"
_CURRENCY = rf"(?:{_WITH_COUNTRY}|[{_SIGNS}]|(?<![^\W\d])(?:{_WORDS})(?![^\W\d]))"
_ANY_CURRENCY = re.compile(_CURRENCY)
_BEFORE = re.compile(rf"{_CURRENCY}\.? ?-?$")
_AFTER = re.compile(rf"(?:[.,]-+)? ?{_CURRENCY}")
_CURRENCY_AFTER = re.compile(rf"(?:[.,:]-+)?(?: ?(?:de |d')?{_CURRENCY}\.?){{0,2}}")
_NEGATIVE = re.compile(rf"(?:^|[\s(:]|{_CURRENCY} ?)-(?:{_CURRENCY} ?)?$")
# A sign or a scale that is not read, just before a number or its currency.
_QUALIFIED = re.compile(
    r"(?:[<>≤≥±▲△▼▽√×]|^\s*- |(?i:\b(?:minus|negative|moins|menos|meno|минус)|マイナス|负|負)"
    rf"|\b[kKmMT](?=[€£])) ?(?:{_CURRENCY}\.? ?)?$"
)
# What may follow a price and leave it as it is. CLDR adds the names of currencies, and "per".
_HARMLESS = (
    "a an each ea per apiece only now today net gross inc incl including includes ex "
    "exc excl excluding plus vat tax gst total sale new free with for in at on was "
    "rrp msrp obo ono pcm pp pw monthly yearly annually shipping delivery inkl zzgl "
    "exkl netto brutto je pro vb statt monatlich mtl ttc ht le la par iva por cada al "
    "btw moms za szt за шт с в 税込 税込み 税抜 税抜き 税別 から 起 부터"
)
_BESIDE_A_PRICE = frozenset([*_HARMLESS.split(), "add", "buy", "guide", "onwards", "price", "р"])
_NUMBER = re.compile(
    r"(?:\d{1,3}(?:[ ']\d{3}(?!\d))+|\d+|(?<![^\W\d])(?=\.\d))(?:[.,]\d+)*", re.ASCII
)
# Cents that are raised, smaller, or set after the sign: 46^75, $46 75, 46€75.
_CENTS = re.compile(
    rf"(?<=\d)(?:[.,]?\^\(?[.,]?|\s*\n\s*[.,]?|[.,]?\s+[.,]?|\n?(?P<sign>[€$£])(?=\d))"
    rf"(?P<cents>\d\d)(?![\d%]|[.,]\d)(?P<rest>[ .]?{_CURRENCY})?(?:(?<!\d\s)\))?"
)
_UNITS = {*table()["units"], "st", "nd", "rd", "th", "x", "ml", "l", "mAh", "pcs", "p", "шт"} - {
    "m",
    "b",
    "c",
}
_MAX_DIGITS = 40


class Notation(NamedTuple):
    language: str
    """The page's."""
    known: str | None
    """The decimal mark, if a source settles it."""


def read_currency(text: str) -> str:
    """Its code if that is there, and otherwise its sign. One beside a number comes first."""
    if re.fullmatch("[A-Z]{3}", text):
        return text
    found = list(_ANY_CURRENCY.finditer(text))
    near = [m for m in found if re.search(r"\d", text[max(m.start() - 4, 0) : m.end() + 3])]
    signs = {each[0] for each in near or found}
    signs = {sign for sign in signs if re.fullmatch("[A-Z]{3}", sign)} or signs
    if len(signs) != 1:
        raise UnfitError("has several currencies" if signs else "has no currency")
    return signs.pop()


def mark_shown_by(texts: Iterable[str]) -> str | None:
    """The decimal mark, if the numbers in `texts` that show one agree."""
    numbers = (found[0] for text in texts for found in _NUMBER.finditer(normalized(text)))
    marks = set(filter(None, map(_own_mark, numbers)))
    return marks.pop() if len(marks) == 1 else None


def read_number(text: str, notation: Notation, *, is_price: bool) -> Decimal:
    text, cents = normalized(text), dict[int, str]()
    if is_price:
        text, cents = _without_cents(text)
    found = list(_NUMBER.finditer(text))
    if is_price and (priced := [each for each in found if _currency_at(text, each)]):
        for other in (each for each in found if each not in priced):
            if not _is_a_count(text, other, priced):
                raise UnfitError("has more than one number")
        found = priced
    values = {_value(text, each, notation, cents.get(each.end()), is_price) for each in found}
    if len(values) != 1:
        raise UnfitError("has more than one number" if values else "has no number")
    return values.pop()


def _is_a_count(text: str, number: re.Match[str], prices: list[re.Match[str]]) -> bool:
    """Whether a number with no currency is plainly no price: "save 15%", "/ 100 g"."""
    following = text[number.end() :]
    if price := next((each for each in prices if each.start() > number.start()), None):
        between = _ANY_CURRENCY.sub("", text[number.end() : price.start()])
        if len(between.split()) < 2 and not re.search(r"[%:\n]", between):
            return False
    earlier = [each for each in prices if each.end() <= number.start()]
    if not earlier and re.match(r" ?[:\n]", following):
        return True
    between = _ANY_CURRENCY.sub("", text[earlier[-1].end() : number.start()]) if earlier else "("
    is_set_apart = re.search(r"[/(\n,|]|\b(?:per|for|pro|je)\b", between) or between.split()[1:]
    return bool(re.match(r" ?%", following) or (is_set_apart and re.match(r" ?[^\W\d]", following)))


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


def _likely_mark(number: str, notation: Notation, currency: str, is_price: bool) -> str:
    """For a number such as `1.299`."""
    written = number[-4]
    other = "," if written == "." else "."
    of_language = locale_of(notation.language).decimal
    if notation.known or not is_price:
        mark = notation.known or of_language
    elif of_language:
        # A price with three decimals is rarer than a page that names the wrong language.
        mark = other if of_language == other else None
    else:
        usual = r"[$£¥₹₩円元]|USD|GBP|JPY|INR" if written == "," else "€|EUR"
        mark = other if re.search(usual, currency) else None
    if mark is None:
        raise UnfitError(f'could have thousands or decimals after "{written}": set decimal')
    return mark


def _value(
    text: str, found: re.Match[str], notation: Notation, cents: str | None, is_price: bool
) -> Decimal:
    number, before, after = found[0], text[: found.start()][-12:], text[found.end() :]
    currency = _currency_at(text, found)
    if after[:1] in ("^", "_", "⁄") or before[-1:] in ("^", "_", "⁄"):
        raise UnfitError("has a raised or lowered part")
    power = _scale(text[: found.start()], after, notation.language, is_price)
    if is_price and (after.lstrip()[:1] == "%" or re.fullmatch(r"\s*\([^()]*\)\s*", text)):
        raise UnfitError("may not be the price")
    if len(number) > _MAX_DIGITS:
        raise UnfitError(f"has over {_MAX_DIGITS} digits")
    mark = "" if cents else _own_mark(number)
    if mark is None and re.search("[.,]", number):
        mark = _likely_mark(number, notation, currency, is_price)
    whole, _, fraction = number.partition(mark or "\0")
    is_whole = re.fullmatch(r"\d*|\d{1,3}([., '])\d{3}(?:\1\d{3})*|\d\d?(?:,\d\d)+,\d{3}", whole)
    if not is_whole or not (fraction or "0").isdecimal():
        raise UnfitError("is not written as one number")
    digits = re.sub(r"\D", "", whole) or "0"
    fraction = (cents or fraction).ljust(power, "0")
    sign = "-" if _NEGATIVE.search(text, max(found.start() - 12, 0), found.start()) else ""
    return Decimal(f"{sign}{digits}{fraction[:power]}.{fraction[power:]}".rstrip("."))


def _scale(before: str, after: str, language: str, is_price: bool) -> int:
    """The power of ten that multiplies a number. Raises if anything else might change it."""
    power, rest = scale_at_start(after, language, is_price=is_price)
    is_qualified = _QUALIFIED.search(before, max(len(before) - 20, 0))
    if is_qualified or ends_with_scale(before, language) or has_scale(f"{before} {rest}"):
        raise UnfitError("has a sign or a scale that was not understood")
    if rest.lstrip().startswith("¢") or before.rstrip().endswith("¢"):
        raise UnfitError("is in another unit")
    if is_price:
        rest = rest[len(_CURRENCY_AFTER.findall(rest)[0]) :]
    if re.match(r"[-+](?!\w)|-\d| ?[~〜…‰]| ?\.\.+ ?\d| ?[-+] ?$", rest):
        raise UnfitError("has a sign after it that was not understood")
    word = re.match(r"( ?)([^\W\d_][^\s\d/().,:;!*'-]*)", rest)
    if word and is_price:
        names = locale_of(language).money_words | locale_of("en").money_words
        is_known = (
            word[2].lower() in names | _BESIDE_A_PRICE or word[2] in locale_of(language).signs
        )
    else:
        # A noun says what is counted. Letters on the number itself may say anything.
        is_attached = word and not word[1] and word[2] < "\u0e00"
        is_known = not (word and is_attached) or word[2] in _UNITS
    if word and not is_known:
        raise UnfitError(f'has "{word[2][:20]}" after it, which was not understood: set pattern')
    return power
