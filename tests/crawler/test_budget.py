"""A crawl spends its loads on content."""

import itertools
import json
from functools import partial

import anyio
import pytest

from sketerm_async import ConflictError, InvalidArgsError, crawl
from tests.crawler.sites import add_robots, linking, paths
from tests.crawler.test_accounting import fates
from tests.field.sites.prose import sentences
from tests.loopback import Response

ITEMS = {"item": "li", "fields": {"name": {}}}


@pytest.fixture
def quick(collect):
    return partial(collect, render="never", markdown=True, robots=False)


def page(name, *links, head=""):
    return f"<title>{name}</title>{head}<p>{sentences(name, 3)}</p><nav>{linking(*links)}</nav>"


@pytest.mark.parametrize(
    "onward",
    [
        "<a href=?after={}>Next page</a>",
        "<a href=?after={}>›</a>",
        "<ul><li class=next><a href=?after={}><i></i></a></ul>",
        "<link rel=next href=?after={}>",
        "<a href=?page={}>More or less</a>",
        "Link",
    ],
)
async def test_a_listings_pages_go_before_its_filters_and_items(quick, site, onward):
    def answer(request):
        n = int(request.query.get("after") or request.query.get("page") or 1)
        others = [f"?colour={c}&from={n}" for c in range(30)] + [f"/item/{n}-{i}" for i in range(9)]
        html = page(f"{request.path} {request.query}", *others)
        if request.path != "/list" or n == 10:
            return html
        if onward == "Link":
            return Response(html, headers={"Link": f'</>; rel=up, <?after={n + 1}>; rel="next"'})
        return onward.format(n + 1) + html

    site.fallback = answer
    results = await quick(site.url("/list"), max_pages=14)
    assert sum(path.startswith(("/list?after", "/list?page")) for path in results) == 9


async def test_a_calendar_does_not_starve_the_rest_and_new_shapes_go_early(quick, site):
    def answer(request):
        n = int(request.query.get("month", 0))
        return page(f"{request.path} {n}") + f"<a href=?month={n + 1}>Next</a>" * (
            request.path == "/c"
        )

    site.fallback = answer
    url = site.add("/", page("Home", "/c", *(f"/item/{n}" for n in range(200)), "/about"))
    results = await quick(url, max_pages=80, host_concurrency=1)
    assert "/about" in list(results)[:10]
    assert sum(path.startswith("/item") for path in results) >= 25


@pytest.mark.parametrize(
    ("link", "answer"),
    [
        ("/item/{}?ref=home", lambda n: page(f"Item {n}")),
        ("/item/{}/text", lambda n: page(f"Item {n}")),
        ("/old/{}", lambda n: page(f"Old {n}", head="<meta name=robots content=noindex>")),
        ("/ghost/{}", lambda n: f"<title>Oops</title><p>The page /ghost/{n} was not found."),
    ],
)
async def test_a_shape_that_gives_nothing_is_left_and_the_report_says_so(
    quick, site, tmp_path, link, answer
):
    def serve(request):
        n = request.path.split("/")[2]
        return (
            page(f"Item {n}") if request.path == f"/item/{n}" and not request.query else answer(n)
        )

    site.fallback = serve
    items, others = ([each.format(n) for n in range(80)] for each in ("/item/{}", link))
    url = site.add("/", page("Home", *items, *others))
    results = await quick(url, report=tmp_path / "r.csv")
    assert results.keys() >= set(items)
    assert len(results.keys() & others) <= 30
    left = [fate for path, fate in fates(tmp_path / "r.csv").items() if path not in results]
    assert {(fate, why.split(":")[0]) for fate, why in left} <= {
        ("not_followed", "no_new_content"),
        ("not_followed", "same_page"),
    }
    assert len(await quick(url, prune=False)) == 161


async def test_what_only_starts_badly_is_not_lost(quick, site):
    def answer(request):
        n = int(request.path.rpartition("/")[2])
        return page(f"Item {n}") if n > 30 else "<title>Gone</title><p>No longer sold."

    site.fallback = answer
    url = site.add("/", page("Home", *(f"/item/{n}" for n in range(90))))
    assert len(await quick(url)) == 91


async def test_a_site_that_is_all_noindex_and_noindex_listings_are_crawled(quick, site):
    hidden = "<meta name=robots content=noindex>"
    site.fallback = lambda request: page(request.path, head=hidden)
    assert (
        len(await quick(site.add("/", page("H", *map("/p{}".format, range(60)), head=hidden))))
        == 61
    )

    def answer(request):
        kind, n = request.path[1:].split("/")
        return page(f"Tag {n}", f"/post/{n}", head=hidden) if kind == "tag" else page(f"Post {n}")

    site.fallback = answer
    assert len(await quick(site.add("/", page("H", *map("/tag/{}".format, range(60)))))) == 121


@pytest.mark.parametrize("form", ["/{}?s={}", "/{};jsessionid={}", "/{1}/{0}", "/{0}?a={1}&b={1}"])
async def test_session_ids_cost_a_few_loads(quick, site, form):
    numbers, names = itertools.count(), [f"page{n}" for n in range(15)]

    def answer(request):
        session = f"{next(numbers) * 2654435761 + 10**30:x}"
        name = next((each for each in names[::-1] if each in request.path), names[0])
        return page(name, *(form.format(each, session) for each in names))

    site.fallback = answer
    results = await quick(site.url("/"), max_pages=200)
    assert {result.title for result in results.values()} == set(names)
    assert len(results) < 45


@pytest.mark.parametrize("text", ["Nothing here.", "Nothing at {}."])
async def test_relative_links_on_an_error_page_end(quick, site, text):
    menu = linking("fares/", "times/", "news/")
    site.fallback = lambda request: f"<p>{text.format(request.path)}</p><nav>{menu}"
    assert len(await quick(site.add("/", page("Home") + menu), max_pages=400)) < 150


async def test_max_depth_still_finds_each_page_by_its_shortest_way(quick, site):
    site.add("/a", page("a", "/b"))
    site.add("/b", page("b", "/c"))
    site.add("/c", page("c", "/d"))
    site.add("/edit", page("edit", "/c"))
    site.add("/d", page("d"))
    assert "/d" in await quick(site.add("/", page("Home", "/a", "/edit")), max_depth=3)


@pytest.mark.parametrize("render", ["always", "auto", "never"])
async def test_frames_give_their_links_text_and_records_once(collect, site, render):
    site.add("/menu", "<a href=/races target=_top>Races</a>")
    site.add("/welcome", f"<p>Welcome. {sentences(1, 3)}<li>One</li><iframe src=/inner></iframe>")
    site.add("/inner", "<li>Two</li>")
    site.add("/races", "<li>Three</li>")
    url = site.add("/", "<frameset cols='20%,*'><frame src=/menu><frame src=/welcome></frameset>")
    results = (await collect(url, render=render, extract=ITEMS, markdown=True)).values()
    assert sorted(r["name"] for each in results for r in each.records) == ["One", "Three", "Two"]
    assert "Welcome." in "".join(each.markdown for each in results)


async def test_the_sitemap_of_the_host_that_a_start_url_moved_to_is_read(collect, site, other_site):
    add_robots(other_site, f"Sitemap: {other_site.url('/map.txt')}")
    other_site.add("/map.txt", other_site.add("/unlinked", "<p>Hi"), content_type="text/plain")
    url = site.redirect("/", other_site.add("/", "<p>Home"))
    assert sorted(await collect(url, sitemaps=True, render="never")) == ["/", "/unlinked"]


async def test_follow_limits_links(quick, site):
    site.fallback = lambda request: page(request.path)
    html = "<div class=p><h3><a href=/1>1</a></h3></div><a href=/2>Older posts</a><a href=/3>3</a>"
    results = await quick(site.add("/", html), follow=".p, a:has-text('older')")
    assert sorted(results) == ["/", "/1", "/2"]
    with pytest.raises(InvalidArgsError, match="follow"):
        await quick(site.url(), follow="a[")


@pytest.mark.parametrize("render", ["always", "never"])
async def test_added_urls_page_an_api_and_survive_a_stop(pool, site, other_site, tmp_path, render):
    def answer(request):
        n = int(request.query.get("n", 0))
        body = {"next": n < 2 and f"?n={n + 1}", "item": other_site.add(f"/{n}", f"<li>Item {n}")}
        return Response(json.dumps(body), content_type="application/json")

    url, rows = site.add("/api", answer), []
    options = {"pool": pool, "render": render, "state_path": tmp_path / "s", "extract": ITEMS}
    for is_stopped in (True, False):
        async with crawl(url, **options) as results:
            async for result in results:
                rows += [(row, result.data) for row in result.records]
                # The first page comes again after the stop, but what it added is already stored.
                if result.content_type == "application/json" and is_stopped == (result.url == url):
                    body = json.loads(result.html)
                    await results.add(body["item"], data={"from": result.url[-1]})
                    if body["next"]:
                        await results.add(body["next"], priority=1)
                    if is_stopped:
                        break
    assert sorted((row["name"], row["from"], data["from"]) for row, data in rows) == [
        ("Item 0", "i", "i"),
        ("Item 1", "1", "1"),
        ("Item 2", "2", "2"),
    ]


async def test_priorities_order_a_hosts_urls(pool, site):
    site.fallback = lambda request: page(request.path)
    options = {"pool": pool, "render": "never", "host_concurrency": 1, "robots": False}
    async with crawl(site.add("/", linking("/link")), **options) as results:
        for path, priority in (("/low", -1), ("/high", 5)):
            await results.add(site.url(path), priority=priority)
        order = [result.url[-4:] async for result in results if result.url != site.url("/")]
    assert order == ["high", "link", "/low"]
    assert len(paths(site)) == 4


async def test_a_crawl_waits_for_what_is_added_before_its_loop(pool, site):
    async with crawl([], pool=pool, render="never") as results:
        await anyio.wait_all_tasks_blocked()
        await results.add(site.add("/", "<title>T</title>Text"))
        assert [result.title async for result in results] == ["T"]
        with pytest.raises(ConflictError, match="has ended"):
            await results.add(site.url("/late"))


@pytest.mark.parametrize("button", ["Load more", "#more"])
async def test_a_load_more_button_is_pressed_until_it_is_gone(collect, site, button):
    site.add("/items", lambda request: f"<li>Item {request.query['n']}")
    html = """<ul id=list></ul><button id=more>Load more</button><script>let n = 0;
    more.onclick = async () => {
      list.innerHTML += await (await fetch(`/items?n=${++n}`)).text();
      more.hidden = n === 3;
    }</script>"""
    [result] = (await collect(site.add("/", html), load_more=button, extract=ITEMS)).values()
    assert (len(result.records), result.warnings) == (3, ())


async def test_a_load_more_link_does_not_cost_the_page(collect, site):
    site.add("/2", "<li>Two")
    url = site.add("/", "<li>One</li><a href=/2>Load more</a>")
    results = await collect(url, load_more="Load more", extract=ITEMS)
    assert [results[path].records for path in ("/", "/2")] == [[{"name": "One"}], [{"name": "Two"}]]


async def test_only_content_makes_two_pages_one(quick, site):
    terms = sentences("terms", 20)
    for name, text in {"a": "$19 red", "b": "$29 red", "c": "$19 blue", "d": "$19 red"}.items():
        site.add(f"/{name}", f"<title>Kettle</title><link rel=canonical href=/a><p>{text}. {terms}")
    site.add("/v", lambda request: page(str(request.query)))
    links = ("/a", "/b", "/c", "/d", "/v?pk_id=1", "/v?pk_id=2", "/v?pk_id=2&pk_campaign=x")
    results = await quick(site.add("/", linking(*links)), dedupe=True)
    assert sorted(results) == ["/", "/a", "/b", "/c", "/v?pk_id=1", "/v?pk_id=2"]
