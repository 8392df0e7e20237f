"""Waiting for a page to get somewhere."""

from typing import Any, Literal, get_args

import anyio

from ..._wire.arguments.tree import UntilArguments, WaitArguments
from ..._wire.capabilities import Extension
from ..._wire.codec import given
from ..._wire.errors import InvalidArgsError, SketermTimeoutError
from ..._wire.page.navigation import one_spelling
from .navigation import NavigationMethods

PageState = Literal["domcontentloaded", "load", "network_idle", "networkidle", "idle"]

_URL_POLL = 0.15


class WaitMethods(NavigationMethods):
    """Waits."""

    async def wait_for(
        self,
        *,
        selector: str | None = None,
        text: str | None = None,
        title: str | None = None,
        url: str | None = None,
        state: PageState | None = None,
        timeout: float | None = None,
    ) -> None:
        """Wait until one condition holds. The wait carries on across navigations.

        Other calls on the page go ahead meanwhile. On the engine, `selector` and `text` look into
        every frame and open shadow root.

        Args:
            selector: An element matches this CSS selector, visible or not. To wait until one is
                visible or gone, use `Locator.wait_for`.
            text: The page shows this text, in any case.
            title: The title contains this text.
            url: The address contains this text.
            state: `"domcontentloaded"`; `"load"`; `"network_idle"`, which is half a second with no
                request, streams aside; or `"idle"`, which is 0.6 s with no change to the tree.

        Raises:
            SketermTimeoutError: It says what was missing or still busy. The page stays usable.
        """
        conditions = given(
            selector=selector, text=text, title=title, url=url, state=one_spelling(state)
        )
        if len(conditions) != 1:
            raise InvalidArgsError("give exactly one of selector, text, title, url and state")
        ((kind, arg),) = conditions.items()
        if not isinstance(arg, str) or not (arg.strip() or kind == "title"):
            raise InvalidArgsError(f"{kind} must be a string that is not empty, not {arg!r}")
        if state not in (None, *get_args(PageState)):
            choices = ", ".join(get_args(PageState))
            raise InvalidArgsError(f"state must be one of {choices}, not {state!r}")
        seconds = self._seconds(timeout)
        try:
            await self._wait_for(kind, arg, seconds)
        except SketermTimeoutError as error:
            if type(error) is not SketermTimeoutError:
                raise
            message = f"waited {seconds:g} s for the {kind} {arg!r}: {error.message}"
            raise SketermTimeoutError(message, details=error.details) from None

    async def _wait_for(self, kind: str, arg: str, seconds: float) -> None:
        condition: Any = arg if kind == "state" else kind
        text = None if kind == "state" else arg
        if self._has(Extension.PAGE_WAITS):
            await self._wait(UntilArguments(condition=condition, arg=text or ""), timeout=seconds)
        elif kind == "url":
            await self._poll_url(arg, seconds)
        else:
            # Sketerm knows no stage before the load.
            condition = "load" if condition == "domcontentloaded" else condition
            await self._wait(WaitArguments(condition=condition, arg=text), timeout=seconds)

    async def _poll_url(self, part: str, seconds: float) -> None:
        deadline = anyio.current_time() + seconds
        while True:
            await self.refresh_facts()
            if part in self._url:
                return
            if (left := deadline - anyio.current_time()) <= 0:
                raise SketermTimeoutError("the address never contained it")
            await anyio.sleep(min(_URL_POLL, left))
