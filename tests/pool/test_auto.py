"""`render="auto"`: what the browser would give, from a browser only where a page needs one."""

from urllib.parse import quote

import anyio
import pytest

from sketerm_async import FetchOutcome, InvalidArgsError, crawl, open_pool
from sketerm_async._pool import streaks, verdicts
from sketerm_async._wire.arguments.direct import Evidence
from sketerm_async._wire.arguments.tabs import ScriptReport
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


async def test_a_site_with_no_scripts_and_no_styles_needs_no_chromium(site):
    site.add("/robots.txt", "User-agent: *\nDisallow: /private", content_type="text/plain")
    site.add("/private", "Secret")
    site.add("/next", "<p>Now 9, was <s>12</s>")
    home = site.add("/", f"{PROSE}<a href=next>Next</a> <a href=private>Private</a>")
    async with crawl(home, render="auto", executable="/no/chromium") as results:
        found = {each.url: each async for each in results}
    assert "was ~~12~~" in found[site.url("/next")].markdown
    assert found[site.url("/private")].outcome is FetchOutcome.ROBOTS


async def test_style_sheets_are_compared_once_and_a_missing_one_means_rendering(pool, site):
    answers = [Response(status=503)]
    sheet = Response(f".was {{ text-decoration: line-through }} /* {site.port} */", 200, "text/css")
    site.add("/a.css", "@import 'b.css';", content_type="text/css")
    site.add("/b.css", lambda request: answers.pop() if answers else sheet)
    url = site.add("/", "<link rel=stylesheet href=/a.css><p>Now 9, was <span class=was>12</span>")
    results = [await pool.fetch(url) for _ in range(3)]
    assert all("was ~~12~~" in each.markdown for each in results)
    assert [each.rendered for each in results] == [True, True, False]


PRICE = "Price: <b id=price class=price data-n={n}>89</b>"
# Each changes the fourth page alone, and leaves the samples as they were.
REWRITES = {
    "a number in the page's script": "var n = {n}; if (n > 4) price.textContent = '59'",
    "its address": "if (location.href.endsWith('5')) document.querySelector('.price').append('%')",
    "shared data": """const shown = document.getElementById("price");
        fetch("/sales").then((r) => r.json()).then((sales) => {{
          if (sales[location.pathname]) shown.innerText = "59";
        }})""",
    "an attribute": """document.querySelectorAll("b").forEach((each) => {{
          if (each.dataset.n > 4) each.hidden = true;
        }})""",
    "a function": """function mark(what) {{ what.className = "old" }}
        if (document.title.endsWith(5)) mark(document.querySelector("#price"))""",
    "a value": "document.querySelector('#price').append(document.title.endsWith(5) ? '%' : '')",
    "the same text": "document.querySelector('#price').textContent = 89 - 30 * ({n} > 4)",
    "code made of a value": "eval(['', 'price.text' + 'Content = 59'][+({n} > 4)])",
    "a function made of a value": "if ({n} > 4) new Function(atob('cHJpY2UuaW5uZXJUZXh0PTU5'))()",
    "a timer": "setTimeout(() => {{ if ({n} > 4) price.textContent = 59 }}, 300)",
}


@pytest.mark.parametrize("is_inline", [True, False])
@pytest.mark.parametrize("cause", REWRITES)
async def test_a_script_that_could_rewrite_the_content_is_known(pool, site, cause, is_inline):
    site.add("/sales", '{"/5": true}', content_type="application/json")
    site.add("/app.js", REWRITES[cause].format(n="window.n"), content_type="text/javascript")
    for n in range(2, 6):
        own = REWRITES[cause].format(n=n) if is_inline else f"n = {n}</script><script src=/app.js>"
        style = "<style>.old { text-decoration: line-through }</style>"
        main = f"<main>{PROSE}<p>{PRICE.format(n=n)}</main>"
        url = site.add(f"/{n}", f"<title>{n}</title>{style}{main}<script>{own}</script>")
        result = await pool.fetch(url)
    assert result.markdown == (await pool.fetch(url, render="always")).markdown
    assert not result.markdown.rstrip().endswith("**89**")


async def test_a_script_that_only_a_click_sets_to_work_costs_no_rendering(pool, site):
    script = """if (window.never) document.querySelector("nav").append("Menu");
        for (const each of document.querySelectorAll("main p")) {
          const button = document.createElement("span");
          button.className = "copybutton";
          if (window.never) each.append(button);
        }
        for (const each of document.querySelectorAll("#price")) {
          each.addEventListener("click", () => { each.textContent = "Copied" });
        }"""
    site.add("/app.js", script, content_type="text/javascript")
    page = f"<nav>Home</nav><main>{PROSE}<p>{PRICE}</main><script src=/app.js></script>"
    url = site.add("/", page)
    assert [(await pool.fetch(url)).rendered for _ in range(3)] == [True, True, False]


async def test_a_cached_script_is_judged_as_it_was_at_first(pool, site):
    script = f"document.querySelector('main p').append(document.createElement('i')); //{'.' * 2000}"
    site.add("/app.js", Response(script, 200, "text/javascript", {"Cache-Control": "max-age=600"}))
    for n in range(5):
        url = site.add("/", f"<main data-new-{n}=1>{PROSE}</main><script src=/app.js></script>")
        assert (await pool.fetch(url)).rendered
    assert not (await pool.fetch(url)).rendered


async def test_a_sample_that_lacked_a_script_vouches_for_nothing(pool, site):
    answers = [Response(status=503)] * 2
    script = Response(SET, content_type="text/javascript")
    site.add("/app.js", lambda request: answers.pop() if answers else script)
    url = site.add("/", f"<main>{PROSE}</main><script src=/app.js></script>")
    assert ["42 EUR" in (await pool.fetch(url)).markdown for _ in range(3)] == [False, False, True]


async def test_a_site_that_keeps_needing_the_browser_goes_straight_to_it(pool, site):
    url = site.add("/", "<body><script>document.write('Text')</script>")
    for _ in range(streaks.STREAK + 3):
        assert (await pool.fetch(url)).markdown.strip() == "Text"
    are_browsers = ["sec-ch-ua" in each.headers for each in site.requests_to("/")]
    assert are_browsers == [False] * streaks.STREAK + [True] * 3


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
    # In a script the size of a library, `eval` is not taken for a write.
    hidden = f"/*{' ' * 20_000}*/ if (location.pathname > '/') eval(unescape('{quote(SET)}'))"
    site.add("/odd.js", hidden, content_type="text/javascript")
    url, sale = (site.add(path, f"<main>{PROSE}</main>{script}") for path in ("/", "/sale"))
    for _ in range(verdicts.SAMPLES + verdicts.FIRST_CHECK_AFTER):
        last = await pool.fetch(url)
    assert not last.rendered
    checked, later = await pool.fetch(sale), await pool.fetch(url)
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
            sample.record(ScriptReport(), is_same=True)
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


async def test_a_cookie_from_a_file_in_a_tab_reaches_the_next_load_with_no_browser(site):
    echo = site.add("/echo", lambda request: f"<p>{request.cookies.get('n')}")
    async with open_pool(render="always") as pool:
        for n in "123":
            sent = {"content_type": "text/plain", "headers": {"Set-Cookie": f"n={n}"}}
            await pool.fetch(site.add("/set", "Set", **sent))
            assert (await pool.fetch(echo, render="never")).markdown.strip() == n


@pytest.mark.parametrize("content", [PROSE * 3, "<p>It boils water."], ids=["prose", "short"])
@pytest.mark.parametrize(
    ("script", "is_rendered"),
    [
        ("document.body.className = 'js'", False),
        ("document.querySelector('footer').insertAdjacentHTML('beforeend', '<p>Top')", True),
    ],
    ids=["a class", "text"],
)
async def test_a_script_that_changes_what_the_content_is_chosen_from_means_rendering(
    pool, site, content, script, is_rendered
):
    site.add("/site.js", script, content_type="text/javascript")
    results = [
        await pool.fetch(
            site.add(
                f"/{number}",
                f"<!doctype html><title>Kettle</title><div><h1>Kettle {number}</h1>{content}</div>"
                "<footer><p>Kettles and Sons</p></footer><script src=/site.js></script>",
            )
        )
        for number in range(4)
    ]
    assert not any("Top" in each.markdown for each in results)
    assert results[-1].rendered is is_rendered


async def test_a_page_that_cannot_be_read_without_a_browser_is_rendered(pool, site):
    attributes = " ".join(f"a{number}" for number in range(1001))
    crowded = await pool.fetch(site.add("/crowded", f"<p {attributes}>Kettles"))
    assert (crowded.markdown, crowded.rendered) == ("Kettles\n", True)
