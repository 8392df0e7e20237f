"""The egress gate. Every address here is a loopback listener of the test's own."""

import asyncio
import contextlib
import socket

import pytest

from sketerm_async import NetworkPolicy, UnavailableError
from sketerm_async._engine.egress import dialling
from sketerm_async._engine.egress.dialling import Direct
from sketerm_async._engine.egress.proxy import MAX_HEAD_BYTES, Gate
from tests.engine.policy.support import FETCH, OPEN_SOCKET
from tests.loopback import Site

on_asyncio = pytest.mark.parametrize("anyio_backend", ["asyncio"])
PUBLIC, PRIVATE = "127.0.0.2", "127.0.0.1"


@pytest.fixture
def public_site(monkeypatch):
    """A site whose address the gate takes for a public one."""
    monkeypatch.setattr(dialling, "is_private_address", lambda address: address != PUBLIC)
    with Site(PUBLIC) as site:
        site.add("/", "hello")
        yield site


@contextlib.asynccontextmanager
async def gate_with(*answers):
    """A gate whose name server gives `answers` in turn. Yields a way to ask, and what it dials."""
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

    gate = Gate(Direct(lambda host, port: False, resolve=resolve, connect=connect))
    async with await asyncio.start_server(gate.accept, "127.0.0.1", 0) as server:
        with contextlib.closing(gate):
            yield ask, dialled


def requests(port):
    get = "GET {}/ HTTP/1.1\r\nHost: ours.test\r\nConnection: close\r\n\r\n"
    tunnel = f"CONNECT ours.test:{port} HTTP/1.1\r\nHost: ours.test\r\n\r\n"
    return get.format(f"http://ours.test:{port}"), tunnel + get.format("")


@on_asyncio
async def test_one_private_answer_refuses_the_name(anyio_backend, public_site):
    async with gate_with([PUBLIC, PRIVATE]) as (ask, dialled):
        for request in requests(public_site.port):
            assert (await ask(request)).startswith("HTTP/1.1 403")
    assert dialled == []


@on_asyncio
async def test_the_checked_address_is_the_one_dialled(anyio_backend, public_site, monkeypatch):
    monkeypatch.setattr(dialling, "_NAME_SECONDS", -1)
    plain, tunnelled = requests(public_site.port)
    async with gate_with([PUBLIC], [PUBLIC], [PRIVATE]) as (ask, dialled):
        assert (await ask(plain)).endswith("hello")
        assert (await ask(tunnelled)).endswith("hello")
        assert (await ask(plain)).startswith("HTTP/1.1 403")
    assert dialled == [PUBLIC, PUBLIC]


@on_asyncio
async def test_what_is_no_proxy_request_is_refused(anyio_backend):
    long = f"GET http://ours.test/ HTTP/1.1\r\nHost: a\r\nX: {'x' * MAX_HEAD_BYTES}"
    async with gate_with() as (ask, dialled):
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
