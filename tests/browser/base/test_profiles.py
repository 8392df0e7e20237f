"""Identities: profiles, ephemeral pages, contexts, cookies and storage state."""

import json
import os
import signal
import stat

import pytest

from sketerm_async import (
    ConflictError,
    Cookie,
    InvalidArgsError,
    IOFailedError,
    NotFoundError,
    PageClosedError,
    UnavailableError,
    open_browser,
)
from tests.leaks import eventually

COOKIES = [("Set-Cookie", "lasting=1; Max-Age=9999"), ("Set-Cookie", "session=2; HttpOnly")]


@pytest.fixture
def login(site):
    site.add("/", "x")
    return site.add("/login", "<script>localStorage.who = 'ada'</script>", headers=COOKIES)


async def seen_by(opener, site, **options):
    """The cookies that the server gets, and what local storage holds."""
    async with opener.open_page(site.url("/"), **options) as page:
        return site.requests_to("/")[-1].cookies, await page.evaluate("localStorage.who")


SIGNED_IN = ({"lasting": "1", "session": "2"}, "ada")
STRANGER = ({}, None)


async def test_pages_share_an_identity_unless_ephemeral(site, login):
    async with open_browser() as browser:
        await (await browser.new_page(login)).aclose()
        assert await seen_by(browser, site) == SIGNED_IN
        assert await seen_by(browser, site, ephemeral=True) == STRANGER


async def test_a_context_is_shared_by_its_pages_only(browser, site, login):
    async with browser.open_context(user_agent="ours") as context:
        page = await context.new_page(login)
        assert await seen_by(context, site) == SIGNED_IN
        assert site.requests_to("/")[-1].headers["user-agent"] == "ours"
        outsider = await browser.new_page()
        assert await seen_by(browser, site) == STRANGER
        assert await context.pages() == [page]
    assert await browser.pages() == [outsider]
    with pytest.raises(PageClosedError):
        await page.evaluate("1")
    with pytest.raises(NotFoundError, match="closed"):
        await context.new_page()


@pytest.mark.parametrize("keep", [None, True])
async def test_s35_a_login_survives_a_restart(tmp_path, site, login, keep):
    async with open_browser(data_dir=tmp_path) as browser:
        await browser.new_page(login, profile="work", keep_session_cookies=keep)
    async with open_browser(data_dir=tmp_path, plain_wire=True) as browser:
        expected = SIGNED_IN if keep else ({"lasting": "1"}, "ada")
        assert await seen_by(browser, site, profile="work") == expected
        assert await seen_by(browser, site, profile="other") == STRANGER
    folder = tmp_path / "profiles" / "work"
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    assert stat.S_IMODE((folder / "profile.json").stat().st_mode) == 0o600


async def test_saved_cookies_survive_a_kill(tmp_path, site, login):
    async with open_browser(data_dir=tmp_path) as browser:
        await browser.new_page(login, profile="work")
        assert await browser.profiles.save() == ["work"]
        os.kill(browser.pid, signal.SIGKILL)
        await eventually(lambda: not browser.is_alive)
    async with open_browser(data_dir=tmp_path) as browser:
        assert (await seen_by(browser, site, profile="work"))[0] == {"lasting": "1"}


async def test_list_conflict_and_reset(tmp_path, site, login):
    async with open_browser(data_dir=tmp_path) as ours, open_browser(data_dir=tmp_path) as theirs:
        async with ours.open_page(login, profile="work") as page:
            assert page.profile == "work"
            assert [(each.name, each.pages) for each in await ours.profiles.list()] == [("work", 1)]
            with pytest.raises(ConflictError, match="in use by another browser"):
                await theirs.new_page(profile="work")
            for browser in (ours, theirs):
                with pytest.raises(ConflictError):
                    await browser.profiles.reset("work")
        assert await seen_by(ours, site, profile="work") == SIGNED_IN
        await theirs.profiles.reset("work")
        assert await ours.profiles.list() == []
        with pytest.raises(NotFoundError):
            await ours.profiles.reset("work")


async def test_format_1_opens_and_others_are_left_alone(browser, tmp_path, site, login):
    cookie = {"name": "a", "value": "1", "domain": site.host, "path": "/", "expires": 4e9}
    state = {"version": 1, "keep_session_cookies": False, "cookies": [cookie], "origins": []}
    path = tmp_path / "profile.json"
    path.write_text(json.dumps(state))
    assert await seen_by(browser, site, profile_dir=tmp_path) == ({"a": "1"}, None)
    for text, complaint in (('{"version": 2}', "upgrade"), ("{", "left as it is")):
        path.write_text(text)
        with pytest.raises(IOFailedError, match=complaint):
            await browser.new_page(profile_dir=tmp_path)
        assert path.read_text() == text


async def test_a_folder_of_other_files_is_not_made_a_profile(browser, tmp_path):
    (tmp_path / "thesis.txt").touch()
    with pytest.raises(InvalidArgsError, match="other files"):
        await browser.new_page(profile_dir=tmp_path)


async def test_s35_storage_state_carries_a_login(browser, tmp_path, site, login):
    path = tmp_path / "state.json"
    async with browser.open_page(login, ephemeral=True) as page:
        state = await page.storage_state(path)
        os.mkfifo(tmp_path / "pipe")
        with pytest.raises(IOFailedError, match="not a regular file"):
            await page.storage_state(tmp_path / "pipe")
    assert json.loads(path.read_text()) == state
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    item = {"name": "who", "value": "ada"}
    assert state["origins"] == [{"origin": site.url(""), "localStorage": [item]}]
    session = next(each for each in state["cookies"] if each["name"] == "session")
    assert (session["httpOnly"], session["expires"], session["sameSite"]) == (True, -1, "Lax")

    path.write_text("\ufeff" + path.read_text().replace("\n", "\r\n").replace("Lax", "lax") + "\n")
    async with open_browser() as fresh, fresh.open_context(storage_state=path) as context:
        assert await seen_by(context, site) == SIGNED_IN
        assert await seen_by(fresh, site, ephemeral=True, storage_state=state) == SIGNED_IN


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "not UTF-8 JSON"),
        ("[]", "must be an object"),
        ('{"cookies": [{"name": "a", "value": "hunter2"}]}', "domain"),
        ('{"origins": [{"origin": "file:///etc"}]}', "not an http"),
        ("[" * 100_000, "not UTF-8 JSON"),
    ],
    ids=range(5),
)
async def test_a_bad_storage_state_names_its_fault(browser, tmp_path, text, complaint):
    (tmp_path / "state.json").write_text(text)
    with pytest.raises(InvalidArgsError, match=complaint) as raised:
        await browser.new_page(ephemeral=True, storage_state=tmp_path / "state.json")
    assert "hunter2" not in str(raised.value)


async def test_cookies_are_set_read_and_cleared(browser, site, login):
    async with browser.open_context() as context:
        first = Cookie(name="a", value="hunter2", domain=site.host)
        await context.add_cookies([first, {"name": "b", "value": "2", "url": site.url("/")}])
        assert (await seen_by(context, site))[0] == {"a": "hunter2", "b": "2"}
        cookies = await context.cookies()
        assert first in cookies
        assert "hunter2" not in repr(cookies)
        await context.clear_cookies()
        assert await context.cookies() == []


async def test_what_the_page_is_told(browser, site):
    site.add("/data", "x")
    options = {
        "headers": {"X-Team": "blue", "Referer": site.url("/from")},
        "user_agent": "ours/1",
        "locale": "de-DE",
        "timezone": "Asia/Tokyo",
        "viewport": (500, 400),
        "device_scale_factor": 2,
        "color_scheme": "dark",
    }
    async with browser.open_page(site.add("/", "x"), **options) as page:
        told = await page.evaluate("""async () => [
            navigator.userAgent, navigator.language, (1.5).toLocaleString(),
            new Date(0).getHours(), innerWidth, innerHeight, devicePixelRatio,
            matchMedia('(prefers-color-scheme: dark)').matches, (await fetch('/data')).ok]""")
    assert told == ["ours/1", "de-DE", "1,5", 9, 500, 400, 2, True, True]
    for request in (*site.requests_to("/"), *site.requests_to("/data")):
        assert (request.headers["x-team"], request.headers["user-agent"]) == ("blue", "ours/1")
        assert request.headers["accept-language"].startswith("de-DE")
    assert site.requests_to("/")[0].headers["referer"] == site.url("/from")
    async with browser.open_page(site.url("/")) as other:
        assert await other.evaluate("[navigator.language, innerWidth]") != ["de-DE", 500]


async def test_the_plain_wire_refuses_what_it_cannot_do(plain_browser):
    page = await plain_browser.new_page()
    for call in (
        plain_browser.new_context(),
        plain_browser.new_page(user_agent="x"),
        plain_browser.new_page(storage_state={"cookies": []}),
        page.cookies(),
    ):
        with pytest.raises(UnavailableError, match="plain_wire"):
            await call
    assert await plain_browser.pages() == [page]


async def test_a_state_given_again_keeps_what_the_site_has_renewed(site):
    items = [{"name": name, "value": "old"} for name in "ab"]
    state = {
        "cookies": [item | {"domain": "127.0.0.1"} for item in items],
        "origins": [{"origin": site.url().rstrip("/"), "localStorage": items}],
    }
    change = """() => {
      document.cookie = "a=new"; document.cookie = "b=; max-age=0";
      localStorage.a = "new"; delete localStorage.b;
    }"""
    stored = "[document.cookie.split('; ').sort(), localStorage.a, localStorage.b]"
    async with open_browser() as browser:
        await (await browser.new_page(site.add("/"), storage_state=state)).evaluate(change)
        page = await browser.new_page(site.url(), storage_state=state)
        assert await page.evaluate(stored) == [["a=new", "b=old"], "new", "old"]
