import logging
import os
import signal
import sys
from pathlib import Path

import anyio
import psutil
import pytest

from sketerm_async import (
    InvalidArgsError,
    ProtocolMismatchError,
    ServerExitedError,
    UnansweredCallError,
    UnavailableError,
    open_browser,
    open_session,
)
from tests.leaks import Baseline, eventually, running, runtime_dir


def unruly(*flags):
    return [sys.executable, "-S", Path(__file__).with_name("unruly_server.py"), *flags]


async def test_s2_a_cancelled_start_leaves_nothing():
    baseline = Baseline()
    with anyio.CancelScope() as scope:
        scope.cancel()
        async with open_browser(command=unruly()):
            pytest.fail("it started")
    await baseline.assert_restored()

    async def start():
        async with open_browser(command=unruly("--mute", "--stubborn"), close_timeout=600):
            pytest.fail("it started")

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(start)
        await anyio.wait_all_tasks_blocked()
        tasks.cancel_scope.cancel()
    await baseline.assert_restored()


async def test_a_silent_start_times_out():
    baseline = Baseline()
    with pytest.raises(UnansweredCallError, match="initialize"):
        async with open_session(unruly("--mute"), start_timeout=0.2):
            pass
    await baseline.assert_restored()


async def test_s5_a_killed_child_fails_every_call_alike():
    errors = []

    async def hang():
        with pytest.raises(ServerExitedError) as raised:
            await session.call("hang")
        errors.append(raised.value)

    async with open_session(unruly()) as session:
        # This one keeps the child's pipes open, so their end cannot be the signal.
        grandchild = psutil.Process((await session.call("spawn")).facts["pid"])
        folder = runtime_dir(session.pid)
        async with anyio.create_task_group() as tasks:
            for _ in range(3):
                tasks.start_soon(hang)
            await anyio.wait_all_tasks_blocked()
            os.kill(session.pid, signal.SIGKILL)
        await hang()
        assert not session.is_alive
    assert [(each.returncode, each.stderr_tail) for each in errors] == [(-9, ("last words",))] * 4
    assert running([grandchild]) == []
    assert not folder.exists()


async def test_s6_a_child_that_ignores_everything_is_killed():
    baseline = Baseline()
    with anyio.CancelScope() as scope:
        async with (
            open_browser(command=unruly("--stubborn"), close_timeout=0.2) as browser,
            browser.open_page() as page,
            anyio.create_task_group() as tasks,
        ):
            tasks.start_soon(page.goto, "http://127.0.0.1/")
            tasks.start_soon(page.evaluate, "1")
            await anyio.wait_all_tasks_blocked()
            scope.cancel()
    assert scope.cancelled_caught
    await baseline.assert_restored()


async def test_s7_only_the_tail_of_a_flood_is_kept():
    async with open_session(unruly()) as session:
        await session.call("flood")
        psutil.Process(session.pid).kill()
        with pytest.raises(ServerExitedError) as raised:
            await session.ping()
    assert [int(line) for line in raised.value.stderr_tail] == list(range(49_800, 50_000))


async def test_only_the_end_of_a_long_last_line_is_kept():
    async with open_session(unruly()) as session:
        await session.call("shout")
        psutil.Process(session.pid).kill()
        with pytest.raises(ServerExitedError) as raised:
            await session.ping()
    assert raised.value.stderr_tail == ("x" * (64 * 1024 - 1),)


async def test_s8_long_lines():
    text = "é😀" * 1_700_000
    async with open_session(unruly(), close_timeout=0.1) as session:
        assert (await session.call("echo", {"text": text})).facts == {"text": text}
        with pytest.raises(ProtocolMismatchError, match="268,435,456 bytes"):
            await session.call("endless")


async def test_a_cancelled_write_leaves_whole_lines():
    async with open_session(unruly()) as session:
        psutil.Process(session.pid).suspend()
        async with anyio.create_task_group() as tasks:
            for _ in range(3):
                tasks.start_soon(session.call, "echo", {"text": "x" * 1_000_000})
            await anyio.wait_all_tasks_blocked()
            tasks.cancel_scope.cancel()
        psutil.Process(session.pid).resume()
        assert (await session.call("echo", {"n": 1})).facts == {"n": 1}


async def test_s9_stray_output_is_logged_and_skipped(caplog):
    with caplog.at_level(logging.WARNING, "sketerm_async"):
        async with open_session(unruly("--banner")) as session:
            assert (await session.call("chatter", {"n": 1})).facts == {"n": 1}
    assert "Welcome!" in caplog.text
    assert "a log line" in caplog.text
    assert "hunter2" not in caplog.text


async def test_a_child_that_closes_its_output_is_ended():
    async with open_session(unruly(), close_timeout=0.1) as session:
        child = psutil.Process(session.pid)
        with pytest.raises(ServerExitedError, match="closed its output"):
            await session.call("close_output")
        await eventually(lambda: not child.is_running())


async def test_an_unanswered_call_leaves_the_session_open():
    async with open_session(unruly()) as session:
        with pytest.raises(UnansweredCallError, match="unknown") as raised:
            await session.call("hang", timeout=0.05)
        assert isinstance(raised.value, TimeoutError)
        await session.ping()


async def test_an_old_server_is_started_again_without_the_flag():
    async with open_session(unruly("--old", "--structured")) as session:
        assert session.server_info.name == "unruly"


async def test_cwd_and_env(tmp_path, monkeypatch):
    monkeypatch.setenv("KEPT", "1")
    monkeypatch.setenv("REMOVED", "1")
    async with open_session(unruly(), cwd=tmp_path, env={"ADDED": "2", "REMOVED": None}) as session:
        facts = (await session.call("where")).facts
    assert facts["cwd"] == str(tmp_path)
    assert [facts["env"].get(name) for name in ("KEPT", "ADDED", "REMOVED")] == ["1", "2", None]


@pytest.mark.parametrize(
    ("options", "error", "complaint"),
    [
        ({"command": ["/no/such/program"]}, UnavailableError, "/no/such/program"),
        ({"command": "sketerm mcp"}, InvalidArgsError, "must be a list"),
        ({"command": ["true"], "sandbox": True}, InvalidArgsError, "sandbox= has no effect"),
        ({"cwd": "/no/such/folder"}, UnavailableError, "/no/such/folder"),
        ({"backend": "firefox"}, InvalidArgsError, "'chromium' or 'sketerm'"),
        ({"backend": "sketerm", "env": {"PATH": "/none"}}, UnavailableError, "no `sketerm`"),
        ({"close_timeout": -1}, InvalidArgsError, "close_timeout"),
        ({"headles": True}, TypeError, "headles"),
    ],
)
async def test_a_bad_start_names_its_fault(options, error, complaint):
    baseline = Baseline()
    with pytest.raises(error, match=complaint):
        async with open_browser(**options):
            pass
    await baseline.assert_restored()


async def test_the_sketerm_backend_is_started_headless(tmp_path, monkeypatch):
    program = tmp_path / "sketerm"
    program.write_text('#!/bin/sh\necho "$* gui=$SKETERM_MCP_WEB_GUI" >&2\nexit 7\n')
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("SKETERM_MCP_WEB_GUI", "1")
    async with open_browser() as browser:
        assert browser.session.server_info.name == "sketerm-async"
    monkeypatch.setenv("SKETERM_BACKEND", "sketerm")
    with pytest.raises(ServerExitedError, match="status 7") as raised:
        async with open_browser():
            pass
    assert raised.value.stderr_tail == ("mcp --structured --tools browser,core gui=0",)
