"""A value is right or reported. Babel, which writes as each locale does, is the judge."""

import datetime
import html
import json
import os
import random
from decimal import Decimal
from pathlib import Path

import pytest
from babel import dates, numbers

from sketerm_async import extract_html
from sketerm_async._browser.records import locales
from tests.browser.records import cldr_table

LANGUAGES = sorted(locales.table()["locales"])
SOME = [*("en", "de", "fr", "es", "pt", "ru", "pl", "tr", "id", "ja", "ko", "zh", "hi", "ar")]
SOME += random.Random(1).sample(sorted(set(LANGUAGES) - set(SOME)), 20)


def read(kind, language, *texts):
    """Each on a page of its own, so that no other value helps."""
    schema = {"fields": {"v": {"selector": "p", "type": kind}}}
    pages = (f"<html lang={language}><p>{html.escape(text)}" for text in texts)
    return [extract_html(page, schema, strict=False)[0]["v"] for page in pages]


def written(language, seed=0):
    """Kinds, texts and their values. A span of days has none."""
    pick, locale = random.Random(f"{language}{seed}"), language.replace("-", "_")
    money = pick.choice(["USD", "EUR", "GBP"])
    for power in range(2, 13):
        amount = Decimal(pick.randrange(1000, 9999)).scaleb(power - 5).quantize(Decimal("0.01"))
        yield "price", numbers.format_currency(amount, money, locale=locale), amount
        round_sum = Decimal(pick.choice([12, 25, 30])).scaleb(power)
        compact = {"locale": locale, "fraction_digits": 3}
        # In Swahili, Babel writes 2.5 billion pounds as "£ 25B".
        if not language.startswith("sw"):
            yield "price", numbers.format_compact_currency(round_sum, money, **compact), round_sum
        for size in ("short", "long"):
            text = numbers.format_compact_decimal(round_sum, format_type=size, **compact)
            yield "number", text, round_sum
    yield "price", numbers.format_currency(-5, money, locale=locale), -5
    for month in range(1, 13):
        at = datetime.datetime(2024, month, pick.randint(1, 20), pick.randrange(24), 30)
        size = ("medium", "long", "full")[month % 3]
        yield "date", dates.format_date(at, size, locale), at.date()
        yield "datetime", dates.format_datetime(at, "medium", locale=locale), at
        end = at + datetime.timedelta(pick.choice([2, 40]))
        yield "date", dates.format_interval(at, end, "yMMMd", locale=locale), None


@pytest.mark.parametrize("language", LANGUAGES if os.environ.get("ALL_LOCALES") else SOME)
def test_what_a_locale_writes_is_read_or_reported(language):
    cases = [(text, value, *read(kind, language, text)) for kind, text, value in written(language)]
    assert [case for case in cases if case[2] not in (None, case[1])] == []
    if language in SOME[:10]:
        assert sum(found == value for _, value, found in cases) > 0.7 * len(cases)


def test_the_table_is_what_its_script_makes():
    stored = json.loads(Path(locales.__file__).with_name("cldr.json").read_text("utf-8"))
    assert stored == cldr_table.table()


@pytest.mark.parametrize(
    ("kind", "language", "text", "value"),
    [
        ("price", "en", "₹5 Lakh", 500_000),
        ("price", "en", "$1.2 Bn", 1_200_000_000),
        ("price", "de", "1,5 Millionen €", 1_500_000),
        ("price", "de", "250 Tsd. €", 250_000),
        ("price", "ru", "120 тыс. руб.", 120_000),
        ("price", "ko", "5천원", 5000),
        ("price", "id", "Rp 15rb", 15_000),
        ("price", "de", "19,99 € inkl. MwSt.", Decimal("19.99")),
        ("price", "en", "Kettle $5 per month", 5),
        ("price", "en", "5 dollars", 5),
        ("price", "en", "3 packs from $27", 27),
        ("price", "en", "Pack of 6: $12", 12),
        ("number", "en", "5 min", 5),
        ("number", "en", "1 vote", 1),
        ("price", "ja", "1,200円(税込)", 1200),
        ("number", "en", "1.2k stars", 1200),
        ("number", "en", "12kg", 12),
        ("number", "de", "3 Mio. Aufrufe", 3_000_000),
        ("date", "en", "Posted on Sunday, March 3rd, 2024 at 10:30 · 5 comments", (2024, 3, 3)),
        ("date", "pl", "3 listopada 2024", (2024, 11, 3)),
        ("datetime", "en", "March 3, 2024 at 12:05 a.m.", (2024, 3, 3, 0, 5)),
        ("datetime", "de", "03.04.2024, 14 Uhr", (2024, 4, 3, 14)),
    ],
)
def test_what_is_understood(kind, language, text, value):
    if kind.startswith("date"):
        value = getattr(datetime, kind)(*value)
    assert read(kind, language, text) == [value]


@pytest.mark.parametrize(
    ("kind", "texts"),
    [
        (
            "price",
            ["1,5 Millionen €", "$5 gazillion", "$5 off", "5.00- €", "$100+", "< $5", "▲500円"],
        ),
        ("price", ["minus $5", "TEUR 5", "k€ 5", "$5 (in thousands)", "2 for $5", "$10 or 20"]),
        ("price", ["von 10 bis 20 €", "10〜20円", "1万2000円", "50 cents", "$5.00 CR", "5 B"]),
        ("price", ["Size 5 $30", "Model X5 $30"]),
        ("number", ["15rb", "2 dozen", "5m", "120 тыс.", "3万", "512 B", "10+"]),
        ("date", ["3 March – 5 April 2024", "3 to 5 March 2024", "03.-05.03.2024", "3/4 May 2024"]),
        ("date", ["du 3 au 5 mars 2024", "March 3, 2024 – present", "3 days after 5 March 2024"]),
        (
            "date",
            ["5 March 2024 - 7 March", "2024年3月3日〜5日", "3, 5 March 2024", "30 February 2024"],
        ),
        ("datetime", ["3 March 2024", "3 March 2024 10:00-12:00", "3 March 2024 8:00 IST"]),
        ("datetime", ["3 March 2024, 8:00 in the evening", "3 March 2024 25:00"]),
    ],
)
def test_what_is_not_understood_is_reported(kind, texts):
    assert dict(zip(texts, read(kind, "en", *texts), strict=True)) == dict.fromkeys(texts)
