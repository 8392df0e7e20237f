"""`attach`: the live session's commands for async Python."""

import os
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any, TypeVar, Unpack

import anyio
import msgspec

from .._platform import channels
from .._wire.public import public
from .control_file import absolute
from .errors import LiveSessionError
from .exchange import Exchange
from .protocol import LiveLocator, locator_args
from .results import Closing, LiveInspection, LiveScreenshot, LiveStatus, LiveTab, Revision

T = TypeVar("T")

_POLL_INTERVAL = 0.05


@asynccontextmanager
async def attach(
    control_file: str | os.PathLike[str], *, wait: float = 0
) -> AsyncIterator["LiveSession"]:
    """Control the window that `sketerm-async browse --login --control-file` opened.

    `wait` is how many seconds to wait for the control file to appear. Entering the block raises
    `LiveSessionError` if the file is missing, unsafe or stale. Leaving the block leaves the window
    open: `LiveSession.close` ends it.
    """
    path = absolute(control_file)
    with anyio.move_on_after(wait):
        while not os.path.lexists(path):  # noqa: ASYNC110, ASYNC240
            await anyio.sleep(_POLL_INTERVAL)
    # Only a connection: even `status` would wait behind another program's action.
    probe = Exchange(path, "status", {})
    with probe.translating():
        await (await channels.connect(probe.address)).aclose()
    yield LiveSession(path)


@public
class LiveSession:
    """Controls a browser window that a person also uses. Get one from `attach`.

    Every failure is a `LiveSessionError`. Cancelling a call does not cancel its action.

    To name an element, give exactly one of `selector=`, `role=` (optionally with `name=`), `label=`
    and `text=`. Strings match whole and case-sensitively; with `partial=True`, any part matches,
    ignoring case. Exactly one element must match, and only `wait` waits for it.
    """

    def __init__(self, control_file: Path) -> None:
        self._control_file = control_file

    def __repr__(self) -> str:
        return f"<LiveSession {self._control_file}>"

    async def status(self) -> LiveStatus:
        """Return the active tab's index and latest navigation, and the number of tabs."""
        return await self._call("status", {}, LiveStatus)

    async def inspect(self, **locator: Unpack[LiveLocator]) -> LiveInspection:
        """Return the active tab's text and controls, but no form values.

        Given an element, the text is only that element's.
        """
        return await self._call("inspect", locator_args(locator, required=False), LiveInspection)

    async def screenshot(self, out: str | os.PathLike[str]) -> LiveScreenshot:
        """Save a full-page PNG of the active tab to `out`, which must not exist yet."""
        return await self._call("screenshot", {"out": str(absolute(out))}, LiveScreenshot)

    async def tabs(self) -> tuple[LiveTab, ...]:
        """List the open tabs by index, including those that the person opened."""
        return await self._call("tabs", {}, tuple[LiveTab, ...])

    async def select_tab(self, index: int) -> LiveTab:
        """Make a tab the active one and bring it to the front."""
        return await self._call("select_tab", {"index": index}, LiveTab)

    async def open_tab(self, url: str) -> LiveTab:
        """Load `url` in a new tab, which becomes the active one. If that fails, no tab is left."""
        return await self._call("open_tab", {"url": url}, LiveTab)

    async def close_tab(self, index: int) -> LiveTab:
        """Close a tab, unless it is the last, and return the one that is active afterwards."""
        return await self._call("close_tab", {"index": index}, LiveTab)

    async def goto(self, url: str) -> LiveTab:
        """Load `url` in the active tab."""
        return await self._call("goto", {"url": url}, LiveTab)

    async def reload(self) -> LiveTab:
        """Reload the active tab."""
        return await self._call("reload", {}, LiveTab)

    async def click(self, **locator: Unpack[LiveLocator]) -> int:
        """Click an element, and return the new `LiveStatus.revision`."""
        return await self._change("click", locator_args(locator))

    async def fill(self, value: str, **locator: Unpack[LiveLocator]) -> int:
        """Replace a field's content with `value`, and return the new revision."""
        return await self._change("fill", {**locator_args(locator), "value": value})

    async def press(self, key: str) -> int:
        """Press a key, such as `"Shift+Tab"`, in the focused element; return the new revision."""
        return await self._change("press", {"key": key})

    async def wait(self, **locator: Unpack[LiveLocator]) -> int:
        """Wait up to 30 s for an element to be visible, and return the new revision."""
        return await self._change("wait", locator_args(locator))

    async def close(self) -> None:
        """End the session. This returns before its process has saved the profile and exited."""
        await self._call("close", {}, Closing)

    async def _change(self, action: str, args: Mapping[str, Any]) -> int:
        return (await self._call(action, args, Revision)).revision

    async def _call(self, action: str, args: Mapping[str, Any], shape: type[T]) -> T:
        exchange = Exchange(self._control_file, action, args)
        with exchange.translating(), anyio.fail_after(exchange.patience):
            async with await channels.connect(exchange.address) as stream:
                try:
                    await stream.send(exchange.request)
                    while not exchange.feed(await anext(stream, b"")):
                        pass
                except anyio.BrokenResourceError as error:
                    raise ConnectionResetError from error
        try:
            return msgspec.convert(exchange.result, shape)
        except msgspec.ValidationError as error:
            raise LiveSessionError(
                "invalid_response", f"The session's answer breaks the protocol: {error}."
            ) from None
