"""A Chromium that rejects a command which safety rests on, or is too old, opens nothing."""

import json
import sys
from pathlib import Path

import pytest

from sketerm_async import (
    NetworkPolicy,
    Proxy,
    SketermError,
    UnavailableError,
    open_browser,
)
from sketerm_async._engine.chromium.discovery import find_chromium
from tests.cli.running import on_asyncio, sketerm
from tests.engine.policy.support import only

pytestmark = on_asyncio

SOCKET_RULES = "Network.emulateNetworkConditionsByRule"
BREAKPOINT = "Debugger.setInstrumentationBreakpoint"
REMOVAL = "Page.addScriptToEvaluateOnNewDocument"


class StandIn:
    def __init__(self, folder):
        real, self._rules = find_chromium("shell", None), folder / "rules.json"
        relay = Path(__file__).with_name("rejecting_chromium.py")
        self.path = folder / real.name
        self.path.write_text(
            f'#!/bin/sh\nexec {sys.executable} -IS {relay} {self._rules} {real} "$@"\n'
        )
        self.path.chmod(0o755)
        self.set()

    def set(self, **rules):
        draft = self._rules.with_suffix(".draft")
        draft.write_text(json.dumps(rules))
        draft.replace(self._rules)


@pytest.fixture
def stand_in(tmp_path):
    return StandIn(tmp_path)


@pytest.mark.parametrize(
    ("where", "methods"),
    [
        ("browser", ["Target.setAutoAttach", "Browser.setDownloadBehavior", "Fetch.enable"]),
        ("page", ["Target.setAutoAttach", "Page.enable", "Network.enable", REMOVAL, SOCKET_RULES]),
        ("page", ["Network.setBypassServiceWorker", "Runtime.evaluate", "Debugger.enable"]),
        ("page", [BREAKPOINT]),
    ],
)
async def test_each_rejected_command_fails_the_open(stand_in, site, where, methods):
    async with open_browser(executable=stand_in.path) as browser:
        for method in methods:
            stand_in.set(method=method, types=[where])
            # A profile has a Chromium of its own, which has yet to be sent anything.
            identity = {"profile": "rejected"} if where == "browser" else {}
            with pytest.raises(UnavailableError, match=method):
                await browser.new_page(site.add("/"), policy=only(site), **identity)
            assert (await browser.pages(), site.requests) == ([], [])
        stand_in.set()
        assert (await browser.new_page(site.url(), policy=only(site))).navigation.ok


async def test_a_route_and_untrusted_mode_rest_on_commands_too(stand_in, site):
    async with open_browser(executable=stand_in.path) as browser:
        stand_in.set(method=REMOVAL)
        with pytest.raises(UnavailableError, match=REMOVAL):
            await browser.new_page(site.add("/"), route=Proxy(site.url()))
        stand_in.set(method="Browser.grantPermissions")
        with pytest.raises(UnavailableError, match=r"grantPermissions|network namespace"):
            await browser.new_page(site.url(), policy=only(site, untrusted=True))
        assert site.requests == []


async def test_a_frame_popup_or_worker_that_cannot_be_held_never_runs(stand_in, site, other_site):
    leak = f"new WebSocket('ws://127.0.0.1:{other_site.port}/'); fetch('/ran')"
    site.add("/leak", f"<script>{leak}</script>")
    site.add("/leak.js", leak, content_type="text/javascript")
    starts = {
        "iframe": f"document.body.innerHTML = '<iframe src={site.url('/leak', 'localhost')}>'",
        "popup": "open('/leak')",
        "worker": "new Worker('/leak.js')",
        "service_worker": "navigator.serviceWorker.register('/leak.js')",
    }
    cases = [(kind, SOCKET_RULES) for kind in starts]
    cases += [("iframe", REMOVAL), ("worker", BREAKPOINT), ("service_worker", "Network.enable")]
    cases += [("browser", "Target.attachToTarget")]
    # A frame of another site has a process of its own, and so is set up by itself.
    hosts = [f"{host}:{site.port}" for host in (site.host, "localhost")]
    policy = NetworkPolicy(allow_hosts=hosts, allow_private_addresses=True)
    async with open_browser(executable=stand_in.path) as browser:
        for kind, method in cases:
            stand_in.set(method=method, types=[kind])
            page = await browser.new_page(site.add("/"), policy=policy, ephemeral=True)
            start = starts.get(kind, starts["service_worker"])
            with pytest.raises(SketermError, match=method):
                await page.evaluate(f"{start}; new Promise(() => {{}})")
            assert await browser.pages() == []
    assert (site.requests_to("/ran"), other_site.requests) == ([], [])


async def test_a_tightening_that_is_rejected_closes_the_page(stand_in, site):
    async with open_browser(executable=stand_in.path) as browser:
        page = await browser.new_page(site.add("/"), policy=only(site))
        stand_in.set(method=SOCKET_RULES)
        with pytest.raises(UnavailableError, match=SOCKET_RULES):
            await page.policy.tighten(block_types=["websocket"])
        assert await browser.pages() == []


async def test_an_old_chromium_refuses_only_what_it_lacks(stand_in, site):
    stand_in.set(product="HeadlessChrome/142.0.1.2", method=SOCKET_RULES)
    async with open_browser(executable=stand_in.path) as browser:
        with pytest.raises(UnavailableError, match="policy needs Chromium 149"):
            await browser.new_page(site.add("/"), policy=only(site))
        with pytest.raises(UnavailableError, match="block_urls needs Chromium 143"):
            await browser.new_page(site.url(), block_urls=["*://ads.test/*"])
        assert site.requests == []
        assert (await browser.new_page(site.url())).navigation.ok


@pytest.mark.parametrize(
    ("rules", "problem"),
    [
        ({"product": "HeadlessChrome/148.0.1.2"}, "too old for a network policy"),
        ({"method": SOCKET_RULES}, SOCKET_RULES),
    ],
)
async def test_doctor_is_not_content_with_either(stand_in, rules, problem):
    stand_in.set(**rules)
    done = await sketerm("doctor", "--json", env={"SKETERM_CHROMIUM": stand_in.path})
    (finding,) = [each for each in done.json_lines if each["name"] == "Version"]
    assert (done.status, finding["state"]) == (1, "problem")
    assert problem in finding["detail"]


CHURN = """async elsewhere => {
  const pause = ms => new Promise(done => setTimeout(done, ms));
  const add = (tag, more) =>
    document.body.appendChild(Object.assign(document.createElement(tag), more));
  await CSS.paintWorklet.addModule("/idle.js");
  await new AudioContext().audioWorklet.addModule("/idle.js");
  add("iframe", {src: "/file.pdf"});
  for (const ms of [0, 1, 2, 4, 8, 16, 32, 64]) {
    const worker = new Worker("/idle.js"), frame = add("iframe", {src: elsewhere});
    const popup = open(elsewhere), service = navigator.serviceWorker.register("/idle.js");
    await pause(ms);
    worker.terminate(), frame.src = "/", popup.close();
    await pause(ms);
    frame.remove(), await (await service).unregister();
  }
  return "alive";
}"""


@pytest.mark.parametrize("kind", ["shell", "full"])
async def test_a_target_that_goes_away_or_knows_few_commands_is_no_rejection(site, tmp_path, kind):
    site.add("/idle.js", "", content_type="text/javascript")
    policy = NetworkPolicy(allow_hosts=["127.0.0.1", "localhost"], allow_private_addresses=True)
    async with open_browser(chromium=kind) as browser:
        page = await browser.new_page(site.add("/", "<p>Hello"), policy=policy)
        await page.pdf(pdf := tmp_path / "file.pdf")
        site.add("/file.pdf", pdf.read_bytes(), content_type="application/pdf")
        assert await page.evaluate(CHURN, site.url(host="localhost")) == "alive"
