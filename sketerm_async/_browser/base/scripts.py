"""Running the caller's JavaScript in a page."""

import functools
from collections.abc import Awaitable, Callable
from typing import Any, Literal, TypeVar, get_args, overload

import anyio

import sketerm_async

from ..._wire.durations import check_duration
from ..._wire.errors import (
    ConflictError,
    FailedError,
    InvalidArgsError,
    IOFailedError,
    SketermTimeoutError,
)
from ..._wire.package_files import text_beside
from .core import PageCore
from .countdown import Countdown
from .faces import Face
from .handles import JSHandle, Script
from .saving import PathLike, absolute

T = TypeVar("T")
LoadStage = Literal["commit", "domcontentloaded", "load"]
"""How far a load must get, for a frame or for `set_content`."""

POLL = 0.03
_EVENTS = {"commit": None, "domcontentloaded": "DOMContentLoaded", "load": "load"}
_SET_CONTENT = """(html, event) => new Promise((resolve) => {
  document.open();
  addEventListener(event, () => resolve(), { once: true });
  document.write(html);
  document.close();
  if (!event) resolve();
})"""


class ScriptMethods(Face[PageCore]):
    """Scripts."""

    # The frame that they run in, by its name on the wire.
    _frame = ""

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
        """Run JavaScript in the page and return its result. A promise is awaited.

        `undefined` is returned as None, a `Date` as a `datetime`, and a `Map`, `Set` or `NodeList`
        as a list. A value that JSON cannot hold, such as an element or a cycle, is returned as a
        dictionary with a `"__kind"` key.

        At `timeout` the engine stops a script that never yields. Cancelling leaves it running. On a
        Sketerm, in a page whose Content-Security-Policy forbids `eval`, statements run as a
        function's body: declarations do not last, and the result is None unless the last statement
        is an expression.

        Args:
            code: An expression, statements, or a function, which is called with `args`.
            args: Passed as data, never as code. A `datetime` becomes a `Date`. On the engine a
                locator becomes its element, which is waited for, and a `JSHandle` its value.
            into: A type to build from the result, such as a dataclass or a list of them. Values are
                not coerced.
            isolated: Run in an isolated world, which shares the page's DOM but not its globals, so
                the page cannot have replaced the functions that you call. Engine only.

        Raises:
            FailedError: The script threw, or its result does not fit `into`.
        """
        script = Script(self._core, code, args, frame=self._frame)
        return await script.value(into, isolated, timeout)

    async def evaluate_handle(
        self, code: str, *args: object, timeout: float | None = None
    ) -> JSHandle:
        """Run JavaScript as `evaluate` does, and return a `JSHandle` of its result. Engine only.

        Use it for a value that cannot be copied, or that later scripts should share.
        """
        return await Script(self._core, code, args, frame=self._frame).handle(timeout)

    async def wait_for_function(
        self, code: str, *args: object, interval: float = POLL, timeout: float | None = None
    ) -> Any:
        """Wait until JavaScript returns a truthy value, and return that value.

        `code` runs as in `evaluate`, every `interval` seconds (0.03 by default). The wait continues
        across navigations, and other calls can run between tries. Raises `SketermTimeoutError`
        after `timeout` seconds.
        """
        run = functools.partial(self.evaluate, code, *args)
        return await poll(run, interval, self._core.seconds(timeout))

    async def set_content(
        self, html: str, *, wait_until: LoadStage = "load", timeout: float | None = None
    ) -> None:
        """Replace the document with `html`, and wait for it to load. The URL does not change."""
        if wait_until not in _EVENTS:
            choices = ", ".join(get_args(LoadStage))
            raise InvalidArgsError(f"wait_until must be one of {choices}, not {wait_until!r}")
        time = Countdown(self._core.seconds(timeout), "set_content")
        event = _EVENTS[wait_until]
        await self.evaluate(_SET_CONTENT, html, self._has_events and event, timeout=timeout)
        if event and not self._has_events:
            states = ["complete", *["interactive"] * (wait_until != "load")]
            reached = "(states) => states.includes(document.readyState)"
            await self.wait_for_function(reached, states, timeout=time.left())

    async def add_script_tag(
        self,
        content: str | None = None,
        *,
        url: str | None = None,
        path: PathLike | None = None,
        module: bool = False,
        timeout: float | None = None,
    ) -> "sketerm_async.Locator":
        """Add a `<script>` from text, a URL or a UTF-8 file, and return its locator. Engine only.

        The script has run when this returns, unless it is a `module` given as text or a file. It
        lasts until the next navigation; `add_init_script` runs a script in every document.

        Raises:
            FailedError: It did not load, or the page's Content-Security-Policy forbids it.
            ConflictError: The page was opened with `javascript=False`.
        """
        if not self._has_events:
            raise ConflictError("the page was opened with javascript=False")
        text = await _text_of(content, url, path, "\n//# sourceURL={}")
        attributes = ({"src": url} if url else {}) | ({"type": "module"} if module else {})
        return await self._add_tag("script", attributes, text, timeout)

    async def add_style_tag(
        self,
        content: str | None = None,
        *,
        url: str | None = None,
        path: PathLike | None = None,
        timeout: float | None = None,
    ) -> "sketerm_async.Locator":
        """Add a style sheet from text, a URL or a UTF-8 file, and return its locator. Engine only.

        It lasts until the next navigation, and raises as `add_script_tag` does.
        """
        text = await _text_of(content, url, path, "\n/*# sourceURL={} */")
        if url:
            return await self._add_tag("link", {"rel": "stylesheet", "href": url}, "", timeout)
        return await self._add_tag("style", {}, text, timeout)

    @property
    def _has_events(self) -> bool:
        """With scripts off, ours still run but no listener is called."""
        return self._core.options.get("javascript") is not False

    async def _add_tag(
        self, tag: str, attributes: dict[str, str], text: str, timeout: float | None
    ) -> "sketerm_async.Locator":
        time = Countdown(self._core.seconds(timeout), f"adding a {tag}")
        adding = self.evaluate_handle(
            text_beside(__file__, "add_tag.js"),
            tag,
            attributes,
            text,
            self._has_events,
            timeout=timeout,
        )
        async with await adding as added:
            element = await added.element(timeout=time.left())
        assert element
        if not self._has_events:
            await element.wait_for_function("(el) => Boolean(el.sheet)", timeout=time.left())
        return element


async def poll(run: Callable[..., Awaitable[Any]], interval: float, seconds: float) -> Any:
    """The first true value of `run(timeout=...)`."""
    check_duration("interval", interval)
    deadline = anyio.current_time() + seconds
    while (left := deadline - anyio.current_time()) > 0:
        try:
            value = await run(timeout=max(left, POLL))
        except FailedError as error:
            if "navigation" not in error.message or "page threw" in error.message:
                raise
        else:
            # As in JavaScript, an empty list or object is true.
            if value == value and (value or isinstance(value, list | dict)):
                return value
        await anyio.sleep_until(min(anyio.current_time() + interval, deadline))
    raise SketermTimeoutError(f"the script's value did not become true in {seconds:g} s")


async def _text_of(content: str | None, url: str | None, path: PathLike | None, note: str) -> str:
    """`note` names a file in stack traces. The page learns its name, but not its folder."""
    if [content, url, path].count(None) != 2 or url == "":
        raise InvalidArgsError("give exactly one of content, url and path")
    if path is None:
        return content or ""
    file = anyio.Path(absolute(path))
    try:
        text = await file.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise IOFailedError(f"cannot read {file}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InvalidArgsError(f"{file} is not UTF-8 text") from None
    return text + note.format("".join(c if c.isalnum() or c in ".-" else "_" for c in file.name))
