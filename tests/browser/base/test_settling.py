"""`wait_until="settled"`: the content is there, or a warning says that it is not."""

import pytest

from sketerm_async._wire.page import settling

PROSE = f"<p>{'A page with enough to say. ' * 50}</p>"
FILL = "fetch('/data').then(r => r.text()).then(text => out.textContent = text)"
LATE = {
    "a request": f"{PROSE}<div id=out></div><script>{FILL}</script>",
    "a request after another": f"{PROSE}<p id=out></p><script>fetch('/data').then(() => {FILL})"
    "</script>",
    "a timer in an empty page": f"<div id=out></div><script>setTimeout(() => {FILL}, 600)</script>",
    "a timer under a menu": f"<nav>{PROSE}</nav><h1>Shop</h1><div id=out></div>"
    f"<script>setTimeout(() => out.textContent = 'Arrived. '.repeat(30), 600)</script>",
    "a timer behind a placeholder": f"<p id=out>Loading…</p>{PROSE}"
    f"<script>setTimeout(() => {FILL}, 600)</script>",
    "a script that is loaded late": f"{PROSE}<p id=out></p><script>onload = () => "
    "document.head.append(Object.assign(document.createElement('script'), {src: '/late.js'}))"
    "</script>",
    "a move to another page": "<script>setTimeout(() => location = '/data', 300)</script>",
    "a refresh": "<meta http-equiv=refresh content='1; url=/data'>Redirecting",
}


def slowly(site, body):
    return lambda request: site.closing.wait(0.3) or body


@pytest.mark.parametrize("cause", LATE)
async def test_content_is_waited_for(browser, site, cause):
    site.add("/data", slowly(site, "Arrived. " * 30))
    site.add("/late.js", slowly(site, "out.textContent = 'Arrived.'"))
    page = await browser.new_page(site.add("/", LATE[cause]), wait_until="settled")
    assert (page.navigation.settled, page.navigation.warnings) == (True, ())
    assert "Arrived." in await page.evaluate("document.body.innerText")


@pytest.mark.parametrize(
    ("body", "warnings"),
    [
        ("<title>Only a title</title>", [settling.EMPTY]),
        ("<div id=app></div><script>throw 1</script>", [settling.EMPTY]),
        ("<h1>Shop</h1><p>Loading...</p><script>throw 1</script>", [settling.STILL_LOADING]),
        (f"{PROSE}<script>fetch('/never')</script>", [settling.STILL_REQUESTING]),
        (
            f"{PROSE}<p id=n>0</p><script>setInterval(() => n.textContent++, 10)</script>",
            [settling.STILL_CHANGING],
        ),
        (f"{PROSE}<script>new EventSource('/never')</script>", []),
        (f"<p hidden>Loading...</p><pre>Loading...</pre>{PROSE}<script>0</script>", []),
        (
            "<p id=p>Hi<script>p.animate({opacity: 0}, {duration: 9, iterations: 1e5})</script>",
            [],
        ),
    ],
    ids=["blank", "broken", "stuck", "polling", "ticking", "events", "quoted", "animated"],
)
async def test_what_never_settles_says_so(browser, site, body, warnings):
    site.gate("/never")
    page = await browser.new_page()
    navigation = await page.goto(site.add("/", body), wait_until="settled")
    assert (navigation.ok, navigation.settled) == (True, True)
    assert list(navigation.warnings) == warnings


@pytest.mark.parametrize("stage", ["settled", "idle"])
async def test_a_click_can_wait_for_the_next_page_to_settle(browser, site, stage):
    site.add("/data", slowly(site, "Arrived."))
    site.add("/next", LATE["a request"])
    page = await browser.new_page(site.add("/", "<a href=/next>Next</a>"))
    await page.get_by_role("link").click(wait_until=stage)
    assert "Arrived." in await page.evaluate("document.body.innerText")


async def test_a_sketerm_waits_for_the_network(plain_browser, site):
    site.add("/data", slowly(site, "Arrived."))
    site.gate("/never")
    page = await plain_browser.new_page(site.add("/", LATE["a request"]), wait_until="settled")
    assert "Arrived." in await page.evaluate("document.body.innerText")
    polling = site.add("/polls", "Text<script>fetch('/never')</script>")
    navigation = await page.goto(polling, wait_until="settled")
    assert (navigation.settled, navigation.warnings) == (True, (settling.STILL_REQUESTING,))
