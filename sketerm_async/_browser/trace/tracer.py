"""Watching the calls on some pages, and looking at a page before and after each that acts."""

import contextlib
import linecache
import re
import sys
import time
import traceback
import weakref
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import FrameType
from typing import Any

import anyio

from ..._wire.arguments.base import Arguments
from ..._wire.arguments.hooks import PeekArguments
from ..._wire.arguments.input import InputArguments, LocatorArguments
from ..._wire.arguments.opening import OpenArguments, OpenOptions
from ..._wire.arguments.tree import SecretArguments
from ..._wire.errors import PageClosedError, SketermError
from ..._wire.input.locators import describe
from ..._wire.results import ToolResult
from ..._wire.secrets.masking import MASK
from ..._wire.secrets.names import is_secret_name, is_token
from ..base.backend import IN_HANDLER, new_turn
from ..base.core import PageCore, Send, handle_of, read
from ..base.page_options import secrets_in
from ..hooks.events import read_event
from ..hooks.hook import Hook, Item, Scope
from .record import MAX_LINES, Line, Record, Step, View

_PACKAGE = str(Path(__file__).parents[2]) + "/"
_PLUMBING = ("contextlib", "anyio", "asyncio", "trio", "functools", "_pytest", "pluggy")
_LOOK_SECONDS = 2.0
_LITERAL = re.compile(r"""("{3}|'{3}|["'])(?:\\.|.)*?(?:\1|$)""")
# A call of one of these is pictured before and after.
_ACTING = {
    *("web_navigate", "web_locator", "web_script", "web_eval", "web_act", "web_key"),
    *("web_input", "web_scroll", "web_upload", "web_secret", "web_resize", "web_media"),
    *("web_tap", "web_inject"),
}


class Tracer:
    """`typed` has the texts that were entered and then not seen in a plain field."""

    def __init__(self, scope: Scope, record: Record, secrets: Iterable[str]) -> None:
        self.record = record
        self.secrets = set(secrets)
        self.typed: set[str] = set()
        self.hook = Hook(scope, self._heard)
        self._scope = scope
        self._last_page = scope.page
        self._end = Step("the end", "", "")
        # The last error that closed a page on its way out, and that page just before.
        self._failure: tuple[BaseException, int, View] | None = None
        # Those that had no field for a secret at the last look.
        self._plain_pages: set[int] = set()
        self._requests: dict[tuple[int, int | None], Line] = {}
        # By the outermost frame of ours, which lasts as long as the caller's call does.
        self._steps: dict[FrameType, Step] = {}
        self._turns: weakref.WeakKeyDictionary[PageCore, anyio.Semaphore]
        self._turns = weakref.WeakKeyDictionary()

    def watch(self, page: PageCore | None, arguments: Arguments, ordered: bool, send: Send) -> Send:
        if isinstance(arguments, OpenArguments):
            is_ours = self._scope.page is None and self._scope.context in (None, arguments.context)
        else:
            is_ours = self._covers(page)
        step = self._step(sys._getframe()) if is_ours else None  # noqa: SLF001
        if step is None:
            return send

        async def traced() -> ToolResult:
            if page is None or not ordered or IN_HANDLER.get():
                return await self._run(step, page, arguments, send)
            # Looking takes calls of its own, which must not let a later action pass this one.
            async with contextlib.AsyncExitStack() as turn:
                await turn.enter_async_context(self._turns.setdefault(page, new_turn()))

                async def send_freely() -> ToolResult:
                    # It may only wait, and the page's own queue has its place from here on.
                    await turn.aclose()
                    return await send()

                may_wait = arguments.tool.startswith(("web_eval", "web_script", "web_locator"))
                return await self._run(step, page, arguments, send_freely if may_wait else send)

        return traced

    async def look_last(self, looked: anyio.Event) -> None:
        try:
            if (page := self._last_page) and not page.is_closed:
                self._end.page, self._end.after = page.handle, await self._look(page)
        finally:
            looked.set()

    async def look_at_failure(self, error: BaseException) -> None:
        """`error` is about to close pages."""
        is_known = self._failure and self._failure[0] is error
        if not is_known and (page := self._last_page) and not page.is_closed:
            self._failure = error, page.handle, await self._look(page)

    def conclude(self, error: BaseException | None) -> None:
        """Add the last step, with the error that ended the block, if any."""
        record, end = self.record, self._end
        while isinstance(error, BaseExceptionGroup) and len(error.exceptions) == 1:
            error = error.exceptions[0]
        if error:
            if self._failure and self._failure[0] is error:
                _, end.page, end.after = self._failure
            walked = list(traceback.walk_tb(error.__traceback__))
            for step in filter(None, (self._steps.get(frame) for frame, _ in walked)):
                step.error, step.is_fatal = _said(error), True
                step.after = step.after or (end.after if step.page == end.page else None)
            theirs = [each for each in walked if _is_callers(each[0])]
            self.secrets.update(*(_secret_variables(frame) for frame, _ in theirs))
            is_cancelled = type(error).__name__.startswith("Cancelled")
            last = "It was cancelled." if is_cancelled else _said(error)
            record.error = "".join([*_traceback_lines(theirs), last])
            end.name, end.error = "the failure", record.error
        end.started = end.ended = time.time()
        record.add_step(end)
        record.dropped_lines += self.hook.dropped
        self._steps.clear()

    def _covers(self, page: PageCore | None) -> bool:
        while page and self._scope.page and page is not self._scope.page:
            page = page.opener
        return page is not None and self._scope.context in (None, page.context)

    def _step(self, frame: FrameType | None) -> Step | None:
        """The step of the call that is under way. None for the library's own background work."""
        ours, name = None, ""
        while frame and not _is_callers(frame):
            if frame.f_code.co_filename.startswith(_PACKAGE):
                if frame.f_code.co_qualname == "Owner._guard":
                    return None
                ours = frame
                # Not that of a wrapper, or of a helper.
                if not re.search(r"<locals>|\b_", frame.f_code.co_qualname):
                    name = frame.f_code.co_name
            frame = frame.f_back
        if ours is None:
            return None
        if ours not in self._steps:
            file, line = (frame.f_code.co_filename, frame.f_lineno) if frame else ("", 0)
            where = f"{Path(file).name}:{line}" if frame else ""
            self.secrets |= _secret_variables(frame) if frame else set()
            step = Step(
                name or ours.f_code.co_name.lstrip("_"),
                where,
                linecache.getline(file, line).strip(),
            )
            self._steps[ours] = step
            self.record.add_step(step)
            if len(self._steps) > 256:
                del self._steps[next(iter(self._steps))]
        return self._steps[ours]

    async def _run(
        self, step: Step, page: PageCore | None, arguments: Arguments, send: Send
    ) -> ToolResult:
        acts, typed = arguments.tool in _ACTING, _typed(arguments)
        known = set(self.typed)
        self.typed |= typed
        step.detail = step.detail or _detail(arguments)
        if page:
            self._note_page(step, page)
            self.secrets |= secrets_in(page.options)
            if acts and step.before is None:
                step.before = await self._look(page)
            is_plain = page.handle in self._plain_pages and not _is_marked_secret(arguments)
            self.typed -= {text for text in typed - known if is_plain and not is_token(text)}
        try:
            result = await send()
            step.error = ""
        except BaseException as error:
            step.ended, step.error = time.time(), _said(error)
            if isinstance(error, PageClosedError) and "during" in error.details and acts:
                step.error, step.note = "", "it closed the page"
            elif (
                page and (acts or step.name.startswith("wait")) and isinstance(error, SketermError)
            ):
                step.after = await self._look(page)
            raise
        step.ended = time.time()
        if isinstance(arguments, OpenArguments):
            # No look here: until the browser has the answer, cancelling would leak the page.
            self._note_page(step, self._scope.browser.page(handle_of(result.facts)))
        elif page and acts:
            step.after = await self._look(page)
            self.typed -= {text for text in typed if f'"{text}"' in step.after.tree}
        return result

    def _note_page(self, step: Step, page: PageCore) -> None:
        self._last_page, step.page = page, page.handle
        names = self.record.page_names
        names.setdefault(page.handle, f"{'popup' if page.opener else 'page'} {len(names) + 1}")

    async def _look(self, page: PageCore) -> View:
        view = View(page.url, note="The page could not be pictured.")
        self._plain_pages.discard(page.handle)
        with contextlib.suppress(SketermError):
            known = self.secrets | self._scope.browser.secrets
            arguments = PeekArguments(secrets=tuple(filter(str.strip, known)))
            seen = read(arguments, await page.send(arguments, _LOOK_SECONDS, ordered=False))
            self.secrets.update(seen.secrets)
            if seen.is_plain:
                self._plain_pages.add(page.handle)
            note = "No picture: a secret was showing." if seen.exposed else view.note
            view = View(page.url, seen.picture or "", seen.tree or "", note)
        return self.record.add_view(view)

    def _heard(self, item: Item) -> None:
        event = read_event(self.hook, item)
        if event.kind not in ("request", "response", "request_failed"):
            text = f"{event.level or event.kind}: {event.text or event.url}"
            is_bad = "error" in (event.level, event.kind)
            self.record.add_line(Line(event.time, "console", text, is_bad))
            return
        # A request's line stays with the step that sent it.
        key, what = (item["page"], event.seq), f"{event.method} {event.url}"
        if (line := self._requests.get(key)) is None:
            line = self._requests[key] = Line(event.time, "request", f"{what} (no answer)")
            self.record.add_line(line)
            if len(self._requests) > MAX_LINES:
                del self._requests[next(iter(self._requests))]
        if event.kind == "response":
            line.text, line.is_bad = f"{event.status} {what}", (event.status or 0) >= 400
        elif event.kind == "request_failed":
            line.text = f"{line.text.removesuffix(' (no answer)')} ({event.text})"
            line.is_bad |= event.text != "net::ERR_ABORTED"


def _is_marked_secret(arguments: Arguments) -> bool:
    is_typing = isinstance(arguments, LocatorArguments) and not arguments.command.secret
    return not (is_typing or isinstance(arguments, InputArguments))


def _is_callers(frame: FrameType) -> bool:
    module = frame.f_globals.get("__name__", "").partition(".")[0]
    return not frame.f_code.co_filename.startswith(_PACKAGE) and module not in _PLUMBING


def _secret_variables(frame: FrameType) -> set[str]:
    """A password can be in a line of source before any page has been given it."""
    texts = ((name, value) for name, value in frame.f_locals.items() if type(value) is str)
    return {value for name, value in texts if is_secret_name(name)}


def _traceback_lines(frames: list[tuple[FrameType, int]]) -> Iterator[str]:
    """The caller's own helpers may be passed a password under any name, so no literal shows."""
    for depth, (frame, number) in enumerate(frames, 1):
        code = frame.f_code
        source = linecache.getline(code.co_filename, number).strip()
        source = source if depth == len(frames) else _LITERAL.sub(f'"{MASK}"', source)
        yield f'  File "{code.co_filename}", line {number}, in {code.co_name}\n    {source}\n'


def _said(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".removesuffix(": ")


def _typed(arguments: Arguments) -> set[str]:
    texts: list[Any] = []
    if isinstance(arguments, LocatorArguments) and arguments.command.verb in ("fill", "type"):
        texts = [arguments.command.text]
    elif isinstance(arguments, SecretArguments):
        texts = [arguments.value]
    elif isinstance(arguments, InputArguments):
        texts = [event.get("text") for event in arguments.events]
    elif isinstance(arguments, OpenOptions) and arguments.http_credentials:
        texts = [arguments.http_credentials.password]
    return {text.strip() for text in texts if text and len(text) > 1}


def _detail(arguments: Arguments) -> str:
    if steps := getattr(arguments, "steps", None):
        return describe(steps)
    return str(getattr(arguments, "url", None) or "")
