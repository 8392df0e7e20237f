"""Fetching and leasing: what a result holds, and what a tab keeps."""

import random
import time

import anyio
import pytest

from sketerm_async import (
    FetchOutcome,
    InvalidArgsError,
    NavigationError,
    PageClosedError,
    UnavailableError,
    open_pool,
)

ARTICLE = "<title>News</title><nav><a href=/menu>Menu</a></nav><article><p>{}</p></article>"
WORDS = "The harbour reopened on Monday after a week of repairs to its northern wall. " * 5


@pytest.fixture(scope="module")
async def pool(anyio_backend):
    async with open_pool(concurrency=8) as pool:
        yield pool


@pytest.fixture(scope="module", params=[False, True], ids=["engine", "plain"])
async def one_tab(anyio_backend, request):
    async with open_pool(concurrency=1, plain_wire=request.param) as pool:
        yield pool


async def test_a_result_holds_the_rendered_page(one_tab, site):
    script = "<script>document.body.append(Object.assign(document.createElement('a'), {href: 'b'}))"
    site.add("/a", ARTICLE.format(WORDS) + script + "</script>", headers={"X-Desk": "city"})
    result = await one_tab.fetch(site.redirect("/", "/a"))
    assert (result.url, result.final_url) == (site.url("/"), site.url("/a"))
    assert (result.ok, result.status, result.title, result.error) == (True, 200, "News", None)
    assert result.links == (site.url("/menu"), site.url("/b"))
    assert "harbour" in result.markdown
    assert "Menu" not in result.markdown
    assert '<a href="b">' in result.html
    result.raise_for_status()
    assert (await one_tab.fetch(site.url("/a"), markdown=False)).markdown is None


async def test_one_bad_url_is_one_failed_result(one_tab, site):
    attachment = {"Content-Disposition": "attachment; filename=q3.pdf"}
    good = site.add("/good", "<title>Good</title>")
    for url, outcome in {
        site.url("/missing"): "http_error",
        site.add("/bare", status=500): "http_error",
        site.add("/busy", "wait", status=429): "rate_limited",
        site.add("/file", "%PDF", headers=attachment): "download",
        site.add("/dropped", lambda request: None): "network_error",
        site.add("/empty", status=204): "failed",
        "example": "invalid_url",
        "": "invalid_url",
        "javascript:1": "invalid_url",
    }.items():
        result = await one_tab.fetch(url, markdown=False)
        assert (result.outcome, result.ok) == (outcome, False), url
        assert "Good" not in result.html
        with pytest.raises(NavigationError):
            result.raise_for_status()
        assert (await one_tab.fetch(good, markdown=False)).title == "Good"


async def test_headers_and_a_download_s_name(pool, site):
    headers = [("Set-Cookie", "a=1"), ("Set-Cookie", "token=hunter2"), ("Retry-After", "7")]
    result = await pool.fetch(site.add("/", "x", status=429, headers=headers), markdown=False)
    assert result.headers["retry-after"] == "7"
    assert result.headers["set-cookie"] == "a=1\ntoken=hunter2"
    assert "hunter2" not in repr(result)
    site.add("/q3", "%PDF", headers={"Content-Disposition": "attachment; filename=q3.pdf"})
    result = await pool.fetch(site.redirect("/report", "/q3"))
    assert (result.download_name, result.final_url) == ("q3.pdf", site.url("/q3"))


async def test_s40_every_result_holds_its_own_page(pool, site):
    delays = random.Random(40)

    def page(request):
        time.sleep(delays.random() / 20)
        return "<script>document.write('I am ' + location.pathname + '.')</script>"

    site.fallback, results = page, {}

    async def fetch(path):
        results[path] = await pool.fetch(site.url(path), markdown=False)

    async with anyio.create_task_group() as tasks:
        for number in range(40):
            tasks.start_soon(fetch, f"/{number}")
    assert all(f"I am {path}." in result.html for path, result in results.items())
    assert len(results) == 40
    assert pool.statistics().idle_tabs <= 8


async def test_what_is_drawn_in_a_frame_callback_is_there(pool, site):
    script = """<p id=a></p><p id=b>.</p><script>
        requestAnimationFrame(() => a.textContent = 'fra' + 'med');
        new IntersectionObserver(() => b.textContent = 'se' + 'en').observe(b)</script>"""
    for _ in range(3):
        html = (await pool.fetch(site.add("/", script), markdown=False)).html
        assert "framed" in html
        assert "seen" in html


async def test_urls_that_differ_in_their_fragment_are_each_loaded(one_tab, site):
    site.add("/", "<script>document.title = location.hash</script>")
    for fragment in ("#a", "#b", "#b", ""):
        result = await one_tab.fetch(site.url("/" + fragment), markdown=False)
        assert (result.status, result.title) == (200, fragment or result.title)
    assert len(site.requests_to("/")) == 4


async def test_a_reused_tab_keeps_state_and_an_ephemeral_one_none(pool, site):
    count = """<script>document.title = [
        document.cookie = 'n=' + (+(/n=(\\d+)/.exec(document.cookie)?.[1] ?? 0) + 1),
        localStorage.n = +(localStorage.n ?? 0) + 1,
        sessionStorage.n = +(sessionStorage.n ?? 0) + 1]</script>"""
    url = site.add("/", count)
    for ephemeral, expected in ((False, "n=2,2,2"), (True, "n=1,1,1")):
        for _ in range(2):
            result = await pool.fetch(url, markdown=False, ephemeral=ephemeral, locale="fr-FR")
        assert result.title == expected


async def test_options_of_one_fetch_do_not_reach_the_next(pool, site):
    url = site.add("/", "x")
    await pool.fetch(url, markdown=False, headers={"Authorization": "Bearer t"})
    await pool.fetch(url, markdown=False)
    assert ["authorization" in request.headers for request in site.requests_to("/")] == [
        True,
        False,
    ]


async def test_a_slow_page_gives_what_it_showed(pool, site):
    image = site.gate("/slow.png")
    url = site.add("/", f"<title>Early</title><img src={image.url}>")
    result = await pool.fetch(url, markdown=False, timeout=1.5)
    assert (result.outcome, result.status, result.title) == (FetchOutcome.TIMEOUT, 200, "Early")
    result = await pool.fetch(site.gate("/never").url, markdown=False, timeout=0.2)
    assert (result.outcome, result.html) == (FetchOutcome.TIMEOUT, "")


async def test_a_lease_is_a_page_that_ends_with_the_block(pool, site):
    async with pool.lease(site.add("/", "<title>Mine</title>"), viewport=(400, 300)) as page:
        assert (page.title, await page.evaluate("innerWidth")) == ("Mine", 400)
        assert pool.statistics().leased == 1
    assert pool.statistics().leased == 0
    with pytest.raises(PageClosedError):
        await page.evaluate("1")


async def test_an_idle_tab_stops_running_its_page(pool, site):
    site.add("/bye", status=204)
    url = site.add("/", "<script>onpagehide = () => navigator.sendBeacon('/bye')</script>")
    await pool.fetch(url, markdown=False)
    await site.requested("/bye")


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"concurrency": 0}, InvalidArgsError),
        ({"concurrency": 2, "browsers": 3}, InvalidArgsError),
        ({"browsers": 2, "profile": "me"}, InvalidArgsError),
        ({"queue_timeout": -1}, InvalidArgsError),
        ({"backend": "lynx"}, InvalidArgsError),
        ({"viewport": (0, 0)}, InvalidArgsError),
        ({"size": 3}, TypeError),
    ],
)
async def test_a_bad_option_is_refused_at_the_door(options, error):
    with pytest.raises(error):
        async with open_pool(**options):
            pass


async def test_a_browser_that_cannot_start_is_an_error_and_not_a_result(site, tmp_path):
    with pytest.raises(UnavailableError):
        async with open_pool(executable=tmp_path / "absent") as pool:
            await pool.fetch(site.url())


@pytest.mark.parametrize("first", ["always", "never"])
async def test_a_new_tab_does_not_bring_back_a_cookie_that_the_site_has_renewed(site, first):
    state = {
        "cookies": [{"name": "id", "value": "old", "domain": "127.0.0.1"}],
        "origins": [{"origin": site.url(""), "localStorage": [{"name": "k", "value": "v"}]}],
    }
    async with open_pool(storage_state=state) as pool:
        await pool.fetch(site.add("/renew", "ok", headers={"Set-Cookie": "id=new"}), render=first)
        async with pool.lease(site.add("/", "ok")) as page:
            assert await page.evaluate("[document.cookie, localStorage.k]") == ["id=new", "v"]
        await pool.fetch(site.url(), render="never")
    assert site.requests_to("/renew")[0].headers["cookie"] == "id=old"
    assert site.requests_to("/")[-1].headers["cookie"] == "id=new"
