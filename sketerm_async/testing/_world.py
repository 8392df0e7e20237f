"""The scripted server's web with its tabs, as the tools see it."""

from collections.abc import Mapping
from typing import Any

from .._wire.errors import NotFoundError, TargetRequiredError
from ._tab import TabState
from ._web import IDLE_CLOSE_SECS, Web


class World(Web[TabState]):
    def tab(self, arguments: Mapping[str, Any]) -> TabState:
        """The tab that a call means."""
        handle = arguments.get("pane", arguments.get("view"))
        if handle is None:
            if len(self.tabs) > 1:
                tabs = [
                    {key: tab.head()[key] for key in ("view", "url", "title")}
                    for tab in self.tabs.values()
                ]
                raise TargetRequiredError("several tabs are open: name one", details={"tabs": tabs})
            if not self.tabs:
                raise NotFoundError("no tab is open")
            return next(iter(self.tabs.values()))
        if handle in self.expired:
            raise self.gone(
                f"tab {handle} was closed automatically after {IDLE_CLOSE_SECS} s without use"
            )
        if handle not in self.tabs:
            raise self.gone(f"no tab has the handle {handle}")
        return self.tabs[handle]
