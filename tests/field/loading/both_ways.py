"""Real generators and apps, and the comparison of `render="auto"` with the browser on them."""

import contextlib
import random
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from sketerm_async import crawl
from tests.field.apps.servers import only
from tests.field.sites.datasette import serving_datasette
from tests.field.sites.gitea import serving_gitea
from tests.field.sites.mediawiki import serving_wiki
from tests.field.sites.shop import serving_shop
from tests.field.sites.web_servers import serving_files

# For each, Debian's package and its folder below /usr/share.
MANUALS = {
    "Sphinx, Python's theme": ("python3.11-doc", "doc/python3.11/html"),
    "Sphinx, Django's theme": ("python-django-doc", "doc/python-django-doc/html"),
    "DocBook": ("postgresql-doc-15", "doc/postgresql-doc-15/html"),
    "Publican": ("debian-handbook", "doc/debian-handbook/html"),
    "AsciiDoc": ("git-doc", "doc/git-doc"),
    "gtk-doc": ("libglib2.0-doc", "gtk-doc/html"),
    "Doxygen": ("libeigen3-doc", "doc/libeigen3-dev/html"),
    "MkDocs": ("mkdocs-doc", "doc/mkdocs/html"),
    "mdBook and rustdoc": ("cargo-doc", "doc/cargo/doc"),
    "Apache's XSLT": ("apache2-doc", "doc/apache2-doc/manual"),
    "SQLite's own": ("sqlite3-doc", "doc/sqlite3"),
}
# For each, how it is served and where to start.
APPS = {
    "MediaWiki": (serving_wiki, lambda wiki: wiki.url()),
    "Gitea": (serving_gitea, lambda forge: forge.url()),
    "django-oscar": (serving_shop, lambda shop: shop.url()),
    "Datasette": (serving_datasette, lambda address: f"{address}/"),
}
SCHEMA = {"fields": {"heading": "h1", "term": "dt", "cell": "td", "price": ".price_color"}}
PARTS = ("outcome", "title", "markdown", "links", "records")
MAX_PAGE_BYTES = 1 << 20


class Comparison(NamedTuple):
    pages: int
    rendered: int
    unsteady: int
    """Pages that differed, and that the browser does not show the same way twice either."""
    different: list
    """For each page that differed: its URL, the part, and that part in the browser and by auto."""


@contextlib.asynccontextmanager
async def pages_of(name, folder, count, seed=1):
    """The URLs of `count` pages, or of all that there are."""
    if name in MANUALS:
        package, place = MANUALS[name]
        root = Path("/usr/share", place)
        assert root.is_dir(), f"install Debian's {package}"
        paths = [each for each in sorted(root.rglob("*.html")) if each.is_file()]
        paths = [each for each in paths if each.stat().st_size < MAX_PAGE_BYTES]
        chosen = random.Random(seed).sample(paths, min(count, len(paths)))
        with serving_files("nginx", root, folder) as address:
            yield [f"{address}/{quote(str(each.relative_to(root)))}" for each in chosen]
        return
    serving, start_of = APPS[name]
    with serving(folder) as app:
        options = {"render": "never", "robots": False, "markdown": False, "max_pages": 2 * count}
        async with crawl(start_of(app), policy=only(start_of(app)), **options) as results:
            found = sorted({each.final_url async for each in results if _is_page(each)})
        yield random.Random(seed).sample(found, min(count, len(found)))


def _is_page(result):
    return result.ok and result.content_type == "text/html" and "Random" not in result.url


async def _load(urls, render, schema, own):
    options = {"max_depth": 0, "robots": False, "extract": schema, "policy": only(urls[0]), **own}
    async with crawl(urls, render=render, timeout=90, **options) as results:
        return {each.url: each async for each in results}


def _difference(shown, other):
    return next((name for name in PARTS if getattr(shown, name) != getattr(other, name)), None)


async def compare(name, urls, schema=SCHEMA):
    # The shop shows what its visitor saw last, which depends on the order of the loads.
    own = {"ephemeral": True} if name == "django-oscar" else {}
    auto, shown = await _load(urls, "auto", schema, own), await _load(urls, "always", schema, own)
    differing = [url for url in shown if _difference(shown[url], auto[url])]
    again = await _load(differing, "always", schema, own) if differing else {}
    # A page that was rendered both times may have changed with the clock. One that was not must
    # not be loaded again, since it would now be a sample.
    if rendered_ones := [url for url in differing if auto[url].rendered]:
        auto |= await _load(rendered_ones, "auto", schema, own)
    different = [
        (url, part, getattr(shown[url], part), getattr(auto[url], part))
        for url in differing
        for part in [_difference(shown[url], auto[url])]
        if part and getattr(shown[url], part) == getattr(again[url], part)
    ]
    rendered = sum(each.rendered for each in auto.values())
    return Comparison(len(shown), rendered, len(differing) - len(different), different)
