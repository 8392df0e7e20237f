"""Addresses, tokens, and connections that drop."""

import json
import logging
import traceback

import anyio
import psutil
import pytest

from sketerm_async import (
    BrowserExitedError,
    InvalidArgsError,
    NetworkPolicy,
    SketermTimeoutError,
    UnavailableError,
    open_browser,
    open_pool,
)
from tests.attaching.gateway import Gateway, to_port
from tests.cli.running import on_asyncio, sketerm

TOKEN = "s3cr3t"


def status(code):
    return f"HTTP/1.1 {code} No\r\nContent-Length: 0\r\n\r\n".encode()


@on_asyncio
async def test_each_form_of_address_finds_the_browser(chrome, tmp_path):
    home = {"HOME": str(chrome.folder.parents[1]), "XDG_CONFIG_HOME": None}
    # As a Chrome does whose owner has allowed debugging.
    with Gateway(to_port(chrome.port), lambda head: "/json" in head and status(404)) as allowed:
        (folder := tmp_path / "google-chrome").mkdir()
        (folder / "DevToolsActivePort").write_text(f"{allowed.port}\r\n{chrome.path}")
        for url, env in [
            (f"ws://localhost:{chrome.port}{chrome.path}", {}),
            (f"127.0.0.1:{chrome.port}", {}),
            (str(chrome.folder), {}),
            ("auto", home),
            (allowed.url, {"XDG_CONFIG_HOME": str(tmp_path)}),
        ]:
            async with open_browser(cdp_url=url, env=env) as browser:
                assert [page.url for page in await browser.pages()] == ["about:blank"]
    with pytest.raises(UnavailableError, match="chrome://inspect"):
        await open_browser(cdp_url=str(tmp_path)).__aenter__()


@on_asyncio
async def test_a_host_name_works_through_the_user_s_proxy(chrome):
    """Chrome itself refuses a request for any name but localhost."""
    with Gateway(to_port(chrome.port), tunnels=True) as proxy:
        async with open_browser(cdp_url="chrome.localhost.test:9", env={"http_proxy": proxy.url}):
            assert proxy.heads[0].startswith("CONNECT chrome.localhost.test:9 ")


async def test_a_token_is_sent_and_shown_nowhere(chrome, site, caplog):
    def answer(head):
        is_let_in = f"?token={TOKEN} " in head and f"x-key: {TOKEN}" in head.lower()
        return None if is_let_in else status(401)

    caplog.set_level(logging.DEBUG)
    with Gateway(to_port(chrome.port), answer) as gateway:
        url = f"{gateway.url}/?token={TOKEN}"
        async with open_browser(cdp_url=url, cdp_headers={"X-Key": TOKEN}) as browser:
            shown = [psutil.Process(browser.pid).cmdline(), await browser.capabilities()]
        for wrong in (url, url.replace("http://", f"ws://me:{TOKEN}@"), f"ftp://x/{TOKEN}"):
            with pytest.raises(
                (UnavailableError, InvalidArgsError), match=r"401|must be"
            ) as caught:
                await open_browser(cdp_url=wrong).__aenter__()
            shown += traceback.format_exception(caught.value)
        env = {"SKETERM_CDP_URL": url, "SKETERM_CDP_HEADERS": f"X-Key: {TOKEN}"}
        done = await sketerm("read", site.add("/", "<p>Read there."), env=env)
    assert (done.stdout, done.stderr) == ("Read there.\n", "")
    assert TOKEN not in f"{shown}{caplog.text}"


def redirect(to):
    return f"HTTP/1.1 307 On\r\nLocation: {to}\r\nContent-Length: 0\r\n\r\n".encode()


@on_asyncio
async def test_the_socket_may_be_on_another_port_of_the_host(chrome, site):
    with Gateway(to_port(chrome.port)) as beside:
        named = {"webSocketDebuggerUrl": f"ws://127.0.0.1:{beside.port}{chrome.path}"}
        site.add("/json/version", json.dumps(named), content_type="application/json")
        async with open_browser(cdp_url=site.url(), cdp_headers={"X-Key": TOKEN}) as browser:
            assert [page.url for page in await browser.pages()] == ["about:blank"]
    assert TOKEN in beside.heads[0]


@on_asyncio
@pytest.mark.parametrize(("host", "gets_the_login"), [("127.0.0.1", True), ("localhost", False)])
async def test_a_redirected_handshake_takes_the_login_to_no_other_host(
    chrome, host, gets_the_login
):
    with (
        Gateway(to_port(chrome.port)) as worker,
        Gateway(None, lambda head: redirect(f"ws://{host}:{worker.port}{chrome.path}")) as front,
    ):
        url = f"ws://me:{TOKEN}@127.0.0.1:{front.port}/?token={TOKEN}"
        async with open_browser(cdp_url=url, cdp_headers={"X-Key": TOKEN}) as browser:
            assert len(await browser.pages()) == 1
    (head,) = worker.heads
    assert (TOKEN in head, "authorization" in head.lower()) == (gets_the_login, gets_the_login)


@on_asyncio
async def test_a_handshake_that_redirects_for_ever_is_named():
    front = Gateway(None, lambda head: redirect("/again"))
    with front, pytest.raises(UnavailableError, match="redirects more than"):
        await open_browser(cdp_url=f"ws://127.0.0.1:{front.port}/").__aenter__()


@on_asyncio
async def test_what_is_no_browser_is_named(chrome, site):
    site.add("/json/version", "<html>")
    (tab,) = chrome.tabs()
    for url, words in [
        (site.url(), "names no WebSocket"),
        (f"ws://127.0.0.1:{chrome.port}/devtools/page/{tab}", "whole browser"),
    ]:
        with pytest.raises(UnavailableError, match=words):
            await open_browser(cdp_url=url).__aenter__()
    asking = site.gate("/asking").url.replace("http", "ws")
    with pytest.raises(SketermTimeoutError, match="asking its owner"):
        await open_browser(cdp_url=asking, start_timeout=4).__aenter__()


async def test_a_drop_fails_calls_at_once_and_a_pool_connects_again(chrome, site):
    site.add("/", "<title>Here</title>")
    before = chrome.tabs().keys()
    with Gateway(to_port(chrome.port)) as gateway:
        async with open_pool(cdp_url=gateway.url, concurrency=2, render="auto") as pool:
            async with pool.lease() as page, anyio.create_task_group() as tasks:

                async def wait_for_ever():
                    with pytest.raises(BrowserExitedError, match="connection"):
                        await page.evaluate(f"fetch('{gate.url}', {{mode: 'no-cors'}})")

                await page.goto(site.url())
                gate = site.gate("/held")
                tasks.start_soon(wait_for_ever)
                await gate.reached()
                gateway.drop()
            result = await pool.fetch(site.url())
            assert (result.title, result.rendered) == ("Here", True)
    chrome.until(lambda: chrome.tabs().keys() == before)


@on_asyncio
async def test_what_cannot_be_enforced_opens_nothing(attached, chrome, site, tmp_path):
    for name, value in [
        ("ca_file", tmp_path),
        ("ignore_https_errors", True),
        ("extra_args", ["--lang=de"]),
        ("audio", True),
        ("sandbox", True),
        ("executable", "chromium"),
    ]:
        with pytest.raises(InvalidArgsError, match=name):
            await open_browser(cdp_url=chrome.url, **{name: value}).__aenter__()
    for options in [
        {"profile": "work"},
        {"storage_state": {"cookies": [{"name": "a", "value": "b", "domain": "c.test"}]}},
        {"policy": NetworkPolicy(untrusted=True)},
        {"policy": NetworkPolicy(allow_private_addresses=True)},
        {"route": "proxy:" + site.url("")},
    ]:
        with pytest.raises((UnavailableError, InvalidArgsError), match=r"cdp_url|ephemeral=True"):
            await attached.new_page(site.url(), **options)
    assert (len(chrome.tabs()), site.requests) == (1, [])
