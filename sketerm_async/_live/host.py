"""A live session from its start to its end. Every way of ending takes the same path."""

import contextlib
import os
import tempfile
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import anyio
import anyio.abc

from .. import Page, open_browser
from .._platform import console
from .._wire.page.navigation import without_credentials
from . import control_file
from .actions import Actions, shows_a_page
from .control_file import Descriptor
from .cookie_file import netscape_cookies
from .errors import LiveSessionError
from .results import LiveInspection
from .server import serve_at
from .viewing import serve_viewer

_POLL_INTERVAL = 0.25
_EXPORT_TIMEOUT = 15
_PROXY_FAILURES = (407, 502, 503, 504)
_FROM_CACHE = "performance.getEntriesByType('navigation')[0]?.transferSize === 0"


@dataclass(frozen=True, kw_only=True)
class Host:
    """`tell` takes what the person should know. Without a `viewer_port` there is a window."""

    url: str
    page_options: Mapping[str, Any]
    browser_options: dict[str, Any]
    control_path: Path | None
    close_path: Path | None
    cookie_path: Path | None
    viewer_port: int | None
    tell: Callable[[str], None]

    async def look_once(self) -> LiveInspection:
        """Load the page with no window, describe it and end."""
        self._check_paths()
        async with self._browser(headless=True) as actions:
            inspection = await actions.inspect()
            await self._export_cookies(actions)
            return inspection

    async def run(self) -> None:
        """Share the browser until the session is ended. Cancelling ends it in the same way."""
        descriptor = control_file.plan(self.control_path) if self.control_path else None
        self._check_paths()
        async with self._browser(headless=self.viewer_port is not None) as actions:
            with contextlib.ExitStack() as files:
                try:
                    await self._share(actions, descriptor, files)
                except Exception:
                    # The first failure is the one to report.
                    with contextlib.suppress(Exception):
                        await self._export_cookies(actions)
                    raise
                except BaseException:
                    await self._export_cookies(actions)
                    raise
                await self._export_cookies(actions)

    async def _share(
        self, actions: Actions, descriptor: Descriptor | None, files: contextlib.ExitStack
    ) -> None:
        ending = anyio.Event()
        async with anyio.create_task_group() as tasks:
            try:
                if self.viewer_port is not None:
                    await tasks.start(serve_viewer, actions.tabs, self.viewer_port, self.tell)
                if descriptor and (path := self.control_path):
                    await tasks.start(serve_at, path, descriptor, actions.perform, ending, files)
                self._announce()
                await self._watch(actions, ending)
            finally:
                ending.set()
                tasks.cancel_scope.cancel()

    def _check_paths(self) -> None:
        if self.close_path and os.path.lexists(self.close_path):
            raise _failure(f"{self.close_path} already exists, and would end the session at once.")
        if path := self.cookie_path:
            if not path.parent.is_dir():
                raise _failure(f"There is no directory {path.parent} to export cookies to.")
            if path.exists() and not path.is_file():
                raise _failure(f"{path} is not a regular file, so cookies cannot go there.")

    @contextlib.asynccontextmanager
    async def _browser(self, *, headless: bool) -> AsyncIterator[Actions]:
        with self._profile() as options:
            async with open_browser(
                backend="chromium", headless=headless, **self.browser_options
            ) as browser:
                actions = Actions(browser, options)
                await self._check_start(await actions.open_first(self.url))
                yield actions

    @contextlib.contextmanager
    def _profile(self) -> Iterator[dict[str, Any]]:
        # Many logins live in a cookie with no expiry.
        options = {**self.page_options, "keep_session_cookies": True}
        if options.keys() & {"profile", "profile_dir"}:
            yield options
            return
        # Only in a profile do the windows that a person opens share the program's identity.
        with tempfile.TemporaryDirectory(prefix="sketerm-browse-") as folder:
            yield {**options, "profile_dir": folder}

    async def _check_start(self, page: Page) -> None:
        is_routed = self.page_options.get("route", "direct") != "direct"
        if is_routed and page.navigation.ok:
            if page.navigation.status is None:
                raise _failure("With a route, the first URL must be an http: or https: one.")
            if await page.evaluate(_FROM_CACHE, isolated=True):
                # The profile's cache says nothing about the route.
                await page.reload(**{k: self.page_options[k] for k in ("wait_until", "timeout")})
        navigation = page.navigation
        shown = without_credentials(self.url)
        if not shows_a_page(navigation) or (is_routed and navigation.status in _PROXY_FAILURES):
            raise _failure(f"{shown} did not load: {navigation.cause}")
        if not navigation.settled:
            raise _failure(
                f"{shown} was still loading at the timeout. Try --wait-until domcontentloaded."
            )

    def _announce(self) -> None:
        if self.control_path:
            self.tell(f"browser session ready: {self.control_path}")
        how = f"create {self.close_path}" if self.close_path else "press Enter"
        self.tell(f"to end the session, {how}")

    async def _watch(self, actions: Actions, ending: anyio.Event) -> None:
        """Return when the session should end. Raises if the browser has died."""
        keyboard = None if self.close_path else _Keyboard()
        while not ending.is_set():
            if self.close_path and os.path.lexists(self.close_path):  # noqa: ASYNC240
                with contextlib.suppress(OSError):
                    self.close_path.unlink()
                return
            if keyboard and keyboard.was_used():
                return
            await actions.tabs.refresh()
            if not actions.tabs:
                await actions.tabs.raise_if_crashed()
                self.tell("the last tab was closed")
                return
            with anyio.move_on_after(_POLL_INTERVAL):
                await ending.wait()

    async def _export_cookies(self, actions: Actions) -> None:
        if self.cookie_path is None:
            return
        with anyio.fail_after(_EXPORT_TIMEOUT, shield=True):
            # A tab of its own, since the person may have closed or crashed all the others.
            async with await actions.blank_page() as page:
                cookies = await page.cookies()
        control_file.write_private(self.cookie_path, netscape_cookies(cookies), replace=True)


class _Keyboard:
    """Standard input, where any data ends the session and the end of input does not."""

    def __init__(self) -> None:
        self._is_open = True

    def was_used(self) -> bool:
        try:
            if not self._is_open or (data := console.waiting_input()) is None:
                return False
            self._is_open = bool(data)
        except OSError:
            self._is_open = False
        return self._is_open


def _failure(message: str) -> LiveSessionError:
    return LiveSessionError("browse_error", message)
