"""What a tab needs when a pool loads page after page in it."""

from .. import cdp
from ..core.tab import Feature
from ..navigation.timers import tracking_script
from .visiting.script_watch import ScriptWatch

_VISITS_BETWEEN_COLLECTIONS = 25


class PooledTab(Feature):
    watch: ScriptWatch | None = None
    _visits = 0

    @property
    def is_idle(self) -> bool:
        """Whether it is a pool's, and shows nothing."""
        return bool(self._visits) and self.tab.url == "about:blank" and not self.tab.loads.pending

    def begin_visit(self, *, is_watched: bool) -> None:
        tab = self.tab
        self.stop_watching()
        self.watch = ScriptWatch(tab) if is_watched else None
        if not self._visits:
            tab.session.post(cdp.Page.AddScriptToEvaluateOnNewDocument(tracking_script()))
        self._visits += 1
        # A renderer keeps its old documents until it holds some 100 MB of them.
        if self._visits % _VISITS_BETWEEN_COLLECTIONS == 0:
            tab.session.post(cdp.HeapProfiler.CollectGarbage())

    def stop_watching(self) -> None:
        if self.watch:
            self.watch.stop()
        self.watch = None
