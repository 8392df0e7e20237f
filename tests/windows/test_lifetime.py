"""The engine's start and end, and Chromium's launch."""

import asyncio
import json
import os
import ssl
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import anyio
import pytest

from sketerm_async import (
    BrowserExitedError,
    NetworkPolicy,
    ServerExitedError,
    UnavailableError,
    open_browser,
    open_session,
)
from tests.cli.running import started
from tests.leaks import eventually
from tests.windows.support import Process, alive, in_console, others_with_access, sketerm, tree

UNRULY = [sys.executable, Path(__file__).parents[1] / "rpc" / "unruly_server.py"]
HOLDS_A_PAGE = """
import asyncio, os, sys
from sketerm_async import open_browser

async def main():
    async with open_browser() as browser:
        page = await browser.new_page(sys.argv[1], profile_dir=sys.argv[2])
        try:
            print("ready", os.getpid(), browser.pid, flush=True)
            await asyncio.Event().wait()
        finally:
            print("cleaning up", await page.evaluate("6 * 7"), flush=True)

asyncio.run(main())
"""
HOLDS_A_SERVER = """
import asyncio, os, sys
from sketerm_async import open_session

async def main():
    async with open_session(sys.argv[1:]) as session:
        await session.call("spawn")
        print("ready", os.getpid(), session.pid, flush=True)
        await asyncio.Event().wait()

asyncio.run(main())
"""


@pytest.fixture
def temp(tmp_path, monkeypatch):
    """The temporary folder of what the test starts."""
    (folder := tmp_path / "temp é").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(folder))
    for name in ("TEMP", "TMP"):
        monkeypatch.setenv(name, str(folder))
    return folder


async def ids_when_ready(child):
    return map(int, (await child.wait_for_stdout("ready")).split()[1:])


async def test_chromium_gets_pipes_and_no_port_and_all_ends_with_the_block(site, tmp_path, temp):
    async with open_browser(env={"stand_in_log": str(log := tmp_path / "log")}) as browser:
        page = await browser.new_page(site.add("/", "<h1>Grüße 漢字</h1>"))
        assert (await page.read()).text == "Grüße 漢字"
        members = tree(browser.pid)
        (runtime_dir,) = temp.iterdir()
        assert others_with_access(runtime_dir) == set()
    flags = json.loads(log.read_text("utf-8").splitlines()[-1])
    assert {"--remote-debugging-io-pipes", "--do-not-de-elevate"} <= flags.keys()
    assert not {"--remote-debugging-port", "--no-sandbox"} & flags.keys()
    assert len(members) > 3
    assert (alive(members), list(temp.iterdir())) == ([], [])


async def test_a_killed_program_leaves_no_process_or_folder_and_keeps_its_login(
    site, tmp_path, temp
):
    url = site.add("/", "in", headers={"Set-Cookie": "login=1; Max-Age=999"})
    profile = tmp_path / "profile"
    async with started("-c", HOLDS_A_PAGE, url, profile, command=[sys.executable]) as child:
        program, engine = await ids_when_ready(child)
        members = tree(engine)
        Process(program).kill()
        await eventually(lambda: not alive(members))
    assert list(temp.iterdir()) == []
    async with open_browser() as browser:
        await browser.new_page(site.add("/again", "in"), profile_dir=profile)
    assert site.requests_to("/again")[0].headers["cookie"] == "login=1"


async def test_a_killed_program_takes_a_server_that_ignores_everything_with_it(temp):
    command = [sys.executable, "-c", HOLDS_A_SERVER]
    async with started(*UNRULY, "--stubborn", command=command) as child:
        program, server = await ids_when_ready(child)
        members = tree(server)
        assert len(alive(members)) > 2
        Process(program).kill()
        await eventually(lambda: not alive(members))


async def test_ctrl_c_cancels_the_program_and_leaves_it_a_browser_to_clean_up_with(
    site, tmp_path, temp
):
    arguments = (site.add("/", "hello"), tmp_path / "profile")
    async with in_console(sys.executable, "-c", HOLDS_A_PAGE, *arguments) as child:
        _, engine = await ids_when_ready(child)
        members = tree(engine)
        await child.press_ctrl_c()
        done = await child.finished()
    assert "cleaning up 42" in done.stdout
    assert done.stderr.strip().endswith("KeyboardInterrupt")
    assert (alive(members), list(temp.iterdir())) == ([], [])


async def test_a_killed_engine_fails_the_call_and_takes_chromium_with_it(site, temp):
    async with open_browser() as browser:
        page = await browser.new_page(site.add("/", "hello"))
        members = tree(browser.pid)
        Process(browser.pid).kill()
        with pytest.raises(ServerExitedError, match="exited with status 15"):
            await page.evaluate("1")
    assert (alive(members), list(temp.iterdir())) == ([], [])


async def test_a_killed_chromium_is_replaced(site):
    async def kill_in_mid_call():
        await site.requested("/running")
        next(x for x in tree(browser.pid) if x.has_argument("--remote-debugging-pipe")).kill()

    async with open_browser() as browser, anyio.create_task_group() as tasks:
        page = await browser.new_page(site.add("/", "hello"))
        tasks.start_soon(kill_in_mid_call)
        with pytest.raises(BrowserExitedError):
            await page.evaluate("new Promise(() => fetch('/running'))")
        assert await (await browser.new_page(site.url())).evaluate("1 + 1") == 2


async def test_a_descendant_is_ended_after_its_parent_has_died():
    async with open_session(UNRULY) as session:
        grandchild = Process((await session.call("spawn")).facts["pid"])
        Process(session.pid).kill()
        with pytest.raises(ServerExitedError) as raised:
            await session.call("hang")
    assert (raised.value.stderr_tail, alive([grandchild])) == (("last words",), [])


async def test_a_browser_that_does_not_start_gives_its_last_words():
    async with open_browser(executable=sys.executable) as browser:
        with pytest.raises(UnavailableError, match="did not start") as raised:
            await browser.new_page()
    assert "--remote-debugging-pipe" in raised.value.details["stderr"]


async def test_it_runs_on_the_selector_loop_that_notebooks_use(site):
    async def main():
        async with open_browser() as browser, browser.open_page(site.add("/", "hi")) as page:
            return await page.evaluate("document.body.innerText")

    def run():
        with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:
            return runner.run(main())

    with ThreadPoolExecutor(1) as thread:
        assert await asyncio.wrap_future(thread.submit(run)) == "hi"


async def test_the_engine_serves_any_client_and_ends_with_its_input(temp):
    done = await sketerm("engine", input='{"jsonrpc":"2.0","id":"é","method":"ping"}\r\n')
    assert (done.status, done.stdout) == (0, '{"jsonrpc":"2.0","id":"é","result":{}}\n')
    assert list(temp.iterdir()) == []
    assert (await sketerm("engine", "--tools=nonsense")).status == 2


@pytest.mark.parametrize(
    "options", [{"policy": NetworkPolicy(untrusted=True)}, {"route": "via:localhost"}]
)
async def test_what_needs_linux_opens_nothing_and_says_so(browser, site, options):
    with pytest.raises(UnavailableError, match="needs Linux"):
        await browser.new_page(site.add("/", "hello"), **options)
    assert (site.requests, await browser.pages()) == ([], [])


async def test_a_private_authority_needs_linux(site, tmp_path):
    (authorities := tmp_path / "ca.pem").write_bytes(ssl.enum_certificates("ROOT")[0][0])
    async with open_browser(ca_file=authorities) as browser:
        with pytest.raises(UnavailableError, match="needs Linux"):
            await browser.new_page(site.add("/", "hello"))
    assert site.requests == []


async def test_pages_on_a_linux_chromium_by_its_address(site):
    html = "<label>Name <input></label><button onclick='document.title=\"é\"'>Save</button>"
    async with open_browser(cdp_url=os.environ["RIG_CDP_URL"]) as browser:
        page = await browser.new_page(site.add("/", html))
        await page.get_by_label("Name").fill("漢字")
        await page.get_by_role("button", name="Save").click()
        assert await page.evaluate("document.title") == "é"
        assert "漢字" in str(await page.snapshot())
        assert (await page.screenshot()).data.startswith(b"\x89PNG")
