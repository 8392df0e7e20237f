"""`sketerm-async extract`: a schema on saved HTML, so that mending a selector needs no crawl."""

import codecs
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import click
import msgspec

from ..._browser.records.extracting import extracted, of_html
from ..._browser.records.schema import load_schemas
from ..._browser.records.values import PROBLEMS
from ..._crawler.output.formats import json_line
from ..._wire.charsets import charset_of, decode
from ..._wire.errors import InvalidArgsError
from .. import options, output
from ..saved_pages import to_encoding


class _Row(msgspec.Struct):
    """Of a crawl's JSON Lines."""

    html: str
    final_url: str | None = None
    ok: bool = True


@click.command("extract")
@click.argument("schema", type=click.Path(path_type=Path))
@click.argument(
    "files", metavar="FILE...", type=click.File("rb", lazy=True), nargs=-1, required=True
)
@click.option("--url", type=options.URL, help="The address of a saved page, for its links.")
@click.option(
    "--encoding",
    type=options.Converted(to_encoding),
    metavar="NAME",
    help="The encoding of a saved page that does not say its own.",
)
def command(
    schema: Path, files: tuple[BinaryIO, ...], url: str | None, encoding: str | None
) -> None:
    """Print the records that SCHEMA finds, as JSON Lines.

    A FILE is a saved page, or the .jsonl or .warc of a crawl's pages; - is a page on stdin.
    Exits with 1 if there is no record, or if a value does not fit.
    """
    schemas = load_schemas(schema)
    pages = records = unfit = 0
    found: set[str] = set()
    for file in files:
        with file:
            for html, address in _pages(file, url, encoding):
                pages += 1
                for record in extracted(
                    of_html(html, schemas, address), schemas, None, strict=False
                ):
                    records, unfit = records + 1, unfit + (PROBLEMS in record)
                    found |= {name for name, value in record.items() if value not in (None, [])}
                    sys.stdout.buffer.write(json_line(record | {"_page": address or file.name}))
    sys.stdout.buffer.flush()
    print(f"{records:,} records in {pages:,} pages.", file=sys.stderr)
    if unfit:
        output.warn(f"{unfit:,} have a value that does not fit: see {PROBLEMS}")
    if records and (empty := [name for name in schemas.fields if name not in found]):
        output.warn(f"no record has a value for {', '.join(empty)}")
    if unfit or not records:
        raise click.exceptions.Exit(1)


def _pages(
    file: BinaryIO, url: str | None, encoding: str | None
) -> Iterator[tuple[str | bytes, str | None]]:
    name = str(file.name).lower()
    if name.endswith((".jsonl", ".ndjson")):
        yield from _of_json_lines(file)
    elif name.endswith((".warc", ".warc.gz")):
        yield from _of_warc(file)
    else:
        yield decode(file.read(), encoding) if encoding else file.read(), url


def _of_json_lines(file: BinaryIO) -> Iterator[tuple[str, str | None]]:
    for number, line in enumerate(file, 1):
        if line := line.removeprefix(codecs.BOM_UTF8).strip():
            try:
                row = msgspec.json.decode(line, type=_Row)
            except (msgspec.DecodeError, UnicodeDecodeError) as error:
                raise InvalidArgsError(
                    f"{file.name}, line {number}, is not a page of a crawl: {error}. "
                    "Write the crawl with --rows pages, in UTF-8 and with the field html"
                ) from None
            if row.ok and row.html:
                yield row.html, row.final_url


def _of_warc(file: BinaryIO) -> Iterator[tuple[str | bytes, str]]:
    from warcio.archiveiterator import ArchiveIterator  # type: ignore[import-untyped]
    from warcio.exceptions import ArchiveLoadFailed  # type: ignore[import-untyped]

    try:
        for record in ArchiveIterator(file):
            head = record.rec_type == "response" and record.http_headers
            if head and head.get_statuscode() == "200" and "html" in head.get("content-type", ""):
                body, charset = record.content_stream().read(), charset_of(head["content-type"])
                yield (
                    decode(body, charset) if charset else body,
                    record.rec_headers["WARC-Target-URI"],
                )
    except ArchiveLoadFailed:
        raise InvalidArgsError(f"{file.name} is not a WARC file, or is damaged") from None
