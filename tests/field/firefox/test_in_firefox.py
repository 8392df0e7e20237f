"""The viewer's main paths, with Firefox as the person's browser."""

import contextlib
import re
import subprocess

import anyio
import httpx
import pytest

from tests.browser.stream.test_streams import SMALL, until
from tests.browser.viewer.test_signing_in import AT, holds
from tests.field.installs import conda_bin

ELEMENT = "element-6066-11e4-a52e-4f735466cecf"
ENTER, CONTROL = "\ue007", "\ue009"


class Firefox:
    """Over WebDriver, whose input is trusted."""

    def __init__(self, client):
        self.client = client

    async def post(self, path, **body):
        reply = await self.client.post(path, json=body)
        assert reply.is_success, reply.text
        return reply.json()["value"]

    async def run(self, expression):
        return await self.post("execute/sync", script=f"return {expression}", args=[])

    async def sees(self, expression):
        while not await self.run(expression):
            await anyio.sleep(0.05)

    async def on(self, selector, action, **body):
        found = await self.post("element", using="css selector", value=selector)
        await self.post(f"element/{found[ELEMENT]}/{action}", **body)

    async def click(self, x, y):
        box = await self.run("document.querySelector('canvas').getBoundingClientRect()")
        move = {"type": "pointerMove", "x": round(box["x"] + x), "y": round(box["y"] + y)}
        steps = [move, *({"type": f"pointer{way}", "button": 0} for way in ("Down", "Up"))]
        await self.post("actions", actions=[{"type": "pointer", "id": "mouse", "actions": steps}])

    async def type(self, text, held=""):
        edges = [("Down", key) for key in held]
        edges += [(way, key) for key in text for way in ("Down", "Up")]
        edges += [("Up", key) for key in held]
        steps = [{"type": f"key{way}", "value": key} for way, key in edges]
        await self.post("actions", actions=[{"type": "key", "id": "keys", "actions": steps}])


@pytest.fixture
async def firefox(tmp_path, other_site):
    programs, log = conda_bin("firefox"), tmp_path / "log"
    command = [
        programs / "geckodriver",
        "--port=0",
        "--websocket-port=0",
        f"--profile-root={tmp_path}",
    ]
    prefs = {"browser.download.folderList": 2, "browser.download.dir": str(tmp_path)}
    prefs["browser.download.alwaysOpenPanel"] = False
    options = {
        "binary": str(programs / "FirefoxApp/firefox"),
        "args": ["-headless"],
        "prefs": prefs,
    }
    # Whatever Firefox asks for by itself goes to a server of ours.
    own = f"{other_site.host}:{other_site.port}"
    proxy = {"proxyType": "manual", "httpProxy": own, "sslProxy": own}
    wanted = {"alwaysMatch": {"moz:firefoxOptions": options, "proxy": proxy}}
    env = {"HOME": str(tmp_path), "LD_LIBRARY_PATH": str(programs.parent / "lib")}
    async with contextlib.AsyncExitStack() as stack:
        output = stack.enter_context(log.open("w"))
        driver = stack.enter_context(
            subprocess.Popen(command, stdout=output, stderr=output, env=env)
        )
        stack.callback(driver.terminate)
        while not (found := re.search(r"Listening on (\S+)", log.read_text())):
            assert driver.poll() is None, log.read_text()
            await anyio.sleep(0.05)
        client = httpx.AsyncClient(base_url=f"http://{found[1]}", timeout=100, trust_env=False)
        firefox = Firefox(await stack.enter_async_context(client))
        started = await firefox.post("session", capabilities=wanted)
        client.base_url = session = f"http://{found[1]}/session/{started['sessionId']}"
        stack.push_async_callback(client.delete, session)
        yield firefox


async def test_a_person_signs_in_copies_answers_and_passes_files(browser, site, firefox, tmp_path):
    site.add("/file", b"codes", headers={"Content-Disposition": "attachment; filename=codes.txt"})
    site.add("/in", f"<title>In</title><a href=/file {AT.format(10)}>Codes</a>")
    form = f"""<form method=post action=/in onsubmit="return confirm('Sure?')">
    <input name=user {AT.format(10)}><input name=again {AT.format(50)}>
    <select name=land {AT.format(90)}><option>France
    <option>United Arab Emirates<option>United Kingdom
    </select><input type=file id=cv {AT.format(130)}><button {AT.format(170)}>Go</button></form>"""
    (tmp_path / "cv.txt").write_text("Ann")
    async with (
        browser.open_page(site.add("/", form), viewport=SMALL) as page,
        page.viewer() as viewer,
    ):
        await firefox.post("url", url=viewer.url)
        await firefox.sees("document.querySelector('canvas').width")
        await firefox.click(20, 25)
        await firefox.type("Zoë 1")
        await firefox.type("ac", held=CONTROL)
        await firefox.click(20, 65)
        await firefox.type("v", held=CONTROL)
        await firefox.click(20, 105)
        await until(page, "document.activeElement.localName == 'option'")
        await firefox.type(f"United K{ENTER}")
        await firefox.click(20, 140)
        await firefox.sees("document.getElementById('files').multiple === false && !choose.hidden")
        await firefox.on("#files", "value", text=str(tmp_path / "cv.txt"))
        await until(page, "cv.files[0]?.name == 'cv.txt'")
        await firefox.click(20, 185)
        await firefox.sees("document.getElementById('dialog').open")
        await firefox.on("#accept", "click")
        await holds(page, "In")
        await page.wait_for(state="load")
        await firefox.click(20, 25)
        while not ((saved := tmp_path / "codes.txt").exists() and saved.read_bytes()):
            await anyio.sleep(0.05)
    assert (
        site.requests_to("/in")[0].body == b"user=Zo%C3%AB+1&again=Zo%C3%AB+1&land=United+Kingdom"
    )
    assert saved.read_bytes() == b"codes"
