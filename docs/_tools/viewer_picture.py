"""Writes docs/pictures/viewer.png: the viewer in a real browser, with a name typed through it."""

import sys
from pathlib import Path

import anyio

from sketerm_async import open_browser

PAGE = """<title>Sign in</title><style>
body { margin: 0; font: 16px sans-serif; background: #eef2f7; color: #1c2430 }
form { width: 300px; margin: 50px auto; padding: 12px 32px 32px; background: white;
  border-radius: 12px }
input, button { box-sizing: border-box; width: 100%; margin: 6px 0 16px;
  padding: 9px; font: inherit }
button { margin: 0; border: 0; border-radius: 6px; background: #0f766e; color: white }
</style><form><h2>Sign in to Harbour Books</h2><label>Email <input autofocus></label>
<label>Password <input type=password></label><button>Sign in</button></form>"""
WAIT = "new Promise((done) => setTimeout(done, 1000))"


async def main(url):
    async with (
        open_browser() as browser,
        browser.open_page(url, viewport=(860, 420)) as page,
        page.viewer() as viewer,
        browser.open_page(viewer.url, viewport=(860, 466)) as window,
        anyio.create_task_group() as tasks,
    ):
        tasks.start_soon(viewer.wait_for_handback)
        while not await window.evaluate("document.querySelector('canvas').width"):
            await window.evaluate(WAIT)
        async with window.stream() as hands:
            await hands.click(430, 215)
            await hands.type("ada@example.com\tnot a password")
            while await page.evaluate("document.forms[0][1].value") != "not a password":
                await window.evaluate(WAIT)
            await window.evaluate(WAIT)
        Path(__file__).with_name("viewer.png").write_bytes((await window.screenshot()).data)
        await window.get_by_role("button", name="Hand back").click()


if __name__ == "__main__":
    sys.path.insert(0, str(Path(__file__).parents[2] / "examples"))
    from local_site import serve

    with serve({"/sign-in": PAGE}) as base:
        anyio.run(main, base.rstrip("/") + "/sign-in")
