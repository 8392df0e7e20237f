"""Finds a date in a text, and writes it as ISO 8601. One that could be two dates is not guessed."""

import re
from datetime import date, datetime

_MONTH_NAMES = (
    "january jan januar janvier enero gennaio januari janeiro",
    "february feb februar février febrero febbraio februari fevereiro",
    "march mar märz mars marzo maart março",
    "april apr avril abril aprile",
    "may mai mayo maggio mei maio",
    "june jun juni juin junio giugno junho",
    "july jul juli juillet julio luglio julho",
    "august aug août agosto augustus",
    "september sep sept septembre septiembre settembre setembro",
    "october oct oktober octobre octubre ottobre outubro",
    "november nov novembre noviembre novembro",
    "december dec dezember décembre diciembre dicembre dezembro",
)
_MONTHS = {name: n for n, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er)?"
_NAME = r"(?P<month>[^\W\d]{3,10})"
_FORMS = [
    re.compile(rf"(?<!\d){form}(?!\d)")
    for form in (
        rf"{_YEAR}[-/.年] ?(?P<month>\d\d?)[-/.月] ?(?P<day>\d\d?)",
        rf"\b{_NAME}\.? {_DAY},? {_YEAR}",
        rf"{_DAY}\.?[ -](?:of |de )?{_NAME}\.?,?[ -](?:de )?{_YEAR}",
        rf"(?P<day>\d\d?)\.(?P<month>\d\d?)\.{_YEAR}",
        rf"(?P<day>\d\d?)[-/](?P<month>\d\d?)[-/]{_YEAR}(?P<either>)",
    )
]
_WITH_TIME = re.compile(r"(?:19|20)\d\d-\d\d-\d\d[T ]\d\d:")
has_year = re.compile(r"(?:19|20)(?<!\d..)\d\d(?!\d)").search


def iso_date(text: str) -> str | None:
    text = " ".join(text[:300].split())
    if _WITH_TIME.match(text):
        try:
            return datetime.fromisoformat(text).replace(microsecond=0).isoformat()
        except ValueError:
            pass
    if not has_year(text):
        return None
    found = [(m.start(), day) for form in _FORMS for m in form.finditer(text) if (day := _day(m))]
    return min(found)[1].isoformat() if found else None


def _day(match: re.Match[str]) -> date | None:
    written = match["month"].lower()
    day, month = int(match["day"]), int(written) if written.isdecimal() else _MONTHS.get(written, 0)
    if match.lastgroup == "either":
        if day != month and max(day, month) <= 12:
            return None
        day, month = max(day, month), min(day, month)
    try:
        return date(int(match["year"]), month, day)
    except ValueError:
        return None
