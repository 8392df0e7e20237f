"""Untrusted pages: what is attested is enforced, and where it cannot be, nothing opens."""

import contextlib
import signal
import sys
from pathlib import Path

import anyio
import psutil
import pytest

from sketerm_async import (
    BrowserExitedError,
    InvalidArgsError,
    NetworkPolicy,
    ProtocolMismatchError,
    Proxy,
    RefusedError,
    UnavailableError,
    open_browser,
)
from sketerm_async.testing import ScriptedSketerm
from tests.engine.policy.support import FETCH, OPEN_SOCKET, confined_chromium, only

# Runs a command in a user namespace of its own, in which no further one may be made.
NO_NAMESPACES = (
    *("unshare", "--map-root-user", "sh", "-c"),
    'echo 0 > /proc/sys/user/max_user_namespaces && exec "$@"',
    "sh",
)


@pytest.fixture
async def confining(browser):
    if not (await browser.capabilities()).web_untrusted:
        pytest.skip("this machine allows no network namespace")
    return browser


async def test_the_browser_has_no_network_but_the_gate(confining, site):
    async with confining.open_page(site.add("/"), policy=only(site, untrusted=True)) as page:
        assert (page.navigation.ok, page.policy.is_active) == (True, True)
        enforced = (await page.policy.status()).enforced
        assert enforced["http_broker"] == "actual-address-validated"
        assert await page.evaluate("navigator.onLine")
        process = confined_chromium(confining)
        net = anyio.Path(f"/proc/{process.pid}/net")
        assert len((await (net / "route").read_text()).splitlines()) == 1
        # Not even our own loopback is within its reach.
        assert f":{site.port:04X} 00000000:0000" not in await (net / "tcp").read_text()


async def test_what_is_attested_is_refused(confining, site, other_site, tmp_path):
    other_site.add("/open.js", "self.shared = 1", headers={"Access-Control-Allow-Origin": "*"})
    other_site.add("/closed.js", "self.closed_ran = 1")
    far = other_site.url("")
    site.add(
        "/",
        f"""<script src={far}/open.js></script><script src={far}/closed.js></script>
        <img src={far}/image><input type=file><form method=post action=/form></form>""",
    )
    site.redirect("/hop", "/")
    policy = only(site, untrusted=True, allow_subresource_hosts=[f"127.0.0.1:{other_site.port}"])
    async with confining.open_page(site.url(), policy=policy) as page:
        assert await page.evaluate("[self.shared, self.closed_ran ?? 0]") == [1, 0]
        send = "method => fetch('/', {method}).then(r => r.status, () => 'failed')"
        assert [await page.evaluate(send, m) for m in ("POST", "PUT")] == [200, "failed"]
        for url in (f"{far}/fetch", "/hop", "/" + "a" * 8192):
            assert await page.evaluate(FETCH, url) == "failed"
        assert await page.evaluate(OPEN_SOCKET, f"ws://127.0.0.1:{site.port}/socket") == "error"
        gone = "[self.RTCPeerConnection, self.Worker, navigator.serviceWorker].some(Boolean)"
        assert not await page.evaluate(gone)
        assert await page.evaluate("Notification.requestPermission()") == "denied"
        await page.evaluate(
            "open('/popup'); void new (open().WebSocket)(`ws://${location.host}/s`)"
        )
        (file := tmp_path / "file").write_text("x")
        for refused in (
            lambda: page.download(site.url(), tmp_path / "saved"),
            lambda: page.locator("input").upload(file),
        ):
            with pytest.raises(RefusedError, match="untrusted"):
                await refused()
        await page.evaluate("document.forms[0].submit()")
        while (denied := (await page.policy.status()).denied)["untrusted_http"] < 6:
            pass
        assert denied == {"untrusted_http": 6, "url_too_long": 1, "untrusted_transport": 1}
        assert await confining.pages() == [page]
    assert {each.path for each in site.requests} == {"/", "/hop"}
    assert {each.path for each in other_site.requests} == {"/open.js", "/closed.js"}


async def test_an_untrusted_page_takes_a_proxy(confining, site, proxy):
    running = proxy("socks5h")
    route, policy = Proxy(f"socks5://127.0.0.1:{running.port}"), NetworkPolicy(untrusted=True)
    async with confining.open_page(site.add("/"), policy=policy, route=route) as page:
        assert (await page.policy.status()).enforced["http_broker"] == "route-proxy-only"
        assert page.navigation.ok
        assert f":{site.port}" in running.log.read_text()


async def test_with_no_namespace_nothing_opens_and_doctor_says_why(browser, site):
    prefix = NO_NAMESPACES if (await browser.capabilities()).web_untrusted else ()
    program = [*prefix, sys.executable, "-m", "sketerm_async"]
    async with open_browser(command=[*program, "engine"]) as limited:
        assert not (await limited.capabilities()).web_untrusted
        with pytest.raises(UnavailableError, match="network namespace"):
            await limited.new_page(site.add("/"), policy=only(site, untrusted=True))
        wire = {"url": site.url(), "ephemeral": True, "policy": {"untrusted": True}}
        with pytest.raises(UnavailableError, match="network namespace"):
            await limited.session.call("web_open", wire)
    assert site.requests == []
    report = await anyio.run_process([*program, "doctor"], check=False)
    assert "may not create a network namespace" in " ".join(report.stdout.decode().split())


@pytest.mark.parametrize("options", [{"profile": "p"}, {"ephemeral": False}, {"route": "via:exit"}])
async def test_options_that_untrusted_mode_rules_out(options):
    async with ScriptedSketerm().connect() as browser:
        with pytest.raises(InvalidArgsError, match="untrusted"):
            await browser.new_page(
                "https://a.test/", policy=NetworkPolicy(untrusted=True), **options
            )


async def test_a_page_that_is_not_attested_is_closed_and_not_tried_again():
    server = ScriptedSketerm()
    server.answer("web_policy", {"enforced": {"internet_sockets": "allowed"}})
    async with server.connect() as browser:
        with pytest.raises(ProtocolMismatchError, match="attest"):
            await browser.new_page("https://a.test/", policy=NetworkPolicy(untrusted=True))
        assert (len(server.calls_to("web_open")), len(server.tabs)) == (1, 0)


async def test_a_crash_leaves_no_dump(confining, site, tmp_path):
    dumping = ("sh", "-c", 'ulimit -Sc "$(ulimit -Hc)"; exec "$@"', "sh", sys.executable)
    command = [*dumping, "-m", "sketerm_async", "engine", "--chromium", "full"]
    env = {"HOME": str(tmp_path), "XDG_CONFIG_HOME": None}
    async with open_browser(command=command, env=env, cwd=tmp_path) as browser:
        page = await browser.new_page(site.add("/"), policy=only(site, untrusted=True))
        assert (await page.policy.status()).enforced["kernel_core_limit_bytes"] == 0
        chromium = confined_chromium(browser)
        for each in (chromium, *chromium.children(recursive=True)):
            with contextlib.suppress(psutil.NoSuchProcess):
                assert each.rlimit(psutil.RLIMIT_CORE) == (0, 0)
        assert int(Path(f"/proc/{chromium.pid}/coredump_filter").read_text(), 16) == 0
        chromium.send_signal(signal.SIGABRT)
        with pytest.raises(BrowserExitedError):
            await page.evaluate("new Promise(() => {})")
    assert [*tmp_path.rglob("*.dmp"), *tmp_path.glob("core*")] == []
