"""What a crawl last had of each page: enough to refresh it, and its records."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

from ..state import State
from .likeness import are_alike

# A site may name one canonical URL on all its pages.
_MAX_COMPARED = 50


class Known(NamedTuple):
    """A row of `pages`. `change` is None until the page has been seen in this refresh."""

    url: str
    name: str
    """The URL that its Markdown file is named after, for good."""
    title: str = ""
    digest: str | None = None
    recipe: str | None = None
    """A digest of the options that it was read with."""
    etag: str | None = None
    last_modified: str | None = None
    lastmod: str | None = None
    """These three are set only if they can vouch for the content."""
    essence: str | None = None
    canonical: str | None = None
    sketch: bytes | None = None
    download_path: str | None = None
    records: bytes | None = None
    change: str | None = None
    problem: str | None = None


_PUT = (
    f"INSERT INTO pages VALUES ({', '.join('?' * len(Known._fields))}) ON CONFLICT (url) "
    f"DO UPDATE SET {', '.join(f'{name} = excluded.{name}' for name in Known._fields[1:])}"
)


class History:
    """A page is `expected` once it is judged, and stored only when its result is delivered."""

    def __init__(self, state: State) -> None:
        self._db = state.db
        self._expected: dict[str, Known] = {}

    def get(self, url: str) -> Known | None:
        """The page, unless it is gone."""
        return next(self._where("url = ? AND change IS NOT 'gone'", url), None)

    def is_gone(self, url: str) -> bool:
        return any(self._where("url = ? AND change = 'gone'", url))

    def named(self, name: str) -> Known | None:
        """The page whose file is named after that URL."""
        own = self._where("url = ?1 AND name = ?1 AND change IS NOT 'gone'", name)
        other = self._where("name = ? AND name != url AND change IS NOT 'gone'", name)
        return next(itertools.chain(own, other), None)

    def original_of(self, page: Known, *, is_new: bool) -> str | None:
        """A page that this one duplicates. One of an earlier run counts only against a new one."""
        stored = itertools.chain(
            self._where("essence = ?", page.essence),
            self._where(f"canonical = ? LIMIT {_MAX_COMPARED}", page.canonical),
        )
        current = (each for each in stored if each.url not in self._expected)
        for other in itertools.chain(self._expected.values(), current):
            if other.url == page.url or not other.essence or not (is_new or other.change):
                continue
            if other.essence == page.essence or (
                other.canonical == page.canonical
                and are_alike(other.sketch or b"", page.sketch or b"")
            ):
                return other.url
        return None

    def expect(self, page: Known) -> None:
        self._expected[page.url] = page

    def put(self, page: Known) -> None:
        self._expected.pop(page.url, None)
        self._db.execute(_PUT, page)

    def note_failure(self, url: str, problem: str | None) -> None:
        self._db.execute("UPDATE pages SET problem = ? WHERE url = ?", (problem, url))

    def begin_refresh(self) -> None:
        self._db.execute("UPDATE pages SET change = NULL, problem = NULL WHERE change != 'gone'")

    def with_records(self) -> Iterator[Known]:
        """In the order that they were first delivered."""
        return self._where("records IS NOT NULL ORDER BY rowid")

    def _where(self, condition: str, *values: object) -> Iterator[Known]:
        return map(Known._make, self._db.execute(f"SELECT * FROM pages WHERE {condition}", values))
