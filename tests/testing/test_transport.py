import anyio
import pytest

from sketerm_async.testing import memory_transport_pair


async def test_each_direction_ends_by_itself():
    near, far = memory_transport_pair()
    await near.send(b"abc")
    await near.send_eof()
    assert await far.receive(2) == b"ab"
    assert [data async for data in far] == [b"c"]
    await far.send(b"back")
    assert await near.receive() == b"back"


async def test_an_abort_delivers_what_was_sent_and_then_its_error():
    near, far = memory_transport_pair()
    await far.send(b"last words")
    far.abort(OSError("gone"))
    assert await near.receive() == b"last words"
    with pytest.raises(OSError, match="gone"):
        await near.receive()
    with pytest.raises(anyio.BrokenResourceError):
        await near.send(b"x")
    with pytest.raises(anyio.ClosedResourceError):
        await far.receive()


async def test_a_writer_waits_for_a_peer_that_does_not_read_and_a_cancel_writes_nothing():
    near, far = memory_transport_pair()
    await near.send(b"a" * 70000)
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(near.send, b"b")
        await anyio.wait_all_tasks_blocked()
        tasks.cancel_scope.cancel()
    await near.aclose()
    assert b"".join([data async for data in far]) == b"a" * 70000
