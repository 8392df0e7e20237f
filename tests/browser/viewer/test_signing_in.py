"""What a person needs to finish a sign-in. Their browser is a Chromium of its own, as in life."""

import base64
import signal

import anyio
import httpx

from sketerm_async import expect, start_browser
from tests.browser.stream.test_streams import until
from tests.browser.viewer.test_viewer import CANVAS, says, shows
from tests.cli.running import started
from tests.engine.policy.test_rejections import StandIn
from tests.loopback import Response

AT = "style='position: absolute; left: 10px; top: {}px; width: 200px; height: 30px'"
FIRST, SECOND = (20, 25), (20, 75)
LOCAL = "navigator.clipboard.readText()"


async def holds(page, condition):
    """Not by `evaluate`, which would claim a dialog of the person's for itself."""
    await page.wait_for(title=condition)


async def test_a_popup_that_closes_itself_always_gives_back_its_opener(viewing, site):
    site.add(
        "/popup", '<body style=background:blue onclick="opener.document.title++; self.close()">'
    )
    html = "<title>0</title><body style=background:red onclick=\"self.open('/popup')\">"
    async with viewing(html) as (page, person), anyio.create_task_group() as tasks:
        x, y = await person.at(200, 200)

        async def fidget():
            while True:
                for dx in range(9):
                    await person.hands.move(x + dx, y)
                    await anyio.sleep(0.01)

        tasks.start_soon(fidget)
        for count in range(1, 13):
            for colour in ((0, 0, 255), (255, 0, 0)):
                await person.click(200, 200)
                await person.sees(shows(*colour))
            await holds(page, str(count))
        tasks.cancel_scope.cancel()


async def cut_and_paste(person):
    await person.window.evaluate("navigator.clipboard.writeText('old and local')")
    await person.click(*FIRST)
    await person.hands.press("Control+a Control+x")
    await person.click(*SECOND)
    await person.hands.press("Control+v")


async def test_what_is_copied_is_what_is_pasted_and_reaches_their_clipboard(viewing):
    html = f"""<input id=a value='in the page' {AT.format(10)}><input id=b {AT.format(60)}>
    <button {AT.format(110)}
      onclick="navigator.clipboard.writeText('by the button')">Copy</button>"""
    async with viewing(html) as (page, person):
        await cut_and_paste(person)
        await until(page, "a.value + b.value == 'in the page' && !a.value")
        await person.window.wait_for_function(f"{LOCAL}.then((text) => text == 'in the page')")
        await person.click(20, 125)
        await person.window.wait_for_function(f"{LOCAL}.then((text) => text == 'by the button')")
        await person.window.evaluate("navigator.clipboard.writeText('s3cret')")
        await person.click(*FIRST)
        await person.hands.press("Control+v")
        await person.hands.type("!")
        await until(page, "a.value == 's3cret!'")
        assert await page.clipboard_text() == "by the button"


async def test_a_cut_just_as_the_viewer_opens_is_what_is_pasted(viewing, tmp_path):
    html = f"<input id=a value='in the page' {AT.format(10)}><input id=b {AT.format(60)}>"
    chromium = StandIn(tmp_path)
    # The clipboard is read through a page of its own.
    chromium.set(slow="Target.createTarget")
    async with (
        await start_browser(executable=chromium.path) as ours,
        viewing(html, ours) as (page, person),
    ):
        await cut_and_paste(person)
        await until(page, "b.value")
        assert await page.evaluate("[a.value, b.value]") == ["", "in the page"]


async def test_a_paste_is_a_real_event(viewing):
    html = f"""<input maxlength=1 {AT.format(10)} onpaste="event.preventDefault();
      document.title = event.isTrusted + event.clipboardData.getData('text')">"""
    async with viewing(html) as (page, person):
        await person.window.evaluate("navigator.clipboard.writeText('123456')")
        await person.click(*FIRST)
        await person.hands.press("Control+v")
        await holds(page, "true123456")


async def test_a_copy_that_no_gesture_led_to_stays_in_the_page(viewing):
    async with viewing(f"<input id=a {AT.format(10)}>") as (page, person):
        await person.window.evaluate("navigator.clipboard.writeText('mine')")
        await page.evaluate("navigator.clipboard.writeText('planted')")
        await person.hands.press("Tab")
        await person.hands.type("x")
        await until(page, "a.value == 'x'")
        assert await person.window.evaluate(LOCAL) == "mine"


async def test_files_pass_both_ways(viewing, site, tmp_path):
    data = bytes(range(256)) * 8000
    site.add("/file", data, headers={"Content-Disposition": "attachment; filename=codes.bin"})
    html = (
        f"<a href=/file {AT.format(10)}>Codes</a><input id=f type=file multiple {AT.format(135)}>"
    )
    (tmp_path / "Größe.bin").write_bytes(data)
    (tmp_path / "empty").touch()
    async with viewing(html) as (page, person):
        async with person.window.expect_download() as saved:
            await person.click(*FIRST)
        assert (saved.value.path.name, saved.value.path.read_bytes()) == ("codes.bin", data)
        async with httpx.AsyncClient(trust_env=False) as client:
            assert (await client.get(saved.value.url + "x")).status_code == 404
        await person.window.locator("canvas").upload([tmp_path / "Größe.bin", tmp_path / "empty"])
        await until(page, "f.files.length == 2")
        facts = "Promise.all([...f.files].map(async (e) => [e.name, (await e.bytes()).length]))"
        assert await page.evaluate(facts) == [["Größe.bin", len(data)], ["empty", 0]]


async def test_http_sign_in_is_prompted_for_until_it_is_right(viewing):
    def locked(request):
        if request.headers.get("authorization") == "Basic " + base64.b64encode(b"ann:pw").decode():
            return "<title>In</title>"
        return Response("", 401, headers={"WWW-Authenticate": 'Basic realm="r"'})

    async with viewing(locked) as (page, person):
        for password in ("wrong", "pw"):
            await person.window.get_by_label("User name").fill("ann")
            await person.window.get_by_label("Password").fill(password)
            await person.press_button("Sign in")
        await holds(page, "In")
        await person.sees("problem.hidden && !login.open")


async def test_a_draft_is_not_lost_and_a_question_outlives_the_viewers_reload(viewing, site):
    html = f"""<input {AT.format(10)} oninput="document.title = value">
    <script>onbeforeunload = (event) => event.preventDefault()</script>"""
    async with viewing(html) as (page, person):
        await person.click(*FIRST)
        await person.hands.type("draft")
        await person.hands.press("F5")
        await person.sees(says("question", "Leave this page?"))
        await person.window.reload()
        await person.press_button("Cancel")
        await person.sees("!dialog.open")
        await person.hands.type(" a b")
        await holds(page, "draft a b")
        assert len(site.requests_to("/")) == 1


async def test_after_reload_the_keys_are_the_pages(viewing, site):
    html = (
        "<input autofocus oninput='document.title = value' onfocus=\"document.title = Date.now()\">"
    )
    async with viewing(html) as (page, person):
        await person.sees("/^\\d/.test(document.title)")
        before = await person.window.evaluate("document.title")
        await person.press_button("Reload")
        await person.sees(f"/^\\d/.test(document.title) && document.title != {before!r}")
        await person.hands.type("a b")
        await holds(page, "a b")
        assert len(site.requests_to("/")) == 2
        await person.hands.press("F6")
        await expect(person.window.get_by_label("Address")).to_be_focused()


async def test_a_load_and_its_error_are_shown_in_plain_words_and_then_cleared(viewing, site):
    slow, dead = site.gate("/slow", "<title>Slow</title>"), site.add("/dead", lambda request: None)
    async with viewing("<title>Home</title>") as (page, person):
        address = person.window.get_by_label("Address")
        await address.fill(dead)
        await address.press("Enter")
        await person.sees(says("problem", "without an answer") + " && loading.hidden")
        await person.hands.press("Alt+ArrowLeft")
        await person.sees("problem.hidden && document.title.startsWith('Home')")
        await page.evaluate("void setTimeout(() => location = '/slow')")
        await person.sees("!loading.hidden")
        slow.open()
        await person.sees("loading.hidden && document.title.startsWith('Slow')")


async def test_a_calendar_and_suggestions_are_shown(viewing):
    html = f"""<input type=date {AT.format(10)} onchange="document.title = value">
    <input list=l {AT.format(60)} oninput="document.title = value">
    <datalist id=l><option>Tallinn<option>Tartu<option>Riga</datalist>"""
    async with viewing(html) as (page, person):
        await person.click(202, 26)
        await person.window.get_by_label("Value").fill("2030-01-02")
        await holds(page, "2030-01-02")
        await person.click(*SECOND)
        await person.hands.type("ta")
        await expect(person.window.get_by_role("option")).to_have_text(["Tallinn", "Tartu"])
        await person.hands.press("ArrowDown ArrowDown Enter")
        await holds(page, "Tartu")


async def test_a_scrollbar_is_drawn_and_can_be_dragged(viewing):
    async with viewing("<div style='height: 3000px'>") as (page, person):
        thumb = person.window.locator("#bars > div")
        await thumb.drag_to("#page", target_position=(395, 295))
        await until(page, "scrollY > 2000")


async def test_a_phone_gets_a_page_that_fits_and_can_swipe_drag_and_pinch(viewing):
    html = """<input id=r type=range value=0
      style='position: fixed; top: 20px; left: 0; width: 300px'>
    <div style='height: 3000px'></div>"""
    gesture = """async (...paths) => {
      const send = (type, step) => screen_.dispatchEvent(new TouchEvent(type, {
        cancelable: true,
        touches: step > 10 ? [] : paths.map(([x, y, dx, dy], identifier) => new Touch({
          identifier, target: screen_,
          clientX: box.x + x + dx * step / 10, clientY: box.y + y + dy * step / 10 })),
      }));
      const screen_ = document.getElementById("screen"), box = screen_.getBoundingClientRect();
      for (let step = 0; step <= 11; step++) {
        send(step ? step > 10 ? "touchend" : "touchmove" : "touchstart", step);
        await new Promise(requestAnimationFrame);
      }
    }"""
    async with viewing(html, viewport=(390, 700), has_touch=True, is_mobile=True) as (page, person):
        window = person.window
        await person.sees(f"{CANVAS}.width == 390 && {CANVAS}.clientWidth == 390")
        assert (await window.get_by_label("Address").box()).width > 350
        assert min((await window.get_by_role("button", name="Back").box())[2:]) >= 44
        await window.evaluate(gesture, [10, 30, 200, 0])
        await until(page, "r.value > 50")
        await window.evaluate(gesture, [200, 500, 0, -300])
        await until(page, "scrollY > 200")
        await window.evaluate(gesture, [150, 300, -100, 0], [250, 300, 100, 0])
        await person.sees(f"{CANVAS}.clientWidth > 1000")


async def test_view_hands_over_a_question_on_load_a_late_popup_and_keeps_a_session(
    theirs, site, tmp_path
):
    site.add("/popup", "<body style=background:blue>")
    late = site.gate("/late")
    asks = "<script>if (confirm('Sure?')) fetch('/late').then(() => open('/popup'))</script>"
    url = site.add("/", asks, headers={"Set-Cookie": "session=1"})
    for is_first in (True, False):
        async with started("view", url, "--profile", tmp_path / "p") as child:
            link = await child.wait_for_stdout("http://127.0.0.1:")
            async with theirs.open_page(link) as window:
                await until(window, says("question", "Sure?"))
                if is_first:
                    await window.get_by_role("button", name="OK").click()
                    await late.reached()
                    late.open()
                    await until(window, f"{CANVAS}.width && {shows(0, 0, 255)}")
            child.send_signal(signal.SIGINT)
            await child.finished()
    assert [request.cookies for request in site.requests_to("/")] == [{}, {"session": "1"}]


async def test_a_moving_page_ends_exact(viewing):
    html = """<script>let n = 0; onclick = function step() {
      document.body.style.background = ++n < 40 ? `hsl(${n * 9} 90% 50%)` : 'rgb(1, 2, 3)';
      if (n < 40) requestAnimationFrame(step) }</script><body>"""
    async with viewing(html) as (page, person):
        await page.resize(700, 450)
        await person.sees(f"{CANVAS}.width == 700")
        await person.click(300, 200)
        await person.sees(shows(1, 2, 3))


async def test_a_reloaded_tab_pastes_their_clipboard_and_not_an_earlier_copy(viewing):
    html = f"<input id=a value='api key' {AT.format(10)}><input id=b {AT.format(60)}>"
    async with viewing(html) as (page, person):
        await person.click(*FIRST)
        await person.hands.press("Control+a Control+c")
        await person.window.wait_for_function(f"{LOCAL}.then((text) => text == 'api key')")
        await person.window.reload()
        await until(person.window, f"{CANVAS}.width")
        await person.window.evaluate("navigator.clipboard.writeText('password')")
        await person.click(*SECOND)
        await person.hands.press("Control+v")
        await until(page, "b.value")
        assert await page.evaluate("b.value") == "password"
