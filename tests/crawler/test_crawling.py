"""What a crawl follows, and what it hands out."""

import re

import anyio
import pytest

from sketerm_async import (
    InvalidArgsError,
    NetworkPolicy,
    UnavailableError,
    crawl,
)
from tests.crawler.sites import add_links, add_numbered, linking, on_asyncio, paths
from tests.leaks import eventually

pytestmark = on_asyncio


async def test_a_site_is_crawled_once_and_not_left(collect, site, other_site):
    spellings = ["/a", "/a#top", "/x/../a", site.url("/a").replace("http", "HTTP")]
    elsewhere = [other_site.url(), "mailto:a@a.test"]
    start = add_links(site, {"/": [*spellings, *elsewhere], "/a": ["/", "/b", "/gone"], "/b": []})
    site.add("/gone", linking("/from-an-error-page"), status=404)
    results = await collect(start)
    assert {path: result.depth for path, result in results.items()} == {
        "/": 0,
        "/a": 1,
        "/b": 2,
        "/gone": 2,
    }
    assert (sorted(paths(site)), other_site.requests) == (sorted(results), [])
    now = collect.statistics
    assert (now.loads, now.queued, now.failures) == (4, 0, {"HTTP 404": 1})
    assert now.unfollowed == {"off_site": 1}


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"max_depth": 1}, ["/", "/docs/a", "/shop"]),
        ({"max_pages": 2}, ["/", "/docs/a"]),
        ({"max_pages": 0}, []),
        ({"include": "/docs/"}, ["/", "/docs/a", "/docs/b"]),
        ({"exclude": [re.compile("/[ab]$")]}, ["/", "/shop"]),
    ],
)
async def test_scope(collect, site, options, expected):
    pages = {"/": ["/docs/a", "/shop"], "/docs/a": ["/docs/b"], "/docs/b": [], "/shop": []}
    assert sorted(await collect(add_links(site, pages), **options)) == expected
    assert sorted(paths(site)) == expected


async def test_an_endless_site_ends(collect, site):
    site.fallback = lambda request: linking("more/", f"/day?n={int(request.query.get('n', 0)) + 1}")
    await collect(site.url(), max_query_variants=3, robots=False)
    assert {"repeating_path", "max_query_variants"} <= collect.statistics.unfollowed.keys()


async def test_redirects_to_one_page_give_one_result(collect, site):
    start = add_links(site, {"/": ["/old", "/older", "/new"], "/new": []})
    site.redirect("/old", "/new")
    site.redirect("/older", "/old")
    results = await collect(start)
    assert sorted(result.final_url for result in results.values()) == [start, site.url("/new")]


async def test_a_start_url_that_moves_takes_the_scope_along(collect, site, other_site):
    add_links(other_site, {"/home": ["/about"], "/about": []})
    assert sorted(await collect(site.redirect("/", other_site.url("/home")))) == ["/", "/about"]


async def test_s15_a_download_is_reported_once_and_the_crawl_goes_on(collect, site):
    site.add("/q3.pdf", "%PDF", headers={"Content-Disposition": "attachment"})
    site.redirect("/report", "/q3.pdf")
    results = await collect(add_links(site, {"/": ["/report", "/a"], "/a": []}), host_concurrency=1)
    assert (results["/report"].outcome, results["/report"].download_name) == ("download", "q3.pdf")
    assert paths(site) == ["/", "/report", "/q3.pdf", "/a"]


async def test_a_handler_acts_returns_data_and_adds_links(collect, site, other_site):
    button = "<button onclick='this.outerHTML = `<a href=/more>more</a>`'>Show</button>"
    add_links(site, {"/more": [], "/api": ["/unwanted"], "/bad": [], "/stalls": []})

    async def handler(page, visit):
        if visit.depth == 0:
            await page.evaluate("document.querySelector('button').click()")
            for link in ("api", "/bad", "/stalls", other_site.url()):
                visit.add_link(link)
        elif page.url.endswith("/bad"):
            raise KeyError("price")
        elif page.url.endswith("/stalls"):
            await anyio.sleep_forever()
        visit.follow_links = not page.url.endswith("/api")
        return {"links": await page.evaluate("document.links.length")}

    results = await collect(site.add("/", button), handler=handler, handler_timeout=1.5)
    assert sorted(results) == ["/", "/api", "/bad", "/more", "/stalls"]
    assert (results["/"].data, results["/more"].data) == ({"links": 1}, {"links": 0})
    assert results["/bad"].error == "KeyError: 'price'"
    assert collect.statistics.failures == {"handler_error": 2}


async def test_loads_wait_for_the_consumer(pool, site):
    async with crawl(add_numbered(site, 60), pool=pool, markdown=False) as results:
        await anext(results)
        await eventually(lambda: len(paths(site)) > 8 and not results.statistics().in_flight)
        assert len(paths(site)) <= 1 + 2 * 8


async def test_a_missing_browser_stops_the_crawl_and_loses_no_url(collect, site, tmp_path):
    options = {"urls": add_links(site, {"/": []}), "state_path": tmp_path / "db"}
    with pytest.raises(UnavailableError):
        await collect(**options, pool=None, executable=tmp_path / "absent")
    assert (await collect(**options))["/"].ok


async def test_a_policy_that_names_no_host_means_each_page_s_own(collect, site, other_site):
    site.add("/", linking("/a") + f"<img src={other_site.url('/pixel', host='localhost')}>")
    add_links(site, {"/a": []})
    policy = NetworkPolicy(allow_private_addresses=True, max_navigations=1)
    results = await collect(site.url(), policy=policy, host_concurrency=1)
    assert ([result.ok for result in results.values()], other_site.requests) == ([True, True], [])


async def test_images_fonts_and_media_can_be_skipped(collect, site):
    style = "<style>@font-face { font-family: f; src: url(/f.woff2) } * { font-family: f }</style>"
    site.add("/", f"{style}x<img src=/i.png><video src=/v.mp4></video><script src=/s.js></script>")
    await collect(site.url(), skip_resources=["image", "font", "media"])
    assert paths(site) == ["/", "/s.js"]


@pytest.mark.parametrize(
    "options",
    [
        {"urls": "example.test"},
        {"urls": "http://ann:secret@127.0.0.1/"},
        {"max_pages": -1},
        {"scope": "domain"},
        {"delay": "1"},
        {"output": "pages.xlsx"},
        {"cluster": "tcp://127.0.0.1:1"},
    ],
)
async def test_bad_options_are_refused_before_any_request(collect, site, options):
    with pytest.raises(InvalidArgsError) as raised:
        await collect(**{"urls": site.url()} | options)
    assert ("secret" in str(raised.value), site.requests) == (False, [])
