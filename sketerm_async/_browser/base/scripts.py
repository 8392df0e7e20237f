"""Running the caller's JavaScript in a page."""

from typing import Any, TypeVar, overload

import anyio

from ..._wire.arguments.tree import EvalArguments
from ..._wire.errors import (
    FailedError,
    SketermTimeoutError,
)
from ..._wire.page.evaluation import (
    check_script,
    revive,
)
from .faces import PageBase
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
        arguments = EvalArguments(code=code, args=list(args), isolated=isolated)
        result = await self._core.run(arguments, timeout=timeout)
        return revive(result.value["value"]) if result.marked else result.value["value"]

    async def wait_for_function(
        self, code: str, *args: object, timeout: float | None = None
    ) -> Any:
        """Run `code` as `evaluate` does, again and again, until its value is true. Returns that.

        The wait carries on across navigations, and other calls go ahead between two tries.
        """
        seconds = self._core.seconds(timeout)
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
