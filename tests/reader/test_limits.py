"""Odd and hostile pages, and the workers that read them."""

import random
import textwrap

import anyio
import pytest
from markdown_it import MarkdownIt

from sketerm_async import FailedError, InvalidArgsError, extract_html, open_browser, read_html
from sketerm_async._engine.content.workers import TURNS


@pytest.mark.parametrize("cell", ["colspan=1000 rowspan=65534", "rowspan=0", "colspan=1000"])
def test_spans_do_not_multiply_a_table(cell):
    article = read_html("<table>" + f"<tr><td {cell}>cell" * 400)
    assert article.text.split() == ["cell"] * 400


def test_spans_do_not_multiply_a_long_text():
    rows = "<tr><td>a" * 1000
    article = read_html(f"<table><tr><td rowspan=0>{'long ' * 5000}{rows}</table>")
    assert article.text.split().count("long") == 5000


def test_deep_nesting_keeps_the_text():
    for opening in (
        "<div>",
        "<ul><li>",
        "<table><tr><td>",
        "<b><sup>",
        "<math><mrow>",
        "<svg><text>",
        "<blockquote>",
        "<div class=note>x",
        "<div role=listitem>",
        "<summary>",
    ):
        assert "7" in read_html(opening * 700 + "7").text


@pytest.mark.parametrize("kind", [str, str.encode])
def test_nesting_past_the_limit_is_refused_and_a_long_flat_page_is_not(kind):
    rows = "<table>" + "<tr><td><font>a" * 7000 + "</table>"
    assert read_html(kind(rows), whole_page=True).text.count("a") == 7000
    with pytest.raises(InvalidArgsError, match="deeper than the limit of 20,000 elements"):
        read_html(kind("<p>a</p>" * 5000 + "<div>" * 1_000_000 + "</div>" * 1_000_000))


def numbered(text, count):
    return "".join(text.replace("@", str(number)) for number in range(count))


@pytest.mark.parametrize("kind", [str, str.encode, lambda text: text.encode("utf-16")])
@pytest.mark.parametrize(
    ("html", "limit"),
    [
        (lambda: f"<p{numbered(' a@', 1001)}>", "1,000 attributes"),
        (lambda: "<p>a</p>" * 900 + "<P" + numbered("\na@='>'", 50_000), "1,000 attributes"),
        (lambda: numbered("<body a@>", 50_000), "1,000 attributes"),
        (lambda: numbered("<FONT color=@>a", 50_000), "1,000 different unclosed formatting tags"),
        (lambda: numbered("<p><b id=@>a</p>", 50_000), "repeat in each paragraph"),
        (lambda: f"<p>{numbered('<i id=@>', 300)}" + "<p>a" * 50_000, "repeat in each paragraph"),
        (lambda: "<table>" + "<span>" * 50_000, "20,000 elements"),
        (lambda: "<template>" * 50_000, "20,000 elements"),
    ],
)
def test_what_would_hold_up_the_parser_is_refused(kind, html, limit):
    with pytest.raises(InvalidArgsError, match=limit):
        read_html(kind(html()))


@pytest.mark.parametrize(
    "markup",
    [
        f"<p{numbered(' a@=1', 1000)}>",
        f"<script>'</b>'; a<b {'c ' * 5000}</script>",
        f"<!-- </b> <b {'c ' * 5000} -->",
        f"<p title='<b {'c ' * 5000}'>",
        "<p><font size=2><b>a" * 2000,
        numbered("<font color=@>a</font>", 3000),
    ],
    ids=lambda markup: markup[:12],
)
def test_what_only_looks_like_that_is_read(markup):
    assert read_html(f"{markup}<p>The end", whole_page=True).text.endswith("The end")


def test_selectors_of_places_work_among_many_siblings():
    items = numbered("<li>@", 6000)
    html = f"<style>ul:has(li) > :nth-last-child(2n), p ~ li {{display: none}}</style><ul>{items}"
    text = read_html(html, whole_page=True, exclude="li:nth-of-type(n + 7)").text
    assert text.split() == ["1", "3", "5"]


def test_a_selector_is_not_tried_on_every_choice_of_ancestors():
    html = f"<style>i:not(.a) {'div ' * 20}{{display: none}}</style><i class=a>{'<div>' * 60}Text"
    assert read_html(html).text == "Text"


def test_work_that_multiplies_is_refused():
    rules = numbered("p:not(.c@) {display: block}", 2000)
    with pytest.raises(InvalidArgsError, match="page's CSS takes more than the limit"):
        read_html(f"<style>{rules}</style>{'<p>a' * 2000}")
    with pytest.raises(InvalidArgsError, match="selector through the page takes more than"):
        extract_html("<p>a" * 2000, {"item": "p:has(~ p:has-text('b'))", "fields": {"a": "b"}})


def test_a_repeated_header_ends_its_column():
    html = "<table>" + numbered("<tr><th>Size<th>Price<tr><td>@<td>1", 3)
    (record,) = extract_html(html, {"fields": {"sizes": {"label": "Size", "type": "list"}}})
    assert list(record["sizes"]) == ["0", "1", "2"]


def test_a_long_heading_or_url_is_not_repeated_for_each_row():
    long = "x" * 10_000
    rows = "<tr><td><pre>a\nb</pre><td>c" * 100
    for html in (f"<table><tr><th>{long}<th>B{rows}", f"<a href=/{long}>{'<p>a' * 100}"):
        assert len(read_html(html, whole_page=True).markdown) < 2 * len(html)


@pytest.mark.parametrize("seed", range(30))
def test_any_mix_of_marks_says_in_markdown_what_it_says_in_text(seed):
    choose = random.Random(seed)
    tags = ["b", "i", "s", "code", "a href=http://a.test/", "span style=display:inline-block"]
    texts = ["a", "b c", " ", ".", "*", "_", "~", "`", "[", "](x)", "!", "&lt;i>", "1.", "-", "\\"]

    def inline(depth):
        if depth > 3 or choose.random() < 0.5:
            return choose.choice(texts)
        tag = choose.choice(tags)
        inner = "".join(inline(depth + 1) for _ in range(choose.randint(0, 3)))
        return f"<{tag}>{inner}</{tag.split()[0]}>"

    parser = MarkdownIt().enable("strikethrough")
    for _ in range(60):
        html = "".join(inline(0) for _ in range(4))
        article = read_html(html)
        tokens = [
            inner for token in parser.parse(article.markdown) for inner in token.children or ()
        ]
        shown = "".join(
            "~~" if token.tag == "s" or token.content in ("<del>", "</del>") else token.content
            for token in tokens
            if token.type != "html_inline" or "del>" in token.content
        )
        assert shown.replace(" ", "") == article.text.replace(" ", ""), (html, article.markdown)


def with_worker_hook(tmp_path, monkeypatch, code):
    """Have each of the reader's workers run `code` as it starts."""
    body = textwrap.indent(textwrap.dedent(code), "    ")
    hook = f"import sys\nif sys.orig_argv[-1].endswith('reader.worker'):\n{body}"
    (tmp_path / "sitecustomize.py").write_text(hook)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))


async def test_slow_reads_hold_up_no_other(site, tmp_path, monkeypatch):
    held = site.gate("/held")
    code = f"""
        import urllib.request
        from sketerm_async._reader import reading
        def run(job, run=reading.run):
            if "Slow" in job.document.json:
                urllib.request.build_opener(urllib.request.ProxyHandler({{}})).open({held.url!r})
            return run(job)
        reading.run = run
    """
    with_worker_hook(tmp_path, monkeypatch, code)
    async with open_browser(timeout=100) as browser, anyio.create_task_group() as slow:
        for _ in range(TURNS):
            slow.start_soon((await browser.new_page(site.add("/slow", "<p>Slow"))).read)
        await held.reached(TURNS)
        page = await browser.new_page(site.add("/", "<p>Text"))
        assert (await page.read()).text == "Text"
        slow.cancel_scope.cancel()


async def test_the_wait_for_a_worker_is_not_part_of_the_timeout(site, tmp_path, monkeypatch):
    with_worker_hook(tmp_path, monkeypatch, "import time; time.sleep(3.5)")
    async with open_browser() as browser, browser.open_page(site.add("/", "<p>Text")) as page:
        assert (await page.read(timeout=3)).text == "Text"


async def test_a_worker_that_cannot_import_says_why(site, tmp_path, monkeypatch):
    (tmp_path / "selectolax.py").write_text("raise ImportError('libfoo.so is missing')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    async with open_browser() as browser, browser.open_page(site.add("/", "<p>Text")) as page:
        with pytest.raises(FailedError, match=r"cannot start: ImportError: libfoo\.so is missing"):
            await page.read()


async def test_a_read_past_a_limit_names_it_and_the_next_goes_on(site, tmp_path, monkeypatch):
    code = """
        import threading
        from sketerm_async._reader import limits, reading
        limits.MAX_OUTPUT = 1 << 20
        def run(job, run=reading.run):
            if "Greedy" in job.document.json:
                held = b"x" * (limits.MAX_MEMORY + 1)
                threading.Event().wait()
            return run(job)
        reading.run = run
    """
    with_worker_hook(tmp_path, monkeypatch, code)
    async with open_browser(timeout=100) as browser, browser.open_page() as page:
        for body, limit in [
            ("Greedy", ".* of memory"),
            ("word " * 120_000, "1 MiB of output"),
        ]:
            await page.goto(site.add(f"/{len(body)}", f"<p>{body}"))
            with pytest.raises(FailedError, match=f"more than the limit of {limit}"):
                await page.read()
        await page.goto(site.add("/", "<p>Text"))
        assert (await page.read()).text == "Text"
