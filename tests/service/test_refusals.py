"""Requests that give no page. Every address here is a listener that the test started."""

import gzip
import ipaddress

import pytest

from tests.service.support import failure, http_server

MALFORMED, REFUSED = (422, "invalid_request"), (400, "invalid_request")


@pytest.mark.parametrize(
    "body", [b"", b"[]", b'"text"', b"{", b"{}", b"\xff", b'{"url": "\\ud83d"}', b"[" * 100_000]
)
async def test_a_body_that_is_no_request(server, body):
    headers = {"content-type": "application/json"}
    reply = await server.client.post("/fetch", content=body, headers=headers)
    assert (failure(reply), reply.json()["error"]["url"]) == (MALFORMED, None)


async def test_the_body_must_be_sent_as_json(server):
    for kind, expected in {
        "text/plain": MALFORMED,
        "Application/JSON; charset=utf-8": REFUSED,
    }.items():
        body = '\ufeff{"url": "refused"}\r\n'
        reply = await server.client.post("/fetch", content=body, headers={"content-type": kind})
        assert failure(reply) == expected


async def test_a_body_past_the_limit(server):
    assert await server.failure(url="x" * 2**20) == (413, "too_large")


@pytest.mark.parametrize(
    ("path", "fields"),
    [
        ("/fetch", {"unknown": 1}),
        ("/fetch", {"url": 1}),
        ("/fetch", {"wait_ms": "soon"}),
        ("/fetch", {"wait_ms": None}),
        ("/fetch", {"headers": {"a": 1}}),
        ("/fetch", {"full_page": True}),
        ("/fetch_all", {"viewport": [10, 10]}),
        ("/screenshot", {"viewport": [10]}),
        ("/screenshot", {"block_urls": []}),
        ("/batch", {}),
    ],
)
async def test_a_field_that_is_missing_unknown_or_mistyped(server, site, path, fields):
    assert await server.failure(path, **{"url": site.url(), **fields}) == MALFORMED


@pytest.mark.parametrize("name", ["scripts", "post_load_scripts", "actions"])
async def test_a_script_field_is_refused_before_anything_else(server, name):
    reply = await server.post("/fetch", unknown=1, **{name: None})
    assert (failure(reply), reply.json()["error"]["url"]) == ((400, "refused_field"), None)


@pytest.mark.parametrize(
    "fields",
    [
        {"engine": "firefox"},
        {"wait_ms": -1},
        {"wait_ms": 30_001},
        {"timeout_ms": 99},
        {"timeout_ms": 60_001},
        {"wait_until": "networkidle"},
        {"headers": {f"x-{n}": "" for n in range(21)}},
        {"headers": {"x": "y" * 8192}},
        {"headers": {"x": "a\r\nCookie: b"}},
        {"headers": {"x y": "a"}},
        *({"headers": {name: "a"}} for name in ("COOKIE", "cookie2", "Set-Cookie", "Host")),
        *({"headers": {name: "a"}} for name in ("Origin", "Content-Length", "Connection")),
        {"headers": {"Transfer-Encoding": "a"}},
        {"block_urls": ["ads"]},
        {"block_urls": [f"*://*/{n}" for n in range(51)]},
        {"format": "gif"},
        {"quality": -1},
        {"quality": 101},
        {"viewport": [0, 1]},
        {"viewport": [1, 4097]},
    ],
    ids=lambda fields: str(fields)[:40],
)
async def test_a_value_out_of_range(server, site, fields):
    path = "/screenshot" if "viewport" in fields else "/fetch_all"
    reply = await server.post(path, url=site.url("/unasked"), **fields)
    assert (failure(reply), reply.json()["error"]["url"]) == (REFUSED, site.url("/unasked"))
    assert not site.requests_to("/unasked")


async def test_the_largest_values_are_taken(server, site):
    headers = {f"x-{n:02}": "" for n in range(19)} | {"x-19": "y" * (8192 - 80)}
    patterns = [f"*://*/{n}" for n in range(50)]
    await server.fetch(
        site.add("/top", "a"), headers=headers, block_urls=patterns, timeout_ms=60_000
    )


@pytest.mark.parametrize("count", [0, 51])
async def test_a_batch_of_the_wrong_size(server, site, count):
    reply = await server.post("/batch", urls=[site.url()] * count)
    assert (failure(reply), reply.json()["error"]["url"]) == (REFUSED, None)


async def test_a_pattern_that_the_browser_rejects(server, site):
    assert await server.failure(url=site.url(), block_urls=["*://*/(["]) == (400, "invalid_config")


async def test_what_is_no_page_is_a_502_and_is_not_retried(server, site):
    attachment = {"Content-Disposition": "attachment; filename=a.bin"}
    for url in [
        site.add("/hangs-up", lambda request: None),
        site.add("/empty", status=204),
        site.add("/file", b"1", content_type="application/octet-stream", headers=attachment),
        site.redirect("/loop", "/loop"),
    ]:
        assert await server.failure(url=url) == (502, "cdp")
    assert len(site.requests_to("/empty")) == len(site.requests_to("/file")) == 1
    assert (await server.stats())["retries"] == 0


def spellings(site):
    number = int(ipaddress.ip_address(site.host))
    hosts = [site.host, "localhost", "a.localhost", "intranet.test", "unknown.test", str(number)]
    hosts += [hex(number), "0177.0.0.1", "127.1", f"[::ffff:{site.host}]", f"{site.host}."]
    return [site.url(host=host) for host in hosts]


async def test_a_url_is_refused(server, site, other_site, tmp_path):
    place = f"{site.host}:{site.port}/unasked"
    urls = ["", "text", "http://", place, f"ftp://{place}", f"view-source:http://{place}"]
    urls += [
        tmp_path.as_uri(),
        "data:,a",
        "about:blank",
        "javascript:1",
        f"http://me:hunter2@{place}",
    ]
    for url in [*urls, site.url("/" + "a" * 8192), *spellings(other_site)]:
        reply = await server.post("/fetch", url=url)
        assert failure(reply) == REFUSED, url
        assert "hunter2" not in reply.text
    assert not other_site.requests
    assert not site.requests_to("/unasked")


@pytest.mark.parametrize("host", ["127.0.0.1", "intranet.test"])
@pytest.mark.parametrize("path", ["/fetch", "/screenshot"])
async def test_a_redirect_to_a_private_address(server, site, other_site, path, host):
    before = (await server.stats())["egress_refusals"]
    url = site.redirect("/away", other_site.url(host=host))
    assert await server.failure(path, url=url) == REFUSED
    assert not other_site.requests
    assert (await server.stats())["egress_refusals"] > before


@pytest.mark.parametrize("path", ["/fetch", "/screenshot"])
async def test_a_script_that_goes_to_a_private_address(server, site, other_site, path):
    target = other_site.url(host="intranet.test")
    url = site.add("/leaves", f"<body onload=\"setTimeout(() => location = '{target}')\">")
    assert await server.failure(path, url=url, wait_ms=500) == REFUSED
    assert not other_site.requests


@pytest.mark.parametrize("host", ["127.0.0.1", "intranet.test"])
async def test_a_pages_own_requests_only_fail_to_load(server, site, other_site, host):
    target, held = other_site.url(host=host), site.gate("/held.png")
    site.add("/done", lambda request: held.open() or "")
    page = f"""<img src=/held.png><img src={target}><iframe src={target}></iframe><script>
        const socket = new WebSocket("{target.replace("http", "ws")}");
        Promise.allSettled([fetch("{target}"), new Promise(done => socket.onclose = done)])
            .then(() => fetch("/done"))</script>"""
    assert (await server.fetch(site.add("/nosy", page)))["status_code"] == 200
    assert not other_site.requests


async def test_without_the_gate_only_the_url_is_checked(site, other_site):
    async with http_server(site, EGRESS="Off") as server:
        for url in spellings(other_site):
            assert await server.failure(url=url) == REFUSED
        assert not other_site.requests
        await server.fetch(site.redirect("/open", other_site.add("/inside", "a")))
        assert other_site.requests_to("/inside")


async def test_text_is_itself_and_other_files_are_no_page(server, site):
    text = site.add("/a.txt", "Größe <b>", content_type="text/plain")
    assert (await server.fetch(text))["html"] == "Größe <b>"
    for kind in ("application/pdf", "image/png"):
        assert await server.failure(url=site.add("/file", b"1", content_type=kind)) == (502, "cdp")


async def test_a_body_that_expands_past_the_limit_is_a_413(server, site):
    packed = gzip.compress(b"<!--" + b" " * (64 << 20), 1)
    url = site.add("/bomb", packed, headers={"Content-Encoding": "gzip"})
    reply = await server.post("/fetch", url=url)
    assert (reply.status_code, "33,554,432 bytes" in reply.text) == (413, True)
