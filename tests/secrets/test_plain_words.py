"""A password that is an ordinary word, in a recording."""

import pytest

from tests.browser.hooks.test_har import bodies_in
from tests.loopback import Response
from tests.secrets.test_outputs import SIGN_IN

SCRIPT = {"content_type": "text/javascript"}
OLD = {"Last-Modified": "Mon, 01 Jan 2024 00:00:00 GMT"}


@pytest.fixture
def replayed(browser, site, tmp_path):
    """Signs in, and again from the recording. Gives what `script` then sees, and the bodies."""

    async def run(word, script="document.title", first_page=""):
        url = site.add("/", SIGN_IN + first_page, headers={"Set-Cookie": "s=1"})
        for use in ("record_har", "replay_har"):
            async with browser.open_page(url, ephemeral=True, **{use: tmp_path / "a.har"}) as page:
                await page.get_by_label("Password").fill(word)
                await page.get_by_role("button").click()
                await page.wait_for_function("self.loaded")
                seen = await page.evaluate(script)
        assert len(site.requests_to("/in")) == 1
        return seen, [body.decode() for body in bodies_in(tmp_path / "a.har")]

    return run


def signed_in(site, html, **response):
    html = f"<body onload='loaded = true'>{html}"
    site.add("/in", html, **response)
    return html


async def test_it_leaves_what_reflects_it_though_the_site_has_the_word_too(
    replayed, site, tmp_path
):
    def page(word):
        return f"""<title>Welcome, {word}</title><a href=/admin/a class=admin>admin</a>
        <p>Ask the admin</p><p>{word}</p><a title="a > {word}" href="/b?w={word}">administer</a>
        <!-- <b {word}> --><input placeholder={word} onclick="admin('{word}')">
        <script>var admin = {{admin: '{word}', more: "Is:\\n{word}"}}</script>"""

    signed_in(site, page("admin"), headers={"X-Was": "admin"})
    own = "<a href=/admin/a class=admin>admin</a><p>Ask the admin</p>"
    title, bodies = await replayed("admin", first_page=own)
    assert title == "Welcome, REDACTED"
    assert any(body.endswith(page("REDACTED")) for body in bodies)
    assert {SIGN_IN + own, "user=ann&w=REDACTED"} <= set(bodies)
    assert '"admin"\n' not in (tmp_path / "a.har").read_text()


async def test_it_leaves_scripts_and_styles(replayed, site):
    def script(word):
        return f"""var admin = {{"admin": /["']/, role: "is admin"}}; // for {word}
        if (admin) /'/.test(1 / 2);
        document.title = [admin.role, true ? '{word}' : 0, `${{admin.role}}
        {word} ${{{{a: `{word}`}}.a}}`];"""

    def style(word):
        return f".admin::after {{ content: '{word}'; background: url(a?w={word}) }} /* {word} */"

    site.add("/early.js", 'role = "is admin"', **SCRIPT)
    site.add("/me.js", script("admin"), content_type="text/plain")
    site.add("/me.css", style("admin"), content_type="text/css")
    loads = "<link rel=stylesheet href=me.css><script src=me.js></script>"
    html = signed_in(site, f"<style>{style('admin')}</style>{loads}")
    title, bodies = await replayed("admin", first_page="<script src=early.js></script>")
    assert title == "is admin,REDACTED,is admin REDACTED REDACTED"
    inline = html.replace(style("admin"), style("REDACTED"))
    assert {script("REDACTED"), style("REDACTED"), inline} <= set(bodies)


@pytest.mark.parametrize("headers", [OLD, {"Cache-Control": "immutable"}, {"ETag": '"1"'}])
async def test_a_static_file_keeps_it_only_if_anyone_gets_that_file(replayed, site, headers):
    def mine(request):
        body = f"mine = '{'winter' if request.cookies else ''}'"
        return Response(body, headers=headers, **SCRIPT)

    library = "seasons = ['autumn', 'winter'] // No winter lasts"
    site.add("/library.js", library, headers=headers, **SCRIPT)
    site.add("/settings.js", "login = {password: 'winter'}", headers=headers, **SCRIPT)
    site.add("/mine.js", mine)
    names = ("library", "settings", "mine")
    signed_in(site, "".join(f"<script src={name}.js></script>" for name in names))
    seen, bodies = await replayed("winter", "[seasons[1], login.password, mine]")
    assert seen == ["winter", "REDACTED", "REDACTED"]
    assert [body for body in bodies if "winter" in body] == [library]


async def test_a_script_still_runs_if_it_is_a_keyword(replayed, site):
    script = """function run(f) { return typeof f === "function" && "function" == typeof f && f() }
    seen = run(function () { return "%s" })"""
    site.add("/me.js", script % "function", **SCRIPT)
    signed_in(site, "<script src=me.js></script>")
    seen, bodies = await replayed("function", "seen")
    assert (seen, script % "REDACTED" in bodies) == ("REDACTED", True)
    assert len(site.requests_to("/me.js")) == 1


async def test_it_leaves_a_string_whatever_escape_is_before_it(replayed, site):
    script = r"seen = ['\x22WORD\x22', '\u201cWORD\u201d', 'ann%3aWORD']"
    signed_in(site, f"<script>{script.replace('WORD', 'winter')}</script>")
    seen, _ = await replayed("winter", "seen")
    assert seen == ['"REDACTED"', "\u201cREDACTED\u201d", "ann%3aREDACTED"]


async def test_it_leaves_a_pages_text_whatever_stands_beside_it(replayed, site):
    text = "pw-{0} #{0} ...{0} {0}/ann {0}.Keep {1} wintery"
    selector = "<script>found = document.querySelector('#winter').textContent</script>"
    signed_in(site, f"<p id=winter>{text.format('winter', 'WINTER')}</p>{selector}")
    seen, _ = await replayed("winter", "found")
    assert seen == text.format("REDACTED", "REDACTED")


async def test_a_pin_leaves_json_which_still_parses(replayed, site):
    data = '{"mine": 4821, "as": ["4821"], "others": [48210, 0.4821, -4821]}'
    site.add("/me", data, content_type="application/json")
    site.add("/in", "<script>fetch('/me').then(r => r.json()).then(me => loaded = me)</script>")
    seen, _ = await replayed("4821", "loaded")
    assert seen == {"mine": "REDACTED", "as": ["REDACTED"], "others": [48210, 0.4821, -4821]}


async def test_a_pin_that_was_posted_as_a_number_replays(replayed, site):
    site.add("/check", "ok")
    post = """fetch('/check', {method: 'POST', headers: {'Content-Type': 'application/json'},
      body: JSON.stringify({mine: 4820 + 1})}).then(r => r.text()).catch(String)"""
    site.add("/in", f"<script>{post}.then(text => loaded = text)</script>")
    seen, bodies = await replayed("4821", "loaded")
    assert (seen, '{"mine":"REDACTED"}' in bodies) == ("ok", True)
