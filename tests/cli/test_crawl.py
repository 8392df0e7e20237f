"""`sketerm-async crawl`."""

import json
import os
import pty
import re
import signal
import subprocess
import threading

import pytest

from tests.cli.running import COMMAND, on_asyncio, sketerm, started
from tests.crawler.sites import add_links, add_numbered, add_robots, paths
from tests.leaks import eventually, running, tree

pytestmark = on_asyncio


async def test_results_go_to_stdout_and_a_summary_to_stderr(site, tmp_path):
    add_robots(site, "User-agent: *\nDisallow: /private")
    add_links(site, {"/": ["/gone", "/lost", "/private", "/skip"], "/listed": []})
    (listed := tmp_path / "list.csv").write_text(
        f"\ufeffName;URL\r\n\r\nx;{site.url('/listed')}\r\n"
    )
    done = await sketerm("crawl", f"127.0.0.1:{site.port}", "--urls", listed, "--exclude", "re:p$")
    assert sorted(line["outcome"] for line in done.json_lines) == [
        *["http_error"] * 2,
        *["page"] * 2,
        "robots",
    ]
    assert done.status == 0
    assert done.stderr.splitlines() == [
        "Crawled 2 pages, 2 failed, 1 skipped for robots.txt or noindex.",
        "Failures by cause:",
        "        2  HTTP 404",
    ]


async def test_the_summary_says_why_the_output_is_empty(site, tmp_path):
    (schema := tmp_path / "schema.json").write_text('{"item": ".absent", "fields": {"a": "p"}}')
    site.add("/hidden", "<meta name=robots content=noindex><p>Hidden")
    url = site.add("/", "<p>Text <a href=/hidden>More</a>")
    done = await sketerm("crawl", url, "--render", "never", "--robots-meta", "--extract", schema)
    assert done.stderr.splitlines() == [
        "Crawled 1 page, 1 skipped for robots.txt or noindex.",
        "No records: check the schema's urls, item and required fields.",
    ]


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT])
async def test_s43_the_same_command_carries_on(site, tmp_path, number):
    release, out = threading.Event(), tmp_path / "pages.jsonl"
    start = add_numbered(site, 12, lambda n: n <= 5 or release.wait())
    command = ("crawl", start, "--no-markdown", "--out", out, "--state", tmp_path / "crawl.db")
    async with started(*command) as child:
        await eventually(lambda: len(paths(site)) == 10 and out.read_bytes().count(b"\n") == 6)
        # A result is saved as delivered just after it is written.
        await eventually(lambda: (tmp_path / "crawl.db-wal").read_bytes().count(b'"loads":6'))
        processes = tree(child.pid)
        os.killpg(child.pid, number)
        assert (await child.finished()).status in (-number, 128 + number)
    await eventually(lambda: not running(processes))
    site.requests.clear()
    release.set()
    assert (await sketerm(*command)).status == 0
    assert sorted(paths(site)) == sorted(f"/{n}" for n in range(6, 13))
    urls = [json.loads(line)["url"] for line in out.read_text().splitlines()]
    assert sorted(urls) == sorted([start, *(f"{start}{n}" for n in range(1, 13))])


async def test_a_terminal_sees_progress(site, tmp_path):
    ours, theirs = pty.openpty()
    command = [*COMMAND, "crawl", add_numbered(site, 2), "--no-markdown", "-o", tmp_path / "a.csv"]
    subprocess.run(command, stderr=theirs, check=True, env=os.environ | {"TERM": "xterm"})
    shown = os.read(ours, 1 << 16).decode()
    os.close(ours)
    os.close(theirs)
    assert re.search(r"\d pages, [\d.]+/s", shown)
    assert "Crawled 3 pages." in shown


async def test_a_crawl_with_no_page_fails(site):
    done = await sketerm("crawl", site.url(), "--no-markdown")
    assert (done.status, "HTTP 404" in done.stderr) == (1, True)


async def test_a_file_that_is_no_state_is_named(site, tmp_path):
    (notes := tmp_path / "notes.txt").write_text("notes\n" * 50)
    done = await sketerm("crawl", site.url(), "--state", notes)
    assert (done.status, done.stderr) == (
        1,
        f"sketerm-async: {notes} is not a crawl's state file\n",
    )


async def test_the_summary_is_of_this_run_and_records_go_to_stdout(site, tmp_path):
    url = site.add("/", "<li>1.299,00 €<li>Ask")
    (schema := tmp_path / "s.json").write_text('{"item": "li", "fields": {"p": {"type": "price"}}}')
    flags = ("--state", tmp_path / "state", "--render", "never", "--extract", schema)
    first = await sketerm("crawl", url, *flags, "--fields", "p, _change")
    assert first.stdout == '{"p":1299.00,"_change":"new"}\n{"p":null,"_change":"new"}\n'
    assert "2 records, 1 with a value that does not fit" in first.stderr
    again = await sketerm("crawl", url, *flags)
    assert (again.status, again.stdout) == (0, "")
    assert again.stderr.startswith("Nothing was loaded in this run; --refresh")


async def test_pages_that_all_ask_to_sign_in_are_a_failure(site):
    site.add("/login", "<input type=password>")
    urls = [site.redirect(f"/{n}", "/login") for n in range(5)]
    done = await sketerm("crawl", *urls, "--render", "never")
    assert (done.status, [line["outcome"] for line in done.json_lines]) == (1, ["sign_in"] * 5)
    assert "--retry-failed" in done.stderr
