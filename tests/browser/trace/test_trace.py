import base64
import os

import anyio
import pytest

from sketerm_async import NetworkPolicy, expect
from sketerm_async.agents import BrowserTools, Secret

ATTACK = "<img src=/leak onerror=document.title=1></pre><script>document.title=1</script>"
FORM = """<title>Sign in</title><form action=/in><label>User <input name=u></label>
<label>Password <input name=w type=password></label><button>Go</button></form>"""


async def opened(browser, path, step):
    """The trace in a real browser, showing the step with that name."""
    viewer = await browser.new_page(path.as_uri())
    await viewer.get_by_role("link", name=step).last.click()
    return viewer, viewer.locator("section").filter(visible=True)


async def test_a_failed_block_leaves_a_page_that_tells_its_story(browser, site, tmp_path):
    site.add("/in", "<h1>Welcome</h1><script>console.error('oops', location.href)</script>")
    page, path = await browser.new_page(), tmp_path / "deep/run.html"

    async def run():
        async with page.trace(path):
            await page.goto(site.add("/", FORM))
            await page.get_by_label("User").fill("ann")
            await page.get_by_label("Password").fill("hunter 2&")
            await page.get_by_role("button").click()
            await page.evaluate("(text) => console.log(document.body.textContent = text)", ATTACK)
            await expect(page.locator("body")).to_have_text("Bye", timeout=0.05)

    with pytest.raises(AssertionError):
        await run()
    assert "hunter" not in path.read_text()
    asked = len(site.requests)
    viewer, panel = await opened(browser, path, "click")
    names = await viewer.locator("nav b").texts()
    assert names == ["goto", "fill", "fill", "click", "evaluate", "to_have_text", "the failure"]
    await expect(panel).to_contain_text('await page.get_by_role("button").click()')
    await expect(panel).to_contain_text("test_trace.py:")
    await expect(panel).to_contain_text("error: oops")
    await expect(panel).to_contain_text(f"200 GET {site.url('/in')}?u=ann&w=••••")
    widths = "(panel) => [...panel.querySelectorAll('img')].map((img) => img.naturalWidth)"
    assert await panel.evaluate(widths) == [1280, 1280]
    await panel.get_by_text("Tree").last.click()
    await expect(panel).to_contain_text('heading "Welcome"')
    await viewer.get_by_role("link", name="to_have_text").click()
    await expect(panel).to_contain_text("Expected: 'Bye'")
    await expect(panel).to_contain_text("<img src=/leak")
    assert 'fill("ann")' in await viewer.evaluate("document.body.textContent")
    assert (viewer.title, len(site.requests)) == ("run", asked)


async def test_it_is_written_when_cancelled_and_changes_no_delta(browser, site, tmp_path):
    page = await browser.new_page(
        site.add("/", "<p>a</p><p>b</p><p>c</p><button onclick=remove()>Go")
    )
    await page.snapshot()
    with anyio.CancelScope() as scope:
        async with page.trace(tmp_path / "run.html"):
            await page.click("button")
            scope.cancel()
            await page.locator("nav").wait_for()
    assert "It was cancelled" in (tmp_path / "run.html").read_text()
    assert "Go" in (await page.snapshot(delta=True)).text
    async with page.trace(tmp_path / "fine.html", only_on_failure=True):
        await page.reload()
    assert not (tmp_path / "fine.html").exists()


async def test_actions_keep_their_order(browser, tmp_path):
    page = await browser.new_page()
    async with page.trace(tmp_path / "run.html"), anyio.create_task_group() as tasks:
        for number in range(3):
            tasks.start_soon(page.evaluate, "(n) => void (document.title += n)", number)
            await anyio.wait_all_tasks_blocked()
        assert await page.locator("title").count() == 1
        assert page.title == "012"


async def test_its_size_is_bounded(browser, tmp_path):
    page, path = await browser.new_page(), tmp_path / "run.html"
    async with page.trace(path, max_bytes=200_000):
        for _ in range(8):
            noise = base64.b64encode(os.urandom(600)).decode()
            await page.set_content(f"<p style='word-break: break-all'>{noise}")
    assert 20_000 < path.stat().st_size <= 200_000
    assert "Left out for size" in path.read_text()


async def test_an_agents_run_shows_its_tools_and_no_secret(browser, site, tmp_path):
    url = site.add("/", "<input aria-label=Key oninput='console.log(value)'>")
    policy = NetworkPolicy.public_web(allow_private_hosts=[f"127.0.0.1:{site.port}"])
    secrets, path = {"key": Secret("sk-live-123", hosts=["127.0.0.1"])}, tmp_path / "run.html"
    async with browser.trace(path), BrowserTools(browser, policy=policy, secrets=secrets) as tools:
        await tools.open(url)
        (page,) = await browser.pages()
        await page.fill("input", "sk-live-123")
    text = path.read_text()
    assert ("sk-live" in text, "<b>open</b>" in text) == (False, True)
    assert "No picture: a secret was showing" in text


async def test_it_opens_on_the_failure_with_the_page_as_it_was(browser, site, tmp_path):
    path, late = tmp_path / "run.html", site.gate("/late", status=500)
    site.gate("/never")
    site.add("/popup", "<button onclick=self.close()>Done</button>")
    html = """<input aria-label=Code oninput="value = value.toUpperCase()"><h1>Basket</h1>
    <button onclick="fetch('/late'), fetch('/never'), window.open('/popup')">Pay</button>"""

    async def run():
        async with browser.trace(path), browser.open_page(site.add("/", html)) as page:
            with pytest.raises(TimeoutError):
                await page.click("nav", timeout=0.05)
            (popup,) = (await page.click("button")).popups
            await popup.click("button")
            async with page.events("response") as responses:
                late.open()
                await anext(responses)
            await page.get_by_label("Code").fill("spring sale")
            await expect(page.get_by_label("Code")).to_have_value("spring sale", timeout=0.05)

    with pytest.raises(AssertionError):
        await run()
    viewer = await browser.new_page(path.as_uri(), viewport=(390, 700))
    panel, steps = viewer.locator("section").filter(visible=True), viewer.locator("nav a")
    await expect(viewer.locator("[aria-current]")).to_contain_text(". to_have_value")
    await expect(panel).to_contain_text("Expected: 'spring sale'")
    assert 'heading "Basket"' in await panel.evaluate("(panel) => panel.textContent")
    assert await viewer.evaluate("document.documentElement.scrollWidth") == 390
    await panel.get_by_role("button", name="At the failure").click()
    assert (await viewer.locator("dialog img").box()).width >= 1280
    await viewer.press("Escape ArrowUp")
    await expect(viewer.locator("[aria-current]")).to_contain_text(". fill")

    missed, paid, closed = await steps.filter(has_text=" click").texts()
    assert missed.endswith("failed")
    assert "failed request" in paid
    assert ("popup 2" in closed, "failed" in closed) == (True, False)
    await steps.filter(has_text="failed request").click()
    await expect(panel).to_contain_text(f"500 GET {late.url}")
    await expect(panel).to_contain_text(f"GET {site.url('/never')} (no answer)")


async def test_trees_outlast_pictures_and_a_handler_may_use_its_page(browser, tmp_path):
    page, path = await browser.new_page(), tmp_path / "run.html"
    async with (
        page.trace(path, max_bytes=100_000),
        page.expose_function("h1", page.locator("h1").text),
    ):
        for number in range(8):
            await page.set_content(f"<h1>Step {number}</h1><p>{os.urandom(600).hex()}")
        assert await page.evaluate("h1()") == "Step 7"
    text = path.read_text()
    assert ("pictures." in text, "heading &quot;Step 0" in text) == (True, True)
