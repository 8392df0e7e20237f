"""robots.txt, sitemaps, and the pace at which a host is asked."""

import gzip
import itertools
import threading
import time

import pytest

from sketerm_async import NetworkPolicy, crawl
from sketerm_async._crawler.robots import Robots, product_token
from tests.crawler.sites import add_links, add_numbered, add_robots, linking, on_asyncio, paths
from tests.loopback import Response

pytestmark = on_asyncio


def urlset(*urls, root="urlset", entry="url"):
    entries = "".join(f"<{entry}><loc>{url}</loc></{entry}>" for url in urls)
    return f'<{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</{root}>'


async def test_s41_a_disallowed_url_is_reported_and_never_requested(collect, site):
    add_robots(site, "User-agent: *\nDisallow: /*?\n")
    results = await collect(add_links(site, {"/": ["/shop", "/shop?sort=1"], "/shop": []}))
    skipped = results["/shop?sort=1"]
    assert (skipped.outcome, skipped.error) == ("robots", "robots.txt disallows this URL")
    assert results["/shop"].ok
    assert [request.query for request in site.requests_to("/shop")] == [{}]
    assert len(site.requests_to("/robots.txt")) == 1
    assert all("sketerm-async/" in request.headers["user-agent"] for request in site.requests)


@pytest.mark.parametrize(
    ("user_agent", "allowed"),
    [
        (None, "/ours"),
        ("Acme/2 (+https://acme.test)", "/acme"),
        ("Mozilla/5.0 (compatible; ACME/2)", "/acme"),
        ("Other/1", "/any"),
        ("MyBot/1.0 (like Acme)", "/any"),
    ],
)
async def test_the_group_for_our_name_is_the_one_obeyed(collect, site, user_agent, allowed):
    groups = {"*": "/any", "mozilla": "/none", "Sketerm-Async": "/ours", "acme": "/acme"}
    text = "".join(f"User-agent: {k}\r\nDisallow: /\r\nAllow: {v}\r\n" for k, v in groups.items())
    add_robots(site, "\ufeff" + text)
    await collect([site.url(path) for path in groups.values()], user_agent=user_agent)
    assert paths(site) == [allowed]


@pytest.mark.parametrize(
    ("user_agent", "group", "is_ours"),
    [
        ("MyBot/1.0 (like Googlebot)", "Googlebot", False),
        ("MyBot/1.0 (compatible; Googlebot/2.1)", "Googlebot", False),
        ("MyBot/1.0 Googlebot/2.1", "Googlebot", False),
        ("MyBot/1.0", "My", False),
        ("MyBot/1.0", "Bot", False),
        ("MyBot-News/1.0", "MyBot", False),
        ("MyBot/1.0", "MyBot-News", False),
        ("MyBot/1.0", "us", False),
        ("Mozilla/5.0 (X11; Linux) AppleWebKit/537.36 Chrome/156.0 Safari/537.36", "Linux", False),
        ("MyBot/1.0 (like Googlebot)", "mybot # ours", True),
        ("MyBot", "MYBOT/2.0", True),
        ("MJ12bot/1.4", "MJ12bot", True),
        ("Mozilla/5.0 (X11; Linux) Chrome/156.0 Safari/537.36 MyBot/1.0", "MyBot", True),
        ("Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko; compatible; My/1)", "My", True),
        (
            "Mozilla/5.0 (KHTML, like Gecko); compatible; My-User/1; +https://a.test",
            "My-User",
            True,
        ),
    ],
)
def test_a_group_is_ours_by_the_whole_product_token(anyio_backend, user_agent, group, is_ours):
    for field in ("User-agent: ", " USERAGENT\t:", "user agent "):
        text = f"{field}{group}\rAllow: /\rCrawl-delay: 2\r\rUser-agent: *\rDisallow: /"
        rules = Robots(text.encode(), product_token(user_agent), 0)
        assert (rules.denial("http://a.test/page") is None) is is_ours
        assert rules.crawl_delay == (2 if is_ours else None)


@pytest.mark.parametrize("sitemaps", [False, True])
async def test_a_crawl_delay_above_max_wait_gives_one_page_and_binds_the_next_run(
    collect, site, tmp_path, sitemaps
):
    add_robots(site, "User-agent: *\nCrawl-delay: 3600\n")
    start = add_links(site, {"/": ["/a"], "/a": []})
    options = {"state_path": tmp_path / "db", "sitemaps": sitemaps}
    assert (await collect(start, **options))["/"].ok
    assert await collect(start, **options) == {}
    assert paths(site) == ["/"]


@pytest.mark.parametrize(("status", "outcome"), [(403, "page"), (404, "page"), (500, "robots")])
async def test_what_an_error_for_robots_txt_means(collect, site, status, outcome):
    add_robots(site, "User-agent: *\nDisallow: /\n", status=status)
    assert (await collect(site.add("/", "x")))["/"].outcome == outcome


async def test_robots_txt_is_followed_through_a_redirect_and_read_to_its_limit(
    collect, site, other_site
):
    add_robots(other_site, "#" * 500_000 + "\nUser-agent: *\nDisallow: /a\n" + "#" * 500_000)
    site.redirect("/robots.txt", other_site.url("/robots.txt"))
    site.redirect("/b", "/a")
    results = await collect(add_links(site, {"/": ["/a", "/b"], "/a": ["/hidden"]}))
    assert [results[path].outcome for path in ("/a", "/b")] == ["robots", "robots"]
    assert (results["/b"].html, len(results)) == ("", 3)


async def test_robots_txt_and_sitemaps_go_by_the_policy(collect, site, other_site):
    add_robots(site, f"Sitemap: {other_site.url('/map.xml')}")
    policy = NetworkPolicy(allow_hosts=[f"127.0.0.1:{site.port}"], allow_private_addresses=True)
    starts = [site.add("/", "x"), other_site.url("/other")]
    results = await collect(starts, policy=policy, sitemaps=True)
    assert (results["/"].outcome, results["/other"].outcome) == ("page", "blocked")
    assert other_site.requests == []


async def test_robots_txt_and_sitemaps_go_by_the_route(collect, site, other_site):
    """`site` is the proxy, and answers in place of `other_site`."""
    add_robots(site, f"Sitemap: {other_site.url('/map.xml')}")
    site.add("/map.xml", urlset(other_site.url("/a")), content_type="application/xml")
    add_links(site, {"/": [], "/a": []})
    results = await collect(other_site.url(), route=f"proxy:{site.url('')}", sitemaps=True)
    assert (sorted(results), other_site.requests) == (["/", "/a"], [])


async def test_robots_txt_and_sitemaps_over_the_plain_wire(collect, site):
    add_robots(site, f"Sitemap: {site.url('/map.gz')}\nUser-agent: *\nDisallow: /b")
    packed = gzip.compress(urlset(site.url("/a"), site.url("/b")).encode())
    site.add("/map.gz", packed, content_type="application/gzip")
    start = add_links(site, {"/": [], "/a": []})
    results = await collect(start, pool=None, plain_wire=True, sitemaps=True)
    assert [results[path].outcome for path in ("/", "/a", "/b")] == ["page", "page", "robots"]


async def test_sitemaps_with_an_index_and_gzip(collect, site, other_site):
    add_robots(site, f"Sitemap: {site.url('/index.xml')}\nUser-agent: *\nDisallow: /private")
    parts = [site.url(path) for path in ("/one.xml.gz", "/two.xml", "/index.xml", "/lost.xml")]
    site.add("/index.xml", urlset(*parts, root="sitemapindex", entry="sitemap"))
    packed = gzip.compress(urlset(site.url("/a"), other_site.url()).encode())
    site.add("/one.xml.gz", packed, content_type="application/gzip")
    site.add("/two.xml", urlset(site.url("/b"), site.url("/private")), content_type="text/xml")
    results = await collect(add_links(site, {"/": [], "/a": [], "/b": []}), sitemaps=True)
    assert sorted(results) == ["/", "/a", "/b", "/private"]
    assert collect.statistics.failures == {"unreadable sitemap": 1}
    assert (site.requests_to("/private"), other_site.requests) == ([], [])


async def test_a_crawl_delay_is_a_gap_at_the_server(collect, site):
    times = []
    add_robots(site, "User-agent: *\nCrawl-delay: 0.3\n")
    await collect(add_numbered(site, 3, lambda number: times.append(time.monotonic())))
    assert min(late - early for early, late in itertools.pairwise(times)) >= 0.3


async def test_a_slow_host_gets_its_share_and_starves_nobody(pool, site, other_site):
    release = threading.Event()
    add_numbered(site, 20, lambda number: release.wait())
    slow = [site.url(f"/{n}") for n in range(1, 21)]
    starts = [*slow, add_numbered(other_site, 10)]
    async with crawl(starts, pool=pool, markdown=False, host_concurrency=3) as results:
        for _ in range(11):
            assert (await anext(results)).url.startswith(other_site.url())
        await site.requested("/3")
        assert len(paths(site)) == 3
    release.set()


async def test_s42_retry_after_quiets_one_host_and_tries_are_bounded(collect, site, other_site):
    arrivals, others = [], []

    def answer(request):
        arrivals.append((request.path, time.monotonic()))
        if request.path == "/always":
            return Response("wait", 429, headers={"Retry-After": "2"})
        return "<p>fine"

    def other(request):
        others.append(time.monotonic())
        return linking() if len(arrivals) > 1 else linking(f"/on{len(others)}")

    site.fallback, other_site.fallback = answer, other
    starts = [site.url("/always"), site.url("/a"), other_site.url()]
    results = await collect(starts, robots=False, host_concurrency=1, retries=1)
    assert [path for path, _ in arrivals] == ["/always", "/always", "/a"]
    assert all(late[1] - early[1] >= 2 for early, late in itertools.pairwise(arrivals))
    assert any(arrivals[0][1] < at < arrivals[1][1] for at in others)
    assert (results["/always"].outcome, results["/a"].ok) == ("rate_limited", True)


async def test_a_503_is_tried_again_after_a_pause(collect, site):
    times = []

    def answer(request):
        times.append(time.monotonic())
        return Response("x", 503 if len(times) == 1 else 200)

    assert (await collect(site.add("/", answer)))["/"].ok
    assert times[1] - times[0] >= 1


async def test_a_long_pause_ends_the_run_and_binds_the_next(collect, site, tmp_path):
    site.add("/", "x", status=429, headers={"Retry-After": "3600"})
    starts = [site.url(), site.add("/a", "x")]
    for _ in range(2):
        await collect(starts, host_concurrency=1, state_path=tmp_path / "db")
        assert (paths(site), collect.statistics.queued) == (["/"], 1)
