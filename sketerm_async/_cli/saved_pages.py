"""Saved pages as arguments: which texts name one, and reading it with no browser."""

import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple
from urllib.request import url2pathname

from .. import Article, InvalidArgsError
from .._platform import filesystem
from .._reader.documents.kinds import BY_SUFFIX
from .._wire.charsets import decode, encoding_for
from .._wire.page.settling import EMPTY
from .._wire.urls import split_url
from .options import names_a_path, to_url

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
    if names_a_path(named := text.removeprefix("\ufeff").strip()):
        path = filesystem.long_path(Path(named).resolve())
        if path.suffix.lower() in (*_HTML, *BY_SUFFIX) and not path.is_dir():
            return Source(url, path)
    return Source(url)


def to_encoding(name: str) -> str:
    if encoding_for(name) is None:
        raise InvalidArgsError(f"{name!r} is not the name of an encoding, such as windows-1252")
    return name


def read_saved(
    source: Source, address: str | None, encoding: str | None, **options: Any
) -> tuple[Article | None, tuple[str, ...]]:
    """With its warnings. The article is None if the page shows nothing until its scripts run."""
    # Slow to import, and of no use for a URL.
    from .._reader.local_files import read_document
    from .._reader.reading import read_html

    assert source.path is not None
    is_file = source.url != "-"
    if source.path.suffix.lower() in BY_SUFFIX:
        del options["whole_page"]
        article = read_document(source.path, url=address, encoding=encoding, **options)
        return article, article.warnings
    try:
        data = source.path.read_bytes() if is_file else sys.stdin.buffer.read()
    except OSError as error:
        raise InvalidArgsError(f"cannot be read: {error.strerror}") from error
    if not data.strip():
        raise InvalidArgsError("is empty")
    if b"\0" in data[:1024] and not data.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise InvalidArgsError("is not HTML, or is UTF-16 without a byte order mark")
    html = decode(data, encoding) if encoding else data
    url = address or (source.url if is_file else None)
    article = read_html(html, url=url, stylesheets=None if address else _Sheets(), **options)
    if is_file and not article.text and b"<script" in data.lower():
        return None, ()
    return article, () if article.text else (EMPTY,)


def _path_of(url: str) -> Path:
    return Path(url2pathname(split_url(url).path))


class _Sheets(Mapping[str, str]):
    """The style sheets that were saved with a page, by their `file:` URLs."""

    def __getitem__(self, url: str) -> str:
        try:
            path = _path_of(url)
            is_local = url.startswith("file:///") and filesystem.is_plain_path(str(path))
            is_sheet = is_local and path.suffix == ".css" and path.is_file()
            if is_sheet and path.stat().st_size < _MAX_SHEET:
                return path.read_text("utf-8-sig", errors="replace")
        except (OSError, ValueError):
            pass
        raise KeyError(url)

    def __iter__(self) -> Iterator[str]:
        return iter(())

    def __len__(self) -> int:
        return 0
