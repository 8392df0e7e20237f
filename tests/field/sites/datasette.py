"""Datasette, with one table of known rows at /harbour/boats."""

import contextlib
import sqlite3

from tests.field.installs import python_bin
from tests.field.sites.running import running

COLUMNS = ("id", "name", "kind", "port", "length", "code", "launched")


def boats(count=900):
    kinds, ports = ("ketch", "sloop", "trawler", "ferry"), ("Oban", "Wick", "Leith", "Ayr", "Largs")
    return [
        (
            *(n, f"Boat {n * 7919 % 10007}", kinds[n % 4], ports[n % 5], 5 + n % 83 / 4),
            *(f"{n * 13:06}", f"{1950 + n % 70}-{1 + n % 12:02}-{1 + n % 28:02}"),
        )
        for n in range(1, count + 1)
    ]


@contextlib.contextmanager
def serving_datasette(folder, rows=None):
    """The address of a Datasette with `rows`, or else `boats()`. A page has 100."""
    with contextlib.closing(sqlite3.connect(folder / "harbour.db")) as db, db:
        db.execute(
            "CREATE TABLE boats (id INTEGER PRIMARY KEY, name TEXT, kind TEXT, port TEXT, "
            "length REAL, code TEXT, launched TEXT)"
        )
        db.executemany("INSERT INTO boats VALUES (?, ?, ?, ?, ?, ?, ?)", rows or boats())
    command = [python_bin("sites") / "datasette", "serve", "harbour.db", "--port", "0"]
    with running(command, folder) as address:
        yield address
