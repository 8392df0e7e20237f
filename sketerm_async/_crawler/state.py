"""The SQLite file that holds a crawl: its format, its lock, and its small tables.

Writes gather in one open transaction until `commit()`. Whatever a crash loses since then is work
that gets done again, so a commit is only needed where the outside world has seen an effect.
"""

import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import msgspec

from .._platform import filesystem
from .._wire.errors import ConflictError, InvalidArgsError, IOFailedError

FORMAT_VERSION = 3
_APPLICATION_ID = int.from_bytes(b"SkCr")
_CACHE_KIB = 8 * 1024

# `urls` is keyed by the URL itself: no hash can collide, and a site's links land on few pages of
# the tree. Only waiting and running rows are indexed, so a finished URL is stored once.
_SCHEMA = f"""
BEGIN;
CREATE TABLE urls (
    url TEXT NOT NULL,
    kind INTEGER NOT NULL,
    host TEXT NOT NULL,
    depth INTEGER NOT NULL,
    position INTEGER NOT NULL,
    is_start INTEGER NOT NULL,
    state INTEGER NOT NULL,
    tries INTEGER NOT NULL DEFAULT 0,
    outcome TEXT,
    PRIMARY KEY (url, kind)
) WITHOUT ROWID;
CREATE INDEX queued ON urls (host, depth, position) WHERE state = 0;
CREATE INDEX taken ON urls (state) WHERE state = 1;
CREATE TABLE start_hosts (host TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE tallies (key TEXT PRIMARY KEY, count INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE pauses (host TEXT PRIMARY KEY, until REAL NOT NULL) WITHOUT ROWID;
CREATE TABLE robots (origin TEXT PRIMARY KEY, fetched_at REAL NOT NULL, body BLOB NOT NULL);
CREATE TABLE facts (name TEXT PRIMARY KEY, json TEXT NOT NULL) WITHOUT ROWID;
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = 1;
COMMIT;
"""
# A new file takes this step too. Version 1 knew of a page only that it was delivered.
_TO_VERSION_2 = """
BEGIN;
ALTER TABLE urls ADD COLUMN detail TEXT;
ALTER TABLE urls ADD COLUMN lastmod TEXT;
CREATE INDEX unread_sitemaps ON urls (kind) WHERE kind > 0 AND state < 2;
CREATE INDEX duplicates ON urls (detail) WHERE outcome = 'duplicate';
CREATE TABLE unfollowed (
    url TEXT PRIMARY KEY, depth INTEGER NOT NULL, reason TEXT NOT NULL
) WITHOUT ROWID;
CREATE TABLE pages (
    url TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL,
    title TEXT NOT NULL DEFAULT '',
    digest TEXT,
    recipe TEXT,
    etag TEXT,
    last_modified TEXT,
    lastmod TEXT,
    essence TEXT,
    canonical TEXT,
    sketch BLOB,
    download_path TEXT,
    records BLOB,
    change TEXT,
    problem TEXT
);
CREATE INDEX renamed ON pages (name) WHERE name != url;
CREATE INDEX by_essence ON pages (essence) WHERE essence IS NOT NULL;
CREATE INDEX by_canonical ON pages (canonical) WHERE canonical IS NOT NULL;
INSERT INTO pages (url, name, change)
    SELECT url, url, 'new' FROM urls WHERE kind = 0 AND outcome = 'page' ORDER BY position;
PRAGMA user_version = 2;
COMMIT;
"""
# `_upgrade_to_version_3` moves the records, and commits.
_TO_VERSION_3 = """
BEGIN;
ALTER TABLE urls ADD COLUMN rank INTEGER NOT NULL DEFAULT 3;
ALTER TABLE urls ADD COLUMN copy_of INTEGER;
ALTER TABLE urls ADD COLUMN data BLOB;
UPDATE urls SET rank = 0 WHERE is_start OR kind > 0;
DROP INDEX queued;
CREATE INDEX queued ON urls (host, rank, depth, position) WHERE state = 0;
CREATE INDEX starts ON urls (host) WHERE is_start = 1;
CREATE TABLE shapes (
    name TEXT PRIMARY KEY, useful INTEGER, poor INTEGER, wasted INTEGER
) WITHOUT ROWID;
CREATE TABLE path_words (parent TEXT PRIMARY KEY, words TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE records (
    page TEXT NOT NULL,
    key TEXT,
    weight INTEGER NOT NULL,
    json BLOB NOT NULL,
    added INTEGER NOT NULL,
    removed INTEGER
);
CREATE INDEX records_by_page ON records (page);
CREATE INDEX records_by_key ON records (key, weight, added DESC, page) WHERE key IS NOT NULL;
ALTER TABLE pages ADD COLUMN outline INTEGER;
ALTER TABLE pages ADD COLUMN data BLOB;
UPDATE pages SET sketch = NULL;
CREATE TABLE earlier_pages AS SELECT * FROM pages LIMIT 0;
CREATE UNIQUE INDEX earlier_by_url ON earlier_pages (url);
PRAGMA user_version = 3;
"""


class Counts(msgspec.Struct):
    """Totals over every run since a crawl, or its last refresh, began."""

    positions: int = 0
    loads: int = 0
    retries: int = 0
    duplicates: int = 0
    outcomes: dict[str, int] = {}
    failures: dict[str, int] = {}
    unfollowed: dict[str, int] = {}
    warnings: dict[str, int] = {}
    rendered: int = 0
    changes: dict[str, int] = {}
    records: int = 0
    unfit_records: int = 0
    refreshes: int = 0

    def __post_init__(self) -> None:
        for name in ("outcomes", "failures", "unfollowed", "warnings", "changes"):
            setattr(self, name, Counter(getattr(self, name)))


class State:
    """An open crawl state. `counts` is saved with every commit."""

    def __init__(self, db: sqlite3.Connection, path: Path | None) -> None:
        self.db = db
        self.path = path
        self.counts = msgspec.convert(self.fact("counts") or {}, Counts)

    def value(self, query: str, *parameters: object) -> Any:
        """The first column of the first row, or None if there is no row."""
        row = self.db.execute(query, parameters).fetchone()
        return None if row is None else row[0]

    def fact(self, name: str) -> Any:
        return msgspec.json.decode(
            self.value("SELECT json FROM facts WHERE name = ?", name) or "null"
        )

    def set_fact(self, name: str, value: object) -> None:
        text = msgspec.json.encode(value).decode()
        self.db.execute("REPLACE INTO facts VALUES (?, ?)", (name, text))

    def restart_counts(self, refreshes: int) -> None:
        self.counts = Counts(self.counts.positions, refreshes=refreshes)

    def commit(self) -> None:
        self.set_fact("counts", self.counts)
        self.db.commit()


@contextmanager
def translated_errors(path: Path | None) -> Iterator[None]:
    """Turn SQLite's failures, such as a full disk, into errors that name the file."""
    name = path or "the crawl's temporary state"
    try:
        yield
    except sqlite3.DatabaseError as error:
        code = getattr(error, "sqlite_errorcode", None)
        if code == sqlite3.SQLITE_BUSY:
            raise ConflictError(f"{name} is in use by another crawl or program") from error
        if code == sqlite3.SQLITE_NOTADB:
            raise InvalidArgsError(f"{name} is not a crawl's state file") from error
        raise IOFailedError(f"cannot use {name}: {error}") from error


@contextmanager
def open_state(path: Path | None) -> Iterator[State]:
    """Open or create the state at `path`; None gives a file that vanishes with the process."""
    place = filesystem.long_path(path.absolute(), len("-journal")) if path else ""
    with translated_errors(path):
        # Once the crawl has ended, a thread writes the outputs from it.
        db = sqlite3.connect(place, timeout=0, check_same_thread=False)
    with closing(db):
        with translated_errors(path):
            _prepare(db, path)
            state = State(db, path)
        yield state


def _prepare(db: sqlite3.Connection, path: Path | None) -> None:
    # The lock lasts as long as the connection, and the kernel drops it with a killed process.
    db.execute("PRAGMA locking_mode = EXCLUSIVE")
    db.executescript("BEGIN EXCLUSIVE; COMMIT;")
    is_new = db.execute("SELECT 1 FROM sqlite_master").fetchone() is None
    if not is_new:
        if db.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
            raise InvalidArgsError(f"{path} is a database, but not a crawl's state file")
        version = db.execute("PRAGMA user_version").fetchone()[0]
        if not 1 <= version <= FORMAT_VERSION:
            raise InvalidArgsError(
                f"{path} is a crawl state of format {version}; "
                f"this version of sketerm-async reads up to format {FORMAT_VERSION}"
            )
    db.execute("PRAGMA journal_mode = WAL")
    db.execute("PRAGMA synchronous = NORMAL")
    db.execute(f"PRAGMA cache_size = -{_CACHE_KIB}")
    if is_new:
        db.executescript(_SCHEMA)
    if db.execute("PRAGMA user_version").fetchone()[0] == 1:
        db.executescript(_TO_VERSION_2)
    if db.execute("PRAGMA user_version").fetchone()[0] == 2:
        _upgrade_to_version_3(db)


def _upgrade_to_version_3(db: sqlite3.Connection) -> None:
    """Version 2 kept a page's records as one array, in a column that is now unused."""
    db.executescript(_TO_VERSION_3)
    for url, array in db.execute("SELECT url, records FROM pages WHERE records IS NOT NULL"):
        records = msgspec.json.decode(array, type=list[msgspec.Raw])
        db.executemany(
            "INSERT INTO records VALUES (?, NULL, 0, ?, 0, NULL)",
            ((url, bytes(record)) for record in records),
        )
    db.execute("UPDATE pages SET records = NULL")
    db.commit()
