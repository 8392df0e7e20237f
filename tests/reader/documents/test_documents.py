"""Office and CSV files as Markdown, and why one cannot be read."""

import csv
import datetime
import gzip
import io
import random
import re
from pathlib import Path

import docx
import pytest

from sketerm_async import (
    FailedError,
    FetchOutcome,
    InvalidArgsError,
    UnavailableError,
    open_pool,
    read_document,
)
from sketerm_async._reader.documents import large_sheets, office_repairs, tables
from sketerm_async._wire import extras
from tests.cli.running import on_asyncio, sketerm
from tests.reader.documents import files

HERE = Path(__file__).parent
TABLE = "| Size | Price |\n| --- | --- |\n| Größe 1 | 1,50 |\n"


def read(kind, body):
    article = files.read(kind, body)
    return article.markdown, article.warnings


def test_a_word_file():
    markdown, _ = read("docx", files.word())
    for part in ("# Kettles\n", "2<sup>31</sup>", "- Fill it", "| Small | 12 |"):
        assert part in markdown
    assert "Add 5 μg.\n\n```\nif hot:\n    pour()\n```" in markdown
    assert "25" not in markdown


def test_an_old_word_file():
    """LibreOffice saved it, with raised, hidden and deleted text."""
    markdown, warnings = read("doc", gzip.decompress((HERE / "kettles.doc.gz").read_bytes()))
    assert "Up to 2³¹\n" in markdown
    assert ("Fee twelve\n" in markdown, warnings) == (True, ())


@pytest.mark.parametrize(
    ("kind", "body"),
    [
        ("pptx", files.slides()),
        ("rtf", rb"{\rtf1\ansi Area in m{\super 2}{\v  Withdrawn}{\deleted  Old}\par}"),
        ("epub", files.epub('<p>Area in m<sup>2</sup></p><p style="display:none">Withdrawn</p>')),
        (
            "odt",
            files.open_document(
                "text",
                '<text:p>Area in m<text:span text:style-name="Up">2</text:span>'
                '<text:span text:style-name="Gone">Withdrawn</text:span></text:p>',
            ),
        ),
    ],
    ids=["pptx", "rtf", "epub", "odt"],
)
def test_raised_text_is_marked_and_hidden_text_stays_out(kind, body):
    assert read(kind, body)[0].lstrip("# ") == "Area in m<sup>2</sup>\n"


def test_a_sheet_has_nothing_hidden_and_spreads_merged_cells():
    def edit(sheet):
        for row in [("West", "Oban", 11, 900), (None, "Wick", 12, 900), ("Old", "Ayr", 13, 9)]:
            sheet.append(row)
        sheet.merge_cells("A2:A3")
        sheet.row_dimensions[4].hidden = sheet.column_dimensions["C"].hidden = True
        sheet["D2"].number_format, sheet["D3"].number_format = "[$€-2]0.00", "[$¥-411]0"

    body = files.workbook({"A1": "Coast", "B1": "Port", "C1": "Cost", "D1": "Fee"}, edit=edit)
    rows = ["| West | Oban | €900.00 |", "| West | Wick | ¥900 |"]
    assert read("xlsx", body)[0].splitlines()[-2:] == rows

    def row(*texts, shown="visible"):
        cells = "".join(f"<table:table-cell><text:p>{t}</text:p></table:table-cell>" for t in texts)
        return f'<table:table-row table:visibility="{shown}">{cells}</table:table-row>'

    columns = '<table:table-column table:visibility="collapse"/>'
    rows = (
        row("Cost", "Size", "Price") + row(1, "Old", 2, shown="filter") + row(3, "Größe 1", "1,50")
    )
    body = files.open_document("spreadsheet", f"<table:table>{columns}{rows}</table:table>")
    assert read("ods", body)[0] == TABLE


def test_a_large_sheet_is_read_in_pieces_as_it_is_whole(monkeypatch):
    def edit(sheet):
        for n in range(200):
            sheet.append([None, n if n % 70 < 20 else None, f"Boat {n}", n / 4, "Cost"])
            sheet.row_dimensions[n + 2].hidden = n % 3 == 0
        for n in range(2, 190, 3):
            sheet.merge_cells(f"D{n + 1}:D{n + 2}")
        sheet.column_dimensions["E"].hidden = True
        sheet.parent.create_sheet("Notes").append(["Small", "sheet"])

    body = files.workbook({"B1": "Number", "C1": "Name", "D1": "Fee"}, edit=edit)
    whole = read("xlsx", body)
    assert "|  | Boat 199 | 49.75 |" in whole[0]
    monkeypatch.setattr(large_sheets, "PIECE_BYTES", 2000)
    assert read("xlsx", body) == whole


def test_a_workbook_shows_values_as_its_cells_do():
    values = [0.1 + 0.2, 0.125, 501, datetime.date(2026, 3, 4), 12345678901234, True, "a|b"]
    cells = {"A1": "Price list"} | {f"{c}3": c for c in "BCDEFGH"}
    cells |= {f"{c}5": value for c, value in zip("BCDEFGH", values, strict=True)}
    markdown, warnings = read("xlsx", files.workbook(cells, {"C5": "0.0%", "D5": "00000"}))
    assert "Prices\n\nPrice list\n\n| B | C |" in markdown
    assert "| 0.3 | 12.5% | 00501 | 2026-03-04 | 12345678901234 | TRUE | a\\|b |" in markdown
    assert warnings == ()
    assert read("xlsx", files.workbook({"A1": 1, "B1": "=A1*2"}))[1] == (office_repairs.UNCOMPUTED,)


@pytest.mark.parametrize(
    "body",
    [
        'Size,Price\nGröße 1,"1,50"\n'.encode(),
        "\ufeffSize;Price\r\n\r\nGröße 1;1,50\r\n;\r\n".encode(),
        "sep=;\nSize;Price\nGröße 1;1,50".encode(),
        "Size\tPrice\rGröße 1\t1,50\r".encode("utf-16"),
    ],
)
def test_a_csv_file_as_people_save_it(body):
    assert read("csv", body) == (TABLE, ())


@pytest.mark.parametrize(
    ("body", "row"),
    [
        (b'name\tsize\n"Big nail\t5\nSmall\t3\nPipe 2"\t9\n', "| Small | 3 |"),
        (b",price\nTea,3\n", "|  | price |"),
        (b"price\n1,50\n2,75\n", "| 1,50 |"),
    ],
)
def test_a_csv_file_of_an_odd_shape(body, row):
    assert row in read("csv", body)[0].splitlines()


def test_a_local_file(tmp_path, monkeypatch):
    (path := tmp_path / "PRICES.CSV").write_bytes("Size;Price\nGröße 1;1,50".encode("cp1252"))
    article = read_document(path, encoding="windows-1252")
    assert (article.markdown, article.url) == (TABLE, path.as_uri())
    assert "# Kettles" in read_document(files.word()).markdown
    with pytest.raises(FailedError, match="limit of"):
        read_document(files.workbook_of_one_long_text())
    with pytest.raises(InvalidArgsError, match="one of pdf"):
        read_document(b"", format="mp3")
    monkeypatch.setitem(extras.MODULES, "documents", ("not_installed",))
    with pytest.raises(UnavailableError, match=r"pip install 'sketerm-async\[documents\]'"):
        read_document(tmp_path / "absent.pdf")


def test_every_cell_of_a_csv_file_is_kept():
    chance = random.Random(16)
    for _ in range(50):
        width, out = chance.randint(2, 5), io.StringIO()
        rows = [
            [f"a{''.join(chance.choices('1,;x ', k=chance.randrange(5)))}z" for _ in range(width)]
            for _ in range(chance.randint(6, 9))
        ]
        rows[0] = [f"name{n}" for n in range(width)]
        csv.writer(out, delimiter=chance.choice(",;\t")).writerows(rows)
        lines = read("csv", out.getvalue().encode())[0].splitlines()
        del lines[1]
        assert lines == [" ".join(f"| {' | '.join(row)} |".split()) for row in rows]


def test_what_cannot_be_read_says_why(monkeypatch):
    monkeypatch.setattr(tables, "MAX_CELLS", 100)
    monkeypatch.setattr(office_repairs, "MAX_UNPACKED_BYTES", 1 << 20)
    large = files.edited(files.word(), {"word/media/a.bin": lambda _: "0" * (2 << 20)})
    encrypted = b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le")
    for kind, body, cause in [
        ("pdf", files.scanned_pdf(), "is scanned"),
        ("pdf", files.pdf(encrypt="secret"), "is locked"),
        ("pdf", files.pdf()[:500], "is broken"),
        ("docx", files.word()[:500], "is broken"),
        ("docx", b"<p>Sign in", "of another kind"),
        ("csv", "港,船の数\n横浜,12".encode("cp932"), "not UTF-8"),
        ("text", "Чай".encode("cp1251"), "not UTF-8"),
        ("docx", large, "limit of 1 MiB"),
        ("xlsx", encrypted, "is locked"),
        ("csv", b'a,b\n"1,2\n', "never closed"),
        ("csv", b"a,b\n" * 51, "limit of 100 cells"),
    ]:
        with pytest.raises(FailedError, match=cause):
            read(kind, body)


@pytest.mark.parametrize("way", [{"chromium": "shell"}, {"chromium": "full"}, {"render": "never"}])
async def test_a_fetch_reads_documents_when_asked(site, way):
    attachment = {"Content-Disposition": 'attachment; filename="Notes.DOCX"'}
    vague = {"content_type": "application/octet-stream"}
    async with open_pool(documents=True, **way) as pool:
        for path, kind, body, served in [
            ("/a", "pdf", files.pdf(), {"content_type": "application/pdf"}),
            ("/b", "docx", files.word(), {"headers": attachment, **vague}),
            ("/c.csv", "csv", b"a;b\n1;2", {"content_type": "text/plain"}),
        ]:
            result = await pool.fetch(site.add(path, body, **served))
            assert (result.ok, result.rendered, result.markdown) == (
                True,
                False,
                read(kind, body)[0],
            )
        scan = await pool.fetch(site.add("/scan.pdf", files.scanned_pdf(), **vague))
        assert (scan.outcome, scan.status) == (FetchOutcome.UNREADABLE, 200)
        assert "scanned" in scan.error
        unasked = await pool.fetch(site.url("/a"), documents=False)
        assert unasked.outcome is FetchOutcome.DOWNLOAD


@on_asyncio
async def test_the_command_always_reads_them(site, tmp_path):
    (saved := tmp_path / "prices.csv").write_text("Size;Price\nGröße 1;1,50")
    url = site.add("/a.pdf", files.pdf(), content_type="application/pdf")
    locked = site.add("/b.pdf", files.pdf(encrypt="secret"), content_type="application/pdf")
    done = await sketerm("read", saved, url, locked, site.add("/empty", "<div id=app></div>"))
    assert done.stdout.startswith(TABLE)
    assert "# Kettles" in done.stdout
    assert done.status == 1
    assert [line.rpartition(": ")[2] for line in done.stderr.splitlines()] == [
        "the PDF is locked with a password",
        "the page is empty",
    ]


def test_a_heading_is_numbered_at_the_level_that_its_style_gives():
    document = docx.Document()
    for level, text in [(1, "Use"), (2, "Filling"), (2, "Pouring"), (1, "Care")]:
        document.add_heading(text, level)
    document.save(out := io.BytesIO())
    level = '<w:lvl w:ilvl="{}"><w:start w:val="1"/><w:numFmt w:val="decimal"/>{}</w:lvl>'
    labels = ['<w:lvlText w:val="%1."/>', '<w:lvlText w:val="%1.%2."/>']
    numbering = (
        f'<w:abstractNum w:abstractNumId="90">{"".join(map(level.format, (0, 1), labels))}'
        '</w:abstractNum><w:num w:numId="90"><w:abstractNumId w:val="90"/></w:num></w:numbering>'
    )
    parts = {
        "word/numbering.xml": lambda xml: xml.replace("</w:numbering>", numbering),
        "word/styles.xml": lambda xml: re.sub(
            '<w:outlineLvl w:val="([01])"/>',
            r'<w:numPr><w:ilvl w:val="\1"/><w:numId w:val="90"/></w:numPr>\g<0>',
            xml,
        ),
    }
    markdown = read("docx", files.edited(out.getvalue(), parts))[0]
    assert re.findall(r"[\d.]+ \w+", markdown) == [
        "1. Use",
        "1.1. Filling",
        "1.2. Pouring",
        "2. Care",
    ]


@pytest.mark.parametrize("ending", [b"\n", b"\r\n", b"\r"])
def test_a_text_file_with_any_line_ending(ending):
    assert read("text", ending.join([b"# Tea", b"", b"Hot", b""]))[0] == "# Tea\n\nHot\n"
