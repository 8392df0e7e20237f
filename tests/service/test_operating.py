"""Settings, the token, overload, a dying browser, and stopping."""

import os
import re
import signal
import socket
import ssl
import sys
from datetime import datetime

import anyio
import psutil
import pytest
from anyio.streams.buffered import BufferedByteReceiveStream

from sketerm_async._engine.chromium.discovery import find_chromium
from sketerm_async._service.http.server import is_loopback
from sketerm_async._service.settings import Settings
from tests.cli.running import sketerm
from tests.loopback import Site
from tests.service.support import environment, failure, http_server

BUSY, WAITING = 'sketerm_tabs_busy{engine="shell"}', 'sketerm_queue_length{engine="shell"}'


def program(path, script):
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    return path


def test_the_defaults_and_the_two_prefixes():
    assert Settings.from_environment({}) == Settings(
        max_pages=50,
        max_store_bytes=268435456,
        max_page_bytes=20971520,
        max_batch=50,
        max_wait_ms=30000,
        max_timeout_ms=60000,
        queue_ms=10000,
        concurrency=4,
        egress=True,
        token="",
    )
    given = environment(MAX_WAIT_MS="0\r", TOKEN="", ONYXWEB_SERVER_TOKEN="old", EGRESS="NO")
    assert Settings.from_environment(given) == Settings(max_wait_ms=0, egress=False)


@pytest.mark.parametrize(
    ("args", "settings", "named"),
    [
        (["http"], {"CONCURRENCY": 0}, "SKETERM_SERVER_CONCURRENCY"),
        (["http"], {"MAX_TIMEOUT_MS": 99}, "at least 100"),
        (["http"], {"ONYXWEB_SERVER_EGRESS": "maybe"}, "ONYXWEB_SERVER_EGRESS"),
        (["mcp"], {"MAX_PAGES": "1.5"}, "SKETERM_SERVER_MAX_PAGES"),
        (["http", "--port", "many"], {}, "--port"),
        (["http", "--allow-private", "*"], {}, "wildcard"),
        (["http", "--host", "intranet.test"], {"TOKEN": ""}, "SKETERM_SERVER_TOKEN"),
        (["ftp"], {}, "ftp"),
    ],
)
async def test_a_bad_start_exits_with_1(args, settings, named):
    done = await sketerm("serve", *args, env=environment(**settings))
    assert (done.status, named in done.stderr, "Traceback" in done.stderr) == (1, True, False)


def test_which_hosts_need_no_token():
    assert all(map(is_loopback, ["127.0.0.1", "127.9.9.9", "::1", "[::1]", "LocalHost"]))
    assert not any(map(is_loopback, ["0.0.0.0", "::", "", "localhost.test", "192.0.2.1"]))


async def test_a_port_in_use(site):
    done = await sketerm("serve", "http", "--port", site.port)
    assert (done.status, f"cannot listen on 127.0.0.1:{site.port}" in done.stderr) == (1, True)


async def test_a_missing_extra():
    code = "import sys; sys.modules['mcp'] = None; import sketerm_async._cli.entry as e; e.main()"
    done = await sketerm("serve", "mcp", command=(sys.executable, "-c", code))
    assert (done.status, "sketerm-async[mcp]" in done.stderr) == (1, True)


async def test_the_token_guards_all_but_health_and_openapi(site):
    async with http_server(
        site, "--host", "intranet.test", ONYXWEB_SERVER_TOKEN="s3cret"
    ) as server:
        server.client.base_url = server.client.base_url.copy_with(host="127.0.0.1")
        for given in ["", "s3cret", "Bearer", "Bearer s3cre", "Basic s3cret", b"Bearer \xff"]:
            for path in ("/fetch", "/screenshot", "/fetch_all", "/batch"):
                reply = await server.post(path, {"authorization": given}, url="refused")
                assert (failure(reply), reply.json()["error"]["url"]) == (
                    (401, "unauthorized"),
                    None,
                )
                assert reply.headers["www-authenticate"] == "Bearer"
        statuses = {"/health": 200, "/openapi.json": 200, "/metrics": 401}
        assert {p: (await server.client.get(p)).status_code for p in statuses} == statuses
        reply = await server.post("/fetch", {"authorization": "bEARER s3cret"}, url="refused")
        assert reply.status_code == 400
        assert (await server.health())["engines"] == {}


async def test_a_refusal_keeps_the_connection_or_says_that_it_closes(site):
    head = "POST {} HTTP/1.1\r\nhost: here\r\ncontent-length: 2\r\nexpect: 100-continue\r\n\r\n"
    async with (
        http_server(site, ONYXWEB_SERVER_TOKEN="s3cret") as server,
        await anyio.connect_tcp("127.0.0.1", server.client.base_url.port) as connection,
    ):
        replies = BufferedByteReceiveStream(connection)
        seen = []
        for path, body in [("/fetch", b"{}"), ("/nowhere", b"{}"), ("/fetch", b"{")]:
            await connection.send(head.format(path).encode())
            await replies.receive_until(b"\r\n\r\n", 1000)
            await connection.send(body)
            reply = (await replies.receive_until(b"\r\n\r\n", 1000)).decode().lower()
            await replies.receive_exactly(int(re.search(r"content-length: (\d+)", reply)[1]))
            seen.append((reply.split()[1], "connection: close" in reply))
    assert seen == [("401", False), ("404", False), ("401", True)]


@pytest.fixture(scope="module")
async def small(site):
    limits = {"MAX_PAGE_BYTES": 2000, "MAX_BATCH": 3, "MAX_WAIT_MS": 0, "MAX_TIMEOUT_MS": 5000}
    async with http_server(site, CONCURRENCY=1, QUEUE_MS=1500, MAX_QUEUE=1, **limits) as server:
        yield server


async def test_the_operators_limits(small, site):
    url = site.add("/large", "é" * 1000)
    assert await small.failure(url=url) == (413, "too_large")
    assert await small.failure("/screenshot", url=url) == (413, "too_large")
    assert (await small.batch([url]))[0]["error"]["kind"] == "too_large"
    for fields in ({"wait_ms": 1}, {"timeout_ms": 5001}):
        assert await small.failure(url=url, **fields) == (400, "invalid_request")
    assert await small.failure("/batch", urls=[url] * 4) == (400, "invalid_request")


async def test_overload_is_a_503_and_a_client_that_leaves_frees_its_tab(small, site):
    held, url = site.gate("/hog"), site.add("/next", "next")

    async def waits_in_vain():
        assert await small.failure("/batch", urls=[url]) == (503, "queue_timeout")

    async with anyio.create_task_group() as hog:
        hog.start_soon(small.fetch, held.url)
        await held.reached()
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(waits_in_vain)
            await small.shows(f"{WAITING} 1.0")
            full = await small.post("/fetch", url=url)
        assert (failure(full), full.headers["retry-after"]) == ((503, "queue_timeout"), "1")
        assert "already wait" in full.text
        hog.cancel_scope.cancel()
    await small.shows('sketerm_http_responses_total{route="/fetch",status="499"} 1.0')
    assert "next" in (await small.fetch(url))["html"]


async def test_a_batch_streams_and_ends_with_its_client(small, site):
    held = site.gate("/batch-held")
    body = {"engine": "shell", "urls": [site.add("/one", "one"), held.url, site.url("/unasked")]}
    async with small.client.stream("POST", "/batch", json=body) as reply:
        lines = reply.aiter_lines()
        assert "one" in await anext(lines)
        await held.reached()
    await small.shows(f"{BUSY} 0.0")
    assert not site.requests_to("/unasked")


async def test_an_admitted_batch_waits_without_limit(small, site):
    first, hog = site.gate("/a", "a"), site.gate("/b", "b")

    async def interrupt():
        await first.reached()
        tasks.start_soon(small.fetch, hog.url)
        await small.shows(f"{WAITING} 1.0")
        first.open()
        await hog.reached()
        await anyio.sleep(1.7)
        hog.open()

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(interrupt)
        lines = await small.batch([first.url, site.add("/c", "c")])
    assert all("snapshot" in line for line in lines)


async def test_a_dead_browser_is_replaced_and_only_what_it_hit_is_repeated(site):
    async with http_server(site, CONCURRENCY=1) as server:

        def fatal(times):
            return lambda r: (
                server.kill_chromium() if len(site.requests_to(r.path)) <= times else "ok"
            )

        lines = await server.batch([site.add("/done", "a"), site.add("/once", fatal(1))])
        assert all("snapshot" in line for line in lines)
        assert [len(site.requests_to(path)) for path in ("/done", "/once")] == [1, 2]
        assert await server.failure(url=site.add("/twice", fatal(9))) == (503, "chrome_exited")
        await server.shows('sketerm_engine_up{engine="shell"} 0.0')
        await server.fetch(site.url("/done"))
        server.kill_chromium()
        await server.shows('sketerm_engine_up{engine="shell"} 0.0')
        await server.fetch(site.url("/done"))
        psutil.Process(server.child.pid).children()[0].kill()
        await server.shows('sketerm_engine_up{engine="shell"} 0.0')
        await server.fetch(site.url("/done"))
        health = await server.health()
        assert health["engines"] == {"shell": True}
        assert (health["stats"]["retries"], health["stats"]["restarts"]) == (2, 5)


async def test_a_browser_that_is_missing_or_will_not_start(site, tmp_path):
    async with http_server(site, SKETERM_CHROMIUM=tmp_path / "chromium") as server:
        assert await server.failure(url=site.url()) == (503, "chrome_not_found")
        program(tmp_path / "chromium", "exit 3")
        assert await server.failure(url=site.url()) == (503, "launch_failed")
        assert (await server.health())["engines"] == {"shell": False}


async def test_a_page_that_stops_answering_is_a_timeout(server, site):
    url = site.add("/spins", '<body onload="setTimeout(() => { for (;;); }, 20)">')
    assert await server.failure(url=url, wait_ms=200, timeout_ms=1000) == (504, "timeout")


async def test_cert_info(tmp_path):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    pem = tmp_path / "key-and-certificate.pem"
    command = "openssl req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=mine"
    names = ["-addext", "subjectAltName=DNS:localhost"]
    await anyio.run_process([*command.split(), *names, "-keyout", pem, "-out", pem])
    context.load_cert_chain(pem)
    trusting = program(
        tmp_path / "headless", f'exec {find_chromium("shell")} --ignore-certificate-errors "$@"'
    )
    with Site(tls=context) as site:
        site.add("/", "secure")
        async with http_server(site, SKETERM_CHROMIUM=trusting) as server:
            info = (await server.fetch(site.url(host="localhost")))["metadata"]["cert_info"]
    times = [info.pop(name) for name in ("not_before", "not_after")]
    assert [time[-6:] for time in times] == ["+00:00"] * 2
    assert (datetime.fromisoformat(times[1]) - datetime.fromisoformat(times[0])).days == 2
    assert info == {
        "common_name": "mine",
        "sans": ["localhost"],
        "emails": [],
        "issuer": "mine",
        "fingerprint_sha256": None,
    }


async def test_the_default_engine_is_the_full_chromium(server, site):
    reply = await server.client.post("/fetch", json={"url": site.add("/full", "<p>full")})
    assert "<p>full" in reply.json()["html"]
    assert (await server.health())["engines"]["full"]
    programs = {
        chromium.exe()
        for engine in psutil.Process(server.child.pid).children()
        for chromium in engine.children()
    }
    assert os.path.realpath(find_chromium("full")) in programs


async def test_sigterm_drains_and_leaves_nothing(site):
    held = site.gate("/draining", "drained")
    async with http_server(site) as server:
        address = (server.client.base_url.host, server.client.base_url.port)

        async def stop():
            await held.reached()
            processes.extend(psutil.Process(server.child.pid).children(recursive=True))
            server.child.send_signal(signal.SIGTERM)
            with pytest.raises(ConnectionError):  # noqa: PT012
                while True:
                    socket.create_connection(address).close()
                    await anyio.sleep(0.02)
            held.open()

        processes = []
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(stop)
            assert "drained" in (await server.fetch(held.url))["html"]
        done = await server.child.finished()
    assert (done.status, len(done.stderr.splitlines())) == (0, 1), done.stderr
    assert not [p for p in processes if p.is_running() and p.status() != psutil.STATUS_ZOMBIE]


async def test_the_drain_has_an_end(site):
    held = site.gate("/endless")
    async with http_server(site, DRAIN_MS=100) as server:

        async def stop():
            await held.reached()
            server.child.send_signal(signal.SIGINT)

        async with anyio.create_task_group() as tasks:
            tasks.start_soon(stop)
            assert await server.failure(url=held.url) == (503, "chrome_exited")
        done = await server.child.finished()
    assert (done.status, len(done.stderr.splitlines())) == (0, 1), done.stderr
