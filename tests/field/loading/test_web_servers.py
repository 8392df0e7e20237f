"""Loads with no browser, from nginx, Apache and Caddy."""

import tempfile
from pathlib import Path

import anyio
import pytest

from sketerm_async import FetchOutcome, open_pool
from tests.field.sites.prose import sentences
from tests.field.sites.web_servers import SERVERS, certificate, serving_files

PAGES = 40


@pytest.fixture(scope="module")
def root():
    """Apache leaves the user who starts it, so anybody may read this."""
    with tempfile.TemporaryDirectory() as name:
        (root := Path(name)).chmod(0o755)
        (root / "film.mp4").write_bytes(bytes(40 << 20))
        (root / "style.css").write_text(".old { text-decoration: line-through }" + " " * 2000)
        (root / "été").mkdir()
        (root / "été" / "index.html").write_text("<meta charset=utf-8><p>Été", "utf-8")
        for n in range(PAGES):
            (root / f"{n}.html").write_text(
                f"<!doctype html><link rel=stylesheet href=style.css><p>{sentences(n, 300)}"
                f"<p>Page {n} was <span class=old>dear</span>.</html>"
            )
        yield root


@pytest.mark.parametrize("is_secure", [True, False], ids=["https", "http"])
@pytest.mark.parametrize("server", SERVERS)
async def test_every_page_comes_whole_among_files_that_are_not_read(
    root, tmp_path, server, is_secure
):
    pem, results = certificate(tmp_path) if is_secure else None, {}

    async def fetch(path):
        results[path] = await pool.fetch(f"{address}/{path}")

    with serving_files(server, root, tmp_path, pem) as address:
        async with open_pool(render="never", ca_file=pem) as pool:
            async with anyio.create_task_group() as tasks:
                for n in range(PAGES):
                    tasks.start_soon(fetch, f"film.mp4?{n}")
                    tasks.start_soon(fetch, f"{n}.html")
            for path in ("été", "missing.html", "0.html"):
                await fetch(path)
                direct, shown = (
                    results[path],
                    await pool.fetch(f"{address}/{path}", render="always"),
                )
                for name in ("outcome", "status", "final_url", "markdown"):
                    assert getattr(direct, name) == getattr(shown, name)
    for n in range(PAGES):
        assert results[f"film.mp4?{n}"].outcome is FetchOutcome.DOWNLOAD
        assert results[f"{n}.html"].markdown.endswith(f"Page {n} was ~~dear~~.\n")
    assert results["0.html"].headers["content-encoding"] in ("gzip", "br", "zstd")
