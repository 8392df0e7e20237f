"""The viewer, opened in a second page of a real Chromium that plays the person's browser."""

import contextlib
import io
import signal
import socket
from urllib.parse import urlsplit

import anyio
import httpx
import pytest
from PIL import Image

from sketerm_async import (
    ConflictError,
    InvalidArgsError,
    IOFailedError,
    KeyEvent,
    PageClosedError,
    PointerEvent,
    open_browser,
)
from tests.browser.stream.test_streams import BOX, RECORDER, SMALL, until
from tests.cli.running import started

CANVAS = "document.querySelector('canvas')"


def says(name, text):
    return f"document.getElementById('{name}').textContent.includes('{text}')"


def shows(red, green, blue):
    pixel = f"{CANVAS}.getContext('2d').getImageData(110, 60, 1, 1).data"
    return f"{pixel}.join() == '{red},{green},{blue},255'"


class Person:
    """Uses the viewer's page with trusted input, aimed in the shown page's own coordinates."""

    def __init__(self, window, hands):
        self.window, self.hands = window, hands

    async def at(self, x, y):
        script = f"""(x, y) => {{ const box = {CANVAS}.getBoundingClientRect();
          return [box.x + x * box.width / {CANVAS}.width, box.y + y * box.height / {CANVAS}.height]
            .map(Math.round) }}"""
        return await self.window.evaluate(script, x, y)

    async def click(self, x, y, **how):
        await self.hands.click(*await self.at(x, y), **how)

    async def press_button(self, name):
        await self.window.get_by_role("button", name=name).click()

    async def sees(self, condition):
        await until(self.window, condition)


@contextlib.asynccontextmanager
async def person_at(browser, url, viewport=(700, 500)):
    async with browser.open_page(url, viewport=viewport) as window, window.stream() as hands:
        await until(window, f"{CANVAS}.width")
        yield Person(window, hands)


async def test_the_picture_is_exact_at_rest_and_a_scaled_click_lands(any_browser, site):
    html = BOX + "<body style='background:linear-gradient(30deg, gold, teal)'><h1>Text</h1>"
    async with (
        any_browser.open_page(site.add("/", html)) as page,
        page.viewer() as viewer,
        person_at(any_browser, viewer.url) as person,
    ):
        assert viewer.watchers == 1
        await person.click(120, 65)
        await person.sees(shows(0, 128, 0))
        wanted = Image.open(io.BytesIO((await page.screenshot()).data)).convert("RGBA").tobytes()
        checksum = f"""{CANVAS}.getContext('2d').getImageData(0, 0, 1280, 800).data
            .reduce((sum, byte, index) => sum + byte * (index % 7 + 1), 0)"""
        await person.sees(f"{checksum} == {sum(sum(wanted[n::7]) * (n + 1) for n in range(7))}")


async def test_mouse_wheel_keys_and_paste_are_forwarded(browser, site):
    async with (
        browser.open_page(site.add("/", RECORDER), viewport=SMALL) as page,
        page.viewer() as viewer,
        # The pages of one Chromium share a clipboard, and a person has their own.
        open_browser() as theirs,
        person_at(theirs, viewer.url) as person,
    ):
        await person.sees("address.value")
        await person.window.get_by_label("Address").click()
        await person.hands.press("Control+a Control+c")
        await person.click(20, 20, click_count=2)
        await person.sees(f"{CANVAS}.style.cursor == 'text'")
        await person.hands.type("old")
        await person.hands.press("Control+a Backspace")
        await person.hands.type("Hé +\n")
        await person.hands.press("Control+v")
        await person.hands.insert_text("語")
        await person.click(300, 200, button="right")
        await person.hands.wheel(*await person.at(300, 200), dy=200)
        await until(page, "scrollY == 200")
        assert await page.evaluate("field.value") == f"Hé +\n{page.url}語"
        assert {"dblclick 0", "mouseup 2", "keydown a ^"} <= set(await page.evaluate("seen"))


async def test_what_a_person_holds_is_released_when_they_leave(browser, site):
    async with browser.open_page(site.add("/", RECORDER)) as page, page.viewer() as viewer:
        async with person_at(browser, viewer.url) as person:
            x, y = await person.at(600, 400)
            down = PointerEvent(action="down", x=x, y=y), KeyEvent(action="down", key="Shift")
            await person.hands.send(*down)
            await until(page, "seen.length == 2")
            await person.window.goto("about:blank")
            await until(page, "seen.length == 4")
        assert (await page.evaluate("seen"))[2:] == ["mouseup 0", "keyup Shift"]


async def test_the_toolbar_navigates_fits_and_hands_back(browser, site):
    blue = site.add("/blue", "<title>&lt;b>Blue</title><body style=background:blue>")
    async with (
        browser.open_page(site.add("/", BOX), viewport=SMALL) as page,
        page.viewer() as viewer,
        person_at(browser, viewer.url) as person,
    ):
        address = person.window.get_by_label("Address")
        await address.fill("file:///no/such/file")
        await address.press("Enter")
        await person.sees(says("problem", "Only http and https"))
        await address.fill(blue.removeprefix("http://"))
        await address.press("Enter")
        await person.sees(f"{shows(0, 0, 255)} && document.title.startsWith('<b>Blue')")
        await person.press_button("Back")
        await person.sees(shows(255, 0, 0))
        await person.press_button("Fit")
        await until(page, "innerWidth == 700")
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(viewer.wait_for_handback)
            await person.press_button("Hand back")


async def test_a_popup_is_followed_and_left_and_another_page_can_be_shown(browser, site):
    blue = site.add("/blue", "<body style=background:blue>")
    html = BOX + "<script>onclick = () => open('/blue')</script>"
    async with (
        browser.open_page(site.add("/", html), viewport=SMALL) as page,
        page.viewer() as viewer,
        person_at(browser, viewer.url) as person,
    ):
        await person.click(300, 200)
        await person.sees(shows(0, 0, 255))
        await person.press_button("Close popup")
        await person.sees(shows(255, 0, 0))
        other = await browser.new_page(blue, viewport=SMALL)
        await viewer.show(other)
        await person.sees(shows(0, 0, 255))
        await other.aclose()
        await person.sees(says("problem", "was closed"))
        with pytest.raises(PageClosedError):
            await viewer.wait_for_handback()


async def test_a_person_answers_the_dialogs_that_they_open(browser, site):
    html = """<script>const told = [];
      onclick = () => told.push(confirm("<b>Sure?"), prompt("Name", "Ada"), confirm("Last"))
    </script>"""
    async with (
        browser.open_page(site.add("/", html), viewport=SMALL) as page,
        page.viewer() as viewer,
    ):
        async with person_at(browser, viewer.url) as person:
            assert await page.evaluate("confirm('Only watched')") is False
            await person.click(300, 200)
            await person.sees(says("question", "<b>Sure?"))
            await person.press_button("OK")
            await person.sees(says("question", "Name"))
            await person.hands.type("Bo\n")
            await person.sees(says("question", "Last"))
        assert await page.evaluate("told") == [True, "Bo", False]


async def test_a_view_only_viewer_takes_no_input_even_from_a_script(browser, site):
    send = """() => new Promise((closed) => {
      const socket = new WebSocket(`ws://${location.host}/socket`,
        ["sketerm-viewer.v1", location.hash.slice(1)]);
      socket.onopen = () =>
        socket.send(JSON.stringify({ type: "key", action: "down", key: "a", modifiers: [] }));
      socket.onclose = (event) => closed(event.reason) })"""
    async with browser.open_page(site.add("/", RECORDER), viewport=SMALL) as page:
        async with (
            page.viewer(interactive=False) as viewer,
            person_at(browser, viewer.url) as person,
        ):
            await person.click(20, 20)
            assert await person.window.evaluate(send) == "This viewer takes no input."
            await person.sees(says("state", "view only"))
        assert await page.evaluate("seen") == []


async def test_a_browser_needs_the_token_and_the_viewers_own_origin(browser, site):
    connect = """(port, token) => new Promise((end) => {
      const socket = new WebSocket(`ws://127.0.0.1:${port}/socket`, ["sketerm-viewer.v1", token]);
      socket.onopen = () => end("open"); socket.onerror = () => end("refused") })"""
    async with browser.open_page(site.add("/", BOX)) as page, page.viewer() as viewer:
        base, token = viewer.url.split("#")
        assert token not in repr(viewer)
        assert await page.evaluate(connect, viewer.port, token) == "refused"
        async with browser.open_page(f"{base}#wrong") as window:
            await until(window, says("problem", "Cannot connect"))
            assert await window.evaluate(connect, viewer.port, token) == "open"


async def test_bad_requests_are_refused_and_the_port_closes_with_the_block(scripted_browser):
    page = await scripted_browser.new_page()
    async with page.viewer() as viewer, httpx.AsyncClient(trust_env=False) as client:
        base = viewer.url.partition("#")[0]
        for garbage in (b"\xff\0\r\n\r\n", b"GET / HTTP/1.1\r\nHost: " + b"a" * 200_000):
            async with await anyio.connect_tcp("127.0.0.1", viewer.port) as connection:
                with contextlib.suppress(anyio.BrokenResourceError):
                    await connection.send(garbage)
                    assert [chunk async for chunk in connection] == []
        assert (await client.get(base, headers={"Host": "rebound.test"})).status_code == 403
        assert (await client.get(base + "viewer.py")).status_code == 404
        assert (await client.post(base)).status_code == 405
        policy = (await client.get(base)).headers["Content-Security-Policy"]
        assert "frame-ancestors 'none'" in policy
        for options, error in [
            ({}, ConflictError),
            ({"port": viewer.port}, IOFailedError),
            ({"port": 65536}, InvalidArgsError),
        ]:
            with pytest.raises(error):
                async with page.viewer(**options):
                    pass
    socket.create_server(("127.0.0.1", viewer.port)).close()
    async with page.stream() as stream:
        await anext(stream.frames())


async def test_the_view_command_prints_a_link_and_ends_on_ctrl_c(browser, site):
    url = site.add("/", BOX)
    async with started("view", url, "--viewport", "400x300") as child:
        link = await child.wait_for_stdout("http://127.0.0.1:")
        await child.wait_for_stderr(f"ssh -L {urlsplit(link).port}:")
        async with person_at(browser, link) as person:
            await person.sees(shows(255, 0, 0))
            await person.click(110, 60)
            await person.sees(shows(0, 128, 0))
            child.send_signal(signal.SIGINT)
            await person.sees(says("state", "Disconnected"))
        finished = await child.finished()
    assert (finished.status, finished.stdout) == (130, link + "\n")
    assert "Traceback" not in finished.stderr
