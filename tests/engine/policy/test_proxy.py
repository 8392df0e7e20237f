"""The egress proxy. Every address here is a loopback listener of the test's own."""

import asyncio
import contextlib
import os
import socket
from types import SimpleNamespace

import pytest

from sketerm_async import NetworkPolicy, UnavailableError
from sketerm_async._engine.chromium import loopback
from sketerm_async._engine.egress.proxy import MAX_HEAD_BYTES, EgressProxy
from sketerm_async._engine.http import dialling
from sketerm_async._engine.http.dialling import Direct
from sketerm_async._platform import sockets
from tests.engine.policy.support import FETCH, OPEN_SOCKET
from tests.loopback import Site

on_asyncio = pytest.mark.parametrize("anyio_backend", ["asyncio"])
PUBLIC, PRIVATE = "127.0.0.2", "127.0.0.1"


@pytest.fixture
def public_site(monkeypatch):
    """A site whose address the proxy takes for a public one."""
    monkeypatch.setattr(dialling, "is_private_address", lambda address: address != PUBLIC)
    with Site(PUBLIC) as site:
        site.add("/", "hello", headers={"Connection": "close"})
        yield site


@contextlib.asynccontextmanager
async def proxy_with(*answers):
    """A proxy whose name server gives `answers` in turn. Yields a way to ask, and what it dials."""
    left, dialled = list(answers), []

    async def resolve(host):
        return left.pop(0)

    async def connect(address, port):
        dialled.append(address)
        return await asyncio.open_connection(address, port)

    async def ask(data):
        reader, writer = await asyncio.open_connection(*server.sockets[0].getsockname())
        with contextlib.closing(writer), contextlib.suppress(ConnectionResetError):
            writer.write(data.encode())
            return (await reader.read()).decode()
        return ""

    proxy = EgressProxy(Direct(lambda host, port: False, resolve=resolve, connect=connect))
    async with await asyncio.start_server(proxy.accept, "127.0.0.1", 0) as server:
        with contextlib.closing(proxy):
            yield ask, dialled


def requests(port):
    get = "GET {}/ HTTP/1.1\r\nHost: ours.test\r\n\r\n"
    tunnel = f"CONNECT ours.test:{port} HTTP/1.1\r\nHost: ours.test\r\n\r\n"
    return get.format(f"http://ours.test:{port}"), tunnel + get.format("")


@on_asyncio
async def test_one_private_answer_refuses_the_name(anyio_backend, public_site):
    async with proxy_with([PUBLIC, PRIVATE]) as (ask, dialled):
        for request in requests(public_site.port):
            assert (await ask(request)).startswith("HTTP/1.1 403")
    assert dialled == []


@on_asyncio
async def test_the_checked_address_is_the_one_dialled(anyio_backend, public_site, monkeypatch):
    monkeypatch.setattr(dialling, "_NAME_SECONDS", -1)
    plain, tunnelled = requests(public_site.port)
    async with proxy_with([PUBLIC], [PUBLIC], [PRIVATE]) as (ask, dialled):
        assert (await ask(plain)).endswith("hello")
        assert (await ask(tunnelled)).endswith("hello")
        assert (await ask(plain)).startswith("HTTP/1.1 403")
    assert dialled == [PUBLIC, PUBLIC]


@on_asyncio
async def test_a_connection_never_carries_a_request_for_another_host(anyio_backend, public_site):
    get = f"GET http://{{0}}:{public_site.port}/ HTTP/1.1\r\nHost: {{0}}\r\n\r\n"
    async with proxy_with([PUBLIC]) as (ask, dialled):
        await ask(get.format("ours.test") + get.format("other.test"))
    assert dialled == [PUBLIC]
    assert "other.test" not in [each.headers["host"] for each in public_site.requests]


async def test_plain_requests_share_a_connection_until_the_site_ends_it(browser, site):
    def port(request):
        return f"{request.handler.client_address[1]} {len(request.body)}"

    site.add("/port", port)
    site.add("/drop", lambda request: setattr(request.handler, "close_connection", True) or "")
    policy = NetworkPolicy.public_web(allow_private_hosts=["127.0.0.1"])
    post = "size => fetch('/port', {method: 'POST', body: 'x'.repeat(size)}).then(r => r.text())"
    async with browser.open_page(site.add("/"), policy=policy, ephemeral=True) as page:
        sizes = [0, 5, 600_000] * 4
        answers = [(await page.evaluate(post, size)).split() for size in sizes]
        assert [int(size) for _, size in answers] == sizes
        assert len({port for port, _ in answers}) <= 3
        for _ in range(4):
            assert await page.evaluate(FETCH, "/drop") == 200
            assert (await page.evaluate(post, 7)).endswith(" 7")


@on_asyncio
async def test_what_is_no_proxy_request_is_refused(anyio_backend):
    long = f"GET http://ours.test/ HTTP/1.1\r\nHost: a\r\nX: {'x' * MAX_HEAD_BYTES}"
    async with proxy_with() as (ask, dialled):
        for bad in ("GET / HTTP/1.1\r\nHost: a\r\n\r\n", "nonsense\r\n\r\n", long):
            assert (await ask(bad))[:12] in ("HTTP/1.1 400", "")
    assert dialled == []


async def test_the_public_web_refuses_every_spelling_of_a_private_server(browser, site, other_site):
    policy = NetworkPolicy.public_web(allow_private_hosts=[f"127.0.0.1:{site.port}"])
    async with browser.open_page(site.add("/"), policy=policy) as page:
        assert page.navigation.ok
        for each in (site, other_site):
            await page.evaluate(OPEN_SOCKET, f"ws://127.0.0.1:{each.port}/socket")
        assert await page.evaluate(FETCH, other_site.url()) == "failed"
        for host in (
            "127.0.0.1",
            "localhost",
            "A.localhost.",
            "2130706433",
            "0x7f.1",
            "[::ffff:7f00:1]",
        ):
            hop = site.redirect("/hop", other_site.url(host=host))
            for url in (other_site.url(host=host), hop):
                assert (await page.goto(url)).blocked_reason == "private_address"
    assert site.requests_to("/socket")
    assert other_site.requests == []


async def test_a_dead_server_is_a_network_error_and_a_403_is_the_site_s(browser, site):
    policy = NetworkPolicy.public_web(allow_private_hosts=["127.0.0.1"])
    async with browser.open_page(site.add("/", status=403), policy=policy) as page:
        assert (page.navigation.outcome, page.navigation.status) == ("http_error", 403)
        with socket.socket() as deaf:
            deaf.bind(("127.0.0.1", 0))
            for scheme in ("http", "https"):
                load = await page.goto(f"{scheme}://127.0.0.1:{deaf.getsockname()[1]}/")
                assert load.error == "net::ERR_CONNECTION_REFUSED"


async def test_a_server_with_no_gate_opens_nothing(plain_browser):
    with pytest.raises(UnavailableError, match="public_web"):
        await plain_browser.new_page(policy=NetworkPolicy.public_web())


@on_asyncio
@pytest.mark.parametrize("platform", ["linux", "darwin"])
async def test_a_port_tells_its_own_user_from_another(anyio_backend, monkeypatch, platform):
    async def greeting(*other_users):
        def accept(reader, writer):
            with contextlib.closing(writer):
                writer.write(b"hello")

        async with await loopback.listen(accept, other_users) as server:
            reader, writer = await asyncio.open_connection(*server.sockets[0].getsockname())
            with contextlib.closing(writer):
                return await reader.read()

    user = os.geteuid()
    monkeypatch.setattr(sockets, "sys", SimpleNamespace(platform=platform))
    assert await greeting() == b"hello"
    monkeypatch.setattr(os, "geteuid", lambda: user + 1)
    assert await greeting() == b""
    assert await greeting(user) == (b"hello" if platform == "linux" else b"")
