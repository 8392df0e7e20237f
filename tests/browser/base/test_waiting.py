import typing

import anyio
import pytest

from sketerm_async import InvalidArgsError, PageClosedError, SketermTimeoutError, WaitUntil
from tests.loopback import Response


@pytest.mark.parametrize(
    ("condition", "change"),
    [
        ({"selector": "#done"}, "document.body.id = 'done'"),
        ({"text": "all DONE"}, "document.body.innerHTML = 'All <b>done</b>'"),
        ({"text": "Later"}, "document.querySelector('p').hidden = false"),
        ({"title": "Done"}, "document.title = 'All Done'"),
        ({"url": "/done"}, "history.pushState(0, '', '/done')"),
        ({"selector": "#next"}, "location = '/next'"),
    ],
)
async def test_a_wait_ends_when_its_condition_comes_true(any_browser, site, condition, change):
    site.add("/next", "<p id=next>")
    page = await any_browser.new_page(site.add("/", "<title>Busy</title><p hidden>Later</p>"))
    with pytest.raises(SketermTimeoutError, match=r"waited 0\.1 s for the"):
        await page.wait_for(**condition, timeout=0.1)

    await page.evaluate(f"void setTimeout(() => {{ {change} }}, 100)")
    await page.wait_for(**condition)

    assert page.title == "All Done" or "title" not in condition
    assert page.url.endswith("/done") or "url" not in condition


async def test_a_wait_sees_into_later_frames_and_shadow_roots(browser, site):
    gate = site.gate("/frame", "<p><template shadowrootmode=open><b id=deep>Deep</b></template>")
    page = await browser.new_page(site.add("/", "<body>"))

    async with anyio.create_task_group() as group:
        group.start_soon(lambda: page.wait_for(selector="#deep"))
        group.start_soon(lambda: page.wait_for(text="Deep"))
        add = "src => { document.body.appendChild(document.createElement('iframe')).src = src }"
        await page.evaluate(add, site.url("/frame", "localhost"))
        await gate.reached()
        gate.open()


async def test_a_wait_for_the_load_names_what_holds_it(browser, site):
    image = site.gate("/image")
    url = site.add("/", "<img src='/image?token=hush'>")
    page = await browser.new_page(url, wait_until="commit")
    await page.wait_for(state="domcontentloaded")
    await image.reached()

    with pytest.raises(SketermTimeoutError, match=r"still loading: \S+/image$"):
        await page.wait_for(state="load", timeout=0.1)
    image.open()
    await page.wait_for(state="load")
    assert not page.is_loading


async def test_idle_waits_for_the_tree_to_stand_still(any_browser, site):
    body = "<p id=p></p><script>timer = setInterval(() => p.textContent += '.', 20)</script>"
    page = await any_browser.new_page(site.add("/", body))

    with pytest.raises(SketermTimeoutError, match="still changing"):
        await page.wait_for(state="idle", timeout=0.8)
    await page.evaluate("clearInterval(timer); setInterval(() => p.className += 'x', 20)")
    await page.wait_for(state="idle")


async def test_s17_an_open_stream_is_not_activity(any_browser, site):
    def events():
        yield b"data: hello\n\n"
        site.closing.wait()

    site.add("/events", lambda request: Response(events(), content_type="text/event-stream"))
    url = site.add("/", "<script>new EventSource('/events')</script>")

    page = await any_browser.new_page(url, wait_until="network_idle")

    assert page.navigation.settled
    await page.wait_for(state="network_idle")


async def test_s17_a_poller_is_named_and_the_page_stays_readable(any_browser, site):
    body = "<h1>Live</h1><script>setInterval(() => fetch('/poll'), 100)</script>"
    page = await any_browser.new_page(site.add("/", body))
    await site.requested("/poll")

    with pytest.raises(SketermTimeoutError, match=r"still busy: \S+/poll") as busy:
        await page.wait_for(state="network_idle", timeout=1)

    assert busy.value.details["busy"] == [site.url("/poll")]
    assert (await page.snapshot()).find("Live")


async def test_closing_ends_a_wait(any_browser):
    page = await any_browser.new_page()

    async def wait():
        with pytest.raises(PageClosedError):
            await page.wait_for(text="never")

    async with anyio.create_task_group() as group:
        group.start_soon(wait)
        await anyio.wait_all_tasks_blocked()
        await page.aclose()


async def test_a_bad_condition_is_refused(any_browser):
    page = await any_browser.new_page()

    for bad in ({}, {"text": "a", "title": "b"}, {"text": " "}, {"state": "x"}, {"selector": "a["}):
        with pytest.raises(InvalidArgsError):
            await page.wait_for(**bad)


@pytest.mark.parametrize("word", typing.get_args(WaitUntil))
async def test_a_wait_takes_the_words_of_a_load(any_browser, site, word):
    page = await any_browser.new_page()
    assert (await page.goto(site.add("/", "<p>Some text." * 50), wait_until=word)).ok
    await page.wait_for(state=word)
    assert page.url == site.url()
