"""The real stream client against the scripted server, well-behaved and hostile."""

import os

import anyio
import numpy
import pytest
import trio
import trio.testing

from sketerm_async import (
    AudioPacket,
    Cursor,
    Damage,
    FrameEnd,
    KeyEvent,
    ProtocolMismatchError,
    ServerExitedError,
    StreamProtocolError,
    SurfaceSize,
    TextEvent,
    UnavailableError,
)
from sketerm_async._wire.stream.framing import encode
from sketerm_async.testing import ScriptedSketerm
from tests.testing.conftest import CheckedSketerm
from tests.wire.test_stream import cases, wire

SURFACE, DOT = SurfaceSize(2, 1, 320, 240), Damage(1, 0, 1, 1, b"\1\2\3\xff")


@pytest.fixture
def server():
    return CheckedSketerm()


@pytest.fixture
async def page(server):
    async with server.connect() as browser:
        yield await browser.new_page(server.url, viewport=(400, 300))


async def test_the_picture_is_painted_resized_and_held_back_without_credit(server, page):
    async with page.stream(max_fps=5) as stream:
        remote, frames = server.tabs[page.handle].stream, stream.frames()
        assert (await anext(frames)).bgra == b"\xff" * (400 * 300 * 4)
        assert (stream.max_fps, stream.cursor) == (5, Cursor("default"))
        remote.paint("red", (390, 10, 50, 5))
        frame = await anext(frames)
        assert frame.damage == ((390, 10, 10, 5),)
        assert frame.to_image().getpixel((399, 14)) == (255, 0, 0, 255)
        for shade in range(10):
            remote.paint(f"rgb(0, 0, {shade})")
            await anyio.wait_all_tasks_blocked()
        await anext(frames)
        assert numpy.asarray(await anext(frames))[0, 0, 0] == 9
        await stream.resize(500, 240)
        assert (await anext(frames)).damage == ((0, 0, 500, 240),)
        assert remote.acks[:3] == [1, 2, 3]


async def test_input_is_recorded_and_typed_into_the_page(server, page):
    tab = server.tabs[page.handle]
    tab.set_html("<input aria-label=Name>")
    await page.focus((await page.snapshot()).find(role="textbox"))
    async with page.stream() as stream:
        await stream.press("a Control+b")
        assert (await tab.stream.wait_for_inputs(1)) == [KeyEvent(action="down", key="a")]
        assert tab.stream.has_focus
        await stream.insert_text("bc")
    await tab.stream.wait_closed()
    assert tab.stream.inputs[-1] == TextEvent(text="bc")
    assert 'value="abc"' in tab.html


async def test_a_script_is_sent_as_it_is_and_sound_reaches_its_callback(server, page):
    sound, heard = AudioPacket(7, 48000, 2, 960, b"opus"), []
    raw = encode(DOT) + encode(FrameEnd(5))
    remote = server.script_stream(SURFACE, sound, raw[:9], raw[9:])
    async with page.stream(audio=True) as stream:
        async for frame in stream.frames(on_audio=heard.append):
            assert (frame.serial, frame.bgra) == (5, bytes(4) + DOT.bgra)
            remote.close()
    assert heard == [sound]


@cases("malformed_server_to_client")
async def test_hostile_bytes_end_the_stream_but_not_the_page(server, page, case):
    data = bytes.fromhex(case.get("setup", "")) + wire(case)
    remote = server.script_stream(data, close=case.get("eof", False))
    async with page.stream(audio=case.get("audio", True)) as stream:
        with pytest.raises(StreamProtocolError) as caught:
            _ = [event async for event in stream.events()]
        assert caught.value.details["rule"] == case["rule"]
        await remote.wait_closed()
        with pytest.raises(StreamProtocolError):
            await stream.move(1, 1)
    async with page.stream() as stream:
        assert (await anext(stream.frames())).serial == 1


@pytest.mark.parametrize(
    ("script", "cause"),
    [([], "before sending anything"), ([SurfaceSize(20000, 20000, 320, 240)], "the limit is")],
)
async def test_a_silent_close_and_a_vast_surface_are_errors(server, page, script, cause):
    server.script_stream(*script, close=True)
    async with page.stream() as stream:
        with pytest.raises(StreamProtocolError, match=cause):
            await anext(stream.frames())


async def test_the_stream_ends_with_its_tab_and_fails_with_its_server(server, page):
    other = await page.browser.new_page()
    async with other.stream() as stream:
        async for _ in stream.frames():
            server.tabs[other.handle].expire()
    async with page.stream() as stream:
        await anext(stream.frames())
        server.crash()
        with pytest.raises(ServerExitedError):
            await anext(stream.frames())


async def test_a_wrong_echo_is_refused_and_the_unused_socket_is_removed():
    server = ScriptedSketerm()
    server.answer("web_stream", {"max_fps": 60})
    async with server.connect() as browser, browser.open_page() as page:
        with pytest.raises(ProtocolMismatchError, match="max_fps"):
            async with page.stream(max_fps=5):
                pass
        path = (
            await browser.session.call("web_stream", {"pane": (await browser.new_page()).handle})
        ).facts["socket_path"]
    assert not os.path.lexists(path)


async def test_a_server_without_streams_says_so():
    server = ScriptedSketerm(capabilities={"web_stream": False})
    async with server.connect() as browser, browser.open_page() as page:
        with pytest.raises(UnavailableError, match="page stream"):
            async with page.stream():
                pass


def test_a_stream_outlasts_an_hour_of_virtual_silence(server):
    async def work():
        async with server.connect() as browser, browser.open_page() as page, page.stream() as live:
            await anext(live.frames())
            await anyio.sleep(3600)
            server.tabs[page.handle].stream.paint("blue")
            assert (await anext(live.frames())).serial == 2

    trio.run(work, clock=trio.testing.MockClock(autojump_threshold=0))
