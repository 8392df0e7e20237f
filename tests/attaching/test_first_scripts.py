"""Sandboxed frames, whose first scripts run at once in a browser with stock flags."""

import contextlib
import gzip
import html
import json

import pytest

from sketerm_async import NetworkPolicy, RefusedError
from tests.cli.running import on_asyncio
from tests.engine.policy.test_leaks import STUN, WAYS, Listeners
from tests.loopback import Site

SANDBOXED = '<iframe sandbox=allow-scripts srcdoc="{}"></iframe>'.format
PLACES = (
    "frame",
    "frame of another site",
    "frame of an empty popup",
    "mocked page",
    "prefetched page",
)
NAMES = {f"{way} from a {place}" for way in ("websocket", "webrtc") for place in PLACES}
ANYWHERE = {"any_host": True, "allow_private_addresses": True}


def serve(site, hosts):
    """The first page's URL. Each place asks for `/done/PLACE` once it has tried both ways."""

    def tries(place):
        socket, stun = (hosts[f"{way} from a {place}"] for way in ("websocket", "webrtc"))
        return f"""<script>Promise.allSettled([(async host => {WAYS["websocket"]})('{socket}'),
          (async host => {STUN})('{stun}')]).then(() =>
          fetch('{site.url(f"/done/{PLACES.index(place)}")}', {{mode: 'no-cors'}}))</script>"""

    def framed(place):
        return SANDBOXED(html.escape(tries(place)))

    site.add("/far", framed("frame of another site"))
    site.add("/mocked", framed("mocked page"))
    site.add("/next", framed("prefetched page"))
    popup = html.escape(json.dumps(framed("frame of an empty popup")))
    return site.add(
        "/",
        f"""{framed("frame")}<iframe src={site.url("/far", "localhost")}></iframe>
        <iframe src=/mock></iframe><a href=/next>Next</a>
        <button onclick="window.open().document.body.innerHTML = {popup}">Open</button>
        <script type=speculationrules>{{"prefetch": [{{"urls": ["/next"]}}]}}</script>""",
    )


@on_asyncio
async def test_they_reach_nothing_that_the_policy_forbids(attached):
    async def reached(stack, policy_for):
        listeners = stack.enter_context(contextlib.closing(Listeners(NAMES)))
        site = stack.enter_context(Site())
        policy = policy_for([f"{host}:{site.port}" for host in (site.host, "localhost")])
        page = await attached.new_page(policy=policy, ephemeral=True)
        # A mocked page counts as one from the Internet.
        await page.grant_permissions(["loopback-network"])

        async def mock(request):
            await request.fulfill(response=await request.fetch(url=site.url("/mocked")))

        async with page.intercept("**/mock", mock):
            await page.goto(serve(site, listeners.hosts))
        await page.get_by_role("button").click()
        for number in range(len(PLACES) - 1):
            await site.requested(f"/done/{number}")
        await page.get_by_role("link").click()
        await site.requested(f"/done/{len(PLACES) - 1}")
        return listeners

    def listed(hosts):
        return NetworkPolicy(allow_hosts=hosts, allow_private_addresses=True)

    with contextlib.ExitStack() as stack:
        with_proxy = await reached(stack, listed)
        without_proxy = await reached(stack, lambda _: NetworkPolicy(**ANYWHERE))
        # This shows that each way is real, and gives the others the time to arrive.
        assert await (await reached(stack, lambda _: None)).missing(NAMES) == set()
    assert (with_proxy.reached, without_proxy.reached) == (set(), set())


@on_asyncio
async def test_a_document_is_otherwise_as_its_server_sent_it(attached, site, other_site):
    headers = {"Set-Cookie": "a=1", "Content-Security-Policy": "img-src 'none'"}
    latin = {"content_type": "text/html; charset=latin1", "status": 404, "headers": headers}
    url = site.add("/", "<title>Größe</title><img src=/image>".encode("latin1"), **latin)
    data = other_site.add("/data", "1", headers={"Access-Control-Allow-Origin": "*"})
    page = await attached.new_page(url, policy=NetworkPolicy(**ANYWHERE), ephemeral=True)
    assert (page.title, page.navigation.status) == ("Größe", 404)
    read = f"fetch({json.dumps(data)}).then(r => r.text()).then(text => [text, document.cookie])"
    assert (await page.evaluate(read), site.requests_to("/image")) == (["1", "a=1"], [])


@on_asyncio
@pytest.mark.parametrize("ephemeral", [False, True])
async def test_a_local_app_reaches_its_api(attached, site, other_site, ephemeral):
    data = other_site.add("/data", "1", headers={"Access-Control-Allow-Origin": "*"})
    policy = NetworkPolicy(**ANYWHERE)
    page = await attached.new_page(site.add("/"), policy=policy, ephemeral=ephemeral)
    assert await page.evaluate("url => fetch(url).then(r => r.text())", data, timeout=10) == "1"


@on_asyncio
async def test_sockets_cannot_be_limited_later_with_no_proxy(attached, site):
    policy = NetworkPolicy(allow_schemes=["http", "ws"], **ANYWHERE)
    page = await attached.new_page(site.add("/"), policy=policy)
    with pytest.raises(RefusedError, match="cannot limit hosts or WebSockets later"):
        await page.policy.tighten(block_types=["websocket"])


def raw(head, body=b"<title>Sent</title>"):
    """A route that sends these bytes and hangs up."""

    def send(request):
        request.handler.wfile.write(
            b"HTTP/1.1 %b\r\nContent-Type: text/html\r\n\r\n%b" % (head, body)
        )

    return send


@on_asyncio
async def test_a_document_may_have_any_status(attached, site):
    page = await attached.new_page(policy=NetworkPolicy(**ANYWHERE), ephemeral=True)
    await page.goto(site.add("/", raw(b"419 Page Expired")))
    assert (page.title, page.navigation.status_text) == ("Sent", "Page Expired")
    await page.goto(site.add("/wordless", raw(b"520")))
    assert (page.title, page.navigation.status) == ("Sent", 520)


@on_asyncio
async def test_a_feed_is_shown_as_text(attached, site):
    feed = "<rss><script xmlns='http://www.w3.org/1999/xhtml'>ran = true</script></rss>"
    page = await attached.new_page(policy=NetworkPolicy(**ANYWHERE), ephemeral=True)
    for kind in ("application/rss+xml", "Application/Atom+XML; charset=utf-8"):
        await page.goto(site.add("/", feed, content_type=kind))
        assert await page.evaluate("[document.body?.innerText, self.ran]") == [feed, None]


@on_asyncio
async def test_a_document_is_reported_with_its_servers_headers(attached, site, tmp_path):
    headers = {"Set-Cookie": "a=1", "Content-Encoding": "gzip"}
    url = site.add("/", gzip.compress(b"<title>Sent</title>"), headers=headers)
    page = await attached.new_page(url, policy=NetworkPolicy(**ANYWHERE), ephemeral=True)
    async with page.record_har(tmp_path / "a.har", urls=url, credentials=True):
        await page.goto(url)
    (entry,) = json.loads((tmp_path / "a.har").read_text())["log"]["entries"]
    names = {*headers, "Content-Length", "Content-Type", "Date", "Server"}
    assert {name for name, _ in page.navigation.headers} == names
    assert {each["name"] for each in entry["response"]["headers"]} == names
    assert {"name": "Cookie", "value": "a=1"} in entry["request"]["headers"]


@on_asyncio
async def test_a_document_that_breaks_off_is_a_network_error(attached, site):
    url = site.add("/", raw(b"200 OK\r\nContent-Length: 1000"))
    page = await attached.new_page(url, policy=NetworkPolicy(**ANYWHERE), ephemeral=True)
    assert (page.title, page.navigation.outcome) == ("Sent", "network_error")
    assert page.navigation.error == "net::ERR_CONTENT_LENGTH_MISMATCH"


@on_asyncio
async def test_a_document_costs_the_bytes_that_came(attached, site):
    url = site.add("/", gzip.compress(b" " * 100_000), headers={"Content-Encoding": "gzip"})
    policy = NetworkPolicy(max_bytes=10_000, **ANYWHERE)
    page = await attached.new_page(url, policy=policy, ephemeral=True)
    assert 0 < page.navigation.size < 1000
    assert (await page.policy.status()).exhausted is None
