"""A page's policy: hosts, types, schemes, budgets, accounts, tightening and profile defaults."""

import pytest

from sketerm_async import (
    ConflictError,
    InvalidArgsError,
    NavigationError,
    NetworkPolicy,
    RefusedError,
    SketermError,
)
from tests.engine.policy.support import FETCH, OPEN_SOCKET, only


async def test_s33_a_redirect_to_another_server_is_refused_and_named(any_browser, site, other_site):
    hop = site.redirect("/hop", other_site.url("/secret"))
    site.add("/", '<img src="/hop"><link rel=icon href="data:,">')
    async with any_browser.open_page(site.url(), policy=only(site)) as page:
        assert page.navigation.ok
        navigation = await page.goto(hop)
        assert (navigation.outcome, navigation.blocked_reason) == ("blocked", "redirect_host")
        assert navigation.url == other_site.url("/secret")
        assert [each.url for each in navigation.redirects] == [hop]
        assert (await page.policy.status()).denied == {"redirect_host": 2}
        with pytest.raises(NavigationError):
            await page.read()
    assert other_site.requests == []


async def test_s34_a_websocket_reaches_only_an_allowed_server(any_browser, site, other_site):
    policy = only(site, allow_schemes=["http", "ws"])
    async with any_browser.open_page(site.add("/"), policy=policy) as page:
        for each in (site, other_site):
            await page.evaluate(OPEN_SOCKET, f"ws://{each.host}:{each.port}/socket")
        assert (await page.policy.status()).denied == {"sub_host": 1}
    assert len(site.requests_to("/socket")) == 1
    assert other_site.requests == []


@pytest.mark.parametrize(
    ("fields", "reached"),
    [
        ({"allow_hosts": ["localhost"], "allow_private_addresses": True}, ["a.localhost"]),
        (
            {"allow_hosts": ["localhost", "127.0.0.1"], "allow_private_hosts": ["127.0.0.1"]},
            ["127.0.0.1"],
        ),
        ({"any_host": True, "allow_private_hosts": ["a.localhost"]}, ["a.localhost"]),
        ({"any_host": True, "allow_private_addresses": True}, ["127.0.0.1", "a.localhost"]),
        ({"any_host": True, "allow_private_addresses": True, "block_types": ["websocket"]}, []),
        ({"any_host": True, "allow_private_addresses": True, "allow_schemes": ["http"]}, []),
    ],
)
async def test_websockets_follow_the_same_rules_as_requests(browser, site, fields, reached):
    policy = NetworkPolicy(**{"allow_schemes": ["http", "ws"], **fields})
    async with browser.open_page(policy=policy) as page:
        for host in ("127.0.0.1", "a.localhost"):
            await page.evaluate(OPEN_SOCKET, f"ws://{host}:{site.port}/")
    assert [each.headers["host"].partition(":")[0] for each in site.requests] == reached


async def test_the_opened_host_is_the_default_and_private_ones_need_leave(any_browser, site):
    async with any_browser.open_page(site.add("/"), policy=NetworkPolicy()) as page:
        assert page.navigation.blocked_reason == "private_address"
        assert site.requests == []
    policy = NetworkPolicy(allow_private_addresses=True)
    async with any_browser.open_page(site.url(), policy=policy) as page:
        assert page.navigation.ok
        assert page.policy.is_active
        assert (await page.policy.status()).policy.allow_hosts == ("127.0.0.1",)
        assert (await page.goto(site.url(host="localhost"))).blocked_reason == "top_host"
    with pytest.raises(InvalidArgsError, match="allow_hosts"):
        await any_browser.new_page(policy=policy)


async def test_subresource_hosts_and_types(browser, site, other_site):
    site.add("/", f"<iframe src={other_site.add('/frame')}></iframe><img src=/a.png>")
    policy = only(
        site, allow_subresource_hosts=[f"127.0.0.1:{other_site.port}"], block_types=["image"]
    )
    async with browser.open_page(site.url(), policy=policy) as page:
        assert (await page.goto(other_site.url("/top"))).blocked_reason == "top_host"
        assert (await page.policy.status()).denied == {"resource_type": 1, "top_host": 1}
    assert [each.path for each in other_site.requests] == ["/frame"]
    assert not site.requests_to("/a.png")


async def test_other_schemes_need_leave(browser, site, tmp_path):
    (file := tmp_path / "a.html").write_text("<title>File</title>")
    urls = [file.as_uri(), "data:text/html,hello"]
    async with browser.open_page(site.add("/"), policy=only(site)) as page:
        for url in [
            *urls,
            f" {file.as_uri().upper()}",
            f"view-source:{site.url()}",
            "chrome://gpu",
        ]:
            assert (await page.goto(url)).blocked_reason == "scheme"
        assert (await page.goto("about:blank")).ok
    async with browser.open_page(policy=only(site, allow_schemes=["file", "data"])) as page:
        assert [(await page.goto(url)).ok for url in urls] == [True, True]
        assert (await page.policy.status()).navigations == 2


async def test_a_policy_holds_before_any_load_and_for_its_page_alone(browser, site):
    url = site.add("/data", headers={"Access-Control-Allow-Origin": "*"})
    policy = NetworkPolicy(allow_hosts=["localhost:1"])
    async with browser.open_page(policy=policy) as held, browser.open_page(site.add("/")) as free:
        assert await held.evaluate(FETCH, url) == "failed"
        assert not site.requests_to("/data")
        assert await free.evaluate(FETCH, url) == 200
        assert not (await free.policy.status()).active
        with pytest.raises(ConflictError):
            await free.policy.tighten(max_requests=1)


async def test_a_policy_does_not_part_a_page_from_the_shared_cookies(browser, site):
    await (await browser.new_page(site.add("/in", headers={"Set-Cookie": "both=1"}))).aclose()
    async with browser.open_page(site.add("/"), policy=only(site)):
        assert site.requests_to("/")[0].cookies["both"] == "1"


async def test_a_spent_budget_latches_and_leaves_the_page_readable(any_browser, site):
    site.add("/", "<title>One</title><p>First page")
    async with any_browser.open_page(site.url(), policy=only(site, max_navigations=1)) as page:
        assert page.policy.exhausted is None
        assert (await page.goto(site.add("/two"))).blocked_reason == "nav_cap"
        assert page.policy.exhausted == "nav_cap"
        for refused in (
            page.reload,
            lambda: page.evaluate("1"),
            lambda: page.wait_for(state="load"),
        ):
            with pytest.raises(RefusedError, match="nav_cap"):
                await refused()
        assert "First page" in (await page.snapshot()).text
        assert page.url == site.url()
    assert not site.requests_to("/two")


async def test_a_spent_budget_refuses_every_action(any_browser, wire, site, tmp_path):
    site.add("/", "<button onclick=document.title=1>Go</button><input aria-label=Name>")
    async with any_browser.open_page(site.url(), policy=only(site, max_navigations=1)) as page:
        node, field = (await page.snapshot()).find("Go"), page.get_by_label("Name")
        await page.reload()
        for action in (
            lambda: page.click(node),
            page.get_by_role("button").click,
            field.hover,
            lambda: field.fill("x"),
            lambda: field.press("a"),
            lambda: page.keyboard.press("Enter"),
            lambda: page.mouse.click(20, 20),
            page.stream().__aenter__,
            lambda: field.evaluate("e => e.click()") if wire == "engine" else page.evaluate("1"),
        ):
            with pytest.raises(RefusedError, match="nav_cap"):
                await action()
        with pytest.raises(SketermError, match="nav_cap"):
            await page.download(site.url("/file"), tmp_path / "file")
        assert "Go" in (await page.snapshot()).text
        assert (await page.screenshot()).data
        assert page.title != "1"
    assert not site.requests_to("/file")


async def test_the_request_budget_is_exact_under_a_burst(browser, site):
    site.add("/", "".join(f"<img src=/{n}.png>" for n in range(30)))
    async with browser.open_page(site.url(), policy=only(site, max_requests=10)) as page:
        status = await page.policy.status()
    assert (status.requests, status.navigations, status.exhausted) == (10, 1, "request_cap")
    assert status.denied == {"request_cap": 21}
    assert len(site.requests) == 10


async def test_the_response_that_passes_the_byte_budget_is_delivered_whole(browser, site):
    site.add("/big", "x" * 50_000)
    async with browser.open_page(site.add("/"), policy=only(site, max_bytes=10_000)) as page:
        assert (
            await page.evaluate("fetch('/big').then(r => r.text()).then(t => t.length)") == 50_000
        )
        while not (status := await page.policy.status()).exhausted:
            pass
    assert (status.exhausted, status.bytes > 50_000) == ("byte_cap", True)


async def test_the_deadline_stops_a_load_in_progress(browser, site):
    gate = site.gate("/slow")
    async with browser.open_page(gate.url, policy=only(site, deadline=1.5)) as page:
        assert page.navigation.blocked_reason == page.policy.exhausted == "deadline"
        assert (await page.policy.status()).time_left == 0


async def test_a_popup_spends_its_opener_s_budget(browser, site):
    site.add("/popup", "<script>opener.postMessage('up')</script>")
    async with browser.open_page(site.add("/"), policy=only(site, max_navigations=2)) as page:
        await page.evaluate("new Promise(done => { onmessage = () => done(); open('/popup') })")
        assert (await page.goto(site.url())).blocked_reason == "nav_cap"


async def test_tightening(any_browser, site, other_site):
    policy = NetworkPolicy(
        allow_private_addresses=True, allow_schemes=["http", "ws"], max_requests=50
    )
    async with any_browser.open_page(site.add("/"), policy=policy) as page:
        before = await page.policy.status()
        change = await page.policy.tighten(
            allow_hosts=[f"127.0.0.1:{site.port}"], max_requests=99, deadline=600
        )
        assert (change.tightened, change.ignored) == (
            ("allow_hosts", "deadline"),
            ("max_requests",),
        )
        assert (change.policy.max_requests, change.serial > before.serial) == (50, True)
        await page.evaluate(FETCH, other_site.url())
        await page.evaluate(OPEN_SOCKET, f"ws://127.0.0.1:{other_site.port}/")
        assert (await page.policy.tighten()).serial == change.serial
        for looser in ({"allow_schemes": ["http", "ws", "file"]}, {"untrusted": True}):
            with pytest.raises(RefusedError):
                await page.policy.tighten(**looser)
        assert (await page.policy.status()).navigations == 1
    assert other_site.requests == []


async def test_a_profile_s_default_serves_pages_that_bring_no_policy(any_browser, site, other_site):
    profiles = any_browser.profiles
    assert await profiles.policy("unset") is None
    await profiles.set_policy("fenced", only(site))
    assert await profiles.policy("fenced") == only(site)
    with pytest.raises(RefusedError):
        await profiles.set_policy("fenced", NetworkPolicy(untrusted=True))
    async with any_browser.open_page(other_site.add("/"), profile="fenced") as page:
        assert (page.policy.is_active, page.navigation.blocked_reason) == (True, "top_host")
        own = await any_browser.new_page(
            other_site.url(), profile="fenced", policy=only(other_site)
        )
        assert own.navigation.ok


async def test_only_a_page_with_no_policy_has_shared_workers(browser, site, other_site):
    answer = "fetch('/data').then(r => r.text(), String).then(t => event.ports[0].postMessage(t))"
    site.add("/shared.js", f"onconnect = event => {answer}", content_type="text/javascript")
    site.add("/data", "from the site")
    ask = """new Promise(done => {
      const worker = new SharedWorker('/shared.js');
      worker.port.onmessage = worker.onerror = event => done(event.data);
    })"""
    # While this one is open, every request of the whole browser is paused and judged.
    held = await browser.new_page(site.add("/"), policy=only(site))
    free = await browser.new_page(site.url())
    assert await free.evaluate(ask) == "from the site"
    assert await held.evaluate("typeof SharedWorker") == "undefined"
