"""One row for each thing, what changed in it, and tables with types."""

import csv
import datetime
import json
from decimal import Decimal

import openpyxl
import pytest
from pyarrow import parquet

from sketerm_async import InvalidArgsError, crawl
from tests.cli.running import sketerm
from tests.crawler.sites import linking
from tests.crawler.test_refresh import Pages
from tests.field.sites.prose import sentences
from tests.loopback import Response

PRICE = {"selector": "i", "type": "price"}
LISTING = {"urls": "/list", "item": "li", "key": "sku", "fields": {"sku": "b", "name": "a"}}
DETAIL = {"urls": "/p/*", "key": "sku", "fields": {"sku": "b", "name": "h1", "price": PRICE}}


def shop(site, prices):
    items = "".join(f"<li><b>{sku}</b><a href=/p/{sku}>Ket…</a>" for sku in prices)
    pages = {"/list": f"{items}</ul>{linking('/list2')}", "/list2": items}
    for sku, price in prices.items():
        pages[f"/p/{sku}"] = f"<h1>Kettle {sku}</h1><b>{sku}</b> <i>{price}</i>"
    return Pages(site, pages)


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.fixture
def run(collect, site, tmp_path):
    async def run(start="/list", **options):
        common = {"state_path": tmp_path / "state", "refresh": True, "render": "never"}
        return await collect(site.url(start), **common | {"markdown": True} | options)

    return run


async def test_a_key_gives_one_row_a_thing_and_says_what_changed(run, site, tmp_path):
    out, changes = tmp_path / "rows.jsonl", tmp_path / "changes.csv"
    options = {"extract": [LISTING, DETAIL], "output": out, "changes": changes, "retries": 0}

    def rows():
        return {r["sku"]: (r["name"], r["price"], r["_change"], r["_changed"]) for r in lines(out)}

    shop(site, {"01": "$1", "02": "$2", "03": "$3", "04": "$4"})
    results = await run(**options)
    assert rows() == {f"0{n}": (f"Kettle 0{n}", n, "new", None) for n in range(1, 5)}
    assert results["/list2"].records == []
    assert results["/p/01"].records == [
        {"sku": "01", "name": "Kettle 01", "price": Decimal(1), "_change": "new"}
    ]
    shop(site, {"05": "$5", "04": "$4", "02": "$2.50", "01": "$1.00"})["/p/04"] = Response("", 500)
    await run(**options)
    assert rows() == {
        "01": ("Kettle 01", 1, "unchanged", None),
        "02": ("Kettle 02", 2.5, "changed", ["price"]),
        "03": ("Kettle 03", 3, "gone", None),
        "04": ("Kettle 04", 4, "stale", None),
        "05": ("Kettle 05", 5, "new", None),
    }
    with changes.open(encoding="utf-8-sig") as file:
        actions = {row["sku"]: row["_action"] for row in csv.DictReader(file)}
    assert actions == {"02": "upsert", "03": "delete", "05": "upsert"}
    await run(**options)
    assert sorted(rows()) == ["01", "02", "04", "05"]


async def test_added_data_joins_a_listing_to_its_detail_pages(pool, site, tmp_path):
    for n in "ab":
        site.add(f"/p/{n}", f"<h1>Kettle</h1><b>{n}</b>")
    listing = {"urls": "/list", "item": "li", "fields": {"to": {"type": "url"}, "rank": "u"}}
    options = {"extract": [listing, DETAIL], "state_path": tmp_path / "s", "refresh": True}
    for ranks, change in (("12", "new"), ("21", "changed")):
        url = site.add(
            "/list", "<li><a href=/p/a><u>{}</u></a><li><a href=/p/b><u>{}".format(*ranks)
        )
        async with crawl(url, pool=pool, render="never", **options) as results:
            async for result in results:
                for row in result.records if result.url == url else ():
                    await results.add(row["to"], data={"rank": row["rank"]})
            rows = [(r["sku"], r["rank"], r["_change"]) for r in results.records() if "sku" in r]
        assert sorted(rows) == [("a", ranks[0], change), ("b", ranks[1], change)]


async def test_the_command_prints_each_thing_once_and_tries_a_schema_on_saved_pages(site, tmp_path):
    shop(site, {"01": "$1", "02": "Ask"})
    (schema := tmp_path / "s.json").write_text(json.dumps([LISTING, DETAIL]))
    flags = (site.url("/list"), "--render", "never")
    done = await sketerm("crawl", *flags, "--extract", schema)
    assert [(row["sku"], row["price"]) for row in done.json_lines] == [("01", 1), ("02", None)]
    (saved := tmp_path / "page.html").write_text("\ufeff<h1>Größe</h1><b>9</b><i>$9</i>")
    schema.write_text(json.dumps(DETAIL))
    done = await sketerm("extract", schema, saved)
    assert (done.status, done.json_lines[0]["name"]) == (0, "Größe")
    outputs = [tmp_path / "pages.jsonl", tmp_path / "pages.warc.gz"]
    for out in outputs:
        await sketerm("crawl", *flags, "-o", out)
    done = await sketerm("extract", schema, *outputs)
    assert sorted(row["sku"] for row in done.json_lines) == ["01", "01", "02", "02"]
    assert (done.status, "2 have a value that does not fit" in done.stderr) == (1, True)


async def test_only_chunks_whose_text_differs_are_changed(run, pool, site, tmp_path):
    def page(**texts):
        parts = {name: sentences(name, 4) for name in "abcde"} | texts
        return "<h1>T</h1>" + "".join(f"<h2>{n}</h2><p>{t}" for n, t in parts.items() if t)

    pages = Pages(site, {"/": page()})
    options = {"chunks": 500, "output": tmp_path / "all.jsonl", "changes": tmp_path / "new.jsonl"}
    await run("/", **options)
    store = {row["id"]: row["markdown"] for row in lines(tmp_path / "new.jsonl")}
    pages["/"] = page(b="", d="Rewritten.", f="Added.")
    await run("/", **options)
    found = [(row["headings"][-1], row["_change"]) for row in lines(tmp_path / "new.jsonl")]
    assert found == [("d", "changed"), ("f", "new"), ("b", "gone")]
    for row in lines(tmp_path / "new.jsonl"):
        store[row["id"]] = row["markdown"] if row["_action"] == "upsert" else None
    now = {row["id"]: row["markdown"] for row in lines(tmp_path / "all.jsonl")}
    assert {key: text for key, text in store.items() if text} == now
    sized = {"chunks": {"max_length": 30, "length": lambda text: len(text.split())}}
    async with crawl(site.url(), pool=pool, render="never", **sized) as results:
        [result] = [each async for each in results]
        assert len(list(results.records())) == len(result.records) > 8


async def test_parquet_and_xlsx_have_types_and_text_stays_text(run, site, tmp_path):
    cells = {
        "text": ("001003", "=1+1"),
        "price": ("$1,299.50", "$0.125"),
        "number": ("3", "4"),
        "date": ("3 March 2024", ""),
        "datetime": ("2024-03-03T10:00:00+01:00", "3 March 2024, 8 pm UTC"),
        "boolean": ("Yes", "No"),
    }
    fields = {kind: {"selector": f".{kind}", "type": kind} for kind in cells}
    fields["parts"] = {"item": ".number", "fields": {"n": {"type": "number"}}}
    items = ("".join(f"<p class={kind}>{v[n]}" for kind, v in cells.items()) for n in (0, 1))
    site.add("/", "".join(f"<li>{item}</li>" for item in items))
    for name in ("t.parquet", "t.xlsx"):
        await run("/", extract={"item": "li", "fields": fields}, output=tmp_path / name)
    table = parquet.read_table(tmp_path / "t.parquet", columns=list(fields))
    assert [str(each) for each in table.schema.types[:6]] == [
        *("string", "decimal128(38, 3)", "int64", "date32[day]", "timestamp[us, tz=UTC]", "bool")
    ]
    nine = datetime.datetime(2024, 3, 3, 9)
    first = [
        "001003",
        1299.5,
        3,
        datetime.date(2024, 3, 3),
        nine.replace(tzinfo=datetime.UTC),
        True,
    ]
    assert list(table.to_pylist()[0].values()) == [*first, [{"n": 3}]]
    _, one, two = openpyxl.load_workbook(tmp_path / "t.xlsx").active.iter_rows(max_col=6)
    assert [cell.value for cell in one] == [*first[:3], nine.replace(hour=0), nine, True]
    assert (two[0].value, two[0].data_type, two[3].value) == ("=1+1", "s", None)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"output": "p.parquet"}, "hold records"),
        ({"changes": "c.csv", "extract": {"fields": {"a": "b"}}}, "a key in each"),
        ({"extract": {"key": "x", "fields": {"a": "b"}}}, "'x' is not a field"),
        ({"extract": [DETAIL, {"fields": {"price": "i"}}]}, "two types"),
        ({"chunks": {"max_chars": 10, "overlap": 9}}, "overlap"),
    ],
)
async def test_what_cannot_work_is_refused_first(run, site, options, cause):
    with pytest.raises(InvalidArgsError, match=cause):
        await run(**options)
    assert site.requests == []
