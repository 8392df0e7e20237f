import pytest

from sketerm_async import ConflictError, InvalidArgsError, NetworkPolicy, open_pool
from tests.browser.hooks.sockets import echo
from tests.engine.policy.support import OPEN_SOCKET
from tests.engine.policy.test_leaks import serve

WHERE = """new Promise((r) => navigator.geolocation.getCurrentPosition(
  (p) => r([p.coords.latitude, p.coords.longitude]), (error) => r(error.code)))"""
REACHES = f"""async (url) => [
  navigator.onLine,
  await fetch('/', {{cache: 'no-store'}}).then(() => true, () => false),
  await ({OPEN_SOCKET})(url) == 'open']"""
START_REALMS = """async (elsewhere) => {
  self.blob = URL.createObjectURL(await (await fetch('/obey.js')).blob());
  self.realms = [await framed(elsewhere + '/obey'), await service(), new Worker('/obey.js'),
    new SharedWorker('/obey.js').port];
}"""
TRY_NETWORK = f"""Promise.all([
  fetch(origin, {{cache: 'no-store'}}).then(() => true, () => false),
  ({OPEN_SOCKET})('%s').then((type) => type == 'open'),
]).then((both) => event.ports[0].postMessage(both))"""
ASK_REALMS = "(code) => Promise.all(realms.map(async (each) => (await reply(each, code)).data))"
STATE = "navigator.permissions.query({name: 'geolocation'}).then((p) => p.state)"


async def test_a_place_and_its_permission_stay_with_their_page(browser, site):
    url = site.add("/", "home")
    page = await browser.new_page(url, geolocation=(59.4, 24.7), permissions=["geolocation"])
    assert await page.evaluate(WHERE) == [59.4, 24.7]
    await page.set_geolocation({"latitude": -1.5, "longitude": 2})
    assert await page.evaluate(WHERE) == [-1.5, 2]
    other = await browser.new_page(url)
    assert await other.evaluate(STATE) != "granted"
    with pytest.raises(ConflictError, match="ephemeral"):
        await other.grant_permissions(["geolocation"])
    with pytest.raises(InvalidArgsError, match="flying"):
        await browser.new_page(permissions=["flying"])
    with pytest.raises(InvalidArgsError, match="latitude"):
        await page.set_geolocation((91, 0))
    async with browser.open_context() as context:
        await context.grant_permissions(["geolocation"])
        inside = await context.new_page(url)
        assert await inside.evaluate(STATE) == "granted"
        await context.clear_permissions()
        assert await inside.evaluate(STATE) != "granted"


@pytest.mark.parametrize("guarded", [False, True])
async def test_going_offline_and_back(browser, site, other_site, guarded):
    socket = site.add("/socket", echo).replace("http", "ws")
    rules = {"allow_private_addresses": True, "allow_schemes": ["http", "ws"]}
    policy = NetworkPolicy(allow_hosts=["127.0.0.1"], **rules) if guarded else None
    page = await browser.new_page(site.add("/", "home"), policy=policy)
    await page.set_offline()
    assert await page.evaluate(REACHES, socket) == [False] * 3
    await page.set_offline(False)
    assert await page.evaluate(REACHES, socket) == [True] * 3
    other_site.add("/socket", echo)
    elsewhere = other_site.url("/socket", host="localhost").replace("http", "ws")
    assert (await page.evaluate(REACHES, elsewhere))[2] is not guarded
    opened = await browser.new_page(site.url("/"), offline=True)
    assert opened.navigation.error == "net::ERR_INTERNET_DISCONNECTED"


async def test_frames_and_workers_go_offline_with_their_page(browser, site, other_site):
    for each in (site, other_site):
        serve(each, None)
    socket = site.add("/socket", echo).replace("http", "ws")
    page, other = [await browser.new_page(each.url()) for each in (site, other_site)]
    await other.evaluate("void (self.realms = [new SharedWorker('/obey.js').port])")
    await page.evaluate(START_REALMS, site.url("", host="localhost"))

    async def reached(page):
        return await page.evaluate(ASK_REALMS, TRY_NETWORK % socket)

    assert (await reached(page), await reached(other)) == ([[True, True]] * 4, [[True, True]])
    await page.set_offline()
    await page.evaluate("void realms.push(new SharedWorker(blob).port)")
    assert (await reached(page), await reached(other)) == ([[False, False]] * 5, [[True, True]])
    await page.set_offline(False)
    assert await reached(page) == [[True, True]] * 5


async def test_a_phone_is_small_and_is_touched(browser, site):
    html = """<meta name=viewport content="width=device-width"><div style="height: 2000px"></div>
    <button ontouchend="this.textContent += ' touched'"
      onclick="this.textContent += ' clicked'">Go"""
    page = await browser.new_page(site.add("/", html), device="iphone 15")
    facts = "[innerWidth, devicePixelRatio, matchMedia('(pointer: coarse)').matches]"
    assert await page.evaluate(facts) == [393, 3, True]
    assert "iPhone" in site.requests_to("/")[0].headers["user-agent"]
    await page.get_by_role("button").tap()
    await page.get_by_text("Go touched clicked").wait_for()
    # With no viewport tag a phone shows the page zoomed out.
    await page.goto(site.add("/wide", html.partition(">")[2]))
    await page.get_by_role("button").tap()
    await page.get_by_text("Go touched clicked").wait_for()
    desktop = await browser.new_page(site.url("/"))
    with pytest.raises(ConflictError, match="has_touch"):
        await desktop.get_by_role("button").tap()


async def test_relative_addresses_start_from_the_base(browser, site):
    site.add("/app/a", "<title>A</title>")
    site.add("/b", "<title>B</title>")
    page = await browser.new_page("a", base_url=site.url("/app/"))
    assert page.title == "A"
    await page.set_headers({"X-Late": "1"})
    await page.goto("/b")
    assert (page.title, site.requests_to("/b")[0].headers["x-late"]) == ("B", "1")
    async with open_pool(base_url=site.url("/app/")) as pool:
        assert (await pool.fetch("a")).title == "A"


async def test_with_scripts_off_a_page_is_still_read_and_driven(browser, site):
    script = "<script>document.title = 'ran'</script>"
    site.add("/frame", "<p id=p>Framed</p><script>p.remove()</script>")
    site.add("/next", lambda request: f"<title>{request.query['q']}</title>{script}")
    form = "<form action=/next><input name=q aria-label=Word><button>Go</button></form>"
    frame = f"<iframe src={site.url('/frame', host='localhost')}></iframe>"
    url = site.add(
        "/", f"<title>Off</title>{script}<noscript><h1>No scripts</h1></noscript>{form}{frame}"
    )
    page = await browser.new_page(url, javascript=False, wait_until="settled")
    assert (page.title, await page.evaluate("1 + 1")) == ("Off", 2)
    assert await page.get_by_text("Framed").is_visible()
    assert "No scripts" in (await page.snapshot()).text
    assert "No scripts" in (await page.read()).markdown
    await page.wait_for(state="idle")
    await page.screenshot(full_page=True)
    await page.get_by_label("Word").fill("tea")
    await page.get_by_role("button").click()
    assert page.title == "tea"


async def test_csp_service_workers_and_contrast(browser, site):
    policy = {"Content-Security-Policy": "script-src 'none'"}
    url = site.add("/", "<script>self.ran = true</script>", headers=policy)
    ask = """[!!self.ran, !('serviceWorker' in navigator),
      ...['forced-colors: active', 'prefers-contrast: more']
        .map((q) => matchMedia(`(${q})`).matches)]"""
    page = await browser.new_page(
        url, bypass_csp=True, service_workers=False, forced_colors="active", contrast="more"
    )
    assert await page.evaluate(ask) == [True] * 4
    assert await (await browser.new_page(url)).evaluate(ask) == [False] * 4


async def test_a_load_takes_a_referer(browser, site):
    page = await browser.new_page()
    await page.goto(site.add("/", "x"), referer="https://example.com/a?b")
    assert site.requests[0].headers["referer"] == "https://example.com/a?b"
