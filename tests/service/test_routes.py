"""What each route gives for a good request."""

import base64
import hashlib
import io
import json
import time

import jsonschema
import mmh3
import pytest
import zstandard
from PIL import Image
from prometheus_client.parser import text_string_to_metric_families

from tests.loopback import Response
from tests.service.support import failure

TALL = '<body style="margin:0"><div style="height:3000px;background:linear-gradient(red,blue)">'


def hashes(text):
    data = text.encode()
    return {
        "md5": hashlib.md5(data).hexdigest(),
        "mmh3": mmh3.hash(data, 0, signed=True),
        "sha256": hashlib.sha256(data).hexdigest(),
    }


async def test_a_snapshot_has_every_key_and_no_other(server, site):
    page = """<title>T</title><p id=p></p><script>p.textContent = "é" + 6 * 7;
        console.log("quiet"); console.warn("quiet"); console.error("loud"); missing()</script>"""
    final = site.add("/final", page, headers=[("X-Twice", "1"), ("X-Twice", "2")])
    url = site.redirect("/start", final)
    reply = await server.post("/fetch", url=url)
    assert reply.headers["content-type"] == "application/json"
    snapshot = reply.json()
    html, elapsed, pairs = snapshot["html"], snapshot["elapsed_s"], snapshot["headers"]["pairs"]
    loud, thrown = snapshot["console_messages"]
    raw = "\r\n".join(f"{name}: {value}" for name, value in pairs)
    assert ">é42<" in html
    assert elapsed > 0
    assert [value for name, value in pairs if name == "X-Twice"] == ["1", "2"]
    assert loud == {
        "type": "error",
        "text": "loud",
        "timestamp": pytest.approx(time.time(), abs=600),
    }
    assert "missing is not defined" in thrown["text"]
    assert snapshot == {
        "onyxweb_snapshot": 1,
        "html": html,
        "final_url": final,
        "status_code": 200,
        "elapsed_s": elapsed,
        "post_load_results": [],
        "console_messages": [loud, thrown],
        "errors": ["loud", thrown["text"]],
        "metadata": {
            "status_code": 200,
            "status_text": "OK",
            "mime_type": "text/html",
            "protocol": "http/1.1",
            "remote_ip": "127.0.0.1",
            "remote_port": site.port,
            "content_length": len(html.encode()),
            "body_hashes": hashes(html),
            "request_url": url,
            "request_method": "GET",
            "redirect_chain": [{"url": url, "status": 302, "remote_ip": "127.0.0.1"}],
            "cert_info": None,
            "final_url": final,
            "elapsed_s": elapsed,
        },
        "headers": {"pairs": pairs, "raw": raw, "hashes": hashes(raw)},
        "anti_bot": None,
    }


@pytest.mark.parametrize(("status", "body"), [(404, "<h1>Gone</h1>"), (500, "")])
async def test_a_pages_own_error_is_a_200(server, site, status, body):
    snapshot = await server.fetch(site.add("/broken", body, status=status))
    assert snapshot["status_code"] == status
    assert body in snapshot["html"]
    assert "chrome-error" not in snapshot["final_url"]


async def test_nothing_passes_from_one_request_to_the_next(server, site):
    page = """<script>document.write(`[${document.cookie}|${localStorage.a}|${sessionStorage.a}]`);
        localStorage.a = sessionStorage.a = 1</script>"""
    url = site.add("/state", page, headers={"Set-Cookie": "a=1; HttpOnly"})
    pages = [await server.fetch(url, headers={"X-Once": "1"}), await server.fetch(url)]
    pages += [line["snapshot"] for line in await server.batch([url, url])]
    assert all("[|undefined|undefined]" in page["html"] for page in pages)
    assert not any(request.cookies for request in site.requests_to("/state"))
    assert sum("x-once" in request.headers for request in site.requests_to("/state")) == 1


async def test_headers_reach_the_site(server, site):
    headers = {"Referer": "http://localhost/from?here", "User-Agent": "mine", "X-Key": "k"}
    await server.fetch(site.add("/echo", "ok"), headers=headers)
    seen = site.requests_to("/echo")[-1].headers
    assert {name: seen[name.lower()] for name in headers} == headers


async def test_wait_ms_lets_a_late_script_run(server, site):
    page = "<body onload=\"setTimeout(() => document.body.append('la' + 'te'), 200)\">"
    assert "late" in (await server.fetch(site.add("/late", page), wait_ms=700))["html"]


async def test_a_page_that_moves_on_during_the_pause_gives_the_new_one(server, site):
    final = site.add("/second", "<h1>Second</h1>", status=404)
    page = "<body onload=\"setTimeout(() => location = '/second', 50)\">"
    snapshot = await server.fetch(site.add("/first", page), wait_ms=700)
    assert (snapshot["final_url"], snapshot["status_code"]) == (final, 404)


async def test_wait_until_and_timeout_ms(server, site):
    site.gate("/never.png")
    url = site.add("/unfinished", "<h1>Early</h1><img src=/never.png>")
    assert "Early" in (await server.fetch(url, wait_until="domcontentloaded"))["html"]
    assert await server.failure(url=url, timeout_ms=300) == (504, "navigation_timeout")


async def test_block_urls(server, site):
    site.add("/ads/a.js", "document.title = 'ad'", content_type="text/javascript")
    site.add("/b.js", "", content_type="text/javascript")
    url = site.add("/with-ads", "<script src=/ads/a.js></script><script src=/b.js></script>")
    await server.fetch(url, block_urls=["", " ", "*://*:*/ads/*"])
    assert (len(site.requests_to("/ads/a.js")), len(site.requests_to("/b.js"))) == (0, 1)


@pytest.mark.parametrize(
    ("fields", "kind", "size"),
    [
        ({"quality": 5}, "png", (1200, 800)),
        ({"format": "jpeg", "quality": 0, "viewport": [1, 4096]}, "jpeg", (1, 4096)),
        ({"format": "webp", "viewport": [300, 200], "full_page": True}, "webp", (300, 3000)),
    ],
)
async def test_screenshot(server, site, fields, kind, size):
    reply = await server.post("/screenshot", url=site.add("/tall", TALL), **fields)
    image = Image.open(io.BytesIO(reply.content))
    assert reply.headers["content-type"] == f"image/{kind}"
    assert (image.format.lower(), image.size) == (kind, size)


async def test_fetch_all_takes_both_from_one_visit(server, site):
    url, sizes = site.add("/both", TALL + "Some words"), []
    for quality in (1, 100):
        reply = (await server.post("/fetch_all", url=url, format="jpeg", quality=quality)).json()
        assert reply.keys() == {"snapshot", "image", "format"}
        assert (reply["format"], reply["snapshot"]["final_url"]) == ("jpeg", url)
        assert Image.open(io.BytesIO(base64.b64decode(reply["image"]))).size == (1200, 800)
        sizes.append(len(reply["image"]))
    assert sizes[0] < sizes[1]
    assert len(site.requests_to("/both")) == 2


async def test_a_batch_runs_side_by_side_and_answers_in_order(server, site):
    slow = site.gate("/slow", "slow")
    urls = [slow.url, "file:///", site.add("/dropped", lambda request: None)]
    urls.append(site.add("/quick", lambda request: slow.open() or "quick"))
    reply = await server.post("/batch", urls=urls)
    assert (reply.status_code, reply.headers["content-type"]) == (200, "application/x-ndjson")
    lines = [json.loads(line) for line in reply.text.splitlines()]
    assert [line.pop("url") for line in lines] == urls
    assert [list(line) for line in lines] == [["snapshot"], ["error"], ["error"], ["snapshot"]]
    errors = [(line["error"]["kind"], line["error"]["url"]) for line in lines[1:3]]
    assert errors == [("invalid_request", urls[1]), ("cdp", urls[2])]


@pytest.mark.parametrize("path", ["/fetch", "/fetch_all", "/batch"])
async def test_zstd(server, site, path):
    url = site.add("/packed", "<p>packed")
    body = {"engine": "shell", **({"urls": [url, url]} if path == "/batch" else {"url": url})}
    headers = {"accept-encoding": "gzip, ZSTD;q=0.1"}
    async with server.client.stream("POST", path, json=body, headers=headers) as reply:
        raw = b"".join([chunk async for chunk in reply.aiter_raw()])
    assert (reply.headers["content-encoding"], reply.headers["vary"]) == ("zstd", "Accept-Encoding")
    frame = zstandard.ZstdDecompressor().decompressobj()
    assert frame.decompress(raw).count(b"<p>packed") == len(body.get("urls", [url]))
    assert (frame.eof, frame.unused_data) == (True, b"")


@pytest.mark.parametrize("accepted", ["", "gzip, br", "*", "zstd;q=0", "zstd; q=0.0", "zstd;q=x"])
async def test_no_compression_unless_zstd_is_named(server, accepted):
    reply = await server.post("/batch", {"accept-encoding": accepted}, urls=["refused"])
    assert (reply.headers.get("content-encoding"), reply.headers["vary"]) == (
        None,
        "Accept-Encoding",
    )


async def test_nothing_else_is_compressed(server, site):
    zstd = {"accept-encoding": "zstd"}
    replies = [
        await server.post("/screenshot", zstd, url=site.url("/packed")),
        await server.post("/fetch", zstd, url="refused"),
        await server.client.get("/openapi.json", headers=zstd),
    ]
    assert not any("content-encoding" in reply.headers for reply in replies)


async def test_unknown_paths_and_methods(server):
    missing, wrong = await server.client.get("/nothing"), await server.client.get("/fetch")
    assert (missing.status_code, missing.json()) == (404, {"detail": "Not Found"})
    assert (wrong.status_code, wrong.json()) == (405, {"detail": "Method Not Allowed"})
    assert wrong.headers["allow"] == "POST"


async def test_answers_fit_the_openapi_document(server, site):
    document, url = (await server.client.get("/openapi.json")).json(), site.add("/plain", "<p>a")
    assert set(document["paths"]) == {
        *("/fetch", "/screenshot", "/fetch_all", "/batch", "/health", "/metrics"),
        *("/markdown", "/markdown_batch"),
    }

    def check(value, described):
        (content,) = described["content"].values()
        jsonschema.validate(value, {**content["schema"], "components": document["components"]})

    for path, body in [
        ("/fetch", {"url": url}),
        ("/fetch", {"url": "refused"}),
        ("/fetch_all", {"url": url}),
        ("/batch", {"urls": [url]}),
        ("/batch", {"urls": ["refused"]}),
    ]:
        reply, operation = await server.post(path, **body), document["paths"][path]["post"]
        check(body, operation["requestBody"])
        check(reply.json(), operation["responses"][str(reply.status_code)])
    check(await server.health(), document["paths"]["/health"]["get"]["responses"]["200"])


async def test_health_and_metrics_count_each_url(server, site):
    before = await server.stats()
    await server.batch([site.add("/counted", "a"), "refused", "refused"])
    assert failure(await server.post("/fetch", url=site.url(), wait_ms=-1))[0] == 400
    health = await server.health()
    stats = health.pop("stats")
    assert health == {"status": "ok", "engines": {"shell": True}}
    assert stats.keys() == {
        *("requests", "failures", "retries", "restarts"),
        *("held_pages", "held_bytes", "egress_refusals"),
    }
    assert stats["requests"] - before["requests"] == 4
    for cause, count in {"refused_url": 2, "refused_option": 1}.items():
        assert stats["failures"][cause] - before["failures"].get(cause, 0) == count
    families = text_string_to_metric_families((await server.client.get("/metrics")).text)
    samples = {(s.name, *s.labels.values()): s.value for each in families for s in each.samples}
    assert samples["sketerm_requests_total",] == stats["requests"]
    assert samples["sketerm_failures_total", "refused_url"] == stats["failures"]["refused_url"]
    assert samples["sketerm_http_responses_total", "/fetch", "400"] >= 1
    assert samples["sketerm_http_request_duration_seconds_count", "/batch"] >= 1
    assert samples["sketerm_engine_up", "shell"] == 1


CHALLENGE = "<title>Just a moment...</title><script>window._cf_chl_opt = {}; %s</script>"


def guarded(script):
    def answer(request):
        return "<h1>Inside</h1>" if request.cookies else Response(CHALLENGE % script, 403)

    return answer


async def test_an_interstitial_is_waited_out(server, site):
    script = "setTimeout(() => { document.cookie = 'ok=1'; location.reload() }, 400)"
    snapshot = await server.fetch(site.add("/passes", guarded(script)))
    assert snapshot["anti_bot"] == {"vendor": "cloudflare", "kind": "challenge", "resolved": True}
    assert (snapshot["status_code"], "Inside" in snapshot["html"]) == (200, True)


@pytest.mark.parametrize(
    ("script", "bypass", "resolved", "requests"),
    [("document.cookie = 'ok=1'", None, True, 2), ("", True, False, 2), ("", False, False, 1)],
)
async def test_an_interstitial_that_stays_is_tried_once_more(
    server, site, script, bypass, resolved, requests
):
    path = f"/stays-{bypass}"
    url = site.add(path, guarded(script))
    snapshot = await server.fetch(url, bypass_anti_bot=bypass, timeout_ms=1500)
    assert snapshot["anti_bot"]["resolved"] is resolved
    assert len(site.requests_to(path)) == requests


async def test_each_vendor_is_named(server, site):
    pages = {
        ("akamai", "block"): ("Access Denied", 403, {"Server": "AkamaiGHost"}),
        ("cloudflare", "block"): ("<h1>Sorry, you have been blocked</h1>", 403, {}),
        ("datadome", "challenge"): ("<script>dd = 'captcha-delivery.com'</script>", 403, {}),
        ("perimeterx", "challenge"): ('<div id="px-captcha"></div>', 403, {}),
        ("imperva", "block"): ("Request unsuccessful. Incapsula incident ID: 1", 200, {}),
        ("aws", "challenge"): ("<p>", 202, {"x-amzn-waf-action": "challenge"}),
        ("kasada", "challenge"): ("<script>window.KPSDK = {}</script>", 429, {}),
        ("recaptcha", "challenge"): ("<div class=g-recaptcha>Are you a robot?</div>", 200, {}),
        ("hcaptcha", "challenge"): ("<div class=h-captcha></div>", 403, {}),
        (None, "challenge"): ("Please verify you are a human", 403, {}),
        "a form": ("<form>Contact us <div class=g-recaptcha></div></form>", 200, {}),
        "an article": ("<p>It says Incapsula incident ID. " + "Words. " * 300, 200, {}),
    }
    urls = [
        site.add(f"/vendor{n}", body, status=status, headers=headers)
        for n, (body, status, headers) in enumerate(pages.values())
    ]
    found = [
        line["snapshot"]["anti_bot"] for line in await server.batch(urls, bypass_anti_bot=False)
    ]
    assert [(each["vendor"], each["kind"]) for each in found[:-2]] == list(pages)[:-2]
    assert found[-2:] == [None, None]
