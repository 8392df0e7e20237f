"""A load with no browser ends as the browser's does, and asks as the browser asks."""

import gzip
import select
import socket
import zlib

import anyio
import brotli
import pytest
import zstandard

from sketerm_async import FetchOptions, FetchOutcome, InvalidArgsError, open_pool
from sketerm_async._pool.fetch_options import NEED_A_BROWSER
from sketerm_async._wire.page import settling
from tests.cancelling import walk
from tests.leaks import eventually
from tests.loopback import Response

TEXT = "<title>Größe</title><p>Größe und Preis"
XHTML = '<html xmlns="http://www.w3.org/1999/xhtml"><head><title/></head><body>Text</body></html>'


@pytest.fixture(scope="module")
async def pool(anyio_backend):
    async with open_pool() as pool:
        yield pool


async def alike(pool, url, **options):
    """The result with no browser, once it has proved the same as that with one."""
    shown, direct = [await pool.fetch(url, render=how, **options) for how in ("always", "never")]
    for name in ("outcome", "status", "error", "final_url", "title", "markdown", "links"):
        assert getattr(direct, name) == getattr(shown, name), (name, url)
    return direct


async def test_outcomes(pool, site):
    with socket.create_server(("127.0.0.1", 0)) as unused:
        closed = f"http://127.0.0.1:{unused.getsockname()[1]}/"
    site.add("/target", f"{TEXT} <a href='other?a=1#b'>Link</a><svg><a xlink:href=drawn />")
    attachment = {"Content-Disposition": "attachment; filename*=UTF-8''pr%C3%BCfung.txt"}
    for url, outcome in {
        site.redirect("/moved", "/target") + "#part": FetchOutcome.PAGE,
        site.add("/refresh", "<meta http-equiv=refresh content='0;URL=target'>"): FetchOutcome.PAGE,
        site.add("/header", "Wait", headers={"Refresh": "0;url=target"}): FetchOutcome.PAGE,
        site.add("/xhtml", XHTML, content_type="application/xhtml+xml"): FetchOutcome.PAGE,
        site.url("/missing"): FetchOutcome.HTTP_ERROR,
        site.add("/busy", "Later", status=429): FetchOutcome.RATE_LIMITED,
        site.add("/nothing", status=204): FetchOutcome.FAILED,
        site.add("/file", "Text", headers=attachment): FetchOutcome.DOWNLOAD,
        site.redirect("/loop", "/loop"): FetchOutcome.NETWORK_ERROR,
        site.redirect("/to-file", "file:///none"): FetchOutcome.NETWORK_ERROR,
        site.add("/hangs-up", lambda request: None): FetchOutcome.NETWORK_ERROR,
        site.add("/", "Local").replace("127.0.0.1", "shop.localhost"): FetchOutcome.PAGE,
        closed: FetchOutcome.NETWORK_ERROR,
        site.url("/").replace("http", "https"): FetchOutcome.NETWORK_ERROR,
    }.items():
        assert (await alike(pool, url)).outcome is outcome
    assert (await pool.fetch(site.url("/file"), render="never")).download_name == "prüfung.txt"
    assert (await alike(pool, site.gate("/slow").url, timeout=0.5)).outcome is FetchOutcome.TIMEOUT


async def test_a_refresh_that_leads_nowhere(pool, site):
    refresh = "<meta http-equiv=refresh content='0;url={}'>Text"
    assert (await pool.fetch(site.add("/", refresh.format("mailto:a@b.test")), render="never")).ok
    site.add("/b", refresh.format("/a"))
    looping = await pool.fetch(site.add("/a", refresh.format("/b")), render="never")
    assert looping.error == "net::ERR_TOO_MANY_REDIRECTS"


async def test_encodings(pool, site):
    for content_type, head, text, codec in [
        ("text/html; charset=ISO-8859-1", "", "Größe €", "cp1252"),
        ("text/html", "<meta charset=shift_jis>", "価格①", "cp932"),
        ("text/html", "<!-- <meta charset=koi8-r> --><META CHARSET='gb2312'>", "价格", "gbk"),
        ("text/html; charset=utf-8", "<meta charset=latin1>", "Größe", "utf-8"),
        ("text/html; charset=latin1", "", "Größe", "utf-8-sig"),
        ("text/html", "<meta charset=utf-16>", "Größe", "utf-8"),
        ("text/html", "", "Größe", "utf-16"),
    ]:
        url = site.add("/", f"{head}<p>{text}".encode(codec), content_type=content_type)
        assert (await alike(pool, url)).markdown.strip() == text


async def test_compression(pool, site):
    body = f"{TEXT}<!--{' ' * 3_000_000}--> am Ende".encode()
    for name, packed in [
        ("gzip", gzip.compress(body)),
        ("deflate", zlib.compress(body)),
        ("deflate", zlib.compress(body, wbits=-15)),
        ("br", brotli.compress(body, quality=1)),
        ("zstd", zstandard.compress(body[:9]) + zstandard.compress(body[9:])),
        ("gzip, br", brotli.compress(gzip.compress(body))),
    ]:
        url = site.add("/", packed, headers={"Content-Encoding": name})
        assert "Preis am Ende" in (await pool.fetch(url, render="never")).markdown
        small = await pool.fetch(url, render="never", max_document_bytes=2_000_000)
        assert small.outcome is FetchOutcome.TOO_LARGE
    broken = site.add("/", b"\x1f\x8bnot gzip at all", headers={"Content-Encoding": "gzip"})
    assert "DECODING_FAILED" in (await pool.fetch(broken, render="never")).error
    cut = site.add("/", [b"<p>The start"], headers={"Content-Length": "100"})
    assert "LENGTH_MISMATCH" in (await pool.fetch(cut, render="never")).error


@pytest.mark.parametrize(
    "options",
    [
        {},
        {
            "user_agent": "Bot/1",
            "locale": "de-DE",
            "headers": {"X-Key": "k"},
        },
    ],
)
async def test_headers(pool, site, options):
    await alike(pool, site.add("/", "Text"), **options)
    shown, direct = (
        {name: value for name, value in each.headers.items() if not name.startswith("sec-ch-")}
        for each in site.requests_to("/")
    )
    # What a browser accepts differs between its builds.
    for name in ("connection", "accept", *(() if options else ["accept-language"])):
        shown.pop(name, None)
        direct.pop(name, None)
    assert direct == shown


async def test_cookies(pool, site):
    lines = [
        "plain=1",
        'quoted="a b"; HttpOnly; SameSite=Strict',
        "wide=1; Domain=.shop.localhost; Path=/",
        "deep=1; Path=/a/b",
        "elsewhere=1; Domain=other.localhost",
        "suffix=1; Domain=localhost",
        "gone=1; Expires=Thu, 01-Jan-1970 00:00:01 GMT",
        "lasting=1; Expires=Thu, 01 Jan 1970 00:00:01 GMT; Max-Age=100",
        "__Host-bad=1; Path=/",
        "__Secure-good=1; Secure",
        "open=1; SameSite=None",
    ]
    site.add("/a/set", "Set", headers=[("Set-Cookie", line) for line in lines])
    asked = [("www.shop", "/a/b/c"), ("www.shop", "/a/bc"), ("www.shop", "/"), ("m.shop", "/a/b")]
    seen = {}
    for how in ("always", "never"):
        async with open_pool(render=how) as own:
            await own.fetch(site.url("/a/set", "www.shop.localhost"))
            for host, path in asked:
                await own.fetch(site.url(path, f"{host}.localhost"))
        seen[how] = [site.requests_to(path)[-1].headers.get("cookie") for _, path in asked]
    assert seen["never"] == seen["always"]
    assert "deep=1; plain=1" in seen["never"][0]


async def test_a_profile_and_a_storage_state_need_no_chromium(site, tmp_path):
    site.add("/login", "In", headers={"Set-Cookie": "login=1; Max-Age=999"})
    state = {"cookies": [{"name": "given", "value": "1", "domain": site.host, "path": "/"}]}
    options = {"profile_dir": tmp_path, "render": "never", "executable": "/no/chromium"}
    async with open_pool(storage_state=state, keep_session_cookies=True, **options) as pool:
        await pool.fetch(site.url("/login"))
    async with open_pool(profile_dir=tmp_path) as pool:
        await pool.fetch(site.url("/later"))
    assert site.requests_to("/later")[0].cookies == {"given": "1", "login": "1"}


async def test_a_connection_is_kept_and_replaced_when_the_server_drops_it(pool, site):
    ports = []

    def answer(request):
        ports.append(request.handler.client_address[1])
        return None if len(ports) == 3 else Response("Text")

    url = site.add("/", answer)
    assert all([(await pool.fetch(url, render="never")).ok for _ in range(3)])
    assert ports[0] == ports[1] == ports[2] != ports[3]


async def test_what_only_a_browser_can_do_is_said(pool, site):
    shell = site.add("/", "<h1>Shop</h1><div id=app></div><script src=app.js></script>")
    assert (await pool.fetch(shell, render="never")).warnings == (settling.SCRIPTS_NOT_RUN,)
    assert (await pool.fetch(shell, render="never", wait_for="shop")).ok
    missing = await pool.fetch(shell, render="never", wait_for=".price")
    assert missing.error == "the selector '.price' is not in the page's HTML"
    assert (await pool.fetch("data:,x", render="never")).outcome is FetchOutcome.INVALID_URL
    with pytest.raises(InvalidArgsError, match="scroll= needs a browser"):
        await pool.fetch(shell, render="never", scroll=True)


async def test_a_password_stays_out_of_the_result(pool, site):
    url = site.add("/", "<a href=next>Next page</a>").replace("//", "//al:s3cret@")
    result = await pool.fetch(url, render="never")
    assert "s3cret" not in str([result.final_url, result.markdown, result.links])
    assert site.requests[0].headers["authorization"] == "Basic YWw6czNjcmV0"


@pytest.mark.parametrize("render", ["always", "never"])
async def test_a_download_is_saved_when_a_folder_is_given(pool, site, tmp_path, render):
    url = site.add("/a.png", b"\x89PNG" + bytes(99), content_type="image/png")
    result = await pool.fetch(url, render=render, download_dir=tmp_path)
    assert (result.outcome, result.download_name) == (FetchOutcome.DOWNLOAD, "a.png")
    await eventually(lambda: [each.stat().st_size for each in tmp_path.glob("a.png")] == [103])


async def test_a_login_goes_only_to_its_origin_when_asked(pool, site, other_site):
    def private(request):
        is_known = request.headers.get("authorization") == "Basic YWw6czNjcmV0"
        return "Inside" if is_known else Response("No", 401, headers={"WWW-Authenticate": "Basic"})

    url, elsewhere = site.add("/", private), other_site.add("/", private)
    for password, status in (("s3cret", 200), ("wrong", 401)):
        login = {"username": "al", "password": password, "origin": site.url("")}
        assert (await pool.fetch(url, render="never", http_credentials=login)).status == status
    await pool.fetch(site.redirect("/away", elsewhere), render="never", http_credentials=login)
    assert ["authorization" in each.headers for each in site.requests_to("/")] == [
        False,
        True,
        True,
    ]
    assert ["authorization" in each.headers for each in other_site.requests] == [False]


def test_each_page_option_is_obeyed_or_takes_a_browser():
    obeyed = """timeout headers user_agent locale max_document_bytes accept_downloads download_dir
    profile profile_dir keep_session_cookies ephemeral storage_state policy route skip_resources
    block_urls filter_lists base_url http_credentials render documents wait_for exclude_selectors
    header_hosts
    markdown_links markdown_images whole_page content_selector"""
    for_scripts_and_styles = """wait_until viewport device_scale_factor color_scheme reduced_motion
    max_fps timezone capture has_touch geolocation permissions record_har_credentials
    snapshot test_id_attribute javascript bypass_csp service_workers contrast forced_colors"""
    known = {*obeyed.split(), *for_scripts_and_styles.split(), *NEED_A_BROWSER}
    assert set(FetchOptions.__annotations__) == known


async def test_cancelling_leaves_no_slot_and_no_connection_taken(site):
    held, url = site.gate("/held"), site.add("/", "<link rel=stylesheet href=a.css>Text")

    async def check():
        assert (pool.statistics().leased, pool.statistics().waiting) == (0, 0)

    async with open_pool(concurrency=1, render="never") as pool:
        assert await walk(lambda: pool.fetch(url), check) > 0
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(pool.fetch, held.url)
            connection = (await site.requested("/held")).handler.connection
            tasks.cancel_scope.cancel()
        await eventually(lambda: select.select([connection], [], [], 0)[0])
        assert (await pool.fetch(url)).ok
