"""What a test can ask of the scripted server, seen through the real client."""

import datetime
import math

import anyio
import pytest
import trio
import trio.testing

from sketerm_async import (
    FailedError,
    InvalidArgsError,
    PageClosedError,
    RefusedError,
    ServerExitedError,
    SketermTimeoutError,
    StaleRefError,
    UnansweredCallError,
)
from sketerm_async.testing import ScriptedSketerm


@pytest.fixture(params=[True, False], ids=["concurrent", "serial"])
def server(request):
    return ScriptedSketerm(concurrent=request.param)


def on_virtual_clock(work):
    return trio.run(work, clock=trio.testing.MockClock(autojump_threshold=0))


async def test_a_session_is_recorded_and_leaves_no_tab(server):
    async with server.connect() as browser, browser.open_page(server.url) as page:
        await page.goto("https://example.test/next")
        assert list(server.tabs) == [page.handle]
    assert not server.tabs
    (call,) = server.calls_to("web_navigate")
    assert (call.arguments["url"], call.state) == ("https://example.test/next", "answered")


async def test_landing_elsewhere_with_a_status(server):
    server.add_redirect("https://a.test/", "/limit")
    server.add_page("https://a.test/limit", "<title>Slow down</title>", status=429)
    async with server.connect() as browser, browser.open_page("https://a.test/") as page:
        assert (page.url, page.title) == ("https://a.test/limit", "Slow down")
        assert (page.navigation.status, page.navigation.ok) == (429, False)


@pytest.mark.parametrize(
    "value",
    [
        None,
        list(range(30_000)),
        '"é😀\n\x01' * 40_000,
        {"__kind": "mine", "far": [math.inf]},
        datetime.datetime(2020, 1, 2, tzinfo=datetime.UTC),
    ],
    ids=lambda value: type(value).__name__,
)
async def test_a_scripted_value_arrives_whole(server, value):
    server.on_eval("data", value)
    async with server.connect() as browser, browser.open_page(server.url) as page:
        assert await page.evaluate("window.data") == value


async def test_a_scripted_function_gets_the_arguments_and_can_throw(server):
    server.on_eval("divide", lambda a, b: a / b)
    async with server.connect() as browser, browser.open_page(server.url) as page:
        assert await page.evaluate("(a, b) =>\n divide(a, b)", 6, 3) == 2
        with pytest.raises(FailedError, match="ZeroDivisionError"):
            await page.evaluate("divide", 1, 0)
        with pytest.raises(FailedError, match="on_eval"):
            await page.evaluate("unscripted()")


@pytest.mark.parametrize("kind", [RefusedError, StaleRefError, SketermTimeoutError])
async def test_a_scripted_error_keeps_its_type_and_is_used_once(server, kind):
    server.fail("web_navigate", kind("no"))
    async with server.connect() as browser, browser.open_page(server.url) as page:
        with pytest.raises(kind, match="no"):
            await page.reload()
        assert (await page.reload()).ok


async def test_a_scripted_answer_is_laid_over_the_usual_one(server):
    server.answer("web_navigate", {"title": "Mine"}, where={"action": "reload"})
    async with server.connect() as browser, browser.open_page(server.url) as page:
        await page.goto(server.url)
        assert page.title != "Mine"
        await page.reload()
        assert page.title == "Mine"


async def test_arguments_that_the_schema_rejects(server):
    async with server.connect() as browser:
        with pytest.raises(InvalidArgsError, match="width"):
            await browser.session.call("web_open", {"width": "wide"})
    assert not server.tabs


async def test_a_crash_fails_pending_and_later_calls(server):
    stall = server.stall("web_navigate")

    async def crash():
        await stall.wait()
        server.crash(returncode=3, stderr=["out of memory"])

    async with server.connect() as browser, anyio.create_task_group() as tasks:
        page = await browser.new_page(server.url)
        tasks.start_soon(crash)
        for call in (page.reload, browser.new_page):
            with pytest.raises(ServerExitedError) as caught:
                await call()
            assert (caught.value.returncode, caught.value.stderr_tail) == (3, ("out of memory",))


async def test_an_expired_tab_is_a_closed_page(server):
    async with server.connect() as browser, browser.open_page(server.url) as page:
        server.tabs[page.handle].expire()
        with pytest.raises(PageClosedError):
            await page.reload()


async def test_the_blocks_own_error_comes_out_as_itself(server):
    with pytest.raises(KeyError):
        async with server.connect():
            raise KeyError


def test_delays_and_slow_loads_follow_the_virtual_clock(server):
    server.add_page("https://slow.test/", "<title>Slow</title>", delay=100)
    server.delay("web_navigate", 20)

    async def work():
        async with server.connect() as browser:
            page = await browser.new_page("https://slow.test/", timeout=110)
            assert (page.title, trio.current_time()) == ("Slow", 100)
            await page.goto(server.url)
            assert trio.current_time() == 120

    on_virtual_clock(work)


def test_a_stalled_call_goes_unanswered_on_the_virtual_clock(server):
    server.stall("web_navigate")

    async def work():
        async with server.connect() as browser:
            page = await browser.new_page(server.url)
            with pytest.raises(UnansweredCallError):
                await page.reload(timeout=100)
            assert trio.current_time() >= 100

    on_virtual_clock(work)


async def test_a_route_s_exit_can_be_given():
    server = ScriptedSketerm()
    server.add_route_exit("tor", "socks5h://127.0.0.1:9150")
    async with server.connect() as browser:
        assert (await browser.route_exit("tor")).proxy == "socks5h://127.0.0.1:9150"


async def test_frames_can_have_another_size_than_the_viewport():
    server = ScriptedSketerm()
    server.set_frame_size(1280, 960)
    async with server.connect() as browser, browser.open_page(viewport=(640, 480)) as page:
        picture, frame = await page.screenshot(), await page.poll_frame()
        assert (picture.width, picture.height, frame.viewport) == (1280, 960, (640, 480))
        async with page.stream() as stream:
            assert (await anext(stream.frames())).to_image().size == (1280, 960)
