"""A log line and an OpenTelemetry span for each call.

Both carry the tool, the page's handle and the class of the error. Arguments, answers and error
messages stay out, because any of them can hold a password.
"""

import logging
import sys
import time
from types import TracebackType
from typing import Any

from .._wire.version import __version__

log = logging.getLogger("sketerm_async")


class Trace:
    __slots__ = ("_handle", "_span", "_started", "_tool")

    def __init__(self, tool: str, handle: int | None) -> None:
        self._tool, self._handle = tool, handle
        self._span: Any = None

    def __enter__(self) -> None:
        self._started = time.perf_counter()
        # A program that has not imported OpenTelemetry has no tracer, and need not pay for it.
        if trace := sys.modules.get("opentelemetry.trace"):
            attributes: dict[str, Any] = {"mcp.method.name": "tools/call"}
            attributes["gen_ai.tool.name"] = self._tool
            if self._handle is not None:
                attributes["sketerm.page"] = self._handle
            self._span = trace.get_tracer("sketerm_async", __version__).start_span(
                f"tools/call {self._tool}", kind=trace.SpanKind.CLIENT, attributes=attributes
            )

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        failed = isinstance(error, Exception)
        outcome = "ok" if kind is None else kind.__name__ if failed else "cancelled"
        if log.isEnabledFor(logging.DEBUG):
            elapsed = (time.perf_counter() - self._started) * 1000
            page = "" if self._handle is None else f" on page {self._handle}"
            log.debug("%s%s: %s in %.1f ms", self._tool, page, outcome, elapsed)
        if span := self._span:
            span.set_attribute("sketerm.outcome", outcome)
            if failed:
                span.set_attribute("error.type", outcome)
                span.set_status(sys.modules["opentelemetry.trace"].StatusCode.ERROR)
            span.end()
