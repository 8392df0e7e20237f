"""Dialogs are answered at once, so that none can hang a page."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .devtools import Json
from .registry import Feature

if TYPE_CHECKING:
    from .tab import Target


class Dialogs(Feature):
    def attach(self, target: Target) -> None:
        if target.type == "page":
            target.session.on("Page.javascriptDialogOpening", self._opened)

    def _opened(self, event: Json) -> None:
        accept = event["type"] in ("alert", "beforeunload")
        self.tab.session.post("Page.handleJavaScriptDialog", {"accept": accept})
