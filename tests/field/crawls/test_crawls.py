"""Crawls of other people's sites: a docsify manual, a built MkDocs manual, and Django's admin."""

import csv
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from sketerm_async import FetchOutcome, crawl
from tests.cli.running import sketerm
from tests.crawler.sites import on_asyncio
from tests.field.apps.servers import only, serving
from tests.field.installs import node_modules, python_bin
from tests.field.serving import INSIDE_ONLY, serve_folder

pytestmark = on_asyncio


async def results_of(urls, **options):
    async with crawl(urls, **options) as results:
        return [result async for result in results]


async def test_each_page_of_a_docsify_site_is_loaded_once(site):
    serve_folder(site, node_modules("spas") / "docsify/dist", "/lib/")
    names = ("README", "install", "usage", "faq")
    for name in names:
        links = " ".join(f"[{other}]({other}.md#part-2)" for other in names[1:])
        parts = "".join(f"\n## Part {n}\n\nOf {name}. {links}\n" for n in range(4))
        site.add(f"/{name}.md", f"# About {name}\n{parts}", content_type="text/plain")
    html = """<!doctype html><div id=app></div><script>$docsify = {name: 'Docs'}</script>
    <script src=/lib/docsify.min.js></script>"""
    results = await results_of(site.add("/", html, headers=INSIDE_ONLY), dedupe=True)
    assert sorted(result.markdown.split("\n")[0] for result in results) == sorted(
        f"# About {name}" for name in names
    )
    assert len(site.requests_to("/")) == len(names)


@pytest.fixture
def manual(tmp_path):
    """Builds the pages that it is given, and serves them as `python -m http.server` does."""

    class Quiet(SimpleHTTPRequestHandler):
        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(Quiet, directory=tmp_path / "www")
    ) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/manual/"

        def build(**pages):
            (docs := tmp_path / "docs").mkdir(exist_ok=True)
            for old in docs.iterdir():
                old.unlink()
            for name, text in pages.items():
                (docs / f"{name}.md").write_text(f"# {name.title()}\n\n{text}\n")
            theme = "theme: {name: material, font: false}"
            (tmp_path / "mkdocs.yml").write_text(f"site_name: M\nsite_url: {url}\n{theme}\n")
            command = [python_bin("manuals") / "mkdocs", "build", "-q", "-d", "www/manual"]
            subprocess.run(command, cwd=tmp_path, check=True)
            return url

        yield build
        server.shutdown()


async def test_a_rebuilt_mkdocs_manual_is_refreshed(manual, tmp_path):
    pages = {name: f"All about the {name} of a kettle. " * 12 for name in ("index", "care", "lid")}
    flags = (
        "--state",
        tmp_path / "state",
        "--refresh",
        "--sitemaps",
        "--dedupe",
        "--render",
        "auto",
    )
    flags += ("-o", tmp_path / "md")
    first = await sketerm("crawl", manual(**pages), *flags)
    assert first.stderr == "Crawled 3 pages.\n"
    pages["spout"] = pages.pop("lid").replace("lid", "spout")
    pages["care"] += "Descale it every 30 days."
    second = await sketerm("crawl", manual(**pages), *flags)
    assert "Refreshed: 1 new, 1 changed, 1 unchanged, 1 gone." in second.stderr
    texts = "".join(file.read_text() for file in (tmp_path / "md").rglob("*.md"))
    assert ("30 days" in texts, "the spout" in texts, "the lid" in texts) == (True, True, False)


async def test_the_users_of_djangos_admin_come_out_once_signed_in(browser, tmp_path):
    fields = {
        "name": "th",
        "link": {"selector": "th", "type": "url"},
        "is_staff": {"selector": ".field-is_staff img", "attribute": "alt"},
    }
    options = {"extract": {"item": "#result_list tbody tr", "fields": fields}, "render": "auto"}
    options |= {"state_path": tmp_path / "state", "output": tmp_path / "users.csv", "max_depth": 0}
    with serving("django", tmp_path) as url:
        users = f"{url}auth/user/"
        [result] = await results_of(users, policy=only(url), **options)
        assert result.outcome is FetchOutcome.SIGN_IN
        async with browser.open_page(url, ephemeral=True, policy=only(url)) as page:
            await page.get_by_label("Username").fill("root")
            await page.get_by_label("Password").fill("open-sesame")
            await page.get_by_role("button", name="Log in").click()
            cookies = await page.cookies()
        lines = (f"{c.domain}\tFALSE\t/\tFALSE\t0\t{c.name}\t{c.value}\n" for c in cookies)
        (jar := tmp_path / "cookies.txt").write_text("".join(lines))
        await results_of(users, policy=only(url), storage_state=jar, retry_failed=True, **options)
    with (tmp_path / "users.csv").open(encoding="utf-8-sig") as file:
        [row] = csv.DictReader(file)
    assert (row["name"], row["link"], row["is_staff"]) == ("root", f"{users}1/change/", "True")
