"""Actions and locators over Sketerm's own tools, which say little of what an action set off."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping
from typing import Any

import anyio
from msgspec.structs import replace

from ..._rpc.owner import outlast_cancellation
from ..._wire.arguments.facts import TabFacts
from ..._wire.arguments.input import (
    ActArguments,
    ActionWait,
    CommandArguments,
    FollowUpArguments,
    InputArguments,
    KeyArguments,
    LocatorArguments,
    LocatorQueryArguments,
    LocatorQueryResult,
    LocatorResult,
    LocatorWaitArguments,
    NodeAction,
    PopupArguments,
    PopupResult,
    ResizeArguments,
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
from ..._wire.input.keys import parse_chord, parse_chords
from ..._wire.input.locators import describe
from ..._wire.page.limits import MAX_CHORDS
from ..._wire.page.navigation import Navigation, Outcome, Redirect, one_spelling
from ..._wire.page.waits import Condition
from ..._wire.results import ToolResult
from ..base.backend import new_turn
from ..base.core import CLOSE_GRACE, PageCore
from .fallbacks import fallback
from .loads import in_slices
from .surface import SketermSurface

_WIRE_ACTIONS: Mapping[str, NodeAction] = {
    "click": "click",
    "hover": "hover",
    "focus": "focus",
    "fill": "set_value",
    "reveal": "scroll_into_view",
}
_LOG_LENGTH = 128
_MAX_MARKS = 1000
_POPUP_POLL = 0.05
_STATUS = "performance.getEntriesByType('navigation')[0]?.responseStatus"


def _has_own_tool(steps: Steps, command: Command) -> bool:
    """Whether Sketerm can do this with no script of ours in the page."""
    if len(steps) > 1 or (steps and steps[0].by != "id"):
        return False
    simple = Command(
        verb=command.verb, text=command.text, patience=command.patience, resumed=command.resumed
    )
    is_action = bool(steps) and command.verb in _WIRE_ACTIONS and command == simple
    return is_action or command.verb in ("press", "type")


@fallback(LocatorQueryArguments, LocatorWaitArguments)
async def _ask(
    page: PageCore, arguments: CommandArguments[LocatorQueryResult], seconds: float
) -> LocatorQueryResult | ToolResult:
    # The scripted server runs no script, so it has the engine's tools for what would need one.
    if page.backend.supports("web_locators"):
        waits = isinstance(arguments, LocatorWaitArguments)
        return await (
            in_slices(page, arguments, seconds) if waits else page.send(arguments, seconds)
        )
    return LocatorQueryResult(
        value=await page.part(_Actions).ask(arguments.steps, arguments.command, seconds)
    )


@fallback(LocatorArguments)
async def _act(
    page: PageCore, arguments: LocatorArguments, seconds: float
) -> LocatorResult | ToolResult:
    command = arguments.command
    if command.touch or command.secret:
        page.backend.require("engine", "a touch" if command.touch else "masking a field")
    if page.backend.supports("web_locators") and not _has_own_tool(arguments.steps, command):
        return await page.send(arguments, seconds)
    return await page.part(_Actions).act(arguments, seconds)


@fallback(PopupArguments)
async def _popup(page: PageCore, arguments: PopupArguments, seconds: float) -> PopupResult:
    actions = page.part(_Actions)
    if arguments.after is None:
        return PopupResult(mark=await actions.mark())
    popup = await actions.next_popup(arguments.after, arguments.wait_until, seconds)
    return PopupResult(popup=_facts_of(popup))


def _facts_of(page: PageCore) -> TabFacts:
    return TabFacts(
        view=page.handle, url=page.url, title=page.title, loading=page.is_loading, route=page.route
    )


@fallback(InputArguments)
async def _input(page: PageCore, arguments: InputArguments, seconds: float) -> ToolResult:
    events = [
        event | {"key": parse_chord(event["key"]).wire} if event["type"] == "key" else event
        for event in arguments.events
    ]
    return await page.send(InputArguments(events=events), seconds)


@fallback(ResizeArguments)
async def _resize(page: PageCore, arguments: ResizeArguments, seconds: float) -> ToolResult:
    return await page.send(replace(arguments, unclamped=False), seconds)


class _Actions:
    def __init__(self, page: PageCore) -> None:
        self._page = page
        # An action is several calls here, which another action must not come between.
        self._turn = new_turn()
        # Sketerm does not say who opened a page, so this is known only by exclusion.
        self.is_popup = False
        # The pages that there were at each of the last marks.
        self._marks: dict[int, set[int]] = {}

    async def ask(self, steps: Steps, command: Command, seconds: float) -> Any:
        async with contextlib.nullcontext() if command.verb == "wait" else self._turn:
            driver = Driver(SketermSurface(self._page, seconds), steps, command)
            return await self._drive(driver, seconds, anyio.current_time() + seconds)

    async def act(self, arguments: LocatorArguments, seconds: float) -> LocatorResult:
        page, until = self._page, arguments.wait_until
        async with self._turn:
            deadline = anyio.current_time() + seconds
            seen = max((entry["seq"] for entry in await self._log(1)), default=0)
            url, others = page.url, set(await page.browser.views())
            driver = Driver(SketermSurface(page, seconds), arguments.steps, arguments.command)
            try:
                facts = await self._natively(driver, seconds)
                if facts is None:
                    await self._drive(driver, seconds, deadline)
                navigation = await self._load_after(seen, url, until, deadline)
                popups = await self._popups(others, until, deadline)
            except PageClosedError as error:
                if driver.has_sent and not page.was_closed_by_us:
                    error.details |= {"during": arguments.token, "target": driver.target}
                raise
            return LocatorResult(
                target=driver.target or describe(arguments.steps),
                held=driver.held,
                started=navigation,
                popups=tuple(map(_facts_of, popups)),
                file_chooser=bool(facts and facts.get("file_chooser")),
            )

    async def mark(self) -> int:
        known = set(await self._page.browser.views())
        mark = max(self._marks, default=0) + 1
        self._marks[mark] = known
        self._marks.pop(mark - _MAX_MARKS, None)
        return mark

    async def next_popup(self, mark: int, until: ActionWait, seconds: float) -> PageCore:
        known, deadline = self._marks[mark], anyio.current_time() + seconds
        while not (popups := await self._popups(known, until, deadline)):
            if anyio.current_time() >= deadline:
                raise SketermTimeoutError(f"the page opened no popup in {seconds:g} s")
            await anyio.sleep(_POPUP_POLL)
        return popups[0]

    async def _drive(self, driver: Driver, seconds: float, deadline: float) -> Any:
        surface = driver.surface
        assert isinstance(surface, SketermSurface)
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
        if not _has_own_tool(steps, command):
            return None

        async def call(arguments: FollowUpArguments) -> Mapping[str, Any]:
            driver.has_sent = not self._page.is_closed
            arguments.snapshot = "none"
            return (await self._page.call(arguments, timeout=seconds)).facts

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
        facts = (await self._page.call(NetworkArguments(max=length))).facts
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
            found = [{"url": page.url, "status": await page.face.evaluate(_STATUS) or None}]
        if not found:
            return None
        page.navigation = _navigation(found, settled)
        return page.navigation

    async def _popups(self, known: set[int], until: ActionWait, deadline: float) -> list[PageCore]:
        """The pages that have appeared, other than those which this client is opening."""
        browser = self._page.browser
        views = await browser.views()
        if self._page.handle in views:
            self._page.adopt(views[self._page.handle])
        popups = []
        for handle in views.keys() - known:
            if handle not in browser.pages and not browser.opening:
                browser.page(handle).part(_Actions).is_popup = True
            if (page := browser.pages.get(handle)) and page.part(_Actions).is_popup:
                popups.append(page)
        for popup in popups:
            with contextlib.suppress(PageClosedError):
                await _loaded(popup, until, deadline)
        return popups


async def _loaded(page: PageCore, until: ActionWait, deadline: float) -> bool:
    if until == "none":
        return not page.is_loading
    stages: tuple[Condition, ...] = (
        ("load", "network_idle") if one_spelling(until) == "network_idle" else ("load",)
    )
    try:
        for stage in stages:
            left = max(deadline - anyio.current_time(), 0.1)
            await page.call(WaitArguments(condition=stage), timeout=left)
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
