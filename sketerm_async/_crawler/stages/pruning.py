"""Learning from results which URLs are not worth loading.

A shape whose pages say little that is new goes to the back. One that gives only duplicates,
`noindex` pages or one "not found" page is left, and so is a URL that differs from a loaded page's
only in a parameter that changes nothing. Ever rarer samples are still loaded, and one good page
brings the rest back. What pages were like is remembered in memory only: to forget costs loads.
"""

import re
from array import array
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from typing import TypeVar

from ..._pool.result import FetchOutcome
from ..changes import GONE_STATUSES, Finished
from ..frontier import DEMOTION, START, Entry, Rank
from ..politeness import Host
from ..shapes import Shape, only_reorders
from ..urls import host_of, parameters_of
from .base import Load, Scheduling, Stage

K = TypeVar("K")
V = TypeVar("V")

NO_NEW_CONTENT, SAME_PAGE = "no_new_content", "same_page"

_WASTED_PATHS, _WASTED_PARAMETERS, _WASTED_TOOLS, _WASTED_SESSIONS = 20, 10, 4, 3
_REMEMBERED = 50_000
_LINE_SLOTS = 1 << 19
_SESSION_NAME = re.compile(r"jsessionid|phpsessid|aspsessionid\w*|oscsid|zenid|cftoken|cfid", re.I)
_TOKEN = re.compile(r"(?=.*\d)[\w.:!-]{16,}")
_TOKEN_IN_PATH = re.compile(r"(?<=/)(?:\([A-Z]\(\w+\)\)|(?=[a-zA-Z]*\d)[0-9a-zA-Z]{20,})/")
_TOKENS = "its session id"


class PruningStage(Stage):
    def __init__(self, crawl: Scheduling) -> None:
        super().__init__(crawl)
        self._pages: OrderedDict[int, int] = OrderedDict()
        # The checksums of recent lines, each in the slot that its low bits name.
        self._lines = array("I", [0]) * _LINE_SLOTS
        # By the hash of a parameter's name and the URL without it.
        self._variants: OrderedDict[int, int] = OrderedDict()
        self._unindexed_hosts: set[str] = set()

    def before_load(self, host: Host, entry: Entry) -> bool:
        crawl = self.crawl
        # Sitemaps list their pages at depth 0.
        is_link = entry.depth and not entry.is_start
        if not (crawl.options.prune and is_link) or crawl.history.get(entry.url):
            return False
        shapes = self._shapes(entry)
        if reason := self._reason_to_skip(entry, shapes):
            crawl.frontier.skip(entry, reason)
            return True
        poor = next((shape for shape in shapes if shape.is_poor), None)
        if poor and Rank.NEXT_PAGE < entry.rank < DEMOTION:
            poor.demoted += 1
            if not (_is_sample(poor.demoted, 64) and entry.rank <= Rank.ORDINARY):
                crawl.frontier.set_rank(entry.url, entry.rank + DEMOTION)
                return True
        return False

    def _shapes(self, entry: Entry) -> list[Shape]:
        shapes = self.crawl.shapes
        if entry.copy_of is None:
            return shapes.of(entry.url)
        copies = shapes.get(f"links on copies of one page of {entry.host} ({entry.copy_of:x})")
        return [copies, *shapes.of(entry.url)]

    def _reason_to_skip(self, entry: Entry, shapes: list[Shape]) -> str | None:
        reasons = [(s, NO_NEW_CONTENT) for s in shapes if _gives_only_waste(s, entry)]
        for shape, name, rest in self._parameters(entry.url):
            is_loaded = hash((name, rest)) in self._variants or hash(rest) in self._variants
            if is_loaded and not entry.tries and _changes_nothing(shape, name):
                reasons.append((shape, SAME_PAGE))
        if not reasons:
            return None
        shape, cause = reasons[0]
        shape.skipped += 1
        return None if _is_sample(shape.skipped, 8) else f"{cause}: {shape.name}"

    def _parameters(self, url: str) -> Iterator[tuple[Shape, str, str]]:
        """Each with the record of what it changes, and the URL without it."""
        pairs, shapes, host = parameters_of(url)[:20], self.crawl.shapes, host_of(url)
        tokens = [pair for pair in pairs if _TOKEN.fullmatch(pair[1])]
        for name, value in pairs:
            is_token = (name, value) in tokens
            where = host if is_token else shapes.path_shape(url)
            shape = shapes.get(f"the {'token' if is_token else 'value'} {name[:40]} of {where}")
            yield shape, name, _without(url, [(name, value)])
        rest = _TOKEN_IN_PATH.sub("", url)
        if len(tokens) > 1 or rest != url:
            yield shapes.get(f"the token {_TOKENS} of {host}"), _TOKENS, _without(rest, tokens)

    async def after_load(self, load: Load) -> bool:
        result, prints = load.loaded.result, load.loaded.fingerprints
        if not (self.crawl.options.prune and result.ok and prints.page is not None):
            return False
        if result.noindex and load.entry.is_start == START:
            # Where every page says so, as on a private site, it says nothing.
            self._unindexed_hosts.add(host_of(load.landed))
        site = host_of(load.landed).removeprefix("www.")
        first = _remember(self._pages, hash((site, prints.page)), own := hash(load.landed))
        # What failed to show, such as a script's shell, is no evidence.
        load.is_copy = first not in (None, own) and not result.warnings
        known = sum(self._lines[line % _LINE_SLOTS] == line for line in prints.lines)
        load.repeats = known / len(prints.lines) if prints.lines else 0
        for line in prints.lines:
            self._lines[line % _LINE_SLOTS] = line
        load.is_poor = load.is_copy or self._is_unindexed(load) or load.repeats >= 0.9
        if not (prints.says_not_found or result.warnings):
            self._learn_parameters(load.entry, prints.page)
        return False

    def _is_unindexed(self, load: Load) -> bool:
        result = load.loaded.result
        is_listing = bool(load.loaded.markup.next_pages) and load.entry.rank == Rank.NEXT_PAGE
        has_value = is_listing or (load.loaded.has_own_records and load.repeats < 1)
        return result.noindex and not (has_value or host_of(load.landed) in self._unindexed_hosts)

    def _learn_parameters(self, entry: Entry, page: int) -> None:
        _remember(self._variants, hash(entry.url), page)
        for shape, name, rest in self._parameters(entry.url):
            other = _remember(self._variants, hash((name, rest)), page)
            if (other := other or self._variants.get(hash(rest))) is not None:
                self._count(entry.host, [shape], SAME_PAGE, is_useful=other != page, is_wasted=True)

    def before_delivery(self, results: Sequence[Finished], load: Load | None) -> bool:
        """By now the page's links are queued, and it is known whether any of them was new."""
        if not (load and self.crawl.options.prune):
            return False
        result, shapes = load.loaded.result, self._shapes(load.entry)
        is_lost = result.status in GONE_STATUSES or any(
            each.result.outcome is FetchOutcome.SIGN_IN for each in results
        )
        is_answer = result.outcome in (FetchOutcome.DOWNLOAD, FetchOutcome.NOT_MODIFIED)
        if not (is_lost or is_answer or result.ok):
            return False
        is_useful = not (is_lost or load.is_poor or not results)
        if not is_useful:
            # A parameter that has given good pages is not the one to blame.
            shapes = [shape for shape in shapes if shape.useful <= 1] or shapes
        # A product's page may have known records too, as its "related products".
        is_variant = load.entry.rank % DEMOTION >= Rank.VARIANT and "?" in load.entry.url
        is_repeat = is_variant and load.loaded.has_own_records and load.repeats == 1
        is_reordered = load.repeats >= 0.9 and any(map(only_reorders, shapes))
        is_idle = (is_repeat or is_reordered or self._is_unindexed(load)) and not load.new_links
        is_wasted = not is_lost and (load.is_copy or not results or is_idle)
        if not (is_useful or is_wasted or is_lost) and load.new_links:
            # It leads to content, so its shape may go to the back but is never left.
            for shape in shapes:
                shape.wasted = 0
        self._count(
            load.entry.host, shapes, NO_NEW_CONTENT, is_useful=is_useful, is_wasted=is_wasted
        )
        return False

    def _count(
        self, host: str, shapes: list[Shape], cause: str, *, is_useful: bool, is_wasted: bool
    ) -> None:
        for shape in shapes:
            if not is_useful:
                shape.poor += 1
                shape.wasted += is_wasted
                continue
            shape.useful += 1 + (shape.skipped > 0)
            if shape.skipped or (shape.demoted and not shape.is_poor):
                reason = f"{cause}: {shape.name}" if shape.skipped else None
                self.crawl.frontier.restore(host, reason)
                self.crawl.note_work([host])
                shape.skipped = shape.demoted = 0
        self.crawl.shapes.save(shapes)


def _gives_only_waste(shape: Shape, entry: Entry) -> bool:
    """The first "not found" page, or the first order of a table, looks useful."""
    is_path = "?" not in shape.name and " " not in shape.name
    enough = _WASTED_PATHS if is_path else _WASTED_PARAMETERS
    is_tool = entry.rank % DEMOTION == Rank.TOOL and entry.copy_of is None
    return shape.useful <= 1 and shape.wasted >= (_WASTED_TOOLS if is_tool else enough)


def _changes_nothing(shape: Shape, name: str) -> bool:
    if _SESSION_NAME.fullmatch(name):
        return True
    if shape.name.startswith("the token"):
        # A page may happen to change between two loads.
        return shape.wasted >= _WASTED_SESSIONS + 10 * shape.useful
    return shape.wasted >= _WASTED_PARAMETERS and not shape.useful


def _is_sample(count: int, first: int) -> bool:
    return count >= first and count.bit_count() == 1


def _without(url: str, pairs: list[tuple[str, str]]) -> str:
    for name, value in pairs:
        for mark in "?&;":
            url = f"{url}&".replace(f"{mark}{name}={value}&", mark, 1).removesuffix("&")
        url = url.replace(f";{name}={value}?", "?", 1)
    return url.rstrip("?&;")


def _remember(recent: OrderedDict[K, V], key: K, value: V) -> V | None:
    """Keep the first value of `key`, and return it if this is not that one."""
    if key in recent:
        recent.move_to_end(key)
        return recent[key]
    recent[key] = value
    if len(recent) > _REMEMBERED:
        recent.popitem(last=False)
    return None
