"""The `capabilities` tool."""

import contextlib
import inspect

from .._wire.arguments.base import Arguments
from .._wire.arguments.tabs import CapabilitiesArguments
from .._wire.capabilities import Extension
from .._wire.errors import UnavailableError
from .chromium.devtools import Json
from .chromium.discovery import find_chromium
from .core.registry import EXTENSIONS, REPORTS, TOOLS, advertise, tool
from .engine import Engine

advertise(Extension.OVERLAP)


@tool(CapabilitiesArguments)
async def capabilities(engine: Engine, arguments: Arguments) -> Json:
    """Report what this server can do. Starts no browser."""
    settings = engine.settings
    executable = None
    if not settings.is_attached:
        with contextlib.suppress(UnavailableError):
            kind = settings.chromium if settings.headless else "full"
            executable = str(find_chromium(kind, settings.executable))
    # A load with no browser would lack the cookies and the network of one that we attached to.
    extensions = EXTENSIONS - {Extension.DIRECT} if settings.is_attached else EXTENSIONS
    facts: Json = {
        "mode": "isolated",
        "result_mode": "structured" if settings.structured else "text",
        "headless_gui": False,
        "gui_socket": False,
        "panels": False,
        "panels_store": False,
        "tool_policy": {},
        "session_lifetime": "until standard input ends",
        "stdin_eof_ends_session": True,
        "web": executable is not None or settings.is_attached,
        "web_attached": settings.is_attached,
        "web_helper": executable,
        "web_backend": "headless" if settings.headless else "session",
        "web_gui": False,
        "web_engine_started": bool(engine.processes),
        "web_engine_version": next((each.version for each in engine.processes), None),
        "web_concurrent_tabs": {"available": True, "waiting_tools": sorted(TOOLS), "in_flight": 0},
        "web_extensions": sorted(extensions),
    }
    for report in REPORTS:
        more = report(engine)
        facts |= await more if inspect.isawaitable(more) else more
    return facts
