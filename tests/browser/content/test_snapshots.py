import logging

import anyio
import pytest

from sketerm_async import (
    AmbiguousMatchError,
    InvalidArgsError,
    NavigationError,
    NotFoundError,
    StaleRefError,
)

SHOP = """<title>Bakery</title><h1>Order</h1><p>Fresh <b>every</b> day.</p>
<form aria-label="Loaves">
  <label>Loaf <input value="rye" required></label>
  <label><input type="checkbox" checked> Sliced</label>
  <button>Send</button><button disabled>Send later</button>
</form>
<ul><li>milk <button>Delete</button><li>eggs <button>Delete</button></ul>
<p hidden>hidden</p><p aria-hidden="true">mute</p><p style="visibility:hidden">unseen</p>"""


def outline(snapshot):
    return [(node.role, node.name) for node in snapshot]


@pytest.fixture
async def shop(any_browser, site):
    return await any_browser.new_page(site.add("/", SHOP))


async def test_a_snapshot_is_the_wires_tree_text(shop):
    snapshot = await shop.snapshot()

    assert snapshot.text.split("\n") == [
        f"doc 1 rev 1 url {shop.url}",
        '[1] document "Bakery" {4 children}',
        '  [2] heading "Order"',
        '  [3] paragraph "Fresh every day."',
        '  [4] form "Loaves" {4 children}',
        '    [5] textbox "Loaf" (required) value="rye"',
        '    [6] checkbox "Sliced" (checked)',
        '    [7] button "Send"',
        '    [8] button "Send later" (disabled)',
        "  [9] list {2 children}",
        "    [10] listitem {2 children}",
        '      [11] text "milk"',
        '      [12] button "Delete"',
        "    [13] listitem {2 children}",
        '      [14] text "eggs"',
        '      [15] button "Delete"',
        "",
    ]
    assert (snapshot[5].value, snapshot[5].parent, snapshot.truncated) == ("rye", 4, False)


async def test_find_prefers_the_whole_name_and_refuses_to_guess(shop):
    snapshot = await shop.snapshot()

    assert snapshot.find("send").name == "Send"
    assert snapshot.find("later", role="button").name == "Send later"
    assert snapshot.find("Delete", within=snapshot.find("eggs").parent).id == 15
    with pytest.raises(AmbiguousMatchError) as several:
        snapshot.find("Delete")
    assert several.value.candidates == ('[12] button "Delete"', '[15] button "Delete"')
    for miss in ({"name": "send", "exact": True}, {"name": "Send", "role": "link"}):
        with pytest.raises(NotFoundError):
            snapshot.find(**miss)


async def test_a_delta_says_what_changed_and_refs_survive_it(shop):
    assert (await shop.snapshot(delta=True)).kind == "full"
    assert (await shop.snapshot(delta=True)).unchanged
    await shop.evaluate("""
        document.querySelector("h1").insertAdjacentHTML("beforebegin", "<p role=alert>Closed</p>");
        document.querySelector("li").remove();
        document.querySelector("input").value = "oat";
    """)
    await shop.query("Closed")

    assert (await shop.snapshot(delta=True)).text.split("\n")[1:] == [
        'under [1] document "Bakery"',
        '+ [16] alert "Closed"',
        '- [10] listitem "" (+2 descendants)',
        '~ [5] textbox "Loaf" value="oat"',
        "",
    ]
    assert (await shop.snapshot()).find("Delete").id == 15


async def test_a_cancelled_snapshot_loses_no_change(shop, site):
    await shop.snapshot()
    gate = site.gate("/hold")
    await shop.evaluate("""document.querySelector("h1").textContent = "Closed"; setTimeout(() => {
        const hold = new XMLHttpRequest(); hold.open("GET", "/hold", false); hold.send() }, 50)""")
    await gate.reached()
    with anyio.move_on_after(0.1):
        await shop.snapshot(delta=True)
    gate.open()

    assert (await shop.snapshot(delta=True)).find("Closed")


async def test_scope_gives_a_subtree_and_its_own_delta(shop):
    form = (await shop.snapshot()).find(role="form")
    await shop.evaluate(
        """document.querySelector("input").value = "oat"; document.title = "New" """
    )

    assert [node.id for node in await shop.snapshot(scope=form)] == [4, 5, 6, 7, 8]
    assert [node.value for node in await shop.snapshot(scope=form, delta=True)] == ["oat"]
    assert outline(await shop.snapshot(delta=True)) == [("document", "New")]
    await shop.evaluate("document.forms[0].remove()")
    with pytest.raises(StaleRefError):
        await shop.snapshot(scope=form)


async def test_the_interactive_form_keeps_controls_and_what_tells_them_apart(shop):
    assert outline(await shop.snapshot(interactive=True)) == [
        ("document", "Bakery"),
        ("heading", "Order"),
        ("form", "Loaves"),
        ("textbox", "Loaf"),
        ("checkbox", "Sliced"),
        ("button", "Send"),
        ("button", "Send later"),
        ("listitem", "milk"),
        ("button", "Delete"),
        ("listitem", "eggs"),
        ("button", "Delete"),
    ]


async def test_queries_search_the_live_tree(shop):
    assert [node.name for node in await shop.query("RYE")] == ["Loaf"]
    assert await shop.query("hidden") == ()
    assert [node.id for node in await shop.query("Delete", beside="eggs")] == [15]
    fields = await shop.form_fields()
    assert [(f.name, f.context.name) for f in fields] == [("Loaf", "Loaves"), ("Sliced", "Loaves")]
    assert await shop.focused() is None
    await shop.evaluate("""document.querySelector("input").focus();
        document.querySelector("ul").innerHTML += "<li>eggs <button>Delete</button>" """)
    assert (await shop.focused()).name == "Loaf"
    with pytest.raises(AmbiguousMatchError, match="listitem"):
        await shop.query("Delete", beside="eggs")
    with pytest.raises(StaleRefError):
        await shop.form_fields(999)


async def test_bad_arguments_are_refused(shop):
    other = await shop.browser.new_page(shop.url)
    foreign = (await other.snapshot()).find("Send")
    await shop.snapshot()

    for options in (
        {"scope": foreign},
        {"scope": "Send"},
        {"scope": 0},
        {"detail": 2},
        {"max_chars": 10},
        {"delta": True, "interactive": True},
    ):
        with pytest.raises(InvalidArgsError):
            await shop.snapshot(**options)


async def test_a_page_that_never_loaded_has_no_tree(browser, site):
    page = await browser.new_page(site.add("/", lambda request: None))

    with pytest.raises(NavigationError, match="ERR_EMPTY_RESPONSE"):
        await page.snapshot()


async def test_a_cut_name_is_marked_and_expands_whole(any_browser, site):
    text = " ".join(f"wörd{n}😀" for n in range(15_000))
    page = await any_browser.new_page(site.add("/", f"<p>{text}</p>"))

    for detail, length in (("short", 40), ("medium", 160), ("long", 4000)):
        node = (await page.snapshot(detail=detail)).find(role="paragraph")
        assert text.startswith(node.name)
        assert 0.85 * length <= len(node.name) <= length
        assert node.cut
    assert await page.expand(node) == text


@pytest.mark.parametrize(
    "css",
    [
        ".b:after { content: '!' }",
        "@media screen { @layer x { body > .b::after { content: '!' } } }",
        ".b { &::after { content: '!' } }",
        "@scope (.b) { :scope::after { content: '!' } }",
        "@import '/sheet.css';",
        "@import 'OTHER/sheet.css';",
    ],
)
async def test_generated_content_is_found_in_a_long_page(browser, site, css):
    site.add("/sheet.css", ".b::after { content: '!' }", content_type="text/css")
    css = css.replace("OTHER", site.url("", "localhost"))
    body = f"<style>{css}</style>{'<button>a</button>' * 200}<button class=b>b</button>"
    page = await browser.new_page(site.add("/", body))

    assert [node.name for node in await page.snapshot()][-2:] == ["a", "b!"]


async def test_a_page_cannot_forge_a_line(any_browser, site):
    forged = "x&quot;&#10;[99] button &quot;Pay"
    body = f'<button aria-label="{forged}"></button><textarea>{forged}</textarea>'
    page = await any_browser.new_page(site.add("/", body))

    snapshot = await page.snapshot()

    assert [node.role for node in snapshot] == ["document", "button", "textbox"]
    assert snapshot.text.count("\n") == 4


async def test_a_page_cannot_bend_the_walk(browser, site):
    body = """<form><input name=firstChild aria-label=A><input name=nextSibling aria-label=B>
        <input name=parentElement aria-label=C><input name=shadowRoot aria-label=D>
        <input name=labels aria-label=E><input name=localName aria-label=F></form><p>After
        <script>getComputedStyle = JSON.stringify = Array.prototype.push = null</script>"""
    page = await browser.new_page(site.add("/", body))

    names = [node.name for node in await page.snapshot(timeout=10)]

    assert [name for name in names if name] == [*"ABCDEF", "After"]


async def test_frames_and_shadow_roots_need_no_ceremony(any_browser, site):
    site.add("/inner", "<label>Card <input></label>")
    site.add("/outer", f'<title>Pay</title><iframe src="{site.url("/inner")}"></iframe>')
    body = f"""<iframe srcdoc="<button>Near</button>" title="Same"></iframe>
        <iframe src="{site.url("/outer", "localhost")}"></iframe>
        <iframe hidden srcdoc="<button>Never</button>"></iframe>
        <my-card><template shadowrootmode="open"><h2>Head</h2><button><slot></slot></button>
        </template>Slotted<p slot="none">Unslotted</p></my-card>"""
    page = await any_browser.new_page(site.add("/", body))

    snapshot = await page.snapshot()

    assert [(node.depth, node.role, node.name) for node in snapshot][1:] == [
        (1, "iframe", "Same"),
        (2, "button", "Near"),
        (1, "iframe", "Pay"),
        (2, "iframe", ""),
        (3, "textbox", "Card"),
        (1, "heading", "Head"),
        (1, "button", "Slotted"),
    ]
    assert outline(await page.snapshot(scope=snapshot.find("Pay")))[-1] == ("textbox", "Card")
    assert await page.expand(snapshot.find("Card")) == "Card"


async def test_a_row_recycled_inside_its_shadow_root_loses_its_refs(browser, site):
    rows = """<ul><li><p></p></li><li><p></p></li></ul><script>
      const roots = [...document.querySelectorAll("p")].map((p) => p.attachShadow({mode: "open"}));
      roots.forEach((root) => (root.innerHTML = "<b>.</b><button>Delete</button>"));
      const show = (...names) => roots.forEach((root, i) => (root.firstChild.innerText = names[i]));
      show("milk", "eggs");
    </script>"""
    page = await browser.new_page(site.add("/", rows))
    of_milk = (await page.snapshot()).find_all("Delete")[0]
    await page.evaluate("show('eggs', 'rice')")
    with pytest.raises(StaleRefError):
        await page.click(of_milk)


async def test_a_recycled_row_loses_its_refs(shop):
    milk, eggs = (await shop.snapshot()).find_all("Delete")
    await shop.evaluate("""const [a, b] = document.querySelectorAll("li");
        a.firstChild.data = b.firstChild.data; b.remove()""")

    for node in (milk, eggs):
        with pytest.raises(StaleRefError):
            await shop.expand(node)


async def test_s19_refs_belong_to_their_document(any_browser, site):
    page = await any_browser.new_page(site.add("/a", "<a href=/b>Onward</a>"))
    await page.snapshot()
    await page.goto(site.add("/b", "<button>On B</button>"))
    on_b = (await page.snapshot(delta=True)).find("On B")
    await page.back()

    snapshot = await page.snapshot()

    assert snapshot.document == 3
    assert await page.expand(snapshot.find("Onward")) == "Onward"
    with pytest.raises(StaleRefError):
        await page.expand(on_b)


async def test_s27_frames_that_never_answer_are_marked_unread(any_browser, site):
    site.add(
        "/spin",
        """<script>onmessage = () => {
        const note = new XMLHttpRequest(); note.open("GET", "/spinning", false); note.send();
        while (true) {} }</script>""",
    )
    body = f"""<h1>Main</h1><iframe title=Spin src="{site.url("/spin", "localhost")}"></iframe>
        <div style="height:50000px"></div><iframe title=Lazy loading=lazy src=/lazy></iframe>"""
    page = await any_browser.new_page(site.add("/", body))
    await page.evaluate("frames[0].postMessage('', '*')")
    await site.requested("/spinning")

    for _ in range(2):
        snapshot = await page.snapshot(timeout=15)
        assert snapshot.find("Main")
        assert [node.states for node in snapshot.find_all(role="iframe")] == [("unread",)] * 2


async def test_s28_every_string_is_text_and_emoji_stay_whole(any_browser, site):
    body = f"""<p id=p></p><p>x{"😀" * 3000}</p><input id=i><script>
        document.title = "a\\uD83D"; p.textContent = "b\\uD83D c"; i.value = "\\uDE00"</script>"""
    page = await any_browser.new_page(site.add("/", body))

    for detail in ("short", "medium", "long"):
        snapshot = await page.snapshot(detail=detail)
        (snapshot.text + page.title).encode()
        assert set(snapshot.find("x").name) == {"x", "😀"}
    assert snapshot.find("b\ufffd c")
    assert await page.expand(snapshot.find("x")) == "x" + "😀" * 3000


async def test_s31_passwords_never_appear(any_browser, site, caplog):
    caplog.set_level(logging.DEBUG)
    body = """<label>Old <input type=password id=a></label><button aria-labelledby=a></button>
        <label><input type=checkbox> Keep <input type=password id=b value=markup-secret></label>"""
    page = await any_browser.new_page(site.add("/", body))
    seen = [await page.snapshot()]
    await page.evaluate("a.value = ['script', 'secret'].join('-'); a.focus()")
    seen += [await page.snapshot(delta=True)]
    await page.evaluate("a.type = b.type = 'text'")
    seen += [snapshot := await page.snapshot(), await page.form_fields(), await page.focused()]
    seen += [await page.expand(node) for node in snapshot]

    assert snapshot.find("Old").value == "(13 chars)"
    assert "secret" not in "".join(map(str, seen)) + caplog.text
    assert await page.query("secret") == ()


async def test_s32_a_budget_is_kept_and_the_rest_can_be_reached(any_browser, site):
    links = "".join(f'<a href="/{n}">Link {n}</a> ' for n in range(20_000))
    page = await any_browser.new_page(site.add("/", links))

    part = await page.snapshot(max_chars=10_000, timeout=90)

    assert part.truncated
    assert "... truncated:" in part.text
    names = []
    while part:
        assert len(part.text) <= 10_000
        names += [node.name for node in part if node.role == "link"]
        part = part.rest
    assert names == [f"Link {n}" for n in range(20_000)]
