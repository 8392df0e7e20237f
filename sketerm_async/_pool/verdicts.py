"""What `render="auto"` has learned: which pages a browser shows just as their HTML says.

Pages with the same scripts and style sheets share a verdict. They are read without a browser once
a sample of them gave the same result both ways, and only if each of their traits was in the sample
and their content has nothing that a script could rewrite.
"""

from collections import OrderedDict
from collections.abc import Mapping
from typing import TYPE_CHECKING

import anyio
import anyio.lowlevel
import msgspec

from .._wire.arguments.direct import WEIGHED, Evidence
from .._wire.arguments.tabs import ScriptReport
from .._wire.page.matches import Queries

if TYPE_CHECKING:
    from .._reader.survey.matching import MatchedPage

# For a setup with scripts. Style sheets alone do the same on every load, so one is enough.
SAMPLES = 2
MAX_VERDICTS = 5000
# Pages read without a browser before the next check. It triples after each check, up to the second.
FIRST_CHECK_AFTER, LAST_CHECK_AFTER = 20, 200
# Sheets are known by their text, so they cannot change unnoticed as scripts can.
_LAST_CHECK_OF_STYLES = 2000
_MAX_TRAITS = 2000
_FINDS, _HOLDS = "finds ", "holds "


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
    lookups: frozenset[str] = frozenset()
    """The selectors that its scripts use, and that no page that matched had an element for."""
    targets: frozenset[str] = frozenset()
    """Those of what its scripts could rewrite, and that no sample had in its content."""
    rewritten: frozenset[str] = frozenset()
    """Those that one had. A page with such an element in its content is rendered."""

    @property
    def rank(self) -> tuple[int, ...]:
        """Of two verdicts on one setup the higher is kept: the more wary, or the better tried."""
        return self.needs_browser, len(self.suspect) + len(self.rewritten), self.matches


class _Page:
    """Its traits grow with what is known of its setup's scripts."""

    def __init__(self, evidence: Evidence, page: "MatchedPage") -> None:
        self.evidence, self.matched = evidence, page
        self._judged: tuple[Verdict, frozenset[str], bool] | None = None

    def under(self, verdict: Verdict) -> tuple[frozenset[str], bool]:
        """Its traits, and whether a script could rewrite its content."""
        if self._judged is None or self._judged[0] is not verdict:
            traits = set(self.evidence.traits)
            is_exposed = bool(self.matched.in_content(verdict.rewritten))
            if not is_exposed:
                settled = verdict.harmless - verdict.suspect
                targets = [each for each in verdict.targets if _HOLDS + each not in settled]
                traits.update(_FINDS + each for each in self.matched.matching(verdict.lookups))
                traits.update(_HOLDS + each for each in self.matched.in_content(targets))
            self._judged = verdict, frozenset(traits), is_exposed
        return self._judged[1:]


class _Entry:
    def __init__(self, verdict: Verdict) -> None:
        self.verdict = verdict
        self.unchecked = 0
        self.has_vouched = verdict.matches >= SAMPLES
        # Set once the sample that is being rendered is done.
        self.sampling: anyio.Event | None = None
        self.waiting: list[_Page] = []

    def decide(self, page: _Page) -> "bool | Comparison | None":
        """None if another page is the better sample."""
        verdict = self.verdict
        if verdict.needs_browser:
            return True
        traits, is_exposed = page.under(verdict)
        if is_exposed or traits & verdict.suspect:
            return True
        samples = SAMPLES if page.evidence.is_scripted else 1
        if verdict.matches >= samples and traits <= verdict.harmless:
            if self.sampling or self.unchecked < verdict.check_after:
                self.unchecked += 1
                self.has_vouched = True
                return False
            return Comparison(self, page, is_check=True)
        if self.sampling:
            return None
        most_new = max(len(each.under(verdict)[0] - verdict.harmless) for each in self.waiting)
        return Comparison(self, page) if len(traits - verdict.harmless) == most_new else None


class Comparison:
    """A page that is being rendered as a sample. Others of its setup may wait for the `with`."""

    def __init__(self, entry: _Entry, page: _Page, *, is_check: bool = False) -> None:
        self._entry, self._page, self._is_check = entry, page, is_check
        self._ended = entry.sampling = anyio.Event()

    def __enter__(self) -> None:
        pass

    def __exit__(self, *error: object) -> None:
        self._entry.sampling = None
        self._ended.set()

    def record(self, scripts: ScriptReport, *, is_same: bool, has_same_basis: bool = True) -> bool:
        """Returns whether this casts doubt on pages that were read without a browser."""
        entry, old = self._entry, self._entry.verdict
        new_traits = self._page.under(old)[0] - old.harmless
        # Data of its own may change the next page, though it did not change this one.
        has_own_data = old.matches > 0 and not old.data_requests >= set(scripts.data_requests)
        size = len(old.harmless) + len(old.lookups) + len(old.targets)
        if is_same and not has_own_data and size < _MAX_TRAITS:
            entry.unchecked = 0
            # A change outside this page's content may tip the choice of the next one's.
            if not has_same_basis:
                old = msgspec.structs.replace(old, suspect=old.suspect | {WEIGHED})
            entry.verdict = self._after_match(old, new_traits, scripts)
            return False
        if old.matches and new_traits and len(old.suspect) < _MAX_TRAITS:
            entry.verdict = msgspec.structs.replace(old, suspect=old.suspect | new_traits)
            return False
        entry.verdict = Verdict(needs_browser=True)
        return entry.has_vouched and not is_same

    def _after_match(self, old: Verdict, traits: frozenset[str], scripts: ScriptReport) -> Verdict:
        page = self._page.matched
        longest = LAST_CHECK_AFTER if self._page.evidence.is_scripted else _LAST_CHECK_OF_STYLES
        lookups = old.lookups | {e for e in scripts.lookups if _FINDS + e not in old.harmless}
        found = page.matching(lookups)
        rewritten = old.rewritten | page.in_content(scripts.targets)
        return msgspec.structs.replace(
            old,
            matches=old.matches + 1,
            harmless=old.harmless | traits | {_FINDS + each for each in found},
            data_requests=old.data_requests | set(scripts.data_requests),
            check_after=min(old.check_after * (3 if self._is_check else 1), longest),
            lookups=lookups - found,
            targets=(old.targets | set(scripts.targets)) - rewritten,
            rewritten=rewritten,
        )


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

    async def decide(
        self, evidence: Evidence, html: str = "", markdown: str = "", queries: Queries | None = None
    ) -> bool | Comparison:
        """Whether the page needs a browser, or else a comparison that is to find out."""
        if evidence.doubt or not (evidence.is_scripted or evidence.is_styled or evidence.traits):
            return bool(evidence.doubt)
        from .._reader.survey.matching import MatchedPage

        entry = self._entry(evidence.setup)
        page = _Page(evidence, MatchedPage(html, markdown, queries))
        entry.waiting.append(page)
        try:
            while (decision := entry.decide(page)) is None:
                # What is being rendered now, or is about to be, may answer for this page too.
                await (entry.sampling.wait() if entry.sampling else anyio.lowlevel.checkpoint())
        finally:
            entry.waiting.remove(page)
        return decision

    def _entry(self, setup: str) -> _Entry:
        entry = self._entries.setdefault(setup, _Entry(Verdict()))
        self._entries.move_to_end(setup)
        if len(self._entries) > MAX_VERDICTS:
            self._entries.popitem(last=False)
        return entry
