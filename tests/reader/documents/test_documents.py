"""PDF, DOCX, XLSX and CSV files as Markdown, and why one cannot be read."""

import csv
import datetime
import io
import random
import zipfile

import pytest

from sketerm_async import FailedError, FetchOutcome, open_pool
from sketerm_async._reader.documents import office, pdf, tables
from sketerm_async._reader.jobs import DocumentJob
from sketerm_async._reader.responses import run
from tests.cli.running import on_asyncio, sketerm
from tests.reader.documents import files

TABLE = "| Size | Price |\n| --- | --- |\n| Größe 1 | 1,50 |\n"


def read(kind, body):
    reading = run(DocumentJob(kind, body, None, "https://example.test/file"))
    return reading.article.markdown, reading.survey.warnings


def test_a_pdf_keeps_its_structure_and_its_numbers():
    markdown, warnings = read("pdf", files.pdf())
    for part in (
        "# Kettles\n",
        files.PROSE.strip(),
        "Größe: 2<sup>31</sup> and H<sub>2</sub>O.",
        "## Prices\n",
        "```\nif hot:\n    pour()\n```",
    ):
        assert part in markdown
    assert ("12 300" not in markdown, warnings) == (True, ())


def test_a_word_file():
    markdown, _ = read("docx", files.word())
    for part in ("# Kettles\n", "2<sup>31</sup>", "- Fill it", "| Small | 12 |"):
        assert part in markdown


def test_a_workbook_shows_values_as_its_cells_do():
    values = [0.1 + 0.2, 0.125, 501, datetime.date(2026, 3, 4), 12345678901234, True, "a|b"]
    cells = {"A1": "Price list"} | {f"{c}3": c for c in "BCDEFGH"}
    cells |= {f"{c}5": value for c, value in zip("BCDEFGH", values, strict=True)}
    markdown, warnings = read("xlsx", files.workbook(cells, {"C5": "0.0%", "D5": "00000"}))
    assert "Prices\n\nPrice list\n\n| B | C |" in markdown
    assert "| 0.3 | 12.5% | 00501 | 2026-03-04 | 12345678901234 | TRUE | a\\|b |" in markdown
    assert warnings == ()
    assert read("xlsx", files.workbook({"A1": 1, "B1": "=A1*2"}))[1] == (office.UNCOMPUTED,)


@pytest.mark.parametrize(
    "body",
    [
        'Size,Price\nGröße 1,"1,50"\n'.encode(),
        "\ufeffSize;Price\r\n\r\nGröße 1;1,50\r\n;\r\n".encode(),
        "sep=;\nSize;Price\nGröße 1;1,50".encode("cp1252"),
        "Size\tPrice\rGröße 1\t1,50\r".encode("utf-16"),
    ],
)
def test_a_csv_file_as_people_save_it(body):
    assert read("csv", body) == (TABLE, ())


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
    monkeypatch.setattr(office, "MAX_UNPACKED_BYTES", 1 << 20)
    with zipfile.ZipFile(bomb := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", bytes(2 << 20))
    encrypted = b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le")
    for kind, body, cause in [
        ("pdf", files.scanned_pdf(), "is scanned"),
        ("pdf", files.pdf(encrypt="secret"), "is locked"),
        ("pdf", files.pdf()[:500], "is broken"),
        ("docx", files.word()[:500], "is broken"),
        ("docx", files.workbook({"A1": 1}), "of another kind"),
        ("docx", bomb.getvalue(), "limit of 1 MiB"),
        ("xlsx", encrypted, "is locked"),
        ("csv", b'a,b\n"1,2\n', "never closed"),
        ("csv", b"a,b\n" * 51, "limit of 100 cells"),
    ]:
        with pytest.raises(FailedError, match=cause):
            read(kind, body)
    assert read("pdf", files.scanned_pdf(with_text_page=True))[1] == (pdf.SCANNED_PAGES,)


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
