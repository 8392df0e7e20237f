"""Page streams at 1280x800: input to damage, frame rate, and decoding speed.

python benchmarks/streams.py [latency] [rate] [viewer] [decode] [--rounds N] [--pages plain,text]
"""

import argparse
import asyncio
import base64
import contextlib
import io
import multiprocessing
import random
import socket
import statistics
import tempfile
import time
from pathlib import Path

from measuring import print_table, spread
from pages import page as site_page
from PIL import Image, ImageFilter

from sketerm_async import FrameEnd, KeyEvent, PointerEvent, SurfaceSize, open_browser
from sketerm_async._engine import cdp
from sketerm_async._engine.chromium.launch import Process
from sketerm_async._engine.chromium.process import Chromium
from sketerm_async._engine.chromium.settings import Settings
from sketerm_async._wire.stream.events import bands
from sketerm_async._wire.stream.framing import encode
from sketerm_async.testing import ScriptedSketerm

WIDTH, HEIGHT = SIZE = 1280, 800
INPUTS, WARM_UP_SECONDS, SECONDS, DECODED_FRAMES = 40, 0.5, 2.0, 250

BOX = "<div id=box style='position:fixed;top:300px;left:0;width:200px;height:200px;background:red'>"
SCRIPTS = {
    "input": "onmousedown = onkeydown = () => box.style.background = `rgb(0 ${n += 3} 0)`",
    "box": "each(() => box.style.left = `${n * 4 % 1080}px`)",
    "whole": "each(() => scrollTo(0, n * 4 % 800))",
}
EACH_FRAME = "let n = 0; const each = (f) => { n++, f(), requestAnimationFrame(() => each(f)) };"
COUNT_DRAWN = """window.drawn = 0; const { send } = WebSocket.prototype;
WebSocket.prototype.send = function (text) {
  drawn += text.includes('"drawn"'); send.call(this, text) }"""
# As for a person on a machine of their own, whose drawing costs this one nothing.
DRAW_NOTHING = """createImageBitmap = async () => ({ close() {} }); Blob = class {};
CanvasRenderingContext2D.prototype.drawImage = () => {}"""


def photo():
    """Smooth shapes under grain, as a JPEG. Like a photograph, it gives PNG little to work with."""
    rng, size = random.Random(0), (WIDTH, 2 * HEIGHT)
    shapes = Image.frombytes("RGB", (16, 20), rng.randbytes(960)).resize(size, Image.BICUBIC)
    grain = Image.frombytes("RGB", size, rng.randbytes(3 * size[0] * size[1]))
    file = io.BytesIO()
    Image.blend(shapes, grain.filter(ImageFilter.GaussianBlur(1)), 0.3).save(file, "JPEG")
    return f"<img src=data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}>"


BACKDROPS = {
    "plain": lambda: "<div style=height:100px;background:teal></div>\n<br><br><br><br>" * 12,
    "text": lambda: "".join(f"<p>{line}" for line in site_page("/news/0/3").split("<p>")[1:-1]),
    "photo": photo,
}


def write_page(folder, kind, script):
    path = folder / f"{kind}-{script}.html"
    body = f"{BACKDROPS[kind]()}{BOX}</div><script>{EACH_FRAME}{SCRIPTS[script]}</script>"
    path.write_text(f"<!doctype html><body style=margin:0>{body}")
    return path.as_uri()


async def input_to_damage(browser, url):
    """Milliseconds from writing a press to holding the whole frame that shows it."""
    times, rng = [], random.Random(0)
    async with browser.open_page(url) as page, page.stream() as stream:
        frames = stream.frames()
        await anext(frames)
        for number in range(INPUTS):
            # A person's input has no fixed phase against the display's clock.
            await asyncio.sleep(0.05 + rng.random() / 30)
            kind, where = (
                (KeyEvent, {"key": "a"}) if number % 2 else (PointerEvent, {"x": 9, "y": 9})
            )
            began = time.perf_counter()
            await stream.send(kind(action="down", **where), kind(action="up", **where))
            while (await anext(frames)).bgra[400 * WIDTH * 4 + 1] != 3 * (number + 1):
                pass
            times.append(1000 * (time.perf_counter() - began))
    return times


async def count_rate(counted):
    await asyncio.sleep(WARM_UP_SECONDS)
    before, began = len(counted), time.perf_counter()
    await asyncio.sleep(SECONDS)
    return (len(counted) - before) / (time.perf_counter() - began)


async def stream_rate(browser, url):
    """Composed frames a second."""
    async with browser.open_page(url) as page, page.stream() as stream:
        serials = []

        async def read():
            async for frame in stream.frames():
                serials.append(frame.serial)

        reader = asyncio.create_task(read())
        rate = await count_rate(serials)
    await reader
    return rate


async def screencast_rate(chromium, url, image_format):
    """Frames a second from `Page.startScreencast`, acknowledged at once and never decoded."""
    target = await chromium.root.send(cdp.Target.CreateTarget("about:blank"))
    session, frames = await chromium.root.attach(target.target_id), []

    def received(event):
        frames.append(event.session_id)
        session.post(cdp.Page.ScreencastFrameAck(event.session_id))

    loaded = asyncio.Event()
    session.on(cdp.Page.ScreencastFrame, received)
    session.on(cdp.Page.LoadEventFired, lambda _: loaded.set())
    await session.send(cdp.Emulation.SetDeviceMetricsOverride(WIDTH, HEIGHT, 1, mobile=False))
    await session.send(cdp.Page.Enable())
    await session.send(cdp.Page.Navigate(url))
    await loaded.wait()
    await session.send(cdp.Page.StartScreencast(image_format))
    rate = await count_rate(frames)
    await chromium.root.send(cdp.Target.CloseTarget(target.target_id))
    return rate


async def latency(folder, kinds, rounds):
    rows = []
    async with open_browser() as browser:
        for kind in kinds:
            url = write_page(folder, kind, "input")
            times = [ms for _ in range(rounds) for ms in await input_to_damage(browser, url)]
            cuts = statistics.quantiles(times, n=20)
            rows.append([kind, len(times), f"{cuts[9]:.0f}", f"{cuts[18]:.0f}"])
    print_table(["Page", "Inputs", "Median ms", "95th percentile ms"], rows)


async def rate(folder, kinds, rounds):
    rows, chromium = [], Chromium(Process(Settings(runtime_dir=folder)))
    await chromium.started()
    async with contextlib.AsyncExitStack() as stack:
        stack.push_async_callback(chromium.close)
        browser = await stack.enter_async_context(open_browser())
        for kind in kinds:
            for script, label in (("box", "a box moves"), ("whole", "scrolls")):
                url, ours, png, jpeg = write_page(folder, kind, script), [], [], []
                for _ in range(rounds):
                    ours.append(await stream_rate(browser, url))
                    png.append(await screencast_rate(chromium, url, "png"))
                    jpeg.append(await screencast_rate(chromium, url, "jpeg"))
                ratio = statistics.median(ours) / statistics.median(png)
                rows.append([f"{kind}, {label}", *map(spread, (ours, png, jpeg)), f"{ratio:.2f}"])
    print_table(["Page", "Stream fps", "PNG screencast", "JPEG screencast", "Stream / PNG"], rows)


async def viewer_rate(browser, theirs, url, stand_in):
    """Pictures a second that reach a person's browser, which shares this machine."""
    async with (
        browser.open_page(url) as page,
        page.viewer() as shown,
        theirs.open_page(shown.url, init_scripts=[COUNT_DRAWN, stand_in]) as window,
    ):
        await window.wait_for_function("drawn > 3")
        await asyncio.sleep(WARM_UP_SECONDS)
        before, began = await window.evaluate("drawn"), time.perf_counter()
        await asyncio.sleep(SECONDS)
        return (await window.evaluate("drawn") - before) / (time.perf_counter() - began)


async def viewer(folder, kinds, rounds):
    rows, chromium = [], Chromium(Process(Settings(runtime_dir=folder)))
    await chromium.started()
    async with contextlib.AsyncExitStack() as stack:
        stack.push_async_callback(chromium.close)
        browser, theirs = [await stack.enter_async_context(open_browser()) for _ in range(2)]
        for kind in kinds:
            url, received, drawn, jpeg = write_page(folder, kind, "whole"), [], [], []
            for _ in range(rounds):
                received.append(await viewer_rate(browser, theirs, url, DRAW_NOTHING))
                drawn.append(await viewer_rate(browser, theirs, url, ";"))
                jpeg.append(await screencast_rate(chromium, url, "jpeg"))
            rows.append([kind, *map(spread, (received, drawn, jpeg))])
    print_table(["Page scrolls", "Received fps", "Also drawn here", "JPEG screencast"], rows)


def flood(listener):
    """Send whole frames to each client in turn, and keep to the window for one that answers."""
    pixels = b"".join(map(encode, bands(0, 0, *SIZE, bytes(4 * WIDTH * HEIGHT))))
    while True:
        with listener.accept()[0] as client:
            client.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 1 << 20)
            acknowledges = client.recv(37) != b"bare"
            client.sendall(encode(SurfaceSize(*SIZE, *SIZE)))
            for serial in range(1, DECODED_FRAMES + 1):
                if acknowledges and serial > 2:
                    client.recv(13, socket.MSG_WAITALL)
                client.sendall(pixels)
                client.sendall(encode(FrameEnd(serial)))


async def read_bare(path, page):
    with socket.socket(socket.AF_UNIX) as client:
        client.connect(path)
        client.sendall(b"bare")
        room = bytearray(1 << 20)
        while client.recv_into(room):
            pass


async def read_events(path, page):
    async with page.stream() as stream:
        async for event in stream.events():
            if isinstance(event, FrameEnd):
                await stream.ack(event)


async def read_frames(path, page):
    async with page.stream() as stream:
        async for _ in stream.frames():
            pass


async def decode(folder, kinds, rounds):
    path, server = str(folder / "flood"), ScriptedSketerm()
    server.answer("web_stream", {"socket_path": path}, times=None)
    readers = {"Bare socket read": read_bare, "events()": read_events, "frames()": read_frames}
    speeds = {name: [] for name in readers}
    with socket.create_server(path, family=socket.AF_UNIX) as listener:
        sender = multiprocessing.get_context("spawn").Process(target=flood, args=[listener])
        sender.start()
    try:
        async with server.connect() as browser:
            await read_bare(path, None)
            for name in [*readers] * rounds:
                async with browser.open_page() as page:
                    began = time.perf_counter()
                    await readers[name](path, page)
                    seconds = time.perf_counter() - began
                speeds[name].append(DECODED_FRAMES * 4 * WIDTH * HEIGHT / seconds / 1e9)
    finally:
        sender.terminate()
    print_table(["Reader", "GB/s"], [[name, spread(runs)] for name, runs in speeds.items()])


if __name__ == "__main__":
    parts = {part.__name__: part for part in (latency, rate, viewer, decode)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--pages", default=",".join(BACKDROPS))
    options = parser.parse_args()
    for name in options.parts:
        with tempfile.TemporaryDirectory() as folder:
            asyncio.run(parts[name](Path(folder), options.pages.split(","), options.rounds))
