"""The environment's proxy. A site stands in for it, and alone knows the name `outside.test`."""

import base64
import ssl

import anyio
import pytest

from sketerm_async import InvalidArgsError, NetworkPolicy, open_browser
from sketerm_async._wire.network.environment import EnvironmentProxies
from sketerm_async.agents import BrowserTools
from tests.cli.running import on_asyncio
from tests.engine.policy.support import chromium_wrapper
from tests.loopback import Site
from tests.service.support import environment, http_server

OUTSIDE = "http://outside.test/"
UNPROXIED = "[typeof RTCPeerConnection, typeof WebTransport]"


@pytest.fixture
def company(other_site):
    other_site.add("/", "<title>Proxied</title><p>From outside")
    return other_site


@pytest.fixture
def env(company):
    proxy = f"http://ann:p%40ss@{company.host}:{company.port}/"
    return environment(http_proxy=proxy)


@on_asyncio
@pytest.mark.parametrize("kind", ["shell", "full"])
async def test_the_default_follows_it_and_direct_does_not(site, company, env, tmp_path, kind):
    executable, route = chromium_wrapper(tmp_path, kind), f"proxy:{company.url('')}"
    async with open_browser(executable=executable, env=env, data_dir=tmp_path) as browser:
        for identity in ({}, {"ephemeral": True}, {"profile": "p"}):
            async with browser.open_page(OUTSIDE, route="direct", **identity) as page:
                assert page.navigation.error == "net::ERR_NAME_NOT_RESOLVED"
                assert (page.route, company.requests) == ("direct", [])
                await page.goto(site.add("/"))
                assert await page.evaluate(UNPROXIED) == ["function"] * 2
        for identity in ({}, {"ephemeral": True}, {"profile": "p"}):
            async with browser.open_page(OUTSIDE, **identity) as page:
                assert (page.title, page.route) == ("Proxied", route)
                await page.goto(site.add("/", "<title>Near</title>"))
                assert (page.title, page.route) == ("Near", "direct")
                assert await page.evaluate(UNPROXIED) == ["undefined"] * 2
    login = company.requests[0].headers["proxy-authorization"]
    assert base64.b64decode(login.removeprefix("Basic ")) == b"ann:p@ss"


async def test_the_public_web_goes_through_it_and_still_refuses_what_is_private(site, company, env):
    policy = NetworkPolicy.public_web()
    async with open_browser(env=env) as browser:
        page = await browser.new_page(OUTSIDE, policy=policy)
        assert (page.title, page.route) == ("Proxied", f"proxy:{company.url('')}")
        for host in ("127.0.0.1", "intranet.test", "intranet"):
            assert (await page.goto(site.url(host=host))).outcome == "blocked"
        direct = await browser.new_page(OUTSIDE, policy=policy, route="direct")
        assert direct.navigation.error == "net::ERR_NAME_NOT_RESOLVED"
        assert {each.headers["host"] for each in company.requests} == {"outside.test"}
        assert site.requests == []
        async with BrowserTools(browser) as tools:
            assert "Proxied" in await tools.open(OUTSIDE)


@on_asyncio
async def test_an_untrusted_page_attests_the_way_that_it_takes(site, company, env):
    async with open_browser(env=env) as browser:
        if not (await browser.capabilities()).web_untrusted:
            pytest.skip("this machine allows no network namespace")
        policy = NetworkPolicy(untrusted=True, allow_private_addresses=True)
        for url, broker in (
            (OUTSIDE, "route-proxy-only"),
            (site.add("/"), "actual-address-validated"),
        ):
            page = await browser.new_page(url, policy=policy)
            assert page.navigation.ok
            assert (await page.policy.status()).enforced["http_broker"] == broker


@on_asyncio
async def test_the_service_loads_through_it(site, company, env):
    async with http_server(site, http_proxy=env["http_proxy"]) as server:
        assert "From outside" in str(await server.fetch(OUTSIDE))
        assert await server.failure(url="http://intranet.test/") == (400, "invalid_request")


@on_asyncio
async def test_no_proxy_and_a_socks_proxy(site, env, proxy):
    running, url = proxy("socks5h"), site.add("/").replace("127.0.0.1", "intranet.test")
    env |= {"http_proxy": "", "ALL_PROXY": f"socks5://127.0.0.1:{running.port}"}
    async with open_browser(env=env | {"no_proxy": "a.test, .intranet.test"}) as browser:
        page = await browser.new_page(url)
        assert (page.navigation.ok, page.route) == (True, "direct")
        running.stop()
        assert (await page.goto(OUTSIDE)).error == "net::ERR_PROXY_CONNECTION_FAILED"


@on_asyncio
async def test_a_proxy_that_speaks_tls_must_be_trusted(tmp_path):
    pem, tls = tmp_path / "proxy.pem", ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=localhost"]
    await anyio.run_process([*request, "-keyout", pem, "-out", pem])
    tls.load_cert_chain(pem)
    with Site(tls=tls) as company:
        company.add("/")
        env = environment(http_proxy=company.url(host="localhost"))
        for trusted, error in ((None, "net::ERR_PROXY_CONNECTION_FAILED"), (str(pem), None)):
            async with open_browser(env=env | {"SSL_CERT_FILE": trusted}) as browser:
                assert (await browser.new_page(OUTSIDE)).navigation.error == error


@on_asyncio
async def test_a_proxy_that_cannot_be_used_is_named_and_never_passed_over(site):
    async with open_browser(env={"https_proxy": "socks4://ann:s3cret@127.0.0.1:1"}) as browser:
        with pytest.raises(InvalidArgsError, match="https_proxy") as raised:
            await browser.new_page(site.add("/"))
        assert "s3cret" not in str(raised.value)
        assert (await browser.new_page(site.url(), route="direct")).navigation.ok


@pytest.mark.parametrize(
    ("variables", "host", "secure", "route"),
    [
        ({"http_proxy": "p:3128"}, "a.test", False, "proxy:http://p:3128"),
        ({"http_proxy": "p:3128"}, "a.test", True, None),
        ({"HTTPS_PROXY": " HTTPS://P/ "}, "a.test", True, "proxy:https://p:443"),
        ({"http_proxy": "p:1", "HTTP_PROXY": "q:2"}, "a.test", False, "proxy:http://p:1"),
        ({"all_proxy": "socks5://[::1]"}, "a.test", True, "proxy:socks5h://[::1]:1080"),
        ({"all_proxy": "p"}, "a.localhost", False, None),
        ({"all_proxy": "p", "NO_PROXY": "*"}, "a.test", False, None),
        ({"all_proxy": "p", "no_proxy": "<local>, *.A.test"}, "b.a.test", False, None),
        ({"all_proxy": "p", "no_proxy": "a.test"}, "ba.test", False, "proxy:http://p:80"),
        ({"all_proxy": "p", "no_proxy": "a.test:81"}, "a.test", False, "proxy:http://p:80"),
        ({"all_proxy": "p", "no_proxy": "::1/128,10.0.0.0/8"}, "10.1.2.3", False, None),
    ],
)
def test_how_the_variables_are_read(variables, host, secure, route):
    proxies = EnvironmentProxies.read(variables)
    upstream = proxies and proxies.upstream(host, 80, secure=secure)
    assert (upstream and upstream.route) == route
