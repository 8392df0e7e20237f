"""Screenshots, polled frames and PDFs."""

import hashlib
import io
import json
import re

import pytest
from PIL import Image, ImageOps

from sketerm_async import FailedError, InvalidArgsError, NavigationError, UnavailableError
from tests.loopback import Site

RED, BLUE = (255, 0, 0), (0, 0, 255)
TALL = """<!doctype html><body style="margin:0"><div style="height:1000px;background:red"></div>
<div style="height:500px;background:blue"></div>"""


def pixels(picture):
    image = Image.open(io.BytesIO(picture.data))
    assert (image.format.lower(), image.size) == (picture.format, (picture.width, picture.height))
    return image.convert("RGB")


async def test_a_screenshot_in_each_format(any_browser, site, tmp_path):
    page = await any_browser.new_page(site.add("/", TALL), viewport=(400, 300))
    assert pixels(await page.screenshot()).getcolors() == [(400 * 300, RED)]
    for name, format in [("a.JPG", "jpeg"), ("new/b.webp", "webp"), ("c", "png")]:
        picture = await page.screenshot(tmp_path / name)
        assert (picture.format, pixels(picture).size) == (format, (400, 300))
        assert (tmp_path / name).read_bytes() == picture.data
    for bad in ({"format": "gif"}, {"quality": 50}, {"clip": (0, 0, 0, 5)}):
        with pytest.raises(InvalidArgsError):
            await page.screenshot(**bad)


async def test_the_whole_page_and_a_part_of_it(browser, site):
    page = await browser.new_page(site.add("/", TALL), viewport=(400, 300), device_scale_factor=2)
    await page.evaluate("scrollTo(0, 100)")
    whole = pixels(await page.screenshot(full_page=True))
    assert whole.size == (800, 3000)
    assert (whole.getpixel((5, 1999)), whole.getpixel((5, 2000))) == (RED, BLUE)
    part = pixels(await page.screenshot(clip=(10, 890, 50, 40)))
    assert sorted(part.getcolors()) == [(100 * 20, RED), (100 * 60, BLUE)]
    assert await page.evaluate("[scrollY, innerHeight]") == [100, 300]
    await page.evaluate("document.body.style.height = '40000px'")
    with pytest.raises(InvalidArgsError, match="800 by 80,000 pixels"):
        await page.screenshot(full_page=True)


@pytest.mark.parametrize(("scale", "format"), [(1, "png"), (2, "png"), (1, "jpeg")])
async def test_frames_of_other_origins_are_drawn_below_the_fold(browser, site, scale, format):
    site.add("/blue", "<body style=background:blue>")
    with Site() as neighbour:
        frames = [
            (site.url("/blue", host="localhost"), 900, 100),
            (site.url("/blue", host="localhost"), 100, 700),
            (neighbour.add("/", "<body style=background:blue>"), 1300, 100),
        ]
        html = "<body style=margin:0;height:2000px><p style='position:fixed;z-index:1;margin:0;"
        html += "width:100%;height:50px;background:red'></p>"
        for at, (url, top, height) in enumerate(frames):
            place = f"position:absolute;left:{at * 100}px;top:{top}px"
            html += (
                f"<iframe src={url} frameborder=0 width=80 height={height} style={place}></iframe>"
            )
        options = {"viewport": (400, 300), "device_scale_factor": scale}
        page = await browser.new_page(site.add("/", f"<!doctype html>{html}"), **options)
        picture = pixels(await page.screenshot(full_page=True, format=format))

    for at, (_, top, height) in enumerate(frames):
        column = [picture.getpixel(((at * 100 + 40) * scale, y)) for y in range(picture.height)]
        blue = [y for y, (r, _, b) in enumerate(column) if b - r > 128]
        assert blue == list(range(top * scale, (top + height) * scale))
    assert await page.evaluate("scrollY") == 0


async def test_a_frame_keeps_its_place_in_a_wide_page_from_right_to_left(browser, site):
    site.add("/blue", "<body style=background:blue>")
    html = f"""<!doctype html><html dir=rtl><body style=margin:0;width:1000px;height:900px>
    <iframe src={site.url("/blue", host="localhost")} frameborder=0 width=100 height=100
      style=position:absolute;right:200px;top:700px></iframe>
    <div style=position:absolute;right:200px;top:600px;width:100px;height:100px;background:red>"""
    page = await browser.new_page(site.add("/", html), viewport=(400, 300))
    picture = pixels(await page.screenshot(full_page=True))
    assert ImageOps.invert(picture).getbbox() == (700, 600, 800, 800)


async def test_the_plain_wire_has_only_the_viewport(plain_browser):
    page = await plain_browser.new_page()
    with pytest.raises(UnavailableError):
        await page.screenshot(full_page=True)


async def test_polling_gives_a_frame_only_when_it_differs(any_browser, site):
    page = await any_browser.new_page(site.add("/", TALL), viewport=(400, 300))
    frame = await page.poll_frame(format="png", timeout=30)
    while pixels(frame).getcolors() != [(400 * 300, RED)]:
        frame = await page.poll_frame(since=frame.serial, format="png", timeout=30)
    assert await page.poll_frame(since=frame.serial, timeout=0.2) is None
    await page.evaluate("scrollTo(0, 1100)")
    frame = await page.poll_frame(since=frame.serial, max_width=200, timeout=30)
    assert (pixels(frame).size, frame.viewport) == ((200, 150), (400, 300))
    assert pixels(frame).getpixel((9, 9))[2] > 250


async def test_a_pdf_follows_the_css_page_size_or_the_paper(any_browser, site, tmp_path):
    async def points(**options):
        saved = await page.pdf(tmp_path / "out" / "page.pdf", **options)
        data = saved.path.read_bytes()
        assert (saved.size, saved.sha256) == (len(data), hashlib.sha256(data).hexdigest())
        return [float(side) for side in re.search(rb"MediaBox \[0 0 (\S+) (\S+)\]", data).groups()]

    page = await any_browser.new_page(site.add("/", "<style>@page {size: 4in 6in}</style>Label"))
    assert await points() == [288, 432]
    assert await points(paper="A4") == pytest.approx([595, 842], abs=2)
    await page.goto(site.add("/plain", "Text"))
    assert await points(landscape=True) == [792, 612]
    await page.goto(site.add("/drop", lambda _: None))
    with pytest.raises(NavigationError):
        await points()


async def test_a_value_is_written_whole(any_browser, tmp_path):
    page = await any_browser.new_page()
    path = tmp_path / "value"
    await page.evaluate_to_file(path, "n => Array.from({length: n}, (_, i) => ({i}))", 5000)
    assert json.loads(path.read_text()) == [{"i": i} for i in range(5000)]
    saved = await page.evaluate_to_file(path, "'é\\n'")
    assert (saved.size, path.stat().st_mode & 0o777) == (3, 0o600)
    with pytest.raises(FailedError):
        await page.evaluate_to_file(path, "missing()")
    assert path.read_text() == "é\n"
