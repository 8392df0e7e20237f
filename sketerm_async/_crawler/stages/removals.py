"""A refresh must not take an outage, or a login that has lapsed, for the end of a site.

A page that is gone or blank waits until the refresh is over. Any other changed page waits for a few
more loads, to see whether they show the same. What waits is still `TAKEN`, so a run that is stopped
loses none of it.
"""

from collections import Counter, OrderedDict, deque
from collections.abc import Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from ..._pool.result import FetchOutcome
from ..._wire.errors import FailedError
from ..changes import GONE_STATUSES, Finished
from ..frontier import DUE, ON_HOST, QUEUED, START, Entry
from ..pages.history import KnownPage
from .base import Load, Scheduling, Stage

HANDFUL = 5
_WAIT_LOADS = 32
_KEPT_WHOLE = 200
_REMEMBERED = 10_000
_ONE_PAGE = "one page is shown in place of many"


class RefreshRefusedError(FailedError):
    """The refresh is to be undone."""


@dataclass
class _Site:
    pages: int
    with_records: int
    starts: int
    lost: set[str] = field(default_factory=set)
    failed: set[str] = field(default_factory=set)
    emptied: int = 0
    causes: Counter[str] = field(default_factory=Counter)
    lost_starts: set[str] = field(default_factory=set)
    has_failed_start: bool = False


class RemovalsStage(Stage):
    def __init__(self, crawl: Scheduling) -> None:
        super().__init__(crawl)
        self._sites: dict[str, _Site] = {}
        self._to_the_end: list[Finished] = []
        self._for_now: deque[tuple[int, Finished]] = deque()
        self._loads = 0
        self._first_to_show: OrderedDict[object, tuple[Entry, KnownPage]] = OrderedDict()
        self._starts: int | None = None

    def before_delivery(self, results: Sequence[Finished], load: Load | None) -> bool:
        crawl = self.crawl
        if not crawl.state.counts.refreshes or crawl.options.max_gone >= 1 or not results:
            return False
        self._loads += 1
        first, *others = results
        before = self._earlier(first.entry.url) or crawl.history.get(first.claimed or "")
        if before and self._judge(first, before, load):
            if len(self._to_the_end) >= _KEPT_WHOLE and not first.result.ok:
                first = first._replace(result=replace(first.result, html="", links=()))
            self._to_the_end.append(first)
        elif before and first.result.change == "changed":
            others.insert(0, first)
        else:
            crawl.offer(first)
        self._for_now.extend((self._loads, each) for each in others)
        while self._for_now and self._for_now[0][0] + _WAIT_LOADS <= self._loads:
            _, waiting = self._for_now.popleft()
            site = self._sites.get(waiting.entry.host)
            if site and waiting.entry.url in site.lost:
                self._to_the_end.append(waiting)
            else:
                crawl.offer(waiting)
        return True

    async def release(self) -> bool:
        if self._to_the_end and self.crawl.frontier.queued:
            # The budget is spent. What was not visited says nothing for the site.
            for host, site in self._sites.items():
                unvisited = f"SELECT count(*) FROM pages JOIN urls USING (url) WHERE {ON_HOST} AND "
                unvisited += f"state IN ({QUEUED}, {DUE}) AND change IS NULL"
                self._check(host, site, self.crawl.state.value(unvisited, host))
            if self.crawl.failure:
                return True
        waiting = [*self._to_the_end, *(each for _, each in self._for_now)]
        self._to_the_end.clear()
        self._for_now.clear()
        for each in waiting:
            self.crawl.offer(each)
        return bool(waiting)

    def _earlier(self, url: str) -> KnownPage | None:
        page = self.crawl.history.get(url) or self.crawl.history.named(url)
        return page if page and page.change != "new" else None

    def _judge(self, finished: Finished, before: KnownPage, load: Load | None) -> bool:
        """Count what a result takes away. True if it is to wait until the end."""
        result, entry = finished.result, finished.entry
        if result.change == "unchanged" or (result.change is None and result.ok):
            return False
        is_gone = result.change == "gone"
        if load and load.loaded.result.ok and (other := self._shown_too(entry, before, load)):
            self._lose(other, _ONE_PAGE)
            self._lose(entry, _ONE_PAGE)
            return True
        if is_gone:
            # A page that has moved is not lost, unless many have moved to one place.
            if not (load and load.loaded.result.ok and load.landed != entry.url):
                self._lose(entry, (result.error or "").partition(" of ")[0])
            return True
        site = self._site(entry.host)
        if result.change == "changed":
            if is_emptied := not finished.records and bool(self.crawl.records.of_page(before.url)):
                site.emptied += 1
                site.causes["the page has no records"] += 1
        elif result.status in GONE_STATUSES and entry.is_start == START:
            self._lose(entry, result.error or "")
            return True
        else:
            is_emptied = False
            site.failed.add(entry.url)
            site.has_failed_start |= entry.is_start == START
            is_refusal = result.outcome is FetchOutcome.ROBOTS
            site.causes["robots.txt disallows it" if is_refusal else result.error or ""] += 1
        self._check(entry.host, site)
        return is_emptied

    def _shown_too(self, entry: Entry, before: KnownPage, load: Load) -> Entry | None:
        """Another page that now shows the same as this one, and did not use to."""
        prints, title = load.loaded.fingerprints, load.loaded.result.title
        while len(self._first_to_show) > _REMEMBERED:
            self._first_to_show.popitem(last=False)
        for is_exact, content in ((True, prints.text), (False, (prints.outline, title))):
            first = entry, before._replace(sketch=None)
            other, its_before = self._first_to_show.setdefault((entry.host, content), first)
            if its_before.url == before.url or its_before.digest == before.digest is not None:
                continue
            # Pages that differ only in digits may have been so all along.
            has_lost_title = bool(title) and title not in (before.title, its_before.title)
            was_unlike = len({before.outline, its_before.outline, prints.outline} - {None}) == 3
            if is_exact or has_lost_title or was_unlike:
                return other
        return None

    def _lose(self, entry: Entry, cause: str) -> None:
        site = self._site(entry.host)
        if entry.url not in site.lost:
            site.lost.add(entry.url)
            site.causes[cause] += 1
            if entry.is_start == START:
                site.lost_starts.add(entry.url)
            self._check(entry.host, site)

    def _site(self, host: str) -> _Site:
        """Counted at its first loss, before which no page of it was removed in this run."""
        if host not in self._sites:
            pages, with_records = self.crawl.state.db.execute(
                "SELECT count(*), total(EXISTS (SELECT 1 FROM records WHERE page = url)) "
                f"FROM pages WHERE {ON_HOST} AND coalesce(change, '') NOT IN ('new', 'gone')",
                (host,),
            ).fetchone()
            self._sites[host] = _Site(pages, int(with_records), self._count_starts(host))
        return self._sites[host]

    def _count_starts(self, host: str | None) -> int:
        return sum(bool(self._earlier(url)) for url in self.crawl.frontier.start_urls(host))

    def _check(self, host: str, site: _Site, unvisited: int = 0) -> None:
        def is_too_many(count: int, total: int) -> bool:
            return count > max(HANDFUL, self.crawl.options.max_gone * total)

        if site.lost_starts and self._starts is None:
            self._starts = self._count_starts(None)
        has_no_start = 0 < site.starts <= len(site.lost_starts)
        if has_no_start and (site.pages > HANDFUL or self._have_all_starts_gone()):
            what = f"the start URLs of {host} are gone"
        elif is_too_many(len(site.lost), site.pages - unvisited):
            total = site.pages - unvisited
            what = f"at least {len(site.lost)} of the {total} pages of {host} are gone or blank"
        elif is_too_many(site.emptied, site.with_records):
            what = f"{site.emptied} of {site.with_records} pages of {host} lost their records"
        elif site.has_failed_start and is_too_many(len(site.failed), site.pages):
            what = f"the start URL of {host} fails, and so do {len(site.failed) - 1} more pages"
        else:
            return
        if isinstance(self.crawl.failure, RefreshRefusedError):
            return
        cause = site.causes.most_common(1)[0][0]
        self.crawl.failure = RefreshRefusedError(
            f"the refresh changed no output, since {what} ({cause}). The site may be down, or the "
            "login may have ended: run it again when that is mended. If the change is real, allow "
            "it with --max-gone 1 (max_gone=1)",
            details={"host": host, "cause": cause},
        )

    def _have_all_starts_gone(self) -> bool:
        return sum(len(site.lost_starts) for site in self._sites.values()) >= (self._starts or 0)
