"""Sites to crawl."""

import pytest

from tests.loopback import Response

# For a module whose subject is the same on either event loop.
on_asyncio = pytest.mark.parametrize("anyio_backend", ["asyncio"], scope="module")


def linking(*targets):
    return "".join(f'<a href="{target}">link</a>' for target in targets) or "<p>end"


def add_links(site, pages):
    """Serve each path with links to its targets, and return the first one's URL."""
    return [site.add(path, linking(*targets)) for path, targets in pages.items()][0]  # noqa: RUF015


def add_robots(site, text, **response):
    site.add("/robots.txt", text, content_type="text/plain", **response)


def add_numbered(site, count, before=lambda number: None):
    """An index whose script links to /1 ... /count, each of which has its path as its title."""

    def page(request):
        if not request.path[1:].isdigit():
            return Response("no", 404)
        before(int(request.path[1:]))
        return "<script>document.title = location.pathname</script>"

    site.fallback = page
    script = f"for (let n = 1; n <= {count}; n++) document.write(`<a href=/${{n}}>${{n}}</a>`)"
    return site.add("/", f"<script>{script}</script>")


def paths(site):
    """The pages that were requested, in order."""
    asked = (request.path for request in site.requests)
    return [path for path in asked if path not in ("/robots.txt", "/favicon.ico")]
