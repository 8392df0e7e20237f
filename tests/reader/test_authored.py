"""What an author wrote stays, however little it looks like prose."""

import json

import pytest

from sketerm_async import read_html
from tests.cli.running import on_asyncio, sketerm
from tests.reader.test_main_content import AROUND, ARTICLE, MENU, STORY, text_of

PARAGRAPHS = "".join(f"<p>{paragraph}</p>" for paragraph in STORY)
LINKS = "<ul><li><a href=/mill>Wend Mill</a><li><a href=/lock>Top Lock</a></ul>"
NOTES = "<div class=wrap><ol><li><a href=#r>↑</a> County Almanac, p. 6.</ol></div>"


@pytest.mark.parametrize("head", ["", ARTICLE])
@pytest.mark.parametrize(
    "section",
    ["<h2>{}</h2>{}", "<section><h2>{}</h2>{}</section>", "<h2>{}</h2><div class=level2>{}</div>"],
)
def test_the_last_sections_stay_and_what_the_site_adds_goes(section, head):
    parts = {"History": PARAGRAPHS, "See also": LINKS, "References": NOTES}
    share = "<div class=share-buttons><a href=/s>CHROME</a></div>"
    text = text_of(
        "The pier", f"<div>{''.join(map(section.format, parts, parts.values()))}{share}</div>", head
    )
    assert text.endswith("See also\n\nWend Mill\nTop Lock\n\nReferences\n\n↑ County Almanac, p. 6.")


@pytest.mark.parametrize("count", [1, 3])
def test_footnotes_and_replies_after_a_long_text(count):
    notes = "<div class=footnotes><div>1) Almanac, p. 6.</div></div>"
    reply = "<div class=change><h3>bob, 5 March 2024</h3><div class=comment><p>No.</div></div>"
    text = text_of("Berth", f"<div>{PARAGRAPHS * 4}</div>{notes}<div>{reply * count}</div>")
    assert text.endswith("1) Almanac, p. 6." + "\n\nbob, 5 March 2024\n\nNo." * count)


@pytest.mark.parametrize("price", ["€141.99", "£5.00", "1 299,00 kr", "$86"])
@pytest.mark.parametrize("length", [1, 2, 5])
def test_the_price_and_the_stock_under_a_title(price, length):
    offer = f"<div><p>{price}<p>Only 3 in stock<p><a href=/r>Write a review</a></div>"
    seen = "<li><a href=/p><img src=/p.png></a><h3><a href=/p>CHROME</a></h3><p>£9.00</li>" * 3
    content = f"{offer}<div>{PARAGRAPHS * length}</div><h2>Recently viewed</h2><ul>{seen}</ul>"
    assert f"{price}\n\nOnly 3 in stock" in text_of("Brass lamp", content)


@pytest.mark.parametrize(
    ("declared", "shown"),
    [
        ({"@type": "Product", "offers": {"price": "1299.5"}}, "Now 1.299,50 €"),
        ({"@type": "Article", "author": {"name": "Ann Lee"}}, "Words: Ann Lee"),
        ({"@type": "Article", "datePublished": "2024-03-05"}, "5 March 2024"),
        ({"@type": "Product", "sku": "K-17"}, "Code K-17"),
        ({}, "<span itemprop=sku>K-17</span>"),
    ],
)
@pytest.mark.parametrize(("tag", "length"), [("div", 3), ("aside", 3), ("aside", 0)])
def test_what_a_page_declares_stays_where_it_shows(declared, shown, tag, length):
    head = f"<script type=application/ld+json>{json.dumps(declared)}</script>"
    body = f"<h1>The pier</h1><div><p>Closed.</p>{PARAGRAPHS * length}</div><{tag}>{shown}</{tag}>"
    assert read_html(shown).text in read_html(head + body).text


def test_a_button_that_folds_a_text_and_a_ticked_task_stay():
    fold = "<div><button aria-expanded=true>Shipping</button></div>"
    task = "<ul><li><label><input type=checkbox checked> Paint</label></ul>"
    buy = "<div><button>CHROME</button></div>"
    text = text_of("Lamp", f"<div>{PARAGRAPHS}{fold}{task}{buy}{PARAGRAPHS}</div>")
    assert "Shipping\n\n[x] Paint" in text


def test_each_reply_keeps_its_author_and_its_date():
    post = (
        "<div class=post><div class=head><a class=author href=/{0}>{0}</a> "
        "<time datetime=2024-03-05T10:00Z>8 minutes ago</time></div><div class=body>{1}</div></div>"
    )
    posts = {"ann": PARAGRAPHS, "bob": "+1", "cy": STORY[0], "di": "No."}
    text = text_of("Is it closed?", "".join(map(post.format, posts, posts.values())))
    for name in ("bob", "di"):
        assert f"{name} 2024-03-05 10:00 UTC\n\n{posts[name]}" in text


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<time datetime=2024-03-05>yesterday</time>", "2024-03-05"),
        ("<x-age datetime='2024-03-05T10:00:09+01:00'>äsken</x-age>", "2024-03-05 10:00 +01:00"),
        ("<time datetime=2024-03-05>vor 3 Tagen</time>", "2024-03-05"),
        ("<a href=/t title='See log at Mar 5, 2024, 10:00'>3 hours ago</a>", "Mar 5, 2024, 10:00"),
        ("<time datetime=2024-03-05>5 March</time>", "5 March"),
        ("<time datetime=PT20M>20 minutes</time>", "20 minutes"),
    ],
)
def test_an_age_is_read_as_its_date(html, text):
    assert read_html(f"<p>{html}").text == text


@pytest.mark.parametrize(
    ("html", "markdown"),
    [
        ("<h1>Locks<span class=mw-editsection>[<a href=/e>edit</a>]</span></h1>", "# Locks"),
        ("<h1 class=sectionedit1>Locks</h1>", "# Locks"),
        ("<h1>Locks <a href='/w?do=edit'>[edit]</a></h1>", "# Locks"),
        (
            "<table><tr><th>Year<th>Cause <button aria-expanded=false>Show</button>"
            "<tr hidden><td>1953<td>Surge</table>",
            "| Year | Cause |\n| --- | --- |\n| 1953 | Surge |",
        ),
        (
            "<table><tr><td class=lines-num><td><code>if a:\n</code>"
            "<tr><td class=lines-num><td><code>    b()\n</code></table>",
            "```\nif a:\n    b()\n```",
        ),
        (
            "<div class=mermaid-block><svg></svg><button data-clipboard-text='graph TD\n  A'>",
            "```mermaid\ngraph TD\n  A\n```",
        ),
        (
            "<div class=answer><div class=markup>Which one?</div><div hidden>Which one?</div>",
            "Which one?",
        ),
    ],
)
def test_what_wikis_and_forges_wrap_text_in(html, markdown):
    assert read_html(html).markdown == f"{markdown}\n"


def test_an_icon_that_is_a_value_is_read_by_its_name():
    stars = "<span role=img aria-label='4 out of 5'><i class=star></i></span>"
    cell = "<table><tr><th>Backups<td><i class=minus aria-label='Not included'></i></table>"
    assert (
        read_html(f"<p>Rated{stars}</p>{cell}").text == "Rated 4 out of 5\n\nBackups\tNot included"
    )


def test_a_landing_page_keeps_its_opening_and_its_short_sections():
    hero = "<header class=hero><div>Moor with us</div><a class=btn href=/go>CHROME</a></header>"
    cards = "<h2>Berths</h2><div><div>North</div><div>South</div></div>"
    bands = [PARAGRAPHS, cards, PARAGRAPHS.replace("e ", "e new ")]
    text = read_html(hero + "".join(f"<section>{band}</section>" for band in bands)).text
    assert text.startswith("Moor with us\n\nThe harbour board")
    assert "Berths\n\nNorth\n\nSouth" in text


def test_a_diff_keeps_its_signs():
    row = "<tr><td><span data-type-marker={}></span><td><code>{}</code>"
    html = f"<table>{row.format('-', 'fee = 10')}{row.format('+', 'fee = 12')}</table>"
    assert read_html(html).text.split() == ["-", "fee", "=", "10", "+", "fee", "=", "12"]


def test_a_books_sidebar_is_the_authors():
    box = f"<div class=sidebar><p>{STORY[0]} See <a href=/locks>the locks</a>.</div>"
    menu = f"<div class=sidebar><ul>{MENU}</ul></div>"
    html = f"<meta name=generator content=DocBook>{menu}<h1>River</h1>{PARAGRAPHS}{box}{PARAGRAPHS}"
    text = read_html(html).text
    assert ("See the locks." in text, "CHROME" in text) == (True, False)


@on_asyncio
async def test_an_article_tells_what_it_left_out(tmp_path, site):
    html = AROUND.format(title="The pier", content=PARAGRAPHS, head="", menu=MENU)
    omitted = read_html(html).omitted
    assert omitted[-1] == "CHROME © 2024 Harbour Ltd. All rights reserved."
    assert all("CHROME" in text for text in omitted)
    assert read_html(html, whole_page=True).omitted == ()
    (path := tmp_path / "pier.html").write_text(html)
    done = await sketerm("read", "--omitted", path, site.add("/", html))
    lines = [line for line in done.stdout.splitlines() if "CHROME" in line]
    assert lines == [f"[omitted] {text}" for text in omitted] * 2


@pytest.mark.parametrize("length", [0, 3])
def test_a_shops_buttons_go_and_what_they_say_of_the_stock_stays(length):
    alert = "<form><p>Get an email alert.<p><input type=email><p><button>Notify me</button></form>"
    buttons = "<form><button>Add to basket</button></form><p><a class=btn>Add to wish list</a>"
    offer = f"<p>£5.00<p><button disabled>Sold out</button></p>{alert}{buttons}"
    text = read_html(f"<h1>Brass lamp</h1>{offer}<div>{PARAGRAPHS * length}</div>").text
    assert "£5.00\n\nSold out" in text
    assert not any(words in text for words in ("alert", "(empty)", "Notify", "Add to"))


def test_a_single_text_is_kept_whole_and_its_chrome_goes():
    text = f"<h1>The pier</h1>{PARAGRAPHS * 4}<h2>See also</h2>{LINKS}<p>Subscribe!"
    article = read_html(f"<nav>{MENU}</nav><article>{text}</article><aside>{LINKS}</aside>")
    assert article.markdown == read_html(text, whole_page=True).markdown


@pytest.mark.parametrize(
    "fold",
    [
        "<div><a role=button aria-controls=p>Step {0}</a></div><div id=p hidden>Do {0}.</div>",
        "<h3>Step {0}?</h3><div style=display:none>Do {0}.</div>",
    ],
)
def test_each_folded_answer_is_opened(fold):
    text = read_html("".join(map(fold.format, range(3)))).text
    assert text.replace("?", "").split("\n\n") == [
        line for n in range(3) for line in (f"Step {n}", f"Do {n}.")
    ]


PRODUCT = "<meta property=og:type content=product>"
CARD = "<div class=item><h3><a href=/p/{0}>Lamp {0}</a></h3><p>£{0}.50</p></div>"


def test_other_products_go_from_the_page_of_one():
    others = f"<h2>Good with</h2><div>{''.join(map(CARD.format, range(4)))}</div>"
    text = text_of("Lamp", f"<p>£86.00</p><div><h2>About</h2>{PARAGRAPHS}{others}</div>", PRODUCT)
    assert "£86.00" in text
    assert text.endswith(STORY[-1])


@pytest.mark.parametrize("head", ["", PRODUCT])
def test_a_long_listing_under_a_range_of_prices_keeps_its_items(head):
    cards = "".join(map(CARD.format, range(30)))
    text = text_of("Lamps", f"<p>£0 to £30</p><div>{cards}</div>{PARAGRAPHS}", head)
    assert all(f"Lamp {n}\n\n£{n}.50" in text for n in range(30))


def test_a_dialogs_links_go_from_among_the_text():
    dialog = "<div role=dialog><ul><li><a href=/t>Terms of use</a><li><a href=/p>Privacy policy</a>"
    text = text_of("The pier", f"<div>{PARAGRAPHS}{dialog}</ul></div>{PARAGRAPHS}</div>")
    assert text.endswith("\n\n".join(STORY * 2))


def test_long_comments_go_from_an_article_with_their_dates():
    comment = "<li class=comment><time datetime=2024-03-05>5 March</time><p>CHROME {}</li>"
    comments = f"<h2>Comments</h2><ol>{''.join(map(comment.format, STORY[:2]))}</ol>"
    text = text_of("The pier", f"<div><h2>History</h2>{PARAGRAPHS * 4}{comments}</div>", ARTICLE)
    assert text.endswith(STORY[-1])
