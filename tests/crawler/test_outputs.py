"""Carrying on after a stop, and what is written."""

import asyncio
import csv
import json
import os

import anyio.from_thread
import pytest
from warcio.archiveiterator import ArchiveIterator

from sketerm_async import ConflictError, CrawlResult, crawl
from tests.crawler.sites import add_links, add_numbered, linking, on_asyncio, paths

pytestmark = on_asyncio


def records(path):
    with path.open("rb") as file:
        return [
            (record.rec_type, record.rec_headers["WARC-Target-URI"], record.content_stream().read())
            for record in ArchiveIterator(file, check_digests="raise")
        ]


def written_urls(path):
    if path.suffix == ".jsonl":
        return [json.loads(line)["url"] for line in path.read_text().splitlines()]
    if path.suffix == ".csv":
        with path.open(encoding="utf-8-sig", newline="") as file:
            return [row["url"] for row in csv.DictReader(file)]
    if path.is_dir():
        fronts = (file.read_text().splitlines()[1] for file in path.rglob("*.md"))
        return [json.loads(front.removeprefix("url: ")) for front in fronts]
    return [url for kind, url, _ in records(path) if kind == "response"]


@pytest.mark.parametrize("name", ["out.jsonl", "out.csv", "out.warc", "out.warc.gz", "out"])
async def test_the_last_result_comes_again_but_is_written_once(pool, site, tmp_path, name):
    out, start = tmp_path / name, add_numbered(site, 3)
    options = {
        "pool": pool,
        "state_path": tmp_path / "db",
        "output": out,
        "markdown": name == "out",
    }
    async with crawl(start, **options) as results:
        delivered, held = await anext(results), await anext(results)
    if out.is_file():
        with out.open("ab") as file:
            file.write(b'{"half of a rec')
    async with crawl(start, **options) as results:
        rest = [result.url async for result in results]
    assert (delivered.url in rest, held.url in rest, len(rest)) == (False, True, 3)
    assert sorted(written_urls(out)) == sorted([start, *rest])


async def test_max_pages_counts_earlier_runs(collect, site, tmp_path):
    start = add_numbered(site, 5)
    runs = [await collect(start, max_pages=n, state_path=tmp_path / "db") for n in (2, 2, 3)]
    assert ([len(run) for run in runs], len(paths(site))) == ([2, 0, 1], 3)


async def test_failures_that_may_pass_are_tried_again_on_request(collect, site, tmp_path):
    options = {"urls": add_links(site, {"/": ["/down", "/gone"]}), "state_path": tmp_path / "db"}
    site.add("/down", "x", status=500)
    assert len(await collect(**options)) == 3
    site.add("/down", "x")
    assert await collect(**options) == {}
    assert [(k, v.ok) for k, v in (await collect(**options, retry_failed=True)).items()] == [
        ("/down", True)
    ]


async def test_a_file_that_is_not_ours_is_left_alone(collect, site, tmp_path):
    (out := tmp_path / "out.jsonl").write_text("my notes\n")
    options = {"urls": site.add("/", "x"), "output": out, "state_path": tmp_path / "db"}
    with pytest.raises(ConflictError, match="overwrite"):
        await collect(**options)
    assert out.read_text() == "my notes\n"
    await collect(**options, overwrite=True)
    out.write_text("edited\n")
    with pytest.raises(ConflictError, match="not as this crawl left it"):
        await collect(**options)


async def test_a_line_has_every_field_but_no_cookie(collect, site, tmp_path):
    async def handler(page, visit):
        return {"tags": {"a"}, "odd": range(2)}

    site.add("/", "<title>a\u2028b</title>", headers={"Set-Cookie": "token=hunter2"})
    await collect(site.url(), output=tmp_path / "out.jsonl", handler=handler, ephemeral=True)
    [line] = (tmp_path / "out.jsonl").read_text().splitlines()
    record = json.loads(line)
    assert record.keys() == {*CrawlResult.__struct_fields__, "ok", "format_version"}
    assert (record["title"], record["data"]) == ("a\u2028b", {"tags": ["a"], "odd": "range(0, 2)"})
    assert "hunter2" not in line


async def test_only_what_a_spreadsheet_would_run_is_changed(collect, site, tmp_path):
    formulas = ["=1+1", "@SUM(A1)", "-2+3", "+cmd|' /C x'!A0", "- a", "＝1+1"]
    texts = ["-2", "+1.5e3", "-", "007", "0E8", "1/2", "'quoted", 'Plain, "title"']
    titles = formulas + texts
    urls = [site.add(f"/{n}", f"<title>{title}</title>") for n, title in enumerate(titles)]
    await collect(urls, output=tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        cells = {row["url"]: row["title"] for row in csv.DictReader(file)}
    assert [cells[url] for url in urls] == [*(f"'{title}" for title in formulas), *texts]


async def test_a_warc_holds_the_rendered_page_and_every_result(collect, site, tmp_path):
    site.add("/", linking("/q.pdf") + "<script>document.write('ren' + 'dered é')</script>")
    site.add("/q.pdf", "%PDF", headers={"Content-Disposition": "attachment"})
    await collect(site.url(), output=tmp_path / "out.warc.gz")
    found = records(tmp_path / "out.warc.gz")
    assert [kind for kind, _, _ in found] == ["warcinfo", "response", "metadata", "metadata"]
    assert "rendered é" in found[1][2].decode()
    assert json.loads(found[3][2])["outcome"] == "download"


async def test_markdown_files_stay_in_their_folder(collect, site, tmp_path):
    site.fallback = lambda request: "<title>a: b</title><h1>Heading</h1><p>Some words here."
    urls = [site.url(path) for path in ("/..%2F..%2Fup", "/A", "/a", "/" + "x" * 400)]
    await collect(urls, output=tmp_path / "out", markdown=True, robots=False)
    assert sorted(written_urls(tmp_path / "out")) == sorted(urls)
    assert all("Some words here." in file.read_text() for file in tmp_path.rglob("*.md"))


async def test_the_loop_runs_during_the_last_write_and_cannot_cut_it_short(
    site, tmp_path, monkeypatch
):
    output, url, sync = tmp_path / "chunks.jsonl", site.add("/", "<p>Some text"), os.fsync

    async def work():
        async with crawl(url, chunks=500, render="never", output=output) as results:
            async for _ in results:
                monkeypatch.setattr(os, "fsync", cancel_and_sync)

    def cancel_and_sync(descriptor):
        anyio.from_thread.run_sync(task.cancel)
        sync(descriptor)

    task = asyncio.create_task(work())
    await asyncio.wait([task])
    assert task.cancelled()
    assert json.loads(output.read_text())["markdown"] == "Some text"
