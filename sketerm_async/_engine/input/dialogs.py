"""A tab's dialogs. Each gets an answer, so that none can hang a page.

With no rule from the caller an alert and a question about leaving are accepted, and a confirm and
a prompt are dismissed. In a window or through the viewer a person answers instead, until a
call needs the page.
"""

from __future__ import annotations

import asyncio
from collections import deque
from typing import TYPE_CHECKING

from msgspec.structs import replace

from ..._wire.page.dialogs import Dialog
from ..._wire.urls import split_url
from .. import cdp
from ..chromium.devtools import Target
from ..core.registry import Tool
from ..core.tab import Feature, Tab
from ..core.tabs import tabs_of

if TYPE_CHECKING:
    from ..._wire.arguments.input import DialogArguments

MAX_DIALOGS = 100


class Dialogs(Feature):
    def __init__(self, tab: Tab) -> None:
        super().__init__(tab)
        self.total = 0
        self.people = 0 if tab.is_unattended else 1
        self.rules: dict[str, DialogArguments] = {}
        self._log: deque[Dialog] = deque(maxlen=MAX_DIALOGS)
        self._hold: asyncio.TimerHandle | None = None

    def attach(self, target: Target) -> None:
        if target.type == "page":
            target.session.on(cdp.Page.JavascriptDialogOpening, self._opened)
            target.session.on(cdp.Page.JavascriptDialogClosed, self._closed)

    def check(self, tool: Tool) -> None:
        if self._log and not self._hold and tool.ordered:
            self.answer(self.total)

    def close(self) -> None:
        self._end_hold()

    @property
    def open(self) -> Dialog | None:
        return self._log[-1] if self._log and self._log[-1].accepted is None else None

    def since(self, number: int) -> list[Dialog]:
        return [dialog for dialog in self._log if dialog.number > number]

    def answer(self, number: int, accept: bool | None = None, text: str | None = None) -> None:
        """Answer dialog `number` if it is still open."""
        if number != self.total or not self._log or self._log[-1].accepted is not None:
            return
        dialog = self._log[-1]
        if accept is None:
            accept = dialog.type in ("alert", "beforeunload")
        text = dialog.default_text if text is None else text
        self.tab.session.post(cdp.Page.HandleJavaScriptDialog(accept=accept, prompt_text=text))
        self._record(accept, text)

    def disarm(self, token: str) -> None:
        if self.rules.pop(token, None) and self._hold:
            self.answer(self.total)

    def _opened(self, event: cdp.Page.JavascriptDialogOpening) -> None:
        self.total += 1
        self._log.append(
            Dialog(
                type=event.type,
                message=event.message,
                default_text=event.default_prompt,
                number=self.total,
                origin=split_url(event.url).origin,
            )
        )
        rule = next(reversed(self.rules.values()), None)
        if rule and rule.accept is None:
            loop = asyncio.get_running_loop()
            self._hold = loop.call_later(rule.timeout, self.answer, self.total)
        elif rule:
            self.answer(self.total, rule.accept, rule.text)
        elif not self.people or self.is_needed():
            self.answer(self.total)
        self.tab.notify()

    def is_needed(self) -> bool:
        """Whether a call is at work on the page, so that what happens now is its doing."""
        tab = self.tab
        is_opening = tab.handle not in tabs_of(tab.engine).open
        return (
            is_opening
            or tab.call_lock.locked()
            or bool(tab.opener and tab.opener.call_lock.locked())
        )

    def _closed(self, event: cdp.Page.JavascriptDialogClosed) -> None:
        if self._log and self._log[-1].accepted is None:
            # What a person typed is theirs.
            self._record(event.result, None)

    def _record(self, accepted: bool, text: str | None) -> None:
        if self._log[-1].type == "beforeunload" and not accepted:
            self.tab.loads.stay()
        dialog = self._log[-1]
        text = text if accepted and dialog.type == "prompt" else None
        self._log[-1] = replace(dialog, accepted=accepted, text=text)
        self._end_hold()
        self.tab.notify()

    def _end_hold(self) -> None:
        if self._hold:
            self._hold.cancel()
        self._hold = None
