"""What a page stores just before its profile ends is there when the profile is next opened."""

import os
import signal

import pytest

from sketerm_async import IOFailedError, open_browser
from tests.cli.running import on_asyncio
from tests.leaks import chromium_processes, eventually

STORED = "[Object.keys(localStorage).sort(), localStorage.last, document.cookie]"
both_kinds = pytest.mark.parametrize("kind", ["shell", "full"])


@both_kinds
async def test_a_long_queue_of_writes_outlives_the_close(site, tmp_path, kind):
    url = site.add("/")
    write = "last => { localStorage.big = last.repeat(4e6); localStorage.last = last }"
    async with open_browser(data_dir=tmp_path, chromium=kind) as browser:
        async with browser.open_page(url, profile="kept") as page:
            await page.evaluate(write, "a")
        page = await browser.new_page(url, profile="kept")
        assert await page.evaluate(STORED) == [["big", "last"], "a", ""]
        await page.evaluate(write, "b")
    async with open_browser(data_dir=tmp_path, chromium=kind) as browser:
        page = await browser.new_page(url, profile="kept")
        assert await page.evaluate(STORED) == [["big", "last"], "b", ""]


@both_kinds
async def test_a_long_queue_of_writes_reaches_the_next_page_without_a_profile(site, kind):
    url = site.add("/")
    write = "last => { localStorage.big = last.repeat(4e6); localStorage.last = last }"
    async with open_browser(chromium=kind) as browser:
        for earlier, last in zip([None, *"abcd"], "abcde", strict=True):
            async with browser.open_page(url) as page:
                assert await page.evaluate("localStorage.last") == earlier
                await page.evaluate(write, last)


@both_kinds
async def test_what_a_page_stores_as_it_closes_is_kept(site, tmp_path, kind):
    leave = "localStorage.last = 'bye'; document.cookie = 'left=1; max-age=999'"
    leaving = site.add("/leaving", f"<script>onpagehide = () => {{ {leave} }}</script>")
    async with open_browser(data_dir=tmp_path, chromium=kind) as browser:
        await (await browser.new_page(leaving, profile="kept")).aclose()
        page = await browser.new_page(site.add("/"), profile="kept")
        assert await page.evaluate(STORED) == [["last"], "bye", "left=1"]


@both_kinds
async def test_so_is_much_that_it_stores_slowly_in_any_frame(site, tmp_path, kind):
    script = """<link rel=icon href=data:,><script>
    onbeforeunload = (event) => event.preventDefault();
    onpagehide = () => {
      for (const began = Date.now(); Date.now() - began < 550; );
      for (let i = 0; i < 2000; i++) localStorage[i] = "x".repeat(1000);
      localStorage.times = (localStorage.times ?? "") + 1;
    };</script>"""
    site.add("/inner", script)
    url = site.add("/", f"{script}<p>Text</p><iframe src={site.url('/inner', 'localhost')}>")
    async with open_browser(data_dir=tmp_path, chromium=kind) as browser:
        page = await browser.new_page(url, profile="kept")
        await page.click("p")
        async with page.events() as events:
            await page.aclose()
        seen = [(each.kind, each.url) for each in await events.drain() if each.kind != "console"]
        assert (seen, page.url) == ([("close", url)], url)
        script = "onpagehide = null; [localStorage.length, localStorage.times]"
        page = await browser.new_page(url, profile="kept")
        assert [await frame.evaluate(script) for frame in page.frames] == [[2001, "1"]] * 2


@both_kinds
async def test_saved_storage_of_every_frame_survives_a_kill(site, tmp_path, kind):
    inner = site.url("/inner", host="localhost")
    site.add(
        "/inner",
        "<script>parent.postMessage(localStorage.n = (localStorage.n ?? '') + 1, '*')</script>",
    )
    site.add(
        "/",
        f"""<script>
        localStorage.n = (localStorage.n ?? "") + 2;
        told = new Promise(done => onmessage = event => done([localStorage.n, event.data]));
        </script><iframe src={inner}></iframe><iframe sandbox src=/plain></iframe>""",
    )
    site.add("/plain")
    async with open_browser(data_dir=tmp_path, chromium=kind) as browser:
        page = await browser.new_page(site.url(), profile="kept")
        assert await page.evaluate("told") == ["2", "1"]
        assert await browser.profiles.save() == ["kept"]
        assert await browser.pages() == [page]
        for process in chromium_processes(browser.pid, "utility"):
            process.kill()
        os.kill(browser.pid, signal.SIGKILL)
        await eventually(lambda: not browser.is_alive)
    async with open_browser(data_dir=tmp_path, chromium=kind) as browser:
        page = await browser.new_page(site.url(), profile="kept")
        assert await page.evaluate("told") == ["22", "11"]


async def with_storage_stopped(browser, site):
    """Only the full browser has a process for its storage."""
    page = await browser.new_page(site.add("/"), profile="kept")
    await page.evaluate("localStorage.last = document.cookie = 'a=1; max-age=999'")
    for process in chromium_processes(browser.pid, "utility"):
        if "StorageService" in " ".join(process.cmdline()):
            process.suspend()
    return page


@on_asyncio
async def test_a_close_that_could_not_store_says_so(site, tmp_path):
    async with open_browser(data_dir=tmp_path, chromium="full", close_timeout=60) as browser:
        page = await with_storage_stopped(browser, site)
        with pytest.raises(IOFailedError, match="may lack what was stored last"):
            await page.aclose()
        page = await browser.new_page(site.url(), profile="kept")
        assert await page.evaluate("document.cookie") == "a=1"


@on_asyncio
async def test_so_does_the_end_of_the_browser(site, tmp_path, caplog):
    async with open_browser(data_dir=tmp_path, chromium="full", close_timeout=60) as browser:
        await with_storage_stopped(browser, site)
    assert "may lack what was stored last" in caplog.text
