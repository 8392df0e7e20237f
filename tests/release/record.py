"""Record what a release offers and stores: `python -m tests.release.record tests/release/NAME`.

Run it with that release on the path. The tests then hold every later one to the record.
"""

import shutil
import sys
import tempfile
from pathlib import Path

import anyio

from sketerm_async import Proxy, crawl, open_browser
from tests.loopback import Response, Site
from tests.release.surface import surface

# Stored files name their origin, so it is a fixed one, reached with the site as a proxy.
HOME = "http://release.test/"
PAGES = ("", "a", "b", "c", "d")
OUTPUTS = ("pages.jsonl", "pages.csv", "pages.warc", "pages")
DATABASE = """(write) => new Promise((resolve) => {
  const opening = indexedDB.open("db");
  opening.onupgradeneeded = () => opening.result.createObjectStore("s");
  opening.onsuccess = () => {
    const work = opening.result.transaction("s", "readwrite"), store = work.objectStore("s");
    if (write) store.put(write, "k");
    const found = store.get("k");
    work.oncomplete = () => resolve(found.result);
  };
})"""


def serve(site):
    """Fill `site`, and return the route that leads to it."""
    links = "".join(f"<a href=/{name}>to {name}</a> " for name in PAGES[1:])
    for name in PAGES:
        site.add(f"/{name}", f"<title>Page {name}</title><h1>Page {name}</h1><p>Größe {links}</p>")
    site.add("/login", lambda _: Response("In", headers={"Set-Cookie": "sid=1; HttpOnly"}))
    return Proxy(site.url(""))


def crawl_into(folder, output, route, **options):
    state = folder / f"{output}.db"
    return crawl([HOME], state_path=state, output=folder / output, route=route, **options)


async def record(folder):
    folder.mkdir()
    (folder / "surface.txt").write_text("\n".join(sorted(surface())) + "\n")
    with Site() as site, tempfile.TemporaryDirectory() as scratch:
        route, profile = serve(site), Path(scratch, "profile")
        async with open_browser() as browser:
            options = {"profile_dir": profile, "keep_session_cookies": True, "route": route}
            async with browser.open_page(f"{HOME}login", **options) as page:
                await page.evaluate("localStorage.k = 'kept'")
                await page.evaluate(DATABASE, "stored")
            async with browser.open_page(HOME, route=route) as page:
                await page.evidence(folder / "evidence")
        # Not its caches and logs, which are large and name this machine's folders.
        kept = ("profile.json", "chromium/*/Local Storage/*/*", "chromium/*/IndexedDB/*/*")
        for path in (path for pattern in kept for path in profile.glob(pattern)):
            if not path.name.startswith("LO"):
                target = folder / path.relative_to(scratch)
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(path, target)
        (folder / "crawl").mkdir()
        for output in OUTPUTS:
            async with crawl_into(folder / "crawl", output, route, max_pages=2) as results:
                assert len([result async for result in results]) == 2


if __name__ == "__main__":
    anyio.run(record, Path(sys.argv[1]).absolute())
