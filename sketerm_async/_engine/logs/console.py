"""A tab's console, from its frames and workers, and the `web_console` tool."""

import re
from collections import deque
from collections.abc import Callable, Sequence

import msgspec

from ..._wire.arguments.network import ConsoleArguments, ConsoleResult, ConsoleRow
from ..._wire.credentials import text_without_credentials, without_credentials
from .. import cdp
from ..chromium.devtools import Target
from ..core.registry import tool
from ..core.tab import Feature, Tab
from ..core.text_search import clamp

MAX_MESSAGES = 1000
MAX_TEXT = 10_000

_LEVELS = {
    "debug": "debug",
    "verbose": "debug",
    "warning": "warn",
    "error": "error",
    "assert": "error",
}
_SILENT = frozenset({"clear", "endGroup", "profile", "profileEnd"})
_SPECIFIER = re.compile(r"%[sdifoOc%]")
_METHODS = {"warning": "warn", "startGroup": "group", "startGroupCollapsed": "groupCollapsed"}
# Listing the members of one of these says less than its name does.
_GLOBAL = re.compile(r"Window|\w+GlobalScope")


class Console(Feature):
    def __init__(self, tab: Tab) -> None:
        super().__init__(tab)
        self.messages: deque[ConsoleRow] = deque(maxlen=MAX_MESSAGES)
        self.total = 0
        self.on_message: list[Callable[[ConsoleRow, Target], None]] = []
        # How many messages came before the present document.
        self.before_document = 0

    @property
    def dropped(self) -> int:
        return self.total - len(self.messages)

    def attach(self, target: Target) -> None:
        session = target.session
        session.on(cdp.Runtime.ConsoleAPICalled, lambda event: self._called(event, target))
        session.on(cdp.Runtime.ExceptionThrown, lambda event: self._thrown(event, target))
        session.on(cdp.Log.EntryAdded, lambda event: self._reported(event.entry, target))
        session.on(cdp.Page.FrameNavigated, self._navigated)
        session.post(cdp.Runtime.Enable())
        session.post(cdp.Log.Enable())

    def _navigated(self, event: cdp.Page.FrameNavigated) -> None:
        if event.frame.id == self.tab.main.id:
            self.before_document = self.total

    def _reported(self, entry: cdp.LogEntry, target: Target) -> None:
        """What the browser itself says, such as that a resource failed to load."""
        # A worker's messages also come on its own session.
        if entry.source != "worker":
            url = without_credentials(entry.url)
            text = entry.text + f" ({url})" * bool(url)
            row = self._row(entry.timestamp, _LEVELS.get(entry.level, "log"), text)
            row.from_browser, row.url = True, _shown(url) or None
            self._add(row, target)

    def _called(self, event: cdp.Runtime.ConsoleAPICalled, target: Target) -> None:
        if event.type not in _SILENT:
            row = self._row(event.timestamp, _LEVELS.get(event.type, "log"), _format(event.args))
            row.method = _METHODS.get(event.type, event.type)
            if event.stack_trace and event.stack_trace.call_frames:
                _place(row, event.stack_trace.call_frames[0])
            self._add(row, target)

    def _thrown(self, event: cdp.Runtime.ExceptionThrown, target: Target) -> None:
        details, thrown = event.exception_details, event.exception_details.exception
        rejected = details.text.startswith("Uncaught (in promise)")
        text = (
            f"Uncaught{' (in promise)' * rejected} {_describe(thrown)}" if thrown else details.text
        )
        row = self._row(event.timestamp, "error", text)
        row.thrown = "unhandled_rejection" if rejected else "uncaught_exception"
        row.error_message = _shown(_describe(thrown) if thrown else details.text)
        if thrown and thrown.subtype == "error":
            row.stack = row.error_message
            name, _, row.error_message = row.stack.partition("\n    at ")[0].partition(": ")
            # A script may have renamed the error since its stack was written.
            own = thrown.preview.properties if thrown.preview else ()
            row.error_name = _shown(next((p.value for p in own if p.name == "name"), name))
        _place(row, details)
        self._add(row, target)

    def _row(self, time_ms: float, level: str, text: str) -> ConsoleRow:
        return ConsoleRow(
            id=self.total + 1, level=level, text=_shown(text), timestamp=time_ms / 1000, thrown=None
        )

    def _add(self, row: ConsoleRow, target: Target) -> None:
        self.total += 1
        self.messages.append(row)
        for callback in self.on_message:
            callback(row, target)
        if self.total % 100 == 0:
            # Chromium keeps every logged object alive for a debugger that might ask about it.
            target.session.post(cdp.Runtime.ReleaseObjectGroup(object_group="console"))


def _shown(text: str) -> str:
    text = text_without_credentials(text)
    if len(text) > MAX_TEXT:
        return f"{text[:MAX_TEXT]}... ({len(text) - MAX_TEXT:,} more characters)"
    return text


def _place(row: ConsoleRow, place: cdp.CallFrame | cdp.ExceptionDetails) -> None:
    row.url = _shown(place.url) or None
    row.line, row.column = place.line_number + 1, place.column_number + 1


def _format(values: Sequence[cdp.RemoteObject]) -> str:
    """The arguments of a console call, with its `%s` and the like filled in."""
    texts = deque(map(_describe, values))

    def fill(specifier: re.Match[str]) -> str:
        if specifier[0] == "%%":
            return "%"
        text = texts.popleft() if texts else specifier[0]
        return "" if specifier[0] == "%c" else text

    if len(values) > 1 and values[0].type == "string":
        texts.appendleft(_SPECIFIER.sub(fill, texts.popleft()))
    return " ".join(texts)


def _describe(value: cdp.RemoteObject) -> str:
    if value.type == "string":
        return str(value.value)
    preview = value.preview
    if (
        preview
        and value.subtype in (None, "array")
        and not _GLOBAL.fullmatch(value.description or "")
    ):
        is_array = value.subtype is not None
        items = [
            ("" if is_array else f"{item.name}: ")
            + (repr(item.value) if item.type == "string" else item.value or "...")
            for item in preview.properties
        ]
        inner = ", ".join(items + ["..."] * preview.overflow)
        return f"[{inner}]" if is_array else f"{{{inner}}}"
    if value.description is not None:
        return value.description
    return "undefined" if value.type == "undefined" else msgspec.json.encode(value.value).decode()


@tool(ConsoleArguments, ordered=False, acts=False)
async def web_console(tab: Tab, arguments: ConsoleArguments) -> ConsoleResult:
    """The newest console lines after `since`. With `messages`, all that are held, as objects."""
    console = tab.feature(Console)
    since = max(arguments.since, console.before_document if arguments.this_document else 0)
    found = [message for message in console.messages if message.id > since]
    if not arguments.messages:
        found = found[-clamp(arguments.max, 1, 200) :]
    last_id = found[-1].id if found else since
    result = ConsoleResult(count=len(found), last_id=last_id, dropped=console.dropped)
    result.since = since if arguments.this_document else None
    if arguments.messages:
        result.messages = found
    elif found:
        result.lines = "".join(f"[{m.id}] {m.level}: {m.text}\n" for m in found)
    return result
