"""Scripts on the elements of a locator."""

from __future__ import annotations

import functools
from collections.abc import Mapping
from typing import Any

from ...._wire.arguments.scripts import Held
from ...._wire.input.events import check_text
from ...._wire.package_files import text_beside
from ...base.handles import JSHandle, Script
from ...base.scripts import POLL, poll
from .base import ElementBase


class ElementScripts(ElementBase):
    async def evaluate(
        self,
        code: str,
        *args: object,
        into: Any = None,
        isolated: bool = False,
        timeout: float | None = None,
    ) -> Any:
        """Call a JavaScript function with the element and `args`; return its result. Engine only.

        It runs in the element's frame. See `Page.evaluate` for the result, `into` and `isolated`.
        """
        script = Script(self._core, code, args, subject=self._held())
        return await script.value(into, isolated, timeout)

    async def evaluate_all(
        self,
        code: str,
        *args: object,
        into: Any = None,
        isolated: bool = False,
        timeout: float | None = None,
    ) -> Any:
        """Call a JavaScript function with an array of all matches, and `args`. Engine only.

        It does not wait, so the array may be empty. The matches must be in one frame, and number at
        most 50,000. See `evaluate`.
        """
        script = Script(self._core, code, args, subject=Held(steps=self._steps, every=True))
        return await script.value(into, isolated, timeout)

    async def evaluate_handle(
        self, code: str, *args: object, timeout: float | None = None
    ) -> JSHandle:
        """Call a JavaScript function as `evaluate` does, and return a `JSHandle`. Engine only."""
        return await Script(self._core, code, args, subject=self._held()).handle(timeout)

    async def wait_for_function(
        self, code: str, *args: object, interval: float = POLL, timeout: float | None = None
    ) -> Any:
        """Wait until a JavaScript function of the element returns a truthy value. Engine only.

        Returns that value. The function is called as in `evaluate`, every `interval` seconds, and
        the element is looked up again for each try.
        """
        run = functools.partial(self.evaluate, code, *args)
        return await poll(run, interval, self._core.seconds(timeout))

    async def dispatch_event(
        self, type: str, init: Mapping[str, object] | None = None, *, timeout: float | None = None
    ) -> None:
        """Dispatch a synthetic DOM event on the element, even a hidden one. Engine only.

        The event has the usual class for its `type`, such as `MouseEvent` for `"click"`. It
        bubbles and can be cancelled unless `init` says otherwise. `init` may hold a `JSHandle`.
        """
        check_text(type)
        await self.evaluate(
            text_beside(__file__, "dispatch_event.js"), type, init or {}, timeout=timeout
        )
