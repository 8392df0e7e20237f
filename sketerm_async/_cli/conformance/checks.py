"""A check for each feature of Sketerm's wire. Its docstring is its name in the report."""

import hashlib
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import NamedTuple

import anyio

from ... import (
    Browser,
    CaptureFilter,
    FailedError,
    NetworkPolicy,
    PageClosedError,
    SketermError,
    SketermTimeoutError,
    StaleRefError,
)
from .site import FILE, LONG, PROSE


class Trial(NamedTuple):
    """`origin` serves the pages of `site.py`, and `folder` is for files."""

    browser: Browser
    origin: str
    folder: Path


class Deviation(Exception):
    pass


Check = Callable[[Trial], Awaitable[None]]
CHECKS: list[Check] = []


def check(function: Check) -> Check:
    CHECKS.append(function)
    return function


def same(what: str, got: object, expected: object) -> None:
    if got != expected:
        raise Deviation(f"{what}: expected {expected!r:.200}, got {got!r:.200}")


async def raises(what: str, kind: type[SketermError], call: Awaitable[object]) -> None:
    try:
        await call
    except kind:
        return
    raise Deviation(f"{what}: expected {kind.__name__}, got no error")


@check
async def _opening(trial: Trial) -> None:
    """Open and close"""
    page = await trial.browser.new_page(f"{trial.origin}/", snapshot=True)
    same("the title", page.title, "Harbour")
    same("the status", page.navigation.status, 200)
    first = page.first_snapshot
    same("the first snapshot", first is not None and "Harbour news" in first.text, True)
    same("whether it is listed", page in await trial.browser.pages(), True)
    await page.aclose()
    same("whether it is listed once closed", page in await trial.browser.pages(), False)
    await raises("a call once closed", PageClosedError, page.reload())


@check
async def _loads(trial: Trial) -> None:
    """Loads"""
    async with trial.browser.open_page() as page:
        load = await page.goto(f"{trial.origin}/hop")
        same("a redirect", (load.url, len(load.redirects)), (f"{trial.origin}/done", 1))
        load = await page.goto(f"{trial.origin}/absent")
        same("a missing page", (load.outcome, load.status), ("http_error", 404))
        same("a dropped load", (await page.goto(f"{trial.origin}/drop")).outcome, "network_error")


@check
async def _history(trial: Trial) -> None:
    """History"""
    async with trial.browser.open_page(f"{trial.origin}/") as page:
        await page.goto(f"{trial.origin}/done")
        for step, title in ((page.back, "Harbour"), (page.forward, "Done"), (page.reload, "Done")):
            await step()
            same(f"the title after {step.__name__}", page.title, title)


@check
async def _reading(trial: Trial) -> None:
    """Reading"""
    async with trial.browser.open_page(f"{trial.origin}/") as page:
        text = (await page.read()).text
        same("the main content", (PROSE in text, "Größe 漢字" in text), (True, True))
        same("an element's HTML", await page.html(selector="h1"), "<h1>Harbour news</h1>")
        same("the links", [link.url for link in await page.links()], [f"{trial.origin}/form"])


@check
async def _snapshots(trial: Trial) -> None:
    """Snapshots"""
    async with trial.browser.open_page(f"{trial.origin}/many") as page:
        same("the links in a long tree", len((await page.snapshot()).find_all(role="link")), 1500)
        same("an empty delta", (await page.snapshot(delta=True)).nodes, ())
        found = (await page.query("number 1499"))[-1]
        await page.goto(f"{trial.origin}/long")
        await raises("an old ref", StaleRefError, page.expand(found))
        cut = (await page.snapshot(detail="short")).find("word")
        same("a node's whole text", await page.expand(cut), f"{LONG}end")


@check
async def _refs(trial: Trial) -> None:
    """Actions on refs"""
    async with trial.browser.open_page(f"{trial.origin}/form") as page:
        tree = await page.snapshot()
        await page.fill(tree.find("Name", role="textbox"), "Ann")
        await page.fill(tree.find("Password", role="textbox"), "not shown")
        values = [field.value for field in await page.form_fields()][:2]
        same("the fields' values", values, ["Ann", "(9 chars)"])
        await page.click(tree.find("Send", role="button"))
        same("where the form led", page.url, f"{trial.origin}/done?name=Ann&size=Small")


@check
async def _locators(trial: Trial) -> None:
    """Locators, keys"""
    async with trial.browser.open_page(f"{trial.origin}/form") as page:
        await page.get_by_label("Size").select("Large")
        await page.get_by_label("Gift").check()
        await page.get_by_label("Name").type("Bo")
        await page.press("Enter")
        same("where the form led", page.url, f"{trial.origin}/done?name=Bo&size=Large&gift=on")


@check
async def _popups(trial: Trial) -> None:
    """Popups"""
    async with trial.browser.open_page(f"{trial.origin}/form") as page:
        async with page.expect_popup() as popup:
            await page.get_by_role("link", name="Help").click()
        async with popup.value as opened:
            same("the popup's title", opened.title, "Harbour")


@check
async def _raw_input(trial: Trial) -> None:
    """Mouse, scrolling"""
    async with trial.browser.open_page(f"{trial.origin}/scripted") as page:
        await page.mouse.click(30, 40)
        await page.wait_for(title="30,40")
        same("the viewport", await page.resize(640, 480), (640, 480))
        await page.goto(f"{trial.origin}/long")
        position = await page.scroll(to="bottom")
        same("the bottom", (position.y > 4000, position.y), (True, position.max_y))


@check
async def _scripts(trial: Trial) -> None:
    """Scripts"""
    async with trial.browser.open_page() as page:
        same("arguments", await page.evaluate("async (a, b) => [a + b]", "é", "😀"), ["é😀"])
        many = await page.evaluate("Array.from({length: 50000}, (_, n) => ({n}))")
        same("a large value", (len(many), many[-1]), (50000, {"n": 49999}))
        await raises("a script that throws", FailedError, page.evaluate("null.property"))


@check
async def _waits(trial: Trial) -> None:
    """Waits"""
    async with trial.browser.open_page(f"{trial.origin}/scripted") as page:
        await page.wait_for(text="Late")
        await page.wait_for(state="network_idle")
        absent = page.wait_for(selector="table", timeout=0.3)
        await raises("a wait in vain", SketermTimeoutError, absent)
        with anyio.move_on_after(0.2):
            await page.wait_for(selector="table", timeout=2)
        same("a call after a cancelled one", await page.evaluate("6 * 7"), 42)


@check
async def _logs(trial: Trial) -> None:
    """Logs, inspection"""
    async with trial.browser.open_page(f"{trial.origin}/scripted") as page:
        logged = [(each.level, each.text) for each in await page.console()]
        same("the console", ("warn", "a warning") in logged, True)
        request = (await page.network()).requests[0]
        same("the first request", (request.url, request.status), (page.url, 200))
        await page.goto(f"{trial.origin}/form")
        same("a control", "Send" in [each.name for each in (await page.inspect()).controls], True)


@check
async def _pictures(trial: Trial) -> None:
    """Pictures, PDF"""
    async with trial.browser.open_page(f"{trial.origin}/", viewport=(640, 480)) as page:
        picture, frame = await page.screenshot(), await page.poll_frame(timeout=5)
        same("a screenshot's size", (picture.width, picture.height), (640, 480))
        same("a polled frame's viewport", frame and frame.viewport, (640, 480))
        printed = await page.pdf(trial.folder / "page.pdf")
        same("a PDF's start", (await anyio.Path(printed.path).read_bytes())[:5], b"%PDF-")


@check
async def _streams(trial: Trial) -> None:
    """Streams"""
    page = await trial.browser.new_page(f"{trial.origin}/scripted", viewport=(640, 480))
    async with page, page.stream() as stream:
        async for frame in stream.frames():
            if frame.to_image().convert("RGB").getpixel((600, 400)) == (255, 0, 0):
                break
        await stream.click(50, 60)
        await page.wait_for(title="50,60")


@check
async def _files(trial: Trial) -> None:
    """Files"""
    async with trial.browser.open_page(f"{trial.origin}/form") as page:
        download = await page.download(f"{trial.origin}/file", trial.folder / "file.bin")
        same("a download's digest", download.sha256, hashlib.sha256(FILE).hexdigest())
        await page.get_by_label("Photo").upload(download.path)
        size = await page.evaluate("document.querySelector('[type=file]').files[0].size")
        same("an upload's size", size, len(FILE))


@check
async def _capture(trial: Trial) -> None:
    """Capture"""
    wanted = CaptureFilter(url_contains="/data")
    async with trial.browser.open_page(f"{trial.origin}/", capture=wanted) as page:
        async with page.expect_response(url_contains="/data") as response:
            await page.evaluate("fetch('/data').then((answer) => answer.text())")
        same("a captured body", await response.json(), {"answer": 42})
        await page.capture.clear()
        same("the exchanges once cleared", len((await page.capture.exchanges()).exchanges), 0)


@check
async def _policies(trial: Trial) -> None:
    """Policies"""
    policy = NetworkPolicy(allow_private_addresses=True)
    async with trial.browser.open_page(f"{trial.origin}/", policy=policy) as page:
        load = await page.goto(trial.origin.replace("127.0.0.1", "localhost"))
        same("another host", (load.outcome, load.blocked_reason), ("blocked", "top_host"))
        status = await page.policy.status()
        await page.policy.tighten(max_navigations=status.navigations + 1)
        same("the last load in the budget", (await page.goto(f"{trial.origin}/done")).ok, True)
        same("one past it", (await page.goto(f"{trial.origin}/form")).blocked_reason, "nav_cap")
    same("the direct route's exit", (await trial.browser.route_exit("direct")).proxy, None)


@check
async def _untrusted(trial: Trial) -> None:
    """Untrusted mode"""
    policy = NetworkPolicy(untrusted=True, allow_private_addresses=True)
    async with trial.browser.open_page(f"{trial.origin}/", policy=policy) as page:
        same(
            "the title, and the attestation", (page.title, page.policy.is_active), ("Harbour", True)
        )


@check
async def _profiles(trial: Trial) -> None:
    """Profiles"""
    browser, url, name = trial.browser, f"{trial.origin}/", "conformance-check"
    async with browser.open_page(url, profile=name) as page:
        await page.evaluate("document.cookie = 'kept=1; max-age=600'")
        await browser.profiles.save()
    async with browser.open_page(url, profile=name) as page:
        same("a profile's cookie", await page.evaluate("document.cookie"), "kept=1")
    async with browser.open_page(url, ephemeral=True) as page:
        same("an ephemeral page's cookies", await page.evaluate("document.cookie"), "")
    await browser.profiles.reset(name)
    same("the profiles", name in [each.name for each in await browser.profiles.list()], False)
