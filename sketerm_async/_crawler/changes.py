"""Comparing a load with what the crawl had: is the page new, changed, gone or a duplicate?"""

import datetime
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from email.utils import parsedate_tz
from typing import Any, NamedTuple

from msgspec.structs import replace

from .._pool.result import FetchOutcome
from .._wire.page.settling import EMPTY, STILL_LOADING
from .frontier import DUPLICATE, Entry, Frontier
from .loading import Loaded, Task
from .pages.history import History, KnownPage
from .pages.records import Record
from .results import Change, CrawlResult
from .urls import normalize

NOINDEX = "the page asks not to be indexed"
GONE_STATUSES = (404, 410)


class Finished(NamedTuple):
    """A result that waits for the consumer. `page` is stored once it is delivered."""

    result: CrawlResult
    entry: Entry
    is_load: bool
    claimed: str | None = None
    page: KnownPage | None = None
    records: Sequence[Record] | None = None
    """Those of `page`, or None if they are as stored."""


@dataclass(frozen=True, kw_only=True)
class ComparisonOptions:
    recipe: str
    cache_epoch: str | None
    dedupe: bool
    obeys_noindex: bool
    has_output: Callable[[KnownPage], bool]
    """Whether the output still has what was written for a page."""


class ChangeDetector:
    def __init__(self, frontier: Frontier, history: History, options: ComparisonOptions) -> None:
        self._frontier, self._history, self._options = frontier, history, options

    def task(self, entry: Entry) -> Task:
        page, validators = self._history.get(entry.url), {}
        known = page and self._vouchable(entry)
        if known and known.etag:
            validators["If-None-Match"] = known.etag
        if known and known.last_modified:
            validators["If-Modified-Since"] = known.last_modified
        earlier = page and page.download_path
        data = self._frontier.data_of(entry.url) if entry.is_start else None
        return Task(entry.url, entry.depth, validators, self._options.cache_epoch, earlier, data)

    def has_same_lastmod(self, entry: Entry) -> bool | None:
        """None if there is nothing to compare."""
        known = self._vouchable(entry) if entry.lastmod else None
        return known.lastmod == entry.lastmod if known and known.lastmod else None

    def without_load(self, entry: Entry) -> Finished | None:
        """The result for a page that is taken to be unchanged. The next refresh will ask."""
        known, result = self._history.get(entry.url), bare_result(entry, FetchOutcome.NOT_MODIFIED)
        return known and self._unchanged(entry._replace(lastmod=None), known, result)

    def canonical_of(self, loaded: Loaded, landed: str) -> str:
        named = normalize(loaded.markup.canonical or "")
        # A route's pages all have the head of one document.
        return self._frontier.spelling(named) if named and "#" not in landed else landed

    def results(self, entry: Entry, loaded: Loaded, landed: str) -> list[Finished]:
        """A duplicate, or a page that is still gone, gives none and is finished here."""
        result, known = loaded.result, self._history.get(entry.url)
        if result.outcome is FetchOutcome.NOT_MODIFIED and known and landed == entry.url:
            unchanged = self._unchanged(entry, known, result)
            return [unchanged] if unchanged else self._duplicate(entry, landed)
        if result.status in GONE_STATUSES and not loaded.is_temporary:
            return self._missing(entry, known, result)
        if result.download_path:
            return [self._content(entry, loaded, self._page(entry, loaded, entry.url), None)]
        if not result.ok:
            return [Finished(result, entry, True)]
        if not known or landed == entry.url:
            return self._landed(entry, loaded, landed)
        if loaded.is_temporary:
            problem = f"it redirects for now, to {landed.partition('?')[0]}"
            return [Finished(bare_result(entry, FetchOutcome.FAILED, problem), entry, True)]
        moved = replace(
            bare_result(entry, FetchOutcome.FAILED, f"it moved to {landed}"), final_url=landed
        )
        gone = self._gone(entry, known, moved)
        if not self._frontier.claim(landed, entry.depth):
            return [gone]
        there = loaded._replace(result=replace(result, url=landed))
        found = self._claimed(entry._replace(url=landed, lastmod=None), there, landed)
        return [gone, *(each._replace(is_load=False) for each in found)]

    def _landed(self, entry: Entry, loaded: Loaded, landed: str) -> list[Finished]:
        if self._frontier.claim(landed, entry.depth):
            return self._claimed(entry, loaded, landed)
        return self._duplicate(entry, landed)

    def _claimed(self, entry: Entry, loaded: Loaded, landed: str) -> list[Finished]:
        result, known = loaded.result, self._history.get(landed)
        if result.noindex and self._options.obeys_noindex:
            left_out = replace(bare_result(entry, FetchOutcome.ROBOTS, NOINDEX), noindex=True)
            found = self._gone(entry, known, left_out) if known else Finished(left_out, entry, True)
            return [found._replace(claimed=landed)]
        page = self._page(entry, loaded, landed)
        lacking = [each for each in result.warnings if each in (EMPTY, STILL_LOADING)]
        if lacking and known and known.digest not in (None, page.digest):
            # What the crawl has is better than this.
            failure = replace(result, outcome=FetchOutcome.FAILED, error=lacking[0], records=[])
            return [Finished(failure, entry, True, landed)]
        if self._options.dedupe and not lacking:
            canonical = self.canonical_of(loaded, landed)
            page = page._replace(essence=loaded.essence, sketch=loaded.words, canonical=canonical)
            if original := self._history.original_of(page, is_new=known is None):
                if not known:
                    return self._duplicate(entry, original, landed)
                copy = bare_result(
                    entry, FetchOutcome.FAILED, f"it is now a duplicate of {original}"
                )
                return [self._gone(entry, known, copy)._replace(claimed=landed)]
        return [self._content(entry, loaded, page, landed)]

    def _page(self, entry: Entry, loaded: Loaded, url: str) -> KnownPage:
        result, known = loaded.result, self._history.get(url)
        name = known.name if known else entry.url
        if not known and self._history.named(name):
            name = f"{url}#own"
        page = KnownPage(url, name, result.title, loaded.digest, self._options.recipe)
        if loaded.is_static and not result.warnings:
            page = page._replace(
                etag=_sendable(result.headers.get("etag")),
                last_modified=_sendable(_last_modified(result.headers)),
                lastmod=_lastmod(entry) if url == entry.url else None,
            )
        change = "new" if not known else "unchanged" if known.digest == page.digest else "changed"
        outline = loaded.fingerprints.outline
        return page._replace(change=change, outline=outline, download_path=result.download_path)

    def _content(
        self, entry: Entry, loaded: Loaded, page: KnownPage, claimed: str | None
    ) -> Finished:
        self._history.expect(page)
        change: Any = page.change
        result = replace(loaded.result, change=change)
        return Finished(result, entry, True, claimed, page, loaded.records)

    def _unchanged(self, entry: Entry, known: KnownPage, result: CrawlResult) -> Finished | None:
        if not self._frontier.claim(entry.url, entry.depth):
            return None
        change: Change = "unchanged"
        page = known._replace(change=change, lastmod=_lastmod(entry))
        self._history.expect(page)
        kept = {"title": known.title, "download_path": known.download_path}
        result = replace(result, change=change, error=None, **kept)
        return Finished(result, entry, True, entry.url, page)

    def _missing(
        self, entry: Entry, known: KnownPage | None, result: CrawlResult
    ) -> list[Finished]:
        if not known and (led_to := self._history.named(entry.url)):
            # No load of its own will tell of a page that is out of scope.
            known = None if self._frontier.allows(led_to.url) else led_to
        if known:
            return [self._gone(entry, known, result)]
        if not self._history.is_gone(entry.url):
            return [Finished(result, entry, True)]
        self._frontier.finish(entry, "gone", detail=result.error)
        return []

    def _gone(self, entry: Entry, known: KnownPage, result: CrawlResult) -> Finished:
        page = KnownPage(known.url, known.name, change="gone")
        self._history.expect(page)
        return Finished(replace(result, change="gone"), entry, True, page=page, records=())

    def _duplicate(self, entry: Entry, original: str, claimed: str | None = None) -> list[Finished]:
        self._frontier.finish(entry, DUPLICATE, claimed, original)
        return []

    def _vouchable(self, entry: Entry) -> KnownPage | None:
        """The page as the crawl has it, if that would do in place of a new load."""
        known, options = self._history.get(entry.url), self._options
        is_usable = known and known.recipe == options.recipe and options.has_output(known)
        return known if is_usable else None


def bare_result(entry: Entry, outcome: FetchOutcome, error: str | None = None) -> CrawlResult:
    return CrawlResult(
        url=entry.url, final_url=entry.url, outcome=outcome, error=error, depth=entry.depth
    )


def _sendable(value: str | None) -> str | None:
    return value if value and value.isascii() and value.isprintable() else None


def _last_modified(headers: dict[str, str]) -> str | None:
    """Not if it is the second of the answer itself, in which the page may change again."""
    modified, now = (parsedate_tz(headers.get(name, "")) for name in ("last-modified", "date"))
    return headers["last-modified"] if modified and (not now or modified[:6] < now[:6]) else None


def _lastmod(entry: Entry) -> str | None:
    """Not if it is only a day, and that day is still going on somewhere."""
    lastmod = entry.lastmod or ""
    earliest = datetime.datetime.now(datetime.UTC) - datetime.timedelta(hours=12)
    is_open = len(lastmod) <= 10 and lastmod >= earliest.date().isoformat()[: len(lastmod)]
    return None if is_open else lastmod
