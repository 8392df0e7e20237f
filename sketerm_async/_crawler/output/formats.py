"""A result as bytes, in each output format. A record stands alone, so files can be appended to."""

import csv
import hashlib
import io
import re
from collections.abc import Callable, Iterable, Sequence
from http import HTTPStatus
from pathlib import Path
from typing import Any, Literal, NamedTuple

import msgspec

from ..._platform import filesystem
from ..._wire.version import __version__
from ..results import CrawlResult
from ..serializing import as_json, to_plain_data
from ..urls import host_of, path_of

OutputFormat = Literal["jsonl", "csv", "markdown", "warc", "warc.gz", "parquet", "xlsx"]
"""A format for a crawl's `output`. Parquet and XLSX are for records only."""

FORMAT_VERSION = 1

FIRST_CSV_COLUMNS = (
    *("url", "final_url", "outcome", "ok", "status", "depth", "title", "error"),
    *("markdown", "links", "data", "format_version"),
)
CSV_COLUMNS = (*FIRST_CSV_COLUMNS, "change", "download_path")
PAGE_FIELDS = ("ok", *CrawlResult.__struct_fields__, "format_version")
# What a spreadsheet would run as a formula. A number with a sign is none, nor is a sign alone.
_FORMULA = re.compile(
    r"(?!\s*[+\-][\d.,]*(?:\d[eE][+\-]?\d+)?%?\s*\Z|-+\Z)[\s\0-\x1f\ufeff]*[=+\-@＝＋－＠]\s*\S"
)
# They describe the bytes on the wire, and the record holds the rendered document.
_WIRE_HEADERS = {"content-encoding", "content-length", "content-type", "transfer-encoding"}


def as_record(result: CrawlResult) -> dict[str, Any]:
    """Every field of a result, as plain data."""
    return {
        "url": result.url,
        "ok": result.ok,
        **msgspec.structs.asdict(result),
        "outcome": result.outcome.value,
        "metadata": msgspec.to_builtins(result.metadata),
        "data": to_plain_data(result.data),
        "format_version": FORMAT_VERSION,
    }


def chosen(record: dict[str, Any], fields: Sequence[str] | None) -> dict[str, Any]:
    return record if fields is None else {name: record.get(name) for name in fields}


def json_line(record: dict[str, Any]) -> bytes:
    return f"{as_json(record)}\n".encode()


def csv_line(cells: Iterable[object]) -> bytes:
    line = io.StringIO()
    csv.writer(line, quoting=csv.QUOTE_NONNUMERIC).writerow(
        f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in cells
    )
    return line.getvalue().replace("\0", "\ufffd").encode()


def cell_of(value: object) -> object:
    return as_json(value) if isinstance(value, dict | list | tuple | bool) else value


def _csv_row(result: CrawlResult, columns: Sequence[str]) -> bytes:
    record = as_record(result)
    record["links"] = "\n".join(result.links)
    if "warnings" not in columns:
        record["error"] = result.error or "; ".join(result.warnings) or None
    return csv_line(cell_of(record[column]) for column in columns)


def csv_head(columns: Sequence[str]) -> bytes:
    is_plain = all(name.isidentifier() for name in columns)
    line = f"{','.join(columns)}\r\n".encode() if is_plain else csv_line(columns)
    # Without the byte order mark, Excel reads the file in the system's old code page.
    return "\ufeff".encode() + line


def _warc_writer(into: io.BytesIO, gzip: bool) -> Any:
    from warcio.warcwriter import WARCWriter  # type: ignore[import-untyped]

    return WARCWriter(into, gzip=gzip, warc_version="1.1")


def _warc_head(gzip: bool) -> bytes:
    writer = _warc_writer(out := io.BytesIO(), gzip)
    info = {
        "software": f"sketerm-async/{__version__}",
        "format": "WARC File Format 1.1",
        "description": "Responses hold the document after its scripts ran, not the bytes sent.",
        "sketerm-format-version": str(FORMAT_VERSION),
    }
    writer.write_record(writer.create_warcinfo_record("", info))
    return out.getvalue()


def _warc_records(result: CrawlResult, gzip: bool) -> bytes:
    writer = _warc_writer(out := io.BytesIO(), gzip)
    record, related = as_record(result), {}
    if result.html and result.status is not None:
        body = result.html.encode()
        response = writer.create_warc_record(
            result.final_url,
            "response",
            payload=io.BytesIO(body),
            length=len(body),
            http_headers=_http_head(result.status, record["headers"], _type_of(result), len(body)),
        )
        writer.write_record(response)
        related["WARC-Concurrent-To"] = response.rec_headers["WARC-Record-ID"]
    facts = as_json({k: v for k, v in record.items() if k != "html"}).encode()
    writer.write_record(
        writer.create_warc_record(
            result.url,
            "metadata",
            payload=io.BytesIO(facts),
            length=len(facts),
            warc_content_type="application/json",
            warc_headers_dict=related,
        )
    )
    return out.getvalue()


def _type_of(result: CrawlResult) -> str:
    return "text/html" if result.rendered else result.content_type or "text/html"


def _http_head(status: int, headers: dict[str, str], kind: str, length: int) -> Any:
    from warcio.statusandheaders import StatusAndHeaders  # type: ignore[import-untyped]

    pairs = [
        (f"x-archive-orig-{name}" if name in _WIRE_HEADERS else name, line)
        for name, value in headers.items()
        for line in value.splitlines()
    ]
    pairs += [("content-type", f"{kind}; charset=utf-8"), ("content-length", str(length))]
    phrase = next((known.phrase for known in HTTPStatus if known == status), "Unknown")
    return StatusAndHeaders(f"{status} {phrase}", pairs, protocol="HTTP/1.1")


class FileFormat(NamedTuple):
    head: Callable[[], bytes]
    record: Callable[[CrawlResult], bytes]


def file_format(format: OutputFormat, fields: Sequence[str] | None) -> FileFormat:
    if format == "jsonl":
        return FileFormat(bytes, lambda result: json_line(chosen(as_record(result), fields)))
    if format == "csv":
        columns = fields or CSV_COLUMNS
        return FileFormat(lambda: csv_head(columns), lambda result: _csv_row(result, columns))
    gzip = format == "warc.gz"
    return FileFormat(lambda: _warc_head(gzip), lambda result: _warc_records(result, gzip))


def markdown_path(url: str) -> Path:
    """A relative path that only this URL has, and that is safe on any file system."""
    host = re.sub(r"[^a-z0-9.-]+", "_", host_of(url)).strip(".")[:100] or "_"
    words = "-".join(re.findall(r"[a-z0-9]+", path_of(url).lower()))[:80] or "index"
    return Path(
        filesystem.usable_name(host), f"{words}-{hashlib.sha256(url.encode()).hexdigest()[:16]}.md"
    )


def markdown_file(result: CrawlResult) -> bytes:
    """The page under a YAML front matter. JSON is YAML, and keeps each value on one line."""
    record = as_record(result)
    record["warnings"] = result.warnings or None
    record["records"] = result.records or None
    names: tuple[str, ...] = (
        "url",
        "final_url",
        "title",
        "status",
        "depth",
        "warnings",
        "data",
        "records",
    )
    names += ("format_version",)
    front = "".join(f"{n}: {as_json(record[n])}\n" for n in names if record[n] is not None)
    return f"---\n{front}---\n\n{(result.markdown or '').rstrip()}\n".encode()
