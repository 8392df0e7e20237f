import socket
import threading

import anyio
import pytest

from sketerm_async import InvalidArgsError, NavigationError, NotFoundError, Outcome
from tests.loopback import Response


def closed_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


async def test_open_reports_the_page(any_browser, site):
    url = site.add("/", "<title>Bakery</title>")
    async with any_browser.open_page(url) as page:
        navigation = page.navigation
        assert (page.url, page.title, page.is_loading) == (url, "Bakery", False)
        assert (navigation.outcome, navigation.status) == (Outcome.PAGE, 200)
        assert navigation.ok
        assert navigation.settled
        assert await any_browser.pages() == [page]
    assert page.is_closed
    assert await any_browser.pages() == []


async def test_s16_each_status_has_its_final_url_and_hops(any_browser, site):
    a, b = site.redirect("/a", "/fine"), site.redirect("/b", "/busy")
    fine, busy = site.add("/fine", "fine"), site.add("/busy", "slow down", status=429)
    async with any_browser.open_page() as page:
        first, second = await page.goto(a), await page.goto(b)
    assert (first.status, first.url, first.ok) == (200, fine, True)
    assert (second.status, second.url, second.ok) == (429, busy, False)
    assert second.outcome is Outcome.HTTP_ERROR
    assert [(hop.url, hop.status) for hop in first.redirects] == [(a, 302)]
    assert [(hop.url, hop.status) for hop in second.redirects] == [(b, 302)]
    with pytest.raises(NavigationError, match="429"):
        second.raise_for_status()


@pytest.mark.parametrize("status", [401, 404, 500])
async def test_an_error_status_with_no_body_is_still_a_status(any_browser, site, status):
    url = site.add("/", status=status, headers={"WWW-Authenticate": 'Basic realm="x"'})
    async with any_browser.open_page(url) as page:
        assert (page.navigation.outcome, page.navigation.status) == (Outcome.HTTP_ERROR, status)


async def test_a_failed_load_is_a_live_page(any_browser, site):
    dead = f"http://127.0.0.1:{closed_port()}/"
    async with any_browser.open_page(dead) as page:
        assert (page.url, page.navigation.outcome) == (dead, Outcome.NETWORK_ERROR)
        assert page.navigation.error == "net::ERR_CONNECTION_REFUSED"
        assert (await page.goto(site.add("/", "up"))).ok


async def test_a_load_that_does_not_settle_is_a_live_page(any_browser, site):
    image = site.gate("/image")
    url = site.add("/", f"<title>Slow</title><img src={image.url}>")
    async with any_browser.open_page(url, timeout=2) as page:
        assert (page.navigation.settled, page.navigation.status) == (False, 200)
        assert await page.evaluate("document.title") == "Slow"


async def test_a_server_that_never_answers_leaves_the_old_page(browser, site):
    never = site.gate("/never")
    async with browser.open_page(site.add("/", "<title>Old</title>")) as page:
        navigation = await page.goto(never.url, timeout=0.3)
        assert (navigation.outcome, navigation.ok) == (Outcome.PENDING, False)
        assert await page.evaluate("document.title") == "Old"


async def test_history(any_browser, site):
    a, b = site.add("/a", "<title>A</title>"), site.add("/b", "<title>B</title>")
    async with any_browser.open_page(a) as page:
        await page.goto(b)
        assert ((await page.back()).url, page.title) == (a, "A")
        assert ((await page.forward()).url, page.title) == (b, "B")
        before = len(site.requests_to("/b"))
        assert (await page.reload()).status == 200
        assert len(site.requests_to("/b")) == before + 1


async def test_the_ends_of_history(browser, site):
    async with browser.open_page(site.add("/", "only")) as page:
        for step in (page.back, page.forward):
            with pytest.raises(NotFoundError, match="no page to go"):
                await step()


async def test_a_change_of_fragment_makes_no_request(any_browser, site):
    url = site.add("/", "<h1 id=a>A</h1>")
    async with any_browser.open_page(url) as page:
        navigation = await page.goto(f"{url}#a")
        assert (navigation.outcome, page.url) == (Outcome.NO_REQUEST, f"{url}#a")
        assert (await page.back()).ok
        assert page.url == url


async def test_a_script_redirect_during_the_load_is_followed(browser, site):
    target = site.add("/target", "<title>Target</title>")
    url = site.add("/", "<script>location.replace('/target')</script>")
    async with browser.open_page(url) as page:
        assert (page.url, page.title, page.navigation.status) == (target, "Target", 200)
        assert [hop.url for hop in page.navigation.redirects] == [url]


async def test_no_content_keeps_the_old_page(browser, site):
    url = site.add("/", "<title>Old</title>")
    async with browser.open_page(url) as page:
        navigation = await page.goto(site.add("/empty", status=204))
        assert (navigation.outcome, navigation.status) == (Outcome.ABORTED, 204)
        assert (page.url, page.title) == (url, "Old")


async def test_s15_a_redirect_to_an_attachment_is_a_download(browser, site):
    headers = {"Content-Disposition": 'attachment; filename="report.pdf"'}
    final = site.add("/file", b"%PDF-1.4", content_type="application/pdf", headers=headers)
    async with browser.open_page(site.redirect("/report", final)) as page:
        navigation = page.navigation
    assert (navigation.outcome, navigation.url) == (Outcome.DOWNLOAD, final)
    assert (navigation.download_name, navigation.error) == ("report.pdf", None)


async def test_wait_until_returns_at_its_stage(browser, site):
    image = site.gate("/image")
    url = site.add("/", f"<img src={image.url}><p id=last>")
    async with browser.open_page(url, wait_until="domcontentloaded") as page:
        assert (page.navigation.settled, page.is_loading) == (True, True)
        assert await page.evaluate("!!last")


async def test_headers_keep_repeats_and_stay_out_of_the_repr(browser, site):
    cookies = [("Set-Cookie", "a=secret"), ("Set-Cookie", "b=2")]
    async with browser.open_page(site.add("/", "x", headers=cookies), ephemeral=True) as page:
        assert page.navigation.header("set-cookie") == "a=secret, b=2"
        assert (page.navigation.remote_address, page.navigation.remote_port) == (
            site.host,
            site.port,
        )
        assert "secret" not in repr(page.navigation)


async def test_twenty_slow_pages_load_at_once(any_browser, site):
    # No answer comes until all twenty are asked for. Chromium opens six connections to a host.
    together = threading.Barrier(20)

    def slow(request):
        together.wait(60)
        return Response(f"<title>{request.query['n']}</title>")

    site.add("/slow", slow)
    titles = {}

    async def visit(n):
        async with any_browser.open_page(site.url(f"/slow?n={n}", f"h{n % 4}.localhost")) as page:
            titles[n] = page.title

    async with anyio.create_task_group() as tasks:
        for n in range(20):
            tasks.start_soon(visit, n)
    assert titles == {n: str(n) for n in range(20)}


@pytest.mark.parametrize(
    ("url", "options", "complaint"),
    [
        ("", {}, "not empty"),
        ("example", {}, "needs a scheme"),
        ("javascript:1", {}, "evaluate"),
        (None, {"timeout": 0}, "timeout"),
        (None, {"timeout": float("nan")}, "timeout"),
        (None, {"wait_until": "quiet"}, "wait_until"),
        (None, {"viewport": (0, 5)}, "viewport"),
        (None, {"profile": "../x"}, "profile name"),
        (None, {"profile": "a", "ephemeral": True}, "one identity"),
        (None, {"headers": {"A": "b\r\nC: d"}}, "one line"),
        (None, {"timezone": "Mars/Olympus"}, "time zone"),
    ],
)
async def test_a_bad_open_names_its_fault_and_leaves_no_page(browser, url, options, complaint):
    with pytest.raises(InvalidArgsError, match=complaint):
        await browser.new_page(url, **options)
    assert await browser.pages() == []


async def test_a_misspelt_option_is_refused(browser):
    with pytest.raises(TypeError, match="polcy"):
        await browser.new_page(polcy=None)


async def test_a_page_that_moves_on_as_it_settles_is_never_reported_as_pending(browser, site):
    page = await browser.new_page()
    for delay in range(12):
        script = f"setTimeout(() => location = '/next', {delay})"
        url = site.add(f"/{delay}", f'<body onload="{script}">')
        site.add("/next", "<title>Next</title>")
        navigation = await page.goto(url)
        assert (navigation.outcome, navigation.settled) == ("page", True)
        await page.wait_for(title="Next")
