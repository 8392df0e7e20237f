"""What each release stored opens whole."""

import csv
import hashlib
import json
import shutil
from pathlib import Path

import pytest
from warcio import ArchiveIterator

from sketerm_async import open_pool
from tests.release.record import DATABASE, HOME, OUTPUTS, PAGES, crawl_into, serve

RECORDS = sorted(path.parent for path in Path(__file__).parent.glob("*/surface.txt"))


@pytest.fixture(params=RECORDS, ids=lambda path: path.name)
def stored(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "stored")


def urls_in(path):
    if path.is_dir():
        heads = [file.read_text().splitlines() for file in path.rglob("*.md")]
        return [json.loads(line[4:]) for head in heads for line in head if line.startswith("url:")]
    if path.suffix == ".warc":
        with path.open("rb") as file:
            pages = [each for each in ArchiveIterator(file) if each.rec_type == "response"]
            return [each.rec_headers["WARC-Target-URI"] for each in pages]
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file) if path.suffix == ".csv" else map(json.loads, file))
    # A row with more or fewer cells than the header has None in it.
    assert all(None not in row and row["title"].startswith("Page") for row in rows)
    assert path.suffix != ".csv" or all(None not in row.values() for row in rows)
    return [row["url"] for row in rows]


async def test_a_profile_keeps_its_login_and_storage(browser, site, stored):
    async with browser.open_page(HOME, profile_dir=stored / "profile", route=serve(site)) as page:
        assert await page.evaluate("localStorage.k") == "kept"
        assert await page.evaluate(DATABASE) == "stored"
    assert site.requests_to("/")[0].cookies == {"sid": "1"}


async def test_a_crawl_carries_on_into_its_output(site, stored):
    route = serve(site)
    async with open_pool(concurrency=1) as pool:
        for output in OUTPUTS:
            before = urls_in(stored / "crawl" / output)
            async with crawl_into(stored / "crawl", output, route, pool=pool) as results:
                rest = [result.url async for result in results]
            everything = [HOME + name for name in PAGES]
            assert (len(before), sorted(before + rest)) == (2, everything)
            assert sorted(urls_in(stored / "crawl" / output)) == everything


async def test_a_reader_of_old_evidence_can_read_todays(browser, site, stored, tmp_path):
    def shape(value, path=""):
        if isinstance(value, dict):
            return {each for key in value for each in shape(value[key], f"{path}/{key}")}
        if isinstance(value, list):
            return {each for item in value for each in shape(item, f"{path}/*")}
        return {(path, type(value))}

    async with browser.open_page(HOME, route=serve(site)) as page:
        await page.evidence(tmp_path / "new")
    folders = (stored / "evidence", tmp_path / "new")
    old, new = (json.loads((folder / "evidence.json").read_text()) for folder in folders)
    assert shape(old) <= shape(new)
    for folder, manifest in zip(folders, (old, new), strict=True):
        picture = (folder / manifest["screenshot"]["file"]).read_bytes()
        assert hashlib.sha256(picture).hexdigest() == manifest["screenshot"]["sha256"]
        assert "Größe" in (folder / manifest["article"]).read_text()
        assert "Größe" in (folder / manifest["snapshot"]).read_text()
    assert (old["final_url"], old["title"]) == (new["final_url"], new["title"])
