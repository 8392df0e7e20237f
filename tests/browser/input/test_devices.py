"""Raw input, and the viewport of an open page."""

import pytest

from sketerm_async import InvalidArgsError, KeyEvent, PointerEvent, TextEvent, UnavailableError

PAD = """<!doctype html><input style="position:fixed;left:0;top:0;width:100px;height:40px"><script>
const log = [];
for (const type of ["mousedown", "mouseup"]) {
  addEventListener(type, (e) => log.push([type, e.clientX, e.clientY, e.shiftKey, e.isTrusted]));
}</script>"""


async def test_the_mouse_carries_a_held_modifier(any_browser, site):
    page = await any_browser.new_page(site.add("/", PAD))
    await page.mouse.move(200, 100)
    await page.keyboard.down("Shift")
    await page.mouse.down()
    await page.keyboard.up("Shift")
    await page.mouse.move(300, 150, steps=4)
    await page.mouse.up()
    assert await page.evaluate("log") == [
        ["mousedown", 200, 100, True, True],
        ["mouseup", 300, 150, False, True],
    ]


async def test_a_batch_arrives_whole_or_not_at_all(any_browser, site):
    page = await any_browser.new_page(site.add("/", PAD))
    click = [PointerEvent(action=action, x=20, y=20) for action in ("down", "up")]
    for bad in ([*click, "Enter"], click * 33, []):
        with pytest.raises(InvalidArgsError):
            await page.send_input(bad)
    assert await page.evaluate("log") == []
    assert await page.send_input([*click, TextEvent(text="né"), KeyEvent(key="!")]) == 5
    assert await page.locator("input").value() == "né!"


async def test_resizing_and_the_colour_scheme(any_browser, wire, site):
    page = await any_browser.new_page(site.add("/", PAD), color_scheme="dark")
    field = (await page.snapshot()).find(role="textbox")
    assert await page.resize(500, 400) == (500, 400)
    state = "[innerWidth, innerHeight, matchMedia('(prefers-color-scheme: dark)').matches]"
    assert await page.evaluate(state) == [500, 400, True]
    await page.click(field)
    if wire == "engine":
        await page.emulate_media(color_scheme="light")
        assert await page.evaluate(state) == [500, 400, False]
    else:
        with pytest.raises(UnavailableError):
            await page.emulate_media(color_scheme="light")
