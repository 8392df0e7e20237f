"""Crawl a shop's prices into a CSV file.

Sign in with a browser, give its cookies to the crawl, and describe the prices with a
[schema](../docs/content/records.md). The crawl does not follow the "Log out" link, and reports a
price that it cannot read.
"""

import tempfile
from pathlib import Path

import anyio
from local_site import Request, Response, serve

from sketerm_async import crawl, open_browser

SCHEMA = {
    "item": ".product",
    "fields": {
        "name": "h2",
        "price": {"selector": ".price", "type": "price", "required": True},
        "currency": {"selector": ".price", "type": "currency"},
    },
}

FORM = """<title>Sign in</title><form method=post><label>User <input name=user></label>
<label>Password <input name=password type=password></label><button>Sign in</button></form>"""
SHELVES = {
    "1": {"Copper kettle": "<s>1.499,00 €</s> 1.299,00 €", "Teapot": "46<sup>75</sup> €"},
    "2": {"Tea cosy": "12,- €", "Samovar": "Ask us"},
}


def shelf(request: Request) -> str | Response:
    if "session" not in request.cookies:
        return Response(status=302, headers={"Location": "/login"})
    products = "".join(
        f"<div class=product><h2>{name}</h2><p class=price>{price}</div>"
        for name, price in SHELVES[request.query.get("page", "1")].items()
    )
    return f"<title>Shop</title>{products}<a href=/?page=2>More</a> <a href=/bye>Log out</a>"


def login(request: Request) -> str | Response:
    if request.method == "GET":
        return FORM
    return Response(status=303, headers={"Location": "/", "Set-Cookie": "session=1; HttpOnly"})


async def main(url: str, folder: Path) -> None:
    async with open_browser() as browser, browser.open_page(url) as page:
        await page.get_by_label("User").fill("demo")
        await page.get_by_label("Password").fill("correct horse")
        await page.get_by_role("button", name="Sign in").click()
        await page.wait_for(title="Shop")
        state = await page.storage_state()

    prices = folder / "prices.csv"
    async with crawl(url, storage_state=state, extract=SCHEMA, output=prices) as results:
        async for result in results:
            result.raise_for_status()
    print(await anyio.Path(prices).read_text("utf-8-sig"))


if __name__ == "__main__":
    with serve({"/": shelf, "/login": login}) as base, tempfile.TemporaryDirectory() as name:
        anyio.run(main, base, Path(name))
