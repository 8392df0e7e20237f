"""What a crawl last had of each page: enough to refresh it, and to undo a refresh."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

from ..state import State
from .similarity import has_same_words

# A site may name one canonical URL on all its pages.
_MAX_COMPARED = 50


class KnownPage(NamedTuple):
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
    """Its words, for `has_same_words`."""
    download_path: str | None = None
    change: str | None = None
    problem: str | None = None
    outline: int | None = None
    data: bytes | None = None
    """What its URL was added with."""


_COLUMNS = ", ".join(KnownPage._fields)
_GET = f"SELECT {_COLUMNS} FROM pages WHERE url = ? AND change IS NOT 'gone'"
_PUT = (
    f"INSERT INTO pages ({_COLUMNS}) VALUES ({', '.join('?' * len(KnownPage._fields))}) "
    "ON CONFLICT (url) "
    f"DO UPDATE SET {', '.join(f'{name} = excluded.{name}' for name in KnownPage._fields[1:])}"
)


class History:
    """A page is `expected` once it is compared, and stored only when its result is delivered."""

    def __init__(self, state: State) -> None:
        self._state, self._db = state, state.db
        self._expected: dict[str, KnownPage] = {}

    def get(self, url: str) -> KnownPage | None:
        """The page, unless it is gone."""
        row = self._db.execute(_GET, (url,)).fetchone()
        return None if row is None else KnownPage._make(row)

    def is_gone(self, url: str) -> bool:
        return any(self._where("url = ? AND change = 'gone'", url))

    def named(self, name: str) -> KnownPage | None:
        """The page whose file is named after that URL."""
        own = self._where("url = ?1 AND name = ?1 AND change IS NOT 'gone'", name)
        other = self._where("name = ? AND name != url AND change IS NOT 'gone'", name)
        return next(itertools.chain(own, other), None)

    def original_of(self, page: KnownPage, *, is_new: bool) -> str | None:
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
                other.canonical == page.canonical and has_same_words(other.sketch, page.sketch)
            ):
                return other.url
        return None

    def expect(self, page: KnownPage) -> None:
        self._expected[page.url] = page

    def put(self, page: KnownPage) -> None:
        self._expected.pop(page.url, None)
        earlier = page.data and self.get(page.url)
        is_other = page.change in ("changed", "gone") or (earlier and earlier.data != page.data)
        if self._state.counts.refreshes and is_other:
            self._keep_earlier(page.url)
        self._db.execute(_PUT, page)

    def set_data(self, url: str, data: bytes) -> None:
        """For the page that `url` led to, if its result was delivered already."""
        if (page := self.get(url) or self.named(url)) and page.data != data:
            self._keep_earlier(page.url)
            self._db.execute("UPDATE pages SET data = ? WHERE url = ?", (data, page.url))

    def _keep_earlier(self, url: str) -> None:
        self._db.execute(
            "INSERT OR IGNORE INTO earlier_pages SELECT * FROM pages "
            "WHERE url = ? AND change IS NOT 'new'",
            (url,),
        )

    def rename(self, url: str, name: str) -> None:
        self._db.execute("UPDATE pages SET name = ? WHERE url = ?", (name, url))

    def note_failure(self, url: str, problem: str | None) -> None:
        self._db.execute("UPDATE pages SET problem = ? WHERE url = ?", (problem, url))

    def begin_refresh(self) -> None:
        self._db.execute("UPDATE pages SET change = NULL, problem = NULL WHERE change != 'gone'")
        self._db.execute("DELETE FROM earlier_pages")

    def undo_refresh(self) -> None:
        """The caller has seen what changed, so the next refresh must not call that unchanged."""
        self._db.execute("DELETE FROM pages WHERE change = 'new'")
        # Their new links are forgotten too, so these pages are to be read again.
        self._db.execute("UPDATE pages SET recipe = NULL WHERE change = 'unchanged'")
        rows = self._db.execute(f"SELECT {_COLUMNS} FROM earlier_pages")
        for page in map(KnownPage._make, rows):
            self._db.execute(_PUT, page._replace(digest=None, recipe=None))
        self._expected.clear()
        self.begin_refresh()

    def _where(self, condition: str, *values: object) -> Iterator[KnownPage]:
        rows = self._db.execute(f"SELECT {_COLUMNS} FROM pages WHERE {condition}", values)
        return map(KnownPage._make, rows)
