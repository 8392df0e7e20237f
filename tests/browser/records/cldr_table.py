"""Derives `_browser/records/cldr.json` from Babel: `python -m tests.browser.records.cldr_table`.

Babel is 30 MB, and what values need of it is 200 kB.
"""

import datetime
import json
import re
import unicodedata
from pathlib import Path

from babel import Locale, core, localedata, numbers

from sketerm_async._browser.records import locales

NOTICE = (
    "Derived from the Unicode CLDR, version {}. Copyright © Unicode, Inc. "
    "Distributed under the Unicode License v3: https://www.unicode.org/license.txt"
)
TODAY = datetime.date(2026, 1, 1)


def plain(text):
    text = unicodedata.normalize("NFKC", re.sub("[\u200b-\u200f\u061c]", "", text))
    return " ".join(text.replace("’", "'").split())


def scales(locale):
    """The power of ten of each word that follows a number, and None for one that is unsure."""
    found = {}
    for forms in (
        *locale.compact_decimal_formats.values(),
        *locale.compact_currency_formats.values(),
    ):
        for size, form in (pair for plural in forms.values() for pair in plural.items()):
            before, zeros, after = re.match(
                r"([^0;]*)(0*)([^;]*)", form.pattern.replace("¤", "")
            ).groups()
            power = len(size) - len(zeros) if zeros and not plain(before) else None
            if zeros and (word := plain((after if power else before).replace("'", "")).rstrip(".")):
                found[word] = power if found.get(word, power) == power else None
    return found


def names(by_context, widths=("wide", "abbreviated")):
    return {
        re.sub(r"^(?:de |d')", "", plain(name).lower().rstrip(".")): key
        for context in ("format", "stand-alone")
        for width in widths
        for key, name in by_context[context][width].items()
        if not name.isdigit()
    }


def date_words(locale):
    patterns = [*locale.datetime_formats.values(), *locale.date_formats.values()]
    patterns += [locale.time_formats[size] for size in ("short", "medium", "full")]
    written = " ".join(re.sub(r"'([^']*)'|[A-Za-z]", r"\1 ", str(each)) for each in patterns)
    words = {*re.split(r"[\s,.:/{}()\[\]\d-]+", plain(written).lower()), *names(locale.days)}
    return sorted(words - {""})


def money_words(locale, own):
    """What a currency is called, and the word for "per"."""
    plurals = locale._data["currency_names_plural"]
    words = [
        name for code in {*own, "USD", "EUR", "GBP"} for name in plurals.get(code, {}).values()
    ]
    per = locale._data["compound_unit_patterns"].get("per", {}).get("long", {}).get("compound", "")
    return sorted({*re.split(r"[\s/{}\d()-]+", plain(" ".join([*words, per])).lower())} - {""})


def entry(locale):
    likely = core.get_global("likely_subtags").get(locale.language, locale.language)
    territory = locale.territory or core.parse_locale(likely)[1] or ""
    own = numbers.get_territory_currencies(territory, TODAY)
    periods = names(locale.day_periods, ("narrow", "wide", "abbreviated"))
    return {
        "decimal": numbers.get_decimal_symbol(locale),
        "scales": scales(locale),
        "months": names(locale.months),
        "hours": {
            name: 12 * (key == "pm")
            for name, key in periods.items()
            if key in ("am", "pm") and not (name.isascii() and len(name) < 2)
        },
        "date_words": date_words(locale),
        "money_words": money_words(locale, own),
        "signs": sorted({plain(numbers.get_currency_symbol(code, locale)) for code in own}),
    }


def table():
    """A region or script has only what differs from its language."""
    entries = {}
    for name in sorted(localedata.locale_identifiers()):
        locale = Locale.parse(name)
        base = entries.get(locale.language)
        # CLDR has little else of a language with no words for large numbers.
        is_covered = len(scales(locale)) > 4 or name in ("ja", "ko", "zh")
        if base is None and not (name == locale.language and is_covered):
            continue
        own = {key: v for key, v in entry(locale).items() if base is None or v != base[key]}
        if base:
            own.pop("money_words", None)
        if own:
            entries[name.lower().replace("_", "-")] = own
    territories = core.get_global("territory_currencies")
    codes = {code for each in territories for code in numbers.get_territory_currencies(each, TODAY)}
    units = Locale("en")._data["unit_patterns"].values()
    symbols = {form.get("other", "")[3:].strip() for u in units for form in (u.get("narrow", {}),)}
    return {
        "notice": NOTICE.format(core.get_cldr_version()),
        "currencies": sorted(codes),
        "units": sorted(each for each in symbols if each.isascii() and each.isalpha()),
        "locales": entries,
    }


if __name__ == "__main__":
    text = json.dumps(table(), ensure_ascii=False, separators=(",", ":"), sort_keys=True)
    lines = re.sub(r'(?<=\},)(?="[a-z]{2,3}(?:-\w+)*":\{)', "\n", text)
    Path(locales.__file__).with_name("cldr.json").write_text(f"{lines}\n", "utf-8")
