"""Which hosts get the headers that carry credentials."""

import pytest

from sketerm_async import InvalidArgsError, NetworkPolicy, open_pool
from sketerm_async._wire.secrets.headers import CredentialScope, sort_headers
from sketerm_async.agents import BrowserTools
from tests.loopback import Response

HEADERS = {"Authorization": "Bearer t0ken", "Cookie": "sid=abc", "X-Desk": "city"}
ALL, PUBLIC = ("Bearer t0ken", "sid=abc", "city"), (None, None, "city")


def got(site, path):
    (seen,) = {
        tuple(request.headers.get(name.lower()) for name in HEADERS)
        for request in site.requests_to(path)
    }
    return seen


@pytest.fixture(scope="module")
async def pool(anyio_backend):
    async with open_pool(concurrency=1) as pool:
        yield pool


@pytest.mark.parametrize("render", ["always", "never"])
async def test_they_stay_with_the_site_that_was_asked_for(pool, site, other_site, render):
    def other(path):
        return other_site.url(path, host="localhost")

    for each in (site, other_site):
        each.add("/a.css", "p {}", content_type="text/css")
    sheets = f"<link rel=stylesheet href=/a.css><link rel=stylesheet href={other('/a.css')}><p>Hi"
    other_site.redirect("/away", site.add("/back", "<p>Back"))
    options = {"headers": HEADERS, "render": render}
    await pool.fetch(site.add("/", sheets), **options)
    await pool.fetch(site.redirect("/hop", other("/away")), **options)
    assert [got(site, path) for path in ("/", "/a.css", "/hop", "/back")] == [ALL] * 4
    assert [got(other_site, path) for path in ("/a.css", "/away")] == [PUBLIC] * 2

    other_site.add("/named", "<p>Named")
    await pool.fetch(site.redirect("/on", other("/named")), header_hosts=["localhost"], **options)
    assert got(other_site, "/named") == ALL


@pytest.mark.parametrize("render", ["always", "never"])
async def test_a_cookie_header_is_that_callers_cookies(pool, site, render):
    site.add("/first", "<p>Hi", headers={"Set-Cookie": "balancer=1"})
    site.add("/renew", "<p>Hi", headers={"Set-Cookie": "sid=new; Path=/"})
    ann, bob = ({"Cookie": f"sid={name}-{render}"} for name in ("ann", "bob"))
    for path, headers in [("/first", ann), ("/renew", ann), ("/", ann), ("/", bob), ("/", None)]:
        await pool.fetch(site.url(path), headers=headers, render=render)
    assert [request.cookies for request in site.requests if "icon" not in request.path] == [
        {"sid": f"ann-{render}"},
        {"sid": f"ann-{render}", "balancer": "1"},
        {"sid": "new", "balancer": "1"},
        {"sid": f"bob-{render}"},
        {},
    ]


async def test_frames_workers_popups_and_requests_of_a_page(browser, site, other_site):
    other = other_site.url("", host="localhost")
    script = "Promise.all(['%s', '%s'].map((url) => fetch(url + '%s', {mode: 'no-cors'})))"
    fetching = script % (site.url(""), other, "%s")
    site.add(
        "/w.js",
        f"{fetching % '/worker'}.then(() => postMessage(1))",
        content_type="text/javascript",
    )
    other_site.add("/frame", "In a frame")
    page = await browser.new_page(site.add("/", f"<iframe src={other}/frame>"), headers=HEADERS)
    await page.evaluate(f"{fetching % '/fetch'}.then(() => 0)")
    await page.evaluate("new Promise((done) => new Worker('/w.js').onmessage = () => done())")
    await page.evaluate("void open('/popup')")
    await site.requested("/popup")
    await page.request.get(site.redirect("/api", f"{other}/api"))
    await page.goto(f"{other}/later")
    ours, theirs = ("/fetch", "/worker", "/popup", "/api"), ("/frame", "/fetch", "/worker", "/api")
    assert [got(site, path) for path in ours] == [ALL] * 4
    assert [got(other_site, path) for path in (*theirs, "/later")] == [PUBLIC] * 5


async def test_headers_that_are_set_later_and_interception(browser, site, other_site):
    other = other_site.add("/moved", lambda _: Response("Moved")).replace("127.0.0.1", "localhost")
    page, seen = await browser.new_page(site.add("/"), ephemeral=True), []
    await page.set_headers(HEADERS)

    async def handle(request):
        seen.append(request.headers.get("authorization"))
        await request.proceed(url=other)

    async with page.intercept("**/old", handle):
        await page.goto(site.url("/old"))
    await page.goto(site.add("/after", "After"))
    assert (seen, got(other_site, "/moved"), got(site, "/after")) == ([ALL[0]], PUBLIC, ALL)
    with pytest.raises(InvalidArgsError, match="host alone"):
        await browser.new_page(header_hosts=["https://a.test/"])


async def test_a_model_cannot_take_them_elsewhere(browser, site, other_site):
    policy = NetworkPolicy(allow_hosts=["127.0.0.1", "localhost"], allow_private_addresses=True)
    async with BrowserTools(browser, policy=policy, headers=HEADERS) as tools:
        await tools.open(site.add("/", "Ours"))
        await tools.open(other_site.url("/", host="localhost"))
    assert (got(site, "/"), got(other_site, "/")) == (ALL, PUBLIC)


@pytest.mark.parametrize(
    ("asked", "url", "is_included"),
    [
        ("http://a.test/", "https://www.a.test/x", True),
        ("https://www.a.test/", "https://a.test/", True),
        ("https://a.test/", "https://eu.api.test/", True),
        ("https://a.test/", "http://api.test/", False),
        ("https://a.test/", "http://a.test/", False),
        ("https://a.test/", "https://a.test:8443/", False),
        ("https://a.test/", "https://cdn.a.test/", False),
        ("https://a.test/", "https://a.test@evil.test/", False),
    ],
)
def test_what_a_site_is(asked, url, is_included):
    assert CredentialScope([asked], ["api.test"]).includes(url) is is_included


def test_which_headers_carry_credentials():
    public = {"Accept-Language": "de", "X-Test": "1", "traceparent": "00-0af7651916cd43dd-01"}
    names = ["X-API-Key", "apikey", "PRIVATE-TOKEN", "X-Session", "CF-Access-Client-Id"]
    secret = dict.fromkeys(names, "v") | {"X-A": "Bearer v", "X-B": "9f86d081884c7d659a2f"}
    assert sort_headers(public | secret) == (public, secret, "")
