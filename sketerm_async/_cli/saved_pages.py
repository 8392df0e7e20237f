"""Saved pages as arguments: which texts name one, and reading it with no browser."""

import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit
from urllib.request import url2pathname

from .. import Article, InvalidArgsError
from .._reader.documents.kinds import BY_SUFFIX, Kind
from .._wire.page.addresses import has_scheme
from .._wire.page.selectors import exclusion
from .._wire.page.settling import EMPTY
from .options import to_url

_HTML = ("", ".html", ".htm", ".xhtml")
_MAX_SHEET = 8 << 20


class Source(NamedTuple):
    url: str
    # Set for a saved page. "-" is the standard input.
    path: Path | None = None


def to_source(text: str) -> Source:
    """A path to HTML or to a document is read from disk. A `file:` URL is for the browser."""
    if text == "-":
        return Source(text, Path(text))
    url = to_url(text)
    if url.startswith("file:") and not has_scheme(text.strip()):
        path = _path_of(url)
        if path.suffix.lower() in (*_HTML, *BY_SUFFIX) and not path.is_dir():
            return Source(url, path)
    return Source(url)


def read_saved(
    source: Source, address: str | None, **options: Any
) -> tuple[Article | None, tuple[str, ...]]:
    """With its warnings. The article is None if the page shows nothing until its scripts run."""
    # Slow to import, and of no use for a URL.
    from .. import read_html

    assert source.path is not None
    is_file = source.url != "-"
    try:
        data = source.path.read_bytes() if is_file else sys.stdin.buffer.read()
    except OSError as error:
        raise InvalidArgsError(f"cannot be read: {error.strerror}") from error
    if kind := BY_SUFFIX.get(source.path.suffix.lower()):
        return _read_document(data, kind, address or source.url, options)
    if not data.strip():
        raise InvalidArgsError("is empty")
    if b"\0" in data[:1024] and not data.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise InvalidArgsError("is not HTML, or is UTF-16 without a byte order mark")
    url = address or (source.url if is_file else None)
    article = read_html(data, url=url, stylesheets=None if address else _Sheets(), **options)
    if is_file and not article.text and b"<script" in data.lower():
        return None, ()
    return article, () if article.text else (EMPTY,)


def _read_document(
    data: bytes, kind: Kind, url: str, options: dict[str, Any]
) -> tuple[Article, tuple[str, ...]]:
    from .._reader.documents.text import decode_text
    from .._reader.jobs import DocumentJob, Options
    from .._reader.responses import run

    if kind is Kind.TEXT:
        text = decode_text(data, None)
        return Article(url=url, title="", markdown=text, text=text), () if text.strip() else (
            EMPTY,
        )
    options["exclude"] = exclusion(options["exclude"])
    reading = run(DocumentJob(kind, data, None, url, Options(**options)))
    assert reading.survey is not None
    return reading.article, reading.survey.warnings


def _path_of(url: str) -> Path:
    return Path(url2pathname(urlsplit(url).path))


class _Sheets(Mapping[str, str]):
    """The style sheets that were saved with a page, by their `file:` URLs."""

    def __getitem__(self, url: str) -> str:
        try:
            path = _path_of(url)
            is_sheet = url.startswith("file:///") and path.suffix == ".css" and path.is_file()
            if is_sheet and path.stat().st_size < _MAX_SHEET:
                return path.read_text("utf-8-sig", errors="replace")
        except (OSError, ValueError):
            pass
        raise KeyError(url)

    def __iter__(self) -> Iterator[str]:
        return iter(())

    def __len__(self) -> int:
        return 0
