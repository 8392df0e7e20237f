"""The scripted server orders and cancels calls as each kind of Sketerm does."""

import anyio
import pytest

from sketerm_async.testing import ScriptedSketerm
from tests.testing.wire_client import wire_to


async def test_a_serial_server_answers_in_arrival_order_and_ignores_cancellation():
    server = ScriptedSketerm(concurrent=False)
    stall = server.stall("web_open")
    async with wire_to(server) as wire:
        opening = await wire.start("web_open", url=server.url)
        await wire.cancel(opening)
        listing = await wire.start("web_tabs")
        assert await wire.answered() == []
        assert [call.tool for call in server.calls] == ["web_open"]
        stall.release()
        assert await wire.answered() == [opening, listing]
        assert len(server.tabs) == 1


async def test_a_waiting_call_holds_up_only_its_own_tab():
    server = ScriptedSketerm()
    async with wire_to(server) as wire:
        slow, other = await wire.open(), await wire.open()
        stall = server.stall("web_navigate", where={"pane": slow})
        waiting = await wire.start("web_navigate", pane=slow, action="reload")
        closing = await wire.start("web_close", view=slow)
        free = await wire.start("web_navigate", pane=other, action="reload")
        assert await wire.answered() == [free]
        assert server.calls_to("web_close")[0].state == "queued"
        stall.release()
        assert await wire.answered() == [waiting, closing]


async def test_any_other_tool_holds_the_whole_server_and_is_answered_though_cancelled():
    server = ScriptedSketerm()
    async with wire_to(server) as wire:
        first, second = await wire.open(), await wire.open()
        navigation, snapshot = server.stall("web_navigate"), server.stall("web_snapshot")
        waiting = await wire.start("web_navigate", pane=first, action="reload")
        holding = await wire.start("web_snapshot", pane=second)
        await wire.cancel(holding)
        await snapshot.wait()
        navigation.release()
        assert await wire.answered() == []
        snapshot.release()
        assert await wire.answered() == [holding, waiting]


async def test_a_call_without_a_handle_waits_for_earlier_calls_and_holds_back_later_ones():
    server = ScriptedSketerm()
    stall = server.stall("web_open")
    async with wire_to(server) as wire:
        first = await wire.start("web_open")
        barrier = await wire.start("web_profiles")
        later = await wire.start("web_open")
        exempt = await wire.start("web_tabs")
        assert await wire.answered() == [exempt]
        stall.release()
        assert await wire.answered() == [first, barrier, later]


async def test_only_the_oldest_64_calls_start():
    server = ScriptedSketerm()
    server.stall("web_open", times=None)
    async with wire_to(server) as wire:
        ids = [await wire.start("web_open") for _ in range(66)]
        await wire.answered()
        assert len(server.tabs) == 64
        await wire.cancel(ids[0])
        await wire.answered()
        assert [call.state for call in server.calls[-2:]] == ["running", "queued"]


@pytest.mark.parametrize("while_it", ["loads", "is stalled"])
async def test_a_cancelled_open_is_never_answered_and_its_tab_closes(while_it):
    server = ScriptedSketerm()
    if while_it == "loads":
        server.add_page(server.url, "", delay=1000)
    else:
        server.stall("web_open")
    async with wire_to(server) as wire:
        opening = await wire.start("web_open", url=server.url)
        await wire.cancel(str(opening))
        await wire.answered()
        assert len(server.tabs) == 1
        await wire.cancel(opening)
        assert await wire.answered() == []
        assert server.tabs == {}
        assert server.calls[0].state == "cancelled"


async def test_cancelling_frees_the_tab_and_drops_queued_calls():
    server = ScriptedSketerm()
    async with wire_to(server) as wire:
        pane = await wire.open()
        waiting = await wire.start("web_wait", pane=pane, arg="never", **{"for": "text"})
        dropped = await wire.start("web_close", pane=pane)
        kept = await wire.start("web_snapshot", pane=pane)
        await wire.cancel(dropped)
        await wire.cancel(waiting)
        assert await wire.answered() == [kept]
        assert list(server.tabs) == [pane]


async def test_end_of_input_drops_waiting_calls_and_ends_the_output():
    server = ScriptedSketerm()
    stall = server.stall("web_open")
    async with wire_to(server) as wire:
        await wire.start("web_open")
        await stall.wait()
        await wire.transport.send_eof()
        with pytest.raises(anyio.EndOfStream):
            await wire.transport.receive()


@pytest.mark.parametrize(
    ("line", "code"),
    [
        (b"{nope", -32700),
        (b"[1]", -32600),
        (b'{"id":1}', -32600),
        (b'{"id":1,"method":"resources/list"}', -32601),
        (b'{"id":1,"method":"tools/call"}', -32602),
    ],
)
async def test_a_malformed_request_gets_its_json_rpc_error(line, code):
    async with wire_to(ScriptedSketerm()) as wire:
        await wire.transport.send(b"\n" + line + b"\n")
        assert (await wire.read())["error"]["code"] == code
