"""The rest of the page API, against Playwright on one Chromium. Every result is checked."""

import argparse
import json
import statistics
import tempfile
from functools import partial
from pathlib import Path

from measuring import alternate, chromium, median_ms, options_unless_a_side, print_table, spread
from pages import site
from sides import SIDES

OURS, PEER = "sketerm-async", "Playwright"
FETCHES = """(count) => Promise.all(Array.from({length: count},
    (_, n) => fetch(`/script/${n}`).then((response) => response.text())))"""
CALLS = """async (count) => {
    let total = 0;
    for (let n = 0; n < count; n++) total += await double(1);
    return total;
}"""
FEATURES, CONTEXTS = {}, []


def feature(label, path="/controls/1", count=9):
    """Register `work(page, is_ours, base)`, to be timed `count` times on the page at `path`."""
    return lambda work: FEATURES.setdefault(label, (path, count, work))


@feature("Fill a field")
async def fill(page, is_ours, base):
    await page.get_by_label("City").fill("Oslo")


@feature("Type 100 characters")
async def type_text(page, is_ours, base):
    field = page.locator("#name")
    await (field.type if is_ours else field.press_sequentially)("0123456789" * 10)


@feature("Check and uncheck")
async def check(page, is_ours, base):
    await page.locator("#agree").check()
    await page.locator("#agree").uncheck()


@feature("Select an option")
async def select(page, is_ours, base):
    field = page.locator("#choice")
    await (field.select if is_ours else field.select_option)(label="Choice 20")


@feature("Upload a file")
async def upload(page, is_ours, base):
    field = page.locator("#file")
    await (field.upload if is_ours else field.set_input_files)(__file__)


@feature("Click in a frame")
async def frame(page, is_ours, base):
    await (page.locator if is_ours else page.frame_locator)("iframe").get_by_role("button").click()


@feature("Evaluate on an element", count=99)
async def on_element(page, is_ours, base):
    assert await page.locator("#ask").evaluate("(el) => el.id") == "ask"


@feature("An element's text", count=99)
async def text(page, is_ours, base):
    assert await page.locator("#ask").text_content() == "Ask"


@feature("The texts of 2,000 links", "/links/1")
async def texts(page, is_ours, base):
    links = page.get_by_role("link")
    assert len(await (links.texts if is_ours else links.all_inner_texts)()) == 2000


@feature("Find one of 20,000 links by its text", "/links/1/10", 3)
async def by_text(page, is_ours, base):
    assert await page.get_by_text("Item 19999").count() == 1


@feature("The HTML of 20,000 links", "/links/1/10")
async def html(page, is_ours, base):
    assert "Item 19999" in await (page.html if is_ours else page.content)()


@feature("Click, and read the response")
async def response(page, is_ours, base):
    async with page.expect_response("**/script/answer") as pending:
        await page.locator("#ask").click()
    assert "append" in await (pending if is_ours else await pending.value).text()


@feature("Click, and accept a dialog")
async def dialog(page, is_ours, base):
    if is_ours:
        async with page.expect_dialog():
            await page.locator("#sure").click()
    else:
        page.once("dialog", lambda dialog: dialog.accept())
        await page.locator("#sure").click()
    assert await page.evaluate("sure.title") == "true"


@feature("Click, and close the popup")
async def popup(page, is_ours, base):
    async with page.expect_popup() as pending:
        await page.locator("#popup").click()
    opened = pending.value if is_ours else await pending.value
    assert await opened.locator("h1").text_content() == "Counter"
    await (opened.aclose if is_ours else opened.close)()


@feature("Click, and save the download")
async def download(page, is_ours, base):
    async with page.expect_download() as pending:
        await page.locator("#file-link").click()
    with tempfile.TemporaryDirectory() as folder:
        save = pending.value.save if is_ours else (await pending.value).save_as
        await save(path := Path(folder, "story.html"))
        assert "Story 1" in path.read_text("utf-8")


@feature("Answer 100 intercepted requests", count=3)
async def intercept(page, is_ours, base):
    async def answer(request):
        await request.fulfill(body="mocked")

    if is_ours:
        async with page.intercept("**/script/*", answer):
            bodies = await page.evaluate(FETCHES, 100)
    else:
        await page.route("**/script/*", answer)
        bodies = await page.evaluate(FETCHES, 100)
        await page.unroute("**/script/*")
    assert bodies == ["mocked"] * 100


@feature("100 calls of an exposed function", count=3)
async def expose(page, is_ours, base):
    if is_ours:
        async with page.expose_function("double", lambda value: 2 * value):
            assert await page.evaluate(CALLS, 100) == 200
    else:
        if not await page.evaluate("'double' in window"):
            await page.expose_function("double", lambda value: 2 * value)
        assert await page.evaluate(CALLS, 100) == 200


@feature("An HTTP request with the page's cookies", count=29)
async def request(page, is_ours, base):
    assert (await page.request.get(f"{base}/news/1")).status == 200


@feature("The same from a context", count=29)
async def context_request(page, is_ours, base):
    if is_ours and not CONTEXTS:
        CONTEXTS.append(await page.browser.new_context())
    context = CONTEXTS[0] if is_ours else page.context
    assert (await context.request.get(f"{base}/news/1")).status == 200


@feature("Set 100 cookies, and save the state")
async def state(page, is_ours, base):
    jar = page if is_ours else page.context
    await jar.add_cookies([{"name": f"c{n}", "value": "1", "url": base} for n in range(100)])
    assert len((await jar.storage_state())["cookies"]) == 100
    await jar.clear_cookies()


@feature("A full-page screenshot", "/news/1", 5)
async def screenshot(page, is_ours, base):
    picture = await page.screenshot(full_page=True)
    assert (picture.data if is_ours else picture).startswith(b"\x89PNG")


@feature("A PDF", "/news/1", 5)
async def pdf(page, is_ours, base):
    with tempfile.TemporaryDirectory() as folder:
        await page.pdf(path=(path := Path(folder, "story.pdf")))
        assert path.read_bytes().startswith(b"%PDF")


@feature("A new context with one page")
async def context(page, is_ours, base):
    if is_ours:
        async with page.browser.open_context() as fresh:
            assert (await fresh.new_page(f"{base}/form/1")).title == "form 1"
    else:
        async with await page.context.browser.new_context() as fresh:
            assert (await (await fresh.new_page()).goto(f"{base}/form/1")).ok


async def run_side(name, base, executable, flags, wanted):
    side, results = SIDES[name](executable, flags), {}
    async with side.launch():
        for label in wanted:
            path, count, work = FEATURES[label]
            page = await side.open(base + path)
            results[label] = await median_ms(partial(work, page, name == OURS, base), count)
            await side.close(page)
    return results


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--only", default="", help="a word of the features' names")
    options = options_unless_a_side(parser, run_side)
    wanted = [label for label in FEATURES if options.only in label]
    with site() as base:
        job = json.dumps([base, *chromium(), wanted])
        results = alternate(__file__, [OURS, PEER], options.rounds, job)
    rows = []
    for label, runs in results.items():
        share = statistics.median(runs[OURS]) / statistics.median(runs[PEER])
        rows.append([label, spread(runs[OURS]), spread(runs[PEER]), f"{share:.2f}"])
    print_table(["Work, in ms", OURS, PEER, f"Ours of {PEER}"], rows)


if __name__ == "__main__":
    main()
