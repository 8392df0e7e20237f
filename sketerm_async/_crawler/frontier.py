"""Every URL that a crawl knows of, on disk: waiting, taken or done.

A URL is `DONE` only once its result was delivered. Opening the frontier puts all that is `TAKEN`
back in the queue, which is the whole of recovery after a crash.
"""

from enum import IntEnum
from typing import NamedTuple

from .scope import CrawlScope, Rules, Sites
from .state import State
from .urls import host_of, origin_of

# The schema's partial indexes name the first two by number.
QUEUED, TAKEN, DONE = 0, 1, 2

# The `outcome` of a URL whose own content was delivered.
_LOADED = "page"
FAILED_FOR_NOW = "failed_for_now"


class Kind(IntEnum):
    PAGE = 0
    SITEMAP = 1
    SITEMAP_SEARCH = 2
    """An origin whose sitemaps are still to be found."""


class Entry(NamedTuple):
    """A URL to fetch. The depth of a sitemap is how many indexes lead to it."""

    url: str
    kind: int
    host: str
    depth: int
    is_start: bool
    tries: int


class Frontier:
    """Takes normalised URLs, each once, and gives them back by host, shallowest first."""

    def __init__(
        self,
        state: State,
        rules: Rules,
        *,
        reach: CrawlScope = "site",
        max_pages_per_host: int | None = None,
        max_query_variants: int | None = None,
    ) -> None:
        self._state = state
        self._db = state.db
        self._rules = rules
        self._sites = Sites(reach, self._is_start_host)
        self._max_pages_per_host = max_pages_per_host
        self._max_query_variants = max_query_variants
        self._claimed: set[str] = set()
        self._db.execute(f"UPDATE urls SET state = {QUEUED} WHERE state = {TAKEN}")
        self.queued: int = state.value(f"SELECT count(*) FROM urls WHERE state = {QUEUED}")

    def add_start(self, url: str) -> None:
        """Queue a start URL, which no rule keeps out, and bring its site into scope."""
        self.add_site(url)
        if self._row(url, Kind.PAGE) is None:
            self._tally(host_of(url), self._max_pages_per_host)
            self._insert(url, Kind.PAGE, 0, is_start=True)
        else:
            self._db.execute(
                "UPDATE urls SET is_start = 1, depth = 0 "
                f"WHERE url = ? AND kind = {Kind.PAGE} AND NOT is_start",
                (url,),
            )

    def add_site(self, url: str) -> None:
        if self._db.execute(
            "INSERT OR IGNORE INTO start_hosts VALUES (?)", (host_of(url),)
        ).rowcount:
            self._sites.changed()

    def add_link(self, url: str, depth: int) -> bool:
        """Queue a page if it is new and in scope. What is refused is counted by reason."""
        if row := self._row(url, Kind.PAGE):
            if row[0] == QUEUED and depth < row[1]:
                self._update(url, Kind.PAGE, "depth = ?", depth)
            return False
        if reason := self._refusal(url, depth) or self._over_limit(url):
            self._state.counts.unfollowed[reason] += 1
            return False
        self._insert(url, Kind.PAGE, depth)
        return True

    def add_sitemap(self, url: str, depth: int) -> None:
        if self._row(url, Kind.SITEMAP) is None:
            self._insert(url, Kind.SITEMAP, depth)

    def add_sitemap_search(self, url: str) -> None:
        root = f"{origin_of(url)}/"
        if self._row(root, Kind.SITEMAP_SEARCH) is None:
            self._insert(root, Kind.SITEMAP_SEARCH, 0)

    def requeue_failed(self) -> None:
        self.queued += self._db.execute(
            f"UPDATE urls SET state = {QUEUED}, tries = 0, outcome = NULL "
            f"WHERE state = {DONE} AND outcome = ?",
            (FAILED_FOR_NOW,),
        ).rowcount

    def next_host(self, after: str) -> str | None:
        """The first host, in name order, that follows `after` and has a URL waiting."""
        host: str | None = self._state.value(
            f"SELECT host FROM urls WHERE state = {QUEUED} AND host > ? ORDER BY host LIMIT 1",
            after,
        )
        return host

    def peek(self, host: str) -> Entry | None:
        row = self._db.execute(
            "SELECT url, kind, host, depth, is_start, tries FROM urls "
            f"WHERE state = {QUEUED} AND host = ? ORDER BY depth, position LIMIT 1",
            (host,),
        ).fetchone()
        return None if row is None else Entry(*row)

    def take(self, entry: Entry) -> None:
        self._update(entry.url, entry.kind, f"state = {TAKEN}")
        self.queued -= 1

    def is_wanted(self, entry: Entry) -> bool:
        """False for a link that an earlier run queued and this run's options rule out."""
        if entry.kind != Kind.PAGE or entry.is_start:
            return True
        return self._refusal(entry.url, entry.depth) is None

    def put_back(self, entry: Entry, *, tried: bool) -> None:
        self.queued += self._db.execute(
            f"UPDATE urls SET state = {QUEUED}, tries = tries + ? "
            f"WHERE url = ? AND kind = ? AND state = {TAKEN}",
            (tried, entry.url, entry.kind),
        ).rowcount

    def claim(self, url: str, depth: int) -> bool:
        """Reserve the page that a load ended on. False if another load got there first."""
        row = self._row(url, Kind.PAGE)
        if url in self._claimed or (row and row[2] == _LOADED):
            return False
        self._claimed.add(url)
        if row is None:
            # If it is out of scope, `is_wanted` keeps the next run from fetching it.
            self._insert(url, Kind.PAGE, depth)
        if row is None or row[0] == QUEUED:
            self._update(url, Kind.PAGE, f"state = {TAKEN}")
            self.queued -= 1
        return True

    def finish(self, entry: Entry, outcome: str, claimed: str | None = None) -> None:
        """Mark an entry done, and with it the page that it claimed."""
        if claimed != entry.url:
            self._mark_done(entry.url, entry.kind, "redirected" if claimed else outcome)
        if claimed:
            self._claimed.remove(claimed)
            self._mark_done(claimed, Kind.PAGE, _LOADED)

    def _mark_done(self, url: str, kind: int, outcome: str) -> None:
        row = self._row(url, kind)
        assert row is not None
        self.queued -= row[0] == QUEUED
        if row[2] != _LOADED:
            self._update(url, kind, f"state = {DONE}, outcome = ?", outcome)

    def _is_start_host(self, host: str) -> bool:
        return bool(self._state.value("SELECT 1 FROM start_hosts WHERE host = ?", host))

    def _refusal(self, url: str, depth: int) -> str | None:
        return self._rules.refusal(url, depth) if url in self._sites else "off_site"

    def _over_limit(self, url: str) -> str | None:
        path, has_query, _ = url.partition("?")
        if has_query and not self._tally(path, self._max_query_variants):
            return "max_query_variants"
        if not self._tally(host_of(url), self._max_pages_per_host):
            return "max_pages_per_host"
        return None

    def _tally(self, key: str, limit: int | None) -> bool:
        """Count one more under `key`, unless it is at `limit`."""
        return limit is None or bool(
            self._db.execute(
                "INSERT INTO tallies VALUES (?, 1) "
                "ON CONFLICT (key) DO UPDATE SET count = count + 1 WHERE count < ?",
                (key, limit),
            ).rowcount
        )

    def _row(self, url: str, kind: int) -> tuple[int, int, str | None] | None:
        row: tuple[int, int, str | None] | None = self._db.execute(
            "SELECT state, depth, outcome FROM urls WHERE url = ? AND kind = ?", (url, kind)
        ).fetchone()
        return row

    def _insert(self, url: str, kind: int, depth: int, *, is_start: bool = False) -> None:
        counts = self._state.counts
        counts.positions += 1
        self._db.execute(
            "INSERT INTO urls (url, kind, host, depth, position, is_start, state) "
            f"VALUES (?, ?, ?, ?, ?, ?, {QUEUED})",
            (url, kind, host_of(url), depth, counts.positions, is_start),
        )
        self.queued += 1

    def _update(self, url: str, kind: int, changes: str, *values: object) -> None:
        self._db.execute(
            f"UPDATE urls SET {changes} WHERE url = ? AND kind = ?", (*values, url, kind)
        )
