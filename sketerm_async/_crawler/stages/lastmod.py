"""A page is not requested if its sitemap's `lastmod` is what it was.

Many sites never update it. So it counts only on a host where some page's has moved since the last
refresh, and never for one page in two refreshes running.
"""

from ..frontier import ON_HOST, Entry
from ..politeness import Host
from .base import Scheduling, Stage


class LastmodStage(Stage):
    def __init__(self, crawl: Scheduling) -> None:
        super().__init__(crawl)
        self._has_moved: dict[str, bool] = {}

    def before_load(self, host: Host, entry: Entry) -> bool:
        crawl = self.crawl
        if not entry.lastmod:
            return False
        if host.name not in self._has_moved:
            self._has_moved[host.name] = bool(
                crawl.state.value(
                    f"SELECT 1 FROM pages JOIN urls USING (url) WHERE {ON_HOST} "
                    "AND pages.lastmod != urls.lastmod",
                    host.name,
                )
            )
        if not (self._has_moved[host.name] and crawl.changes.has_same_lastmod(entry)):
            return False
        if unchanged := crawl.changes.without_load(entry):
            crawl.finish([unchanged])
        return unchanged is not None
