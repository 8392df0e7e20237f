"""A tab's console, from its frames and workers, and the `web_console` tool."""

import re
from collections import deque
from collections.abc import Callable, Sequence
from typing import Literal

import msgspec

from ..._wire.arguments.network import ConsoleArguments, ConsoleResult, ConsoleRow
from ..._wire.credentials import text_without_credentials, without_credentials
from .. import cdp
from ..chromium.devtools import Session, Target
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

Thrown = Literal["uncaught_exception", "unhandled_rejection"] | None


class Console(Feature):
    def __init__(self, tab: Tab) -> None:
        super().__init__(tab)
        self.messages: deque[ConsoleRow] = deque(maxlen=MAX_MESSAGES)
        self.total = 0
        self.on_message: list[Callable[[ConsoleRow], None]] = []

    @property
    def dropped(self) -> int:
        return self.total - len(self.messages)

    def attach(self, target: Target) -> None:
        session = target.session
        session.on(cdp.Runtime.ConsoleAPICalled, lambda event: self._called(event, session))
        session.on(cdp.Runtime.ExceptionThrown, lambda event: self._thrown(event, session))
        session.on(cdp.Log.EntryAdded, lambda event: self._reported(event.entry, session))
        session.post(cdp.Runtime.Enable())
        session.post(cdp.Log.Enable())

    def _reported(self, entry: cdp.LogEntry, session: Session) -> None:
        """What the browser itself says, such as that a resource failed to load."""
        # A worker's messages also come on its own session.
        if entry.source != "worker":
            where = f" ({without_credentials(entry.url)})" if entry.url else ""
            level = _LEVELS.get(entry.level, "log")
            self._add(session, entry.timestamp, level, entry.text + where, from_browser=True)

    def _called(self, event: cdp.Runtime.ConsoleAPICalled, session: Session) -> None:
        if event.type not in _SILENT:
            level = _LEVELS.get(event.type, "log")
            self._add(session, event.timestamp, level, _format(event.args))

    def _thrown(self, event: cdp.Runtime.ExceptionThrown, session: Session) -> None:
        details = event.exception_details
        text = details.text
        rejected = text.startswith("Uncaught (in promise)")
        if details.exception:
            text = f"Uncaught{' (in promise)' * rejected} {_describe(details.exception)}"
        kind: Thrown = "unhandled_rejection" if rejected else "uncaught_exception"
        self._add(session, event.timestamp, "error", text, kind)

    def _add(
        self,
        session: Session,
        time_ms: float,
        level: str,
        text: str,
        thrown: Thrown = None,
        *,
        from_browser: bool = False,
    ) -> None:
        text = text_without_credentials(text)
        if len(text) > MAX_TEXT:
            text = f"{text[:MAX_TEXT]}... ({len(text) - MAX_TEXT:,} more characters)"
        self.total += 1
        self.messages.append(
            ConsoleRow(
                id=self.total,
                level=level,
                text=text,
                timestamp=time_ms / 1000,
                thrown=thrown,
                from_browser=from_browser,
            )
        )
        for callback in self.on_message:
            callback(self.messages[-1])
        if self.total % 100 == 0:
            # Chromium keeps every logged object alive for a debugger that might ask about it.
            session.post(cdp.Runtime.ReleaseObjectGroup(object_group="console"))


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
    if preview and value.subtype in (None, "array"):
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
    found = [message for message in console.messages if message.id > arguments.since]
    if not arguments.messages:
        found = found[-clamp(arguments.max, 1, 200) :]
    last_id = found[-1].id if found else arguments.since
    result = ConsoleResult(count=len(found), last_id=last_id, dropped=console.dropped)
    if arguments.messages:
        result.messages = found
    elif found:
        result.lines = "".join(f"[{m.id}] {m.level}: {m.text}\n" for m in found)
    return result
