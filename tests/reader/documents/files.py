"""Documents as other people's libraries write them."""

import io
import re
import zipfile

import docx
import openpyxl
from openpyxl.xml.constants import SHEET_MAIN_NS
from PIL import Image
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Paragraph, Preformatted, SimpleDocTemplate, Table

PROSE = "The kettle holds two litres and switches itself off once the water boils. " * 4


def pdf(**options):
    styles, out = getSampleStyleSheet(), io.BytesIO()
    story = [
        Paragraph("Kettles", styles["Heading1"]),
        Paragraph(
            f"{PROSE} Größe: 2<super size=7>31</super> and H<sub size=7>2</sub>O.",
            styles["BodyText"],
        ),
        Paragraph("Prices", styles["Heading2"]),
        Table([["Small", "12"], ["300", "45"]]),
        Preformatted("if hot:\n    pour()", styles["Code"]),
    ]
    SimpleDocTemplate(out, title="Kettle manual", **options).build(story)
    return out.getvalue()


def scanned_pdf(*, with_text_page=False):
    canvas = Canvas(out := io.BytesIO())
    canvas.drawImage(ImageReader(Image.new("L", (60, 80), 200)), 0, 0, 595, 842)
    canvas.drawString(300, 20, "1")
    canvas.showPage()
    if with_text_page:
        canvas.drawString(20, 700, PROSE[:90])
    canvas.save()
    return out.getvalue()


def word():
    document = docx.Document()
    document.add_heading("Kettles", 1)
    paragraph = document.add_paragraph("Up to 2")
    paragraph.add_run("31").font.superscript = True
    document.add_paragraph("Fill it", style="List Bullet")
    rows = document.add_table(2, 2).rows
    for row, texts in zip(rows, [("Size", "Price"), ("Small", "12")], strict=True):
        row.cells[0].text, row.cells[1].text = texts
    document.save(out := io.BytesIO())
    return out.getvalue()


def workbook(cells, formats=()):
    book = openpyxl.Workbook()
    book.active.title = "Prices"
    for place, value in cells.items():
        book.active[place] = value
    for place, number_format in dict(formats).items():
        book.active[place].number_format = number_format
    book.save(out := io.BytesIO())
    return out.getvalue()


def edited(body, parts):
    """The archive, with each of `parts` passed through its function. A new part starts empty."""
    with zipfile.ZipFile(io.BytesIO(body)) as archive:
        contents = {name: archive.read(name).decode("latin-1") for name in archive.namelist()}
    contents |= {name: edit(contents.get(name, "")) for name, edit in parts.items()}
    with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in contents.items():
            archive.writestr(name, text.encode("latin-1"))
    return out.getvalue()


def workbook_of_one_long_text():
    """17 kB, in which 100,000 cells share a text of 30 kB."""
    rows = ("<row>" + '<c t="s"><v>0</v></c>' * 10 + "</row>") * 10_000
    sheets = "application/vnd.openxmlformats-officedocument.spreadsheetml"
    kind = f'<Override PartName="/xl/sharedStrings.xml" ContentType="{sheets}.sharedStrings+xml"/>'
    strings = f'<sst xmlns="{SHEET_MAIN_NS}"><si><t>{"word " * 6000}</t></si></sst>'
    parts = {
        "[Content_Types].xml": lambda xml: xml.replace("</Types>", f"{kind}</Types>"),
        "xl/sharedStrings.xml": lambda _: strings,
        "xl/worksheets/sheet1.xml": lambda xml: re.sub("<row.*</row>", rows, xml),
    }
    return edited(workbook({"A1": 1}), parts)
