"""Pages that are not articles keep their content, and lose only what surrounds it."""

import random

import pytest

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
