"""Reads a date or a time as people write them, and only if the text holds no other."""

import datetime
import re
from functools import cache, lru_cache

from .locales import UnfitError, any_of, locale_of, normalized, of_every_language

_YEAR = r"(?P<year>(?:1[6-9]|2[01])\d\d)"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|o|-[a-z]{1,3})?"
_MONTH = r"(?P<month>\d\d?)"
# Stands for a month's name, which is looked up first.
_NAMED = r"<(?P<month>\d\d?)>"
_JOINT = r"(?:[ ,./-]|\b(?:of|de|del|d'|da|di|m\.|g\.|gada|năm|ngày)(?![a-z])){0,4}"
_FORMS = [
    re.compile(rf"(?<![\d<]){form}(?![\d>])")
    for form in (
        rf"{_YEAR} ?[-/.年년] ?{_MONTH} ?[-/.月월] ?(?P<day>\d\d?)[日일]?",
        rf"{_NAMED}{_JOINT}{_DAY}{_JOINT}{_YEAR}",
        rf"{_DAY}{_JOINT}{_NAMED}{_JOINT}{_YEAR}",
        rf"{_YEAR}{_JOINT}{_NAMED}{_JOINT}{_DAY}",
        rf"(?P<day>\d\d?)\. ?{_MONTH}\. ?{_YEAR}",
        rf"(?P<day>\d\d?)[-/]{_MONTH}[-/]{_YEAR}(?P<either>)",
    )
]
_ZONES = {"z": 0, "utc": 0, "gmt": 0, "cet": 1, "cest": 2, "eet": 2, "eest": 3, "jst": 9}
_ZONES |= {"edt": -4, "mst": -7, "mdt": -6, "pdt": -7, "mez": 1, "mesz": 2}
_TIME = re.compile(
    r"(?<![\d:])t?(?P<hour>\d\d?)(?:(?::|\.(?=\d\d(?![\d/-]))| ?h ?)(?P<minute>\d\d)"
    r"(?:[:.](?P<second>\d\d)(?:[.,](?P<fraction>\d{1,9}))?)?|(?= ?(?:[ap]\.? ?m\b|uhr\b)))(?!\d)"
)
_ZONE = re.compile(
    rf"(?<![a-z])(?P<name>{'|'.join(_ZONES)})(?![a-z])(?: ?(?P<sign>[+-])(?P<hours>\d\d?)"
    r"(?::?(?P<minutes>\d\d))?)?|^ ?(?P<bare>[+-])(?P<its_hours>[01]\d):?(?P<its_minutes>\d\d)\b"
)
# A count that is set apart, as in "3 March 2024 · 5 comments".
_COUNT = re.compile(r"(?:^|(?<=[·•|\n(,])) ?\d+ [^\W\d]{3,}(?: [^\W\d]+)? ?(?=$|[·•|\n)])")
_OPEN_RANGE = re.compile(r"\b(?:present|now|today|yesterday|tomorrow|heute|ongoing)\b")
_MONTH_IN_RANGE = re.compile(r">\W*(?:\w{1,5} )?\0|\0\W*(?:(?!by )\w{1,5} )?<")
_SHIFT = re.compile(r"\b(?:days?|weeks?|months?|years?|eve) (?:after|before|of|from|ending)\b")
_JOINS = frozenset({"at", "on", "um", "uhr", "à", "a", "las", "la", "às", "alle", "om", "kl", "в"})


def read_date(text: str, language: str, format: str | None) -> datetime.date:
    if format:
        return _by_format(text, format).date()
    day, before, after = _the_date(text, language)
    rest = " ".join(_ZONE.sub(" ", part) for part in _TIME.sub("\0", after).split("\0"))
    # Before a date, 1.01 is as likely to be another one.
    lead = _TIME.sub(lambda time: time[0] * ("." in time[0]), before)
    _check_rest(f"{lead}\0{rest}")
    return day


def read_datetime(text: str, language: str, format: str | None) -> datetime.datetime:
    """It has a time zone only if the text names one."""
    if format:
        return _by_format(text, format)
    day, before, after = _the_date(text, language)
    rest = f"{before}\0{after}"
    if not (time := _TIME.search(rest)):
        raise UnfitError("has no time of day")
    # "10:00-12:00" is a span of the day, but with seconds or after a T it has an offset.
    is_for_machines = bool(time["second"]) or time[0].startswith("t")
    zone, following = _zone(rest[time.end() :], may_be_west=is_for_machines)
    start = min(time.start(), len(before))
    hour, near = _hour(int(time["hour"]), f"{rest[start : time.start()]} {following}", language)
    lead = rest[:start]
    _check_rest(f"{lead}\0{near}")
    known = locale_of(language).date_words | locale_of("en").date_words | _JOINS
    words = re.split(r"[\s\0,،.:@()\[\]-]+", re.split(r"[·•|\n]", near)[0])
    # Such a word may be a zone's name, or a part of the day.
    if unknown := next((word for word in words if word and word not in known), None):
        raise UnfitError(f'has "{unknown}" beside its time, which was not understood')
    if time.start() < len(before) and lead.strip() and not lead.rstrip().endswith((":", "at")):
        raise UnfitError("has words before its time, which were not understood")
    seconds, micro = int(time["second"] or 0), int((time["fraction"] or "").ljust(6, "0")[:6])
    try:
        clock = datetime.time(hour, int(time["minute"] or 0), seconds, micro, zone)
    except ValueError:
        raise UnfitError("has no such time of day") from None
    return datetime.datetime.combine(day, clock)


def _by_format(text: str, format: str) -> datetime.datetime:
    try:
        return datetime.datetime.strptime(text, format)
    except ValueError:
        raise UnfitError(f"is no date of the form {format}") from None


@cache
def _foreign_months() -> dict[str, int]:
    """A short name in one language is an ordinary word in another."""
    months = of_every_language("months")
    return {
        name: n for name, n in months.items() if n and (len(name) > 3 or name in ("mai", "mei"))
    }


@lru_cache(200)
def _months(language: str) -> tuple[dict[str, int], re.Pattern[str]]:
    own = {name: n for name, n in locale_of(language).months.items() if name[-1] not in "月월"}
    months = _foreign_months() | locale_of("en-gb").months | locale_of("en").months | own
    return months, re.compile(rf"(?<![^\W\d])(?:{any_of(months)})(?![^\W\d])")


def _the_date(text: str, language: str) -> tuple[datetime.date, str, str]:
    """With the text before and after it."""
    months, names = _months(language)
    plain = re.sub("[<>\0]", " ", normalized(text).lower())
    plain = re.sub(r"\^(?=st|nd|rd|th|er)", "", plain)
    marked = names.sub(lambda name: f"<{months[name[0]]}>", plain)
    found = [match for form in _FORMS for match in form.finditer(marked)]
    if not found:
        raise UnfitError("is no date: set format")
    # A weekday can be spelled as a month is, as "mar" is in Spanish, so the longest reading counts.
    match = max(found, key=lambda each: len(each[0]))
    day, month = int(match["day"]), int(match["month"])
    if match.lastgroup == "either":
        if day != month and max(day, month) <= 12:
            raise UnfitError("could be two dates: set format")
        day, month = max(day, month), min(day, month)
    try:
        date = datetime.date(int(match["year"]), month, day)
    except ValueError:
        raise UnfitError("is no date that exists") from None
    return date, marked[: match.start()], marked[match.end() :]


def _check_rest(rest: str) -> None:
    """`rest` has NUL where the date was."""
    # A month's name that does not lead to the date or from it may be a person's, or a verb.
    if not _MONTH_IN_RANGE.search(rest):
        rest = re.sub(r"<\d+>", "month", rest)
    if re.search(r"\d", _COUNT.sub("", rest)) or _SHIFT.search(rest):
        raise UnfitError("has more than one date, or a number that was not understood")
    if re.search(r"[-~〜]|\b(?:to|until|bis)\b", rest) and _OPEN_RANGE.search(rest):
        raise UnfitError("has more than one date")


def _zone(text: str, *, may_be_west: bool) -> tuple[datetime.timezone | None, str]:
    if not (found := _ZONE.search(text)):
        return None, text
    hours = int(found["hours"] or found["its_hours"] or 0)
    if hours > 14 or (found["bare"] == "-" and not may_be_west):
        raise UnfitError("has more than one time")
    offset = datetime.timedelta(
        hours=hours, minutes=int(found["minutes"] or found["its_minutes"] or 0)
    )
    offset *= -1 if "-" in (found["sign"], found["bare"]) else 1
    offset += datetime.timedelta(hours=_ZONES.get(found["name"], 0))
    return datetime.timezone(offset), f"{text[: found.start()]} {text[found.end() :]}"


def _hour(hour: int, near: str, language: str) -> tuple[int, str]:
    """On a clock of 24 hours, and `near` without the word for a half of the day."""
    halves = {"a.m": 0, "p.m": 12, "am": 0, "pm": 12} | locale_of(language).hours
    if not (found := re.search(rf"(?<![a-z])(?:{any_of(halves)})(?![a-z])", near)):
        return hour, near
    if hour > 12 and not halves[found[0]]:
        raise UnfitError("has no such time of day")
    return hour % 12 + halves[found[0]], near[: found.start()] + near[found.end() :]
