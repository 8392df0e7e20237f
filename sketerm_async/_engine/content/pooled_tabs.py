"""What a tab needs when a pool loads page after page in it."""

from .. import cdp
from ..core.tab import Feature
from ..logs.capture import Capture

_VISITS_BETWEEN_COLLECTIONS = 25
# Enough to look at the end of nearly any document.
_BUFFERED = cdp.Network.Enable(max_total_buffer_size=4 << 20, max_post_data_size=1)


class PooledTab(Feature):
    _visits = 0

    def begin_visit(self) -> None:
        tab = self.tab
        # A capture or a recording has a larger buffer, which this must not shrink.
        if not (self._visits or tab.requests.keeps_bodies or tab.feature(Capture).store):
            tab.session.post(_BUFFERED)
        self._visits += 1
        # A renderer keeps its old documents until it holds some 100 MB of them.
        if self._visits % _VISITS_BETWEEN_COLLECTIONS == 0:
            tab.session.post(cdp.HeapProfiler.CollectGarbage())
