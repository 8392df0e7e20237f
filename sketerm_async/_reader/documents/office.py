"""Word and Excel files."""

import datetime
import io
import re
import zipfile
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from .converted import Converted, DocumentError
from .tables import tables_html

MAX_UNPACKED_BYTES = 256 << 20
UNCOMPUTED = "some formulas were saved without their results, and their cells are empty"
EQUATIONS = "the document's equations are left out"

# A file with a password is not a zip archive but an older container, with a stream of this name.
_OLD_CONTAINER = b"\xd0\xcf\x11\xe0"
_ENCRYPTED = "EncryptedPackage".encode("utf-16-le")
_NO_RESULT = re.compile(rb"</f>(<v ?/>|<v></v>)?</c>")
_FORMAT_LITERALS = re.compile(r'"[^"]*"|\\.|\[[^]]*]')


def from_docx(body: bytes) -> Converted:
    import mammoth  # type: ignore[import-untyped]

    _check_archive(body, "DOCX")
    result = mammoth.convert_to_html(
        io.BytesIO(body),
        style_map="p.Title => h1:fresh",
        include_embedded_style_map=False,
        convert_image=mammoth.images.img_element(lambda image: {}),
    )
    has_equations = any("oMath" in each.message for each in result.messages)
    return Converted(result.value, warnings=(EQUATIONS,) if has_equations else ())


def from_xlsx(body: bytes) -> Converted:
    import openpyxl

    archive = _check_archive(body, "XLSX")
    book = openpyxl.load_workbook(io.BytesIO(body), read_only=True, data_only=True)
    shown = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    html = tables_html((sheet.title, _rows(sheet)) for sheet in shown)
    sheets = (name for name in archive.namelist() if name.startswith("xl/worksheets/"))
    is_uncomputed = any(_NO_RESULT.search(archive.read(name)) for name in sheets)
    return Converted(html, warnings=(UNCOMPUTED,) if is_uncomputed else ())


def _check_archive(body: bytes, what: str) -> zipfile.ZipFile:
    if body.startswith(_OLD_CONTAINER):
        if _ENCRYPTED in body:
            raise DocumentError(f"the {what} file is locked with a password")
        raise DocumentError(f"the file is not {what} but in Office's older format")
    archive = zipfile.ZipFile(io.BytesIO(body))
    # `zipfile` never unpacks more than an entry declares.
    if sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED_BYTES:
        raise DocumentError(
            f"the {what} file unpacks to more than the limit of {MAX_UNPACKED_BYTES >> 20} MiB"
        )
    return archive


def _rows(sheet: Any) -> Iterator[list[str]]:
    # The size that a sheet declares is often wrong, and would cut it short or pad it.
    sheet.reset_dimensions()
    for row in sheet.iter_rows():
        yield ["" if cell.value is None else _shown(cell.value, cell.number_format) for cell in row]


def _shown(value: object, number_format: str) -> str:
    """A value in full, never rounded. Percentages and leading zeros are as the cell shows them."""
    match value:
        case bool():
            return str(value).upper()
        case datetime.datetime():
            return value.isoformat(" ").removesuffix(" 00:00:00")
        case int() | float():
            # Excel keeps 15 digits; the rest is the noise of binary fractions.
            number = Decimal(value if isinstance(value, int) else f"{value:.15g}")
            if "%" in _FORMAT_LITERALS.sub("", number_format):
                return f"{(number * 100).normalize():f}%"
            return f"{number:f}".zfill(len(number_format) if set(number_format) == {"0"} else 0)
    return str(value)
