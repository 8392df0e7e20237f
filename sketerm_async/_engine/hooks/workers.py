"""A tab's dedicated workers."""

from collections.abc import Callable

from .. import cdp
from ..chromium.devtools import Target
from ..core.tab import Feature, Tab


class Workers(Feature):
    """`running` has the workers whose own script has run, by target id."""

    def __init__(self, tab: Tab) -> None:
        super().__init__(tab)
        self.running: dict[str, Target] = {}
        # Each gets a worker, and whether it has started or else ended.
        self.on_change: list[Callable[[Target, bool], None]] = []

    def attach(self, target: Target) -> None:
        target.session.on(cdp.Target.DetachedFromTarget, self._target_left)
        if target.type == "worker":
            target.session.on(cdp.Inspector.WorkerScriptLoaded, lambda _: self._started(target))

    def _started(self, worker: Target) -> None:
        self.running[worker.id] = worker
        for callback in self.on_change:
            callback(worker, True)

    def _target_left(self, event: cdp.Target.DetachedFromTarget) -> None:
        for worker in [each for each in self.running.values() if each.session.ended]:
            del self.running[worker.id]
            for callback in self.on_change:
                callback(worker, False)
