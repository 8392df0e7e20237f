"""Popups and dialogs, which a block arms for before the action that causes them."""

import contextlib
import inspect
import os
from collections.abc import AsyncIterator, Awaitable, Callable

import anyio

import sketerm_async

from ..._rpc.owner import outlast_cancellation
from ..._wire.arguments.facts import TabFacts
from ..._wire.arguments.input import DialogArguments, DialogResult, PopupArguments
from ..._wire.codec import parse
from ..._wire.durations import LONGEST_SECONDS
from ..._wire.errors import InvalidArgsError, PageClosedError, SketermTimeoutError
from ..._wire.input.events import check_text
from ..._wire.page.dialogs import Dialog
from ..base.core import CLOSE_GRACE, PageCore
from ..base.faces import PageBase
from ..base.pending import Pending
from .checks import ActionWait, check_action_wait

DialogHandler = Callable[[Dialog], bool | str | Awaitable[bool | str]]
"""A function that answers a dialog: True for OK, False for Cancel, or a prompt's text."""


class PopupAndDialogMethods(PageBase):
    """Popups and dialogs."""

    @contextlib.asynccontextmanager
    async def expect_popup(
        self, *, wait_until: ActionWait = None, timeout: float | None = None
    ) -> AsyncIterator[Pending["sketerm_async.Page"]]:
        """Wait for the first popup or new tab that this page opens after the block starts.

        Leaving the block waits up to `timeout` seconds for it to open and load, and raises
        `SketermTimeoutError` if none opens. The `Page` is then in `.value`, and you must close it.
        """
        seconds, until = self._core.seconds(timeout), check_action_wait(wait_until)
        mark = (await self._core.run(PopupArguments(), ordered=False)).mark
        caught: list[sketerm_async.Page] = []
        yield Pending(caught)
        arguments = PopupArguments(after=mark, wait_until=until)
        opened = await self._core.run(arguments, timeout=seconds, ordered=False)
        popup = self._core.popup(parse(opened.popup, TabFacts))
        if opened.closed:
            popup.end(PageClosedError("the popup was closed by its own script"))
        caught.append(popup.face)

    @contextlib.asynccontextmanager
    async def expect_dialog(
        self,
        *,
        accept: bool | DialogHandler = True,
        text: str | None = None,
        timeout: float | None = None,
    ) -> AsyncIterator[Pending[Dialog]]:
        """Answer the dialogs that open during the block, and wait for the first. Engine only.

        Leaving the block waits up to `timeout` seconds, and raises `SketermTimeoutError` if none
        opens. The `Dialog` is then in `.value`. Outside such a block an alert is accepted, and a
        confirm or a prompt is dismissed.

        Args:
            accept: True for OK, False for Cancel, or a function that gets the `Dialog` and returns
                either, or a prompt's text. The function may be async, but must not use the page,
                which the dialog blocks. Its errors are raised when the block ends.
            text: The answer to a prompt, in place of its default.
        """
        seconds, caught = self._core.seconds(timeout), list[Dialog]()
        async with answering_dialogs(self._core, accept, text, seconds) as after:
            yield Pending(caught)
            try:
                opened = await _dialog_call(
                    self._core, DialogArguments(action="wait", after=after), seconds
                )
            except SketermTimeoutError:
                raise SketermTimeoutError(f"the page opened no dialog in {seconds:g} s") from None
        caught.append(opened.dialogs[0])

    async def dialogs(self) -> list[Dialog]:
        """Return the page's last 100 dialogs with their answers, oldest first. Engine only."""
        return (await _dialog_call(self._core, DialogArguments(action="list"), None)).dialogs


@contextlib.asynccontextmanager
async def answering_dialogs(
    page: PageCore, accept: bool | DialogHandler, text: str | None, seconds: float | None = None
) -> AsyncIterator[int]:
    """Answer any dialog that opens inside the block. Gives the number of those before it."""
    if not (isinstance(accept, bool) or callable(accept)):
        raise InvalidArgsError("accept must be True, False or a function")
    check_text("" if text is None else text)
    token = os.urandom(8).hex()
    answer = accept if isinstance(accept, bool) else None
    rule = DialogArguments(action="arm", token=token, accept=answer, text=text)
    deciding, errors = anyio.CancelScope(), list[Exception]()
    try:
        after = (await _dialog_call(page, rule, seconds)).total
        if callable(accept):
            page.spawn(_decide, page, accept, after, deciding, errors)
        yield after
        if errors:
            raise errors[0]
    finally:
        deciding.cancel()
        # A rule left behind would accept a later question that nobody meant it for.
        disarmed = anyio.Event()
        if not page.is_closed:
            page.spawn(_disarm, page, token, disarmed)
            await outlast_cancellation(disarmed, CLOSE_GRACE)


async def _dialog_call(
    page: PageCore, arguments: DialogArguments, timeout: float | None
) -> DialogResult:
    return await page.run(arguments, timeout=timeout, ordered=False)


async def _disarm(page: PageCore, token: str, done: anyio.Event) -> None:
    try:
        await _dialog_call(page, DialogArguments(action="disarm", token=token), None)
    finally:
        done.set()


async def _decide(
    page: PageCore,
    decide: DialogHandler,
    after: int,
    scope: anyio.CancelScope,
    errors: list[Exception],
) -> None:
    with scope:
        while True:
            opened = await _dialog_call(
                page, DialogArguments(action="wait", after=after, answered=False), LONGEST_SECONDS
            )
            dialog = opened.dialogs[0]
            try:
                choice = decide(dialog)
                choice = await choice if inspect.isawaitable(choice) else choice
            except Exception as error:
                errors.append(error)
                choice = False
            after, text = dialog.number, choice if isinstance(choice, str) else None
            accept = text is not None or bool(choice)
            await _dialog_call(
                page, DialogArguments(action="answer", number=after, accept=accept, text=text), None
            )
