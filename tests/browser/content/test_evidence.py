"""Evidence bundles."""

import hashlib
import json
from datetime import UTC, datetime

import anyio
import pytest

from sketerm_async import InvalidArgsError, NetworkPolicy
from sketerm_async.testing import ScriptedSketerm


async def test_a_bundle_has_every_part_in_order(any_browser, site, tmp_path):
    body = f"<title>Bill</title><h1>Total 5</h1><img src={site.url('/spy', 'localhost')}>"
    policy = NetworkPolicy(allow_private_addresses=True, max_requests=9)
    page = await any_browser.new_page(site.add("/", body), policy=policy)
    evidence = await page.evidence(tmp_path / "case")
    files = {path.name: path.read_bytes() for path in (tmp_path / "case").iterdir()}
    manifest = json.loads(files.pop("evidence.json"))
    assert list(manifest) == [
        *("format_version", "final_url", "title", "captured_at", "document", "revision"),
        *("screenshot", "snapshot", "article", "network", "policy", "console"),
    ]
    assert (manifest["format_version"], manifest["title"]) == (1, "Bill")
    assert manifest["captured_at"].endswith("Z")
    assert datetime.fromisoformat(manifest["captured_at"]) <= datetime.now(UTC)
    assert manifest["screenshot"]["sha256"] == hashlib.sha256(files["screenshot.png"]).hexdigest()
    assert files[manifest["snapshot"]].decode() == evidence.snapshot.text
    assert b"# Total 5" in files[manifest["article"]]
    assert manifest["network"]["blocked"] == 1
    assert manifest["network"]["requests"][1] == {
        "seq": 2,
        "blocked": True,
        "type": "image",
        "method": "GET",
        "url": site.url("/spy", "localhost"),
        "reason": "sub_host",
    }
    assert manifest["policy"]["denied"] == {"sub_host": 1}
    assert manifest["policy"]["policy"]["max_requests"] == 9
    assert "max_bytes" not in manifest["policy"]["policy"]


async def test_parts_are_chosen_and_a_failed_load_is_recorded(any_browser, site, tmp_path):
    site.add("/drop", lambda _: None)
    page = await any_browser.new_page(site.url("/drop").replace("//", "//ann:hunter2@"))
    await page.evidence(tmp_path, parts=["article", "network", "policy"])
    (path,) = tmp_path.iterdir()
    manifest = json.loads(path.read_text())
    assert list(manifest)[4:] == ["network", "missing"]
    assert "ERR_EMPTY_RESPONSE" in manifest["missing"]["article"]
    assert "hunter2" not in path.read_text()
    with pytest.raises(InvalidArgsError):
        await page.evidence(parts="article")


async def test_a_page_that_changes_once_is_taken_again():
    server = ScriptedSketerm()
    async with server.connect() as browser, browser.open_page("https://shop.test/") as page:
        held = server.stall("web_screenshot")

        async def move_on():
            await held.wait()
            server.tabs[page.handle].set_html("<title>Gone</title><h1>Sold out</h1>")
            held.release()

        async with anyio.create_task_group() as tasks:
            tasks.start_soon(move_on)
            evidence = await page.evidence()
    assert (evidence.title, evidence.unsteady) == ("Gone", ())
    assert "Sold out" in evidence.snapshot.text
    assert len(server.calls_to("web_screenshot")) == 2


async def test_a_page_that_never_rests_is_said_to_be_unsteady(any_browser, site, tmp_path):
    ticking = """<h1>0</h1><script>const {port1, port2} = new MessageChannel(); let n = 0;
    port1.onmessage = () => { document.body.firstChild.textContent = ++n; port2.postMessage(0) };
    port2.postMessage(0)</script>"""
    page = await any_browser.new_page(site.add("/", ticking))
    evidence = await page.evidence(tmp_path, parts=["screenshot", "snapshot"])
    assert evidence.unsteady == ("screenshot", "snapshot")
    assert json.loads((tmp_path / "evidence.json").read_bytes())["unsteady"] == [*evidence.unsteady]


async def test_a_screenshot_that_would_show_a_secret_is_left_out(browser, site, tmp_path):
    secret = "zq9x-w7vk-4471"
    url = site.add("/", '<label>Password <input type="password"></label><p></p>')
    async with browser.open_page(url, http_credentials=("ann", secret)) as page:
        await page.get_by_label("Password").fill(secret)
        assert (await page.evidence(tmp_path)).screenshot is not None

        await page.evaluate(f"document.querySelector('p').textContent = '{secret}'")
        evidence = await page.evidence(tmp_path)
        assert evidence.screenshot is None
        assert evidence.missing == {"screenshot": "a secret was showing"}
        assert evidence.snapshot is not None
        assert not (tmp_path / "screenshot.png").exists()
        assert "screenshot" not in json.loads((tmp_path / "evidence.json").read_text())

        await page.evaluate("document.querySelector('p').remove()")
        assert (await page.evidence()).screenshot is not None
        await page.evaluate("document.querySelector('input').type = 'text'")
        assert (await page.evidence()).screenshot is None


@pytest.mark.parametrize("verb", ["fill", "type"])
async def test_a_password_that_a_form_sent_in_the_url_is_left_out(browser, site, tmp_path, verb):
    site.add("/in", lambda request: f"<h1>Welcome</h1><p>You gave {request.query['f2']}")
    url = site.add("/", "<form action=/in><input name=f2 type=password><button>Go</button>")
    async with browser.open_page(url) as page:
        await getattr(page.locator("input"), verb)("purple heron")
        await page.get_by_role("button").click()
        evidence = await page.evidence(tmp_path)

    assert evidence.missing == {"screenshot": "a secret was showing"}
    saved = "".join(path.read_text() for path in tmp_path.iterdir())
    assert "You gave REDACTED" in saved
    assert "heron" not in saved
