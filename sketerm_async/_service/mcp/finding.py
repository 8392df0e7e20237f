"""`find`: every place where a string or a pattern occurs in held pages.

A pattern runs on RE2, which never backtracks, under a deadline. One that RE2 cannot take is
allowed on the visible text alone, and there runs in a process that can be killed.
"""

import dataclasses
import itertools
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import anyio
import anyio.to_thread
import msgspec
import re2  # type: ignore[import-untyped]

from ..._platform import processes
from ..failures import Failure
from ..fields import within
from .document import BUCKETS, Record
from .layout import UNTRUSTED, cut, one_line, page_heading, row, size_of
from .store import HeldPage

_SECONDS = 5
_MAX_QUERY = 1000
_MAX_MATCHES = 100_000
_MAX_OUTPUT = 4000
_BEFORE, _FROM_HIT = 30, 140
_BUCKET_BEFORE, _BUCKET_EXCERPT = 15, 60
_BACKTRACKING = (processes.PYTHON, "-I", "-S", str(Path(__file__).with_name("backtracking.py")))

# Where a match starts, and its value: the first capture group, or else all of it.
_Match = tuple[int, str]
_Search = Callable[[str], Iterable[_Match]]


@dataclasses.dataclass
class _Table:
    heading: str
    columns: str
    rows: list[str] = dataclasses.field(default_factory=list)
    values: list[str] = dataclasses.field(default_factory=list)

    def whole(self, limit: int) -> list[str]:
        return [self.heading, self.columns, *self.rows, *_more(len(self.values) - limit, "matches")]

    def distinct(self, limit: int) -> list[str]:
        values = list(dict.fromkeys(self.values))
        shown = [one_line(value, _FROM_HIT) for value in values[:limit]]
        return [self.heading, "distinct values", *shown, *_more(len(values) - limit, "values")]


def _more(count: int, what: str) -> list[str]:
    return [f"… {count} more {what}; raise limit or narrow the query"] if count > 0 else []


def _matches(pattern: Any, text: str) -> Iterator[_Match]:
    for match in pattern.finditer(text):
        value = match.group(1) if pattern.groups else None
        yield match.start(), match.group() if value is None else value


def _too_much() -> Failure:
    return Failure(
        "timeout",
        f"the search passed its limit of {_SECONDS} s or {_MAX_MATCHES} matches: "
        "narrow the query, or name an id and a bucket",
    )


@dataclasses.dataclass(kw_only=True)
class Finder:
    query: str
    bucket: str | None
    field: str | None
    regex: bool
    case_sensitive: bool
    limit: int

    def __post_init__(self) -> None:
        within("the length of query", len(self.query), 1, _MAX_QUERY)
        if self.limit < 1:
            raise Failure("refused_option", f"limit must be at least 1, not {self.limit}")
        if self.bucket not in (None, "text", *BUCKETS):
            raise Failure("refused_option", f"bucket must be one of text, {', '.join(BUCKETS)}")
        self._buckets = [name for name in BUCKETS if self.bucket in (None, name)]
        fields = dict.fromkeys(f for name in self._buckets for f in BUCKETS[name].fields)
        if self.field is not None and self.field not in fields:
            choices = ", ".join(fields) or "none, as the visible text has no fields"
            raise Failure("refused_option", f"field must be one of: {choices}")
        self._deadline = time.monotonic() + _SECONDS
        self._found = 0

    async def run(self, pages: Sequence[HeldPage]) -> str:
        with anyio.move_on_after(_SECONDS):
            search = await self._compile(pages)
            return await anyio.to_thread.run_sync(
                self._report, pages, search, abandon_on_cancel=True
            )
        raise _too_much()

    async def _compile(self, pages: Sequence[HeldPage]) -> _Search:
        options = re2.Options()
        options.literal, options.case_sensitive = not self.regex, self.case_sensitive
        options.log_errors = False
        try:
            pattern = re2.compile(self.query, options)
        except re2.error as error:
            if self.bucket != "text":
                reason = error.args[0].decode(errors="replace")
                raise Failure(
                    "refused_option",
                    f'bad pattern ({reason}); lookaround and backreferences need bucket="text"',
                ) from None
        else:
            return lambda text: _matches(pattern, text)
        texts = [page.document.text for page in pages]
        job = [self.query, self.case_sensitive, texts, _MAX_MATCHES + 1, _SECONDS + 1]
        done = await anyio.run_process(
            _BACKTRACKING,
            input=msgspec.json.encode(job),
            check=False,
            creationflags=processes.NO_WINDOW,
        )
        if done.returncode:
            raise _too_much()
        found = msgspec.json.decode(done.stdout, type=list[list[_Match]] | str)
        if isinstance(found, str):
            raise Failure("refused_option", f"bad pattern ({found})")
        return dict(zip(texts, found, strict=True)).__getitem__

    def _bounded(self, matches: Iterable[_Match]) -> Iterator[_Match]:
        # Each RE2 match is linear, but one after another they need not be.
        for match in itertools.chain(matches, [None]):
            self._found += match is not None
            if self._found > _MAX_MATCHES or time.monotonic() > self._deadline:
                raise _too_much()
            if match is not None:
                yield match

    def _report(self, pages: Sequence[HeldPage], search: _Search) -> str:
        found = [(page, tables) for page in pages if (tables := self._tables(page, search))]
        if not found:
            return f"No matches for '{self.query}'."
        for form in (_Table.whole, _Table.distinct):
            lines = [UNTRUSTED]
            for page, tables in found:
                lines.append(page_heading(page))
                lines += [line for table in tables for line in form(table, self.limit)]
            if len(text := "\n".join(lines)) <= _MAX_OUTPUT:
                break
        return cut(text, _MAX_OUTPUT, "narrow the query, or name an id and a bucket")

    def _tables(self, page: HeldPage, search: _Search) -> list[_Table]:
        tables = [self._in_bucket(b, page.document.buckets[b], search) for b in self._buckets]
        if self.field is None and self.bucket in (None, "text"):
            tables.insert(0, self._in_text(page.document.text, search))
        return [table for table in tables if table.values]

    def _in_text(self, text: str, search: _Search) -> _Table:
        matches = list(self._bounded(search(text)))
        rows = [
            row(start, one_line(text[max(start - _BEFORE, 0) : start + _FROM_HIT]))
            for start, _ in matches[: self.limit]
        ]
        values = [value for _, value in matches]
        return _Table(f"Text · {len(matches)} matches", row("offset", "match"), rows, values)

    def _in_record(self, bucket: str, record: Record, search: _Search) -> list[tuple[str, _Match]]:
        found: dict[str, list[_Match]] = {}
        for field in [self.field] if self.field else BUCKETS[bucket].fields:
            # Unless asked for: `where` is our word, and `raw` would repeat the matches in `url`.
            echoes = field == "where" or (field == "raw" and found.get("url"))
            if field in record and (self.field or not echoes):
                found[field] = list(self._bounded(search(record[field])))
        return [(record[field], match) for field, matches in found.items() for match in matches]

    def _in_bucket(self, name: str, records: Sequence[Record], search: _Search) -> _Table:
        bucket = BUCKETS[name]
        columns = [
            "#",
            *["where"] * bool(bucket.places),
            *["size"] * bool(bucket.sized_by),
            "match",
        ]
        table, hit = _Table("", row(*columns)), 0
        for index, record in enumerate(records):
            if not (matches := self._in_record(name, record, search)):
                continue
            hit += 1
            where = record.get("where")
            cells = {"#": index, "where": where, "size": size_of(name, [record], where)}
            for text, (start, _) in matches[: self.limit - len(table.rows)]:
                begin = max(min(start - _BUCKET_BEFORE, len(text) - _BUCKET_EXCERPT), 0)
                cells["match"] = one_line(text[begin : begin + _BUCKET_EXCERPT])
                table.rows.append(row(*(cells[column] for column in columns)))
            table.values += [value for _, (_, value) in matches]
        title = "JSON-LD" if name == "json_ld" else name.capitalize()
        table.heading = f"{title} · {len(table.values)} matches in {hit} of {len(records)}"
        return table
