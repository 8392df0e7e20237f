"""`exclude=`, the switches, metadata and chunks, from a page and from stored HTML."""

import pytest

from sketerm_async import InvalidArgsError, Metadata, NotFoundError, open_pool, read_html

PAGE = """<!doctype html><html lang=en-GB><title>Oiling a lock | Locks</title>
<meta name=description content="How, and how often."><meta name=ROBOTS content="NoIndex, follow">
<meta property=og:site_name content=Locks><meta property=og:image content=http://a:pw@c.test/l.png>
<link rel=canonical href=/oiling>
<script type=application/ld+json>{broken</script>
<script type=application/ld+json>{"@graph": [{"@type": "Person", "@id": "#a", "name": "Ann Lee"},
 {"@type": "Article", "author": [{"@id": "#a"}, "Bo Wu"], "datePublished": "2024-03-01T09:00:00Z",
  "dateModified": "2024-04-02"}]}</script>
<nav><a href=/>Home</a></nav>
<main><h1 id=top>Oiling a lock</h1><p>Use <a href=/oil>thin oil</a>.<img src=/can.png alt=Can>
<p class=ads>Buy <a href=/ad>now</a><h2 id=when>When</h2><p>Yearly.</main>"""


@pytest.fixture(params=["page", "stored"])
async def read(request, any_browser, site):
    url = site.add("/page", PAGE)
    if request.param == "page":
        return (await any_browser.new_page(url)).read

    async def read_stored(**options):
        return read_html(PAGE, url=url, **options)

    return read_stored


async def test_parts_are_left_out_and_metadata_is_found(read, site):
    article = await read(exclude=[".ads", "#absent"], links=False, images=False)
    assert article.markdown == "# Oiling a lock\n\nUse thin oil.\n\n## When\n\nYearly.\n"
    assert article.links == (site.url("/oil"),)
    assert f"[thin oil]({site.url('/oil')}).![Can]" in (await read(exclude=".ads")).markdown
    for wrong in ("p[", "", 3, [None]):
        with pytest.raises(InvalidArgsError):
            await read(exclude=wrong)
    article = await read()
    assert article.metadata == Metadata(
        title="Oiling a lock",
        author="Ann Lee; Bo Wu",
        published="2024-03-01T09:00:00+00:00",
        modified="2024-04-02",
        language="en-GB",
        description="How, and how often.",
        canonical_url=site.url("/oiling"),
        site_name="Locks",
        robots=("noindex", "follow"),
        open_graph={"og:site_name": "Locks", "og:image": "http://c.test/l.png"},
        json_ld=article.metadata.json_ld,
    )
    assert article.metadata.json_ld[0]["@graph"][1]["@type"] == "Article"
    assert [chunk.url for chunk in article.chunks()] == [
        site.url("/page#top"),
        site.url("/page#when"),
    ]
    assert len({article, article}) == 1


@pytest.mark.parametrize("render", ["always", "never"])
async def test_a_fetch_takes_the_switches_and_lists_every_link(site, render):
    options = {"exclude_selectors": [".ads"], "markdown_links": False, "markdown_images": False}
    async with open_pool(render=render, **options) as pool:
        result = await pool.fetch(site.add("/page", PAGE))
    assert result.markdown == "# Oiling a lock\n\nUse thin oil.\n\n## When\n\nYearly.\n"
    assert result.links == tuple(map(site.url, ("/", "/oil", "/ad")))


@pytest.mark.parametrize(
    ("shown", "author", "published", "modified"),
    [
        ("<p>By Ann Lee | March 3rd, 2024", "Ann Lee", "2024-03-03", None),
        (
            "<p><a rel=author>Bo Wu</a> <time datetime=2021-05-06>May</time>",
            "Bo Wu",
            "2021-05-06",
            None,
        ),
        ("<p class=date>Updated 13/02/2024", None, None, "2024-02-13"),
        ("<p class=date>01/02/2024<p>Stand by Me", None, None, None),
        ("<p>Von Eva Roth, 2. März 2020", "Eva Roth", "2020-03-02", None),
    ],
)
def test_a_byline_gives_the_author_and_date(shown, author, published, modified):
    found = read_html(f"<h1>Locks</h1>{shown}<p>Text").metadata
    assert (found.author, found.published, found.modified) == (author, published, modified)


async def test_no_output_holds_the_password_of_the_url(any_browser, site):
    script = "<script>document.querySelector('h2').append(' ' + document.URL)</script>"
    url = site.add("/page", PAGE + script).replace("//", "//al:s3cret@")
    page = await any_browser.new_page(url)
    for article in (await page.read(whole_page=True), read_html(PAGE, url=url)):
        assert site.url("/oil") in article.links
        found = [article.url, article.markdown, article.text, article.links, article.metadata]
        assert "s3cret" not in repr([*found, article.chunks(), await page.links()])


@pytest.mark.parametrize(
    "source",
    [
        "\ufeff<P>Größe\r\n</P>",
        "<p>Größe".encode(),
        "<p>Größe".encode("utf-8-sig"),
        "<p>Größe".encode("utf-16"),
        "<meta charset=iso-8859-1><p>Größe".encode("latin-1"),
    ],
)
def test_a_file_reads_alike_however_it_was_saved(source):
    assert read_html(source).markdown == "Größe\n"


def test_stored_html_with_no_address_or_a_wrong_argument():
    assert read_html("<a href=../a>A</a>").links == ("../a",)
    canonical = "<link rel=canonical href=http://c.test/x/y><a href=a>A</a>"
    assert read_html(canonical).links == ("http://c.test/x/a",)
    assert read_html("").chunks() == []
    with pytest.raises(NotFoundError):
        read_html("<p>A", selector="main")
    with pytest.raises(InvalidArgsError, match="absolute"):
        read_html("<p>A", url="page.html")
    with pytest.raises(InvalidArgsError, match="str or bytes"):
        read_html(None)
    with pytest.raises(InvalidArgsError, match="64 MiB"):
        read_html(b" " * (65 << 20))
    with pytest.raises(InvalidArgsError, match="max_chars"):
        read_html("<p>A").chunks(max_chars=0)
