"""What a response is, by its headers and, where they do not tell, by its first bytes."""

import re
from collections.abc import Mapping
from enum import StrEnum
from functools import lru_cache
from pathlib import PurePosixPath
from typing import NamedTuple

from ..._wire.page.file_names import name_from_url


class Kind(StrEnum):
    HTML = "html"
    TEXT = "text"
    PDF = "pdf"
    DOCX = "docx"
    XLSX = "xlsx"
    PPTX = "pptx"
    DOC = "doc"
    XLS = "xls"
    PPT = "ppt"
    ODT = "odt"
    ODS = "ods"
    ODP = "odp"
    RTF = "rtf"
    EPUB = "epub"
    CSV = "csv"
    # One of the above, which only its bytes will tell.
    DOCUMENT = "document"
    OTHER = "other"


SNIFFED_BYTES = 1024

_OFFICE = "application/vnd.openxmlformats-officedocument"
_BY_TYPE = {
    "text/html": Kind.HTML,
    "application/xhtml+xml": Kind.HTML,
    "application/pdf": Kind.PDF,
    "application/x-pdf": Kind.PDF,
    f"{_OFFICE}.wordprocessingml.document": Kind.DOCX,
    f"{_OFFICE}.spreadsheetml.sheet": Kind.XLSX,
    "application/csv": Kind.CSV,
    "text/comma-separated-values": Kind.CSV,
    "text/csv": Kind.CSV,
    "text/tab-separated-values": Kind.CSV,
    "text/x-csv": Kind.CSV,
    f"{_OFFICE}.presentationml.presentation": Kind.PPTX,
    f"{_OFFICE}.presentationml.slideshow": Kind.PPTX,
    "application/vnd.ms-word.document.macroenabled.12": Kind.DOCX,
    "application/vnd.ms-excel.sheet.macroenabled.12": Kind.XLSX,
    "application/vnd.ms-excel.sheet.binary.macroenabled.12": Kind.XLSX,
    "application/vnd.ms-powerpoint.presentation.macroenabled.12": Kind.PPTX,
    "application/msword": Kind.DOC,
    "application/vnd.ms-excel": Kind.XLS,
    "application/vnd.ms-powerpoint": Kind.PPT,
    "application/vnd.oasis.opendocument.text": Kind.ODT,
    "application/vnd.oasis.opendocument.spreadsheet": Kind.ODS,
    "application/vnd.oasis.opendocument.presentation": Kind.ODP,
    "application/epub+zip": Kind.EPUB,
    "application/rtf": Kind.RTF,
    "text/rtf": Kind.RTF,
}
_TEXT_TYPE = re.compile(
    r"text/.+|application/(.+\+)?(json|xml)|application/(x-)?(javascript|ndjson|toml|yaml)"
)
BY_SUFFIX = {
    **{f".{kind}": kind for kind in _BY_TYPE.values() if kind is not Kind.HTML},
    ".docm": Kind.DOCX,
    ".xlsm": Kind.XLSX,
    ".xlsb": Kind.XLSX,
    ".pptm": Kind.PPTX,
    ".ppsx": Kind.PPTX,
    ".tsv": Kind.CSV,
    **dict.fromkeys((".txt", ".md", ".markdown", ".rst", ".json"), Kind.TEXT),
}
_UNKNOWN_TYPES = ("", "*/*", "unknown/unknown", "application/unknown")
# Servers send these for any file. Windows calls a CSV file an Excel one.
_VAGUE_TYPES = (
    "application/octet-stream",
    "binary/octet-stream",
    "application/download",
    "application/force-download",
    "application/x-download",
    "application/zip",
    "application/msword",
    "application/vnd.ms-excel",
)
# These two are the MIME Sniffing standard's.
_HTML_START = re.compile(
    rb"\s*<(!doctype html|html|head|script|iframe|h1|div|font|table|a|style|title|b|body|br|p|!--)"
    rb"[ >]",
    re.IGNORECASE,
)
_BINARY_BYTE = re.compile(rb"[\0-\x08\x0b\x0e-\x1a\x1c-\x1f]")


class Description(NamedTuple):
    """What a response's headers say that it is. `name` is the one to save it under."""

    content_type: str
    charset: str | None
    name: str
    is_attachment: bool

    @property
    def needs_sniffing(self) -> bool:
        return self.content_type in _UNKNOWN_TYPES

    def kind(self, start: bytes = b"", *, documents: bool) -> Kind:
        """How to read it; `OTHER` is a download. Without `documents`, so is all but a page or text.

        `start` is the beginning of the body, if `needs_sniffing`.
        """
        declared = self._sniffed(start) if self.needs_sniffing else self._declared()
        if not documents:
            is_shown = declared in (Kind.HTML, Kind.TEXT) and not self.is_attachment
            return declared if is_shown else Kind.OTHER
        if declared is Kind.HTML:
            return Kind.OTHER if self.is_attachment else Kind.HTML
        named = BY_SUFFIX.get(PurePosixPath(self.name).suffix.lower())
        is_vague = self.needs_sniffing or self.content_type in _VAGUE_TYPES
        if named and (is_vague or (named is Kind.CSV and self.content_type == "text/plain")):
            return named
        return declared

    def _declared(self) -> Kind:
        is_text = _TEXT_TYPE.fullmatch(self.content_type)
        return _BY_TYPE.get(self.content_type, Kind.TEXT if is_text else Kind.OTHER)

    def _sniffed(self, start: bytes) -> Kind:
        if _HTML_START.match(start):
            return Kind.HTML
        if start.startswith(b"%PDF-"):
            return Kind.PDF
        is_utf16 = start.startswith((b"\xff\xfe", b"\xfe\xff"))
        is_binary = _BINARY_BYTE.search(start, 0, SNIFFED_BYTES) and not is_utf16
        return Kind.OTHER if is_binary else Kind.TEXT


def describe(url: str, headers: Mapping[str, str]) -> Description:
    """`headers` are by lower-case name."""
    told = _described(headers.get("content-type", ""), headers.get("content-disposition", "inline"))
    return told if told.name else told._replace(name=name_from_url(url))


@lru_cache(maxsize=64)
def _described(content_type: str, disposition: str) -> Description:
    from email.message import Message

    message = Message()
    message["content-type"], message["content-disposition"] = content_type, disposition
    name = PurePosixPath((message.get_filename() or "").replace("\\", "/")).name
    return Description(
        content_type=re.split("[;,]", content_type)[0].strip().lower(),
        charset=message.get_content_charset(),
        name=name,
        is_attachment=message.get_content_disposition() == "attachment",
    )
