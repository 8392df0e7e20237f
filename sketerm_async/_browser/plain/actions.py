"""Actions and locators over Sketerm's own tools, which say little of what an action set off."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping
from typing import Any

import anyio

import sketerm_async

from ..._rpc.owner import outlast_cancellation
from ..._wire.arguments.input import (
    ActArguments,
    ActionWait,
    FollowUpArguments,
    KeyArguments,
    NodeAction,
)
from ..._wire.arguments.network import NetworkArguments
from ..._wire.arguments.tree import WaitArguments
from ..._wire.errors import (
    FailedError,
    IOFailedError,
    PageClosedError,
    RefusedError,
    SketermTimeoutError,
    UnavailableError,
)
from ..._wire.input.commands import Command, Steps
from ..._wire.input.driver import Driver
from ..._wire.input.keys import parse_chords
from ..._wire.input.locators import describe
from ..._wire.page.limits import MAX_CHORDS
from ..._wire.page.navigation import Navigation, Outcome, Redirect, one_spelling
from ..._wire.page.waits import Condition
from ..base.action_result import ActionResult
from ..base.dispatch import new_turn
from ..base.page_base import CLOSE_GRACE
from .surface import PlainSurface

_WIRE_ACTIONS: Mapping[str, NodeAction] = {
    "click": "click",
    "hover": "hover",
    "focus": "focus",
    "fill": "set_value",
    "reveal": "scroll_into_view",
}
_LOG_LENGTH = 128
_POPUP_POLL = 0.05
_STATUS = "performance.getEntriesByType('navigation')[0]?.responseStatus"


def has_own_tool(steps: Steps, command: Command) -> bool:
    """Whether Sketerm can do this with no script of ours in the page."""
    if len(steps) > 1 or (steps and steps[0].by != "id"):
        return False
    simple = Command(verb=command.verb, text=command.text, patience=command.patience)
    is_action = bool(steps) and command.verb in _WIRE_ACTIONS and command == simple
    return is_action or command.verb in ("press", "type")


class PlainRoute:
    def __init__(self, page: sketerm_async.Page) -> None:
        self._page = page
        # An action is several calls here, which another action must not come between.
        self._turn = new_turn()

    async def ask(self, steps: Steps, command: Command, seconds: float) -> Any:
        async with contextlib.nullcontext() if command.verb == "wait" else self._turn:
            driver = Driver(PlainSurface(self._page, seconds), steps, command)
            return await self._drive(driver, seconds, anyio.current_time() + seconds)

    async def act(
        self, steps: Steps, command: Command, until: ActionWait, seconds: float
    ) -> ActionResult:
        page = self._page
        async with self._turn:
            deadline = anyio.current_time() + seconds
            seen = max((entry["seq"] for entry in await self._log(1)), default=0)
            url, others = page.url, set(await page._browser._views())
            driver = Driver(PlainSurface(page, seconds), steps, command)
            try:
                facts = await self._natively(driver, seconds)
                if facts is None:
                    await self._drive(driver, seconds, deadline)
                navigation = await self._load_after(seen, url, until, deadline)
                popups = await self._popups(others, until, deadline)
            except PageClosedError:
                if not driver.has_sent or page._closed is not None:
                    raise
                return ActionResult(target=driver.target, url=page.url, closed=True)
            return ActionResult(
                target=driver.target or describe(steps),
                url=page.url,
                value=driver.held,
                navigation=navigation,
                popups=tuple(popups),
                file_chooser=bool(facts and facts.get("file_chooser")),
            )

    async def next_popup(
        self, known: set[int], until: ActionWait, seconds: float
    ) -> sketerm_async.Page:
        deadline = anyio.current_time() + seconds
        while not (popups := await self._popups(known, until, deadline)):
            if anyio.current_time() >= deadline:
                raise SketermTimeoutError(f"the page opened no popup in {seconds:g} s")
            await anyio.sleep(_POPUP_POLL)
        return popups[0]

    async def _drive(self, driver: Driver, seconds: float, deadline: float) -> Any:
        surface = driver.surface
        assert isinstance(surface, PlainSurface)
        try:
            with anyio.CancelScope(deadline=deadline):
                return await driver.run()
        finally:
            if undone := surface.abandon():
                await outlast_cancellation(undone, CLOSE_GRACE)
        if surface.may_be_framed and driver.command.verb != "collect":
            raise UnavailableError(
                f"nothing outside the page's frames matched {describe(driver.steps)} in "
                f"{seconds:g} s, and over this wire a locator cannot look into frames; "
                "use a snapshot's node there",
                retryable=False,
            )
        return driver.out_of_time(seconds)

    async def _natively(self, driver: Driver, seconds: float) -> Mapping[str, Any] | None:
        """Use Sketerm's own tool where it has one for the command, which needs no script."""
        steps, command = driver.steps, driver.command
        if not has_own_tool(steps, command):
            return None

        async def call(arguments: FollowUpArguments) -> Mapping[str, Any]:
            driver.has_sent = not self._page.is_closed
            arguments.snapshot = "none"
            return (await self._page._call(arguments, timeout=seconds)).facts

        if command.verb in ("press", "type") and steps:
            focus = await call(ActArguments(id=steps[0].id, action="focus"))
            if focus["detail"] != "focused":
                raise FailedError(f"{describe(steps)} did not take the focus: {focus['detail']}")
            driver.target, driver.steps = describe(steps), ()
        if command.verb == "press":
            chords = [chord.wire for chord in parse_chords(command.text)]
            for start in range(0, len(chords), MAX_CHORDS):
                facts = await call(KeyArguments(keys=" ".join(chords[start : start + MAX_CHORDS])))
            return facts
        if command.verb in _WIRE_ACTIONS:
            value = command.text if command.verb == "fill" else None
            # Its `detail` is dropped, because for a field that repeats the value.
            return await call(
                ActArguments(id=steps[0].id, action=_WIRE_ACTIONS[command.verb], value=value)
            )
        return None

    async def _log(self, length: int) -> list[dict[str, Any]]:
        facts = (await self._page._call(NetworkArguments(max=length))).facts
        return list(facts.get("requests", ()))

    async def _load_after(
        self, seen: int, url: str, until: ActionWait, deadline: float
    ) -> Navigation | None:
        """How a load since entry `seen` of the request log ended, if there was one."""
        page = self._page

        async def hops() -> list[dict[str, Any]]:
            entries = await self._log(_LOG_LENGTH)
            return [each for each in entries if each["seq"] > seen and each["type"] == "document"]

        if not await hops() and page.url.partition("#")[0] == url.partition("#")[0]:
            return None
        settled = await _loaded(page, until, deadline)
        found = await hops()
        oldest = min((entry["seq"] for entry in await self._log(_LOG_LENGTH)), default=0)
        if not found and oldest > seen + 1:
            # The new page's own requests have pushed its load out of the log.
            found = [{"url": page.url, "status": await page.evaluate(_STATUS) or None}]
        if not found:
            return None
        page._navigation = _navigation(found, settled)
        return page._navigation

    async def _popups(
        self, known: set[int], until: ActionWait, deadline: float
    ) -> list[sketerm_async.Page]:
        """The pages that have appeared, other than those which this client is opening."""
        browser = self._page._browser
        views = await browser._views()
        if self._page.handle in views:
            self._page._adopt(views[self._page.handle])
        popups = []
        for handle in views.keys() - known:
            if handle not in browser._pages and not browser._opening:
                browser._page(handle)._is_popup = True
            if (page := browser._pages.get(handle)) and page._is_popup:
                popups.append(page)
        for popup in popups:
            with contextlib.suppress(PageClosedError):
                await _loaded(popup, until, deadline)
        return popups


async def _loaded(page: sketerm_async.Page, until: ActionWait, deadline: float) -> bool:
    if until == "none":
        return not page.is_loading
    stages: tuple[Condition, ...] = (
        ("load", "network_idle") if one_spelling(until) == "network_idle" else ("load",)
    )
    try:
        for stage in stages:
            left = max(deadline - anyio.current_time(), 0.1)
            await page._wait(WaitArguments(condition=stage), timeout=left)
    except SketermTimeoutError:
        return False
    except (IOFailedError, RefusedError):
        # The log says how it failed.
        pass
    return True


def _navigation(hops: list[dict[str, Any]], settled: bool) -> Navigation:
    last = hops[-1]
    status = last.get("status") or None
    if last.get("blocked"):
        outcome = Outcome.BLOCKED
    elif status and status >= 400:
        outcome = Outcome.HTTP_ERROR
    elif last.get("error") == "net::ERR_ABORTED":
        outcome = Outcome.ABORTED
    elif status:
        outcome = Outcome.PAGE
    elif last.get("error"):
        outcome = Outcome.NETWORK_ERROR
    else:
        outcome = Outcome.PENDING if last.get("pending") else Outcome.NO_REQUEST
    return Navigation(
        outcome=outcome,
        url=last["url"],
        requested_url=hops[0]["url"],
        status=status,
        status_text=last.get("status_text"),
        redirects=tuple(Redirect(hop["url"], hop.get("status", 0)) for hop in hops[:-1]),
        content_type=last.get("mime"),
        size=last.get("size"),
        error=last.get("error"),
        error_code=last.get("error_code"),
        blocked_reason=last.get("reason"),
        settled=settled,
    )
