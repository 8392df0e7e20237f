"""Routes, through real proxies and a real sshd."""

import base64
import logging
import os
import subprocess

import psutil
import pytest

from sketerm_async import (
    HostUnreachableError,
    InvalidArgsError,
    NavigationError,
    NetworkPolicy,
    Proxy,
    UnavailableError,
    open_browser,
)
from tests.engine.policy.support import FETCH, OPEN_SOCKET

SCHEMES = ["http", "socks5h"]
PASSWORD = "p@ss:w#rd"
PROXY_DOWN = "net::ERR_PROXY_CONNECTION_FAILED"


def address(scheme, daemon):
    return f"{scheme}://127.0.0.1:{daemon.port}"


@pytest.mark.parametrize("scheme", SCHEMES)
async def test_a_proxy_carries_everything_and_its_death_fails_the_load(
    any_browser, site, other_site, proxy, scheme
):
    running = proxy(scheme)
    route = f"proxy:{address(scheme, running)}"
    site.add("/", "<title>Far</title>")
    async with any_browser.open_page(site.url(host="localhost"), route=route) as page:
        assert (page.title, page.route) == ("Far", route)
        await page.evaluate(OPEN_SOCKET, f"ws://localhost:{other_site.port}/socket")
        await page.evaluate("fetch('/post', {method: 'POST', body: 'x'.repeat(1e6)}).then(() => 0)")
        assert len(site.requests_to("/post")[0].body) == 10**6
        assert other_site.requests_to("/socket")
        # The proxy was given the name, not an address.
        for each in (site, other_site):
            assert f"localhost:{each.port}" in running.log.read_text()
        assert await page.evaluate("typeof RTCPeerConnection") == "undefined"
        running.stop()
        assert await page.evaluate(FETCH, "/after") == "failed"
        assert (await page.goto(site.url("/after"))).error == PROXY_DOWN
    assert not site.requests_to("/after")


async def test_s36_an_http_proxy_gets_the_password_as_it_is(browser, site, other_site):
    """Tinyproxy cannot be given such a password, so a site stands in for the proxy."""
    other_site.add("/")
    await browser.new_page(
        site.url(), route=Proxy(other_site.url(), username="a", password=PASSWORD)
    )
    login = other_site.requests_to("/")[0].headers["proxy-authorization"]
    assert base64.b64decode(login.removeprefix("Basic ")).decode() == f"a:{PASSWORD}"


@pytest.mark.parametrize(("scheme", "password"), [("http", "tiny-secret"), ("socks5h", PASSWORD)])
async def test_s36_a_proxy_s_password(browser, site, proxy, scheme, password, caplog):
    caplog.set_level(logging.DEBUG)
    url = address(scheme, proxy(scheme, "ann", password))
    right = Proxy(url, username="ann", password=password)
    for _ in range(2):
        page = await browser.new_page(site.add("/"), route=right)
        assert page.navigation.status == 200
    await page.evaluate(OPEN_SOCKET, f"ws://127.0.0.1:{site.port}/socket")
    assert site.requests_to("/socket")
    assert (await page.goto(site.add("/members", status=401))).status == 401
    assert not any("proxy-authorization" in each.headers for each in site.requests)

    said = [repr(right), page.route, repr(await browser.route_exit(right))]
    for wrong in (Proxy(url, username="ann", password=f"{password}!"), Proxy(url)):
        for target in (site.url("/wrong"), f"https://127.0.0.1:{site.port}/wrong"):
            page = await browser.new_page(target, route=wrong)
            with pytest.raises(NavigationError, match="PROXY_AUTHENTICATION_FAILED") as raised:
                await page.read()
            said += [repr(page.navigation), str(raised.value)]
    engine = psutil.Process(browser.pid)
    said += [" ".join(each.cmdline()) for each in (engine, *engine.children())]
    assert not site.requests_to("/wrong")
    assert password not in "".join([*said, caplog.text])


async def test_a_proxy_route_keeps_the_host_list_and_its_own_cookies(
    browser, site, other_site, proxy
):
    route = Proxy(address("http", proxy("http")))
    await browser.new_page(site.add("/in", headers={"Set-Cookie": "direct=1"}))
    policy = NetworkPolicy(allow_hosts=[f"127.0.0.1:{site.port}"])
    page = await browser.new_page(site.add("/"), route=route, policy=policy)
    assert (page.navigation.ok, site.requests_to("/")[0].cookies) == (True, {})
    assert (await page.goto(other_site.url())).blocked_reason == "top_host"
    with pytest.raises(InvalidArgsError, match="direct route"):
        await browser.new_page(route=route, policy=NetworkPolicy.public_web())


async def test_a_context_and_a_profile_take_a_route(browser, site, other_site, proxy):
    running = proxy("socks5h")
    route = Proxy(address("socks5h", running))
    async with browser.open_context(route=route) as context:
        assert (await context.new_page(site.add("/"))).navigation.ok
    assert (await browser.new_page(other_site.add("/"), profile="far", route=route)).navigation.ok
    for each in (site, other_site):
        assert f"127.0.0.1:{each.port}" in running.log.read_text()


async def test_tor_is_the_socks_port_that_is_named(site, proxy):
    async with open_browser(env={"SKETERM_TOR_SOCKS": ""}) as browser:
        for route, advice in (("tor", "SKETERM_TOR_SOCKS"), ("on:exit", "via:")):
            with pytest.raises(UnavailableError, match=advice):
                await browser.new_page(site.add("/"), route=route)
        assert (await browser.route_exit("direct")).proxy is None
    assert site.requests == []
    running = proxy("socks5h")
    async with open_browser(env={"SKETERM_TOR_SOCKS": f"127.0.0.1:{running.port}"}) as browser:
        assert (await browser.route_exit("tor")).proxy == address("socks5h", running)
        page = await browser.new_page(site.url(host="localhost"), route="tor")
        assert page.navigation.ok
        assert f"localhost:{site.port}" in running.log.read_text()
        page = await browser.new_page(site.url(), route="tor", policy=NetworkPolicy())
        assert page.navigation.blocked_reason == "private_address"


async def test_via_goes_over_ssh_and_comes_back_after_a_break(site, sshd):
    server, env = sshd

    def bridge():
        (ssh,) = [each for each in psutil.Process(browser.pid).children() if each.name() == "ssh"]
        return ssh

    async def break_bridge():
        (ssh := bridge()).kill()
        while ssh.is_running():
            await page.refresh_facts()

    async with open_browser(env=env) as browser:
        way_out = await browser.route_exit("via:exit")
        assert (way_out.kind, way_out.reused) == ("via", False)
        page = await browser.new_page(site.add("/"), route="via:exit")
        assert (await page.goto(site.url(host="localhost"))).ok
        assert f"target localhost port {site.port}" in server.log.read_text()

        await break_bridge()
        assert (await page.reload()).ok
        again = await browser.route_exit("via:exit")
        assert (again.proxy, again.reused) == (way_out.proxy, True)
        last = bridge()
        # Last, as the refused ssh is reaped a moment after its error.
        with pytest.raises(HostUnreachableError, match="Permission denied"):
            await browser.new_page(route="via:no-such-user@exit")
    assert not last.is_running() or last.status() == psutil.STATUS_ZOMBIE

    async with open_browser(env=env) as browser:
        page = await browser.new_page(route="via:exit")
        server.stop()
        await break_bridge()
        assert (await page.goto(site.url("/after"))).error == PROXY_DOWN
    assert not site.requests_to("/after")


ASK = """exec 3<>/dev/tcp/127.0.0.1/$0 && printf "$1" >&3 && head -c 2 <&3"""


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can run a program as another user")
async def test_another_user_can_use_neither_the_proxy_nor_an_ssh_bridge(site, sshd):
    def answers(port, request, user):
        command = ["bash", "-c", ASK, str(port), request]
        return subprocess.run(command, user=user, capture_output=True, cwd="/").stdout

    async with open_browser(env=sshd[1]) as browser:
        assert (await browser.new_page(site.add("/"), route="via:exit")).navigation.ok
        bridge = int((await browser.route_exit("via:exit")).proxy.rpartition(":")[2])
        engine = psutil.Process(browser.pid)
        (proxy,) = {
            each.laddr.port
            for process in (engine, *engine.children(recursive=True))
            for each in process.net_connections()
            if each.status == "LISTEN"
        } - {bridge}
        get = f"GET {site.add('/asked')} HTTP/1.1\\r\\nHost: 127.0.0.1\\r\\n\\r\\n"
        for port, request, answer in ((proxy, get, b"HT"), (bridge, r"\5\1\0", b"\5\0")):
            assert answers(port, request, user=65534) == b""
            assert answers(port, request, user=None) == answer
    assert len(site.requests_to("/asked")) == 1
