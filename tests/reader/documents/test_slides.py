"""Lists in PowerPoint files. LibreOffice saved the old one, and shows it as `SHOWN` has it."""

import contextlib
import gzip
import io
import random
from pathlib import Path

import olefile
import pptx
from lxml import etree
from pptx.oxml.ns import qn

from sketerm_async._reader.documents.converted import DocumentError
from sketerm_async._reader.documents.old_slides import from_old_slides
from tests.reader.documents import files

DECK = gzip.decompress(Path(__file__).with_name("kettles.ppt.gz").read_bytes())
SHOWN = """## Kettles

4. Fill it
   - a. To the mark
   - b. No further
5. Boil 10<sup>3</sup> ml

Then

1. Pour

- Drink

> Mind the steam

## Prices

| Size | Price |
| --- | --- |
| Small | 12 |
"""


def test_numbers_tables_raised_text_and_no_hidden_slide():
    assert files.read("ppt", DECK).markdown == SHOWN


def test_a_new_files_numbers_start_again_where_its_slide_shows_that():
    deck = pptx.Presentation()
    box = deck.slides.add_slide(deck.slide_layouts[1]).placeholders[1].text_frame
    for text, level in zip("A12B1C1", (0, 1, 1, 0, 1, 0, 0), strict=True):
        (paragraph := box.add_paragraph()).text, paragraph.level = f"Item {text}", level
        if text.isdigit():
            etree.SubElement(paragraph._p.pPr, qn("a:buAutoNum"), type="arabicPeriod")
    deck.save(file := io.BytesIO())
    shown = " ".join(files.read("pptx", file.getvalue()).markdown.split())
    assert shown == "- Item A 1. Item 1 2. Item 2 - Item B 1. Item 1 - Item C 1. Item 1"


def test_a_damaged_file_is_read_or_left_to_anydoc():
    pick, outcomes = random.Random(7), set()
    for _ in range(60):
        with olefile.OleFileIO(file := io.BytesIO(DECK), write_mode=True) as container:
            data = bytearray(container.openstream("PowerPoint Document").read())
            for _ in range(100):
                data[pick.randrange(len(data))] = pick.randrange(256)
            container.write_stream("PowerPoint Document", bytes(data))
            with contextlib.suppress(DocumentError):
                outcomes.add(from_old_slides(file.getvalue()) is None)
    assert outcomes == {True, False}
