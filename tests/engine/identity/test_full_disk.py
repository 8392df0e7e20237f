"""A profile on a disk with no room: a small tmpfs that only the engine's namespace sees."""

import contextlib
import itertools
import shutil
import sys
from pathlib import Path

import anyio
import psutil
import pytest

from sketerm_async import IOFailedError, open_browser
from tests.cli.running import on_asyncio
from tests.leaks import eventually

MOUNT = 'mount -t tmpfs -o size=32m,nr_inodes=1000 small "$0" && exec "$@"'
WRITE_FOR_EVER = """new Promise(() => {
  setInterval(() => localStorage.more = String(Math.random()).repeat(3000), 100);
})"""


def use_up_space(folder):
    with contextlib.suppress(OSError):
        (folder / "0").write_bytes(bytes(32 << 20))


def use_up_files(folder):
    with contextlib.suppress(OSError):
        for number in itertools.count():
            (folder / str(number)).touch()


def browser_on_a_small_disk(folder, kind="shell"):
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", MOUNT, folder, sys.executable]
    command += ["-m", "sketerm_async", "engine", "--chromium", kind, "--data-dir", folder]
    return open_browser(command=command)


@on_asyncio
@pytest.mark.parametrize("kind", ["shell", "full"])
async def test_the_open_is_refused_and_nothing_is_lost(site, tmp_path, kind):
    async with browser_on_a_small_disk(tmp_path, kind) as browser:

        async def run(script):
            async with browser.open_page(site.add("/"), profile="kept") as page:
                value = await page.evaluate(script)
            await browser.profiles.save()
            return value

        await run("localStorage.k = 'kept'")
        (ballast := Path(f"/proc/{browser.pid}/root{tmp_path}/ballast")).mkdir()
        for use_up in (use_up_space, use_up_files):
            use_up(ballast)
            with pytest.raises(IOFailedError, match="No space left"):
                await run("localStorage.k")
            for file in ballast.iterdir():
                file.unlink()
            assert await run("localStorage.k") == "kept"


@on_asyncio
@pytest.mark.parametrize("kind", ["shell", "full"])
async def test_a_disk_that_fills_later_raises_and_keeps_what_was_written(site, tmp_path, kind):
    url = site.add("/")
    async with browser_on_a_small_disk(tmp_path, kind) as browser:
        async with browser.open_page(url, profile="kept") as page:
            await page.evaluate("localStorage.earlier = 'kept'")
        page = await browser.new_page(url, profile="kept")
        await page.evaluate("localStorage.saved = 'kept'")
        await browser.profiles.save()
        (ballast := Path(f"/proc/{browser.pid}/root{tmp_path}/ballast")).mkdir()
        use_up_space(ballast)
        with pytest.raises(IOFailedError, match="No space left"):
            await page.evaluate(WRITE_FOR_EVER)
        with pytest.raises(IOFailedError, match="No space left"):
            await page.aclose()
        shutil.rmtree(ballast)
        async with browser.open_page(url, profile="kept") as page:
            assert await page.evaluate("[localStorage.earlier, localStorage.saved]") == ["kept"] * 2


@on_asyncio
async def test_storage_that_chromium_deletes_unseen_is_put_back(site, tmp_path):
    url = site.add("/")
    async with browser_on_a_small_disk(tmp_path) as browser:
        async with browser.open_page(url, profile="kept") as page:
            await page.evaluate("localStorage.earlier = 'kept'")
        page = await browser.new_page(url, profile="kept")
        await page.evaluate(f"void {WRITE_FOR_EVER}")
        disk = Path(f"/proc/{browser.pid}/root{tmp_path}")
        (ballast := disk / "ballast").mkdir()
        (marker,) = disk.glob("**/leveldb/MANIFEST-999999999")
        (engine := psutil.Process(browser.pid)).suspend()
        try:
            use_up_space(ballast)
            with anyio.fail_after(60):
                while marker.exists():
                    await anyio.sleep(0.1)
            shutil.rmtree(ballast)
        finally:
            engine.resume()
        with pytest.raises(IOFailedError, match="gave up on its local storage"):
            await page.aclose()
        async with browser.open_page(url, profile="kept") as page:
            assert await page.evaluate("localStorage.earlier") == "kept"


@on_asyncio
@pytest.mark.parametrize("kind", ["shell", "full"])
async def test_a_write_that_fails_between_two_checks_is_reported(site, tmp_path, kind):
    write = """fetch("/go").then(() => localStorage.lost = String(Math.random()).repeat(3000))
      .then(() => fetch("/on")).then(() => localStorage.later = 1)"""
    url, go, on = site.add("/"), site.gate("/go"), site.gate("/on")
    async with browser_on_a_small_disk(tmp_path, kind) as browser:
        page = await browser.new_page(url, profile="kept")
        await page.evaluate(f"localStorage.earlier = 'kept'; void {write}")
        await browser.profiles.save()
        disk = Path(f"/proc/{browser.pid}/root{tmp_path}")
        (ballast := disk / "ballast").mkdir()
        (log,) = disk.glob("**/Local Storage/leveldb/*.log")

        async def written_after(gate):
            size = log.stat().st_size
            gate.open()
            await eventually(lambda: log.stat().st_size > size)

        (engine := psutil.Process(browser.pid)).suspend()
        try:
            use_up_space(ballast)
            await written_after(go)
            shutil.rmtree(ballast)
            await written_after(on)
        finally:
            engine.resume()
        with pytest.raises(IOFailedError, match="cannot be written"):
            await page.aclose()
        async with browser.open_page(url, profile="kept") as page:
            assert await page.evaluate("localStorage.earlier") == "kept"
