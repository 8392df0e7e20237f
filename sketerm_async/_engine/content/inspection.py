"""The `web_inspect` tool: a short review of the page's structure and of its errors."""

import re
import time

from ..._wire.arguments.content import InspectArguments, InspectResult, ScreenshotArguments
from ..._wire.errors import UnavailableError
from ..core.registry import tool
from ..core.tab import Tab
from ..logs.console import Console
from ..pictures.screenshots import web_screenshot
from .documents import from_document

MAX_ERRORS = 32
_SENSITIVE = re.compile(r"password|passwd|token|secret|cookie|authorization|bearer|api.?key", re.I)
_PRIVATE_IN_URL = re.compile(r"(\w://)(?:[^/\s]*@)?([^?#\s]*)(?:[?#][^\s)]*)?")


def _redacted(text: str) -> str:
    text = _PRIVATE_IN_URL.sub(r"\1\2", text)
    return "[sensitive text redacted]" if _SENSITIVE.search(text) else text


@tool(InspectArguments, acts=False)
async def web_inspect(tab: Tab, arguments: InspectArguments) -> InspectResult:
    """Review focus, landmarks, controls, layout faults and errors. Fit to paste into a report."""
    for name in ("id", "ready_selector", "url_contains", "out_dir"):
        if getattr(arguments, name) is not None:
            raise UnavailableError(f"this engine's web_inspect takes no {name}", retryable=False)
    report = await from_document(tab, lambda: tab.main.call("inspect", arguments.selector))
    for element in report["elements"]:
        element["name"] = _redacted(element["name"])
    console = tab.feature(Console)
    errors = [message for message in console.messages if message.level == "error"]
    thrown = [
        {"id": m.id, "kind": m.thrown, "message": _redacted(m.text)} for m in errors if m.thrown
    ]
    logged = [{"id": m.id, "message": _redacted(m.text)} for m in errors if not m.thrown]
    report["page_errors"] = thrown[-MAX_ERRORS:]
    report["errors_dropped"] = len(thrown[:-MAX_ERRORS])
    report["error_cursor"] = console.total
    result = InspectResult(
        captured_at_ms=int(time.time() * 1000),
        inspection=report,
        console_errors=logged[-MAX_ERRORS:],
        console_omitted=len(logged[:-MAX_ERRORS]),
        console_dropped=console.dropped,
        console_cursor=console.total,
    )
    if arguments.screenshot:
        result.images = (await web_screenshot(tab, ScreenshotArguments())).images
    return result
