"""The tree lists whatever a person could act on or read, and hints tell such things apart."""

import io

import pytest
from PIL import Image

from sketerm_async import UnavailableError

BOX = "display:inline-block;width:20px;height:20px"
PIXEL = """<svg xmlns="http://www.w3.org/2000/svg" width="100" height="100">
<rect width="100" height="100" fill="red"/></svg>"""


@pytest.fixture
def show(browser, site):
    site.add("/trash.svg", PIXEL, content_type="image/svg+xml")
    start = "<!doctype html><body style=margin:0><script>const log = []</script>"
    return lambda html: browser.new_page(site.add("/", start + html))


def lines(snapshot):
    return [str(node).partition(" ")[2] for node in snapshot][1:]


async def test_targets_with_no_role_are_listed_and_told_apart(show):
    page = await show(
        f"""<div id=app style="font-size:0"><span id=swatch style="{BOX};background:olive"></span>
        <i class="icon icon-trash w-4" style="{BOX};background:url(/trash.svg)"></i></div>
        <span tabindex=0>Stop</span><p draggable=true style="margin:0">Card</p>
        <svg width=100 height=100 style="position:absolute;left:0;top:100px">
        <circle cx=50 cy=50 r=10 fill=#2040e0 /></svg>
        <div style="cursor:pointer"><button>Once</button></div>
        <x-button role=button><template shadowrootmode=open><button><slot></slot></button>
        </template>Inner</x-button>
        <script>for (const el of document.querySelectorAll("#app, #app *, circle"))
          el.addEventListener("click", () => log.push(el.localName))</script>"""
    )
    snapshot = await page.snapshot(hints=True)

    assert [line for line in lines(snapshot) if "Card" not in line] == [
        "text (clickable) <swatch, olive, at 10,10>",
        "text (clickable) <icon icon-trash, trash.svg, at 30,10>",
        'text "Stop" (focusable)',
        "image <at 50,150 100x100>",
        "shape (clickable) <circle, blue #2040e0, at 50,150 20x20>",
        'button "Once"',
        'button "Inner"',
    ]
    assert snapshot.find("Card").states == ("draggable",)
    await page.click(snapshot.find(role="shape"))
    assert await page.evaluate("log") == ["circle"]
    assert "<" not in (await page.snapshot()).text


async def test_hints_say_what_role_and_name_leave_out(show, other_site):
    page = await show(
        f"""<a href="/a?b=1">Here</a><a href="//ann:pw@{other_site.url()[7:]}">Away</a>
        <input type=email aria-label=Mail><input type=date aria-label=Day>
        <table role=grid aria-rowcount=1000><tr><th aria-sort=descending>Price</table>
        <div style="height:30px;overflow:auto"><p style="height:90px">Long</div>"""
    )
    snapshot = await page.snapshot(hints=True)

    assert [snapshot.find(name).hint for name in ("Here", "Away", "Mail", "Day")] == [
        "to /a?b=1", f"to {other_site.url()}", "email", "date"
    ]  # fmt: skip
    assert snapshot.find(role="grid").hint == "1000 rows"
    assert snapshot.find("Price").states == ("descending",)
    assert [node.hint for node in snapshot if "scrollable" in node.states] == ["more below"]
    assert "<to /a?b=1>" in (await page.snapshot(hints=True, interactive=True, max_chars=500)).text


async def test_a_place_inside_a_frame_is_one_of_the_window(show):
    inner = f"<body style=margin:0><div onclick=1 style='{BOX};display:block'></div>"
    page = await show(f'<iframe style="border:0;margin:100px" srcdoc="{inner}"></iframe>')

    assert lines(await page.snapshot(hints=True))[-1] == "text (clickable) <at 110,110>"


async def test_hints_need_the_engine(plain_browser):
    with pytest.raises(UnavailableError):
        await (await plain_browser.new_page()).snapshot(hints=True)


async def test_the_controls_only_view_keeps_labels_and_whole_messages(show):
    page = await show(
        """<ul><li>The user “<a href=/u>ann</a>” was added.</ul><p>Prose.</p>
        <table><tr><td>Year<td><input></table><input type=checkbox> Keep me"""
    )
    names = [node.name for node in await page.snapshot(interactive=True)]

    assert "The user “ ann ” was added." in names
    assert {"Year", "Keep me"} <= set(names)
    assert "Prose." not in names


async def test_preformatted_text_keeps_its_lines(show):
    code = "def f():\n    return 1\n\n  [9] button"
    page = await show(
        f"""<pre><code>{code.replace("return", "<b>return</b>")}\n</code></pre>
        <p style="white-space:pre-wrap">one\n  two</p><p>three\n  four</p>"""
    )
    snapshot = await page.snapshot()

    assert [node.name for node in snapshot][1:] == [code, "one\n  two", "three four"]
    assert snapshot.text.count("\n") == 5
    assert await page.expand(snapshot.find("def f(): return")) == code


async def test_a_hidden_element_says_so(show):
    page = await show("<p hidden>A</p><div style=visibility:hidden><button>B</button></div>")

    for selector in ("p", "div", "button"):
        (node,) = await page.locator(selector).snapshot()
        assert node.states == ("hidden",)


async def test_closed_shadow_roots_are_reached_and_stay_closed_to_the_page(show):
    page = await show(
        f"""{"<div>" * 120}<p id=host>Slotted</p><p id=late></p><script>
        const fill = (el, html) => (el.attachShadow({{mode: "closed"}}).innerHTML = html);
        fill(host, "<label>Code <input></label><button onclick=log.push(1)><slot></slot></button>")
        </script>"""
    )
    await page.get_by_label("Code").fill("42")
    await page.get_by_role("button", name="Slotted").click()
    await page.evaluate("fill(late, '<a href=#late>Late</a>')")
    await page.get_by_role("link", name="Late").click()

    assert (await page.snapshot()).find("Code").value == "42"
    assert await page.evaluate("[log, host.shadowRoot, location.hash]") == [[1], None, "#late"]


async def test_the_areas_of_an_image_map_are_links(show):
    page = await show(
        """<div style="height:2000px"></div><img src=/trash.svg usemap=#m alt=Map><map name=m>
        <area shape=circle coords=20,20,10 href=#round alt=Round>
        <area shape=poly coords="50,0 99,0 99,99 90,99 90,9 50,9" href=#corner alt=Corner></map>"""
    )
    snapshot = await page.snapshot()

    assert lines(snapshot) == ['image "Map"', 'link "Round"', 'link "Corner"']
    assert (await page.click(snapshot.find("Round"))).url.endswith("#round")
    assert (await page.get_by_role("link", name="Corner").click()).url.endswith("#corner")


async def test_a_full_page_picture_has_the_images_that_were_put_off(show):
    page = await show(
        """<style>img { display: block; width: 100px; height: 100px; margin-top: 4900px }</style>
        <img loading=lazy src=/trash.svg?1><img loading=lazy src=/trash.svg?2><img id=scripted>
        <script>new IntersectionObserver(([seen]) => {
          if (seen.isIntersecting) scripted.src = "/trash.svg?3" }).observe(scripted)</script>"""
    )
    picture = Image.open(io.BytesIO((await page.screenshot(full_page=True)).data)).convert("RGB")

    assert [picture.getpixel((50, y)) for y in (4950, 9950, 14950)] == [(255, 0, 0)] * 3
    assert await page.evaluate("[scrollY, document.images[0].loading]") == [0, "lazy"]
