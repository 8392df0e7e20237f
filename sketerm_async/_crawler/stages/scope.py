"""A link that an earlier run queued is held to this run's scope."""

from ..frontier import Entry
from ..politeness import Host
from .base import Stage


class ScopeStage(Stage):
    def before_load(self, host: Host, entry: Entry) -> bool:
        return self.crawl.frontier.drops(entry)
