"""Holding the dialogs of several tabs for the caller's answer: the `web_dialogs` tool."""

from collections.abc import Awaitable, Iterator

from ..._wire.arguments.base import NoResult
from ..._wire.arguments.hooks import DialogsArguments
from ..._wire.arguments.input import DialogArguments
from .. import cdp
from ..chromium.devtools import Target
from ..core.registry import tool
from ..core.tab import Tab
from ..engine import Engine
from ..input.dialogs import Dialogs
from .hooks import Hook


class HeldDialogs(Hook):
    """Its queue needs no bound: a tab has one dialog at a time."""

    def __init__(self, engine: Engine, arguments: DialogsArguments) -> None:
        super().__init__(engine, arguments, None)
        self._rule = DialogArguments(action="arm", timeout_ms=arguments.timeout_ms)

    def attach(self, tab: Tab, target: Target) -> Iterator[Awaitable[object]]:
        dialogs = tab.feature(Dialogs)

        def opened(event: cdp.Page.JavascriptDialogOpening) -> None:
            # The newest rule answers, and that may be another block's.
            if dialogs.open and next(reversed(dialogs.rules), None) == self.token:
                self.push(tab, {"dialog": dialogs.open})

        if target.type == "page":
            dialogs.rules[self.token] = self._rule
            self.listen(target.session, cdp.Page.JavascriptDialogOpening, opened)
            self.at_end(target.session, lambda: dialogs.disarm(self.token))
        yield from ()


@tool(DialogsArguments)
async def web_dialogs(engine: Engine, arguments: DialogsArguments) -> NoResult:
    """Open a hook that queues each dialog, which stays open until `web_dialog` answers it."""
    return await HeldDialogs(engine, arguments).open()
