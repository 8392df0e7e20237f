"""Under `max_depth`, a page must be reached by its shortest way, or its links would be cut off."""

import math

from ..frontier import Entry
from ..politeness import Host
from .base import Stage


class DepthStage(Stage):
    def choose(self, host: Host, entry: Entry) -> Entry | None:
        if not self.crawl.options.has_max_depth or entry.is_start:
            return entry
        rank = -math.inf
        while first := self.crawl.frontier.peek(host.name, rank):
            rank = first.rank
            if first.depth < entry.depth and not first.is_start:
                entry = first
        # A page in flight may yet show a shorter way here.
        return entry if entry.depth <= min(host.running, default=math.inf) + 1 else None
