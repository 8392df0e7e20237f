"""PDF files: tables, paragraphs, margins, forms and scripts."""

import random

import pytest

from sketerm_async import open_browser
from sketerm_async._reader.documents import pdf
from tests.reader.documents import files
from tests.reader.documents.files import drawn_pdf, read


def lines(*texts, x=72, y=700):
    return [(x, y - 14 * at, text) for at, text in enumerate(texts)]


def test_a_pdf_keeps_its_structure_and_its_numbers():
    article = read("pdf", files.pdf())
    for part in (
        "# Kettles\n",
        files.PROSE.strip(),
        "Größe: 2<sup>31</sup> and H<sub>2</sub>O.",
        "## Prices\n",
        "| Small | 12 |",
        "| 300 | 45 |",
        "```\nif hot:\n    pour()\n```",
    ):
        assert part in article.markdown
    assert article.warnings == ()
    assert read("pdf", files.scanned_pdf(with_text_page=True)).warnings == (pdf.SCANNED_PAGES,)


@pytest.mark.parametrize("seed", range(25))
def test_every_number_of_a_table_stays_under_its_heading(seed):
    chance = random.Random(seed)
    width, pitch = chance.randint(3, 6), chance.choice([13, 16, 22])
    rows = [["Port", *(f"Fee {name}" for name in "ABCDE"[: width - 1])]]
    for name in chance.sample(
        ["Oban", "Wick", "Port Ellen", "Ayr", "Uig", "Kyle"], chance.randint(3, 6)
    ):
        amounts = [f"{chance.randrange(10 ** chance.randint(1, 4)):,}" for _ in range(width - 1)]
        amounts[chance.randrange(width - 1)] = chance.choice(["", "0"])
        rows.append([name, *amounts])
    is_ruled = chance.random() < 0.5

    def draw(canvas):
        for y, row in enumerate(rows):
            canvas.drawString(75, 700 - pitch * y, row[0])
            for x, text in enumerate(row[1:], 1):
                canvas.drawRightString(137 + 70 * x, 700 - pitch * y, text)
        if is_ruled:
            heights = [697 - pitch * y for y in range(-1, len(rows))]
            canvas.grid([72 + 70 * x for x in range(width + 1)], heights)

    found = read("pdf", drawn_pdf([draw])).markdown.splitlines()
    assert [line for line in found if "---" not in line] == [f"| {' | '.join(r)} |" for r in rows]


def test_amounts_far_from_their_names_stay_beside_them():
    page = [*lines("Thank you for your order of last week, which we sent on Monday.", y=760)]
    page += lines("Mooring", "Diesel", "Total") + lines("120.00", "45.00", "165.00", x=480)
    page += lines("Please pay within thirty days, and name the boat when you do so.", y=600)
    text = read("pdf", drawn_pdf(page)).text
    assert "Mooring\t120.00\nDiesel\t45.00\nTotal\t165.00\n\nPlease" in text


def test_margins_stay_out_and_pages_are_numbered():
    names = ["Oban", "Wick", "Uig", "Kyle"]
    pages = [
        [(72, 800, "Harbour board"), *lines(f"The ferry calls at {name}."), (290, 40, f"Page {n}")]
        for n, name in enumerate(names, 1)
    ]
    article = read("pdf", drawn_pdf(*pages, title="untitled"))
    assert article.markdown == "\n".join(f"The ferry calls at {name}.\n" for name in names)
    assert article.pages == ((0, 1), (2, 2), (4, 3), (6, 4))
    assert [chunk.page for chunk in article.chunks(max_chars=30)] == [1, 2, 3, 4]


def test_a_word_keeps_its_own_hyphen():
    page = lines(
        "Before the spring tide the harbour master asks every owner to re-",
        "sign the register, and those who re-sign late pay a fee. A mainte-",
        "nance crew then checks each mooring in the inner basin for wear.",
    )
    text = read("pdf", drawn_pdf(page)).text
    assert "to re-sign the" in text
    assert "A maintenance crew" in text


def test_text_that_looks_like_markup_stays_text():
    text = r"a <b>x</b> <sup>2</sup> [x](http://e.test) *a* _b_ `c` \d &amp; ~~s~~ $5 or $6"
    article = read("pdf", drawn_pdf(lines(text)))
    assert (article.text, article.links) == (text, ())


def test_a_form_shows_its_values():
    def fields(canvas):
        canvas.acroForm.textfield(name="boat", value="Grey Heron", x=170, y=695, height=18)
        canvas.acroForm.checkbox(name="insured", tooltip="Is insured", checked=True, x=170, y=600)

    text = read("pdf", drawn_pdf([*lines("Name of vessel:"), fields])).text
    assert text.count("Grey Heron") == 1
    assert "[x] Is insured" in text


async def test_what_a_browser_printed(site, tmp_path):
    arabic, hebrew = "وصلت السفينة إلى الميناء في الصباح", "המעבורת יוצאת מהנמל בשעה 17 בכל יום"
    table = "<table border=1 style='border-collapse:collapse'><tr><td>Port<td>In<td>Out"
    bodies = {
        f"<p dir=rtl>{arabic}": arabic,
        f"<p dir=rtl>{hebrew}": hebrew,
        f"{table}<tr><td>Oban<td>3<td>0<tr><td>Wick<td>12<td>4</table>": "| Oban | 3 | 0 |",
    }
    async with open_browser() as browser, browser.open_page() as page:
        for n, (body, wanted) in enumerate(bodies.items()):
            await page.goto(site.add(f"/{n}", f"<body style='font:18px DejaVu Sans'>{body}"))
            await page.pdf(path := tmp_path / f"{n}.pdf")
            assert wanted in read("pdf", path.read_bytes()).markdown
