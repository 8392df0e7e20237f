"""Counting delivered results, and which failures may pass."""

import re

from .._browser.records.values import PROBLEMS
from .._pool.result import FetchOutcome
from .results import CrawlResult
from .robots import UNREACHABLE
from .state import Counts

_NO_FAILURE = {
    FetchOutcome.PAGE,
    FetchOutcome.DOWNLOAD,
    FetchOutcome.NOT_MODIFIED,
    FetchOutcome.ROBOTS,
}
_PASSING_OUTCOMES = {
    FetchOutcome.BOT_WALL,
    FetchOutcome.BROWSER_EXITED,
    FetchOutcome.CRASHED,
    FetchOutcome.FAILED,
    FetchOutcome.HANDLER_ERROR,
    FetchOutcome.NETWORK_ERROR,
    FetchOutcome.RATE_LIMITED,
    FetchOutcome.SIGN_IN,
    FetchOutcome.TIMEOUT,
}


def count(result: CrawlResult, counts: Counts) -> None:
    if result.change:
        counts.changes[result.change] += 1
    if result.change == "gone":
        return
    counts.outcomes[result.outcome.value] += 1
    if result.outcome not in _NO_FAILURE or may_pass(result):
        counts.failures[_cause(result)] += 1
    for warning in result.warnings if result.ok else ():
        counts.warnings[warning] += 1
    counts.rendered += result.rendered
    counts.records += len(result.records)
    counts.unfit_records += sum(PROBLEMS in record for record in result.records)


def may_pass(result: CrawlResult) -> bool:
    if result.outcome is FetchOutcome.ROBOTS:
        return (result.error or "").startswith(UNREACHABLE)
    status = result.status or 0
    return result.outcome in _PASSING_OUTCOMES or status >= 500 or status == 401


def _cause(result: CrawlResult) -> str:
    """One of a bounded set of words: nothing that a site chose goes into it."""
    if result.outcome in (FetchOutcome.HTTP_ERROR, FetchOutcome.RATE_LIMITED):
        return f"HTTP {result.status}"
    code = re.search(r"net::\w+", result.error or "")
    if result.outcome is FetchOutcome.NETWORK_ERROR and code:
        return code[0]
    return UNREACHABLE if result.outcome is FetchOutcome.ROBOTS else result.outcome.value
