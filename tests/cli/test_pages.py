"""`read`, `snapshot`, `screenshot` and `pdf`, run as a user runs them."""

import io
import re
import signal
import socket

import psutil
import pytest
from PIL import Image

from tests.cli.running import COMMAND, on_asyncio, sketerm, started
from tests.loopback import Response

pytestmark = on_asyncio

ARTICLE = """<title>Tides</title><nav><a href="/">Home port</a></nav>
<main><h1>Tides</h1><p>High water is at <a href="/noon">noon</a>.</p>
<p id="ebb">Ebb follows.</p><button>Refresh</button></main>"""


async def test_read_loads_pages_together_and_prints_them_in_order(site):
    first = site.gate("/first", "<title>First</title><p>one</p>")
    second = site.add("/second", ARTICLE)
    async with started("read", first.url, second.removeprefix("http://")) as child:
        await site.requested("/second")
        first.open()
        done = await child.finished()
    assert (done.status, done.stderr) == (0, "")
    before, after = done.stdout.split("\n\n---\n\n")
    assert before == "# First\n\none"
    assert f"[noon]({site.url('/noon')})" in after
    assert "Home port" not in after


async def test_each_failed_load_is_one_line_and_the_rest_are_still_read(site):
    site.redirect("/moved", "/busy")
    site.add("/busy", "<p>Slow down</p>", status=429)
    site.add("/file", b"x", headers={"Content-Disposition": "attachment; filename=a.bin"})
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        refused = f"http://user:hunter2@127.0.0.1:{unused.getsockname()[1]}/"
        urls = [site.url("/moved"), refused, site.url("/file"), "http://", site.add("/", ARTICLE)]
        done = await sketerm("read", "--json", *urls)
    assert done.status == 1
    records = done.json_lines
    assert [record["ok"] for record in records] == [False, False, False, False, True]
    assert len({tuple(record) for record in records}) == 1
    assert (records[0]["status"], records[0]["markdown"]) == (429, None)
    assert records[0]["final_url"] == site.url("/busy")
    assert records[4]["links"] == [site.url("/noon")]
    causes = ["HTTP 429", "CONNECTION_REFUSED", "a download", "not a URL"]
    for line, cause in zip(done.stderr.splitlines(), causes, strict=True):
        assert line.startswith("sketerm-async: ")
        assert cause in line
    assert "hunter2" not in done.stdout + done.stderr


async def test_read_takes_a_selector_a_format_and_an_error_page(site):
    url = site.add("/", ARTICLE, status=404)
    done = await sketerm("read", url, "--any-status", "--selector", "#ebb", "--format", "text")
    assert (done.status, done.stdout) == (0, "Ebb follows.\n")


async def test_a_page_that_never_finishes_is_printed_and_reported(site):
    site.gate("/stuck.png")
    done = await sketerm("read", site.add("/", ARTICLE + "<img src=/stuck.png>"), "--timeout", 5)
    assert done.status == 1
    assert "High water" in done.stdout
    assert "still loading after 5 s" in done.stderr


@pytest.mark.parametrize("args", [["read"], ["snapshot"], ["read", "--json"]], ids=" ".join)
async def test_a_page_cannot_steer_the_terminal(site, args):
    hostile = r"\x1b]0;owned\x07 \x9b2J \r done"
    script = f"<script>p.append('{hostile}'); document.title = '{hostile}'</script>"
    done = await sketerm(*args, site.add("/", "<pre id=p></pre>" + script))
    assert "done" in done.stdout
    assert not re.search("[\x00-\x08\x0b-\x1f\x7f-\x9f]", done.stdout + done.stderr)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=lambda each: each.name)
async def test_a_signal_ends_a_read_quietly_and_leaves_nothing(site, tmp_path_factory, number):
    scratch = tmp_path_factory.mktemp("t")
    held = site.gate("/")
    async with started("read", held.url, env={"TMPDIR": scratch, "XDG_RUNTIME_DIR": None}) as child:
        await held.reached()
        family = psutil.Process(child.pid).children(recursive=True)
        child.send_signal(number)
        done = await child.finished()
    assert (done.status, done.stdout, done.stderr) == (128 + number, "", "")
    assert not [process for process in family if process.is_running()]
    assert not list(scratch.iterdir())


async def test_a_missing_browser_is_said_once_with_the_way_to_get_one(site):
    done = await sketerm("read", site.url(), site.url(), env={"SKETERM_CHROMIUM": "/no/chromium"})
    assert done.status == 1
    (line,) = done.stderr.splitlines()
    assert "install-browser" in line


async def test_snapshot_waits_for_an_element_and_lists_nodes(site):
    late = "<script>setTimeout(() => document.write('<button id=late>Go</button>'), 300)</script>"
    done = await sketerm("snapshot", site.add("/", late), "--wait-for", "#late", "--json")
    assert ("button", "Go") in [(node["role"], node["name"]) for node in done.json_lines]


async def test_screenshot_never_replaces_a_file_that_it_was_not_given(site, tmp_path):
    (tmp_path / "screenshot.png").write_text("mine")
    url = site.add("/", "<body style='margin: 0; height: 1500px'>")
    done = await sketerm("screenshot", url, "--viewport", "mobile", "--full-page", cwd=tmp_path)
    assert (done.status, done.stdout) == (0, "screenshot-2.png\n")
    assert (tmp_path / "screenshot.png").read_text() == "mine"
    with Image.open(tmp_path / "screenshot-2.png") as picture:
        assert picture.size == (390, 1500)


async def test_the_name_of_the_file_chooses_the_format(site, tmp_path):
    await sketerm("screenshot", site.add("/", ARTICLE), "-o", tmp_path / "a.JPG")
    assert Image.open(io.BytesIO((tmp_path / "a.JPG").read_bytes())).format == "JPEG"


async def test_a_failed_load_leaves_the_old_file(site, tmp_path):
    (old := tmp_path / "a.pdf").write_text("old")
    site.fallback = Response("gone", 410)
    done = await sketerm("pdf", site.url(), "-o", old)
    assert (done.status, old.read_text()) == (1, "old")
    assert done.stderr == f"sketerm-async: {site.url()}: HTTP 410 Gone\n"


async def test_pdf_follows_the_pages_own_size(site, tmp_path):
    url = site.add("/", "<style>@page { size: 4in 6in }</style><p>Label")
    done = await sketerm("pdf", url, cwd=tmp_path)
    assert done.stdout == "page.pdf\n"
    assert b"/MediaBox [0 0 288 432]" in (tmp_path / "page.pdf").read_bytes()


@pytest.mark.parametrize(
    ("args", "complaint"),
    [
        (["screenshot", "-o", "missing/a.png"], "no directory"),
        (["screenshot", "-o", "a.gif"], ".gif"),
        (["pdf", "-o", "."], "not the name of a file"),
        (["read", "--timeout", "nan"], "above zero"),
        (["read", "--viewport", "0x0"], "WxH"),
    ],
)
async def test_a_bad_option_is_refused_before_any_load(site, tmp_path, args, complaint):
    done = await sketerm(*args, site.url(), cwd=tmp_path)
    assert done.status == 2
    assert complaint in done.stderr
    assert not site.requests


async def test_a_low_limit_on_open_files_is_lifted_or_named(site):
    held = site.gate("/held", "<p>Hello")
    args = ("read", "--concurrency", 32, *(f"{held.url}?{n}" for n in range(32)))

    def limited(option):
        return ("sh", "-c", f'ulimit {option} 96; exec "$@"', "sh", *COMMAND)

    done = await sketerm(*args, "--timeout", 20, command=limited("-n"))
    assert done.status == 1
    assert "too many open files: the limit is 96" in done.stderr
    held.open()
    assert (await sketerm(*args[:15], command=limited("-Sn"))).status == 0
