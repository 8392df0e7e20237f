"""`render="auto"`: what the browser would give, from a browser only where a page needs one."""

import anyio
import pytest

from sketerm_async import FetchOutcome, InvalidArgsError, crawl, open_pool
from sketerm_async._pool import verdicts
from sketerm_async._wire.arguments.direct import Evidence
from sketerm_async._wire.page import settling
from tests.loopback import Response

PROSE = f"<p>{'This kettle boils water, and does it well. ' * 30}</p>"
SHARED = """for (const each of document.querySelectorAll(".live-price")) each.innerText = "42 EUR";
const $ = (id) => document.getElementById(id);
if ($("offer")) $("offer").textContent = "42 EUR";
for (const each of document.getElementsByTagName("time")) each.innerText = "42 EUR";"""
SET = "document.querySelector('main p').append('42 EUR')"
# What one page has that the others under its path have not.
ODD_ONES = {
    "an extra script": "<script src=/price.js></script>",
    "an inline script": f"<script>{SET}</script>",
    "a class for the shared script": "<span class=live-price>0 EUR</span>",
    "an id for the shared script": "<span id=offer></span>",
    "an event handler": f'<img src=/none.png onerror="{SET}">',
    "a time for the shared script": "<time>Today</time>",
    "a frame": "<iframe src=/framed></iframe>",
    "an extra style sheet": "<link rel=stylesheet href=/sale.css><b hidden class=sale>42 EUR</b>",
}


@pytest.fixture(scope="module")
async def pool(anyio_backend):
    async with open_pool(render="auto") as pool:
        yield pool


def product(site, number, extra=""):
    site.add("/shared.js", SHARED, content_type="text/javascript")
    return site.add(
        f"/p/{number}",
        f"<!doctype html><title>Kettle {number}</title><main><h1>Kettle {number}</h1>"
        f"{PROSE.removesuffix('</p>')}{extra}</p><a href={number + 1}>Next</a></main>"
        "<script src=/shared.js></script>"
        f"<script>window.product = {number + 100}</script>",
    )


async def test_the_odd_page_under_the_same_path_is_rendered(pool, site):
    site.add("/price.js", SET, content_type="text/javascript")
    site.add("/sale.css", ".sale { display: inline }", content_type="text/css")
    site.add("/framed", "<p>The price of this kettle is 42 EUR, with delivery.")
    plain = [await pool.fetch(product(site, n)) for n in range(4)]
    assert [each.rendered for each in plain] == [True, True, False, False]
    for number, (what, extra) in enumerate(ODD_ONES.items(), 10):
        odd = await pool.fetch(product(site, number, extra))
        assert "42 EUR" in odd.markdown, what
    after = await pool.fetch(product(site, 5))
    assert (after.rendered, after.warnings, after.metadata.title) == (False, (), "Kettle 5")
    assert all(
        len(site.requests_to(each.path)) == 1 for each in site.requests if "/p/" in each.path
    )
    shown = await pool.fetch(after.url, render="always")
    assert (shown.markdown, shown.links, shown.title) == (after.markdown, after.links, after.title)


async def test_a_site_with_no_scripts_needs_no_chromium(site):
    site.add("/robots.txt", "User-agent: *\nDisallow: /private", content_type="text/plain")
    site.add("/a.css", "@import 'b.css';", content_type="text/css")
    site.add("/b.css", ".was { text-decoration: line-through }", content_type="text/css")
    site.add("/private", "Secret")
    style = "<link rel=stylesheet href=/a.css>"
    site.add("/next", f"{style}<p>Now 9, was <span class=was>12</span>")
    home = site.add("/", f"{style}{PROSE}<a href=next>Next</a> <a href=private>Private</a>")
    async with crawl(home, render="auto", executable="/no/chromium") as results:
        found = {each.url: each async for each in results}
    assert "was ~~12~~" in found[site.url("/next")].markdown
    assert found[site.url("/private")].outcome is FetchOutcome.ROBOTS
    assert (results.statistics().rendered, len(site.requests_to("/b.css"))) == (0, 1)


async def test_verdicts_last_in_the_crawls_state(site, tmp_path):
    urls = [product(site, n) for n in range(12)]
    rendered = []
    for limit in (6, 12):
        options = {"state_path": tmp_path / "crawl.db", "max_pages": limit, "max_depth": 0}
        async with crawl(urls, render="auto", **options) as results:
            rendered.append(sum([each.rendered async for each in results]))
    assert rendered == [verdicts.SAMPLES, 0]


async def test_checking_goes_on_and_owns_up(pool, site):
    script = "<script src=/odd.js></script>"
    site.add("/odd.js", f"if (location.search) {SET}", content_type="text/javascript")
    url = site.add("/", f"<main>{PROSE}</main>{script}")
    for _ in range(verdicts.SAMPLES + verdicts.FIRST_CHECK_AFTER):
        last = await pool.fetch(url)
    assert not last.rendered
    checked, later = await pool.fetch(f"{url}?sale"), await pool.fetch(url)
    assert "42 EUR" in checked.markdown
    assert (checked.warnings, later.rendered) == ((settling.EARLIER_PAGES_UNRENDERED,), True)


async def test_pages_that_ask_for_data_of_their_own_are_rendered(pool, site):
    site.add("/stock.js", "fetch('/stock' + location.search)", content_type="text/javascript")
    url = site.add("/", f"{PROSE}<script src=/stock.js></script>")
    assert all([(await pool.fetch(f"{url}?{n}")).rendered for n in range(4)])


async def test_a_challenge_is_left_to_the_browser(pool, site):
    def guarded(request):
        if "passed" in request.cookies:
            return f"<p>{request.path}</p>{PROSE}"
        script = "document.cookie = 'passed=1'; setTimeout(() => location.reload(), 50)"
        return Response(f"<p>Checking your browser</p><script>{script}</script>", 403)

    result = await pool.fetch(site.add("/guarded", guarded))
    assert (result.ok, result.rendered) == (True, True)


@pytest.mark.parametrize("identity", ["default", "profile", "ephemeral"])
async def test_both_kinds_of_load_have_the_same_cookies(site, tmp_path, identity):
    options = {
        "default": {},
        "profile": {"profile_dir": tmp_path},
        "ephemeral": {"ephemeral": True},
    }
    echo = site.add("/echo", lambda request: f"<p>{' '.join(sorted(request.cookies))}.")
    shell = "<p id=p></p><script>p.append(document.cookie); document.cookie = 'script=1'</script>"
    site.add("/shell", shell)
    login = site.add("/login", status=302, headers={"Location": "/shell", "Set-Cookie": "direct=1"})
    logout = site.add("/logout", "Bye", headers={"Set-Cookie": "direct=; Max-Age=0"})
    async with open_pool(render="auto", **options[identity]) as pool:
        first = await pool.fetch(login)
        assert (first.final_url, first.markdown.strip()) == (site.url("/shell"), "direct=1")
        seen = [(await pool.fetch(echo)).markdown.strip()]
        await pool.fetch(logout)
        seen.append((await pool.fetch(echo, render="always")).markdown.strip())
    assert seen == ([".", "."] if identity == "ephemeral" else ["direct script.", "script."])


async def test_links_in_a_shadow_root_are_found(pool, site):
    url = site.add("/", "<div><template shadowrootmode=open><a href=in>Inside</a></template></div>")
    assert (await pool.fetch(url)).links == (site.url("/in"),)


async def test_a_handler_gets_a_page(pool, site):
    async def handler(page, visit):
        return await page.evaluate("document.title")

    url = site.add("/", "<title>Plain</title>Text")
    async with crawl(url, pool=pool, handler=handler) as results:
        assert [(each.data, each.rendered) async for each in results] == [("Plain", True)]
    with pytest.raises(InvalidArgsError, match="a handler needs a browser"):
        async with crawl(url, handler=handler, render="never"):
            pass


async def test_pages_wait_for_the_sample_that_is_under_way():
    known, evidence = verdicts.Verdicts(), Evidence(setup="a", is_scripted=True)
    known.put("a", verdicts.Verdict(matches=verdicts.SAMPLES - 1))
    sample = await known.decide(evidence)
    decisions = []

    async def decide():
        decisions.append(await known.decide(evidence))

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(decide)
        await anyio.wait_all_tasks_blocked()
        assert decisions == []
        with sample:
            sample.record(is_same=True, data_requests=())
    assert decisions == [False]


async def test_a_page_that_a_redirect_leads_to_is_rendered_with_no_credential(
    pool, site, other_site
):
    shell = other_site.add("/", "<script>fetch('/data')</script>")
    headers = {"Authorization": "Bearer s3cret", "Cookie": "a=s3cret"}
    url = site.redirect("/", shell.replace("127.0.0.1", "localhost"))
    assert (await pool.fetch(url, headers=headers)).rendered
    assert other_site.requests_to("/data")
    assert "s3cret" not in str([each.headers for each in other_site.requests])
