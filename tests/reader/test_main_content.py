"""Pages that are not articles keep their content, and lose only what surrounds it."""

import random

import pytest

from sketerm_async import read_html

WORDS = [
    "harbour",
    "tide",
    "boat",
    "rope",
    "sail",
    "wind",
    "north",
    "chart",
    "anchor",
    "keel",
    "berth",
    "pilot",
    "light",
    "buoy",
]
ARTICLE = "<meta property=og:type content=article>"


def prose(seed, words=60):
    return " ".join(random.Random(seed).choices(WORDS, k=words)).capitalize() + "."


def each(template, count):
    return "".join(template.format(n=n, prose=prose(n)) for n in range(count))


# Each has the marks KEEP0 to KEEP5, outside its long prose.
PAGES = {
    "docs": each(
        "<section><h2>Part {n}</h2><p>{prose}</p><pre>run --step KEEP{n}</pre></section>", 6
    ),
    "forum": f"<div class=post><div class=who>ann</div><div>{f'<p>{prose(9, 200)}' * 3}</div></div>"
    + each("<div class=post><div class=who>user{n}</div><div><p>Thanks KEEP{n}</div></div>", 6),
    "comments": each("<article><b>user{n}</b><p>{prose}</p><p>KEEP{n}</article>", 6),
    "listing": f"<p>{prose(9)}</p><ul>"
    + each("<li><a href=/p/{n}>Kettle KEEP{n}</a> <span>€1{n}</span>", 6)
    + "</ul>",
    "app": "<div role=grid>"
    + each("<div role=row><div role=gridcell>KEEP{n}</div><button>Pay</button></div>", 6)
    + "</div>",
}


@pytest.mark.parametrize(
    "around", ["<main>{}</main>", "<div>{}</div>", ARTICLE + "<main>{}</main>"]
)
@pytest.mark.parametrize("kind", PAGES)
async def test_nothing_is_lost(browser, site, kind, around):
    html = f"""<!doctype html><title>T</title><nav><a href=/>CHROME</a></nav>
    {around.format(PAGES[kind])}<footer>CHROME</footer>"""
    text = (await (await browser.new_page(site.add("/", html))).read()).text
    assert [n for n in range(6) if text.count(f"KEEP{n}") != 1] == []
    assert "CHROME" not in text


AROUND = """<title>{title} | Harbour</title>{head}
<div class=top><a href=/>CHROME</a><ul>{menu}</ul></div>
<div class=page><h1>{title}</h1>{content}</div>
<div class=bottom><ul>{menu}</ul><p>CHROME © 2024 Harbour Ltd. All rights reserved.</div>"""
MENU = each("<li><a href=/c/{n}>CHROME {n}</a>", 8)
STORY = [
    "The harbour board said on Monday that the north pier will close for repairs until the spring.",
    "Engineers found that the storms of the winter washed out much of the stone under its deck, "
    "and that two of the piles could no longer carry the weight of a loaded lorry.",
    "It was no surprise.",
    '"We would rather lose a season than lose the pier," the harbour master told a meeting of boat '
    "owners, who will be offered berths on the south side at no extra cost.",
    "The work is expected to cost about two million pounds, of which the county has promised half. "
    "The rest will come from mooring fees, which are to rise by a tenth in each of three years.",
]


def text_of(title, content, head=""):
    text = read_html(AROUND.format(title=title, content=content, head=head, menu=MENU)).text
    assert "CHROME" not in text
    return text


def test_an_article_keeps_its_body_with_its_table_and_code():
    body = "".join(f"<p>{paragraph}</p>" for paragraph in STORY)
    exact = "<table><tr><th>Year<th>Fee<tr><td>1<td>110</table><pre>fee *= 1.1</pre>"
    comment = "<li class=comment><a href=/u>user{n}</a><p>About time, I say. Reply</li>"
    content = f"""<div class=share><a href=/s>Share</a> <a href=/t>Tweet</a></div>
        <div class=story>{body}{exact}{body.replace("e ", "e  new ")}</div>
        <div class=related><h3>Related</h3><ul>{MENU}</ul></div>
        <div id=comments><h3>Comments</h3><ol>{each(comment, 3)}</ol></div>"""
    text = text_of("North pier to close", content, ARTICLE)
    assert text.startswith("\n\n".join([*STORY, "Year\tFee\n1\t110", "fee *= 1.1"]))
    assert text.endswith("years.")


def test_a_listing_keeps_its_items_beside_a_long_text():
    item = "<div class=card><a href=/p/{n}>Kettle K{n}</a><p>€{n}.50</p><button>Add</button></div>"
    essay = "".join(f"<p>{paragraph}</p>" for paragraph in STORY * 3)
    text = text_of("Kettles", f"<div class=grid>{each(item, 24)}</div><div>{essay}</div>")
    assert [n for n in range(24) if f"Kettle K{n}\n\n€{n}.50" not in text] == []


def test_a_thread_keeps_its_shortest_replies():
    replies = [" ".join(STORY), "+1", "Thanks!", STORY[1], "Same here", "<p>No.<p>Not at all."]
    post = (
        "<div class=post><a href=/u>someone</a><div class=body>{}</div><a href=/r>Quote</a></div>"
    )
    text = text_of("Is the pier closed?", "".join(map(post.format, replies)), ARTICLE)
    assert [reply for reply in [*replies[:5], "No.", "Not at all."] if reply not in text] == []


def test_replies_inside_replies_are_kept():
    replies = [STORY[1], "yes", STORY[0], "lol no", "+1"]
    reply = (
        "<div class=comment><div class=meta><a href=/u>ann</a> 2h</div><div class=md><p>{}</div>"
    )
    nested = "<div class=child>".join(map(reply.format, replies)) + "</div>" * 9
    text = text_of("Is the pier closed?", f"<p>{STORY[3]} {STORY[4]}</p>{nested}")
    assert [reply for reply in replies if reply not in text] == []


def test_a_form_under_some_prose_keeps_its_fields():
    fields = each("<div><label>Field {n} <input value=v></label></div>", 6)
    html = f"<main><p>{' '.join(STORY)}<form>{fields}</form><div role=status>Saved</div></main>"
    assert read_html(html).text.endswith("Field 4 v\n\nField 5 v\n\nSaved")


@pytest.mark.parametrize(
    ("title", "header", "top"),
    [
        ("Harbour", "<h1>Kettles on offer</h1><p>This week", "Kettles on offer"),
        ("Kettles - Harbour", "<h1>Harbour</h1>", "Kettles - Harbour"),
        ("Kettles", "<h1><a href=/>Harbour</a></h1>", "Kettles"),
    ],
)
def test_a_header_gives_the_title_unless_it_names_the_site(title, header, top):
    html = f"<title>{title}</title><header>{header}</header><section><p>{STORY[0]}</section>"
    assert read_html(html).markdown == f"# {top}\n\n{STORY[0]}\n"


def test_cards_keep_their_figures():
    figures = {
        "Earnings (Monthly)": "$40,000",
        "Earnings (Annual)": "$215,000",
        "Tasks": "50%",
        "Pending Requests": "18",
    }
    card = "<div class=card><div class=text>{}</div><div class=count>{}</div></div>"
    cards = "".join(map(card.format, figures, figures.values()))
    rest = f"<div><p>{STORY[1]}<p>{STORY[3]}</div>"
    text = text_of("Dashboard", f"<div class=row>{cards}</div>{rest}")
    assert [pair for pair in figures.items() if "\n\n".join(pair) not in text] == []


def test_a_bold_label_stays_with_its_text():
    facts = {
        "Education": "B.S. in Computer Science from the University of Tennessee",
        "Location": "Malibu, California",
        "Skills": "Design and coding",
        "Notes": STORY[0],
    }
    card = "".join(map("<strong>{}</strong><p>{}</p><hr>".format, facts, facts.values()))
    rest = f"<div><p>{STORY[1]}<p>{STORY[3]}</div>"
    text = text_of("Profile", f"<div class=card>{card}</div>{rest}")
    assert [pair for pair in facts.items() if "\n\n".join(pair) not in text] == []
