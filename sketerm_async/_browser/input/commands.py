"""Sending a locator's command: a question about an element, or an action on it."""

import os
from typing import Any

from msgspec.structs import replace

from ..._wire.arguments.input import (
    ActionWait,
    LocatorArguments,
    LocatorQueryArguments,
    LocatorWaitArguments,
)
from ..._wire.errors import ConflictError, PageClosedError
from ..._wire.input.commands import Command, Steps
from ..._wire.input.locators import describe
from ..base.action_result import ActionResult
from ..base.core import PageCore
from ..base.countdown import Countdown
from .overlays import Overlays


async def ask(page: PageCore, steps: Steps, command: Command, timeout: float | None = None) -> Any:
    waits = command.verb == "wait"
    tool = LocatorWaitArguments if waits else LocatorQueryArguments
    arguments = tool(steps=tuple(steps), command=command)
    return (await page.run(arguments, timeout=timeout, ordered=not waits)).value


async def act(
    page: PageCore, steps: Steps, command: Command, until: ActionWait, timeout: float | None = None
) -> ActionResult:
    """The action is sent again each time that it has stopped for overlays to be handled."""
    overlays = page.part(Overlays)
    time = Countdown(page.seconds(timeout), f"{command.verb} on {describe(steps)}")
    while True:
        watched = [] if command.force or not steps else overlays.active()
        command = replace(command, overlays=tuple(each.steps for each in watched))
        try:
            return await _act_once(page, steps, command, until, timeout)
        except ConflictError as error:
            if not (shown := error.details.get("overlays")):
                raise
        for at in shown:
            await overlays.handle(watched[at], time)
        command, timeout = replace(command, resumed=True), time.left()


async def _act_once(
    page: PageCore, steps: Steps, command: Command, until: ActionWait, timeout: float | None
) -> ActionResult:
    token = os.urandom(4).hex()
    arguments = LocatorArguments(steps=tuple(steps), command=command, wait_until=until, token=token)
    try:
        done = await page.run(arguments, timeout=timeout)
    except PageClosedError as error:
        if error.details.get("during") != token:
            raise
        return ActionResult(target=error.details.get("target", ""), url=page.url, closed=True)
    return ActionResult(
        target=done.target,
        url=page.url,
        value=done.held,
        navigation=done.started and page.own(done.started),
        popups=tuple(page.popup(each).face for each in done.popups),
        dialogs=done.dialogs,
        file_chooser=done.file_chooser,
    )
