import io
import os
import socket
import stat
import time

import anyio
import numpy
import psutil
import pytest
from PIL import Image

from sketerm_async import (
    AudioPacket,
    ConflictError,
    Cursor,
    CursorImage,
    Damage,
    FrameEnd,
    InvalidArgsError,
    PageClosedError,
    PageCrashedError,
    ServerExitedError,
    SurfaceSize,
    UnavailableError,
    open_browser,
)
from sketerm_async._wire.input.events import KeyEvent, PointerEvent
from sketerm_async._wire.stream.commands import Ack, Auth
from sketerm_async._wire.stream.framing import encode
from tests.cli.running import on_asyncio

SMALL = (400, 300)
RED, GREEN, BLUE = (255, 0, 0), (0, 128, 0), (0, 0, 255)
BOX = """<body style="margin:0"><div id=box onmousedown="style.background='green'"
  style="position:absolute;left:100px;top:50px;width:40px;height:30px;background:red"></div>"""
SPINNING = """<body style="margin:0"><script>let n = 0; const step = () => {
  document.body.style.background = `rgb(${n++ % 256} ${n >> 8} 0)`;
  window.next = requestAnimationFrame(step) }; step()</script>"""
RECORDER = """<body style="margin:0;height:3000px"><textarea id=field cols=25 rows=6>
</textarea><script>const seen = [];
for (const type of ["keydown", "keyup", "mousedown", "mouseup", "dblclick"])
  addEventListener(type, (e) => seen.push(`${type} ${e.key ?? e.button}${e.ctrlKey ? " ^" : ""}`))
</script>"""


def colour(frame, x=110, y=60):
    return tuple(numpy.asarray(frame)[y, x, 2::-1])


async def first(items, holds=lambda item: True):
    async for item in items:
        if holds(item):
            return item
    raise AssertionError("the stream ended")


async def until(page, condition):
    script = (
        "new Promise((met) => { const id = setInterval(() => (%s) && met(clearInterval(id))) })"
    )
    await page.evaluate(script % condition)


async def test_a_composed_frame_equals_the_screenshot(any_browser, site):
    html = """<body style="background:linear-gradient(30deg, gold, teal)"><h1>Text, 文字</h1>
    <div style="width:99px;height:99px;border-radius:50%;background:#f008;rotate:9deg"></div>"""
    async with any_browser.open_page(site.add("/", html)) as page, page.stream() as stream:
        frames = stream.frames()
        kept = await first(frames)
        before = bytes(kept.bgra)
        for change in ("document.querySelector('h1').append('!')", "document.body.append('more')"):
            await page.evaluate(change)
            picture = Image.open(io.BytesIO((await page.screenshot()).data)).convert("RGBA")
            frame = await first(frames, lambda frame, to=picture: frame.to_image() == to.copy())
        assert (frame.width, frame.height) == (1280, 800)
        assert stream.surface == SurfaceSize(1280, 800, 1280, 800)
        assert kept.bgra == before != frame.bgra


@pytest.mark.parametrize("scale", [1.5, 2])
async def test_a_scaled_page_streams_device_pixels_and_takes_css_pixels(browser, site, scale):
    site.add("/inner", BOX)
    html = f"""{BOX}Text<iframe src={site.url("/inner", host="localhost")} frameborder=0
      style=position:absolute;left:0;top:100px></iframe><div style=height:900px></div>
      <button onclick="window.clicked = true">Far</button>"""
    options = {"viewport": (402, 302), "device_scale_factor": scale}

    async def shot(**how):
        return Image.open(io.BytesIO((await page.screenshot(**how)).data)).convert("RGBA")

    async with browser.open_page(site.add("/", html), **options) as page:
        before = await shot(), await shot(full_page=True)
        async with page.stream() as stream:
            frames = stream.frames()
            await first(frames, lambda frame: frame.to_image() == before[0])
            assert stream.surface == SurfaceSize(*before[0].size, 402, 302)
            assert (await shot(), await shot(full_page=True)) == before
            for y in (60, 160):
                await stream.click(110, y)
                point = int(110 * scale), int(y * scale)
                await first(frames, lambda frame, point=point: colour(frame, *point) == GREEN)
            await stream.resize(*SMALL)
            await first(frames, lambda frame: frame.width == 400 * scale)
            await stream.wheel(300, 20, dy=100)
            await until(page, "scrollY >= 100")
            assert await page.evaluate("scrollY") == 100
        await page.get_by_role("button").click()
        seen = await page.evaluate("[clicked, innerWidth, devicePixelRatio]")
        assert seen == [True, 400, scale]


async def test_damage_is_limited_to_what_changed_and_a_still_page_is_silent(browser, site):
    async with browser.open_page(site.add("/", BOX)) as page, page.stream() as stream:
        frames = stream.frames()
        shown = await first(frames, lambda frame: colour(frame) == RED)
        await page.screenshot()
        await stream.move(300, 300)
        with anyio.move_on_after(0.3):
            pytest.fail(f"a still page sent {await first(frames)}")
        await stream.click(110, 60)
        frame = await first(frames)
        assert (frame.serial, frame.damage) == (shown.serial + 1, ((100, 50, 40, 30),))
        assert colour(frame) == GREEN


async def test_pixels_reach_numpy_and_pillow_without_a_copy(browser, site):
    async with browser.open_page(site.add("/", BOX)) as page, page.stream() as stream:
        damage = await first(stream.events(), lambda event: isinstance(event, Damage))
        array = numpy.asarray(damage)
        assert array.shape == (damage.height, damage.width, 4)
        assert numpy.shares_memory(array, numpy.frombuffer(damage.bgra, "u1"))
        image = Image.frombuffer("RGBA", (damage.width, damage.height), damage.bgra)
        assert image.readonly
        with pytest.raises(ConflictError, match="not by both"):
            stream.frames()


async def test_two_frames_of_credit_and_a_wrong_ack_is_refused_locally(browser, site):
    async with (
        browser.open_page(site.add("/", SPINNING), viewport=SMALL) as page,
        page.stream() as stream,
    ):
        events = stream.events()
        await first(events, lambda event: event == FrameEnd(2))
        with anyio.move_on_after(0.3):
            await first(events, lambda event: not isinstance(event, Cursor))
            pytest.fail("a third frame came")
        for serial in (0, 3):
            with pytest.raises(InvalidArgsError, match="outstanding"):
                await stream.ack(serial)
        await stream.ack(FrameEnd(2))
        await first(events, lambda event: event == FrameEnd(4))


async def test_a_stalled_reader_gets_the_newest_pixels(browser, site):
    async with browser.open_page(site.add("/", SPINNING)) as page, page.stream() as stream:
        frames = stream.frames()
        await first(frames)
        await page.evaluate("window.from = n")
        await until(page, "n > from + 50")
        await page.evaluate("cancelAnimationFrame(next), document.body.style.background = 'blue'")
        await page.screenshot()
        await first(frames)
        assert colour(await first(frames)) == BLUE


async def test_a_cancelled_read_loses_nothing(browser, site):
    async with browser.open_page(site.add("/", SPINNING)) as page, page.stream() as stream:
        frames, serials = stream.frames(), []
        while len(serials) < 6:
            with anyio.move_on_after(0.0005):
                frame = await anext(frames)
                serials.append(frame.serial)
                assert colour(frame, 0, 0) == colour(frame, 1279, 799)
        assert serials == [1, 2, 3, 4, 5, 6]


async def test_the_stream_follows_the_page_to_another_site(browser, site):
    blue = site.url("/blue", host="localhost")
    site.add("/blue", "<body style=background:blue>")
    async with browser.open_page(site.add("/", BOX)) as page, page.stream() as stream:
        frames = stream.frames()
        await first(frames)
        await page.goto(blue)
        await first(frames, lambda frame: colour(frame) == BLUE)
        await page.back()
        await first(frames, lambda frame: colour(frame) == RED)


async def test_input_arrives_in_order_while_a_wait_and_an_action_are_pending(any_browser, site):
    async with (
        any_browser.open_page(site.add("/", RECORDER)) as page,
        page.stream() as stream,
        anyio.create_task_group() as tasks,
    ):
        tasks.start_soon(until, page, "scrollY == 200")
        tasks.start_soon(lambda: page.wait_for(text="done"))
        await anyio.wait_all_tasks_blocked()
        await stream.click(20, 20, click_count=2)
        await stream.type("old")
        await stream.press("Control+a Backspace")
        await stream.type("Hé\n")
        await stream.insert_text("語" * 3000)
        await stream.wheel(300, 200, dy=200)
        await until(page, "scrollY == 200")
        assert await page.evaluate("field.value") == "Hé\n" + "語" * 3000
        seen = await page.evaluate("seen")
        assert seen[:6] == [*["mousedown 0", "mouseup 0"] * 2, "dblclick 0", "keydown o"]
        assert "keydown a ^" in seen
        await page.evaluate("document.body.append('done')")


@pytest.mark.parametrize("ending", ["blur", "aclose"])
async def test_held_buttons_and_keys_are_released(browser, site, ending):
    async with browser.open_page(site.add("/", RECORDER)) as page, page.stream() as stream:
        await stream.send(
            KeyEvent(action="down", key="Shift"),
            KeyEvent(action="down", key="q"),
            PointerEvent(action="down", x=300, y=200),
        )
        await getattr(stream, ending)()
        await until(page, "seen.length == 6")
        assert (await page.evaluate("seen"))[3:] == ["mouseup 0", "keyup q", "keyup Shift"]


async def test_bad_input_is_refused_whole_and_the_stream_goes_on(browser, site):
    async with browser.open_page(site.add("/", RECORDER)) as page, page.stream() as stream:
        for bad in (
            lambda: stream.press("a hunter2"),
            lambda: stream.send(KeyEvent(key="a"), "b"),
            lambda: stream.click(1e9, 0),
            lambda: stream.resize(319, 240),
            lambda: stream.insert_text("\ud800"),
        ):
            with pytest.raises(InvalidArgsError):
                await bad()
        with pytest.raises(UnavailableError, match="no name"):
            await stream.press("a F13")
        await stream.press("z")
        await until(page, "seen.length == 2")
        assert await page.evaluate("seen") == ["keydown z", "keyup z"]


async def test_a_resize_gives_a_new_surface_and_a_whole_frame(browser, site):
    async with browser.open_page(site.add("/", BOX)) as page, page.stream() as stream:
        frames = stream.frames()
        await first(frames)
        # Several, because Chromium loses the frame after about one resize in four.
        for width in range(408, 399, -1):
            await stream.resize(width, 300)
            frame = await first(frames, lambda frame, width=width: frame.width == width)
        assert (frame.height, frame.damage) == (300, ((0, 0, *SMALL),))
        assert await page.evaluate("[innerWidth, innerHeight]") == list(SMALL)
    async with browser.open_page(viewport=(200, 200)) as page:
        with pytest.raises(InvalidArgsError, match="320x240"):
            async with page.stream():
                pass


async def test_a_full_page_screenshot_does_not_change_the_surface(browser, site):
    url = site.add("/", BOX + "<div style=height:2000px>")
    async with browser.open_page(url, viewport=SMALL) as page, page.stream() as stream:
        frames = stream.frames()
        await first(frames)
        await page.screenshot(full_page=True)
        await stream.click(110, 60)
        async for frame in frames:
            assert (frame.width, frame.height) == SMALL
            if colour(frame) == GREEN:
                break


async def test_no_change_is_lost_around_a_full_page_screenshot(browser, site):
    url = site.add("/", "<body style=height:2000px>")
    async with browser.open_page(url, viewport=SMALL) as page, page.stream() as stream:
        frames = stream.frames()
        for shade in range(40):
            await page.screenshot(full_page=True)
            await page.evaluate(f"document.body.style.background = 'rgb({shade} 0 0)'")
            await first(frames, lambda frame, shade=shade: colour(frame) == (shade, 0, 0))


async def test_cursor_names_also_from_a_frame_of_another_site(browser, site):
    site.add("/inner", "<body style='margin:0;height:100vh;cursor:url(x.png),grab'>")
    html = f"""<style>body > * {{ position: absolute; width: 90px; height: 90px; top: 0 }}</style>
    <a href=/ style=left:0></a><input style=left:100px><p style="left:200px;cursor:none"></p>
    <iframe style=left:300px src={site.url("/inner", host="localhost")}></iframe>"""
    async with browser.open_page(site.add("/", html)) as page, page.stream() as stream:
        events = stream.events()

        async def next_cursor():
            return await first(events, lambda event: isinstance(event, Cursor))

        assert await next_cursor() == Cursor("default")
        shapes = [Cursor("pointer"), Cursor("text"), Cursor(visible=False), Cursor("grab")]
        for index, shape in enumerate(shapes):
            await stream.move(index * 100 + 50, 50)
            assert await next_cursor() == shape == stream.cursor


async def test_cursor_images_come_with_no_further_request(browser, site):
    def picture(side):
        Image.new("RGBA", (side, side), (255, 0, 0, 128)).save(file := io.BytesIO(), "png")
        return file.getvalue()

    for side in (8, 200):
        site.add(f"/{side}.png", picture(side), content_type="image/png")
    far = site.url("/8.png", host="localhost")
    svg = "<svg xmlns='http://www.w3.org/2000/svg' width='6' height='6'>"
    svg += "<path d='M0 0h6v6H0' fill='lime'/></svg>"
    styles = [
        f"url(missing.png), url({far}) 2 99, grab",
        f'url("data:image/svg+xml,{svg}"), auto',
        "url(/200.png), wait",
        "image-set(url(/8.png) 2x) 1 1, auto",
    ]
    html = "<style>p { position: absolute; width: 90px; height: 90px; top: 0; margin: 0 }"
    html += "".join(f"#p{n} {{ left: {n}00px; cursor: {css} }}" for n, css in enumerate(styles))
    html += "</style>" + "".join(f"<p id=p{n}></p>" for n in range(len(styles)))
    red, green = bytes((0, 0, 128, 128)), bytes((0, 255, 0, 255))
    shapes = [
        Cursor(image=CursorImage(8, 8, 2, 7, red * 64)),
        Cursor(image=CursorImage(6, 6, 0, 0, green * 36)),
        Cursor("wait"),
        Cursor(image=CursorImage(4, 4, 1, 1, red * 16)),
    ]
    async with browser.open_page(site.add("/", html)) as page, page.stream() as stream:
        events, asked = stream.events(), len(site.requests)
        await first(events, lambda event: isinstance(event, Cursor))
        for index, shape in enumerate(shapes):
            await stream.move(index * 100 + 50, 50)
            assert await first(events, lambda event: isinstance(event, Cursor)) == shape
    assert len(site.requests) == asked


@pytest.mark.parametrize("framed", [False, True])
async def test_an_open_select_list_is_drawn_in_and_can_be_clicked(browser, site, framed):
    url = site.add(
        "/select",
        """<body style=margin:0><select onchange="document.body.style.background = value"
        style="height:20px;width:150px"><option>white<option style=background:red>blue</select>""",
    )
    if framed:
        inner = site.url("/select", host="localhost")
        url = site.add("/", f"<body style=margin:0><iframe frameborder=0 src={inner}></iframe>")
    async with browser.open_page(url, viewport=SMALL) as page, page.stream() as stream:
        frames = stream.frames()
        await page.screenshot()
        await stream.click(10, 10)
        await first(frames, lambda frame: colour(frame, 120, 58) == RED)
        await stream.click(120, 58)
        await first(frames, lambda frame: colour(frame, 120, 58) == BLUE)


async def test_frame_rate_caps_are_echoed_and_hold(site):
    url = site.add("/", SPINNING)
    async with open_browser(max_fps=30) as browser:
        assert (await browser.capabilities()).web_default_max_fps == 30
        assert (await browser.new_page()).max_fps == 30
        page = await browser.new_page(url, max_fps=20, viewport=SMALL)
        async with page.stream() as stream:
            assert stream.max_fps == page.max_fps == 20
        started = time.monotonic()
        async with page.stream(max_fps=10) as stream:
            await first(stream.frames(), lambda frame: frame.serial == 7)
        assert time.monotonic() - started >= 0.5
        async with page.stream() as stream:
            assert stream.max_fps == page.max_fps == 10
        for bad in (0, 241, 1.5, True):
            with pytest.raises(InvalidArgsError, match="max_fps"):
                await browser.new_page(max_fps=bad)


async def test_one_stream_at_a_time_and_a_cancelled_open_holds_nothing(any_browser):
    async with any_browser.open_page(viewport=SMALL) as page:
        for patience in (0, 0.0002, 0.001, 0.005):
            with anyio.move_on_after(patience):
                async with page.stream():
                    await anyio.sleep_forever()
        async with page.stream() as stream:
            with pytest.raises(ConflictError):
                async with page.stream():
                    pass
            assert (await first(stream.frames())).serial == 1
        with pytest.raises(UnavailableError, match="ended"):
            await stream.move(1, 1)
        assert [frame async for frame in stream.frames()] == []


@pytest.mark.parametrize("opening", ["wrong token", "no token", "bad ack", "too long"])
async def test_the_socket_is_private_and_its_token_has_one_try(browser, opening):
    async with browser.open_page(viewport=SMALL) as page:
        facts = (await browser.session.call("web_stream", {"pane": page.handle})).facts
        path, good = facts["socket_path"], encode(Auth(facts["token"]))
        assert stat.S_IMODE(os.stat(path).st_mode) == 0o600  # noqa: PTH116
        assert facts["audio"] is False
        with pytest.raises(ConflictError):
            await browser.session.call("web_stream", {"pane": page.handle})
        data = {
            "wrong token": encode(Auth("0" * 32)) + good,
            "no token": encode(Ack(1)),
            "bad ack": good + encode(Ack(9)),
            "too long": good + (4098).to_bytes(4, "little"),
        }[opening]
        async with await anyio.connect_unix(path) as connection:
            await connection.send(data)
            received = b"".join([chunk async for chunk in connection])
        assert data.startswith(good) or not received
        with socket.socket(socket.AF_UNIX) as again, pytest.raises(FileNotFoundError):
            again.connect(path)
        await page.refresh_facts()
        async with page.stream() as stream:
            await first(stream.frames())


async def test_closing_interrupts_a_write_that_a_spinning_page_blocks(browser):
    async with browser.open_page(viewport=SMALL) as page:
        await page.evaluate("void (onkeydown = () => { while (true); })")
        async with page.stream() as stream, anyio.create_task_group() as tasks:

            async def flood():
                with pytest.raises(UnavailableError):
                    await stream.type("x" * 30_000)

            tasks.start_soon(flood)
            await first(stream.frames())
            await stream.aclose()
        async with page.stream():
            pass


async def test_closing_the_page_ends_its_stream(any_browser, site):
    page = await any_browser.new_page(site.add("/", SPINNING))
    async with page.stream() as stream:
        async for frame in stream.frames():
            if frame.serial == 2:
                await page.aclose()
        assert stream.is_closed
        with pytest.raises(PageClosedError):
            await stream.move(1, 1)


async def test_a_page_that_the_server_closes_ends_its_stream(any_browser, site):
    page = await any_browser.new_page(site.add("/", SPINNING))
    async with page.stream() as stream:
        async for frame in stream.frames():
            if frame.serial == 2:
                await any_browser.session.call("web_close", {"pane": page.handle})
        assert page.is_closed


@pytest.mark.parametrize("ending", ["close", "server killed", "renderer killed"])
async def test_how_a_stream_ends_with_its_browser(ending):
    async def read():
        async for _ in stream.frames():
            server = psutil.Process(browser.pid)
            if ending == "close":
                await browser.aclose()
            elif ending == "server killed":
                server.kill()
            else:
                for child in server.children(recursive=True):
                    if "--type=renderer" in " ".join(child.cmdline()):
                        child.kill()

    async with open_browser() as browser:
        page = await browser.new_page(viewport=SMALL)
        async with page.stream() as stream:
            if ending == "close":
                await read()
            else:
                with pytest.raises(ServerExitedError if "server" in ending else PageCrashedError):
                    await read()
            assert stream.is_closed


@on_asyncio
async def test_sound_comes_as_opus_from_a_browser_opened_with_audio(site):
    html = """<body style=height:99vh onclick="const sound = new AudioContext();
      const tone = new OscillatorNode(sound); tone.connect(sound.destination); tone.start()">"""
    decode = """async (packets) => { const heard = [];
      const decoder = new AudioDecoder({ error: console.error, output(data) {
        const samples = new Float32Array(data.numberOfFrames);
        data.copyTo(samples, { planeIndex: 0, format: "f32-planar" }); heard.push(...samples) } });
      decoder.configure({ codec: "opus", sampleRate: 48000, numberOfChannels: 2 });
      for (const data of packets) decoder.decode(
        new EncodedAudioChunk({ type: "key", timestamp: 0, data: new Uint8Array(data) }));
      await decoder.flush(); return heard }"""
    async with open_browser(audio=True) as browser:
        page = await browser.new_page(site.add("/", html), viewport=SMALL)
        for _ in range(2):
            packets = []
            async with page.stream(audio=True) as stream:
                assert stream.has_audio
                await stream.click(50, 50)
                events = stream.events()
                while len(packets) < 25:
                    packets.append(await first(events, lambda e: isinstance(e, AudioPacket)))
            assert {(p.rate, p.channels, p.samples) for p in packets} == {(48000, 2, 960)}
        assert await browser.pages() == [page]
        samples = await page.evaluate(decode, [list(packet.data) for packet in packets])
    loudest = numpy.abs(numpy.fft.rfft(samples)).argmax() * 48000 / len(samples)
    assert loudest == pytest.approx(440, abs=30)
