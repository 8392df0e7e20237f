import gzip
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sketerm_async._crawler.sitemaps import MAX_BYTES, SitemapError, parse_sitemap

PAGES = ["https://a.test/?a=1&b=2", "https://a.test/é"]
URLSET = """<?xml version="1.0" encoding="UTF-8"?>
<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9" xmlns:image="urn:image">
  <url><!-- home --><loc>https://a.test/?a=1&amp;b=2</loc>
    <image:image><image:loc>https://a.test/picture.png</image:loc></image:image></url>
  <url><loc>
    <![CDATA[https://a.test/é]]>
  </loc></url>
</urlset>"""
RSS = """<rss><channel><link>https://a.test/blog</link>
<item><link>https://a.test/?a=1&amp;b=2</link></item><item><link>https://a.test/é</link></item>
</channel></rss>"""
ATOM = """<feed xmlns="http://www.w3.org/2005/Atom">
<entry><link href="https://a.test/?a=1&amp;b=2"/><link rel="edit" href="https://a.test/e"/></entry>
<entry><link rel="alternate" href="https://a.test/é"/></entry></feed>"""


@pytest.mark.parametrize(
    "body",
    [
        URLSET.encode(),
        gzip.compress(URLSET.encode(), mtime=0),
        f"\ufeff\r\n{URLSET}".encode(),
        URLSET.replace("UTF-8", "ISO-8859-1").encode("latin-1"),
        "\r\n\r\n".join(PAGES).encode(),
        RSS.encode(),
        ATOM.encode(),
    ],
    ids=["xml", "gzip", "padded", "latin-1", "text", "rss", "atom"],
)
def test_every_form_gives_the_same_pages(body):
    sitemap = parse_sitemap(body)
    assert (sitemap.pages, sitemap.sitemaps, sitemap.damage) == (PAGES, [], None)


def test_a_file_that_breaks_off_gives_what_it_has_and_says_so():
    sitemap = parse_sitemap(URLSET.encode()[:-30])
    assert sitemap.pages == PAGES[:1]
    assert "after 1 entries" in sitemap.damage


def test_an_error_page_is_no_sitemap():
    with pytest.raises(SitemapError, match="<html> document"):
        parse_sitemap(b"<html><body>Not found</body></html>")


def test_unpacking_stops_at_the_limit():
    with pytest.raises(SitemapError, match=f"limit of {MAX_BYTES}"):
        parse_sitemap(gzip.compress(b" " * 2**20) * 51)


def test_entities_do_not_read_files(tmp_path):
    (private := tmp_path / "private").write_text("secret")
    doctype = f'<!DOCTYPE urlset [<!ENTITY e SYSTEM "{private.as_uri()}">]>'
    body = f"{doctype}<urlset><url><loc>https://a.test/&e;</loc></url></urlset>"
    assert parse_sitemap(body.encode()).pages == ["https://a.test/"]


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.booleans(), st.integers(0, 400), st.integers(0, 400), st.binary(max_size=4))
def test_damage_raises_nothing_but_our_error(packed, start, end, junk):
    body = gzip.compress(URLSET.encode(), mtime=0) if packed else URLSET.encode()
    with suppress(SitemapError):
        assert all(
            isinstance(url, str) for url in parse_sitemap(body[:start] + junk + body[end:]).pages
        )
