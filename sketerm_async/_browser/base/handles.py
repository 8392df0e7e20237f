"""Running a script with what is in the page already: elements, and values that were kept there."""

from __future__ import annotations

import os
import weakref
from collections.abc import Sequence
from types import TracebackType
from typing import Any, Self

import sketerm_async

from ..._wire.arguments.scripts import (
    Held,
    KeptElementArguments,
    KeptValue,
    ReleaseArguments,
    ScriptArguments,
    ScriptResult,
)
from ..._wire.arguments.tree import EvalArguments
from ..._wire.codec import parse
from ..._wire.errors import InvalidArgsError
from ..._wire.page.evaluation import check_code, marked, revive
from ..._wire.public import public
from .core import PageCore
from .countdown import Countdown
from .structuring import structure


class InPage:
    """What a script gets as the thing itself, and not as a copy."""

    _core: PageCore

    def _held(self) -> Held:
        raise NotImplementedError


def held_by(page: PageCore, thing: InPage) -> Held:
    if thing._core is not page:  # noqa: SLF001
        raise InvalidArgsError(f"{thing!r} is of another page")
    return thing._held()  # noqa: SLF001


def _unreleased(page: PageCore) -> list[str]:
    """The names of kept values that nothing refers to any more. The next script frees them."""
    return []


class Script:
    """One call of a caller's code. It runs in `frame`, or in that of its `subject`."""

    def __init__(
        self,
        page: PageCore,
        code: str,
        args: Sequence[object],
        *,
        frame: str | None = None,
        subject: Held | None = None,
    ) -> None:
        check_code(code)
        held = [subject] if subject else []

        def hold(value: object) -> int | None:
            if isinstance(value, InPage):
                held.append(held_by(page, value))
            elif value is not subject:
                return None
            return len(held) - 1

        self._page = page
        marks = tuple(marked([subject, *args] if subject else args, hold))
        self._arguments = ScriptArguments(
            code=code, args=marks, held=tuple(held), frame=frame, is_method=bool(subject)
        )

    async def value(self, into: Any, isolated: bool, timeout: float | None) -> Any:
        call = self._arguments
        if isolated and any(each.kept for each in call.held):
            raise InvalidArgsError("an isolated script cannot use a handle")
        call.isolated = isolated
        if call.held or call.frame:
            result = await self._run(timeout)
            value, is_marked = result.value, result.marked
        else:
            plain = EvalArguments(code=call.code, args=list(call.args), isolated=isolated)
            answer = await self._page.run(plain, timeout=timeout)
            value, is_marked = answer.value["value"], bool(answer.marked)
        value = revive(value) if is_marked else value
        return value if into is None else structure(value, into)

    async def handle(self, timeout: float | None) -> JSHandle:
        name = self._arguments.keep = os.urandom(8).hex()
        return JSHandle(self._page, name, parse((await self._run(timeout)).kept, KeptValue))

    async def _run(self, timeout: float | None) -> ScriptResult:
        call, names = self._arguments, self._page.part(_unreleased)
        call.release = tuple(names.pop() for _ in range(len(names)))
        try:
            return await self._page.run(call, timeout=timeout)
        except BaseException:
            # The call may never have been sent, or may still keep its value.
            names += filter(None, (*call.release, call.keep))
            raise


@public
class JSHandle(InPage):
    """A reference to a JavaScript value in the page, from `evaluate_handle`. Engine only.

    Pass it as an argument to any script in the same frame. It is released by `aclose`, at the end
    of an `async with` block, or after Python has dropped it, when the page next makes or uses a
    handle. Once its document is gone, using it raises `StaleRefError`.
    """

    def __init__(self, core: PageCore, name: str, kept: KeptValue) -> None:
        self._core, self._name, self._kept = core, name, kept
        self._dropped = weakref.finalize(self, core.part(_unreleased).append, name)

    def __repr__(self) -> str:
        return f"<JSHandle {self._kept.kind}>"

    @property
    def description(self) -> str:
        """A short preview of the value, as a console shows it, such as `Array(3)`."""
        return self._kept.description

    async def value(self, *, into: Any = None, timeout: float | None = None) -> Any:
        """Return a copy of the value, like Playwright's `json_value`. See `Page.evaluate`."""
        return await self.evaluate("(value) => value", into=into, timeout=timeout)

    async def evaluate(
        self, code: str, *args: object, into: Any = None, timeout: float | None = None
    ) -> Any:
        """Call a JavaScript function with the value and then `args`. See `Page.evaluate`."""
        script = Script(self._core, code, args, subject=self._held())
        return await script.value(into, False, timeout)

    async def evaluate_handle(
        self, code: str, *args: object, timeout: float | None = None
    ) -> JSHandle:
        """Call a JavaScript function as `evaluate` does, and return a handle of its result."""
        return await Script(self._core, code, args, subject=self._held()).handle(timeout)

    async def member(self, name: str, *, timeout: float | None = None) -> JSHandle:
        """Return a handle of one property, like `get_property`. A promise is awaited."""
        return await self.evaluate_handle("(value, name) => value[name]", name, timeout=timeout)

    async def members(self, *, timeout: float | None = None) -> dict[str, JSHandle]:
        """Return a handle of each enumerable property, such as an array's items, by its name."""
        time = Countdown(self._core.seconds(timeout), "members")
        listing = "(value) => (Object(value) === value ? Object.keys(value) : [])"
        names = await self.evaluate(listing, timeout=time.left())
        return {name: await self.member(name, timeout=time.left()) for name in names}

    async def element(self, *, timeout: float | None = None) -> sketerm_async.Locator | None:
        """Return a locator pinned to this DOM node, or None if the value is not a node.

        A text node gives its parent element, and a document gives its root element.
        """
        self._held()
        if self._kept.kind != "node":
            return None
        found = await self._core.run(KeptElementArguments(kept=self._kept), timeout=timeout)
        return self._core.face.locator(found.id)

    async def aclose(self) -> None:
        """Release the value, like Playwright's `dispose`. Closing again does nothing."""
        # The name is also queued, in case this call is cancelled.
        if self._dropped.alive and not self._core.is_closed:
            self._dropped()
            await self._core.call(ReleaseArguments(release=(self._name,)), ordered=False)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        if kind is None:
            await self.aclose()
        else:
            self._dropped()

    def _held(self) -> Held:
        if not self._dropped.alive:
            raise InvalidArgsError("the handle is closed")
        return Held(kept=self._kept)
