"""Every URL that a crawl knows of, on disk: waiting, taken or done.

A URL is `DONE` only once its result was delivered. Opening the frontier puts all that is `TAKEN`
back in the queue, which is the whole of recovery after a crash.
"""

import math
from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

from .pages.actions import CHANGES_STATE, LOG_OUT
from .scope import CrawlScope, Rules, Sites
from .state import State
from .urls import host_of, origin_of, without_tracking

# The schema's partial indexes name the first two by number.
QUEUED, TAKEN, DONE = 0, 1, 2
# In a refresh, a page waits so until the sitemaps have said what changed.
DUE = 3
_WAITING = (QUEUED, DUE)

# The `outcome` of a URL whose own content was delivered.
LOADED = "page"
FAILED_FOR_NOW = "failed_for_now"
DUPLICATE = "duplicate"
NOT_FOLLOWED = "not_followed"

# Values of `is_start`. The rules keep out neither, but only a start URL brings its site into scope.
START, ADDED = 1, 2


class Rank(IntEnum):
    """Of one host's URLs the lowest goes first. These numbers are stored."""

    ASKED_FOR = 0
    NEXT_PAGE = 1
    NEW_SHAPE = 2
    ORDINARY = 3
    VARIANT = 4
    """The linking page with other parameters, another namespace, or an untried shape."""
    TOOL = 5
    """An edit form, another order of a table, a `nofollow` link and the like."""


# Added to the rank of a URL whose shape has given little.
DEMOTION = 8
_RANKS_PER_PRIORITY = 16
_RECENT_LINKS = 5000
# A condition on `url` that an index can serve. The first parameter is the host.
ON_HOST = (
    "((url > 'http://' || ?1 || '.~' AND url < 'http://' || ?1 || '0') "
    "OR (url > 'https://' || ?1 || '.~' AND url < 'https://' || ?1 || '0'))"
)


class Kind(IntEnum):
    PAGE = 0
    SITEMAP = 1
    SITEMAP_SEARCH = 2
    """An origin whose sitemaps are still to be found."""
    SITEMAP_GUESS = 3
    """A usual place for a sitemap. Its `detail` lists those to try if it has none."""


class Entry(NamedTuple):
    """A URL to fetch. The depth of a sitemap is how many indexes lead to it."""

    url: str
    kind: int
    host: str
    depth: int
    is_start: int
    tries: int
    detail: str | None = None
    lastmod: str | None = None
    """What a sitemap says of it."""
    rank: int = Rank.ORDINARY
    copy_of: int | None = None
    """If only copies of one page link to it, that page's fingerprint."""


_PEEK = (
    f"SELECT {', '.join(Entry._fields)} FROM urls WHERE state = {QUEUED} AND host = ? "
    "AND rank > ? ORDER BY rank, depth, position LIMIT 1"
)


class Frontier:
    """Takes normalised URLs, each once, and gives them back by host, rank and depth."""

    def __init__(
        self,
        state: State,
        rules: Rules,
        *,
        reach: CrawlScope = "site",
        max_pages_per_host: int | None = None,
        max_query_variants: int | None = None,
        dedupe: bool = False,
    ) -> None:
        self._state = state
        self._db = state.db
        self._rules = rules
        self._sites = Sites(reach, self._is_start_host)
        self._max_pages_per_host = max_pages_per_host
        self._max_query_variants = max_query_variants
        self._claimed: set[str] = set()
        # Links for which there is nothing more to store: from which depth on, and why if refused.
        self._recent: dict[str, tuple[float, str | None]] = {}
        self._db.execute(f"UPDATE urls SET state = {QUEUED} WHERE state = {TAKEN}")
        self.queued: int = state.value(f"SELECT count(*) FROM urls WHERE state IN {_WAITING}")
        self._has_due = bool(state.value(f"SELECT 1 FROM urls WHERE state = {DUE}"))
        self._dedupe = dedupe
        self._description = [rules.description, reach, max_pages_per_host, max_query_variants]
        self._anchor_keys: dict[str, list[str]] = state.fact("anchor_keys") or {}

    def spelling(self, url: str) -> str:
        """The form in which the crawl knows a normalised URL."""
        return (
            without_tracking(url, self._anchor_keys.get(host_of(url), ())) if self._dedupe else url
        )

    def add_anchor_keys(self, host: str, keys: frozenset[str]) -> None:
        if not keys.issubset(known := self._anchor_keys.get(host, ())):
            self._anchor_keys[host] = sorted(keys.union(known))
            self._state.set_fact("anchor_keys", self._anchor_keys)

    def reconsider(self) -> None:
        """If this run's scope is not the last one's, judge again the links that it met."""
        hosts = self._state.value("SELECT count(*) FROM start_hosts")
        if self._state.fact("scope") == [*self._description, hosts]:
            return
        self._state.set_fact("scope", [*self._description, hosts])
        self._db.execute(
            "CREATE TEMPORARY TABLE met AS SELECT url, depth, 0 AS is_queued FROM unfollowed "
            f"UNION ALL SELECT url, depth, 1 FROM urls WHERE state IN {_WAITING} "
            f"AND kind = {Kind.PAGE} AND NOT is_start"
        )
        for url, depth, is_queued in self._db.execute("SELECT * FROM met"):
            if is_queued:
                self.drops(Entry(url, Kind.PAGE, host_of(url), depth, False, 0))
            elif not self._refusal(url, depth):
                self._db.execute("DELETE FROM unfollowed WHERE url = ?", (url,))
                self.add_link(self.spelling(url), depth)
        self._db.execute("DROP TABLE met")

    def begin_refresh(self) -> None:
        """Every page is to be visited again. Sitemaps are found anew."""
        self._db.execute(f"DELETE FROM urls WHERE kind != {Kind.PAGE}")
        self.queued = self._db.execute(
            f"UPDATE urls SET state = {DUE}, tries = 0, outcome = NULL, detail = NULL, "
            "lastmod = NULL WHERE outcome IS NOT ? AND detail IS NOT ?",
            (LOG_OUT, CHANGES_STATE),
        ).rowcount
        self._has_due = True

    def forget_after(self, position: int) -> None:
        """Drop the links that were found since, such as where an outage redirected to."""
        self._db.execute("DELETE FROM urls WHERE position > ? AND NOT is_start", (position,))

    def release_due(self) -> list[str]:
        """Queue a refresh's pages if no sitemap is left to read. Returns their hosts."""
        if not self._has_due or self._state.value(
            "SELECT 1 FROM urls WHERE kind > 0 AND state < 2"
        ):
            return []
        self._has_due = False
        return self._queue_again(f"state = {DUE}")

    def requeue_duplicates_of(self, url: str) -> list[str]:
        """Returns their hosts."""
        condition = f"outcome = '{DUPLICATE}' AND detail = ?"
        self.queued += self._state.value(f"SELECT count(*) FROM urls WHERE {condition}", url)
        return self._queue_again(condition, url)

    def _queue_again(self, condition: str, *values: object) -> list[str]:
        hosts = self._db.execute(f"SELECT DISTINCT host FROM urls WHERE {condition}", values)
        names = [name for (name,) in hosts]
        self._db.execute(
            f"UPDATE urls SET state = {QUEUED}, outcome = NULL, detail = NULL WHERE {condition}",
            values,
        )
        return names

    def add_start(self, url: str) -> None:
        """Queue a start URL, which no rule keeps out, and bring its site into scope."""
        self.add_site(url)
        if self._row(url, Kind.PAGE) is None:
            self._tally(host_of(url), self._max_pages_per_host)
            self._insert(url, Kind.PAGE, 0, Rank.ASKED_FOR, START)
        else:
            self._db.execute(
                f"UPDATE urls SET is_start = {START}, depth = 0, rank = {Rank.ASKED_FOR} "
                f"WHERE url = ? AND kind = {Kind.PAGE} AND is_start != {START}",
                (url,),
            )
            self._take_up(url)

    def add_asked_for(self, url: str, depth: int, priority: int, data: bytes | None) -> bool:
        """Queue a URL that the caller added. False if its result was delivered already."""
        rank = -priority * _RANKS_PER_PRIORITY
        if self._row(url, Kind.PAGE) is None:
            self._insert(url, Kind.PAGE, depth, rank, ADDED)
        self._take_up(url)
        changes = f"rank = ?, data = coalesce(?, data), is_start = iif(is_start, is_start, {ADDED})"
        self._update(url, Kind.PAGE, changes, rank, data)
        row = self._row(url, Kind.PAGE)
        return row is not None and row[0] != DONE

    def _take_up(self, url: str) -> None:
        self.queued += self._db.execute(
            f"UPDATE urls SET state = {QUEUED}, outcome = NULL, detail = NULL "
            f"WHERE url = ? AND kind = {Kind.PAGE} AND outcome = '{NOT_FOLLOWED}'",
            (url,),
        ).rowcount

    def data_of(self, url: str) -> bytes | None:
        data: bytes | None = self._state.value(
            f"SELECT data FROM urls WHERE url = ? AND kind = {Kind.PAGE}", url
        )
        return data

    def start_urls(self, host: str | None = None) -> Iterator[str]:
        query = f"SELECT url FROM urls INDEXED BY starts WHERE is_start = {START}"
        rows = (
            self._db.execute(f"{query} AND host = ?", (host,)) if host else self._db.execute(query)
        )
        return (url for (url,) in rows)

    def add_site(self, url: str) -> bool:
        """Bring the site of `url` into scope. False if it was a start URL's already."""
        query = "INSERT OR IGNORE INTO start_hosts VALUES (?)"
        if is_new := bool(self._db.execute(query, (host_of(url),)).rowcount):
            self._sites.changed()
            self._recent.clear()
        return is_new

    def take_off_site(self, host: str) -> list[tuple[str, int]]:
        """The URLs of a host that were out of scope, with their depths, to be added again."""
        condition = f"FROM unfollowed WHERE {ON_HOST} AND reason = 'off_site'"
        found = self._db.execute(f"SELECT url, depth {condition}", (host,)).fetchall()
        self._db.execute(f"DELETE {condition}", (host,))
        return found

    def add_link(
        self, url: str, depth: int, *, is_next_page: bool = False, copy_of: int | None = None
    ) -> bool:
        """Queue a page if it is new and in scope. What is refused is counted by reason."""
        # A site's menu is on every page.
        least, refusal = self._recent.get(url, (math.inf, None))
        if least <= depth:
            if refusal:
                self._state.counts.unfollowed[refusal] += 1
            return False
        if len(self._recent) > _RECENT_LINKS:
            self._recent.clear()
        if row := self._row(url, Kind.PAGE):
            if row[3] is None:
                self._recent[url] = depth, None
            if row[0] in _WAITING and depth < row[1]:
                self._update(url, Kind.PAGE, "depth = ?", depth)
            if row[3] is None or copy_of is not None:
                return False
            self._update(url, Kind.PAGE, "copy_of = NULL")
            if is_left := row[2] == NOT_FOLLOWED and self._detail(url) != CHANGES_STATE:
                self._take_up(url)
            return is_left
        if reason := self._refusal(url, depth) or self._over_limit(url, is_next_page):
            self.leave(url, depth, reason)
            if reason in ("off_site", "include", "exclude", "max_depth"):
                self._recent[url] = depth, reason
            return False
        self._insert(url, Kind.PAGE, depth, Rank.ORDINARY, copy_of=copy_of)
        return True

    def _detail(self, url: str) -> object:
        return self._state.value("SELECT detail FROM urls WHERE url = ? AND kind = 0", url)

    def set_rank(self, url: str, rank: int) -> None:
        """Of a link. What the caller asked for keeps its own."""
        self._db.execute(
            f"UPDATE urls SET rank = ? WHERE url = ? AND kind = {Kind.PAGE} AND NOT is_start",
            (rank, url),
        )

    def skip(self, entry: Entry, reason: str) -> None:
        """Leave a waiting link, until `restore` or a refresh."""
        self._state.counts.unfollowed[reason.partition(":")[0]] += 1
        self._mark_done(entry.url, Kind.PAGE, NOT_FOLLOWED, reason)

    def restore(self, host: str, reason: str | None) -> None:
        """Undo the demotions on a host, and queue again what was skipped for `reason`."""
        self._db.execute(
            f"UPDATE urls SET rank = rank - {DEMOTION} WHERE state = {QUEUED} AND host = ? "
            f"AND rank >= {DEMOTION} AND NOT is_start",
            (host,),
        )
        if reason:
            self.queued += self._db.execute(
                f"UPDATE urls SET state = {QUEUED}, outcome = NULL, detail = NULL, "
                f"rank = rank % {DEMOTION} WHERE {ON_HOST} AND detail = ?2",
                (host, reason),
            ).rowcount

    def leave(self, url: str, depth: int, reason: str) -> None:
        """Note a link that is not followed."""
        self._state.counts.unfollowed[reason] += 1
        self._db.execute(
            "INSERT INTO unfollowed VALUES (?, ?, ?) "
            "ON CONFLICT (url) DO UPDATE SET depth = excluded.depth WHERE excluded.depth < depth",
            (url, depth, reason),
        )

    def forbid(self, url: str, depth: int, reason: str) -> None:
        """Never load it, even if another link to it does not say what it does."""
        if self._row(url, Kind.PAGE) is None:
            self._insert(url, Kind.PAGE, depth, Rank.TOOL)
        if self._state.value(
            f"SELECT 1 FROM urls WHERE url = ? AND state IN {_WAITING} AND NOT is_start", url
        ):
            self._state.counts.unfollowed[reason] += 1
            fate = (LOG_OUT, None) if reason == LOG_OUT else (NOT_FOLLOWED, reason)
            self._mark_done(url, Kind.PAGE, *fate)

    def note_lastmod(self, url: str, lastmod: str) -> None:
        self._update(url, Kind.PAGE, "lastmod = ?", lastmod)

    def add_sitemap(self, url: str, depth: int) -> None:
        if self._row(url, Kind.SITEMAP) is None and self._row(url, Kind.SITEMAP_GUESS) is None:
            self._insert(url, Kind.SITEMAP, depth)

    def add_sitemap_search(self, url: str) -> None:
        root = f"{origin_of(url)}/"
        if self._row(root, Kind.SITEMAP_SEARCH) is None:
            self._insert(root, Kind.SITEMAP_SEARCH, 0)
            self._update(root, Kind.SITEMAP_SEARCH, "detail = ?", url)

    def add_sitemap_guesses(self, urls: Sequence[str]) -> None:
        """Queue the first. The others follow one by one, until one is a sitemap."""
        if urls and not (
            self._row(urls[0], Kind.SITEMAP) or self._row(urls[0], Kind.SITEMAP_GUESS)
        ):
            self._insert(urls[0], Kind.SITEMAP_GUESS, 0)
            self._update(urls[0], Kind.SITEMAP_GUESS, "detail = ?", " ".join(urls[1:]))

    def is_to_come(self, url: str) -> bool:
        """Whether a page is still to be loaded."""
        row = self._row(url, Kind.PAGE)
        return row is not None and row[0] != DONE and url not in self._claimed

    def allows(self, url: str) -> bool:
        return self._refusal(url, 0) is None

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

    def peek(self, host: str, after_rank: float = -math.inf) -> Entry | None:
        row = self._db.execute(_PEEK, (host, after_rank)).fetchone()
        return None if row is None else Entry(*row)

    def take(self, entry: Entry) -> None:
        self._update(entry.url, entry.kind, f"state = {TAKEN}")
        self.queued -= 1

    def drops(self, entry: Entry) -> bool:
        """Take a waiting link out of the queue if this run's options rule it out."""
        is_link = entry.kind == Kind.PAGE and not entry.is_start
        if not (is_link and (reason := self._refusal(entry.url, entry.depth))):
            return False
        self._db.execute(f"DELETE FROM urls WHERE url = ? AND kind = {Kind.PAGE}", (entry.url,))
        self.queued -= 1
        self._recent.pop(entry.url, None)
        self.leave(entry.url, entry.depth, reason)
        return True

    def put_back(self, entry: Entry, *, tried: bool) -> None:
        self.queued += self._db.execute(
            f"UPDATE urls SET state = {QUEUED}, tries = tries + ? "
            f"WHERE url = ? AND kind = ? AND state = {TAKEN}",
            (tried, entry.url, entry.kind),
        ).rowcount

    def claim(self, url: str, depth: int) -> bool:
        """Reserve the page that a load ended on. False if another load got there first."""
        row = self._row(url, Kind.PAGE)
        if url in self._claimed or (row and row[2] == LOADED):
            return False
        self._claimed.add(url)
        if row is None:
            # If it is out of scope, `drops` keeps the next run from fetching it.
            self._insert(url, Kind.PAGE, depth, Rank.ORDINARY)
        if row is None or row[0] in _WAITING:
            self._update(url, Kind.PAGE, f"state = {TAKEN}")
            self.queued -= 1
        return True

    def finish(
        self, entry: Entry, outcome: str, claimed: str | None = None, detail: str | None = None
    ) -> None:
        """Mark an entry done, and with it the page that it claimed. `detail` says why."""
        if not claimed:
            self._mark_done(entry.url, entry.kind, outcome, detail)
            return
        if claimed != entry.url:
            self._mark_done(entry.url, entry.kind, "redirected", claimed)
        self._claimed.remove(claimed)
        self._mark_done(claimed, Kind.PAGE, outcome, detail)

    def _mark_done(self, url: str, kind: int, outcome: str, detail: str | None = None) -> None:
        row = self._row(url, kind)
        assert row is not None
        self.queued -= row[0] in _WAITING
        if row[2] != LOADED:
            self._update(url, kind, f"state = {DONE}, outcome = ?, detail = ?", outcome, detail)

    def _is_start_host(self, host: str) -> bool:
        return bool(self._state.value("SELECT 1 FROM start_hosts WHERE host = ?", host))

    def _refusal(self, url: str, depth: int) -> str | None:
        return self._rules.refusal(url, depth) if url in self._sites else "off_site"

    def _over_limit(self, url: str, is_next_page: bool) -> str | None:
        path, has_query, _ = url.partition("?")
        # Links that sort and filter must not use up what a listing's own pages need.
        if has_query and not self._tally(path + " next" * is_next_page, self._max_query_variants):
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

    def _row(self, url: str, kind: int) -> tuple[int, int, str | None, int | None] | None:
        row: tuple[int, int, str | None, int | None] | None = self._db.execute(
            "SELECT state, depth, outcome, copy_of FROM urls WHERE url = ? AND kind = ?",
            (url, int(kind)),
        ).fetchone()
        return row

    def _insert(
        self,
        url: str,
        kind: int,
        depth: int,
        rank: int = Rank.ASKED_FOR,
        is_start: int = 0,
        *,
        copy_of: int | None = None,
    ) -> None:
        self._recent.pop(url, None)
        counts = self._state.counts
        counts.positions += 1
        self._db.execute(
            "INSERT INTO urls (url, kind, host, depth, position, is_start, rank, copy_of, state) "
            f"VALUES (?, ?, ?, ?, ?, ?, ?, ?, {QUEUED})",
            (url, int(kind), host_of(url), depth, counts.positions, is_start, int(rank), copy_of),
        )
        self.queued += 1

    def _update(self, url: str, kind: int, changes: str, *values: object) -> None:
        self._db.execute(
            f"UPDATE urls SET {changes} WHERE url = ? AND kind = ?", (*values, url, int(kind))
        )
