"""Letting a person answer the dialogs that their own input opens."""

from __future__ import annotations

import contextlib
from collections.abc import Callable

import anyio

from ..._wire.errors import SketermError
from ..._wire.page.dialogs import Dialog
from ..input.popups_dialogs import PopupAndDialogMethods
from .feed import Feed
from .messages import Answer

_ANSWER_SECONDS = 600.0
_RECHECK_SECONDS = 0.25


class DialogRelay:
    """Holds a page's dialogs only while a person is acting, so watching delays no program."""

    def __init__(
        self, page: PopupAndDialogMethods, feed: Feed, is_acting: Callable[[], bool]
    ) -> None:
        self.page = page
        self.armed = anyio.Event()
        self.has_ended = False
        self._feed = feed
        self._is_acting = is_acting
        self._dialog: Dialog | None = None
        self._choice: bool | str = False
        self._answered = anyio.Event()

    async def run(self) -> None:
        try:
            with contextlib.suppress(SketermError):
                async with self.page._answering_dialogs(self._ask, None, _ANSWER_SECONDS):
                    self.armed.set()
                    while self._feed.watchers and (self._dialog or self._is_acting()):  # noqa: ASYNC110
                        await anyio.sleep(_RECHECK_SECONDS)
                    self.has_ended = True
        finally:
            self.has_ended = True
            self.armed.set()

    def answer(self, answer: Answer) -> None:
        if (dialog := self._dialog) and dialog.number == answer.number:
            is_text = answer.accept and dialog.type == "prompt"
            self._choice = answer.text if is_text else answer.accept
            self._answered.set()

    async def _ask(self, dialog: Dialog) -> bool | str:
        self._dialog, self._choice, self._answered = dialog, False, anyio.Event()
        try:
            self._feed.update(dialog=dialog)
            with anyio.move_on_after(_ANSWER_SECONDS):
                await self._answered.wait()
            return self._choice
        finally:
            self._dialog = None
            self._feed.update(dialog=None)
