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
        """Call a JavaScript function with the element and then `args`, in the element's frame.

        Engine only. The value, `into` and `isolated` are as for `Page.evaluate`. A script that
        never yields is not stopped at `timeout`.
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
        """As `evaluate`, with an array of the present matches, which may be empty.

        The matches must be in one frame, and at most 50,000.
        """
        script = Script(self._core, code, args, subject=Held(steps=self._steps, every=True))
        return await script.value(into, isolated, timeout)

    async def evaluate_handle(
        self, code: str, *args: object, timeout: float | None = None
    ) -> JSHandle:
        """As `evaluate`, but the result stays in the page. See `Page.evaluate_handle`."""
        return await Script(self._core, code, args, subject=self._held()).handle(timeout)

    async def wait_for_function(
        self, code: str, *args: object, interval: float = POLL, timeout: float | None = None
    ) -> Any:
        """Call a function as `evaluate` does until its value is true, and return that.

        The element is looked up afresh for each try.
        """
        run = functools.partial(self.evaluate, code, *args)
        return await poll(run, interval, self._core.seconds(timeout))

    async def dispatch_event(
        self, type: str, init: Mapping[str, object] | None = None, *, timeout: float | None = None
    ) -> None:
        """Send the element an event that a script makes, whether it shows or not. Engine only.

        The event has the usual class for its `type`, such as `MouseEvent` for `"click"`. It
        bubbles and can be cancelled unless `init` says otherwise. `init` may hold a `JSHandle`.
        """
        check_text(type)
        await self.evaluate(
            text_beside(__file__, "dispatch_event.js"), type, init or {}, timeout=timeout
        )
