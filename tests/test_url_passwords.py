"""A URL's password reaches the site that asks for it, and no output."""

import base64
import logging

import msgspec
import pytest

from sketerm_async import NetworkPolicy, SketermError, crawl, open_pool
from sketerm_async._wire.credentials import without_credentials
from sketerm_async.agents import BrowserTools
from sketerm_async.testing import ScriptedSketerm
from tests.cli.running import on_asyncio, sketerm
from tests.loopback import Response
from tests.service.support import http_server, mcp_server

PASSWORD = "s3cret"
PAGE = """<title>Members</title><script src=/broken.js></script><img src=/lost>
<main><h1>Members</h1><a href=/next>Next</a> <a href=/file>File</a>
<a href=/next target=_blank>Apart</a><img src=/lost alt=Lost><iframe src=/next></iframe>
<form action=/next><button>Go</button></form></main>
<script>fetch('/next'); console.log(new Error().stack)</script>"""


@pytest.fixture
def members(site):
    """The URL of a page that asks for the login which that URL holds."""
    login = "Basic " + base64.b64encode(f"al:{PASSWORD}".encode()).decode()

    def guarded(request):
        if request.headers.get("authorization") == login:
            return PAGE
        return Response("No", 401, headers={"WWW-Authenticate": "Basic"})

    site.add("/next", "<a href=/>Back</a>")
    site.add("/broken.js", "missing()", content_type="text/javascript")
    site.add("/file", "data", headers={"Content-Disposition": "attachment"})
    site.redirect("/hop", "/")
    return site.add("/", guarded).replace("://", f"://al:{PASSWORD}@")


def assert_hidden(outputs):
    """Structs are encoded, since a repr may leave fields out."""
    texts = {
        name: f"{output!r} {output} {msgspec.json.encode(output, enc_hook=repr)}"
        for name, output in outputs.items()
    }
    at = {name: text.index(PASSWORD) for name, text in texts.items() if PASSWORD in text}
    assert {name: texts[name][max(i - 60, 0) : i + 20] for name, i in at.items()} == {}


def files_in(folder):
    return {
        str(path): path.read_bytes().decode("latin-1")
        for path in folder.rglob("*")
        if path.is_file()
    }


async def outcome(call):
    try:
        return await call
    except SketermError as error:
        return [str(error), error.details]


async def test_a_page(any_browser, members, tmp_path, caplog):
    caplog.set_level(logging.DEBUG)
    async with any_browser.open_page(f"{members}hop") as page:
        assert (page.title, page.url) == ("Members", without_credentials(members))
        outputs = {"navigation": page.navigation}
        for name in (
            "snapshot",
            "console",
            "network",
            "inspect",
            "html",
            "read",
            "links",
            "reload",
        ):
            outputs[name] = await getattr(page, name)()
        outputs["tabs"] = (await any_browser.session.call("web_tabs")).facts
        outputs["evidence"] = await page.evidence(tmp_path / "evidence")
        outputs["download"] = await outcome(page.download(f"{members}file", tmp_path / "file"))
        outputs["no download"] = await outcome(page.download(f"{members}lost", tmp_path / "lost"))
        outputs["thrown"] = await outcome(page.evaluate("fetch('/next')"))
        outputs["wait"] = await outcome(page.wait_for(url="never", timeout=0.05))
        outputs["click"] = await page.get_by_role("link", name="Next").click()
        outputs["untitled"] = [await page.goto(f"{members}next"), page.title, await page.back()]
        refused = f"http://al:{PASSWORD}@127.0.0.1:1/"
        for url in (
            f"{members}file",
            refused,
            members.removeprefix("http://"),
            f"http://a:{PASSWORD}/@b",
        ):
            name = without_credentials(url)
            outputs[name] = [await outcome(page.goto(url)), page.url, page.title]
            outputs[f"reading {name}"] = await outcome(page.html())
    assert_hidden(outputs | files_in(tmp_path) | {"log": caplog.text})


async def test_what_a_sketerm_reports():
    server, url = ScriptedSketerm(), f"https://al:{PASSWORD}@a.test/"
    async with server.connect() as browser, browser.open_page(url) as page:
        # The scripted page has its URL for a heading too, which is the page's own text.
        tree = str(await page.snapshot()).splitlines()[:2]
        outputs = {"url": page.url, "title": page.title, "load": page.navigation, "tree": tree}
        assert_hidden(outputs | {"log": await page.network()})


async def test_a_pool_a_crawl_and_the_agent_tools(browser, site, members, tmp_path, caplog):
    caplog.set_level(logging.DEBUG)
    urls = [members, f"{members}lost", f"{members}file", f"ftp://al:{PASSWORD}@a.test/"]
    async with open_pool() as pool:
        results = [await pool.fetch(url) for url in urls]
        assert results[0].title == "Members"
        outputs = {f"fetch {number}": result for number, result in enumerate(results)}
        files = {"state_path": tmp_path / "state", "output": tmp_path / "out.jsonl"}
        async with crawl(site.redirect("/away", members), pool=pool, **files) as pages:
            outputs["crawl"] = [each async for each in pages]
        assert outputs["crawl"][0].title == "Members"
    async with BrowserTools(
        browser, policy=NetworkPolicy.public_web(allow_private_hosts=["127.0.0.1"])
    ) as tools:
        outputs["open"] = await tools.open(members)
        outputs["tabs"] = await tools.tabs()
        outputs["bad"] = await tools.open(urls[-1])
        assert "Members" in outputs["open"]
    assert_hidden(outputs | files_in(tmp_path) | {"log": caplog.text})


@on_asyncio
async def test_the_service(site, members):
    hop = site.redirect("/away", members)
    async with http_server(site) as server, mcp_server(site) as model:
        outputs = {"batch": await server.batch([members, hop, f"al:{PASSWORD}@a.test"])}
        for name, url in {"given": members, "redirected": hop}.items():
            outputs[name] = (await server.post("/fetch", url=url)).text
            outputs[f"mcp {name}"] = (await model.call("fetch", url=url)).content[0].text
        outputs["mcp batch"] = await model.text("batch", urls=[members, hop])
    assert_hidden(outputs)


@on_asyncio
async def test_the_command_line(members, tmp_path):
    runs = [
        ("read", "--json", members, f"{members}lost"),
        ("read", f"http://al:{PASSWORD}@bad host/"),
        ("snapshot", members.removeprefix("http://")),
        ("screenshot", members),
        ("browse", members),
        ("crawl", members, f"ftp://al:{PASSWORD}@a.test/"),
        ("doctor", members),
    ]
    outputs = {
        f"{n} {run[0]}": vars(await sketerm(*run, cwd=tmp_path)) for n, run in enumerate(runs)
    }
    assert_hidden(outputs | {"names": [path.name for path in tmp_path.iterdir()]})


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("https://al:p@ss@a.test/x@y", "https://a.test/x@y"),
        ("HTTP://token@[::1]:80", "HTTP://[::1]:80"),
        ("view-source:http://al:p@a.test/", "view-source:http://a.test/"),
        ("http://al:p/s#s@a.test/", "http://a.test/"),
        ("al:p@a.test/", "a.test/"),
        *[
            (kept, kept)
            for kept in (
                "http://a.test?to=al@b.test",
                "http://a.test:80/@al",
                "http://[::1]/@al",
                "mailto:al@a.test",
                "data:text/html,al@a.test",
                "file:///home/al@work",
            )
        ],
    ],
)
def test_only_the_login_is_taken_from_a_url(url, shown):
    assert without_credentials(url) == shown
