"""What a tab keeps for hooks from its start, before any is open."""

from collections.abc import Awaitable, Callable, Iterator

from .. import cdp
from ..bounded import BoundedDict
from ..chromium.devtools import Session, Target
from ..core.tab import Feature, Tab
from ..engine import Engine

_MAX_REALMS = 10_000


def on_new_target(engine: Engine) -> list[Callable[[Tab, Target], Iterator[Awaitable[object]]]]:
    """A service. Each is called as a feature's `attach` is."""
    return []


class HookScope(Feature):
    """Which hooks cover a tab: those of its openers too.

    `is_hidden` marks one that the engine opened to make a request in.
    """

    def __init__(self, tab: Tab) -> None:
        super().__init__(tab)
        self.ancestors = [tab.handle]
        self.is_hidden = False
        self._frame_ids: dict[tuple[str, int], str] = BoundedDict(_MAX_REALMS)

    def inherit(self, opener: Tab) -> None:
        self.is_hidden = self.tab.opener is None
        self.ancestors += opener.feature(HookScope).ancestors

    def attach(self, target: Target) -> Iterator[Awaitable[object]]:
        def created(event: cdp.Runtime.ExecutionContextCreated) -> None:
            if (about := event.context.aux_data).get("isDefault"):
                self._frame_ids[target.session.id, event.context.id] = about.get("frameId", "")

        target.session.on(cdp.Runtime.ExecutionContextCreated, created)
        for set_up in self.tab.engine.service(on_new_target):
            yield from set_up(self.tab, target)

    def frame_of(self, session: Session, context: int) -> str | None:
        """The key of the frame whose scripts run in `context`. None for a worker."""
        frame_id = self._frame_ids.get((session.id, context))
        return self.tab.frames.key_of(frame_id) if frame_id else None

    def with_popups(self) -> list[Tab]:
        """The tab and its popups, and theirs."""
        handle = self.tab.handle
        return [tab for tab in self.tab.siblings if handle in tab.feature(HookScope).ancestors]
