"""What `render="auto"` has learned: which pages a browser shows just as their HTML says.

Pages with the same scripts and style sheets share a verdict. They are read without a browser once
a sample of them gave the same result both ways, and only if each of their traits was in the sample.
"""

from collections import OrderedDict
from collections.abc import Iterable, Mapping

import anyio
import anyio.lowlevel
import msgspec

from .._wire.arguments.direct import Evidence

SAMPLES = 2
MAX_VERDICTS = 5000
# Pages read without a browser before the next check. It triples after each check, up to the second.
FIRST_CHECK_AFTER, LAST_CHECK_AFTER = 20, 200
_MAX_TRAITS = 2000


class Verdict(msgspec.Struct, frozen=True, kw_only=True):
    """On one setup. This is stored in a crawl's state, so its fields can only be added to."""

    needs_browser: bool = False
    matches: int = 0
    check_after: int = FIRST_CHECK_AFTER
    harmless: frozenset[str] = frozenset()
    """The traits of the pages that matched."""
    suspect: frozenset[str] = frozenset()
    """The new traits of pages that did not."""
    data_requests: frozenset[str] = frozenset()
    """What the scripts of the pages that matched asked their own site for."""

    @property
    def rank(self) -> tuple[int, ...]:
        """Of two verdicts on one setup the higher is kept: the more wary, or the better tried."""
        return self.needs_browser, len(self.suspect), self.matches


class _Entry:
    def __init__(self, verdict: Verdict) -> None:
        self.verdict = verdict
        self.unchecked = 0
        self.has_vouched = verdict.matches >= SAMPLES
        # Set once the sample that is being rendered is done.
        self.sampling: anyio.Event | None = None
        self.waiting: list[frozenset[str]] = []

    def decide(self, traits: frozenset[str]) -> "bool | Comparison | None":
        """None if another page is the better sample."""
        verdict = self.verdict
        if verdict.needs_browser or traits & verdict.suspect:
            return True
        if verdict.matches >= SAMPLES and traits <= verdict.harmless:
            if self.sampling or self.unchecked < verdict.check_after:
                self.unchecked += 1
                self.has_vouched = True
                return False
            return Comparison(self, traits)
        most_new = max(len(each - verdict.harmless) for each in self.waiting)
        is_next = not self.sampling and len(traits - verdict.harmless) == most_new
        return Comparison(self, traits) if is_next else None


class Comparison:
    """A page that is being rendered as a sample. Others of its setup may wait for the `with`."""

    def __init__(self, entry: _Entry, traits: frozenset[str]) -> None:
        self._entry, self._traits = entry, traits
        self._ended = entry.sampling = anyio.Event()

    def __enter__(self) -> None:
        pass

    def __exit__(self, *error: object) -> None:
        self._entry.sampling = None
        self._ended.set()

    def record(self, *, is_same: bool, data_requests: Iterable[str]) -> bool:
        """Returns whether this casts doubt on pages that were read without a browser."""
        entry, old, asked = self._entry, self._entry.verdict, frozenset(data_requests)
        new_traits = self._traits - old.harmless
        # Data of its own may change the next page, though it did not change this one.
        has_own_data = old.matches > 0 and not asked <= old.data_requests
        if is_same and not has_own_data and len(old.harmless) < _MAX_TRAITS:
            entry.unchecked = 0
            is_check = old.matches >= SAMPLES and not new_traits
            entry.verdict = msgspec.structs.replace(
                old,
                matches=old.matches + 1,
                harmless=old.harmless | new_traits,
                data_requests=old.data_requests | asked,
                check_after=min(old.check_after * (3 if is_check else 1), LAST_CHECK_AFTER),
            )
            return False
        if old.matches and new_traits and len(old.suspect) < _MAX_TRAITS:
            entry.verdict = msgspec.structs.replace(old, suspect=old.suspect | new_traits)
            return False
        entry.verdict = Verdict(needs_browser=True)
        return entry.has_vouched and not is_same


class Verdicts:
    """The most recently used `MAX_VERDICTS`, by setup."""

    def __init__(self) -> None:
        self._entries: OrderedDict[str, _Entry] = OrderedDict()

    def get(self, setup: str) -> Verdict | None:
        entry = self._entries.get(setup)
        return entry.verdict if entry else None

    def adopt(self, stored: Mapping[str, Verdict]) -> None:
        """Take on an earlier run's, where this one has none."""
        for setup, verdict in stored.items():
            self._entries.setdefault(setup, _Entry(verdict))

    def put(self, setup: str, verdict: Verdict) -> None:
        self._entry(setup).verdict = verdict

    async def decide(self, evidence: Evidence) -> bool | Comparison:
        """Whether the page needs a browser, or else a comparison that is to find out."""
        if evidence.doubt or not (evidence.is_scripted or evidence.traits):
            return bool(evidence.doubt)
        entry, traits = self._entry(evidence.setup), frozenset(evidence.traits)
        entry.waiting.append(traits)
        try:
            while (decision := entry.decide(traits)) is None:
                # What is being rendered now, or is about to be, may answer for this page too.
                await (entry.sampling.wait() if entry.sampling else anyio.lowlevel.checkpoint())
        finally:
            entry.waiting.remove(traits)
        return decision

    def _entry(self, setup: str) -> _Entry:
        entry = self._entries.setdefault(setup, _Entry(Verdict()))
        self._entries.move_to_end(setup)
        if len(self._entries) > MAX_VERDICTS:
            self._entries.popitem(last=False)
        return entry
