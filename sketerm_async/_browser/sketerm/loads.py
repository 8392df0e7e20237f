"""Opening, navigating and waiting on a Sketerm, which says little of how a load ended."""

from collections.abc import Mapping
from typing import Any

import anyio
from msgspec.structs import replace

from ..._wire.arguments.base import Arguments
from ..._wire.arguments.opening import OpenArguments
from ..._wire.arguments.tabs import (
    NavigateArguments,
    SettleArguments,
    SettleResult,
    TabInfoArguments,
)
from ..._wire.arguments.tree import UntilArguments, WaitArguments
from ..._wire.errors import PageClosedError, SketermTimeoutError, UnavailableError
from ..._wire.page.navigation import Outcome, WaitUntil
from ..._wire.page.settling import SETTLE_SECONDS, STILL_REQUESTING
from ..._wire.page.waits import WaitSpec
from ..._wire.results import ToolResult
from ..base.backend import OnLate
from ..base.core import BrowserCore, PageCore, handle_of
from .fallbacks import FALLBACKS, Facts, fallback

_WAIT_SLICE = 2.0
_URL_POLL = 0.15


async def _open(
    browser: BrowserCore, arguments: OpenArguments, seconds: float, on_late: OnLate | None
) -> ToolResult:
    if arguments.route_credentials:
        browser.backend.require("engine", "a proxy's login")
    stage = arguments.wait_until
    plain = replace(arguments, wait_until="load", wait=_wait_after_load(stage, seconds))
    is_untrusted = (arguments.policy or {}).get("untrusted")
    if is_untrusted and not browser.backend.supports("egress_gate"):
        # Its own configuration could otherwise choose another.
        plain.route = plain.route or "direct"
    result = await browser.send(plain, seconds, on_late)
    facts = result.facts
    if "snapshot" not in facts:
        # It can report a handle although its engine never made the tab.
        page = browser.page(handle_of(facts))
        try:
            if (view := (await browser.views()).get(page.handle)) is None:
                raise UnavailableError("the server reported a page that it does not hold")
        except BaseException:
            await page.discard()
            raise
        facts = facts | {name: view[name] for name in ("url", "title", "loading") if name in view}
    return replace(result, structured=_with_outcome(facts, stage) | {"route_asked": plain.route})


FALLBACKS[OpenArguments] = _open


@fallback(NavigateArguments)
async def _navigate(page: PageCore, arguments: NavigateArguments, seconds: float) -> Facts:
    if arguments.referrer:
        page.backend.require("engine", "referer=")
    stage = arguments.wait_until
    plain = replace(arguments, wait_until="load", wait=_wait_after_load(stage, seconds))
    return _with_outcome((await page.send(plain, seconds)).facts, stage)


def _wait_after_load(stage: WaitUntil, seconds: float) -> WaitSpec | None:
    """Sketerm always waits for the load, which includes the earlier stages."""
    if stage not in ("network_idle", "settled"):
        return None
    seconds = min(seconds, SETTLE_SECONDS) if stage == "settled" else seconds
    return WaitSpec("network_idle", timeout_ms=round(seconds * 1000))


def _with_outcome(facts: Facts, stage: WaitUntil) -> Facts:
    report = facts.get("navigation") or _inferred(facts)
    is_met = facts.get("wait", {}).get("met", True)
    if stage == "settled" and not is_met:
        failed = report.get("outcome") in (Outcome.NETWORK_ERROR, Outcome.BLOCKED)
        report, is_met = {**report, "warnings": () if failed else (STILL_REQUESTING,)}, True
    return facts | {"navigation": report, "settled": facts.get("settled", True) and is_met}


def _inferred(facts: Mapping[str, Any]) -> Facts:
    """What can be said of a load when the server has no request log to show."""
    if problem := facts.get("load_error") or facts.get("cert"):
        error = problem.get("msg") if isinstance(problem, dict) else problem
        return {"outcome": Outcome.NETWORK_ERROR, "error": error or "the page did not load"}
    return {"outcome": Outcome.NO_REQUEST if facts.get("settled", True) else Outcome.PENDING}


@fallback(TabInfoArguments)
async def _refresh(page: PageCore, arguments: TabInfoArguments, seconds: float) -> Facts:
    if arguments.bring_to_front:
        page.backend.require("engine", "raising a tab")
    if arguments.committed:
        await page.call(WaitArguments(condition="load"), timeout=seconds)
    if view := (await page.browser.views()).get(page.handle):
        page.adopt(view)
    else:
        page.end(PageClosedError("the server closed the page"))
    page.check_open()
    return {}


async def in_slices(page: PageCore, arguments: Arguments, seconds: float) -> ToolResult:
    """A wait holds its page's turn, so actions can pass it only between two slices."""
    while seconds > _WAIT_SLICE:
        try:
            return await page.send(arguments, _WAIT_SLICE)
        except SketermTimeoutError as error:
            if type(error) is not SketermTimeoutError:
                raise
        seconds = max(seconds - _WAIT_SLICE, 0.001)
    return await page.send(arguments, seconds)


fallback(WaitArguments)(in_slices)


@fallback(UntilArguments)
async def _until(page: PageCore, arguments: UntilArguments, seconds: float) -> Facts:
    condition, deadline = arguments.condition, anyio.current_time() + seconds
    if condition != "url":
        # Sketerm knows no stage before the load.
        condition = "load" if condition == "domcontentloaded" else condition
        text = arguments.arg if condition in ("selector", "text", "title") else None
        await page.call(WaitArguments(condition=condition, arg=text), timeout=seconds)
        return {}
    while True:
        await page.call(TabInfoArguments())
        if arguments.arg in page.url:
            return {}
        if (left := deadline - anyio.current_time()) <= 0:
            raise SketermTimeoutError("the address never contained it")
        await anyio.sleep(min(_URL_POLL, left))


@fallback(SettleArguments)
async def _settle(page: PageCore, arguments: SettleArguments, seconds: float) -> SettleResult:
    try:
        idle = WaitArguments(condition="network_idle")
        await page.call(idle, timeout=min(seconds, SETTLE_SECONDS))
    except SketermTimeoutError:
        return SettleResult(warnings=(STILL_REQUESTING,))
    return SettleResult(warnings=())
