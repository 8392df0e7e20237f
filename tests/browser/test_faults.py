"""Things that die or freeze under a running browser."""

import os
import signal

import anyio
import pytest

from sketerm_async import (
    BrowserExitedError,
    PageClosedError,
    PageCrashedError,
    ServerExitedError,
    SketermTimeoutError,
    UnansweredCallError,
    open_browser,
)
from tests.leaks import Baseline, chromium_processes, eventually, running, runtime_dir, tree

HANG = "fetch('/begun'), new Promise(() => {})"
SPIN = """<script>
onload = () => setInterval(() => { navigator.sendBeacon('/spins'); for (;;); })
</script>"""


async def fails_when(page, site, error, fault):
    """Let `fault` strike during an evaluation, which must raise `error`."""

    async def strike():
        await site.requested("/begun")
        fault()

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(strike)
        with pytest.raises(error) as raised:
            await page.evaluate(HANG, timeout=600)
    return raised.value


def kill(processes):
    for process in processes:
        process.kill()


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
async def test_the_engine_is_killed(site, number):
    baseline = Baseline()
    async with open_browser() as browser, browser.open_page(site.add("/", "x")) as page:
        processes, folder = tree(browser.pid), runtime_dir(browser.pid)
        error = await fails_when(
            page, site, ServerExitedError, lambda: os.kill(browser.pid, number)
        )
        assert error.returncode == (-9 if number == signal.SIGKILL else 0)
        with pytest.raises(ServerExitedError):
            await browser.new_page()
    assert running(processes) == []
    assert not folder.exists()
    await baseline.assert_restored()


async def test_the_engine_is_frozen():
    async with open_browser(close_timeout=0.2) as browser:
        page = await browser.new_page()
        processes, folder = tree(browser.pid), runtime_dir(browser.pid)
        os.kill(browser.pid, signal.SIGSTOP)
        with pytest.raises(UnansweredCallError):
            await page.evaluate("1", timeout=0.01)
    assert running(processes) == []
    assert not folder.exists()


async def test_chromium_is_killed_and_replaced(site):
    url = site.add("/", "x")
    async with open_browser() as browser:
        page, idle = await browser.new_page(url), await browser.new_page(url)
        old = tree(browser.pid)[1:]
        main = chromium_processes(browser.pid, None)
        await fails_when(page, site, BrowserExitedError, lambda: kill(main))
        assert await browser.pages() == []
        with pytest.raises(BrowserExitedError):
            await idle.evaluate("1")
        async with browser.open_page(url) as fresh:
            assert fresh.navigation.ok
        await eventually(lambda: not any(process.is_running() for process in old))


async def test_chromium_is_frozen(site):
    async with open_browser() as browser, browser.open_page() as page:
        processes = tree(browser.pid)
        chromium_processes(browser.pid, None)[0].suspend()
        for call in (page.evaluate("1", timeout=0.1), browser.new_page(timeout=0.1)):
            with pytest.raises(SketermTimeoutError):
                await call
    assert running(processes) == []


async def test_s12_a_renderer_is_killed(site):
    url = site.add("/", "x")
    async with open_browser() as browser:
        page = await browser.new_page(url)
        renderers = chromium_processes(browser.pid, "renderer")
        await fails_when(page, site, PageCrashedError, lambda: kill(renderers))
        for call in (page.evaluate("1"), page.goto(url), page.reload()):
            with pytest.raises(PageCrashedError):
                await call
        await page.aclose()
        assert await (await browser.new_page(url)).evaluate("1") == 1


async def test_a_crashed_page_closes_though_the_engine_has_just_closed_it(site):
    async with open_browser() as browser:
        page = await browser.new_page(site.add("/", "x"))
        renderers = chromium_processes(browser.pid, "renderer")
        await fails_when(page, site, PageCrashedError, lambda: kill(renderers))
        (main,) = chromium_processes(browser.pid, None)
        main.kill()
        # This holds the loop, so the close is sent before the news of the page's end is read.
        main.wait(30)
        assert (await page.aclose()).already_gone


async def test_s14_a_spinning_page_times_out_alone_and_closes(any_browser, site):
    calm = await any_browser.new_page(site.add("/", "x"))
    page = await any_browser.new_page(site.add("/spin", SPIN))
    await site.requested("/spins")
    with pytest.raises(SketermTimeoutError):
        await page.evaluate("1", timeout=0.2)
    assert await calm.evaluate("1") == 1
    assert (await calm.reload()).settled
    await page.aclose()
    assert await any_browser.pages() == [calm]


async def test_goto_leaves_a_spinning_page(browser, site):
    page = await browser.new_page(site.add("/spin", SPIN))
    await site.requested("/spins")
    navigation = await page.goto(site.add("/", "<script>document.title = 'Calm'</script>"))
    assert (navigation.ok, navigation.settled, page.title) == (True, True, "Calm")


async def test_a_page_that_closes_itself(any_browser, site):
    opener = await any_browser.new_page(site.add("/", "x"))
    await opener.evaluate("void (window.popup = open('/'))")
    _, popup = await any_browser.pages()
    await opener.evaluate("popup.close()")
    with pytest.raises(PageClosedError):
        await popup.evaluate("new Promise(() => {})")
    assert await any_browser.pages() == [opener]


async def test_a_crash_or_a_spinning_frame_stays_with_its_page(site):
    url, far = site.add("/", "x"), site.url(host="localhost")
    site.add("/spin", SPIN)
    async with open_browser() as browser:
        doomed = await browser.new_page(url)
        renderers = chromium_processes(browser.pid, "renderer")
        calm = await browser.new_page(far)
        twin = await browser.new_page(url)
        await browser.new_page(site.add("/framing", f"<iframe src={far}spin></iframe>"))
        await site.requested("/spins")
        await fails_when(doomed, site, PageCrashedError, lambda: kill(renderers))
        for page in (calm, twin):
            assert (await page.reload()).settled
            assert await page.evaluate("1") == 1
