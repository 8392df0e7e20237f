"""How a session starts, and every way in which it ends."""

import json
import signal
import socket
import stat
from http.cookiejar import MozillaCookieJar

import anyio
import psutil
import pytest

from tests.cli.running import on_asyncio, sketerm
from tests.live.session import NO_DISPLAY, browsing, eventually
from tests.live.support import fails

pytestmark = on_asyncio

COOKIES = [("Set-Cookie", "id=1; HttpOnly"), ("Set-Cookie", "theme=dark; Max-Age=999")]


async def refused(*args, env=None):
    done = await sketerm("browse", *args, env={**NO_DISPLAY, **(env or {})})
    assert (done.status, done.stdout) == (1, "")
    error = json.loads(done.stderr)["error"]
    assert error["code"] == "browse_error"
    return error["message"]


@pytest.mark.parametrize(
    ("way", "status"), [("close", 0), ("file", 0), ("enter", 0), ("SIGINT", 130), ("SIGTERM", 143)]
)
async def test_every_ending_exports_cookies_and_leaves_nothing(
    site, control, tmp_path_factory, way, status
):
    jar, done_file = control.with_name("cookies.txt"), control.with_name("done")
    scratch = tmp_path_factory.mktemp("t")
    flags = ["--export-cookies", jar, *(["--login-close-file", done_file] * (way == "file"))]
    url = site.add("/", "<p>Hello", headers=COOKIES)
    env = {"TMPDIR": scratch, "XDG_RUNTIME_DIR": None}
    async with browsing(url, control, *flags, env=env) as (child, session):
        token = json.loads(control.read_text())["token"]
        family = psutil.Process(child.pid).children(recursive=True)
        if way in ("file", "enter"):
            await child.process.stdin.send(b"\n")
        else:
            await child.process.stdin.aclose()
        if way != "enter":
            # Neither the end of input, nor Enter when there is a close file, ends the session.
            await session.goto(
                site.add(
                    "/slow", "<script>setTimeout(() => p.hidden = 0, 400)</script><p id=p hidden>Up"
                )
            )
            await session.wait(text="Up")
        if way == "close":
            await session.close()
        elif way == "file":
            done_file.touch()
        elif way != "enter":
            child.send_signal(getattr(signal, way))
        done = await child.finished()
    assert (done.status, done.stdout) == (status, "")
    assert all(line.startswith("[info] ") for line in done.stderr.splitlines())
    assert token not in done.stderr
    assert list(control.parent.iterdir()) == [jar]
    assert not list(scratch.iterdir())
    assert not [process for process in family if process.is_running()]
    assert stat.S_IMODE(jar.stat().st_mode) == 0o600
    cookies = MozillaCookieJar()
    cookies.load(jar)
    assert {cookie.name: cookie.value for cookie in cookies} == {"id": "1", "theme": "dark"}


async def test_a_signal_lets_a_running_action_finish(site, control):
    slow = site.gate("/slow", "<title>Arrived</title>")

    async def interrupt():
        await slow.reached()
        child.send_signal(signal.SIGTERM)
        (address,) = control.parent.glob("*.sock")

        async def is_listening():
            with socket.socket(socket.AF_UNIX) as probe:
                return probe.connect_ex(str(address)) == 0

        await eventually(is_listening, lambda listening: not listening)
        slow.open()

    async with browsing(site.add("/", "<p>Hello"), control) as (child, session):
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(interrupt)
            assert (await session.goto(slow.url)).title == "Arrived"
        assert (await child.finished()).status == 143


async def test_a_killed_session_leaves_a_file_that_is_known_to_be_stale(site, control, tmp_path):
    url = site.add("/", "<p>Hello")
    again = (url, "--login", "--viewer", "--control-file", control)
    async with browsing(url, control, "--profile", tmp_path) as (child, session):
        assert "running session" in await refused(*again)
        child.send_signal(signal.SIGKILL)
        await child.finished()
        with fails("transport_failed", "stale"):
            await session.status()
    before = control.read_bytes()
    assert "stale" in await refused(*again)
    assert control.read_bytes() == before


async def test_a_browser_that_dies_ends_the_session_as_a_failure(site, control):
    async with browsing(site.add("/", "<p>Hello"), control) as (child, _):
        (engine,) = psutil.Process(child.pid).children()
        for process in engine.children():
            if "--remote-debugging-pipe" in process.cmdline():
                process.kill()
        done = await child.finished()
    assert done.status == 1
    assert "Chromium exited" in json.loads(done.stderr.splitlines()[-1])["error"]["message"]
    assert not list(control.parent.iterdir())


async def test_a_start_that_cannot_work_is_refused_with_the_reason(site, control):
    url = site.add("/", "<p>Hello")
    shared = (url, "--login", "--viewer")
    assert "--viewer" in await refused(url, "--login")
    assert "needs --login" in await refused(url, "--control-file", control)
    assert "already exists" in await refused(*shared, "--login-close-file", control.parent)
    assert "no directory" in await refused(*shared, "--export-cookies", control / "a")
    assert "parent_missing" in await refused(*shared, "--control-file", control / "a")
    assert not site.requests
    site.add("/", lambda request: None)
    assert "EMPTY_RESPONSE" in await refused(*shared, "--control-file", control)
    assert not list(control.parent.iterdir())
