"""Sending a page somewhere, and knowing how its last load ended."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from typing import Any, get_args

from ..._wire.arguments.tabs import NavigateArguments, SettleArguments, TabInfoArguments
from ..._wire.arguments.tree import WaitArguments
from ..._wire.capabilities import Extension
from ..._wire.codec import given, parse
from ..._wire.errors import InvalidArgsError, PageClosedError, SketermTimeoutError
from ..._wire.page.navigation import Navigation, Outcome, Receipt, WaitUntil, one_spelling
from ..._wire.page.settling import SETTLE_SECONDS, STILL_REQUESTING
from ..._wire.page.waits import WaitSpec
from ..._wire.urls import join_url
from .browser_base import BrowserBase
from .page_base import PageBase
from .page_options import PageOptions


class NavigationMethods(PageBase):
    """Navigation."""

    # Kept as the server sent them, since most are never looked at.
    _navigation: Navigation | Mapping[str, Any] | None = None
    _receipt: Mapping[str, Any] | None = None

    @property
    def navigation(self) -> Navigation:
        """How the last load ended, as of the last call."""
        if self._navigation is None:
            return Navigation(outcome=Outcome.NO_REQUEST, url=self._url)
        if not isinstance(self._navigation, Navigation):
            self._navigation = parse(self._navigation, Navigation)
        return self._navigation

    @property
    def receipt(self) -> Receipt:
        """The last document that loaded, whoever loaded it, as of the last call. Engine only."""
        self._require(Extension.NAVIGATION_FACTS, "a navigation receipt")
        return parse(self._receipt or {"url": self._url}, Receipt)

    async def goto(
        self, url: str, *, wait_until: WaitUntil | None = None, timeout: float | None = None
    ) -> Navigation:
        """Load `url`. A failed or unfinished load is no exception: see `Navigation.ok`.

        Cancelling stops the load on the engine. On a Sketerm the load goes on.
        """
        return await self._navigate(NavigateArguments(url=self._resolve(url)), wait_until, timeout)

    async def reload(
        self, *, wait_until: WaitUntil | None = None, timeout: float | None = None
    ) -> Navigation:
        """Load the page again."""
        return await self._navigate(NavigateArguments(action="reload"), wait_until, timeout)

    async def back(
        self, *, wait_until: WaitUntil | None = None, timeout: float | None = None
    ) -> Navigation:
        """Go one step back in the history. The engine raises `NotFoundError` at its start."""
        return await self._navigate(NavigateArguments(action="back"), wait_until, timeout)

    async def forward(
        self, *, wait_until: WaitUntil | None = None, timeout: float | None = None
    ) -> Navigation:
        """Go one step forward in the history. The engine raises `NotFoundError` at its end."""
        return await self._navigate(NavigateArguments(action="forward"), wait_until, timeout)

    async def stop(self) -> None:
        """Stop loading."""
        await self._call(NavigateArguments(action="stop"))

    async def refresh(self) -> None:
        """The old name of `refresh_facts`. It warns, since it does not `reload`."""
        advice = "refresh() does not reload: use reload(), or refresh_facts() for what it does"
        warnings.warn(advice, DeprecationWarning, stacklevel=2)
        await self.refresh_facts()

    async def refresh_facts(self) -> None:
        """Bring `url`, `title` and `navigation` up to date. It runs no script."""
        if self._has(Extension.TAB_INFO):
            await self._call(TabInfoArguments(), ordered=False)
            return
        self._check_open()
        if view := (await self._browser._views()).get(self._handle):
            self._adopt(view)
        else:
            self._end(PageClosedError("the server closed the page"))
        self._check_open()

    async def bring_to_front(self) -> None:
        """Make this the visible tab of its window. Engine only."""
        self._require(Extension.TAB_INFO, "raising a tab")
        await self._call(TabInfoArguments(bring_to_front=True), ordered=False)

    def _resolve(self, url: str) -> str:
        return resolve_url(url, self._options.get("base_url"))

    async def _opened(self, options: PageOptions, facts: dict[str, Any]) -> None:
        await super()._opened(options, facts)
        self._loaded(facts, options.get("wait_until"))

    def _adopt(self, facts: Mapping[str, Any]) -> None:
        before = self._url
        super()._adopt(facts)
        if "last_navigation" in facts and self._has(Extension.NAVIGATION_FACTS):
            self._navigation, self._receipt = facts["last_navigation"], facts.get("receipt")
            return
        # Sketerm reports the address from before an action, and says nothing of the new load.
        self._url = facts.get("navigated_to") or self._url
        if self._url.partition("#")[0] != before.partition("#")[0]:
            self._navigation = None

    async def _navigate(
        self, arguments: NavigateArguments, wait_until: WaitUntil | None, timeout: float | None
    ) -> Navigation:
        arguments.wait_until, arguments.wait = load_wait(self._browser, wait_until, timeout)
        return self._loaded((await self._call(arguments, timeout=timeout)).facts, wait_until)

    async def _settle(
        self, *, shells: bool = True, timeout: float | None = None
    ) -> tuple[str, ...]:
        """Wait as `wait_until="settled"` does after a load, and return its warnings."""
        if self._has(Extension.SETTLING):
            result = await self._call(SettleArguments(shells=shells), timeout=timeout)
            return tuple(result.facts["warnings"])
        seconds = min(self._seconds(timeout), SETTLE_SECONDS)
        try:
            await self._wait(WaitArguments(condition="network_idle"), timeout=seconds)
        except SketermTimeoutError:
            return (STILL_REQUESTING,)
        return ()

    def _loaded(self, facts: Mapping[str, Any], stage: WaitUntil | None = None) -> Navigation:
        report = facts.get("navigation") or _infer(facts)
        # Sketerm calls a failed open unsettled, and a failed navigation settled.
        failed = report.get("outcome") in (Outcome.NETWORK_ERROR, Outcome.BLOCKED)
        is_met = facts.get("wait", {}).get("met", True)
        if stage == "settled" and not is_met:
            report, is_met = {**report, "warnings": () if failed else (STILL_REQUESTING,)}, True
        settled = failed or (facts.get("settled", True) and is_met)
        self._navigation = {"url": self._url, "settled": settled} | given(**report)
        return self.navigation


def resolve_url(url: str, base_url: str | None) -> str:
    if base_url is not None and isinstance(url, str):
        return join_url(base_url, url) or check_url(url)
    return check_url(url)


def check_url(url: str) -> str:
    if not isinstance(url, str) or not url.strip():
        raise InvalidArgsError(f"the URL must be a string that is not empty, not {url!r}")
    return url


def load_wait(
    browser: BrowserBase, stage: WaitUntil | None, timeout: float | None
) -> tuple[WaitUntil, WaitSpec | None]:
    """The `wait_until` and `wait` arguments by which this server waits for `stage`."""
    stage = one_spelling(stage)
    if stage not in (None, *get_args(WaitUntil)):
        choices = ", ".join(get_args(WaitUntil))
        raise InvalidArgsError(f"wait_until must be one of {choices}, not {stage!r}")
    if browser._has(Extension.NAVIGATION_FACTS):
        return stage or "load", None
    # Sketerm always waits for the load, which includes the earlier stages.
    if stage not in ("network_idle", "settled"):
        return "load", None
    seconds = browser._seconds(timeout)
    seconds = min(seconds, SETTLE_SECONDS) if stage == "settled" else seconds
    return "load", WaitSpec("network_idle", timeout_ms=round(seconds * 1000))


def _infer(facts: Mapping[str, Any]) -> dict[str, Any]:
    """What can be said of a load when the server has no request log to show."""
    if problem := facts.get("load_error") or facts.get("cert"):
        error = problem.get("msg") if isinstance(problem, dict) else problem
        return {"outcome": Outcome.NETWORK_ERROR, "error": error or "the page did not load"}
    return {"outcome": Outcome.NO_REQUEST if facts.get("settled", True) else Outcome.PENDING}
