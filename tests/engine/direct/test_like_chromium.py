"""Odd responses and cookies come out as in Chromium. `benchmarks/auto_judge.py` tries far more."""

import gzip
import random
import zlib

import brotli
import pytest
import zstandard

from sketerm_async import FetchOutcome, open_pool
from sketerm_async._engine.http.heads import HttpError, split_head
from sketerm_async._wire.page import settling
from tests.engine.direct import odd_responses as odd
from tests.engine.direct import odd_styles
from tests.loopback import Response


@pytest.fixture(scope="module")
async def pool(anyio_backend):
    async with open_pool() as pool:
        yield pool


@pytest.fixture(scope="module")
def server():
    with odd.raw_server() as server:
        yield server


async def test_odd_responses(pool, server):
    assert [
        each for n in (*range(40), 301) if (each := await odd.response_difference(pool, server, n))
    ] == []


async def test_odd_styles(pool, site):
    """Without the comparison that would mend a wrong reading, and the rendering for a doubt."""
    read = 0
    for seed in range(40):
        url, source = site.url(), odd_styles.page(seed)
        if (markdown := odd_styles.unless_in_doubt(source, url)) is not None:
            read += 1
            assert markdown == (await pool.fetch(site.add("/", source), whole_page=True)).markdown
    assert read > 15


async def test_odd_cookies(pool, server):
    async with open_pool(render="never") as direct:
        for seed in (4, 6, 14, 23):
            assert await odd.cookie_difference((pool, direct), server, seed) is None


@pytest.mark.parametrize(("codec", "path"), [("utf-8", "/%C3%A9t%C3%A9"), ("latin-1", "/%E9t%E9")])
async def test_a_location_keeps_its_bytes(pool, server, codec, path):
    server.answers[f"/{codec}"] = odd.page("Location: /été".encode(codec), status=b"301 Moved")
    for how in ("always", "never"):
        assert (await pool.fetch(server.url(f"/{codec}"), render=how)).final_url == server.url(path)


def test_a_head_can_be_cut_anywhere():
    def outcome(data):
        try:
            return (found := split_head(data)) and found[0]
        except HttpError as error:
            return error.error

    for seed in range(200):
        data = odd.response(seed)
        part = data[: random.Random(seed).randrange(min(len(data), 400))]
        assert outcome(part) in (None, outcome(data))


CODINGS = {
    "gzip": gzip.compress,
    "deflate": zlib.compress,
    "br": lambda data: brotli.compress(data, quality=1),
    "zstd": zstandard.compress,
}
ROWS = "".join(f"{n},{n * 7919 + 1_000_000}\n" for n in range(3000))
BODIES = {
    "text/csv": f"id,amount\n{ROWS}",
    "text/plain": ROWS,
    "application/json": str([n * 7919 for n in range(9000)]),
    "text/html": f"<html><body><pre>{ROWS}</pre></body></html>",
    "text/html; charset=utf-8": f"<pre>{ROWS}",
}


@pytest.mark.parametrize("render", ["always", "auto", "never"])
@pytest.mark.parametrize("coding", CODINGS)
async def test_a_compressed_body_that_is_cut_short_is_never_ok(pool, site, render, coding):
    for kind, text in BODIES.items():
        packed, options = CODINGS[coding](text.encode()), {"render": render, "documents": True}
        sent = {"content_type": kind, "headers": {"Content-Encoding": coding}}
        cut = await pool.fetch(site.add("/cut", packed[: len(packed) // 2], **sent), **options)
        assert cut.outcome is FetchOutcome.NETWORK_ERROR, kind
        if coding == "gzip":
            assert (await pool.fetch(site.add("/whole", packed, **sent), **options)).ok, kind


@pytest.mark.parametrize("kind", ["text/html", "text/plain"])
async def test_a_browser_asks_again_only_for_a_body_that_does_not_show_its_end(pool, site, kind):
    packed = gzip.compress(BODIES[kind].encode())
    answers = [packed[:5000], packed, packed, packed]
    site.add("/", lambda _: Response(answers.pop(0), 200, kind, {"Content-Encoding": "gzip"}))
    assert "cut short" in (await pool.fetch(site.url())).error
    assert (await pool.fetch(site.url())).ok
    assert len(answers) == (kind == "text/html")


@pytest.mark.parametrize(
    ("headers", "options", "requests"),
    [
        ({"Cache-Control": "max-age=60"}, {}, 1),
        ({"Cache-Control": "max-age=60"}, {"ephemeral": True}, 2),
        ({"Cache-Control": "no-store"}, {}, 2),
        ({"Cache-Control": "max-age=60", "Age": "60"}, {}, 2),
        ({"Expires": "0"}, {}, 2),
    ],
)
async def test_a_style_sheet_is_kept_as_long_as_it_allows(pool, site, headers, options, requests):
    url = site.add("/", "<link rel=stylesheet href=s.css><p>Now <b>sold out")
    for display in ("none", "inline"):
        site.add("/s.css", f"b {{ display: {display} }}", content_type="text/css", headers=headers)
        result = await pool.fetch(url, render="never", **options)
    assert (len(site.requests_to("/s.css")), "sold" in result.markdown) == (requests, requests == 2)


async def test_a_sheet_that_failed_is_asked_for_again(pool, site):
    answers = [
        Response(status=503),
        Response("b {display: none}", 200, "text/css", {"ETag": "1", "Cache-Control": "no-cache"}),
        Response(status=304),
    ]
    site.add("/s.css", lambda request: answers.pop(0))
    url = site.add("/", "<link rel=stylesheet href=s.css><p>Now <b>sold out")
    results = [await pool.fetch(url, render="never") for _ in range(3)]
    assert [each.warnings for each in results] == [(settling.STYLES_MISSING,), (), ()]
    assert ["sold" in each.markdown for each in results] == [True, False, False]
    assert site.requests_to("/s.css")[2].headers["if-none-match"] == "1"


async def test_a_cookie_keeps_its_bytes_while_chromium_holds_it(pool, server):
    server.answers["/set"] = odd.page(b"Set-Cookie: name=\xe9t\xe9")
    for path, how in (("/", "always"), ("/set", "never"), ("/get", "never")):
        await pool.fetch(server.url(path, "bytes.localhost"), render=how)
    assert b"Cookie: name=\xe9t\xe9" in server.requests["/get"]


@pytest.mark.parametrize("kept", [{}, {"profile": "bytes"}], ids=["in memory", "in a profile"])
async def test_a_tab_sends_a_cookie_with_the_bytes_that_it_came_with(server, kept):
    server.answers["/set"] = odd.page(b"Set-Cookie: name=\xe9t\xe9; Max-Age=999; HttpOnly")

    async def cookie_of(pool, path, how):
        await pool.fetch(server.url(path, "bytes.localhost"), render=how)
        return [line[8:] for line in server.requests[path] if line.startswith(b"Cookie: ")]

    async with open_pool(**kept) as pool:
        await cookie_of(pool, "/set", "never")
        assert await cookie_of(pool, "/first", "always") == [b"name=\xe9t\xe9"]
        server.answers["/set"] = odd.page(b"Set-Cookie: name=\xff; Max-Age=999")
        await cookie_of(pool, "/set", "never")
        assert await cookie_of(pool, "/second", "always") == [b"name=\xff"]
    if kept:
        async with open_pool(**kept) as pool:
            assert await cookie_of(pool, "/later", "always") == [b"name=\xff"]


async def test_an_encoding_that_is_a_guess_is_said(pool, site):
    url = site.add("/", "<p>价格".encode("gbk"), content_type="text/html")
    assert (await pool.fetch(url, render="never")).warnings == (settling.ENCODING_GUESSED,)


async def test_a_headers_text_is_the_same_each_way(pool, server):
    server.answers["/named"] = odd.page("X-A: été".encode())
    url = server.url("/named")
    found = [await pool.fetch(url, render=how) for how in ("always", "never", "auto")]
    assert {each.headers["x-a"] for each in found} == {"été"}
