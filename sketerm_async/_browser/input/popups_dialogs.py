"""Popups and dialogs, which a block arms for before the action that causes them."""

import contextlib
import inspect
import secrets
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any, Generic, TypeVar

import anyio

import sketerm_async

from ..._rpc.owner import outlast_cancellation
from ..._wire.arguments.input import DialogArguments, PopupArguments
from ..._wire.capabilities import Extension
from ..._wire.codec import parse
from ..._wire.durations import LONGEST_SECONDS
from ..._wire.errors import InvalidArgsError, PageClosedError, SketermTimeoutError
from ..._wire.input.events import check_text
from ..._wire.page.dialogs import Dialog
from ..._wire.public import public
from ..base.page_base import CLOSE_GRACE
from .actions import ActionMethods
from .locator import ActionWait, check_action_wait

T = TypeVar("T")

DialogHandler = Callable[[Dialog], bool | str | Awaitable[bool | str]]


@public
class Pending(Generic[T]):
    """What an `expect_popup` or `expect_dialog` block waits for."""

    _value: T | None = None

    @property
    def value(self) -> T:
        """The popup or dialog. It is there once the block has been left."""
        if self._value is None:
            raise RuntimeError("the value is there only after the expect block")
        return self._value


class PopupAndDialogMethods(ActionMethods):
    """Popups and dialogs."""

    @contextlib.asynccontextmanager
    async def expect_popup(
        self, *, wait_until: ActionWait = None, timeout: float | None = None
    ) -> AsyncIterator[Pending["sketerm_async.Page"]]:
        """Catch the first page that this one opens from the start of the block.

        Leaving the block waits up to `timeout` for it and for its load, and raises
        `SketermTimeoutError` if none opens. The popup is yours to close.
        """
        seconds, until, pending = (
            self._seconds(timeout),
            check_action_wait(wait_until),
            Pending["sketerm_async.Page"](),
        )
        if not self._has(Extension.LOCATORS):
            known = set(await self._browser._views())
            yield pending
            pending._value = await self._plain.next_popup(known, until, seconds)
            return
        mark = (await self._call(PopupArguments(), ordered=False)).facts["mark"]
        yield pending
        arguments = PopupArguments(after=mark, wait_until=until)
        facts = (await self._call(arguments, timeout=seconds, ordered=False)).facts
        pending._value = self._popup(facts["popup"])
        if facts["closed"]:
            pending._value._end(PageClosedError("the popup was closed by its own script"))

    @contextlib.asynccontextmanager
    async def expect_dialog(
        self,
        *,
        accept: bool | DialogHandler = True,
        text: str | None = None,
        timeout: float | None = None,
    ) -> AsyncIterator[Pending[Dialog]]:
        """Answer the dialogs that open inside the block, and catch the first. Engine only.

        Outside such a block an alert is accepted, and a confirm or a prompt is dismissed. Leaving
        the block waits up to `timeout` for one, and raises `SketermTimeoutError` if none opens.

        Args:
            accept: OK or Cancel. Or a function, which may be async, that gets the `Dialog` and
                returns one of those, or a prompt's text. It must not use the page, which waits
                for it. What it raises comes out of the block.
            text: The answer to a prompt, in place of its default.
        """
        seconds, pending = self._seconds(timeout), Pending[Dialog]()
        async with self._answering_dialogs(accept, text, seconds) as after:
            yield pending
            try:
                facts = await self._dialog_call(
                    DialogArguments(action="wait", after=after), seconds
                )
            except SketermTimeoutError:
                raise SketermTimeoutError(f"the page opened no dialog in {seconds:g} s") from None
        pending._value = parse(facts["dialogs"][0], Dialog)

    @contextlib.asynccontextmanager
    async def _answering_dialogs(
        self, accept: bool | DialogHandler, text: str | None, seconds: float | None = None
    ) -> AsyncIterator[int]:
        """Answer any dialog that opens inside the block. Gives the number of those before it."""
        self._require(Extension.DIALOGS, "answering a dialog")
        if not (isinstance(accept, bool) or callable(accept)):
            raise InvalidArgsError("accept must be True, False or a function")
        check_text("" if text is None else text)
        token = secrets.token_hex(8)
        answer = accept if isinstance(accept, bool) else None
        rule = DialogArguments(action="arm", token=token, accept=answer, text=text)
        deciding, errors = anyio.CancelScope(), list[Exception]()
        try:
            after = (await self._dialog_call(rule, seconds))["total"]
            if callable(accept):
                self._spawn(self._decide, accept, after, deciding, errors)
            yield after
            if errors:
                raise errors[0]
        finally:
            deciding.cancel()
            # A rule left behind would accept a later question that nobody meant it for.
            disarmed = anyio.Event()
            if not self.is_closed:
                self._spawn(self._disarm, token, disarmed)
                await outlast_cancellation(disarmed, CLOSE_GRACE)

    async def dialogs(self) -> list[Dialog]:
        """The page's last 100 dialogs with their answers, oldest first. Engine only."""
        self._require(Extension.DIALOGS, "a list of dialogs")
        return parse(
            (await self._dialog_call(DialogArguments(action="list"), None))["dialogs"], list[Dialog]
        )

    async def _dialog_call(self, arguments: DialogArguments, timeout: float | None) -> Any:
        return (await self._call(arguments, timeout=timeout, ordered=False)).facts

    async def _disarm(self, token: str, done: anyio.Event) -> None:
        try:
            await self._dialog_call(DialogArguments(action="disarm", token=token), None)
        finally:
            done.set()

    async def _decide(
        self, decide: DialogHandler, after: int, scope: anyio.CancelScope, errors: list[Exception]
    ) -> None:
        with scope:
            while True:
                facts = await self._dialog_call(
                    DialogArguments(action="wait", after=after, answered=False), LONGEST_SECONDS
                )
                dialog = parse(facts["dialogs"][0], Dialog)
                try:
                    choice = decide(dialog)
                    choice = await choice if inspect.isawaitable(choice) else choice
                except Exception as error:
                    errors.append(error)
                    choice = False
                after, text = dialog.number, choice if isinstance(choice, str) else None
                accept = text is not None or bool(choice)
                await self._dialog_call(
                    DialogArguments(action="answer", number=after, accept=accept, text=text), None
                )
