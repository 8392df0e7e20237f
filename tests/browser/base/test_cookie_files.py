"""Cookies as other programs save them."""

import json

import pytest

from sketerm_async import InvalidArgsError

LATER = 4_000_000_000
BASE = {"name": "id", "value": "a b", "domain": "127.0.0.1", "path": "/", "httpOnly": True}
FILES = {
    "curl": f"# HTTP Cookie File\n\n#HttpOnly_127.0.0.1\tFALSE\t/\tFALSE\t{LATER}\tid\ta b\n",
    "session": "\ufeff#HttpOnly_127.0.0.1\tTRUE\t/\tfalse\t0\tid\ta b\r\n\r\n",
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
