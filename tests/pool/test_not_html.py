"""What is not HTML comes back as itself, alike on both Chromiums and with none."""

import gzip
import zlib

import pytest

from sketerm_async import FetchOutcome, NavigationError, Outcome, open_browser, open_pool
from tests.loopback import Response

WAYS = {
    "shell": {"chromium": "shell"},
    "full": {"chromium": "full"},
    "none": {"render": "never", "executable": "/no/chromium"},
}
PNG = b"\x89PNG\r\n\x1a\n" + bytes(40)


@pytest.fixture(scope="module", params=WAYS)
async def pool(anyio_backend, request):
    async with open_pool(**WAYS[request.param]) as pool:
        yield pool


async def test_text_is_itself(pool, site):
    for content_type, text, encoding in [
        ("text/plain", "Größe: <b>12</b>\n", "utf-8"),
        ("text/plain; charset=iso-8859-1", "Größe €", "cp1252"),
        ("text/plain", "Größe", "utf-16"),
        ("text/markdown", "# Title\n\n```sh\nls *\n```\n", "utf-8-sig"),
        ("application/json", '{"size": "Größe"}', "utf-8"),
        ("application/rss+xml", "<rss><title>News</title></rss>", "utf-8"),
        ("", "No type at all", "utf-8"),
    ]:
        body, packed = gzip.compress(text.encode(encoding)), {"Content-Encoding": "gzip"}
        url = site.add("/file", body, content_type=content_type, headers=packed)
        result = await pool.fetch(site.redirect("/moved", url))
        assert (result.ok, result.markdown, result.html) == (True, text, text)
        assert (result.final_url, result.rendered, result.warnings) == (url, False, ())
    # A browser cannot tell whether the five that are neither JSON nor XML came whole.
    by_browser = sum("sec-ch-ua" in each.headers for each in site.requests_to("/file"))
    assert len(site.requests_to("/file")) == (7 + 5 if by_browser else 7)


async def test_html_with_no_type_is_a_page(pool, site):
    result = await pool.fetch(site.add("/", "<html><title>T</title><p>Hello", content_type=""))
    assert (result.ok, result.title) == (True, "T")
    assert "Hello" in result.markdown


async def test_other_files_are_downloads(pool, site):
    for name, content_type, body in [
        ("a.pdf", "application/pdf", b"%PDF-1.4"),
        ("a.png", "image/png", PNG),
        ("b.png", "", PNG),
        ("a.svg", "image/svg+xml", b"<svg xmlns='http://www.w3.org/2000/svg'/>"),
        ("a.mp4", "video/mp4", bytes(40)),
        ("a.csv", "text/csv", b"a,b"),
    ]:
        result = await pool.fetch(site.add(f"/{name}", body, content_type=content_type))
        assert (result.outcome, result.download_name) == (FetchOutcome.DOWNLOAD, name)
        assert (result.status, result.html, result.markdown) == (200, "", None)


async def test_an_error_in_json_keeps_its_status_and_text(pool, site):
    url = site.add("/", '{"error": "gone"}', status=410, content_type="application/json")
    result = await pool.fetch(url)
    assert (result.outcome, result.error) == (FetchOutcome.HTTP_ERROR, "HTTP 410 Gone")
    assert result.markdown == '{"error": "gone"}'


async def test_not_modified(pool, site):
    url = site.add("/", status=304, headers={"ETag": '"1"'})
    result = await pool.fetch(url, headers={"If-None-Match": '"1"'})
    assert (result.outcome, result.status) == (FetchOutcome.NOT_MODIFIED, 304)
    assert (result.error, result.headers["etag"]) == ("HTTP 304 Not Modified", '"1"')


@pytest.mark.parametrize("content_type", ["text/html", "text/plain"])
async def test_an_endless_body_is_stopped_at_the_limit(pool, site, content_type):
    def bomb():
        packer = zlib.compressobj(wbits=31)
        while not site.closing.is_set():
            yield packer.compress(b"word " * 100_000) + packer.flush(zlib.Z_SYNC_FLUSH)

    packed = {"Content-Encoding": "gzip"}
    url = site.add("/", lambda _: Response(bomb(), content_type=content_type, headers=packed))
    result = await pool.fetch(url, max_document_bytes=1_000_000)
    assert result.outcome is FetchOutcome.TOO_LARGE
    assert result.error == "the document is over the limit of 1,000,000 bytes (max_document_bytes)"
    assert (await pool.fetch(site.add("/next", "Fine"), max_document_bytes=4)).ok


@pytest.mark.parametrize("tag", ["<script src=/big></script>", "<iframe src=/big></iframe>"])
async def test_what_a_page_loads_is_held_to_the_limit(site, tag):
    site.add("/big", gzip.compress(b" " * 5_000_000), headers={"Content-Encoding": "gzip"})
    async with open_pool(max_document_bytes=1_000_000) as pool:
        result = await pool.fetch(site.add("/", f"Text{tag}"))
    assert result.error.startswith("a file that the page loads is over the limit")


async def test_a_large_page_under_the_limit_is_read_whole(pool, site):
    body = f"<p>The start</p><!--{' ' * 5_000_000}--><p>The end</p>"
    result = await pool.fetch(site.add("/", body))
    assert (result.markdown, result.warnings) == ("The start\n\nThe end\n", ())


async def test_the_default_limit(pool, site):
    huge = {"Content-Length": str((32 << 20) + 1)}
    result = await pool.fetch(site.add("/", [b"<p>"], headers=huge))
    assert "33,554,432 bytes" in result.error


@pytest.mark.parametrize("kind", ["shell", "full"])
async def test_a_page_of_ones_own_does_not_read_the_viewer(site, kind):
    text = "# Größe\n\n*In* €\n"
    async with open_browser(chromium=kind) as browser, browser.open_page() as page:
        for content_type, body in [("text/markdown", text), ("application/xml", "<a>Größe</a>")]:
            await page.goto(site.add("/file", body, content_type=content_type))
            assert (await page.read()).markdown == body
        pdf = await page.goto(site.add("/a.pdf", b"%PDF-1.4", content_type="application/pdf"))
        assert pdf.outcome is Outcome.DOWNLOAD
        await page.goto(site.add("/a.png", PNG, content_type="image/png"))
        with pytest.raises(NavigationError, match=r"is a file \(image/png\)"):
            await page.read()
