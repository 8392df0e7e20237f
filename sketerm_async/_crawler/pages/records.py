"""The records of a crawl: stored by page, and read as one row for each thing that has a key.

A stored record notes the refresh that added it and the one that removed it. So the dataset as it
was before this refresh can be read too, to say what changed or to undo it.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from ..._browser.records.values import PROBLEMS
from ..serializing import as_json, from_json
from ..state import State

Row = dict[str, Any]

CHANGE, CHANGED_FIELDS, PAGE = "_change", "_changed", "_page"
# A thing may be named on every page of a site. Those that say most of it come first.
_MAX_MERGED = 50


class Record(NamedTuple):
    key: str | None
    weight: int
    """0 on a thing's own page, and more in a listing. The lower one's value of a field wins."""
    json: bytes


class _Source(NamedTuple):
    """A record of a thing, and the page that has it. They sort by precedence."""

    weight: int
    age: int
    page: str
    json: bytes
    data: bytes | None
    change: str | None
    problem: str | None


_SOURCES = f"""
SELECT weight, -added, page, json, data, change, problem
FROM records LEFT JOIN pages ON url = page WHERE key = ? AND {{}}
ORDER BY weight, added DESC, page LIMIT {_MAX_MERGED}
"""


class Records:
    """`restore` gives a stored record its types. Chunks are compared by their text alone."""

    def __init__(self, state: State, restore: Callable[[Row], Row], *, are_chunks: bool) -> None:
        self._state, self._db = state, state.db
        self._restore, self._are_chunks = restore, are_chunks

    @property
    def _refresh(self) -> int:
        return self._state.counts.refreshes

    def of_page(self, url: str) -> list[Record]:
        query = "SELECT key, weight, json FROM records WHERE page = ? AND removed IS NULL"
        return list(map(Record._make, self._db.execute(f"{query} ORDER BY rowid", (url,))))

    def put(self, url: str, records: Sequence[Record]) -> None:
        if list(records) == self.of_page(url):
            return
        now = self._refresh
        self._db.execute("DELETE FROM records WHERE page = ? AND added = ?", (url, now))
        self._db.execute("UPDATE records SET removed = ? WHERE page = ?", (now, url))
        self._db.executemany(
            "INSERT INTO records VALUES (?, ?, ?, ?, ?, NULL)",
            ((url, *record, now) for record in records),
        )

    def begin_refresh(self) -> None:
        self._db.execute("DELETE FROM records WHERE removed IS NOT NULL")

    def undo_refresh(self) -> None:
        self._db.execute("DELETE FROM records WHERE added = ?", (self._refresh,))
        self._db.execute("UPDATE records SET removed = NULL WHERE removed IS NOT NULL")

    def for_result(self, url: str, records: Sequence[Record], data: bytes | None) -> list[Row]:
        """A page's records, less the things that earlier results of this refresh told all of."""
        own: dict[str, list[_Source]] = {}
        query = "SELECT -added FROM records WHERE page = ? AND removed IS NULL"
        is_same = bool(records) and list(records) == self.of_page(url)
        age = self._state.value(query, url) if is_same else -self._refresh
        for key, weight, json in records:
            if key:
                source = _Source(weight, age, url, json, data, "new", None)
                own.setdefault(key, []).append(source)
        rows = []
        for key, _, json in records:
            if key is None:
                rows.append(self._restore(_joined(json, data)))
            elif sources := own.pop(key, None):
                others = [each for each in self._current(key) if each.page != url]
                row = _merged(sorted([*sources, *others], key=_precedence))
                told = [each for each in others if each.change]
                if not told or row != _merged(sorted(others, key=_precedence)):
                    rows.append(self._restore(row | self._compared(key, row)))
        return rows

    def rows(self, *, with_gone: bool) -> Iterator[Row]:
        """In the order that their pages were first delivered, and then the things that are gone."""
        seen: set[str] = set()
        for key, *source in self._db.execute(
            "SELECT key, weight, 0, page, json, data, change, problem FROM pages "
            "CROSS JOIN records ON page = url WHERE removed IS NULL "
            "ORDER BY pages.rowid, records.rowid"
        ):
            if key is None:
                own = _Source(*source)
                yield self._finished(_joined(own.json, own.data), {CHANGE: own.change}, own)
            elif key not in seen:
                seen.add(key)
                row = _merged(sources := self._current(key))
                # If its own page failed, or none was visited, the row is as good as it was.
                is_stale = not any(s.change for s in sources if s.weight == sources[0].weight)
                change = self._compared(key, row)
                if is_stale and change[CHANGE] == "unchanged":
                    change[CHANGE] = None
                yield self._finished(row, change, sources[0])
        query = "SELECT key FROM records WHERE removed IS NOT NULL AND key IS NOT NULL"
        for (key,) in self._db.execute(f"{query} ORDER BY rowid") if with_gone else ():
            if key not in seen:
                seen.add(key)
                sources = self._earlier(key)
                yield self._finished(_merged(sources), {CHANGE: "gone"}, sources[0])

    def _finished(self, row: Row, change: Row, source: _Source) -> Row:
        problems = row.pop(PROBLEMS, None)
        if change[CHANGE] is None:
            problems = (problems or {}) | {PAGE: source.problem or "it was not visited again"}
            change[CHANGE] = "stale"
        return self._restore(row) | {PAGE: source.page, **change, PROBLEMS: problems}

    def _current(self, key: str) -> list[_Source]:
        rows = self._db.execute(_SOURCES.format("removed IS NULL"), (key,))
        return list(map(_Source._make, rows))

    def _earlier(self, key: str) -> list[_Source]:
        if not self._refresh:
            return []
        rows = self._db.execute(_SOURCES.format("added < ?"), (key, self._refresh))
        return [each._replace(data=self._earlier_data(each)) for each in map(_Source._make, rows)]

    def _earlier_data(self, source: _Source) -> bytes | None:
        row = self._db.execute("SELECT data FROM earlier_pages WHERE url = ?", (source.page,))
        data: bytes | None = (row.fetchone() or (source.data,))[0]
        return data

    def _compared(self, key: str, row: Row) -> Row:
        if not (sources := self._earlier(key)):
            return {CHANGE: "new"}
        earlier = _merged(sources)
        names = ["markdown"] if self._are_chunks else [n for n in earlier | row if n != PROBLEMS]
        differing = [name for name in names if row.get(name) != earlier.get(name)]
        if not differing:
            return {CHANGE: "unchanged"}
        return {CHANGE: "changed"} | ({} if self._are_chunks else {CHANGED_FIELDS: differing})


def stored(record: Row, key: str | None = None, weight: int = 0) -> Record:
    return Record(key, weight, as_json(record).encode())


def _precedence(source: _Source) -> tuple[int, int, str]:
    return source.weight, source.age, source.page


def _joined(json: bytes, data: bytes | None) -> Row:
    """A record, with the fields that it lacks from what its page was added with."""
    record: Row = from_json(json)
    if isinstance(added := data and from_json(data), dict):
        record |= {name: value for name, value in added.items() if record.get(name) is None}
    return record


def _merged(sources: Iterable[_Source]) -> Row:
    """Each field from the first that has it. A value that did not fit is not papered over."""
    row: Row = {}
    problems: Row = {}
    for source in sources:
        record = _joined(source.json, source.data)
        unfit = record.pop(PROBLEMS, {})
        for name, value in record.items():
            if row.get(name) in (None, []) and name not in problems:
                row[name] = value
                problems |= {name: unfit[name]} if name in unfit else {}
    return row | {PROBLEMS: problems} if problems else row
