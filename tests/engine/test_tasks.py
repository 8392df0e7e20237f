"""The engine's task groups, and happy eyeballs on top of them."""

import asyncio
from types import SimpleNamespace

import pytest

from sketerm_async import PageClosedError
from sketerm_async._engine.http import dialling
from sketerm_async._engine.tasks import TaskGroup, run_all

pytestmark = pytest.mark.parametrize("anyio_backend", ["asyncio"])


def for_ever():
    return asyncio.Event().wait()


async def fail():
    raise PageClosedError("gone")


async def test_a_group_ends_its_childrens_tasks_and_later_ones(anyio_backend):
    async with TaskGroup() as parent:
        child = TaskGroup(parent)
        earlier, failed = child.start(for_ever()), child.start(fail())
        await asyncio.wait([failed])
        assert not earlier.done()
    assert earlier.cancelled()
    later = child.start(for_ever())
    await parent.wait()
    assert later.cancelled()


async def test_shared_work_outlasts_a_caller_and_tells_the_rest_why_it_ended(anyio_backend):
    group = TaskGroup()
    shared = group.share(for_ever())
    with pytest.raises(TimeoutError):
        async with asyncio.timeout(0):
            await shared
    assert not shared.is_done
    group.cancel(PageClosedError("gone"))
    with pytest.raises(PageClosedError, match="gone"):
        await shared


@pytest.mark.parametrize("by_caller_too", [False, True])
async def test_a_joined_block_raises_the_cause_unless_its_caller_left(anyio_backend, by_caller_too):
    group, inside = TaskGroup(), asyncio.Event()

    async def call():
        with group.joined():
            inside.set()
            await for_ever()

    task = asyncio.create_task(call())
    await inside.wait()
    group.cancel(PageClosedError("gone"))
    if by_caller_too:
        task.cancel()
    with pytest.raises(asyncio.CancelledError if by_caller_too else PageClosedError):
        await task
    assert task.cancelling() == by_caller_too


async def test_the_first_failure_ends_the_rest_and_comes_out_as_itself(anyio_backend):
    before = asyncio.all_tasks()
    assert await run_all([asyncio.sleep(0.01, "a"), asyncio.sleep(0, "b")]) == ["a", "b"]
    with pytest.raises(PageClosedError):
        await run_all([for_ever(), fail()])
    assert asyncio.all_tasks() == before


@pytest.mark.parametrize(
    ("addresses", "winner"),
    [
        (["hangs", "refuses", "answers", "unused"], "answers"),
        (["late", "answers"], "answers"),
        (["refuses", "refuses"], None),
    ],
)
async def test_no_attempt_to_connect_outlives_the_dial(
    anyio_backend, monkeypatch, addresses, winner
):
    monkeypatch.setattr(dialling, "_NEXT_ADDRESS_AFTER", 0.01)
    connected, answered = [], asyncio.Event()

    async def resolve(host):
        return addresses

    async def connect(address, port):
        if address == "refuses":
            raise ConnectionRefusedError
        if address in ("hangs", "late"):
            await (answered.wait() if address == "late" else for_ever())
        answered.set()
        connected.append(address)
        return None, SimpleNamespace(close=lambda: connected.remove(address))

    before = asyncio.all_tasks()
    direct = dialling.Direct(lambda host, port: True, resolve=resolve, connect=connect)
    if winner:
        assert (await direct.dial("ours.test", 80, tunnel=False)).address == winner
    else:
        with pytest.raises(dialling.DialError):
            await direct.dial("ours.test", 80, tunnel=False)
    assert connected == ([winner] if winner else [])
    assert asyncio.all_tasks() == before
