"""Sending a locator's command: a question about an element, or an action on it."""

import secrets
from typing import Any

from ..._wire.arguments.input import (
    ActionWait,
    LocatorArguments,
    LocatorQueryArguments,
    LocatorWaitArguments,
)
from ..._wire.errors import PageClosedError
from ..._wire.input.commands import Command, Steps
from ..base.action_result import ActionResult
from ..base.core import PageCore


async def ask(page: PageCore, steps: Steps, command: Command, timeout: float | None = None) -> Any:
    waits = command.verb == "wait"
    tool = LocatorWaitArguments if waits else LocatorQueryArguments
    arguments = tool(steps=tuple(steps), command=command)
    return (await page.run(arguments, timeout=timeout, ordered=not waits)).value


async def act(
    page: PageCore, steps: Steps, command: Command, until: ActionWait, timeout: float | None = None
) -> ActionResult:
    token = secrets.token_hex(4)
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
        navigation=done.started,
        popups=tuple(page.popup(each).face for each in done.popups),
        dialogs=done.dialogs,
        file_chooser=done.file_chooser,
    )
