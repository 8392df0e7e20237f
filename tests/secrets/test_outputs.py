"""Each output against each form in which a page can hand a secret back."""

import base64
import html
import json
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sketerm_async import NetworkPolicy
from sketerm_async._wire.secrets.masking import MASK, Masker
from sketerm_async._wire.secrets.redaction import Redactor
from sketerm_async.agents import BrowserTools, Secret
from tests.browser.hooks.test_har import bodies_in
from tests.loopback import Response

SECRET = 'zq9x "häst"/&<\\w7vk'
TOKEN = "zq9x0123456789abcdefw7vk"
FORMS = {
    "plain": str,
    "upper case": str.upper,
    "percent": quote,
    "form": quote_plus,
    "percent twice": lambda text: quote(quote_plus(text)),
    "percent thrice": lambda text: quote(quote(quote(text, safe=""))),
    "JSON": lambda text: json.dumps(text)[1:-1],
    "JSON in JSON": lambda text: json.dumps(json.dumps(text)[1:-1])[1:-1],
    "JSON as PHP writes it": lambda text: json.dumps(text)[1:-1].replace("/", "\\/"),
    "JSON in a URL": lambda text: quote(json.dumps(text)[1:-1]),
    "HTML": html.escape,
    "HTML by number": lambda text: "".join(f"&#{ord(char)};" for char in text),
    "base64": lambda text: base64.b64encode(text.encode()).decode(),
    "Basic login": lambda text: base64.urlsafe_b64encode(f"ann:{text}".encode()).decode(),
}
SIGN_IN = """<form method=post action=/in><input name=user value=ann>
<input name=w type=password aria-label=Password><button>Go</button></form>"""


def echo(site, secret):
    """A page that shows, logs and requests each form."""
    forms = [f"[{spell(secret)}]" for spell in FORMS.values()]
    shown = "".join(f"<p>{html.escape(form)}</p>" for form in forms)
    script = """self.done = Promise.all([...document.querySelectorAll('p')].map(({innerText}) =>
        (console.log(innerText), fetch('/log', {method: 'POST', body: innerText}))))
        .then(() => 0)"""
    site.add("/log", "logged")
    return site.add("/in", f"<title>In</title>{shown}<script>{script}</script>")


def leaks(text, secret=SECRET):
    """The forms of which even a part is in `text`."""
    starts = {name: spell(secret)[2:14] for name, spell in FORMS.items()}
    found = [name for name, start in starts.items() if start.isalnum() and start in text]
    return found + [part for part in ("zq9x", "w7vk", "#122;") if part in text.lower()]


async def har(browser, site, folder):
    echo(site, SECRET)
    async with browser.open_page(site.add("/", SIGN_IN), record_har=folder / "a.har") as page:
        await page.get_by_label("Password").fill(SECRET)
        await page.get_by_role("button").click()
        await page.evaluate("done")
    return (folder / "a.har").read_text() + repr(bodies_in(folder / "a.har"))


async def trace(browser, site, folder):
    echo(site, SECRET)
    page = await browser.new_page(site.add("/", SIGN_IN))
    async with page.trace(folder / "a.html"):
        await page.get_by_label("Password").fill(SECRET)
        await page.get_by_role("button").click()
        await page.evaluate("done")
    return (folder / "a.html").read_text()


async def evidence(browser, site, folder):
    page = await browser.new_page(echo(site, SECRET), http_credentials=("ann", SECRET))
    await page.evaluate("done")
    await (await page.evidence()).save(folder)
    return "".join(path.read_text() for path in folder.iterdir() if path.suffix != ".png")


async def agent(browser, site, folder):
    policy = NetworkPolicy(allow_hosts=["127.0.0.1"], allow_private_addresses=True)
    secrets = {"key": Secret(SECRET, hosts=["127.0.0.1"])}
    async with BrowserTools(browser, policy=policy, secrets=secrets) as tools:
        return await tools.open(echo(site, SECRET)) + await tools.read() + await tools.logs()


@pytest.mark.parametrize("output", [har, trace, evidence, agent])
async def test_no_output_has_a_secret_in_any_form(browser, site, tmp_path, output):
    text = await output(browser, site, tmp_path)
    assert leaks(text) == []
    assert text.count("REDACTED") + text.count(MASK) + text.count("[secret key]") >= len(FORMS)


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.text("aZ9 %+\\*\"'&</é😀\n", min_size=8).filter(lambda text: text.strip() == text))
def test_any_secret_is_masked_in_any_form(secret):
    mask = Masker([secret])
    assert [name for name, spell in FORMS.items() if MASK not in mask(spell(secret))] == []
    assert mask("The plain text stays.") == "The plain text stays."


@pytest.mark.parametrize(
    ("kind", "body"),
    [
        ("application/x-www-form-urlencoded", "user=ann&pw=%s"),
        ("application/x-www-form-urlencoded", "user=ann&data=%%7B%%22password%%22:%%22%s%%22%%7D"),
        ("text/plain", "user=ann&next=%%2Fcb%%3Faccess_token%%3D%s"),
        ("application/json", '{"user": "ann", "variables": "{\\"password\\": \\"%s\\"}"}'),
        ("application/json", '{"user": "ann", "url": "https://a.test/f?X-Amz-Signature=%s"}'),
        ("application/json", '{"user": "ann", "sent": "Bearer %s"}'),
        ("text/xml", "<user>ann</user><wsse:Password Type='text'>%s</wsse:Password>"),
        ("text/html", "ann <input value='%s' type=hidden name=authenticity_token>"),
        ("text/html", 'ann <meta name="csrf-token" content="%s">'),
        ("text/html", "ann <a href='/cart;jsessionid=%s'>Cart</a>"),
        ("text/html", "ann <a href='https://maps.test/?q=1&amp;key=%s'>Map</a>"),
    ],
)
def test_a_secret_is_known_by_its_name(kind, body):
    redactor = Redactor()
    kept = redactor.body(body % TOKEN, kind)
    assert ("ann" in kept, TOKEN in kept, redactor.tokens) == (True, False, {TOKEN})


@pytest.mark.parametrize(
    "text",
    [
        '<input name=q value="a b"><a href="/s?key=colour&page_token=0123456789abcdefgh">More</a>',
        '{"key": "0123456789abcdefgh", "author": "Ann", "passengers": "2", "note": "a \\"b\\""}',
        "<label>Password</label><input type=submit name=password value=Change>",
    ],
)
def test_what_is_no_secret_stays(text):
    assert Redactor().body(text, "text/html") == text


async def test_a_token_that_was_named_once_is_taken_out_everywhere(browser, site, tmp_path):
    page = (
        f"<title>{TOKEN}</title><script>self.done = fetch('/files/{TOKEN}/a').then(r => r.text())"
    )
    site.add(f"/files/{TOKEN}/a", "a file")
    url = site.add("/", lambda _: Response(f"{page}</script>", headers={"X-Auth-Token": TOKEN}))
    for use in ("record_har", "replay_har"):
        async with browser.open_page(
            f"{url}?access_token={TOKEN}", **{use: tmp_path / "a.har"}
        ) as p:
            assert await p.evaluate("done") == "a file"
            await p.evidence(tmp_path, parts=["snapshot", "network"])
    assert [path.name for path in tmp_path.iterdir() if "zq9x" in path.read_text()] == []


async def test_a_traceback_hides_what_a_helper_was_passed(browser, tmp_path):
    async def sign_in(page, word):
        await page.get_by_label("User").fill("ann", timeout=0.01)

    async def run():
        async with page.trace(tmp_path / "a.html"):
            await sign_in(page, "zq9x-hunter")

    page = await browser.new_page()
    with pytest.raises(TimeoutError):
        await run()
    text = (tmp_path / "a.html").read_text()
    assert ("zq9x" in text, "await sign_in(page, " in text) == (False, True)
