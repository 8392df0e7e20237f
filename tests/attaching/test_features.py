"""Files, policies, agents and the viewer, in a browser that we did not start."""

import json
import random
import sys

import anyio
import pytest

from sketerm_async import NetworkPolicy, SketermError, UnavailableError, open_browser
from sketerm_async.agents import BrowserTools
from tests.attaching.chrome import Chrome
from tests.cli.running import on_asyncio, started
from tests.loopback import Site

DATA = random.Random(20).randbytes(5_000_000)
LINKS = """<title>Files</title><a href=/report>Report</a> <a href=/picture download=cat.png>Cat</a>
<a href=/table>Table</a> <button onclick="const a = document.createElement('a');
  a.href = window.URL.createObjectURL(new Blob(['a,b'])); a.download = 'made.csv'; a.click();
  window.URL.revokeObjectURL(a.href)">Export</button>"""
FORM = """<form method=post action=/sent enctype=multipart/form-data>
<input type=file name=f multiple onchange=form.submit()></form><input type=file webkitdirectory>"""


@pytest.fixture(scope="module")
def far(tmp_path_factory):
    """A browser that cannot see one folder of ours, and that folder."""
    hidden = tmp_path_factory.mktemp("hidden")
    hide = ["unshare", "-Urm", "sh", "-c", f'mount -t tmpfs none {hidden} && exec "$@"', "sh"]
    with Chrome(tmp_path_factory.mktemp("home"), kind="shell", prefix=hide) as chrome:
        yield chrome, hidden


@on_asyncio
@pytest.mark.parametrize("whose", ["ours", "ephemeral", "theirs"])
async def test_downloads_come_to_our_disk(attached, chrome, site, tmp_path, whose):
    site.add("/report", DATA, headers={"Content-Disposition": 'attachment; filename="q 1.bin"'})
    site.add("/picture", b"png", content_type="image/png")
    site.add("/table", "x,y", content_type="text/csv")
    if whose == "theirs":
        chrome.open(site.add("/", LINKS))
        page = (await attached.pages())[-1]
    else:
        page = await attached.new_page(site.add("/", LINKS), ephemeral=whose == "ephemeral")
    for text, name, content in [
        ("Report", "q 1.bin", DATA),
        ("Cat", "cat.png", b"png"),
        ("Table", "table.csv", b"x,y"),
        ("Export", "made.csv", b"a,b"),
    ]:
        async with page.expect_download() as pending:
            await page.get_by_text(text).click()
        assert (pending.value.path.name, pending.value.path.read_bytes()) == (name, content)
    assert (await page.download(site.url(), tmp_path / "page")).path.read_text() == LINKS
    assert whose == "theirs" or list(chrome.downloads.iterdir()) == []


@on_asyncio
async def test_uploads_reach_a_browser_that_cannot_see_the_files(far, site, tmp_path):
    chrome, hidden = far
    site.add("/sent", "<title>Sent</title>")
    async with open_browser(cdp_url=chrome.url) as browser:
        for number, folder in enumerate((hidden, tmp_path), 1):
            (folder / "big.bin").write_bytes(DATA)
            (folder / "empty.txt").touch()
            page = await browser.new_page(site.add("/", FORM))
            await page.locator("[name=f]").upload([folder / "big.bin", folder / "empty.txt"])
            body = (await site.requested("/sent", number)).body
            assert DATA in body
            assert b'filename="empty.txt"\r\nContent-Type: text/plain' in body
        await page.goto(site.url())
        with pytest.raises(SketermError, match="cannot see our disk"):
            await page.locator("[webkitdirectory]").upload(hidden)


@on_asyncio
async def test_a_policy_holds_for_frames_popups_prefetches_and_last_beacons(attached, site):
    with Site("127.0.0.2") as banned:
        rules = json.dumps({"prefetch": [{"urls": [banned.url("/prefetch")]}]})
        site.add("/frame", f"<img src={banned.url('/frame')}><img src=/seen>")
        html = f"""<script type=speculationrules>{rules}</script><img src={banned.url("/image")}>
          <iframe src={site.url("/frame", "localhost")}></iframe>
          <a href={banned.url("/popup")} target=_blank>Out</a><script>
          onpagehide = () => navigator.sendBeacon("{banned.url("/beacon")}")</script>"""
        policy = NetworkPolicy(allow_hosts=[site.host, "localhost"], allow_private_addresses=True)
        async with attached.open_page(site.add("/", html), policy=policy, ephemeral=True) as page:
            await site.requested("/seen")
            assert (await page.policy.status()).denied["sub_host"] >= 2
            await page.get_by_role("link").click()
            assert await page.evaluate("typeof open().RTCPeerConnection") == "undefined"
            assert (await page.goto(site.redirect("/away", banned.url()))).outcome == "blocked"
        await attached.new_page(banned.add("/last"))
        assert {request.path for request in banned.requests} <= {"/last", "/favicon.ico"}


@on_asyncio
async def test_a_browser_in_another_network_takes_only_a_policy_with_no_hosts(tmp_path):
    bridge = [sys.executable, "-m", "tests.attaching.container", tmp_path]
    async with await anyio.open_process(bridge, stderr=None) as container:
        url = (await container.stdout.receive()).decode()
        try:
            async with open_browser(cdp_url=url) as browser:
                with pytest.raises(UnavailableError, match="another machine"):
                    await browser.new_page(policy=NetworkPolicy.public_web(), ephemeral=True)
                anywhere = NetworkPolicy(
                    any_host=True, allow_private_addresses=True, allow_schemes=["data"]
                )
                page = await browser.new_page("data:text/html,<title>Far</title>", policy=anywhere)
                assert (page.title, len(await browser.pages())) == ("Far", 2)
        finally:
            await container.stdin.aclose()


@on_asyncio
async def test_agents_are_signed_in_and_the_viewer_shows_a_tab_of_theirs(attached, chrome, site):
    chrome.open(site.add("/", "<title>Theirs</title>", headers={"Set-Cookie": "who=ada"}))
    site.add("/me", lambda request: f"<a href=/me target=_blank>{request.cookies.get('who')}</a>")
    policy = NetworkPolicy.public_web(allow_private_hosts=[site.host])
    async with BrowserTools(attached, policy=policy) as tools:
        (browser_open,) = [each for each in tools.tools if each.__name__ == "browser_open"]
        assert '"ada"' in await browser_open(site.url("/me"))
    (theirs,) = [page for page in await attached.pages() if page.title == "Theirs"]
    async with theirs.viewer() as viewer, open_browser() as own:
        watcher = await own.new_page(viewer.url)
        await watcher.wait_for_function("document.title.includes('Theirs')")
    async with theirs.stream() as stream:
        assert (await anext(stream.frames())).width == await theirs.evaluate("innerWidth")


@on_asyncio
async def test_serve_mcp_browses_in_it(chrome, site):
    chrome.open(site.add("/", "<title>Theirs</title>", headers={"Set-Cookie": "who=bob"}))
    url = site.add("/me", lambda request: f"<h1>Hello {request.cookies.get('who')}</h1>")
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}}
    hello["clientInfo"] = {"name": "test", "version": "1"}
    opening = {"name": "browser_open", "arguments": {"url": url}}
    flags = ("--browse", "--cdp-url", chrome.url, "--allow-private", site.host)
    async with started("serve", "mcp", *flags) as server:
        for message in (
            {"id": 1, "method": "initialize", "params": hello},
            {"method": "notifications/initialized"},
            {"id": 2, "method": "tools/call", "params": opening},
        ):
            await server.process.stdin.send(
                json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n"
            )
        assert "Hello bob" in await server.wait_for_stdout('"id":2')
    assert len(chrome.tabs()) == 2
