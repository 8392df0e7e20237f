"""A page's text, HTML and links."""

import random
from html import escape

import anyio
import psutil
import pytest
from markdown_it import MarkdownIt

from sketerm_async import (
    InvalidArgsError,
    NavigationError,
    NotFoundError,
    SketermTimeoutError,
    open_browser,
)
from sketerm_async._wire.arguments.content import ReadArguments, content_of_fetch

GUIDE = """<title>Guide</title><nav><a href=/home>Home</a></nav>
<main><h1>Guide</h1><p>Use <b>care</b> and <a href=tools>good tools</a>.</p>
<ul><li>One<ul><li>Inner</li></ul><li>Two</ul>
<pre><code class=language-python>if a &lt; b:\n    pass</code></pre>
<p hidden>Unseen</p><p style="visibility:hidden">Veiled</p><script>var code</script></main>
<footer>Imprint</footer>"""


async def test_read_gives_the_main_content_or_the_whole_page(any_browser, site):
    page = await any_browser.new_page(site.add("/docs/guide", GUIDE))
    article = await page.read()
    assert (article.title, article.url) == ("Guide", site.url("/docs/guide"))
    assert article.markdown == (
        f"# Guide\n\nUse **care** and [good tools]({site.url('/docs/tools')}).\n\n"
        "- One\n  - Inner\n- Two\n\n```python\nif a < b:\n    pass\n```\n"
    )
    assert article.text == (
        "Guide\n\nUse care and good tools.\n\nOne\nInner\nTwo\n\nif a < b:\n    pass"
    )
    assert article.links == (site.url("/docs/tools"),)
    whole = await page.read(whole_page=True)
    assert "Imprint" in whole.text
    assert whole.links == (site.url("/home"), site.url("/docs/tools"))
    assert (await page.read(selector="footer")).markdown == "# Guide\n\nImprint\n"
    with pytest.raises(NotFoundError):
        await page.read(selector="#absent")
    with pytest.raises(InvalidArgsError):
        await page.read(selector="p[")


async def test_html_and_links_are_of_the_rendered_document(any_browser, site):
    body = """<!doctype html><base href=/shop/><nav><a href=a>A</a></nav><div id=app></div>
        <a href="javascript:go()">Go</a><a href=a hidden>Again</a>
        <script>requestAnimationFrame(() => app.innerHTML = "<a href='?p=2'>Next</a>")</script>"""
    page = await any_browser.new_page(site.add("/", body))
    facts = (await page._core.call(content_of_fetch(None, markdown=True))).facts
    html, links, article = facts["html"], tuple(facts["links"]), facts["article"]
    assert html == await page.html()
    assert html.startswith("<!DOCTYPE html><html>")
    assert links == (site.url("/shop/a"), site.url("/shop/?p=2"))
    assert "Next" in article["text"]
    assert await page.html(selector="#app") == '<div id="app"><a href="?p=2">Next</a></div>'
    assert [(link.text, link.area, link.visible) for link in await page.links()] == [
        ("A", "nav", True),
        ("Next", "other", True),
        ("Again", "other", False),
    ]


async def test_a_two_megabyte_article_comes_whole(any_browser, site):
    paragraphs = [f"Paragraph {n} says déjà vu 😀. " + "It goes on. " * 160 for n in range(1100)]
    body = "<article>" + "".join(f"<p>{each}</p>" for each in paragraphs) + "</article>"
    page = await any_browser.new_page(site.add("/", body))
    article = await page.read(timeout=120)
    assert len(article.text) > 2_000_000
    assert article.text.split("\n\n") == [each.strip() for each in paragraphs]
    assert article.markdown.strip() == article.text


async def test_many_links_and_a_long_selection_come_whole(any_browser, site):
    items = "".join(f'<li><a href="/{n}">{n:0200}</a></li>' for n in range(5500))
    page = await any_browser.new_page(site.add("/", f"<ul>{items}</ul>"))
    assert [int(link.text) for link in await page.links()] == list(range(5500))
    assert await page.html(selector="ul") == f"<ul>{items}</ul>"


async def test_a_page_that_never_loaded_cannot_be_read(any_browser, site):
    page = await any_browser.new_page(site.add("/drop", lambda _: None))
    for read in (page.read, page.html, page.links):
        with pytest.raises(NavigationError, match="ERR_EMPTY_RESPONSE"):
            await read()
    await page.goto(site.url("/missing"))
    assert (await page.read()).text == "Not found"
    await page.goto(site.gate("/slow").url, timeout=0.2)
    with pytest.raises(NavigationError, match="no answer in time"):
        await page.read()
    assert (await (await any_browser.new_page()).read()).markdown == ""


async def test_s14_reading_a_spinning_page_ends_at_its_deadline(any_browser, site):
    spin = "onload = () => setTimeout(() => { navigator.sendBeacon('/on'); while (true); }, 50)"
    page = await any_browser.new_page(site.add("/", f"<p>Text</p><script>{spin}</script>"))
    await site.requested("/on")
    for read in (page.read, page.html, page.screenshot):
        with pytest.raises(SketermTimeoutError):
            await read(timeout=0.2)
    await page.aclose()
    assert await any_browser.pages() == []


async def test_s26_a_web_component_is_read_once_in_rendered_order(any_browser, site):
    body = """<x-card><template shadowrootmode=open><h2>Heading</h2>
        <button><slot name=label>Fallback</slot></button><p><slot></slot></p></template>
        Body<span slot=label>Save</span><span slot=nowhere>Unslotted</span></x-card>"""
    page = await any_browser.new_page(site.add("/", body))
    assert (await page.read()).text.split() == ["Heading", "Save", "Body"]


async def test_frames_are_read_in_place_or_named_as_unread(browser, site):
    site.add("/inner", "<p>Inside</p><a href=/deep>Deep</a>")
    stuck = site.add("/drop", lambda _: None)
    body = f"""<p>Before</p><iframe src="{site.url("/inner", "localhost")}"></iframe>
        <iframe src="{stuck}"></iframe><p>After</p>"""
    article = await (await browser.new_page(site.add("/", body))).read()
    assert article.text.split() == ["Before", "Inside", "Deep", "After"]
    assert article.links == (site.url("/deep", "localhost"),)
    assert article.unread_frames == (stuck,)


async def test_s28_half_a_character_and_a_limit_inside_an_emoji(any_browser, site):
    body = r"""<p id=p></p><script>document.title = "T\uD83D";
        p.textContent = "a\uD83Db" + "😀".repeat(50)</script>"""
    page = await any_browser.new_page(site.add("/", body))
    article = await page.read()
    assert article.title == "T\ufffd"
    assert article.text.endswith("a\ufffdb" + "😀" * 50)
    assert "a\ufffdb" in await page.html()
    parts, offset = [], 0
    while offset is not None:
        facts = (await page._core.call(ReadArguments(offset=offset, max_chars=41))).facts
        parts.append(facts["markdown"])
        offset = facts["next_offset"]
    assert "".join(parts) == article.markdown


async def test_s29_every_value_stays_under_its_heading(any_browser, site):
    body = """<table><tr><th rowspan=2>Region<th colspan=2>Sales<th rowspan=2>Note
        <tr><th>Q1<th>Q2
        <tr><th rowspan=2>North<td>1<td>2<td>a | b
        <tr><td><td>4<td>two<br>lines
        <tr><th>South<td colspan=2>5<td></table>"""
    article = await (await any_browser.new_page(site.add("/", body))).read()
    rows = [
        ["Region", "Sales Q1", "Sales Q2", "Note"],
        ["North", "1", "2", "a | b"],
        ["North", "", "4", "two lines"],
        ["South", "5", "5", ""],
    ]
    assert [line.split("\t") for line in article.text.split("\n")] == rows
    tokens = MarkdownIt().enable("table").parse(article.markdown)
    cells = [token.content for token in tokens if token.type == "inline"]
    assert cells == [cell for row in rows for cell in row]


async def test_fields_show_their_values_but_no_password(browser, site):
    body = """<label>Name <input value=Ann></label> <input type=password id=p>
        <label><input type=checkbox checked> Sliced</label>
        <select><option>Rye<option selected>Spelt</select><script>p.value = "hunter2"</script>"""
    article = await (await browser.new_page(site.add("/", body))).read()
    assert article.text == "Name Ann (hidden) [x] Sliced Spelt"


@pytest.mark.parametrize(
    ("template", "markup"),
    [
        ("<p>{}</p>", []),
        ("<h2>{}</h2>", []),
        ("<ul><li>{}</li></ul>", []),
        ("<p><a href=http://a.test/(>{}</a></p>", ["link_open", "link_close"]),
        ("<p><code>{}</code></p>", ["code_inline"]),
        ("<table><tr><th>{}</th></tr></table>", []),
    ],
)
async def test_page_text_never_becomes_markup(browser, template, markup):
    choose = random.Random(3)
    pieces = [*"*_`[]()<>!#-+|\\&~=:. a1", "<img src=x>", "[a](b)", "&amp;", "1.", "---", "```"]
    lines = ["".join(choose.choices(pieces, k=choose.randrange(1, 7))) for _ in range(1000)]
    lines = [" ".join(line.split()) for line in lines if line.strip()]
    page = await browser.new_page()
    body = "".join(template.format(escape(line)) for line in lines)
    await page.evaluate("html => { document.body.innerHTML = html }", body)
    article = await page.read(whole_page=True)
    assert article.text.split("\n\n") == lines
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(article.markdown)
    shown = [token.children for token in tokens if token.type == "inline"]
    for line, inline in zip(lines, shown, strict=True):
        assert "".join(token.content for token in inline) == line
        assert [token.type for token in inline if token.type != "text"] == markup


async def test_files_that_are_not_html_and_odd_documents(browser, site):
    page = await browser.new_page(site.add("/a", '{"a": [1,\n 2]}', content_type="text/plain"))
    assert (await page.read()).text == '{"a": [1,\n 2]}'
    await page.goto(site.add("/b", '{"a": 1}', content_type="application/json"))
    assert (await page.read()).text == '{"a": 1}'
    await page.goto(site.add("/c", "<form><input name=getAttribute>Kept</form><img name=body>"))
    assert "Kept" in (await page.read()).text
    await page.goto(site.add("/d", "<div>" * 400 + "Deep"))
    assert (await page.read()).text == "Deep"


async def test_the_wire_searches_and_lists(browser, site):
    page = await browser.new_page(site.add("/", GUIDE))

    async def read(**arguments):
        return (await page._core.call(ReadArguments(**arguments))).facts

    found = await read(mode="regex", pattern="GOOD \\w+", ignore_case=True)
    assert [match["match"] for match in found["matches"]] == ["good tools"]
    assert (await read(mode="resources"))["script_count"] == 1
    link = next(each for each in (await read())["entities"] if each["kind"] == "link")
    assert link["id"] == (await page.snapshot()).find("good tools", role="link").id
    with pytest.raises(InvalidArgsError):
        await read(mode="regex", pattern="(")


async def test_a_lost_extractor_is_replaced_and_none_outlives_the_browser(site):
    def extractors():
        children = psutil.Process(browser.pid).children()
        return [child for child in children if "reader.worker" in " ".join(child.cmdline())]

    async with open_browser() as browser, browser.open_page(site.add("/", GUIDE)) as page:
        await page.read()
        for worker in extractors():
            worker.kill()
        assert "care" in (await page.read()).text
        with anyio.move_on_after(0.01):
            await page.read()
        assert "care" in (await page.read()).text
        workers = extractors()
    assert workers
    assert not any(worker.is_running() for worker in workers)
