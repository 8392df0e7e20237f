"""A listing's pages can only be loaded one after another, so other URLs make way for them."""

from ..frontier import Entry, Rank
from ..politeness import Host
from .base import Stage

# Other URLs get a turn for three of a host's first listing pages, and then one for each: a calendar
# has no last page.
_FIRST_PAGES = 20
_MAX_TURNS = 4


class ListingsStage(Stage):
    def choose(self, host: Host, entry: Entry) -> Entry | None:
        crawl = self.crawl
        if entry.rank < Rank.NEXT_PAGE or entry.is_start or crawl.history.get(entry.url):
            return entry
        if entry.rank == Rank.NEXT_PAGE:
            other = host.other_turns >= 1 and crawl.frontier.peek(host.name, Rank.NEXT_PAGE)
            if not other or other.rank > Rank.ORDINARY:
                share = 0.34 if host.listing_pages < _FIRST_PAGES else 1
                host.listing_pages += 1
                host.other_turns = min(host.other_turns + share, _MAX_TURNS)
                return entry
            entry = other
        elif self._must_wait(host, entry):
            return None
        host.other_turns = max(host.other_turns - 1, 0)
        return entry

    def _must_wait(self, host: Host, entry: Entry) -> bool:
        crawl = self.crawl
        is_sparing = host.listing_pages < _FIRST_PAGES or crawl.loads_left < crawl.frontier.queued
        return (
            is_sparing
            and (host.other_turns < 1 or entry.rank > Rank.ORDINARY)
            and any(e.rank == Rank.NEXT_PAGE and e.host == host.name for e in crawl.in_flight)
        )
