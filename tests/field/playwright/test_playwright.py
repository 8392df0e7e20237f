"""The installed Playwright: its methods against our manual, HAR files both ways, and what its
selectors and aria snapshots make of other people's pages.
"""

import json
import random
import re
import subprocess
from pathlib import Path

import pytest

import sketerm_async
from sketerm_async._engine.chromium.discovery import find_chromium
from tests.field.installs import python_bin
from tests.field.serving import serve_folder

MANUAL = (Path(__file__).parents[3] / "docs/playwright.md").read_text()
APP = """<title>Größe</title><link rel=stylesheet href=/s.css><script>self.done = Promise.all([
  fetch('/data', {method: 'POST', body: 'a'}).then((r) => r.text()),
  fetch('/data', {method: 'POST', body: 'b'}).then((r) => r.text()),
  fetch('/bytes').then((r) => r.bytes()).then((b) => b.join()),
  getComputedStyle(document.documentElement).color, document.title])</script>"""
RESULT = ["A", "B", "0,255,128", "rgb(1, 2, 3)", "Größe"]

SELECTORS = [
    "text=the",
    'text="Next"',
    "p >> text=file",
    'li:has-text("a") >> a >> nth=2',
    "code:visible",
    'div:has(> p:has-text("in")) > :not(:visible)',
    ':text("use")',
    ':text-is("Next")',
    ":nth-match(a, 5)",
    "role=link[name=/the/i]",
    "role=heading[level=2]",
    "*css=li >> code",
    'ul >> :scope > li:has-text("e")',
    ':is(h1, h2, h3):has-text("a")',
    "code >> ..",
    'td:has-text("1") + td',
]
PLACES = "(found) => found.map((el) => [...document.querySelectorAll('*')].indexOf(el))"


def playwright(*args):
    command = [python_bin("playwright") / "python", Path(__file__).with_name("theirs.py"), *args]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def rows(section):
    text = MANUAL.partition(f"\n## {section}\n")[2].partition("\n## ")[0]
    return re.findall(r"^\| (`.*?) \| (.+) \|$", text, re.MULTILINE)


def test_every_method_has_its_counterpart_or_a_reason():
    listed = {
        name
        for theirs, _ in rows("Calls") + rows("Not here")
        for name in re.findall(r"`(?:await )?(\w+)[`(.]", theirs)
    }
    missing = {cls: sorted(set(names) - listed) for cls, names in playwright("names").items()}
    assert missing == {"Page": [], "Locator": [], "BrowserContext": []}


def test_every_counterpart_exists():
    owners = [getattr(sketerm_async, name) for name in sketerm_async.__all__]
    known = {name for owner in owners for name in dir(owner)} | {*sketerm_async.__all__, "sleep"}
    named = set()
    for theirs, ours in rows("Calls"):
        same = re.findall(r"`(\w+)`", theirs) if ours.startswith("The same") else ()
        named |= {*same, *re.findall(r"[`. ](\w+)\(", ours)}
    assert named - known == set()


@pytest.fixture
def app(site):
    site.add("/s.css", "html { color: rgb(1, 2, 3) }", content_type="text/css")
    site.add("/data", lambda request: request.body.decode().upper())
    site.add("/bytes", b"\0\xff\x80", content_type="application/octet-stream")
    return site.redirect("/start", site.add("/", APP))


@pytest.mark.parametrize("name", ["a.har", "a.zip"])
async def test_we_replay_what_it_recorded(browser, site, app, tmp_path, name):
    assert playwright("record", find_chromium("shell", None), app, tmp_path / name) == RESULT
    asked = len(site.requests)
    page = await browser.new_page(app, replay_har=tmp_path / name)
    assert (await page.evaluate("done"), len(site.requests)) == (RESULT, asked)


@pytest.mark.parametrize(
    ("name", "bodies"), [("a.har", None), ("a.har", "attach"), ("a.zip", None)]
)
async def test_it_replays_what_we_recorded(browser, site, app, tmp_path, name, bodies):
    async with browser.open_page() as page, page.record_har(tmp_path / name, bodies=bodies):
        await page.goto(app)
        assert await page.evaluate("done") == RESULT
    asked = len(site.requests)
    assert playwright("replay", find_chromium("shell", None), app, tmp_path / name) == RESULT
    assert len(site.requests) == asked


async def test_a_state_with_indexed_db_passes_both_ways(browser, site, tmp_path):
    script = """async (fill) => {
      const done = (request) => new Promise((r) => request.onsuccess = () => r(request.result));
      const opening = indexedDB.open('app', 2);
      opening.onupgradeneeded = () => opening.result.createObjectStore('s').createIndex('n', 'n');
      const store = (await done(opening)).transaction('s', 'readwrite').objectStore('s');
      const value = {n: 1, when: new Date(5), big: 7n, bytes: new Uint8Array([255]), gaps: [NaN]};
      value.map = new Map([[{}, new Set([value.gaps])]]);
      if (fill) store.put(value, new Date(1)), sessionStorage.a = localStorage.a = 'é';
      const [{when, big, bytes, gaps, map}] = await done(store.index('n').getAll(1));
      const shared = [...map.values()][0].has(gaps);
      return [+when, typeof big, bytes[0], isNaN(gaps[0]), shared, localStorage.a];
    }"""
    url, ours, theirs = site.add("/", "x"), tmp_path / "ours.json", tmp_path / "theirs.json"
    async with browser.open_page(url, ephemeral=True) as page:
        expected = await page.evaluate(script, True)
        assert expected == [5, "bigint", 255, True, True, "é"]
        await page.storage_state(ours, indexed_db=True, session_storage=True)
    assert playwright("state", find_chromium("shell", None), url, script, ours, theirs) == expected
    async with browser.open_page(url, ephemeral=True, storage_state=theirs) as page:
        assert await page.evaluate(script) == expected


async def test_selectors_and_aria_snapshots_agree_on_the_debian_handbook(browser, site):
    folder = Path("/usr/share/doc/debian-handbook/html/en-US")
    names = sorted(path.name for path in folder.glob("*.html") if path.stat().st_size < 40_000)
    base = serve_folder(site, folder)
    urls = [base + name for name in random.Random(1).sample(names, 12)]
    theirs = playwright(
        "survey", find_chromium("shell", None), json.dumps(SELECTORS), PLACES, *urls
    )
    page = await browser.new_page(viewport=(1280, 720))
    for url, (matches, snapshot) in zip(urls, theirs, strict=True):
        await page.goto(url)
        assert {s: await page.locator(s).evaluate_all(PLACES) for s in SELECTORS} == matches, url
        assert await page.locator("body").aria_snapshot() == snapshot, url
        await sketerm_async.expect(page).to_match_aria_snapshot(snapshot)
