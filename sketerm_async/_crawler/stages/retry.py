"""A host that is struggling is left alone for a while, and its URL is tried again."""

import anyio

from ..._pool.files import File
from ..._pool.result import FetchOutcome
from ..politeness import Host, retry_after
from ..results import CrawlResult
from ..urls import host_of
from .base import Load, Scheduling, Stage

_BUSY_STATUSES = {429, 502, 503, 504}
_PASSING_ERRORS = {
    "net::ERR_CONNECTION_CLOSED",
    "net::ERR_CONNECTION_RESET",
    "net::ERR_EMPTY_RESPONSE",
    "net::ERR_INTERNET_DISCONNECTED",
    "net::ERR_NETWORK_CHANGED",
}


class RetryStage(Stage):
    async def after_load(self, load: Load) -> bool:
        crawl, result, last_host = self.crawl, load.loaded.result, host_of(load.landed)
        if result.status in _BUSY_STATUSES and last_host != load.host.name:
            crawl.hosts.pause(last_host, anyio.current_time(), _asked_wait(result))
        again = is_worth_another_try(crawl, load.host, result)
        if again := again and load.entry.tries < crawl.options.retries:
            crawl.put_back(load.entry, tried=True)
        return again


def is_worth_another_try(crawl: Scheduling, host: Host, answer: CrawlResult | File) -> bool:
    """This also slows down for a host that is struggling."""
    now = anyio.current_time()
    if answer.status in _BUSY_STATUSES or answer.error in _PASSING_ERRORS:
        crawl.hosts.pause(host.name, now, asked := _asked_wait(answer))
        return asked is None or asked <= crawl.options.max_wait
    crawl.hosts.recovered(host, now)
    # A page's timeout is its result. That of robots.txt would fail the host's every URL.
    is_late_file = isinstance(answer, File) and answer.outcome is FetchOutcome.TIMEOUT
    return is_late_file or answer.outcome is FetchOutcome.BROWSER_EXITED


def _asked_wait(answer: CrawlResult | File) -> float | None:
    if isinstance(answer, File):
        return retry_after(answer.retry_after)
    return retry_after(answer.headers.get("retry-after"), answer.headers.get("date"))
