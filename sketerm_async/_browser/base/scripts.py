"""Running the caller's JavaScript in a page."""

import contextlib
import secrets
from collections.abc import Iterator
from typing import Any, TypeVar, overload

import anyio
import msgspec

from ..._wire.arguments.tree import EvalArguments
from ..._wire.capabilities import Extension
from ..._wire.codec import decode, encode
from ..._wire.errors import (
    FailedError,
    ProtocolMismatchError,
    SketermTimeoutError,
)
from ..._wire.page.evaluation import (
    ALLOWS_EVAL,
    INLINE_BYTES,
    check_script,
    first_part,
    next_part,
    read_answer,
    revive,
    sources,
    sources_without_eval,
)
from .countdown import Countdown
from .page_base import PageBase
from .structuring import structure

T = TypeVar("T")

_POLL = 0.03
_SET_CONTENT = """(html) => new Promise((resolve) => {
  document.open();
  addEventListener("load", () => resolve(), { once: true });
  document.write(html);
  document.close();
})"""


class ScriptMethods(PageBase):
    """Scripts."""

    @overload
    async def evaluate(
        self,
        code: str,
        *args: object,
        into: type[T],
        isolated: bool = False,
        timeout: float | None = None,
    ) -> T: ...

    @overload
    async def evaluate(
        self, code: str, *args: object, isolated: bool = False, timeout: float | None = None
    ) -> Any: ...

    async def evaluate(
        self,
        code: str,
        *args: object,
        into: Any = None,
        isolated: bool = False,
        timeout: float | None = None,
    ) -> Any:
        """Run JavaScript in the page and return its whole value. A promise is awaited.

        `code` is an expression, statements, or a function, which is called with `args`. Those
        travel as JSON, never as code. `undefined` comes back as None, a `Date` as a `datetime`,
        and a `Map`, `Set` or `NodeList` as a list. What JSON cannot hold, such as an element or
        a cycle, comes back as a dictionary with a `"__kind"` key.

        With `isolated` (engine only) the script shares the page's DOM but not its globals, so the
        page cannot have replaced the functions it calls.

        On a Sketerm, in a page whose Content-Security-Policy forbids `eval`, statements run as a
        function's body: declarations do not last, and the value is None unless the last statement
        is an expression.

        `into` builds your own type, such as a dataclass or a list of them, and coerces nothing.

        Raises `FailedError` if the script throws, or its value does not fit `into`. At `timeout`
        the engine stops a script that never yields. Cancelling leaves it running.
        """
        if into is not None:
            value = await self.evaluate(code, *args, isolated=isolated, timeout=timeout)
            return structure(value, into)
        check_script(code, args)
        if isolated:
            self._require(Extension.WHOLE_VALUES, "an isolated script")
        if not self._has(Extension.WHOLE_VALUES):
            return await self._evaluate_in_parts(code, args, self._seconds(timeout))
        arguments = EvalArguments(code=code, args=list(args), isolated=isolated)
        facts = (await self._call(arguments, timeout=timeout)).facts
        value = facts["value"]["value"]
        return revive(value) if facts["marked"] else value

    async def wait_for_function(
        self, code: str, *args: object, timeout: float | None = None
    ) -> Any:
        """Run `code` as `evaluate` does, again and again, until its value is true. Returns that.

        The wait carries on across navigations, and other calls go ahead between two tries.
        """
        seconds = self._seconds(timeout)
        deadline = anyio.current_time() + seconds
        while (left := deadline - anyio.current_time()) > 0:
            try:
                value = await self.evaluate(code, *args, timeout=max(left, _POLL))
            except FailedError as error:
                if "navigation" not in error.message or "page threw" in error.message:
                    raise
            else:
                # As in JavaScript, an empty list or object is true.
                if value == value and (value or isinstance(value, list | dict)):
                    return value
            await anyio.sleep(_POLL)
        raise SketermTimeoutError(f"the script's value did not become true in {seconds:g} s")

    async def set_content(self, html: str, *, timeout: float | None = None) -> None:
        """Replace the document with `html`, and wait for its load. The address stays."""
        await self.evaluate(_SET_CONTENT, html, timeout=timeout)

    async def _evaluate_in_parts(self, code: str, args: tuple[object, ...], timeout: float) -> Any:
        key = f"__sketerm_{secrets.token_hex(8)}"
        time = Countdown(timeout, "the script")
        part = await self._first_part(code, args, key, timeout)
        parts = []
        while part.startswith("+"):
            parts.append(part[1:])
            part = await self._evaluate_text(time.left(), code=next_part(key))
        answer = read_answer("".join([*parts, part[1:] if parts else part]))
        self._title = answer.title
        try:
            value = decode(answer.json)
        except msgspec.DecodeError:
            raise FailedError("the page has changed how JSON is written") from None
        return revive(value) if answer.marked else value

    async def _first_part(
        self, code: str, args: tuple[object, ...], key: str, timeout: float
    ) -> str:
        """Run `code` in the first form that compiles. A form that does not has run nothing."""
        expression, statements = sources(code, args)
        with _unless_syntax_error():
            return await self._evaluate_text(timeout, code=first_part(expression, key))
        # Only `eval` keeps declarations for later scripts, and gives the value of any statement.
        if await self._evaluate_text(timeout, code=ALLOWS_EVAL) == "yes":
            return await self._evaluate_text(timeout, code=first_part(statements, key))
        with_value, without = sources_without_eval(code, args)
        with _unless_syntax_error():
            return await self._evaluate_text(timeout, body=f"return {first_part(with_value, key)}")
        return await self._evaluate_text(timeout, body=f"return {first_part(without, key)}")

    async def _evaluate_text(
        self, timeout: float, *, code: str | None = None, body: str | None = None
    ) -> str:
        arguments = EvalArguments(code=code, body=body, max_chars=INLINE_BYTES)
        try:
            facts = (await self._call(arguments, timeout=timeout)).facts
        except FailedError as error:
            if "await timed out after" in error.message:
                raise SketermTimeoutError(f"the script did not finish in {timeout:g} s") from None
            raise
        text = (facts.get("value") or {}).get("value")
        if not isinstance(text, str):
            raise ProtocolMismatchError(
                f"web_eval sent no whole text, only {encode(list(facts))!r}"
            )
        return text


@contextlib.contextmanager
def _unless_syntax_error() -> Iterator[None]:
    """What a script itself throws comes back as a value, so this one did not compile."""
    try:
        yield
    except FailedError as error:
        if "SyntaxError" not in error.message:
            raise
