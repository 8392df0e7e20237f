"""Sending a page somewhere, and knowing how its last load ended."""

from __future__ import annotations

import re
from typing import Any, get_args

import anyio

from ..._wire.arguments.tabs import NavigateArguments, SettleArguments, TabInfoArguments
from ..._wire.arguments.tree import UntilArguments
from ..._wire.codec import given, parse
from ..._wire.errors import InvalidArgsError, SketermTimeoutError
from ..._wire.page.navigation import Navigation, Receipt, WaitUntil, one_spelling
from ..._wire.urls import join_url
from .core import PageCore
from .faces import PageBase
from .options import check_line

PageState = WaitUntil
"""A load state for `Page.wait_for`."""

_LOCAL_SERVER = re.compile(r"localhost:\d+(?:[/?#]|$)")


class NavigationMethods(PageBase):
    """Navigation and waits."""

    @property
    def navigation(self) -> Navigation:
        """The result of the page's latest navigation: its status, final URL and any error."""
        return self._core.navigation

    @property
    def receipt(self) -> Receipt:
        """The URL, time and number of the latest document that loaded. Engine only."""
        self._core.backend.require("engine", "a navigation receipt")
        return parse(self._core.receipt or {"url": self._core.url}, Receipt)

    async def goto(
        self,
        url: str,
        *,
        referer: str | None = None,
        wait_until: WaitUntil | None = None,
        timeout: float | None = None,
    ) -> Navigation:
        """Navigate to `url`. A failed or timed-out load raises nothing: check `Navigation.ok`.

        It waits for `wait_until`, `"load"` by default. If `timeout` comes first, the result's
        `settled` is false. `referer` (engine only) sets the Referer header, in place of one in
        `headers=`. Cancelling stops the load, except on a Sketerm.
        """
        url = resolve_url(url, self._core.options.get("base_url"))
        if referer is not None:
            check_line("referer", referer)
        return await self._navigate(
            NavigateArguments(url=url, referrer=referer), wait_until, timeout
        )

    async def reload(
        self, *, wait_until: WaitUntil | None = None, timeout: float | None = None
    ) -> Navigation:
        """Reload the page. It waits and reports failures as `goto` does."""
        return await self._navigate(NavigateArguments(action="reload"), wait_until, timeout)

    async def back(
        self, *, wait_until: WaitUntil | None = None, timeout: float | None = None
    ) -> Navigation:
        """Go back in the history, like Playwright's `go_back`. It waits as `goto` does.

        The engine raises `NotFoundError` if there is no earlier page.
        """
        return await self._navigate(NavigateArguments(action="back"), wait_until, timeout)

    async def forward(
        self, *, wait_until: WaitUntil | None = None, timeout: float | None = None
    ) -> Navigation:
        """Go forward in the history, like Playwright's `go_forward`. It waits as `goto` does.

        The engine raises `NotFoundError` if there is no later page.
        """
        return await self._navigate(NavigateArguments(action="forward"), wait_until, timeout)

    async def stop(self) -> None:
        """Stop loading the page, as the browser's Stop button does."""
        await self._core.call(NavigateArguments(action="stop"))

    async def refresh_facts(self) -> None:
        """Update `url`, `title` and `navigation` from the server, without running a script.

        A Sketerm needs this. The engine updates them by itself.
        """
        await self._core.call(TabInfoArguments(), ordered=False)

    async def bring_to_front(self) -> None:
        """Make this the visible tab of its window. Engine only."""
        await self._core.call(TabInfoArguments(bring_to_front=True), ordered=False)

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
        """Wait for a selector, a text, a title, a URL or a load state. Give exactly one.

        The wait continues across navigations, and does not block other calls on the page. On the
        engine, `selector` and `text` search every frame and open shadow root.

        Args:
            selector: An element matches this CSS selector, visible or not. To wait until one is
                visible or gone, use `Locator.wait_for`.
            text: The page shows this text, ignoring case.
            title: The title contains this text. `""` waits for any title that is not empty.
            url: The URL contains this text. It is not a glob.
            state: Any value of `wait_until`. `"network_idle"` is 0.5 s with no open request, not
                counting streams. `"idle"` is 0.6 s with no change to the accessibility tree.

        Raises:
            SketermTimeoutError: Its message says what was missing or still loading. The page stays
                usable.
        """
        conditions = given(
            selector=selector,
            text=text,
            title=title,
            url=url,
            state=state if state == "idle" else one_spelling(state),
        )
        if len(conditions) != 1:
            raise InvalidArgsError("give exactly one of selector, text, title, url and state")
        ((kind, arg),) = conditions.items()
        if not isinstance(arg, str) or not (arg.strip() or kind == "title"):
            raise InvalidArgsError(f"{kind} must be a string that is not empty, not {arg!r}")
        if state not in (None, *get_args(PageState)):
            choices = ", ".join(get_args(PageState))
            raise InvalidArgsError(f"state must be one of {choices}, not {state!r}")
        seconds = self._core.seconds(timeout)
        try:
            await wait_until_shown(self._core, kind, arg, seconds)
        except SketermTimeoutError as error:
            if type(error) is not SketermTimeoutError:
                raise
            message = f"waited {seconds:g} s for the {kind} {arg!r}: {error.message}"
            raise SketermTimeoutError(message, details=error.details) from None

    async def _navigate(
        self, arguments: NavigateArguments, wait_until: WaitUntil | None, timeout: float | None
    ) -> Navigation:
        arguments.wait_until = check_stage(wait_until)
        return self._core.loaded((await self._core.call(arguments, timeout=timeout)).facts)


async def wait_until_shown(page: PageCore, kind: str, arg: str, seconds: float) -> None:
    """`kind` is a keyword of `wait_for`."""
    if (kind, arg) == ("state", "commit"):
        await page.call(TabInfoArguments(committed=True), timeout=seconds, ordered=False)
        return
    if (kind, arg) == ("state", "settled"):
        deadline = anyio.current_time() + seconds
        await wait_until_shown(page, kind, "load", seconds)
        await settle(page, max(deadline - anyio.current_time(), 0.001))
        return
    condition: Any = arg if kind == "state" else kind
    arguments = UntilArguments(condition=condition, arg="" if kind == "state" else arg)
    await page.call(arguments, timeout=seconds, ordered=False)


async def settle(page: PageCore, timeout: float | None) -> tuple[str, ...]:
    """Wait as `wait_until="settled"` does after a load, and return its warnings."""
    return (await page.run(SettleArguments(shells=False), timeout=timeout)).warnings


def resolve_url(url: str, base_url: str | None) -> str:
    if isinstance(url, str) and _LOCAL_SERVER.match(url):
        # Otherwise `localhost` would be taken for a scheme.
        return f"http://{url}"
    if base_url is not None and isinstance(url, str):
        return join_url(base_url, url) or check_url(url)
    return check_url(url)


def check_url(url: str) -> str:
    if not isinstance(url, str) or not url.strip():
        raise InvalidArgsError(f"the URL must be a string that is not empty, not {url!r}")
    return url


def check_stage(stage: WaitUntil | None) -> WaitUntil:
    stage = one_spelling(stage)
    if stage not in (None, *get_args(WaitUntil)):
        choices = ", ".join(get_args(WaitUntil))
        raise InvalidArgsError(f"wait_until must be one of {choices}, not {stage!r}")
    return stage or "load"
