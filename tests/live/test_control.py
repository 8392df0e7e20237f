"""The control file, the socket and both clients, with no browser behind them."""

import json
import os
import re
import stat
from contextlib import asynccontextmanager
from types import SimpleNamespace

import anyio
import pytest

from sketerm_async import FailedError, LiveSessionError, attach
from sketerm_async._live import control_file, protocol
from sketerm_async._live.server import ControlServer, listen
from tests.cli.running import on_asyncio, sketerm
from tests.live.support import fails

SECRET = "hunter2-секрет"


@asynccontextmanager
async def serving(path, perform=None):
    performed = []

    async def record(action):
        performed.append(action)
        if perform is not None:
            await perform(action)
        return {"revision": len(performed)}

    descriptor = control_file.plan(path)
    ending = anyio.Event()
    listener = await listen(descriptor)
    control_file.publish(path, descriptor)
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(ControlServer(descriptor.token, record, ending).serve, listener)
        yield SimpleNamespace(
            address=descriptor.transport.address, token=descriptor.token, performed=performed
        )
        ending.set()


def request(token, action="reload", **args):
    message = {"version": 1, "id": "7", "token": token, "action": action, "args": args}
    return json.dumps(message).encode() + b"\n"


async def answer_on(stream):
    answer = b"".join([chunk async for chunk in stream])
    assert answer.count(b"\n") == 1
    return json.loads(answer)


async def send_raw(address, data, *, end=False):
    async with await anyio.connect_unix(address) as stream:
        await stream.send(data)
        if end:
            await stream.send_eof()
        return await answer_on(stream)


async def test_the_published_file_has_the_fixed_shape_and_is_private(control):
    umask = os.umask(0)
    try:
        async with serving(control) as server:
            text = control.read_text()
            modes = {path: stat.S_IMODE(path.stat().st_mode) for path in control.parent.iterdir()}
    finally:
        os.umask(umask)
    assert list(modes.values()) == [0o600, 0o600]
    assert text.count("\n") == 1
    published = json.loads(text)
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", published.pop("created_at"))
    assert re.fullmatch(r"[\w-]{43}", published.pop("token"))
    assert re.fullmatch(re.escape(str(control)) + r"\.[0-9a-f]{16}\.sock", server.address)
    transport = {"kind": "unix", "address": server.address}
    assert published == {"version": 1, "pid": os.getpid(), "transport": transport}


@pytest.mark.parametrize("check", [control_file.plan, control_file.read])
def test_both_sides_refuse_an_unsafe_directory(control, check, monkeypatch):
    private = control.parent
    (private / "link").symlink_to(private)
    (private / "file").touch()
    (private / "shared").mkdir()
    (private / "shared").chmod(0o710)
    for name, code in [
        ("absent", "parent_missing"),
        ("link", "parent_invalid"),
        ("file", "parent_invalid"),
        ("shared", "parent_mode"),
    ]:
        with fails(code):
            check(private / name / "c")
    monkeypatch.setattr(os, "getuid", lambda: private.stat().st_uid + 1)
    with fails("parent_owner"):
        check(control)


def test_a_client_refuses_an_unsafe_or_broken_file(control):
    with fails("descriptor_missing"):
        control_file.read(control)
    control_file.publish(control, control_file.plan(control))
    good = json.loads(control.read_text())
    control.chmod(0o640)
    with fails("descriptor_mode"):
        control_file.read(control)
    control.chmod(0o600)
    changes = [{"version": 2}, {"pid": 0}, {"token": "short"}, {"created_at": "x"}, {"more": 1}]
    for content in ["", "[]", *(json.dumps({**good, **change}) for change in changes)]:
        control.write_text(content)
        with fails("descriptor_invalid"):
            control_file.read(control)
    control.unlink()
    os.mkfifo(control, 0o600)
    with fails("descriptor_invalid"):
        control_file.read(control)


def test_a_path_too_long_for_a_socket_is_refused(control):
    room = 100 - len(".0123456789abcdef.sock") - len(str(control.parent)) - 1
    assert len(control_file.plan(control.with_name("c" * room)).transport.address) == 100
    with fails("socket_path_too_long"):
        control_file.plan(control.with_name("c" * (room + 1)))


def test_a_file_that_appears_during_the_start_is_not_replaced(control):
    descriptor = control_file.plan(control)
    control.write_text("someone else's")
    with fails("descriptor_exists"):
        control_file.publish(control, descriptor)
    assert [path.read_text() for path in control.parent.iterdir()] == ["someone else's"]


async def test_a_file_is_stale_when_nothing_listens_even_if_its_pid_lives(control):
    async with serving(control):
        with fails("descriptor_exists", "running session"):
            control_file.plan(control)
    with fails("descriptor_exists", "stale"):
        control_file.plan(control)
    with fails("transport_failed", "stale"):
        async with attach(control):
            pass


async def test_bad_requests_are_answered_and_the_session_goes_on(control):
    async with serving(control) as server:
        good = request(server.token)
        for data, id, code in [
            (request("x" * 43), "7", "auth_failed"),
            (request("é"), "7", "auth_failed"),
            (request("wrong", "evaluate"), "unknown", "unknown_action"),
            (b"GET / HTTP/1.1\r\n\r\n", "unknown", "malformed_json"),
            (good + good, "unknown", "multiple_frames"),
            (good[:-1], "unknown", "unterminated_frame"),
            (b" " * (2 << 20), "unknown", "frame_too_large"),
        ]:
            answer = await send_raw(server.address, data, end=True)
            assert answer["error"].pop("message")
            assert answer == {"version": 1, "id": id, "ok": False, "error": {"code": code}}
        assert server.performed == []
        answer = await send_raw(server.address, good)
        assert answer == {"version": 1, "id": "7", "ok": True, "result": {"revision": 1}}


async def test_a_dropped_client_leaves_its_action_running_and_the_next_waits(control):
    running, release = anyio.Event(), anyio.Event()
    finished = []

    async def perform(action):
        if action.key == "a":
            running.set()
            await release.wait()
        finished.append(action.key)

    async with serving(control, perform) as server:
        async with await anyio.connect_unix(server.address) as dropped:
            await dropped.send(request(server.token, "press", key="a"))
            await running.wait()
        async with await anyio.connect_unix(server.address) as patient:
            await patient.send(request(server.token, "press", key="b"))
            await send_raw(server.address, request("behind it"))
            release.set()
            assert (await answer_on(patient))["ok"]
    assert finished == ["a", "b"]


async def test_the_deadline_counts_the_queue_and_a_late_action_never_runs(control, monkeypatch):
    monkeypatch.setattr(protocol.Status, "deadline", 0.05)
    running, release = anyio.Event(), anyio.Event()

    async def perform(action):
        running.set()
        await release.wait()

    async with serving(control, perform) as server, attach(control) as session:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(session.press, "a")
            await running.wait()
            with fails("action_timeout"):
                await session.status()
            release.set()
        assert await session.press("b") == 2
    assert server.performed == [protocol.Press("a"), protocol.Press("b")]


async def test_a_browser_error_does_not_carry_the_value_out(control, caplog):
    async def perform(action):
        raise FailedError(f"cannot type {action.value}")

    caplog.set_level("DEBUG")
    async with serving(control, perform) as server, attach(control) as session:
        with pytest.raises(LiveSessionError) as caught:
            await session.fill(SECRET, label="Password")
    assert caught.value.code == "action_failed"
    assert SECRET not in caught.value.message + caplog.text
    assert server.token not in caplog.text


async def test_closing_drops_idle_clients_and_lets_a_running_action_answer(control):
    running, release = anyio.Event(), anyio.Event()

    async def perform(action):
        running.set()
        await release.wait()

    async with (
        serving(control, perform) as server,
        attach(control) as session,
        await anyio.connect_unix(server.address) as idle,
        await anyio.connect_unix(server.address) as busy,
    ):
        await busy.send(request(server.token))
        await running.wait()
        await session.close()
        assert [chunk async for chunk in idle] == []
        with fails("transport_failed"):
            await session.status()
        release.set()
        assert (await answer_on(busy))["ok"]


async def test_attach_waits_for_the_file_only_when_asked(control):
    with fails("descriptor_missing"):
        async with attach(control):
            pass
    pressed = anyio.Event()

    async def press():
        async with attach(control, wait=60) as session:
            await session.press("a")
        pressed.set()

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(press)
        await anyio.wait_all_tasks_blocked()
        async with serving(control) as server:
            await pressed.wait()
    assert server.performed == [protocol.Press("a")]


async def test_a_session_that_hangs_up_is_a_transport_failure(control):
    descriptor = control_file.plan(control)
    control_file.publish(control, descriptor)

    async def hang_up(stream):
        await stream.aclose()

    async with await listen(descriptor) as listener, anyio.create_task_group() as tasks:
        tasks.start_soon(listener.serve, hang_up)
        async with attach(control) as session:
            with fails("transport_failed"):
                await session.status()
        tasks.cancel_scope.cancel()


@pytest.mark.parametrize(
    "locator",
    [
        {},
        {"label": "a", "text": "b"},
        {"name": "a"},
        {"text": "a", "name": "b"},
        {"partial": True},
        {"selector": "a", "partial": True},
        {"role": "knob"},
    ],
)
async def test_a_locator_has_exactly_one_form(control, locator):
    async with serving(control) as server, attach(control) as session:
        with fails("invalid_locator"):
            await session.click(**locator)
    assert server.performed == []


@on_asyncio
async def test_fill_takes_standard_input_less_one_line_ending(control):
    longest = "x" * 65536
    typed = {"a\n": "a", "a\r\n": "a", " a\n\n": " a\n", "\ufeffé": "é", longest + "\r\n": longest}
    async with serving(control) as server:
        for given in typed:
            done = await sketerm(
                "browse-session", "fill", "--label", "P", "--control-file", control, input=given
            )
            assert (done.status, done.stderr) == (0, "")
            assert done.json_lines == [{"revision": len(server.performed)}]
    assert [action.value for action in server.performed] == list(typed.values())


@on_asyncio
async def test_the_command_reports_each_failure_as_json_with_status_1(control):
    async with serving(control) as server:
        for args, given, code in [
            (["fill", "--label", "P"], "\n", "fill_empty"),
            (["fill", "--label", "P"], "x" * 65537, "fill_too_large"),
            (["fill", "--label", "P"], b"\xff", "invalid_request"),
            (["fill", "--label", "P", SECRET], "", "browser_session_failed"),
            (["select-tab", "--index", "-1"], "", "invalid_index"),
            (["click", "--name", "Save"], "", "invalid_locator"),
            (["evaluate"], "", "browser_session_failed"),
        ]:
            done = await sketerm("browse-session", *args, "--control-file", control, input=given)
            assert (done.status, done.stdout) == (1, "")
            assert json.loads(done.stderr)["error"]["code"] == code
            assert SECRET not in done.stderr
    assert server.performed == []


@on_asyncio
async def test_the_command_loads_no_event_loop_or_browser(control):
    async with serving(control):
        done = await sketerm(
            "browse-session", "status", "--control-file", control, env={"PYTHONVERBOSE": "1"}
        )
    loaded = set(re.findall(r"^import '([\w.]+)'", done.stderr, re.MULTILINE))
    assert "sketerm_async._live.exchange" in loaded
    assert not loaded & {"asyncio", "anyio", "tqdm", "sketerm_async._browser"}
