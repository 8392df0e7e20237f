"""Serve the demo shop.

The tutorial and the manual's examples use it.

    python examples/demo_site.py [PORT]

It serves http://localhost:8000 until you press Ctrl-C. Any name and password sign in.
"""

import argparse
import json
import sys
import threading
from contextlib import suppress
from html import escape
from typing import NamedTuple
from urllib.parse import quote, unquote

from local_site import Request, Response, Route, serve


class Tea(NamedTuple):
    name: str
    kind: str
    origin: str
    price: str

    @property
    def path(self) -> str:
        return f"/tea/{self.name.lower()}"

    @property
    def sku(self) -> str:
        return f"T-{TEAS.index(self) + 1:03}"


TEAS = [
    Tea("Sencha", "green", "Japan", "9.50"),
    Tea("Assam", "black", "India", "7.20"),
    Tea("Longjing", "green", "China", "14.00"),
    Tea("Darjeeling", "black", "India", "12.80"),
    Tea("Tieguanyin", "oolong", "China", "11.40"),
    Tea("Rooibos", "herbal", "South Africa", "5.90"),
]
PER_PAGE = 3

HOME = """<p>Loose teas from five gardens, packed on the day that you order.</p>
<form id=search><label>Search <input name=q type=search></label> <button>Search</button></form>
<ul id=found></ul>
<script>
search.onsubmit = async (event) => {
  event.preventDefault();
  const answer = await fetch("/api/teas?q=" + encodeURIComponent(search.q.value));
  found.replaceChildren(...(await answer.json()).items.map((tea) => {
    const item = document.createElement("li"), link = document.createElement("a");
    item.append(Object.assign(link, {href: tea.url, textContent: tea.name}));
    return item;
  }));
};
</script>"""

GUIDE = """<p>Good tea needs fresh water, the right heat and a timer.</p>
<h2 id=heat>Heat and time</h2>
<table><tr><th>Kind<th>Water<th>Minutes
<tr><td>Green<td>75 °C<td>2<tr><td>Oolong<td>90 °C<td>3<tr><td>Black<td>100 °C<td>4</table>
<h2 id=storage>Storage</h2>
<p>Keep the leaves in a closed tin, away from light. They stay fresh for a year.</p>"""

LOGIN = """<form method=post action=/login>
<label>Email <input name=email></label>
<label>Password <input name=password type=password></label>
<label><input name=remember type=checkbox> Remember me</label>
<button>Sign in</button></form>"""

ACCOUNT = """<p>Signed in as {email}.</p>
<label>Photo <input type=file multiple></label>
<button onclick="if (confirm('Empty the cart?')) this.disabled = true">Empty the cart</button>"""

ORDER = """<label>Size <select><option>Small<option>Large</select></label>
<button onclick="cart.textContent = `${++cart.dataset.count} in your cart`">Add to cart</button>
<p id=cart role=status data-count=0></p>"""


def page(title: str, content: str) -> str:
    return f"""<!doctype html><html lang=en><title>{title}</title>
    <style>body {{ font-family: sans-serif; max-width: 40em; margin: 2em auto }}</style>
    <nav><a href=/>Home</a> <a href=/teas>Teas</a> <a href=/guide>Guide</a></nav>
    <main><h1>{title}</h1>{content}</main>
    <footer><a href=/terms target=_blank>Terms</a></footer>"""


def part(teas: list[Tea], request: Request) -> tuple[list[Tea], int | None]:
    """The teas of the requested page, and the number of the next page."""
    number = int(request.query.get("page", 1))
    end = number * PER_PAGE
    return teas[end - PER_PAGE : end], number + 1 if end < len(teas) else None


def listing(request: Request) -> str:
    teas, following = part(TEAS, request)
    items = "".join(
        f"""<li class=product data-sku={tea.sku}><h2><a href={tea.path}>{tea.name}</a></h2>
        <p class=price>€{tea.price}</p><p class=tag>{tea.kind}</p>"""
        for tea in teas
    )
    more = f"<a rel=next href='/teas?page={following}'>Next</a>" if following else ""
    export = "<button onclick=\"location = '/prices.csv'\">Export prices</button>"
    return page("Teas", f"<ul>{items}</ul>{more} {export}")


def detail(tea: Tea) -> str:
    facts = f"<table><tr><th>Origin<td>{tea.origin}<tr><th>Kind<td>{tea.kind}</table>"
    return page(tea.name, f"<p class=price>€{tea.price}</p>{facts}{ORDER}")


def api(request: Request) -> Response:
    word = request.query.get("q", "").lower()
    teas, following = part([tea for tea in TEAS if word in " ".join(tea).lower()], request)
    base = f"http://{request.headers['host']}"
    body = {
        "items": [{"name": tea.name, "sku": tea.sku, "url": base + tea.path} for tea in teas],
        "next": following and f"{base}/api/teas?q={quote(word)}&page={following}",
    }
    return Response(json.dumps(body), content_type="application/json")


def login(request: Request) -> str | Response:
    if request.method == "GET":
        return page("Sign in", LOGIN)
    lifetime = "; Max-Age=86400" if "remember" in request.form else ""
    cookie = f"email={quote(request.form.get('email', 'guest'))}; HttpOnly{lifetime}"
    return Response(status=303, headers={"Location": "/account", "Set-Cookie": cookie})


def account(request: Request) -> str | Response:
    if "email" not in request.cookies:
        return Response(status=302, headers={"Location": "/login"})
    return page("Your account", ACCOUNT.format(email=escape(unquote(request.cookies["email"]))))


ROUTES: dict[str, Route] = {
    "/": page("Heron Tea", HOME),
    "/guide": page("Brewing guide", GUIDE),
    "/terms": page("Terms", "<p>Nothing here is really for sale.</p>"),
    "/teas": listing,
    **{tea.path: detail(tea) for tea in TEAS},
    "/api/teas": api,
    "/login": login,
    "/account": account,
    "/prices.csv": Response(
        "name,price\n" + "".join(f"{tea.name},{tea.price}\n" for tea in TEAS),
        content_type="text/csv",
        headers={"Content-Disposition": "attachment; filename=prices.csv"},
    ),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Serve the demo shop until Ctrl-C.")
    parser.add_argument("port", nargs="?", type=int, default=8000, help="0 takes a free one")
    port = parser.parse_args().port
    try:
        with serve(ROUTES, port) as base, suppress(KeyboardInterrupt):
            print(f"Heron Tea is at {base.replace('127.0.0.1', 'localhost')}", flush=True)
            threading.Event().wait()
    except OSError as error:
        sys.exit(f"Port {port}: {error.strerror}. Give another, as in `demo_site.py 8001`.")
