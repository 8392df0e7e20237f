import base64
import json
import re
import zipfile

import anyio
import pytest

from sketerm_async import InvalidArgsError, IOFailedError, open_browser
from sketerm_async._wire.secrets.redaction import Redactor, redact_url
from tests.browser.hooks.sockets import echo
from tests.engine.policy.support import OPEN_SOCKET
from tests.loopback import Response

APP = """<title>Größe</title><img id=i src=/dot.gif><script>
const post = (body) => fetch('/login', {method: 'POST', body: JSON.stringify(body)})
  .then((r) => r.json());
self.done = (async () => [
  await fetch('/count').then((r) => r.text()), await fetch('/count').then((r) => r.text()),
  (await post({user: 'a', password: 'hunter' + 2})).user,
  (await post({user: 'b', password: 'x'})).user,
  await i.decode().then(() => i.naturalWidth), document.title])()</script>"""
DOT = base64.b64decode("R0lGODlhAQABAIAAAP///wAAACH5BAEAAAAALAAAAAABAAEAAAICRAEAOw==")
RESULT = ["1", "2", "a", "b", 1, "Größe"]


def app(site):
    site.add("/dot.gif", DOT, content_type="image/gif")
    site.add("/count", lambda request: str(len(site.requests_to("/count"))))

    def login(request):
        body = json.dumps({"user": json.loads(request.body)["user"], "access_token": "t0ken"})
        return Response(body, content_type="application/json")

    site.add("/login", login)
    latin = {
        "content_type": "text/html; charset=windows-1252",
        "headers": {"Set-Cookie": "s=c00kie"},
    }
    return site.redirect("/start", site.add("/", APP.encode("cp1252"), **latin))


def bodies_in(har):
    entries = json.loads(har.read_text())["log"]["entries"]
    parts = [entry["response"]["content"] for entry in entries]
    parts += [entry["request"].get("postData", {}) for entry in entries]
    return [
        base64.b64decode(part["text"])
        if part.keys() & {"encoding", "_encoding"}
        else part["text"].encode()
        for part in parts
        if "text" in part
    ]


async def test_a_recording_replays_with_no_network_and_holds_no_credentials(
    browser, site, tmp_path
):
    url, har = app(site) + "?api_key=k3y", tmp_path / "a.har"
    async with browser.open_page(url, record_har=har, headers={"X-Mine": "h3ader"}) as page:
        assert await page.evaluate("done") == RESULT
    text = har.read_text()
    assert json.loads(text)["log"]["version"] == "1.2"
    first, second = (entry["response"] for entry in json.loads(text)["log"]["entries"][:2])
    assert (bool(first["redirectURL"]), second["redirectURL"]) == (True, "")
    assert second["content"]["mimeType"] == "text/html; charset=windows-1252"
    text += repr(bodies_in(har))
    assert [word for word in ("hunter2", "t0ken", "c00kie", "k3y", "h3ader") if word in text] == []

    socket, asked = site.add("/socket", echo).replace("http", "ws"), len(site.requests)
    async with browser.open_page(url, replay_har=har) as page:
        assert await page.evaluate("done") == RESULT
        assert await page.evaluate("fetch('/new').catch(() => 'failed')") == "failed"
        assert await page.evaluate(OPEN_SOCKET, socket) == "error"
        assert (await page.request.get(url)).status == 200
        async with page.intercept("**/count", lambda request: request.fulfill(body="mine")):
            assert await page.evaluate("fetch('/count').then((r) => r.text())") == "mine"
    assert len(site.requests) == asked


@pytest.mark.parametrize("source", ["site", "mock"])
async def test_bodies_in_any_character_set_lose_their_credentials_and_nothing_else(
    browser, site, tmp_path, source
):
    answers = [
        ('{"name": "Größe", "token": "t0ken"}', "cp1252", "application/json; charset=latin1"),
        ('{"name": "表", "token": "t0ken"}', "shift_jis", "application/json; charset=Shift_JIS"),
        ('{"name": "é", "token": "t0ken"}', "utf-16-le", "application/json; charset=utf-16le"),
        ('{"token": "t0ken"}', "utf-8-sig", "text/plain"),
        (')]}\'\n{"token": "t0ken"}', "utf-8", "Application/JSON"),
        ("café", "utf-8", "text/plain"),
    ]
    har, served = tmp_path / "a.har", {}
    for number, (text, codec, kind) in enumerate(answers):
        answer = {"body": text.encode(codec), "content_type": kind}
        served[site.add(f"/data/{number}", answer["body"], content_type=kind)] = answer
    mocked = "**/data/*" if source == "mock" else "**/nothing"
    async with (
        browser.open_page(site.add("/"), record_har=har) as page,
        page.intercept(mocked, lambda request: request.fulfill(**served[request.url])),
    ):
        for url in served:
            await page.evaluate("url => fetch(url).then(r => r.text()).then(() => 0)", url)
    kept = [text.replace("t0ken", "REDACTED").encode(codec) for text, codec, _ in answers]
    assert bodies_in(har) == kept


async def test_a_form_in_an_old_character_set_loses_its_password_and_replays(
    browser, site, tmp_path
):
    site.add("/in", "<title>Welcome</title>")
    form = """<form method=post action=/in enctype=multipart/form-data accept-charset=latin1>
        <input name=user value=Jörg><input name=password id=p><button>Go</button></form>"""
    url, har = site.add("/", form), tmp_path / "a.har"
    for use in ("record_har", "replay_har"):
        async with browser.open_page(url, **{use: har}) as page:
            await page.fill("#p", "hunter2")
            await page.click("button")
            assert await page.evaluate("document.title") == "Welcome"
    assert len(site.requests_to("/in")) == 1
    posted = bodies_in(har)[-1]
    assert (b"J\xf6rg" in posted, b"hunter2" in posted) == (True, False)


async def test_credentials_are_kept_on_request(browser, site, tmp_path):
    options = {"record_har": tmp_path / "a.har", "record_har_credentials": True, "ephemeral": True}
    async with browser.open_page(app(site), **options) as page:
        await page.evaluate("done")
    entries = json.loads((tmp_path / "a.har").read_text())["log"]["entries"]
    login = next(entry for entry in entries if entry["request"]["method"] == "POST")
    assert "hunter2" in login["request"]["postData"]["text"]
    assert {"name": "Cookie", "value": "s=c00kie"} in login["request"]["headers"]


async def test_a_context_has_one_file_which_outlasts_a_closed_browser(site, tmp_path):
    site.add("/frame", "in a frame")
    framed = f"<iframe src={site.url('/frame', host='localhost')}></iframe>"
    async with open_browser() as browser:
        context = await browser.new_context(record_har=tmp_path / "a.har")
        await (await context.new_page(site.add("/1", framed))).aclose()
        await context.new_page(site.add("/2", "two"))
    entries = json.loads((tmp_path / "a.har").read_text())["log"]["entries"]
    assert {framed, "in a frame", "two"} <= {e["response"]["content"].get("text") for e in entries}


async def test_a_file_that_a_closing_browser_cannot_write_is_reported(site, tmp_path, caplog):
    (folder := tmp_path / "gone").mkdir()
    async with open_browser() as browser:
        await browser.new_page(site.add("/"), record_har=folder / "a.har")
        folder.rmdir()
    assert f"cannot write {folder / 'a.har'}" in caplog.text


async def test_files_as_others_save_them(browser, site, tmp_path):
    def entry(path, status=200, **content):
        headers = [
            {"name": n, "value": v} for n, v in ((":status", "200"), ("content-encoding", "br"))
        ]
        response = {
            "status": status,
            "headers": headers,
            "content": {"mimeType": "text/html", **content},
        }
        return {"request": {"method": "GET", "url": site.url(path)}, "response": response}

    entries = [
        entry("/", 0),
        entry("/", 304, text="<title>Cached</title>"),
        entry("/beside", _file="body.html"),
        entry("/lost", size=99),
    ]
    har = json.dumps({"log": {"entries": entries}}, indent=1).replace("\n", "\r\n")
    (tmp_path / "a.har").write_text(har, encoding="utf-8-sig")
    (tmp_path / "body.html").write_text("<title>Beside</title>")
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.write(tmp_path / "a.har", "har.har")
        archive.write(tmp_path / "body.html", "body.html")
    for name in ("a.har", "a.zip"):
        page = await browser.new_page(site.url("/"), replay_har=tmp_path / name)
        assert page.title == "Cached"
        await page.goto(site.url("/beside"))
        assert page.title == "Beside"
        assert not (await page.goto(site.url("/lost"))).ok
    for bad in ("[]", "{", json.dumps({"log": {"entries": [entry("/", _file="../x")]}})):
        (tmp_path / "bad.har").write_text(bad)
        with pytest.raises(InvalidArgsError, match=r"bad\.har is not a HAR file"):
            await browser.new_page(replay_har=tmp_path / "bad.har")
    with pytest.raises(IOFailedError):
        await browser.new_page(record_har=tmp_path / "missing/a.har")


async def test_a_loosely_written_file_in_a_zipped_folder(browser, site, tmp_path):
    def entry(path, status, **content):
        headers = [{"name": "Content-Type", "value": "text/html"}]
        content |= {"mimeType": None, "size": None}
        response = {"status": status, "statusText": None, "headers": headers, "content": content}
        return {"request": {"method": "get", "url": site.url(path)}, "response": response}

    entries = [
        entry("/", "200", text="PHRpdGxlPkNvZGVkPC90aXRsZT4=", encoding="BASE64"),
        entry("/beside", 200.0, _file="body.html"),
    ]
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("__MACOSX/shop/._Shop.har", b"\0\5\x16\7")
        archive.writestr("shop/Shop.HAR", json.dumps({"log": {"entries": entries}}))
        archive.writestr("shop/body.html", "<title>Beside</title>")
    async with browser.open_page(site.url("/"), replay_har=tmp_path / "a.zip") as page:
        assert page.title == "Coded"
        await page.goto(site.url("/beside"))
        assert page.title == "Beside"


async def test_a_body_with_the_wrong_charset_loses_its_credentials(browser, site, tmp_path):
    url = site.add("/me", '{"token": "t0ken"}', content_type="application/json; charset=utf-16")
    async with browser.open_page(site.add("/"), record_har=tmp_path / "a.har") as page:
        assert await page.evaluate("url => fetch(url).then(r => r.json())", url) == {
            "token": "t0ken"
        }
    assert bodies_in(tmp_path / "a.har") == [b'{"token": "REDACTED"}']


def test_redaction_goes_by_name():
    url = "https://u:p@a.test/token=1?pageToken=2&access_token=3&passenger=4#id_token=5"
    kept = "https://a.test/token=1?pageToken=2&access_token=REDACTED&passenger=4#id_token=REDACTED"
    assert redact_url(url) == kept
    form = "application/x-www-form-urlencoded"
    assert Redactor().body("user%5Bpassword%5D=a&b=c", form) == "user%5Bpassword%5D=REDACTED&b=c"
    assert (
        Redactor().body(r'{"a": {"newPassword": "x\"y"}}', "")
        == '{"a": {"newPassword": "REDACTED"}}'
    )


FETCH = "(url) => fetch(url).then((r) => r.text(), () => 'failed')"


@pytest.mark.parametrize(
    ("name", "bodies"), [("a.har", None), ("a.har", "attach"), ("a.zip", None)]
)
async def test_blocks_record_and_replay_only_some_requests(browser, site, tmp_path, name, bodies):
    for path in ("/api/a", "/api/b", "/other"):
        site.add(path, lambda request: f"{request.path} {len(site.requests_to(request.path))}")
    page, file = await browser.new_page(site.add("/", "x")), tmp_path / name

    async def answers():
        return [await page.evaluate(FETCH, path) for path in ("/api/a", "/api/b", "/other")]

    async with page.record_har(file, urls=re.compile("/API/A", re.IGNORECASE), bodies=bodies):
        assert await answers() == ["/api/a 1", "/api/b 1", "/other 1"]
    assert len(list(tmp_path.iterdir())) == 1 + (bodies == "attach")
    async with page.replay_har(file, urls="**/api/*"):
        assert await answers() == ["/api/a 1", "failed", "/other 2"]
    async with page.replay_har(file, fallback=True):
        assert await answers() == ["/api/a 1", "/api/b 2", "/other 3"]
    async with page.replay_har(file, update=True):
        assert await answers() == ["/api/a 2", "/api/b 3", "/other 4"]
    async with page.replay_har(file):
        assert await answers() == ["/api/a 2", "/api/b 3", "/other 4"]


@pytest.mark.parametrize("ending", ["cancelled", "closed"])
async def test_a_recording_is_written_however_its_block_ends(browser, site, tmp_path, ending):
    page, file = await browser.new_page(), tmp_path / "a.har"
    with anyio.CancelScope() as scope:
        async with page.record_har(file, bodies="omit"):
            await page.goto(site.add("/", "<link rel=icon href=data:,>text"))
            scope.cancel() if ending == "cancelled" else await page.aclose()
            await anyio.lowlevel.checkpoint()
    (entry,) = json.loads(file.read_text())["log"]["entries"]
    assert (entry["request"]["url"], "text" in entry["response"]["content"]) == (site.url(), False)


async def test_a_block_that_cannot_write_its_file_raises(browser, tmp_path):
    page = await browser.new_page()
    with pytest.raises(IOFailedError, match="not a regular file"):
        async with page.record_har(tmp_path / "a.har"):
            (tmp_path / "a.har").mkdir()


async def test_replay_tells_requests_apart_by_header_and_binary_body(browser, site, tmp_path):
    site.add("/in", lambda request: request.headers["x-part"] + request.body.hex())
    post = """([part, byte]) => fetch('/in', {method: 'POST', headers: {'x-part': part},
      body: new Uint8Array([255, byte])}).then((r) => r.text())"""
    calls, file = [["a", 1], ["b", 1], ["b", 2]], tmp_path / "a.har"
    for use, order in (("record_har", calls), ("replay_har", calls[::-1])):
        async with browser.open_page(site.add("/", "x"), **{use: file}) as page:
            for part, byte in order:
                assert await page.evaluate(post, [part, byte]) == f"{part}ff0{byte}"
    posted = json.loads(file.read_text())["log"]["entries"][-1]["request"]["postData"]
    assert posted.keys() == {"mimeType", "text", "_encoding"}


async def test_a_replayed_page_has_nothing_that_could_reach_the_network(browser, site, tmp_path):
    url, kinds = site.add("/"), []
    for use in ("record_har", "replay_har"):
        async with browser.open_page(url, **{use: tmp_path / "a.har"}) as page:
            kinds += await page.evaluate("[typeof SharedWorker, typeof RTCPeerConnection]")
    assert kinds == ["function", "function", "undefined", "undefined"]
