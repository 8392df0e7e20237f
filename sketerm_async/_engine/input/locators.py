"""The tools that take a locator, each of which does its whole job in one call."""

import asyncio
import contextlib
from collections import deque
from typing import Any, get_args

from ..._wire.arguments.base import TabArguments
from ..._wire.arguments.input import (
    CommandArguments,
    LocatorArguments,
    LocatorQueryArguments,
    LocatorQueryResult,
    LocatorResult,
    LocatorWaitArguments,
    PopupArguments,
    PopupResult,
)
from ..._wire.errors import InvalidArgsError, SketermTimeoutError
from ..._wire.input.commands import Action, Command, Steps
from ..._wire.input.driver import Driver
from ..._wire.input.locators import check_length
from ..core.registry import tool
from ..core.tab import Feature, Tab
from .files.uploads import describe_files
from .open_requests import OpenRequests
from .side_effects import newest_handle, popup_loaded
from .surface import TabSurface

ACTIONS = frozenset(get_args(Action))


def deadline_of(arguments: TabArguments) -> float:
    return asyncio.get_running_loop().time() + arguments.timeout


async def drive(driver: Driver, deadline: float, seconds: float) -> Any:
    """Run `driver` until the deadline. However it ends, it leaves nothing held."""
    surface = driver.surface
    assert isinstance(surface, TabSurface)
    try:
        async with asyncio.timeout_at(deadline):
            return await driver.run()
    except SketermTimeoutError:
        raise
    except TimeoutError:
        return driver.out_of_time(seconds)
    finally:
        surface.abandon()


def _check(steps: Steps, command: Command, *, acts: bool) -> None:
    check_length(steps)
    if (command.verb in ACTIONS) != acts:
        raise InvalidArgsError(f"{command.verb} is not {'an action' if acts else 'a query'}")
    if not (steps or command.position or command.verb in ("press", "type")):
        raise InvalidArgsError(f"{command.verb} needs a locator")
    if command.verb == "drag" and not (command.other or command.other_position):
        raise InvalidArgsError("drag needs a locator to drop on")


class EnteredSecrets(Feature):
    """What actions last entered in secret fields. A later document may show it, or its URL."""

    def __init__(self, tab: Tab) -> None:
        super().__init__(tab)
        self.texts: deque[str] = deque(maxlen=100)


@tool(LocatorArguments, timed=False)
async def web_locator(tab: Tab, arguments: LocatorArguments) -> LocatorResult:
    """Act on what a locator matches in any frame, once it is ready for that."""
    command, deadline = arguments.command, deadline_of(arguments)
    _check(arguments.steps, command, acts=True)
    surface = TabSurface(tab, arguments.token, command)
    driver = Driver(surface, arguments.steps, command)
    if command.files:
        await asyncio.to_thread(describe_files, command.files)
    try:
        await drive(driver, deadline, arguments.timeout)
        result = LocatorResult(target=driver.target, held=driver.held)
        await surface.add_effects(result, arguments.wait_until, deadline)
        return result
    finally:
        tab.feature(OpenRequests).acting = None
        if driver.is_secret and command.text.strip():
            tab.feature(EnteredSecrets).texts.append(command.text)


@tool(LocatorQueryArguments, timed=False, acts=False)
async def web_locator_query(tab: Tab, arguments: CommandArguments) -> LocatorQueryResult:
    """Ask about what a locator matches in any frame."""
    _check(arguments.steps, arguments.command, acts=False)
    driver = Driver(TabSurface(tab), arguments.steps, arguments.command)
    return LocatorQueryResult(value=await drive(driver, deadline_of(arguments), arguments.timeout))


@tool(LocatorWaitArguments, ordered=False, timed=False, acts=False)
async def web_locator_wait(tab: Tab, arguments: CommandArguments) -> LocatorQueryResult:
    """Wait until a locator's match is in a state. Other calls on the tab go ahead meanwhile."""
    command = Command(verb="wait", state=arguments.command.state)
    _check(arguments.steps, command, acts=False)
    driver = Driver(TabSurface(tab), arguments.steps, command)
    return LocatorQueryResult(value=await drive(driver, deadline_of(arguments), arguments.timeout))


@tool(PopupArguments, ordered=False, timed=False, acts=False)
async def web_popup(tab: Tab, arguments: PopupArguments) -> PopupResult:
    """Give a mark or, with one as `after`, wait for the first popup since and for its load."""
    openings, after, deadline = tab.feature(OpenRequests), arguments.after, deadline_of(arguments)
    if after is None:
        return PopupResult(mark=newest_handle(tab))
    if not await tab.until(lambda: bool(openings.popups(after)), timeout=arguments.timeout):
        raise SketermTimeoutError(f"the page opened no popup in {arguments.timeout:g} s")
    popup = openings.popups(after)[0]
    if arguments.wait_until != "none":
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout_at(deadline):
                await popup_loaded(popup, arguments.wait_until)
    popup.known = True
    return PopupResult(popup=popup.head(), closed=popup.closed)
