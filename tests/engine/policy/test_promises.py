"""The claims of docs/security.md that the leak test and the tests of each option do not reach."""

import contextlib
import os
import socket
import sys

import anyio
import psutil
import pytest

from sketerm_async import CaptureFilter, NetworkPolicy, ProtocolMismatchError, Proxy, open_browser
from sketerm_async._engine.chromium.settings import Settings
from sketerm_async.testing import ScriptedSketerm
from tests.cli.running import on_asyncio
from tests.engine.policy.support import FETCH, chromium_wrapper, confined_chromium, only
from tests.leaks import tree
from tests.service.support import environment

ANY_ORIGIN = {"Access-Control-Allow-Origin": "*"}
INTERFACES = """[
  ["RTCPeerConnection", "WebTransport", "PaymentRequest", "SharedWorker"].filter(n => n in self),
  ["credentials"].filter(name => name in navigator),
  ["backgroundFetch", "periodicSync", "pushManager", "sync"]
    .filter(name => name in ServiceWorkerRegistration.prototype),
].flat()"""


@on_asyncio
async def test_the_interfaces_that_no_rule_reaches_are_gone(site):
    async with open_browser(chromium="full") as browser:
        free = await browser.new_page(site.add("/"))
        held = await browser.new_page(site.url(), policy=only(site))
        assert (len(await free.evaluate(INTERFACES)), await held.evaluate(INTERFACES)) == (9, [])


async def test_a_service_worker_cannot_answer_for_a_refused_host(browser, site, other_site):
    worker = """onactivate = event => event.waitUntil(clients.claim());
      onfetch = event => event.respondWith(new Response("", {status: 203}))"""
    site.add("/worker.js", worker, content_type="text/javascript")
    install = """new Promise(done => {
      navigator.serviceWorker.oncontrollerchange = () => done();
      navigator.serviceWorker.register("/worker.js");
    })"""
    for policy, answer in ((None, 203), (only(site), "failed")):
        async with browser.open_page(site.add("/"), policy=policy, ephemeral=True) as page:
            await page.evaluate(install)
            assert await page.evaluate(FETCH, other_site.url()) == answer


async def test_a_shared_worker_keeps_to_its_page_s_route(browser, site, other_site, proxy):
    running = proxy("socks5h")
    site.add(
        "/shared.js",
        f"""onconnect = async event => {{
          await fetch("{other_site.url("/data")}", {{mode: "no-cors"}}).catch(String);
          const transport = new WebTransport("https://127.0.0.1:{other_site.port}/");
          event.ports[0].postMessage(await transport.ready.catch(() => "failed"));
        }}""",
        content_type="text/javascript",
    )
    ask = "new Promise(done => new SharedWorker('/shared.js').port.onmessage = e => done(e.data))"
    with socket.socket(type=socket.SOCK_DGRAM) as datagrams:
        datagrams.bind(("127.0.0.1", other_site.port))
        route = Proxy(f"socks5://127.0.0.1:{running.port}")
        page = await browser.new_page(site.add("/"), route=route)
        assert await page.evaluate(ask) == "failed"
        with pytest.raises(BlockingIOError):
            datagrams.recv(1, socket.MSG_DONTWAIT)
    assert f":{other_site.port}" in running.log.read_text()


@pytest.mark.parametrize(
    ("options", "facts"),
    [
        ({"policy": NetworkPolicy()}, {"policy_active": False}),
        ({"route": "tor"}, {"route": "direct"}),
    ],
)
async def test_a_policy_or_route_that_is_not_confirmed_closes_the_page(options, facts):
    server = ScriptedSketerm()
    server.answer("web_open", facts)
    async with server.connect() as browser:
        with pytest.raises(ProtocolMismatchError, match="did not confirm"):
            await browser.new_page("https://a.test/", **options)
        assert server.tabs == {}


@on_asyncio
async def test_only_public_only_looks_behind_a_name(site, tmp_path):
    executable = chromium_wrapper(tmp_path, hosts="MAP intranet.test 127.0.0.1")
    url = site.add("/").replace("127.0.0.1", "intranet.test")
    async with open_browser(executable=executable, env=environment()) as browser:
        assert (await browser.new_page(url, policy=NetworkPolicy())).navigation.ok
        page = await browser.new_page(url, policy=NetworkPolicy(public_only=True))
        assert page.navigation.blocked_reason == "resolved_private_address"
    assert len(site.requests_to("/")) == 1


@on_asyncio
async def test_the_proxy_holds_an_untrusted_page_s_hosts_without_chromium(site, other_site):
    """Asks the proxy from inside the namespace, where the first page's has this address."""
    ask = """import socket, sys
for port in sys.argv[1:]:
    proxy = socket.create_connection(("127.1.0.1", 3128))
    proxy.sendall(f"CONNECT 127.0.0.1:{port} HTTP/1.1\\r\\nHost: a\\r\\n\\r\\n".encode())
    print(proxy.recv(12)[9:].decode())"""
    async with open_browser() as browser:
        if not (await browser.capabilities()).web_untrusted:
            pytest.skip("this machine allows no network namespace")
        await browser.new_page(site.add("/"), policy=only(site, untrusted=True))
        inside = ["nsenter", "-t", str(confined_chromium(browser).pid), "-U", "-n"]
        command = [*inside, "--preserve-credentials", sys.executable, "-c", ask]
        done = await anyio.run_process([*command, str(site.port), str(other_site.port)])
    assert done.stdout.split() == [b"200", b"403"]


async def test_an_untrusted_page_s_methods_redirects_and_permissions(browser, site, other_site):
    if not (await browser.capabilities()).web_untrusted:
        pytest.skip("this machine allows no network namespace")
    other_site.add("/open.css", "p {order: 1}", content_type="text/css", headers=ANY_ORIGIN)
    other_site.add("/closed.css", "p {order: 2}", content_type="text/css")
    links = (
        f"<link rel=stylesheet href={other_site.url(f'/{n}.css')}>" for n in ("open", "closed")
    )
    site.add("/", f"{''.join(links)}<p><video src={other_site.url('/film')}></video>")
    policy = only(site, untrusted=True, allow_subresource_hosts=[f"127.0.0.1:{other_site.port}"])
    async with browser.open_page(site.redirect("/hop", "/"), policy=policy) as page:
        assert await page.evaluate("getComputedStyle(document.querySelector('p')).order") == "1"
        assert await page.evaluate("fetch('/', {method: 'HEAD'}).then(r => r.status)") == 200
        states = "names => Promise.all(names.map(async name => "
        states += "(await navigator.permissions.query({name})).state))"
        names = ["geolocation", "camera", "microphone", "clipboard-read", "midi"]
        assert set(await page.evaluate(states, names)) == {"denied"}
    assert not other_site.requests_to("/film")


async def test_no_process_of_the_browser_listens_on_a_port(site):
    async with open_browser() as browser, browser.open_page(site.add("/")):
        for process in tree(browser.pid):
            with contextlib.suppress(psutil.NoSuchProcess):
                assert psutil.CONN_LISTEN not in [each.status for each in process.net_connections()]


@pytest.mark.parametrize(
    ("user", "sandbox", "is_off"), [(1000, None, False), (0, None, True), (1000, False, True)]
)
def test_the_sandbox_is_off_only_for_root_or_on_request(
    monkeypatch, tmp_path, user, sandbox, is_off
):
    monkeypatch.setattr(os, "geteuid", lambda: user)
    flags = Settings(runtime_dir=tmp_path, sandbox=sandbox).chromium_flags()
    assert ("--no-sandbox" in flags) is is_off


async def test_a_password_field_s_value_is_in_no_html_or_inspection(browser, site):
    form = "<form><input type=password value=hunter1><input type=password id=typed></form>"
    page = await browser.new_page(site.add("/", form))
    await page.fill("#typed", "hunter2")
    assert "hunter" not in repr([await page.html(), await page.inspect(), await page.read()])


async def test_a_saved_body_is_for_its_owner_only(browser, site, tmp_path):
    page = await browser.new_page(site.add("/"), capture=CaptureFilter(url_contains="/data"))
    async with page.expect_response(url_contains="/data"):
        await page.evaluate(FETCH, site.add("/data", "[1]"))
    (saved,) = (await page.capture.save_all(tmp_path)).values()
    assert saved.path.stat().st_mode & 0o777 == 0o600
