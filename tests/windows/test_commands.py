"""The command line, as it is installed there."""

import json
import shutil
import socket
import struct

import httpx
import pytest

from sketerm_async import UnavailableError
from sketerm_async._engine.chromium.discovery import find_chromium, version_of
from tests.cli.running import started
from tests.installing.mirror import FILE, archive, publish
from tests.leaks import eventually
from tests.windows.support import COMMAND, KILLED, STAND_IN, alive, in_console, sketerm, tree

WORDS = "Grüße 漢字 🦊"


async def test_output_and_messages_are_utf_8_with_plain_line_ends(site):
    done = await sketerm("read", site.add("/", f"<h1>{WORDS}</h1><p>Text.</p>"))
    assert (done.status, done.stdout) == (0, f"# {WORDS}\n\nText.\n")
    done = await sketerm("漢字")
    assert (done.status, "漢字" in done.stderr) == (2, True)


async def test_saved_files_are_read_by_their_windows_paths(tmp_path):
    (tmp_path / "a b.css").write_bytes(b".ad { display: none }")
    html = f"<link rel=stylesheet href='a b.css'><p>{WORDS}</p><p class=ad>Buy</p>"
    (page := tmp_path / "é #1.html").write_text(html, "utf-8")
    (tmp_path / "table.csv").write_bytes(b"a,b\r\n1,2\r\n")
    done = await sketerm("read", "--json", page, ".\\table.csv", cwd=tmp_path)
    first, second = (each["markdown"] for each in done.json_lines)
    assert (first.strip(), "| 1 | 2 |" in second) == (WORDS, True)


async def test_a_load_with_no_browser_is_a_windows_one_and_names_a_refused_connection(site):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        closed = f"http://127.0.0.1:{unused.getsockname()[1]}/"
        done = await sketerm("read", "--render=never", site.add("/", "<p>Text.</p>"), closed)
    assert "Text." in done.stdout
    assert "ERR_CONNECTION_REFUSED" in done.stderr
    assert "(Windows NT 10.0; Win64; x64)" in site.requests_to("/")[0].headers["user-agent"]


@pytest.mark.parametrize("ending", ["killed", "Ctrl-C"])
async def test_a_stopped_crawl_resumes_with_each_page_once(site, tmp_path, ending):
    site.add("/", "".join(f"<a href=/{number}>{WORDS}</a>" for number in range(12)))
    for number in range(12):
        site.add(f"/{number}", f"<p>Page {number}</p>")
    gate, out = site.gate("/11", "<p>Page 11</p>"), tmp_path / "pages.jsonl"
    words = ("crawl", site.url(), "--render=never", "--state", tmp_path / "s.db", "--out", out)
    async with in_console(*COMMAND, *words) as child:
        await site.requested("/11")
        await eventually(lambda: out.read_bytes().count(b"\n") > 3)
        members = tree(child.pid)
        if ending == "killed":
            # The last of those that have the command line is Python itself.
            [each for each in members if each.has_argument("crawl")][-1].kill()
        else:
            await child.press_ctrl_c()
        assert (await child.finished()).status == (KILLED if ending == "killed" else 130)
        await eventually(lambda: not alive(members))
    gate.open()
    assert (await sketerm(*words)).status == 0
    urls = [json.loads(line)["url"] for line in out.read_bytes().splitlines()]
    assert sorted(urls) == sorted(site.url(f"/{each}") for each in ("", *range(12)))


async def test_the_service_outlives_clients_that_reset_and_stops_at_ctrl_c(site):
    url = site.add("/", f"<p>{WORDS}</p>")
    words = ("serve", "http", "--port=0", "--allow-private", f"127.0.0.1:{site.port}")
    async with in_console(*COMMAND, *words) as child:
        address = "http" + (await child.wait_for_stderr("listening")).rpartition("http")[2].strip()
        for _ in range(50):
            with socket.create_connection(("127.0.0.1", httpx.URL(address).port)) as rude:
                rude.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("HH", 1, 0))
        async with httpx.AsyncClient(timeout=60) as client:
            assert WORDS in (await client.post(f"{address}/fetch", json={"url": url})).text
        await child.press_ctrl_c()
        done = await child.finished()
    assert (done.status, "Traceback" in done.stderr) == (0, False), done.stderr


async def test_the_mcp_server_reads_a_page_and_ends_with_its_input(site):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}}
    hello["clientInfo"] = {"name": "test", "version": "1"}
    call = {"name": "browser_open", "arguments": {"url": site.add("/", f"<h1>{WORDS}</h1>")}}
    words = ("agent", "mcp", "--allow-private", f"127.0.0.1:{site.port}")
    async with started(*words, command=COMMAND) as child:
        for message in (
            {"id": 1, "method": "initialize", "params": hello},
            {"method": "notifications/initialized"},
            {"id": 2, "method": "tools/call", "params": call},
        ):
            await child.process.stdin.send(
                json.dumps({"jsonrpc": "2.0"} | message).encode() + b"\n"
            )
        answer = json.loads(await child.wait_for_stdout('"id":2'))
        assert WORDS in answer["result"]["content"][0]["text"]
        await child.process.stdin.aclose()
        assert (await child.finished()).status == 0


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """A Windows with no browser."""
    for name in (
        "LOCALAPPDATA",
        "PROGRAMW6432",
        "PROGRAMFILES",
        "PROGRAMFILES(X86)",
        "USERPROFILE",
    ):
        monkeypatch.setenv(name, str(tmp_path / name))
    return tmp_path


@pytest.mark.parametrize(
    "place",
    [
        "PROGRAMFILES/Google/Chrome/Application/chrome.exe",
        "LOCALAPPDATA/Google/Chrome/Application/chrome.exe",
        "PROGRAMFILES(X86)/Microsoft/Edge/Application/msedge.exe",
        "USERPROFILE/.cache/puppeteer/chrome/win64-156.0.1.2/chrome-win64/chrome.exe",
    ],
)
def test_where_a_browser_is_found(machine, place, monkeypatch):
    monkeypatch.chdir(machine)
    shutil.copy(STAND_IN, machine / "chrome.exe")
    with pytest.raises(UnavailableError, match="install-browser"):
        find_chromium()
    (machine / place).parent.mkdir(parents=True)
    shutil.copy(STAND_IN, machine / place)
    assert find_chromium() == machine / place


async def test_install_browser_downloads_one_that_doctor_accepts(machine, site):
    version = version_of(STAND_IN)
    program = ("chrome-win64/chrome.exe", FILE, STAND_IN.read_bytes())
    device = archive([program, ("chrome-win64/nul.txt", FILE, b"")])
    mirror = publish(site, version, {"full": device}, "win64")
    done = await sketerm("install-browser", "--mirror", mirror)
    assert (done.status, "outside its folder" in done.stderr) == (1, True)

    publish(site, version, {"full": archive([program])}, "win64")
    done = await sketerm("install-browser", "--mirror", mirror)
    installed = machine / f"LOCALAPPDATA/sketerm-async/browsers/full/{version}" / program[0]
    assert (done.status, done.stdout.splitlines()[0]) == (0, f"Chromium: {installed}")
    done = await sketerm("doctor", "--json")
    assert done.status == 0, done.stdout
    assert "no untrusted pages" in [each["detail"] for each in done.json_lines]
