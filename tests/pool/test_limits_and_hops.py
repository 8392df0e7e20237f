"""The two limits of a pool, redirects that its caller wants to judge, and the links of frames."""

import re

import anyio
import pytest

from sketerm_async import InvalidArgsError, open_pool
from sketerm_async._browser.base.faces import core_of
from sketerm_async._pool.request import FetchRequest
from tests.leaks import eventually


@pytest.fixture(scope="module")
async def pool(anyio_backend):
    async with open_pool() as pool:
        yield pool


@pytest.mark.parametrize(
    ("limits", "at_once"),
    [({}, 8), ({"concurrency": 2}, 2), ({"concurrency": 1, "http_concurrency": 5}, 5)],
)
async def test_loads_with_no_browser_have_a_limit_of_their_own(site, limits, at_once):
    gate = site.gate("/", "Text")
    async with open_pool(render="never", **limits) as pool, anyio.create_task_group() as tasks:
        for _ in range(12):
            tasks.start_soon(pool.fetch, gate.url)
        await gate.reached(at_once)
        assert (pool.statistics().leased, pool.statistics().waiting) == (at_once, 12 - at_once)
        gate.open()
    with pytest.raises(InvalidArgsError, match="http_concurrency"):
        async with open_pool(http_concurrency=0):
            pass


async def test_by_default_that_limit_is_for_many_origins(site, other_site):
    gates = [each.gate("/", "Text") for each in (site, other_site)]
    async with open_pool(render="never") as pool, anyio.create_task_group() as tasks:
        for gate in gates * 9:
            tasks.start_soon(pool.fetch, gate.url)
        for gate in gates:
            await gate.reached(8)
        assert (pool.statistics().leased, pool.statistics().waiting) == (16, 2)
        for gate in gates:
            gate.open()


async def test_pages_that_turn_out_to_need_a_tab_wait_for_one(site):
    gate = site.gate("/app.js", "document.write('Text')", content_type="text/javascript")
    url = site.add("/", r"<body><script>document.write('<script src=app.js><\/script>')</script>")
    options = {"render": "auto", "concurrency": 1, "http_concurrency": 4}
    async with open_pool(**options) as pool, anyio.create_task_group() as tasks:
        for _ in range(4):
            tasks.start_soon(pool.fetch, url)
        await gate.reached()
        await eventually(lambda: pool.statistics().waiting == 3)
        assert (len(site.requests_to("/")), pool.statistics().tabs_opened) == (4, 1)
        gate.open()


@pytest.mark.parametrize("render", ["always", "auto", "never"])
async def test_a_redirect_can_be_left_to_the_caller(pool, site, render):
    site.add("/open/page", "Text")
    site.redirect("/open/hop", "/closed", 301)
    starts = {
        site.redirect("/open/a", "/open/hop"): [302, 301],
        site.add("/open/b", "<meta http-equiv=refresh content='0;url=/closed'>Text"): [200],
    }
    pattern = re.escape(site.url("/open/"))

    def load(url):
        return core_of(pool).load(FetchRequest(url, {"render": render}, follow_only=pattern))

    for url, statuses in starts.items():
        fetched = await load(url)
        assert fetched.stopped_at == site.url("/closed")
        assert [hop.status for hop in fetched.navigation.redirects] == statuses
    followed = await load(site.redirect("/elsewhere", "/open/page"))
    assert (followed.stopped_at, followed.content["markdown"].strip()) == (None, "Text")
    assert not site.requests_to("/closed")


async def test_the_links_of_frames_are_the_pages(pool, site):
    site.add("/menu", "<a href=one>One</a><iframe srcdoc='<a href=two>Two</a>'></iframe>")
    url = site.add("/", "<frameset cols=*><frame src=menu></frameset>")
    for render in ("always", "auto"):
        assert (await pool.fetch(url, render=render)).links == (site.url("/one"), site.url("/two"))
