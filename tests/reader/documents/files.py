"""Documents as other people's libraries write them."""

import io
import re
import zipfile

import docx
import openpyxl
import pptx
from openpyxl.xml.constants import SHEET_MAIN_NS
from PIL import Image
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Paragraph, Preformatted, SimpleDocTemplate, Table

from sketerm_async._reader.documents.reading import run
from sketerm_async._reader.jobs import DocumentJob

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
    paragraph.add_run(" We would take 25.").font.hidden = True
    document.add_paragraph("Fill it", style="List Bullet")
    dose = document.add_paragraph("Add 5 ")
    dose.add_run("m").font.name = "Symbol"
    dose.add_run("g.")
    for line in ("if hot:", "\tpour()"):
        document.add_paragraph().add_run(line).font.name = "Courier New"
    rows = document.add_table(2, 2).rows
    for row, texts in zip(rows, [("Size", "Price"), ("Small", "12")], strict=True):
        row.cells[0].text, row.cells[1].text = texts
    document.save(out := io.BytesIO())
    return out.getvalue()


def workbook(cells, formats=(), edit=None):
    book = openpyxl.Workbook()
    book.active.title = "Prices"
    for place, value in cells.items():
        book.active[place] = value
    for place, number_format in dict(formats).items():
        book.active[place].number_format = number_format
    if edit:
        edit(book.active)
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


def drawn_pdf(*pages, title=None):
    """Each page is a list of (x, y, text), or of functions of the canvas."""
    canvas = Canvas(out := io.BytesIO())
    for page in pages:
        canvas.setFont("Helvetica", 11)
        for each in page:
            each(canvas) if callable(each) else canvas.drawString(*each)
        canvas.showPage()
    if title:
        canvas.setTitle(title)
    canvas.save()
    return out.getvalue()


def slides():
    deck = pptx.Presentation()
    for title in ("Area in m", "Withdrawn"):
        slide = deck.slides.add_slide(deck.slide_layouts[5])
        slide.shapes.title.text = title
    raised = deck.slides[0].shapes.title.text_frame.paragraphs[0].add_run()
    raised.text = "2"
    raised.font._rPr.set("baseline", "30000")
    slide._element.set("show", "0")
    deck.save(out := io.BytesIO())
    return out.getvalue()


def zipped(parts):
    with zipfile.ZipFile(out := io.BytesIO(), "w") as archive:
        for name, text in parts.items():
            archive.writestr(name, text)
    return out.getvalue()


def open_document(kind, body):
    """`kind` is "text" or "spreadsheet". The styles Up and Gone raise and hide text."""
    names = ("office", "text", "table", "style")
    spaces = " ".join(f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in names)
    styles = "".join(
        f'<style:style style:name="{name}" style:family="text">'
        f"<style:text-properties {look}/></style:style>"
        for name, look in [
            ("Up", 'style:text-position="super 58%"'),
            ("Gone", 'text:display="none"'),
        ]
    )
    content = (
        f"<office:document-content {spaces}><office:automatic-styles>{styles}"
        f"</office:automatic-styles><office:body><office:{kind}>{body}</office:{kind}>"
        "</office:body></office:document-content>"
    )
    return zipped(
        {"mimetype": f"application/vnd.oasis.opendocument.{kind}", "content.xml": content}
    )


def epub(body):
    return zipped(
        {
            "mimetype": "application/epub+zip",
            "META-INF/container.xml": '<container xmlns="urn:oasis:names:tc:opendocument:xmlns:'
            'container"><rootfiles><rootfile full-path="a.opf"/></rootfiles></container>',
            "a.opf": '<package xmlns="http://www.idpf.org/2007/opf"><manifest><item id="c" '
            'href="c.xhtml" media-type="application/xhtml+xml"/></manifest>'
            '<spine><itemref idref="c"/></spine></package>',
            "c.xhtml": f'<html xmlns="http://www.w3.org/1999/xhtml"><body>{body}</body></html>',
        }
    )


def read(kind, body):
    """As a worker does, without the cost of starting one."""
    return run(DocumentJob(kind, body, None, "https://example.test/file")).article
