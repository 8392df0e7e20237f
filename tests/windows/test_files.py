"""Who may read our files, names that a page chooses, long paths, and files that are in use."""

import json
import threading

import pytest

from sketerm_async import ConflictError, InvalidArgsError, NetworkPolicy, crawl, open_browser
from sketerm_async._platform import filesystem
from sketerm_async._rpc.files import write_private
from sketerm_async._wire.page.file_names import safe_name
from sketerm_async.agents import BrowserTools
from tests.windows.support import deep, others_with_access, prefixed


def attachment(site, name):
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return site.add("/file", "content", content_type="application/zip", headers=headers)


@pytest.mark.parametrize(
    ("chosen", "saved"),
    [
        ("NUL", "_NUL"),
        ("con.txt", "_con.txt"),
        ("Aux .tar.gz", "_Aux .tar.gz"),
        ("COM¹.pdf", "_COM¹.pdf"),
        ("lpt9. .", "_lpt9"),
        ("CONOUT$", "_CONOUT$"),
        ("a.txt:hidden", "a.txt_hidden"),
        ("C:evil.exe", "C_evil.exe"),
        (r"..\..\up.txt", "_.._up.txt"),
        (r"\\host\share\a", "__host_share_a"),
        ("console.log", "console.log"),
        ("com10.txt", "com10.txt"),
    ],
)
def test_a_chosen_name_is_a_plain_file_in_its_folder(tmp_path, chosen, saved):
    (tmp_path / safe_name(chosen)).write_bytes(b"x")
    assert [path.name for path in tmp_path.iterdir()] == [saved]


@pytest.mark.parametrize(
    "text",
    [r"\\h\s\a", "//h/s/a", r"\\?\C:\a", r"\??\UNC\h\s", r"\\.\pipe\a", "C:a", "a:b", "a/nul"],
)
def test_what_is_no_plain_path(text):
    assert not filesystem.is_plain_path(text)


async def test_saved_files_and_profiles_are_for_their_owner(browser, site, tmp_path):
    (tmp_path / "plain").touch()
    assert others_with_access(tmp_path / "plain")
    async with browser.open_page(site.add("/", "hi"), profile_dir=tmp_path / "profile") as page:
        await page.screenshot(path=tmp_path / "shot.png")
        download = await page.download(attachment(site, "a.zip"), path=tmp_path / "a.zip")
    for path in ("shot.png", download.path, "profile", "profile/profile.json"):
        assert others_with_access(tmp_path / path) == set()


async def test_a_profile_has_one_user_at_a_time_and_can_be_reset(site, tmp_path):
    url = site.add("/", "<script>localStorage.n = +(localStorage.n ?? 0) + 1</script>")
    async with (
        open_browser(data_dir=tmp_path, prelaunch=False) as one,
        open_browser(data_dir=tmp_path, prelaunch=False) as other,
    ):
        async with one.open_page(url, profile="work"):
            with pytest.raises(ConflictError, match="in use"):
                await other.new_page(url, profile="work")
        async with other.open_page(url, profile="work") as page:
            assert await page.evaluate("localStorage.n") == "2"
        await other.profiles.reset("work")
        assert list((tmp_path / "profiles").iterdir()) == []
        with pytest.raises(InvalidArgsError, match="reserved"):
            await one.new_page(url, profile="nul")


def test_a_file_that_is_being_read_is_replaced_once_it_is_closed(tmp_path, monkeypatch):
    (path := tmp_path / "state").write_bytes(b"old")
    waited = threading.Event()
    with path.open("rb") as reader:
        monkeypatch.setattr("time.sleep", lambda _: (reader.close(), waited.set()))
        write_private(path, b"new\n")
    assert (waited.is_set(), path.read_bytes()) == (True, b"new\n")
    assert list(tmp_path.iterdir()) == [path]


async def test_long_paths(browser, site, tmp_path):
    folder = deep(tmp_path)
    async with browser.open_page(site.add("/", "hi")) as page:
        await page.screenshot(path=folder / "shot.png")
        await (await page.evidence()).save(folder / "evidence")
        download = await page.download(attachment(site, "a.zip"), path=folder / "a.zip")
        assert download.path.read_bytes() == b"content"
    names = {path.name for path in prefixed(folder).iterdir()}
    assert names == {"shot.png", "evidence", "a.zip"}
    with pytest.raises(InvalidArgsError, match="shorter"):
        await browser.new_page(profile_dir=folder / "profile")


async def test_a_long_name_in_a_short_folder(browser, site, tmp_path):
    attachment(site, name := "n" * 190 + ".zip")
    url = site.add("/", "<a href=/file>Get</a>")
    async with browser.open_page(url, download_dir=tmp_path) as page:
        async with page.expect_download() as pending:
            await page.get_by_text("Get").click()
        download = pending.value
    assert (download.path.name, download.path.read_bytes()) == (name, b"content")


@pytest.mark.parametrize("name", ["pages.jsonl", "pages"])
async def test_a_crawl_into_a_long_path(site, tmp_path, name):
    prefixed(folder := deep(tmp_path)).mkdir(parents=True)
    site.add("/", "<a href=/aux>next</a>")
    site.add("/aux", "<p>Grüße 漢字</p>")
    places = {"output": folder / name, "state_path": folder / "state.db"}
    start = site.url(host="aux.localhost")
    for _ in range(2):
        async with crawl([start], render="never", **places) as results:
            async for _ in results:
                pass
    if name == "pages":
        (host,) = prefixed(folder / name).iterdir()
        assert (host.name, len(list(host.iterdir()))) == (f"_aux.localhost_{site.port}", 2)
    else:
        _, last = prefixed(folder / name).read_bytes().splitlines()
        assert json.loads(last)["markdown"].strip() == "Grüße 漢字"


async def test_a_model_can_upload_no_stream_or_device(browser, site, tmp_path):
    (tmp_path / "a.txt").write_bytes(b"a")
    url = site.add("/", "<label>File <input type=file></label>")
    policy = NetworkPolicy.public_web(allow_private_hosts=[f"127.0.0.1:{site.port}"])
    async with BrowserTools(browser, files_dir=tmp_path, policy=policy) as toolset:
        tools = {tool.__name__: tool for tool in toolset.tools}
        await tools["browser_open"](url)
        for name in ("NUL", "a.txt::$DATA", r"..\a.txt", "a.txt."):
            assert "no file of that name" in await tools["browser_upload"](
                files=[name], name="File"
            )
        assert "no file" not in await tools["browser_upload"](files=["a.txt"], name="File")
