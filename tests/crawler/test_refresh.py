"""Visiting a finished crawl again."""

import csv
import hashlib
import json
import shutil
import sqlite3
from contextlib import closing
from decimal import Decimal
from pathlib import Path

import pytest

from sketerm_async import InvalidArgsError, Proxy, crawl
from tests.crawler.sites import linking, paths
from tests.loopback import Response
from tests.release.record import HOME, crawl_into, serve

RENDERS = pytest.mark.parametrize("render", ["always", "auto", "never"])
PRICES = {"item": "li", "fields": {"name": "b", "price": {"selector": "i", "type": "price"}}}


class Pages(dict):
    """A site that answers conditional requests, and notes each body that it sends."""

    def __init__(self, site, pages):
        super().__init__(pages)
        self.sent = []
        site.fallback = self.answer

    def answer(self, request):
        body = self.get(request.path, Response("no", 404))
        if isinstance(body, Response):
            return body
        tag = f'"{hashlib.sha256(body.encode()).hexdigest()}"'
        if request.headers.get("if-none-match") == tag:
            return Response("", 304, headers={"ETag": tag})
        self.sent.append(request.path)
        return Response(body, headers={"ETag": tag, "Cache-Control": "max-age=3600"})


@pytest.fixture
def run(collect, site, tmp_path):
    async def run(**options):
        common = {"state_path": tmp_path / "state", "refresh": True, "markdown": True}
        run.results = await collect(site.url("/"), **common | options)
        return {path: result.change for path, result in run.results.items()}

    return run


def texts_in(folder):
    return sorted(file.read_text().split("---\n\n")[1].strip() for file in folder.rglob("*.md"))


@RENDERS
async def test_a_folder_mirrors_the_site_and_only_what_changed_is_sent(run, site, tmp_path, render):
    names = ("same", "edited", "deleted", "broken", "moved", "away")
    pages = Pages(site, {f"/{name}": f"<p>Page {name}" for name in names})
    pages["/"] = "<p>Home</p><nav>" + linking(*pages)
    options = {"output": tmp_path / "md", "render": render, "retries": 0, "host_concurrency": 1}
    assert set((await run(**options)).values()) == {"new"}

    pages["/edited"] = "<p>Page edited again</p><nav>" + linking("/added")
    pages["/added"], pages["/there"] = "<p>Page added", "<p>Page there"
    pages["/broken"] = Response("<p>Oops", 500)
    pages["/moved"] = Response("", 301, headers={"Location": "/there"})
    pages["/away"] = Response("", 302, headers={"Location": "/sorry"})
    pages["/sorry"] = Response("<p>Back soon")
    del pages["/deleted"]
    pages.sent.clear()
    assert await run(**options) == {
        "/": "unchanged",
        "/same": "unchanged",
        "/edited": "changed",
        "/added": "new",
        "/deleted": "gone",
        "/moved": "gone",
        "/there": "new",
        "/broken": None,
        "/away": None,
    }
    assert sorted(pages.sent) == ["/added", "/edited", "/there"]
    kept = [text.split("\n")[0] for text in texts_in(tmp_path / "md")]
    wanted = ("added", "away", "broken", "edited again", "same", "there")
    assert kept == ["Home", *(f"Page {name}" for name in wanted)]

    assert "/deleted" not in await run(**options)
    pages["/deleted"] = "<p>Page back"
    next((tmp_path / "md").rglob("same-*")).unlink()
    assert (await run(**options))["/deleted"] == "new"
    assert "Page same" in texts_in(tmp_path / "md")


@pytest.mark.parametrize("render", ["always", "auto"])
async def test_a_304_on_a_shell_does_not_vouch_for_its_data(run, site, render):
    script = "fetch('/data').then((r) => r.text()).then((text) => document.body.innerHTML = text)"
    pages = Pages(site, {"/": f"<body><script>{script}</script>", "/data": "<p>Price 5"})
    await run(render=render)
    assert await run(render=render) == {"/": "unchanged"}
    pages["/data"] = "<p>Price 6"
    assert await run(render=render) == {"/": "changed"}
    assert "Price 6" in run.results["/"].markdown
    pages["/data"] = ""
    assert await run(render=render) == {"/": None}


async def test_a_sitemaps_lastmod_spares_the_request(run, site):
    def sitemap(**days):
        entry = "<url><loc>{}</loc><lastmod>2020-01-0{}</lastmod></url>"
        urls = "".join(entry.format(site.url(f"/{name}"), day) for name, day in days.items())
        site.add("/sitemap.xml", f"<urlset>{urls}</urlset>", content_type="text/xml")

    pages = Pages(site, {"/": "<p>Home", "/a": "<p>A", "/b": "<p>B", "/c": "<p>C"})
    sitemap(a=1, b=1, c=1)
    await run(sitemaps=True, render="never")
    pages["/b"] = "<p>B again"
    del pages["/c"]
    sitemap(a=1, b=2)
    site.requests.clear()
    changes = await run(sitemaps=True, render="never")
    assert changes == {"/": "unchanged", "/a": "unchanged", "/b": "changed", "/c": "gone"}
    assert "/a" not in paths(site)
    # Its `lastmod` is stuck, while another's moves on.
    pages["/a"] = "<p>A again"
    sitemap(a=1, b=3)
    assert (await run(sitemaps=True, render="never"))["/a"] == "changed"


async def test_a_price_list_stays_whole_and_says_what_is_stale(run, site, tmp_path):
    pages = Pages(site, {f"/{name}": f"<li><b>{name}</b><i>1.299,00 €</i>" for name in "abcd"})
    pages["/"] = linking(*pages)
    options = {"extract": PRICES, "output": tmp_path / "prices.csv", "render": "never"}
    await run(**options, host_concurrency=1)
    pages["/b"] = "<li><b>b</b><i>5,50 €</i><li><b>=cmd</b><i>Ask</i>"
    pages["/c"] = Response("", 500)
    del pages["/d"]
    await run(**options)
    assert run.results["/a"].records == [{"name": "a", "price": Decimal("1299.00")}]
    with (tmp_path / "prices.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert [(row["name"], row["price"], row["_change"]) for row in rows] == [
        ("a", "1299.00", "unchanged"),
        ("b", "5.50", "changed"),
        ("'=cmd", "", "changed"),
        ("c", "1299.00", "stale"),
    ]
    assert "has no number" in rows[2]["_problems"]
    assert "HTTP 500" in rows[3]["_problems"]


async def test_other_options_read_every_page_again(run, site):
    Pages(site, {"/": "<li><b>a</b><i>$1</i>"})
    await run(render="never")
    assert await run(render="never", extract=PRICES) == {"/": "changed"}


async def test_a_refresh_that_is_stopped_is_carried_on(run, pool, site, tmp_path):
    pages = Pages(site, {f"/{n}": f"<p>Page {n}" for n in range(12)})
    pages["/"] = linking(*pages)
    options = {"render": "never", "output": tmp_path / "log.jsonl"}
    await run(**options)
    state = {"state_path": tmp_path / "state", "refresh": True, "pool": pool}
    async with crawl(site.url("/"), **state, **options) as results:
        for _ in range(5):
            await anext(results)
    assert len(await run(**options)) == 9
    log = [json.loads(line) for line in options["output"].read_text().splitlines()]
    assert sorted(row["url"] for row in log if row["change"] == "unchanged") == sorted(
        map(site.url, pages)
    )


async def test_a_download_is_replaced_in_place(run, site, tmp_path):
    site.add("/", linking("/list.zip"))
    for body, change in ((b"one", "new"), (b"one", "unchanged"), (b"two", "changed")):
        site.add("/list.zip", body, content_type="application/zip")
        assert (await run(download_dir=tmp_path / "d"))["/list.zip"] == change
        assert [(f.name, f.read_bytes()) for f in (tmp_path / "d").iterdir()] == [
            ("list.zip", body)
        ]


def to_version_1(path):
    """With the tables that release 0.1.0 made."""
    newer = path.rename(path.with_name("newer"))
    shutil.copy(Path(__file__).parents[1] / "release/0.1.0/crawl/pages.db", path)
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("ATTACH ? AS newer", (str(newer),))
        for table in ("urls", "start_hosts", "facts"):
            columns = ", ".join(row[1] for row in db.execute(f"PRAGMA main.table_info({table})"))
            db.execute(f"DELETE FROM main.{table}")
            db.execute(f"INSERT INTO main.{table} SELECT {columns} FROM newer.{table}")


async def test_a_state_of_version_1_is_refreshed(run, site, tmp_path):
    pages = Pages(site, {"/": linking("/a", "/b", "/old", "/was"), "/a": "<p>A", "/b": "<p>B"})
    for old, new in (("/old", "/new"), ("/was", "/is")):
        pages[old], pages[new] = Response("", 301, headers={"Location": new}), f"<p>{new}"
    await run(render="never", output=tmp_path / "md")
    to_version_1(tmp_path / "state")
    del pages["/b"], pages["/old"], pages["/new"]
    changes = await run(render="never", output=tmp_path / "md")
    assert [changes[path] for path in ("/", "/a", "/b", "/new")] == [
        *["changed"] * 2,
        *["gone"] * 2,
    ]
    assert texts_in(tmp_path / "md")[:2] == ["/is", "A"]
    assert len(texts_in(tmp_path / "md")) == 3


@pytest.mark.parametrize("release", ["0.1.0", "0.2.0"])
async def test_what_a_release_stored_is_refreshed(pool, site, tmp_path, release):
    stored = shutil.copytree(Path(__file__).parents[1] / f"release/{release}/crawl", tmp_path / "c")
    route = serve(site)
    for _ in ("carry on", "refresh"):
        async with crawl_into(stored, "pages", route, pool=pool, refresh=True) as results:
            changes = [result.change async for result in results]
        site.add("/a", "No", status=404)
    assert (len(changes), changes.count("gone"), len(texts_in(stored / "pages"))) == (5, 1, 4)


async def test_the_records_of_a_version_2_state_are_kept_and_refreshed(collect, site, tmp_path):
    stored = shutil.copytree(Path(__file__).parent / "data", tmp_path / "data")
    out = stored / "records-0.2.0.csv"
    before = out.read_text("utf-8")
    options = {"state_path": out.with_suffix(".db"), "output": out, "extract": PRICES}
    options |= {"route": Proxy(site.url("")), "render": "never", "markdown": True}
    assert (await collect(HOME, **options), out.read_text("utf-8")) == ({}, before)
    site.add("/", "<a href=/a>a</a><a href=/b>b</a>")
    site.add("/a", "<li><b>a</b><i>1.299,00 €</i>")
    site.add("/b", "<li><b>b</b><i>5 €</i>")
    await collect(HOME, refresh=True, **options)
    with out.open(encoding="utf-8-sig") as file:
        rows = sorted((row["name"], row["price"], row["_change"]) for row in csv.DictReader(file))
    assert rows == [("a", "1299.00", "unchanged"), ("b", "5", "changed")]


async def test_a_refresh_needs_a_state(collect, site):
    with pytest.raises(InvalidArgsError, match="needs the state"):
        await collect(site.url("/"), refresh=True)
