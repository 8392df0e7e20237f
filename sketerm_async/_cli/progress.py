"""What `crawl` tells the person at the terminal: a live line while it runs, a summary after."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import msgspec

from .._crawler.results import CrawlStatistics
from .output import progress_bar

# Reasons for not following a link that the user did not ask for, and what lifts each.
_GUARDS = {
    "endless_depth": "they lie over 1000 links deep; set --max-depth to go further",
    "max_query_variants": "their path has too many query strings; see --max-query-variants",
    "repeating_path": "their path repeats itself",
    "log_out": "they log out",
    "changes_state": "with a login they would change something; see --report",
    "no_new_content": "others of their shape gave nothing new; see --report and --no-prune",
    "same_page": "they differ from a loaded page's only in a parameter that changes nothing",
    "url_too_long": "they are too long",
}


def _tally(now: CrawlStatistics) -> str:
    outcomes = now.outcomes
    pages, downloads, skipped = (outcomes.get(name, 0) for name in ("page", "download", "robots"))
    unchanged = outcomes.get("not_modified", 0)
    others = {
        "failed": sum(outcomes.values()) - pages - downloads - skipped - unchanged,
        "skipped for robots.txt or noindex": skipped,
        "downloads": downloads,
        "not modified": unchanged,
        "duplicates": now.duplicates,
        "queued": now.queued,
    }
    parts = [f"{count:,} {label}" for label, count in others.items() if count]
    return ", ".join([f"{pages:,} page{'s' * (pages != 1)}", *parts])


def _since(before: CrawlStatistics, total: CrawlStatistics) -> CrawlStatistics:
    changes: dict[str, object] = {}
    for name, now in msgspec.structs.asdict(total).items():
        if isinstance(now, dict):
            changes[name] = dict(Counter(now) - Counter(getattr(before, name)))
        elif name not in ("queued", "in_flight", "refreshes"):
            changes[name] = now - getattr(before, name)
    return msgspec.structs.replace(total, **changes)


def summary(total: CrawlStatistics, before: CrawlStatistics, rows: str, *, has_schema: bool) -> str:
    """What this run did, and then the whole crawl if that is more. `rows` names its records."""
    now = _since(before, total)
    lines = [f"Crawled {_tally(now)}."]
    if before.loads and not (now.loads or now.outcomes):
        cure = "raise --max-pages to go on" if total.queued else "--refresh visits it again"
        lines = [f"Nothing was loaded in this run; {cure}."]
    if total.refreshes and now.changes:
        kinds = ("new", "changed", "unchanged", "gone")
        lines.append(f"Refreshed: {', '.join(f'{now.changes.get(k, 0):,} {k}' for k in kinds)}.")
    if now.records:
        unfit = f", {now.unfit_records:,} with a value that does not fit (see _problems)"
        lines.append(f"{now.records:,} {rows}{unfit * bool(now.unfit_records)}.")
    elif has_schema and now.outcomes.get("page") and not total.records:
        lines.append("No records: check the schema's urls, item and required fields.")
    if before.loads:
        lines.append(f"With earlier runs: {_tally(total)}.")
    for heading, counts in (("Failures by cause:", now.failures), ("Warnings:", now.warnings)):
        if counts:
            ranked = sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))
            lines += [heading, *(f"{count:>9,}  {cause}" for cause, count in ranked)]
    for reason, why in _GUARDS.items():
        if count := now.unfollowed.get(reason):
            links = "link was" if count == 1 else "links were"
            lines.append(f"{count:,} {links} not followed: {why}.")
    if now.outcomes.get("sign_in"):
        lines.append("Some pages ask to sign in: give a login, and add --retry-failed.")
    if now.outcomes.get("bot_wall"):
        lines.append("A bot manager stood in for some pages: ask the site's owner to let you in.")
    return "\n".join(lines)


@contextmanager
def display(
    now: CrawlStatistics, max_pages: int | None
) -> Iterator[Callable[[CrawlStatistics], None]]:
    """Show a progress bar on stderr. Yields the function that brings it up to date."""
    started, loads_before = time.monotonic(), now.loads
    with progress_bar(desc=_tally(now), total=1, bar_format="|{bar:20}| {desc}") as bar:

        def update(now: CrawlStatistics) -> None:
            known = now.loads + now.in_flight + now.queued
            rate = (now.loads - loads_before) / (time.monotonic() - started)
            bar.n, bar.total = now.loads, max(min(known, max_pages or known), now.loads, 1)
            bar.set_description_str(f"{_tally(now)}, {rate:.1f}/s")

        yield update
