import base64
import contextlib
import dataclasses
import email
import json

import anyio
import psutil
import pytest

from sketerm_async import (
    FailedError,
    FilePayload,
    HttpCredentials,
    InvalidArgsError,
    NavigationError,
    NetworkPolicy,
    PageCrashedError,
    open_browser,
    open_pool,
)
from tests.cli.running import on_asyncio, sketerm
from tests.loopback import Response

LOGIN = "Basic " + base64.b64encode(b"ann:p@ss").decode()


def described(request):
    facts = {"method": request.method, "body": request.body.decode(), "query": request.query}
    return json.dumps({**facts, "cookies": request.cookies, "own": request.headers.get("x-own")})


def locked(request):
    if request.headers.get("authorization") == LOGIN:
        return "<title>In</title>In"
    return Response("No", 401, headers={"WWW-Authenticate": 'Basic realm="r"'})


@dataclasses.dataclass
class Seen:
    method: str
    cookies: dict[str, str]


async def test_a_request_shares_the_pages_cookies_both_ways(browser, site):
    site.add("/echo", described)
    site.add("/set", "", status=204, headers={"Set-Cookie": "b=2"})
    home = site.add("/", "home", headers={"Set-Cookie": "a=1; HttpOnly; SameSite=Strict"})
    page = await browser.new_page(home, ephemeral=True, base_url=home, headers={"X-Own": "yes"})
    assert (await page.request.put("/set")).status == 204
    assert await page.evaluate("document.cookie") == "b=2"
    answer = await page.request.post("/echo", json={"é": 1}, params={"q": "a b"})
    assert answer.json() == {
        "method": "POST",
        "body": '{"é":1}',
        "query": {"q": "a b"},
        "cookies": {"a": "1", "b": "2"},
        "own": "yes",
    }
    assert answer.json(into=Seen) == Seen("POST", {"a": "1", "b": "2"})
    assert (page.url, await browser.pages()) == (home, [page])


async def test_redirects_statuses_and_bytes(browser, site):
    final = site.add("/echo", described)
    async with browser.open_context() as context:
        for status, method, body in ((303, "GET", ""), (307, "POST", "a=1")):
            answer = await context.request.post(site.redirect("/r", final, status), form={"a": 1})
            assert (answer.url, answer.json()["method"], answer.json()["body"]) == (
                final,
                method,
                body,
            )
        data, attached = bytes(range(256)), {"Content-Disposition": "attachment"}
        assert (await context.request.get(site.add("/file", data, headers=attached))).body == data
        latin = site.add("/latin", b"Gr\xf6\xdfe", content_type="text/plain; charset=latin-1")
        assert (await context.request.get(latin)).text == "Größe"
        missing = await context.request.get(site.url("/missing"))
        assert (missing.status, missing.ok) == (404, False)
        with pytest.raises(NavigationError, match="ERR_EMPTY_RESPONSE"):
            await context.request.get(site.add("/dead", lambda request: None))


async def test_the_policy_holds_on_every_hop(browser, site, other_site):
    policy = NetworkPolicy(allow_hosts=["127.0.0.1"], allow_private_addresses=True)
    forbidden = other_site.url("/", host="localhost")
    page = await browser.new_page(policy=policy)
    for url in (forbidden, site.redirect("/r", forbidden)):
        with pytest.raises(NavigationError, match="blocked by policy"):
            await page.request.get(url)
    assert other_site.requests == []


async def test_a_login_goes_to_one_origin_only(browser, site, other_site):
    ours, theirs = site.add("/", locked), other_site.add("/", locked)
    page = await browser.new_page(ours, http_credentials=("ann", "p@ss"))
    assert page.title == "In"
    assert (await page.request.get(ours)).status == 200
    assert (await page.goto(theirs)).status == 401
    assert (await page.goto(site.redirect("/away", theirs))).status == 401
    assert not any("authorization" in request.headers for request in other_site.requests)
    assert (await browser.new_page(ours)).navigation.status == 401
    wrong = await browser.new_page(ours, http_credentials={"username": "ann", "password": "no"})
    assert wrong.navigation.status == 401
    async with browser.open_context(http_credentials=("ann", "p@ss")) as context:
        statuses = [(await context.new_page(url)).navigation.status for url in (ours, theirs)]
        assert statuses == [200, 401]


async def test_a_pool_needs_the_origin_named(site):
    url = site.add("/", locked)
    with pytest.raises(InvalidArgsError, match="must name"):
        await open_pool(http_credentials=("ann", "p@ss")).__aenter__()
    async with open_pool(http_credentials=HttpCredentials("ann", "p@ss", url)) as pool:
        assert (await pool.fetch(url)).title == "In"


@on_asyncio
async def test_the_command_line_takes_a_login_from_the_environment(site):
    url = site.add("/", locked)
    env = {"SKETERM_HTTP_CREDENTIALS": url.replace("//", "//ann:p%40ss@")}
    assert "In" in (await sketerm("read", url, env=env)).stdout


async def test_multipart_is_what_a_mail_parser_reads(browser, site, tmp_path):
    (file := tmp_path / "rows.csv").write_bytes(b"a,b\r\n\xff")
    page, url = await browser.new_page(), site.add("/in", "ok")
    fields = {'tag"\n': ["é", 2], "files": [file, FilePayload("x.bin", b"\0--")]}
    await page.request.post(url, multipart=fields, params="?a=1&a=é#")
    (sent,) = site.requests_to("/in")
    head = f"Content-Type: {sent.headers['content-type']}\r\n\r\n".encode()
    parts = email.message_from_bytes(head + sent.body).get_payload()
    assert [
        (part.get_param("name", header="content-disposition"), part.get_filename())
        for part in parts
    ] == [("tag%22%0A", None), ("tag%22%0A", None), ("files", "rows.csv"), ("files", "x.bin")]
    contents = [part.get_payload(decode=True) for part in parts]
    assert contents == ["é".encode(), b"2", file.read_bytes(), b"\0--"]
    assert (parts[2].get_content_type(), sent.query) == ("text/csv", {"a": "é#"})
    with pytest.raises(InvalidArgsError, match="needs multipart="):
        await page.request.post(url, form={"file": file})
    with pytest.raises(InvalidArgsError, match="one way only"):
        await page.request.post(url, multipart={}, json=1)


async def test_redirects_are_limited(browser, site):
    url = site.redirect("/a", site.redirect("/b", site.add("/c", "end")))
    page = await browser.new_page()
    first = await page.request.get(url, max_redirects=0)
    assert (first.status, first.header("location")) == (302, site.url("/b"))
    with pytest.raises(FailedError, match="redirected more than 1 times"):
        await page.request.get(url, max_redirects=1)
    assert site.requests_to("/c") == []
    assert (await page.request.get(url, max_redirects=2)).text == "end"


async def test_a_dropped_connection_is_retried_on_request(browser, site):
    url = site.add("/", lambda _: "third" if len(site.requests_to("/")) == 3 else None)
    page = await browser.new_page(ephemeral=True)
    with pytest.raises(NavigationError):
        await page.request.get(url)
    assert (await page.request.get(url, retries=5)).text == "third"


async def test_a_login_is_sent_unasked_only_to_its_origin(browser, site, other_site):
    login = HttpCredentials("ann", "pw", site.url(), send="always")
    page = await browser.new_page(http_credentials=login)
    await page.request.get(site.redirect("/", other_site.add("/", "x")))
    await page.request.get(other_site.url())
    assert site.requests[0].headers["authorization"] == "Basic YW5uOnB3"
    assert [each.headers.get("authorization") for each in other_site.requests] == [None, None]


async def test_each_of_a_run_of_requests_gets_its_own_answer(browser, site):
    site.add("/echo", described)
    site.add("/moved", "", status=307, headers={"Location": "/echo?moved"})
    site.add("/gone", "no", status=404)
    page = await browser.new_page(home := site.add("/", "home"), ephemeral=True, base_url=home)

    async def run(name):
        for number in range(10):
            body = f"{name}{number}"
            assert json.loads((await page.request.post("/echo", body=body)).text)["body"] == body
            assert json.loads((await page.request.put("/moved", body=body)).text)["body"] == body
            assert (await page.request.get("/moved", max_redirects=0)).status == 307
            assert (await page.request.get("/gone")).status == 404

    async with anyio.create_task_group() as group:
        for name in "abc":
            group.start_soon(run, name)


async def test_a_change_between_two_requests_holds_for_the_second(browser, site):
    url, other = site.add("/echo", described), site.url("/echo", host="localhost")
    policy = NetworkPolicy(allow_hosts=["127.0.0.1", "localhost"], allow_private_addresses=True)
    page = await browser.new_page(url, ephemeral=True, policy=policy)
    for value in ("one", "two"):
        await page.set_headers({"X-Own": value})
        assert json.loads((await page.request.get(url)).text)["own"] == value
    assert (await page.request.get(other)).status == 200
    await page.policy.tighten(allow_hosts=["127.0.0.1"])
    with pytest.raises(NavigationError, match="blocked by policy"):
        await page.request.get(other)
    assert (await page.request.get(url)).status == 200
    await page.set_offline(True)
    with pytest.raises(NavigationError):
        await page.request.get(url)


async def test_a_contexts_requests_follow_its_changes_and_show_no_page(browser, site):
    url = site.add("/echo", described)
    async with browser.open_context(headers={"X-Own": "one"}) as context:
        async with anyio.create_task_group() as group:
            for _ in range(3):
                group.start_soon(context.request.get, url)
        await context.set_headers({"X-Own": "two"})
        await context.request.get(url)
        assert [each.headers["x-own"] for each in site.requests] == ["one"] * 3 + ["two"]
        assert (await context.pages(), await browser.pages()) == ([], [])
        await context.set_offline(True)
        with pytest.raises(NavigationError):
            await context.request.get(url)


async def test_each_request_of_a_context_has_a_policys_whole_budget(browser, site):
    policy = NetworkPolicy(allow_hosts=["127.0.0.1"], allow_private_addresses=True, max_requests=1)
    url = site.add("/", "ok")
    async with browser.open_context(policy=policy) as context:
        assert [(await context.request.get(url)).text for _ in range(3)] == ["ok"] * 3


async def test_a_context_keeps_no_page_once_its_requests_are_over(site):
    url = site.add("/", "ok", headers={"Set-Cookie": "a=1"})
    async with open_browser() as browser, browser.open_context() as context:
        await context.request.get(url)
        while (await browser.session.call("web_tabs")).facts["views"]:
            await anyio.sleep(0.1)
        await context.request.get(url)
    assert site.requests_to("/")[-1].headers["cookie"] == "a=1"


async def test_a_contexts_requests_go_on_after_a_crash(site):
    gate = site.gate("/held")

    async def crash():
        await gate.reached()
        for child in psutil.Process(browser.pid).children(recursive=True):
            with contextlib.suppress(psutil.Error):
                if "--type=renderer" in " ".join(child.cmdline()):
                    child.kill()

    async with open_browser() as browser, browser.open_context() as context:
        async with anyio.create_task_group() as group:
            group.start_soon(crash)
            with pytest.raises(PageCrashedError):
                await context.request.get(gate.url)
        assert (await context.request.get(site.add("/", "ok"))).text == "ok"
