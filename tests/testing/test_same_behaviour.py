"""One suite for the engine and the scripted server, so that the second cannot drift."""

import pytest

from sketerm_async import (
    AmbiguousMatchError,
    ConflictError,
    InvalidArgsError,
    NavigationError,
    NetworkPolicy,
    NotFoundError,
    PageClosedError,
    RefusedError,
    SketermTimeoutError,
    StaleRefError,
)

PROSE = "The harbour was quiet all week, and the boats stayed in until the wind had dropped."
ARTICLE = f"""<!DOCTYPE html><title>Harbour news</title><nav><a href="/">Home</a></nav>
<main><h1>Harbour news</h1><p>{PROSE}</p><p>{PROSE} See <a href="tides">the tides</a>.</p></main>
<p hidden>Not shown</p>"""
FORM = """<!DOCTYPE html><title>Order</title><form action="/done">
<label>Email <input name="email" placeholder="you@host"></label>
<label for="p">Password</label><input id="p" type="password">
<select name="size" aria-label="Size"><option value="s">Small<option value="l">Large</select>
<label><input type="checkbox" name="gift"> Gift</label>
<button>Send</button><button disabled>Later</button></form>"""
LIST = """<!DOCTYPE html><title>List</title><ul><li>milk <a href="/milk">Delete</a></li>
<li>eggs <a href="/eggs">Delete</a></li></ul>"""


def outline(nodes):
    return [(node.role, node.name) for node in nodes]


async def test_history(web):
    first, second = web.add("/1", "<title>One</title>"), web.add("/2", "<title>Two</title>")
    async with web.browser.open_page(first) as page:
        assert (page.url, page.title, page.navigation.status) == (first, "One", 200)
        assert (await page.goto(second)).ok
        for move, title in [(page.back, "One"), (page.forward, "Two"), (page.reload, "Two")]:
            await move()
            assert page.title == title
        assert (await page.goto(f"{second}#part")).outcome == "no_request"
        assert await page.evaluate("location.href") == page.url == f"{second}#part"
        assert await page.evaluate("document.title") == "Two"


async def test_how_loads_end(web):
    limit = web.add("/limit", "<p>Slow down", status=429)
    async with web.browser.open_page() as page:
        assert page.url == "about:blank"
        load = await page.goto(web.redirect("/hop", limit))
        assert (load.outcome, load.status, load.url, load.ok) == ("http_error", 429, limit, False)
        assert [(hop.url, hop.status) for hop in load.redirects] == [(web.url("/hop"), 302)]
        assert (await page.goto(web.file("/a.bin", b"1"))).outcome == "download"
        assert "Slow down" in (await page.read()).text
        assert (await page.goto("data:text/html,<title>Data</title>")).outcome == "non_http"
        assert page.title == "Data"
        assert (await page.goto(web.failure("/down"))).outcome == "network_error"
        with pytest.raises(NavigationError):
            await page.read()
        with pytest.raises(InvalidArgsError):
            await page.goto("no url")
        load = await page.goto(web.endless("/slow"), timeout=0.1)
        assert (load.outcome, load.settled) == ("pending", False)
        await page.stop()


async def test_pages_and_closing(web):
    browser, url = web.browser, web.add("/", ARTICLE)
    kept, closed = await browser.new_page(url), await browser.new_page(url, ephemeral=True)
    assert await browser.pages() == [kept, closed]
    assert (await closed.aclose()).remaining == 1
    assert await browser.pages() == [kept]
    with pytest.raises(PageClosedError):
        await closed.reload()


async def test_reading(web):
    async with web.browser.open_page(web.add("/news/", ARTICLE)) as page:
        article = await page.read()
        assert (article.title, article.links) == ("Harbour news", (web.url("/news/tides"),))
        assert article.markdown.count("# Harbour news") == 1
        assert PROSE in article.text
        assert "Home" not in article.text
        whole = (await page.read(whole_page=True)).text
        assert ("Home" in whole, "Not shown" in whole) == (True, False)
        assert await page.html(selector="h1") == "<h1>Harbour news</h1>"
        assert "Not shown" in await page.html()
        assert [(link.text, link.area) for link in await page.links()] == [
            ("Home", "nav"),
            ("the tides", "main"),
        ]
        with pytest.raises(NotFoundError):
            await page.read(selector="table")


async def test_pictures(web):
    async with web.browser.open_page(web.add("/", ARTICLE), viewport=(400, 300)) as page:
        for kind, magic in [("png", b"\x89PNG"), ("jpeg", b"\xff\xd8")]:
            picture = await page.screenshot(format=kind)
            assert (picture.width, picture.height, picture.data[: len(magic)]) == (400, 300, magic)


async def test_snapshots_and_queries(web):
    async with web.browser.open_page(web.add("/", FORM)) as page:
        snapshot = await page.snapshot()
        assert outline(await page.form_fields()) == [
            ("textbox", "Email"),
            ("textbox", "Password"),
            ("combobox", "Size"),
            ("checkbox", "Gift"),
        ]
        assert "disabled" in snapshot.find("later").states
        assert snapshot.find("Size").value == "s"
        assert (await page.snapshot(delta=True)).nodes == ()
        send = snapshot.find("Send", role="button")
        assert outline((await page.snapshot(scope=send)).nodes) == [("button", "Send")]
        assert await page.expand(send) == "Send"
        await page.goto(web.add("/list", LIST))
        with pytest.raises(StaleRefError):
            await page.expand(send)
        with pytest.raises(AmbiguousMatchError):
            (await page.snapshot()).find("Delete")
        assert outline(await page.query("Delete", beside="eggs")) == [("link", "Delete")]


async def test_waits(web):
    async with web.browser.open_page(web.add("/news/", ARTICLE)) as page:
        met = {"selector": "main p", "text": "the WIND", "title": "news", "url": "/news/"}
        for kind, value in (met | {"state": "load"}).items():
            await page.wait_for(**{kind: value})
        for kind in met:
            with pytest.raises(SketermTimeoutError):
                await page.wait_for(**{kind: "absent"}, timeout=0.1)
        with pytest.raises(InvalidArgsError):
            await page.wait_for(selector="((")


async def test_a_policy_refuses_counts_and_tightens(web):
    url, elsewhere = web.add("/", ARTICLE), web.url(host="localhost")
    policy = NetworkPolicy(allow_private_addresses=True)
    async with web.browser.open_page(url, policy=policy, ephemeral=True) as page:
        refused = {elsewhere: "top_host", web.redirect("/hop", elsewhere): "redirect_host"}
        for target, reason in refused.items():
            load = await page.goto(target)
            assert (load.outcome, load.blocked_reason) == ("blocked", reason)
        status = await page.policy.status()
        assert (status.policy.allow_hosts, status.navigations) == (("127.0.0.1",), 2)
        assert status.denied == {"top_host": 1, "redirect_host": 1}
        with pytest.raises(RefusedError):
            await page.policy.tighten(allow_schemes=["http", "https", "file"])
        assert (await page.policy.tighten(max_navigations=3)).tightened == ("max_navigations",)
        assert (await page.goto(url)).ok
        assert (await page.goto(web.add("/more", LIST))).blocked_reason == "nav_cap"
        assert page.policy.exhausted == "nav_cap"
        assert PROSE in (await page.snapshot()).text
        with pytest.raises(RefusedError):
            await page.reload()


async def test_the_public_web_and_no_policy(web):
    url = web.add("/", ARTICLE)
    for exempt, outcome in [([], "blocked"), (["127.0.0.1"], "page")]:
        policy = NetworkPolicy.public_web(allow_private_hosts=exempt)
        async with web.browser.open_page(url, policy=policy) as page:
            assert page.navigation.outcome == outcome
    async with web.browser.open_page(url) as page:
        assert not (await page.policy.status()).active
        with pytest.raises(ConflictError):
            await page.policy.tighten(max_requests=1)
    assert (await web.browser.route_exit("direct")).proxy is None


async def test_profiles(web):
    profiles, policy = web.browser.profiles, NetworkPolicy(allow_hosts=["a.test"])
    await profiles.set_policy("same", policy)
    assert await profiles.policy("same") == policy
    async with web.browser.open_page(web.add("/", ARTICLE), profile="same") as page:
        assert (page.profile, page.navigation.outcome) == ("same", "blocked")
        assert [each.name for each in await profiles.list()] == ["same"]
        await profiles.save()
        with pytest.raises(ConflictError):
            await profiles.reset("same")
    await profiles.reset("same")
    with pytest.raises(NotFoundError):
        await profiles.reset("same")
