"""Downloads that the caller asks for, and those that a page starts."""

import hashlib
import random
from urllib.parse import quote

import anyio
import pytest

from sketerm_async import (
    FailedError,
    InvalidArgsError,
    NetworkPolicy,
    Outcome,
    PageClosedError,
    SketermTimeoutError,
    UnavailableError,
)
from sketerm_async._wire.page.file_names import name_from_url, safe_name
from tests.loopback import Response

DATA = random.Random(1).randbytes(300_000)
DIGEST = hashlib.sha256(DATA).hexdigest()
CLICK = "id => document.getElementById(id).click()"


def attachment(site, path, name="report.pdf"):
    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}"}
    return site.add(path, DATA, content_type="application/pdf", headers=headers)


def endless(site, path):
    def chunks():
        yield DATA
        site.closing.wait()

    return site.add(path, lambda _: Response(chunks(), content_type="application/zip"))


async def test_a_download_carries_the_pages_cookies_and_leaves_it_alone(
    any_browser, site, tmp_path
):
    home = site.add("/", "<h1>Home</h1>", headers={"Set-Cookie": "user=ann; HttpOnly"})
    site.add("/private.html", lambda r: Response(DATA, 200 if r.cookies.get("user") else 403))
    page = await any_browser.new_page(home, ephemeral=True)
    path = tmp_path / "new" / "file.bin"
    download = await page.download(site.redirect("/go", "/private.html"), path)
    assert (download.state, download.size, download.sha256) == ("done", len(DATA), DIGEST)
    assert (download.path, download.temporary) == (path, False)
    assert path.read_bytes() == DATA
    assert len(site.requests_to("/private.html")) == 1
    assert [each.url for each in await any_browser.pages()] == [home]
    assert [each.path for each in await page.downloads()] == [path]


async def test_a_batch_reports_each_file_and_replaces_nothing(any_browser, site, tmp_path):
    (tmp_path / "a.txt").write_text("mine")
    urls = [
        site.add("/a.txt", "one", content_type="text/plain"),
        site.url("/missing"),
        site.add("/drop", lambda _: None),
        "file:///etc/hostname",
        site.add("/empty.png", b"", content_type="image/png"),
    ]
    page = await any_browser.new_page()
    results = await page.download_all(urls, tmp_path)
    assert [each.state for each in results] == ["done", "failed", "failed", "failed", "done"]
    assert "404" in results[1].reason
    assert "ERR_EMPTY_RESPONSE" in results[2].reason
    files = {path.name: path.read_text() for path in tmp_path.iterdir()}
    assert files == {"a.txt": "mine", "a (2).txt": "one", "empty.png": ""}


async def test_a_failed_download_raises_and_keeps_the_old_file(browser, site, tmp_path):
    def cut_short(request):
        request.handler.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 900000\r\n\r\n" + DATA)

    path = tmp_path / "file"
    path.write_text("old")
    page = await browser.new_page()
    with pytest.raises(FailedError, match="HTTP 404"):
        await page.download(site.url("/missing"), path)
    with pytest.raises(FailedError, match="broke off"):
        await page.download(site.add("/cut", cut_short), path)
    with pytest.raises(FailedError, match="limit of 1,000 bytes"):
        await page.download(attachment(site, "/big"), path, max_bytes=1000)
    with pytest.raises(SketermTimeoutError):
        await page.download(endless(site, "/endless"), path, timeout=0.5)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


async def test_cancelling_or_closing_ends_a_download(browser, site, tmp_path):
    page = await browser.new_page()
    url = endless(site, "/endless")
    async with anyio.create_task_group() as group:
        group.start_soon(page.download, url, tmp_path / "file")
        await site.requested("/endless")
        group.cancel_scope.cancel()

    async def close():
        await site.requested("/endless", 2)
        await page.aclose()

    async with anyio.create_task_group() as group:
        group.start_soon(close)
        with pytest.raises(PageClosedError):
            await page.download_all([url], tmp_path)
    assert not list(tmp_path.iterdir())
    assert await browser.pages() == []


async def test_expect_download_catches_each_way_a_page_starts_one(any_browser, site, tmp_path):
    attachment(site, "/report")
    attachment(site, "/other", "other.pdf")
    attachment(site, "/framed", "framed.pdf")
    body = """<a id=link href=/report>a</a> <a id=tab href=/other target=_blank>b</a>
        <a id=frame href=/framed target=inner>c</a> <iframe name=inner></iframe>
        <a id=blob download=made.csv>d</a>
        <script>blob.href = URL.createObjectURL(new Blob(["a,b"]))</script>"""
    page = await any_browser.new_page(site.add("/", body))
    for link, name, data in [
        ("link", "report.pdf", DATA),
        ("tab", "other.pdf", DATA),
        ("frame", "framed.pdf", DATA),
        ("blob", "made.csv", b"a,b"),
    ]:
        async with page.expect_download() as pending:
            await page.evaluate(CLICK, link)
        download = pending.value
        assert (download.name, download.temporary) == (name, True)
        saved = await download.save(tmp_path / "kept" / download.name)
        assert saved.path.read_bytes() == data
        assert saved.sha256 == download.sha256 == hashlib.sha256(data).hexdigest()
    assert (await page.read()).url == site.url("/")
    with pytest.raises(SketermTimeoutError, match="no download"):
        async with page.expect_download(timeout=0.1):
            pass


async def test_s15_a_navigation_that_turns_into_a_download(any_browser, site):
    final = attachment(site, "/files/q3")
    page = await any_browser.new_page(site.redirect("/report", "/files/q3"))
    for navigation in (page.navigation, await page.goto(site.url("/report"))):
        assert (navigation.outcome, navigation.url) == (Outcome.DOWNLOAD, final)
        assert navigation.download_name == "report.pdf"
        assert await anyio.Path(navigation.download_path).read_bytes() == DATA
    assert len(site.requests_to("/files/q3")) == 2


async def test_a_page_can_refuse_downloads_or_keep_them_in_a_folder(browser, site, tmp_path):
    url = attachment(site, "/report")
    keeping = await browser.new_page(url, download_dir=tmp_path)
    assert keeping.navigation.download_path == str(tmp_path / "report.pdf")
    for ephemeral in (False, True):
        page = await browser.new_page(url, accept_downloads=False, ephemeral=ephemeral)
        assert page.navigation.download_name == "report.pdf"
        assert page.navigation.download_path is None
        assert [each.state for each in await page.downloads()] == ["failed"]


@pytest.mark.parametrize("name", ["../../.bashrc", "/etc/cron.d/x", "-rf\u202egpj.exe", "é" * 400])
async def test_a_hostile_file_name_stays_a_name(browser, site, tmp_path, name):
    folder = tmp_path / "a" / "b"
    page = await browser.new_page()
    download = await page.download(attachment(site, "/file", name), directory=folder)
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == [folder / download.name]
    assert download.name == safe_name(download.name)


def test_any_text_becomes_a_name_that_can_be_created(tmp_path):
    choose = random.Random(7)
    pieces = [*"./\\ -~\0\n:%a\u202e\ud83d😀", "..", "%2F", "%00", "é" * 90, ".tar"]
    for _ in range(500):
        text = "".join(choose.choices(pieces, k=choose.randrange(9)))
        for name in (safe_name(text), name_from_url(f"http://a.test/{text}")):
            assert name.isprintable()
            assert name[0] not in ".-~"
            assert (tmp_path / name).parent == tmp_path
            (tmp_path / name).touch()


async def test_bad_arguments_are_refused(plain_browser, site, tmp_path):
    page = await plain_browser.new_page()
    for call in (
        lambda: page.download(site.url()),
        lambda: page.download(site.url(), tmp_path / "a", directory=tmp_path),
        lambda: page.download("file:///etc/hostname", directory=tmp_path),
        lambda: page.download_all(site.url(), tmp_path),
    ):
        with pytest.raises(InvalidArgsError):
            await call()
    with pytest.raises(UnavailableError):
        await page.download(site.url(), directory=tmp_path, max_bytes=1)
    with pytest.raises(UnavailableError):
        await plain_browser.new_page(accept_downloads=False)
    assert not site.requests


async def test_a_policy_holds_downloads_too(browser, site, other_site, tmp_path):
    site.redirect("/away", attachment(other_site, "/file").replace("127.0.0.1", "localhost"))
    home = site.add("/", "<a id=link href=/away download>a</a>")
    policy = NetworkPolicy(allow_private_addresses=True, max_bytes=100_000)
    page = await browser.new_page(home, policy=policy)
    with pytest.raises(FailedError, match="blocked by policy"):
        await page.download(site.url("/away"), directory=tmp_path)
    with pytest.raises((FailedError, SketermTimeoutError)):
        async with page.expect_download(timeout=0.5):
            await page.evaluate(CLICK, "link")
    assert not other_site.requests
    with pytest.raises(FailedError, match="byte_cap"):
        await page.download(attachment(site, "/big"), directory=tmp_path)
    assert not list(tmp_path.iterdir())


async def test_a_second_click_on_a_link_is_never_dropped_as_a_duplicate(browser, site):
    export = site.gate("/export", "rows", headers={"Content-Disposition": "attachment"})
    page = await browser.new_page(site.add("/", "<a href=/export style='font-size:99px'>Export"))
    async with page.expect_event("request") as first:
        await page.click("a", wait_until="none")
    async with page.expect_event("request", lambda event: event.request != first.value.request):
        await page.mouse.click(40, 60)
    async with page.expect_download() as pending:
        export.open()
    assert pending.value.path.read_text() == "rows"
