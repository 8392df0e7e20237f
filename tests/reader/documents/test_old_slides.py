"""PowerPoint 97 files. LibreOffice saved this one, and shows it as the first test has it."""

import contextlib
import gzip
import io
import random
from pathlib import Path

import olefile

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
