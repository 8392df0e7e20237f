"""Cookies as other programs save them."""

import json

import pytest

from sketerm_async import InvalidArgsError, NetworkPolicy
from sketerm_async.agents import BrowserTools

LATER = 4_000_000_000
BASE = {"name": "id", "value": "a b", "domain": "127.0.0.1", "path": "/", "httpOnly": True}
FILES = {
    "curl": f"# HTTP Cookie File\n\n#HttpOnly_127.0.0.1\tFALSE\t/\tFALSE\t{LATER}\tid\ta b\n",
    "session": "\ufeff#HttpOnly_127.0.0.1\tTRUE\t/\tfalse\t0\tid\ta b\r\n\r\n",
    "padded": f"#HttpOnly_127.0.0.1 \tFALSE \t/\tFALSE\t{LATER}\tid\ta b\t\n\t\t\t\n",
    "array": json.dumps([BASE | {"expires": -1, "sameSite": "Lax"}]),
    "extension": json.dumps(
        [
            BASE
            | {"expirationDate": LATER + 0.5, "hostOnly": True, "sameSite": "unspecified", "id": 1}
        ]
    ),
}


@pytest.mark.parametrize("kind", FILES)
async def test_each_form_gives_the_same_cookie(browser, site, tmp_path, kind, caplog):
    (path := tmp_path / "cookies").write_bytes(FILES[kind].encode())
    async with browser.open_page(site.add("/", "Hi"), ephemeral=True, storage_state=path) as page:
        assert await page.evaluate("document.cookie") == ""
    assert site.requests_to("/")[0].headers["cookie"] == "id=a b"
    assert "expired" not in caplog.text


async def test_expired_cookies_are_warned_of_and_a_bad_line_is_named(browser, tmp_path, caplog):
    (path := tmp_path / "cookies.txt").write_text(FILES["curl"].replace(str(LATER), "1000"))
    async with browser.open_page(ephemeral=True, storage_state=path):
        assert f"every cookie in {path} has expired" in caplog.text
    path.write_text(FILES["curl"] + "id=s3cret\n")
    with pytest.raises(InvalidArgsError, match="line 4") as caught:
        await browser.new_page(ephemeral=True, storage_state=path)
    assert "s3cret" not in str(caught.value)


@pytest.mark.parametrize(
    ("text", "cause"),
    [("Exported cookies\t\t\t\t\t\t\n" + FILES["curl"], "line 1"), ("", "holds no cookie")],
)
async def test_what_is_no_cookie_is_refused(browser, tmp_path, text, cause):
    (path := tmp_path / "cookies.txt").write_text(text)
    with pytest.raises(InvalidArgsError, match=cause):
        await browser.new_page(ephemeral=True, storage_state=path)


async def test_a_state_is_saved_in_a_new_folder_of_the_home(browser, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    async with browser.open_page(ephemeral=True, storage_state={"cookies": [BASE]}) as page:
        await page.storage_state("~/auth/state.json")
    assert (tmp_path / "auth/state.json").stat().st_mode & 0o777 == 0o600
    async with browser.open_page(ephemeral=True, storage_state="~/auth/state.json") as page:
        assert [cookie.value for cookie in await page.cookies()] == ["a b"]


async def test_an_agents_later_tab_keeps_a_renewed_cookie(browser, site, tmp_path):
    state = {"cookies": [BASE | {"httpOnly": False}]}
    policy = NetworkPolicy(any_host=True, allow_private_addresses=True)
    options = {"profile_dir": tmp_path / "profile", "storage_state": state, "policy": policy}
    async with BrowserTools(browser, **options) as toolset:
        await toolset.open(site.add("/first", "Hi<script>document.cookie = 'id=new'</script>"))
        await toolset.open(site.add("/second", "Hi"))
    sent = [site.requests_to(path)[0].headers["cookie"] for path in ("/first", "/second")]
    assert sent == ["id=a b", "id=new"]
