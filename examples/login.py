"""Stay signed in.

A named profile keeps cookies and storage on disk. The first browser here signs in, and the second,
as in a later run, finds the login. See [profiles](../docs/browser/profiles.md).
"""

import tempfile

import anyio
from local_site import Request, Response, serve

from sketerm_async import open_browser

FORM = """<form method=post action=/login>
<label>User <input name=user></label>
<label>Password <input name=password type=password></label>
<button>Sign in</button></form>"""


def account(request: Request) -> str:
    return (
        "<title>Account</title>" if request.cookies.get("user") else f"<title>Login</title>{FORM}"
    )


def login(request: Request) -> Response:
    cookie = f"user={request.form['user']}; Max-Age=86400; HttpOnly"
    return Response(status=303, headers={"Location": "/", "Set-Cookie": cookie})


async def run(url: str, data_dir: str) -> None:
    async with (
        open_browser(data_dir=data_dir) as browser,
        browser.open_page(url, profile="shop") as page,
    ):
        if page.title == "Account":
            print("Already signed in.")
            return
        await page.get_by_label("User").fill("demo")
        await page.get_by_label("Password").fill("correct horse")
        await page.get_by_role("button", name="Sign in").click()
        await page.wait_for(title="Account")
        print("Signed in.")


if __name__ == "__main__":
    # Without data_dir, profiles are kept in your own data directory.
    with serve({"/": account, "/login": login}) as base, tempfile.TemporaryDirectory() as folder:
        anyio.run(run, base, folder)
        anyio.run(run, base, folder)
