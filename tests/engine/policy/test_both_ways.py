"""A policy and a route hold alike for a load in the browser and for one without."""

import base64
import socket
import ssl

import anyio
import pytest
from hypercorn.asyncio import serve
from hypercorn.config import Config

from sketerm_async import FetchOutcome, NetworkPolicy, Proxy, open_pool
from tests.cli.running import on_asyncio
from tests.engine.policy.support import only
from tests.loopback import Site


@pytest.fixture(scope="module", params=["always", "never"])
async def pool(anyio_backend, request):
    async with open_pool(render=request.param) as pool:
        yield pool


def refusal(result):
    assert result.outcome is FetchOutcome.BLOCKED
    return result.error.removeprefix("blocked by policy (").removesuffix(")")


async def test_every_hop_is_judged(pool, site, other_site):
    away = site.redirect("/away", site.redirect("/hop", other_site.add("/", "Elsewhere")))
    result = await pool.fetch(away, policy=only(site))
    assert (refusal(result), result.final_url) == ("redirect_host", other_site.url())
    assert refusal(await pool.fetch(other_site.url(), policy=only(site))) == "top_host"
    assert refusal(await pool.fetch(other_site.url(), policy=NetworkPolicy())) == "private_address"
    assert refusal(await pool.fetch(away, policy=only(site, allow_schemes=["https"]))) == "scheme"
    assert not other_site.requests


async def test_the_public_web_is_not_left_by_a_redirect(pool, site, other_site):
    policy = NetworkPolicy.public_web(allow_private_hosts=[f"{site.host}:{site.port}"])
    assert (await pool.fetch(site.add("/", "Allowed"), policy=policy)).ok
    for host in ("127.0.0.1", "localhost", "0x7f.1", "a.localhost"):
        url = site.redirect("/away", other_site.url(host=host))
        assert refusal(await pool.fetch(url, policy=policy)) == "private_address"
    assert not other_site.requests


async def test_budgets(pool, site):
    url = site.redirect("/1", site.redirect("/2", site.add("/3", "The end")))
    assert refusal(await pool.fetch(url, policy=only(site, max_requests=2))) == "request_cap"
    assert refusal(await pool.fetch(url, policy=only(site, max_navigations=2))) == "nav_cap"
    assert not site.requests_to("/3")
    assert (await pool.fetch(url, policy=only(site, max_requests=3))).ok
    slow = site.gate("/slow").url
    assert refusal(await pool.fetch(slow, policy=only(site, deadline=1))) == "deadline"


async def test_what_a_page_links_to_is_held_too(pool, site, other_site, tmp_path):
    (listed := tmp_path / "ads.txt").write_text("/listed.css\n")
    sheets = (other_site.url("/a.css"), "/blocked.css", "/listed.css", "/own.css")
    url = site.add("/", "".join(f"<link rel=stylesheet href={each}>" for each in sheets) + "Text")
    rules = {"block_urls": ["*://*:*/blocked.css"], "filter_lists": [listed]}
    assert (await pool.fetch(url, policy=only(site), **rules)).ok
    assert (await pool.fetch(url, skip_resources=["stylesheet"])).ok
    assert [each.path for each in site.requests if ".css" in each.path] == ["/own.css"]
    assert not other_site.requests


@pytest.mark.parametrize("scheme", ["http", "socks5h"])
async def test_a_route_is_the_only_way_out(pool, site, proxy, scheme):
    running = proxy(scheme, "ann", "secret")
    address, url = f"{scheme}://127.0.0.1:{running.port}", site.url(host="localhost")
    site.add("/", "Far away")
    route = Proxy(address, username="ann", password="secret")
    assert "Far away" in (await pool.fetch(url, route=route)).markdown
    assert f"localhost:{site.port}" in running.log.read_text()
    wrong = await pool.fetch(url, route=Proxy(address, username="ann", password="other"))
    assert wrong.error == "net::ERR_PROXY_AUTHENTICATION_FAILED"
    running.stop()
    down = await pool.fetch(f"{url}after", route=route)
    assert (down.error, site.requests_to("/after")) == ("net::ERR_PROXY_CONNECTION_FAILED", [])


@on_asyncio
async def test_the_environments_proxy_carries_a_direct_load(other_site):
    other_site.add("/", "From outside")
    env = {"http_proxy": f"http://ann:pw@{other_site.host}:{other_site.port}", "no_proxy": ""}
    async with open_pool(render="never", env=env) as pool:
        assert "From outside" in (await pool.fetch("http://outside.test/")).markdown
    login = other_site.requests[0].headers["proxy-authorization"]
    assert base64.b64decode(login.removeprefix("Basic ")) == b"ann:pw"


@on_asyncio
async def test_tls_is_verified(tmp_path):
    pem, tls = tmp_path / "site.pem", ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=localhost"]
    await anyio.run_process([*request, "-keyout", pem, "-out", pem])
    tls.load_cert_chain(pem)
    with Site(tls=tls) as untrusted:
        async with open_pool() as pool:
            for render in ("always", "never"):
                result = await pool.fetch(untrusted.url(host="localhost"), render=render)
                assert result.error.startswith("net::ERR_CERT_AUTHORITY_INVALID")

        async with open_pool(render="never", ignore_https_errors=True) as pool:
            assert (await pool.fetch(untrusted.url())).status == 404

    async def app(scope, receive, send):
        if scope["type"] == "http":
            await send({"type": "http.response.start", "status": 200})
            said = f"HTTP/{scope['http_version']} from {scope['client'][1]}"
            await send({"type": "http.response.body", "body": said.encode()})

    listener, done = socket.create_server(("127.0.0.1", 0)), anyio.Event()
    url = f"https://localhost:{listener.getsockname()[1]}/"
    config = Config.from_mapping(bind=f"fd://{listener.detach()}", certfile=pem, keyfile=pem)
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(lambda: serve(app, config, shutdown_trigger=done.wait))
        async with open_pool(render="never", ca_file=pem) as pool:
            first, second = [(await pool.fetch(url)).markdown for _ in range(2)]
            checked = NetworkPolicy.public_web(allow_private_hosts=["localhost"])
            tunnelled = await pool.fetch(url, policy=checked)
            other_name = await pool.fetch(url.replace("localhost", "127.0.0.1"))
        done.set()
    assert first == second
    assert (first[:6], tunnelled.markdown[:6]) == ("HTTP/1", "HTTP/1")
    assert other_name.error.startswith("net::ERR_CERT_COMMON_NAME_INVALID")
