"""The routes and the tools that give Markdown."""

import json

import anyio
import pytest

from tests.loopback import Site
from tests.reader.documents import files
from tests.service.support import UNTRUSTED, mcp_server

PAGE = """<html lang=en><title>Tides</title><meta name=author content="Ann Lee"><nav>Menu</nav>
<main><h1>Tides</h1><p>About 2<sup>3</sup> <a href=/more>metres</a>.</main>"""
LATE = """<p id=p>Loading...<script>
fetch('/data').then((r) => r.text()).then((text) => p.innerHTML = text)</script>"""


async def markdown(server, url, **fields):
    reply = await server.post("/markdown", url=url, **fields)
    assert reply.status_code == 200, reply.text
    return reply.json()


@pytest.mark.parametrize("render", ["always", "auto", "never"])
async def test_a_page_a_document_and_an_error_page(server, site, render):
    page = await markdown(server, site.add("/tides", PAGE), render=render, links=False)
    assert page["markdown"] == "# Tides\n\nAbout 2<sup>3</sup> metres.\n"
    assert (page["ok"], page["rendered"]) == (True, render == "always")
    assert (page["metadata"]["author"], page["links"]) == ("Ann Lee", [site.url("/more")])
    table = site.add("/t.csv", "a,b\n1,2\n", content_type="text/csv")
    assert "| 1 | 2 |" in (await markdown(server, table, render=render))["markdown"]
    missing = await markdown(server, site.url("/none"), render=render)
    assert (missing["ok"], missing["status_code"]) == (False, 404)


async def test_with_no_engine_named_the_shell_reads_the_page(server, site):
    # Only the full browser has this object.
    url = site.add("/which", "<p><script>document.write(!!window.chrome)</script>")
    assert (await server.client.post("/markdown", json={"url": url})).json()[
        "markdown"
    ] == "false\n"
    assert (await markdown(server, url, engine="full"))["markdown"] == "true\n"
    assert await server.failure("/markdown", url=url, engine="other") == (400, "invalid_request")


@pytest.mark.parametrize("render", ["always", "auto", "never"])
async def test_no_way_to_load_leaves_the_allowed_hosts_or_keeps_a_cookie(server, site, render):
    with Site() as other:
        url = site.redirect("/out", other.add("/", "private"))
        assert await server.failure("/markdown", url=url, render=render) == (400, "invalid_request")
        assert not other.requests
    url = site.add(f"/cookie-{render}", "<p>Text", headers={"Set-Cookie": "a=1"})
    for _ in range(2):
        await markdown(server, url, render=render)
    assert [request.cookies for request in site.requests_to(f"/cookie-{render}")] == [{}, {}]


async def test_late_content_is_waited_for_or_its_lack_is_told(server, site):
    site.add("/data", "<b>Here</b> at last")
    url = site.add("/late", LATE)
    assert "at last" in (await markdown(server, url, render="auto"))["markdown"]
    assert "at last" in (await markdown(server, url, wait_until="load", wait_for="b"))["markdown"]
    assert (await markdown(server, url, render="never"))["warnings"]
    never = {"url": url, "wait_for": "#never", "timeout_ms": 500}
    assert await server.failure("/markdown", **never) == (504, "navigation_timeout")
    for bad in ({"render": "maybe"}, {"wait_until": "commit"}, {"headers": {"Cookie": "a=1"}}):
        assert await server.failure("/markdown", url=url, **bad) == (400, "invalid_request")


async def test_a_batch_answers_in_order(server, site):
    urls = [site.add("/tides", PAGE), "ftp://x", site.add("/drop", lambda request: None)]
    reply = await server.post("/markdown_batch", urls=urls, render="never")
    first, second, third = map(json.loads, reply.content.splitlines())
    assert first["page"]["title"] == "Tides"
    assert (second["error"]["kind"], third["error"]["kind"]) == ("invalid_request", "cdp")


async def test_over_mcp_the_pieces_are_of_one_load(site):
    url = site.add("/pieces", PAGE)
    async with mcp_server(site) as server:
        lines = await server.lines("markdown", url=url, render="never", max_chars=9)
        assert lines[:5] == [
            UNTRUSTED,
            f"url: {url}",
            "status: 200",
            "title: Tides",
            "author: Ann Lee",
        ]
        assert lines[-1] == "[continues: call again with offset=9]"
        assert "\nAbout 2" in await server.text("markdown", url=url, render="never", offset=9)
        assert len(site.requests_to("/pieces")) == 1
        text = await server.text("markdown_batch", urls=[url, "ftp://x"], render="never")
        assert "# Tides" in text
        assert "== 2. ftp://x\nFAILED: " in text


async def test_a_file_that_unpacks_without_end_fails_alone(server, site):
    results = {}

    async def read(path, body):
        url = site.add(path, body, content_type="application/octet-stream")
        results[path] = await server.post("/markdown", url=url, render="never")

    async with anyio.create_task_group() as group:
        group.start_soon(read, "/huge.xlsx", files.workbook_of_one_long_text())
        group.start_soon(read, "/small.csv", b"a,b\n1,2\n")
    assert "limit of" in results["/huge.xlsx"].text
    assert "| 1 | 2 |" in results["/small.csv"].json()["markdown"]
