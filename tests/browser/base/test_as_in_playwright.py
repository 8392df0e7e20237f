"""What a script that was written for Playwright takes for granted."""

import io
import json

import pypdfium2
import pytest
from PIL import Image

from sketerm_async import InvalidArgsError

BLUE = (0, 0, 255)


@pytest.fixture
def show(browser, site):
    return lambda html, **options: browser.new_page(site.add("/", html), **options)


async def test_a_page_s_headers_join_its_context_s(browser, site):
    url = site.add("/", "x")
    async with browser.open_context(headers={"X-Team": "blue", "X-Step": "0"}) as context:
        page = await context.new_page(url, headers={"x-step": "1"})
        await page.set_headers({"X-Own": "2"})
        await page.reload()
        await context.set_headers({"X-Team": "red"})
        await page.reload()
    sent = [
        [r.headers.get(f"x-{n}") for n in ("team", "step", "own")] for r in site.requests_to("/")
    ]
    assert sent == [["blue", "1", None], ["blue", "0", "2"], ["red", None, "2"]]


async def test_a_navigation_has_the_mocked_headers(browser, site):
    async def answer(request):
        await request.fulfill(response=await request.fetch(), headers={"X-Edition": "mock"})

    async with browser.open_page() as page, page.intercept("**/", answer):
        load = await page.goto(site.add("/", "x", headers={"X-Edition": "server"}))
    assert load.header("x-edition") == "mock"


async def test_a_window_is_a_value_and_a_ring_is_no_argument(show, other_site):
    page = await show("x")
    async with page.expect_popup() as popup:
        assert (await page.evaluate("(url) => open(url)", other_site.add("/", "y")))[
            "__kind"
        ] == "opaque"
    assert popup.value.url == other_site.url()
    ring = {}
    ring["next"] = ring
    with pytest.raises(InvalidArgsError, match="holds itself"):
        await page.evaluate("(a) => 1", ring)


async def test_an_init_script_runs_in_a_blank_page_and_finds_functions(browser, site):
    async with browser.open_context() as context, context.expose_function("twice", lambda n: 2 * n):
        await context.add_init_script("window.mark = twice(7)")
        for url in (None, site.add("/", "x")):
            assert await (await context.new_page(url)).evaluate("mark") == 14


async def test_a_locator_reaches_its_own_text_and_an_empty_marker(show):
    page = await show("<ul><li>Tea<li>Milk</ul><div style=height:5000px></div><div id=more></div>")
    assert await page.get_by_role("listitem").get_by_text("Milk").count() == 1
    await page.locator("#more").scroll_into_view()
    assert await page.evaluate("scrollY") > 4000


async def test_a_position_is_inside_the_border_and_may_be_far(show):
    page = await show(
        """<div style="width:500px;height:3000px;overflow:auto"><canvas width=3000 height=3500
        style="border:10px solid" onclick="at = [event.offsetX, event.offsetY, event.shiftKey]">"""
    )
    await page.keyboard.down("Shift")
    for position in ([30, 40], [2900, 3400]):
        await page.locator("canvas").click(position=tuple(position))
        assert await page.evaluate("at") == [*position, True]


async def test_a_popup_has_the_size_that_was_asked_for_and_its_own_load(browser, site):
    slow = site.gate("/slow", "<title>Terms</title>")
    async with (
        browser.open_context(viewport=(900, 900)) as context,
        context.events("popup") as events,
    ):
        await context.new_page(
            site.add("/", "<script>open('/slow', 'w', 'width=420,height=310')</script>")
        )
        popup = (await anext(events)).popup
        slow.open()
        await popup.wait_for(state="load")
        assert await popup.evaluate("[document.title, innerWidth, innerHeight]") == [
            "Terms",
            420,
            310,
        ]


async def test_the_clock_has_the_time_origin_and_signals(show):
    page = await show("<script>signal = AbortSignal.timeout(600000)</script>")
    await page.clock.pause_at("2040-01-01T00:00Z")
    await page.reload()
    assert abs(await page.evaluate("Date.now() - performance.timeOrigin - performance.now()")) < 2
    await page.clock.fast_forward(601)
    assert await page.evaluate("signal.reason.name") == "TimeoutError"


async def test_a_storage_state_brings_its_databases(show, site):
    since = {"o": [{"k": "since", "v": {"d": "2030-01-02T00:00:00.000Z"}}], "id": 1}
    records = [{"key": "me", "value": "signed in"}, {"key": "you", "valueEncoded": since}]
    database = {"name": "auth", "version": 3, "stores": [{"name": "users", "records": records}]}
    state = {"origins": [{"origin": site.url(""), "localStorage": [], "indexedDB": [database]}]}
    page = await show("x", ephemeral=True, storage_state=state)
    read = """new Promise((done) => indexedDB.open('auth', 3).onsuccess = ({target}) =>
    target.result
    .transaction('users').objectStore('users').getAll().onsuccess = (e) => done(e.target.result))"""
    me, you = await page.evaluate(read)
    assert (me, you["since"].year) == ("signed in", 2030)


async def test_a_recording_may_list_a_form_s_params(show, site, tmp_path):
    post = "(body) => fetch('/in', {method: 'POST', body: eval(body)}).then((r) => r.text())"
    site.add("/in", "found")
    async with await show("x", record_har=(har := tmp_path / "a.har")) as page:
        await page.evaluate(post, "new Uint8Array([255, 0])")
    log = json.loads(har.read_text())
    request = log["log"]["entries"][-1]["request"]
    form = "application/x-www-form-urlencoded"
    request["postData"] = {"mimeType": form, "params": [{"name": "q", "value": "a b"}]}
    har.write_text(json.dumps(log))
    page = await show("x", replay_har=har)
    assert await page.evaluate(post, "new URLSearchParams({q: 'a b'})") == "found"


@pytest.mark.parametrize(
    ("height", "box", "shown"), [(700, "", 700), (1400, "", 1400), (1200, "400px", 400)]
)
async def test_an_element_s_picture_has_nothing_else(show, height, box, shown):
    page = await show(
        f"""<body style=margin:0><header style="position:fixed;top:0;width:100%;height:80px;
        background:red"></header><div style=height:1500px></div><main style="height:{box};
        overflow:auto"><form style="height:{height}px;margin:0;background:blue"></form></main>
        <div style=height:1500px></div>"""
    )
    picture = Image.open(io.BytesIO((await page.locator("form").screenshot()).data)).convert("RGB")
    assert [picture.getpixel((9, y)) for y in range(picture.height)] == [BLUE] * shown
    assert await page.evaluate("document.getAnimations().length") == 0


async def test_a_pdf_has_the_pictures_that_a_script_loads_on_scroll(show, site, tmp_path):
    Image.new("RGB", (50, 50), BLUE).save(png := io.BytesIO(), "PNG")
    site.add("/b.png", png.getvalue(), content_type="image/png")
    page = await show(
        """<div style=height:3000px></div><img id=late data-src=/b.png width=99 height=99><script>
        new IntersectionObserver(([e]) => e.isIntersecting && (late.src = '/b.png')).observe(late)
        </script>"""
    )
    sheets = pypdfium2.PdfDocument((await page.pdf(tmp_path / "a.pdf")).path)
    pictures = [sheet.render(scale=0.3).to_pil().convert("RGB") for sheet in sheets]
    assert BLUE in {colour for each in pictures for _, colour in each.getcolors(10**6)}
