"""A profile on a disk with no room: a small tmpfs that only the engine's namespace sees."""

import contextlib
import itertools
import sys
from pathlib import Path

import pytest

from sketerm_async import IOFailedError, open_browser
from tests.cli.running import on_asyncio

MOUNT = 'mount -t tmpfs -o size=32m,nr_inodes=1000 small "$0" && exec "$@"'


def use_up_space(folder):
    with contextlib.suppress(OSError):
        (folder / "0").write_bytes(bytes(32 << 20))


def use_up_files(folder):
    with contextlib.suppress(OSError):
        for number in itertools.count():
            (folder / str(number)).touch()


@on_asyncio
@pytest.mark.parametrize("kind", ["shell", "full"])
async def test_the_open_is_refused_and_nothing_is_lost(site, tmp_path, kind):
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", MOUNT, tmp_path, sys.executable]
    command += ["-m", "sketerm_async", "engine", "--chromium", kind, "--data-dir", tmp_path]
    async with open_browser(command=command) as browser:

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
