"""Datasets from real applications, with default settings and twice the loads that they need."""

import csv
import datetime
import json
from decimal import Decimal
from urllib.parse import unquote

import pytest
from pyarrow import parquet

from sketerm_async import FailedError, crawl
from tests.cli.running import sketerm
from tests.field.sites.datasette import COLUMNS, boats, serving_datasette
from tests.field.sites.gitea import serving_gitea
from tests.field.sites.mediawiki import articles, serving_wiki
from tests.field.sites.shop import products, serving_shop

LISTING = {
    "item": ".product_pod",
    "key": "url",
    "fields": {
        "url": {"selector": "h3", "type": "url"},
        "title": "h3",
        "price": {"selector": ".price_color", "type": "price"},
    },
}
PRODUCT = {
    "urls": "re:/catalogue/[^/]+_\\d+/$",
    "key": "url",
    "fields": {
        "url": {"type": "url"},
        "title": "h1",
        "upc": {"label": "UPC"},
        "price": {"label": "Price (incl. tax)", "type": "price"},
        "in_stock": {"label": "Availability", "type": "boolean", "pattern": "In stock"},
        "description": {"selector": "#product_description ~ p", "type": "html"},
    },
}


async def results_of(urls, **options):
    async with crawl(urls, **options) as results:
        return [result async for result in results]


@pytest.mark.parametrize(("start", "needed"), [("/harbour/boats", 9), ("/", 10)])
async def test_the_rows_of_a_datasette_table_come_out_once_each(tmp_path, start, needed):
    types = {"id": "number", "length": "number", "launched": "date"}
    fields = {n: {"selector": f".col-{n}", "type": types.get(n, "text")} for n in COLUMNS}
    schema = {"item": ".rows-and-columns tbody tr", "key": "id", "fields": fields}
    out = tmp_path / "boats.parquet"
    with serving_datasette(tmp_path) as address:
        found = await results_of(address + start, extract=schema, max_pages=2 * needed, output=out)
    wanted = [(*row[:-1], datetime.date.fromisoformat(row[-1])) for row in boats()]
    rows = parquet.read_table(out, columns=list(COLUMNS)).to_pylist()
    assert sorted(tuple(row.values()) for row in rows) == wanted
    assert sorted(row["id"] for each in found for row in each.records) == list(range(1, 901))


async def test_a_shop_gives_a_row_a_product_and_a_changed_price_shows_as_that(tmp_path):
    def rows(name):
        with (tmp_path / name).open(encoding="utf-8-sig") as file:
            return list(csv.DictReader(file))

    options = {"extract": [LISTING, PRODUCT], "max_pages": 2 * (3 + 50), "refresh": True}
    options |= {"state_path": tmp_path / "state", "output": tmp_path / "shop.csv"}
    with serving_shop(tmp_path) as shop:
        await results_of(shop.address, **options)
        found = [
            (row["upc"], row["title"], row["price"], row["in_stock"], row["description"])
            for row in rows("shop.csv")
        ]
        assert sorted(found) == [
            (p["upc"], p["title"], p["price"], json.dumps(p["stock"] > 0), p["description"][3:-4])
            for p in products()
        ]
        shop.set_price(upc := products()[7]["upc"], "12.34")
        await results_of(shop.address, changes=tmp_path / "changes.csv", render="never", **options)
    [change] = rows("changes.csv")
    assert (change["_action"], change["upc"], change["_changed"]) == ("upsert", upc, '["price"]')
    assert Decimal(change["price"]) == Decimal("12.34")
    assert sorted(row["_change"] for row in rows("shop.csv")) == ["changed", *["unchanged"] * 49]


@pytest.mark.parametrize(
    ("skin", "path_info", "render"),
    [("vector", True, "always"), ("vector-2022", False, "never")],
)
async def test_a_wikis_first_hundred_pages_are_articles(tmp_path, skin, path_info, render):
    talk = {f"Talk:{title}": "Is that so? [[User:Admin]]" for title in list(articles())[:60]}
    pages = articles() | talk | {"User:Admin": "Me", "Category:Pier": "The piers."}
    with serving_wiki(tmp_path, pages, skin=skin, path_info=path_info) as wiki:
        found = await results_of(wiki.address, max_pages=100, render=render)
    wanted = {wiki.url(title) for title in articles()}
    others = [unquote(each.url) for each in found if each.final_url not in wanted]
    assert len(found) - len(others) >= 90, others


async def test_the_readmes_recipe_keeps_a_wikis_chunks_current(tmp_path):
    pages = articles(40)
    flags = ("--render", "never", "--robots-meta", "--dedupe", "--chunks", "2000", "--refresh")
    flags += ("--state", tmp_path / "state", "--out", tmp_path / "chunks.jsonl")
    flags += ("--changes", tmp_path / "changes.jsonl")

    def rows(name):
        return [json.loads(line) for line in (tmp_path / name).read_text().splitlines()]

    with serving_wiki(tmp_path, pages) as wiki:
        first = await sketerm("crawl", wiki.address, *flags)
        assert first.status == 0, first.stderr
        assert {row["_page"] for row in rows("chunks.jsonl")} == set(map(wiki.url, pages))
        wiki.put({"Pier 3": pages["Pier 3"].replace("== History ==", "== History ==\nIt sank.")})
        await sketerm("crawl", wiki.address, *flags)
    [change] = rows("changes.jsonl")
    assert (change["_change"], change["headings"][-1]) == ("changed", "History")
    assert "It sank." in change["markdown"]


async def test_a_private_repository_outlives_a_lapsed_cookie(tmp_path):
    options = {"render": "never", "refresh": True, "max_pages": 40, "output": tmp_path / "md"}
    options |= {"state_path": tmp_path / "state"}

    def files():
        return {file: file.read_bytes() for file in (tmp_path / "md").rglob("*") if file.is_file()}

    (folder := tmp_path / "forge").mkdir()
    with serving_gitea(folder, private=True) as forge:
        url, cookie = forge.url("").rstrip("/"), forge.sign_in()
        options["include"] = f"{url}*"
        await results_of(url, headers={"Cookie": cookie}, **options)
        before = files()
        with pytest.raises(FailedError, match=r"changed no output.*HTTP 404"):
            await results_of(url, headers={"Cookie": "i_like_gitea=0123456789abcdef"}, **options)
        assert files() == before != {}
        again = await results_of(url, headers={"Cookie": cookie}, **options)
    assert not {result.change for result in again} & {"gone", "new"}
