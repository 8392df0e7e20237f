"""The `capabilities` tool."""

import contextlib

from .._platform import sockets
from .._wire.arguments import content
from .._wire.arguments.tabs import CapabilitiesArguments
from .._wire.capabilities import Capabilities
from .._wire.errors import UnavailableError
from .._wire.page.navigation import Outcome
from .chromium.discovery import find_chromium
from .core.registry import tool
from .egress.refusals import refusals
from .engine import Engine
from .policy import attached
from .policy.routes import untrusted_obstacle
from .tool_modules import TOOL_NAMES

# What the engine offers beyond Sketerm's wire.
EXTENSIONS = frozenset(
    """
    blocking capture_on_demand clipboard console_messages content contexts dialogs direct downloads
    egress_gate hints hooks locators navigation_facts overlap page_identity page_waits person
    pooling profile_options resource route_credentials screenshot_options secret_fields settling
    size_limit storage tab_info viewport_control whole_trees whole_values
    """.split()  # noqa: SIM905
)
_CONSTANT = {
    "mode": "isolated",
    "headless_gui": False,
    "gui_socket": False,
    "panels": False,
    "panels_store": False,
    "tool_policy": {},
    "session_lifetime": "until standard input ends",
    "stdin_eof_ends_session": True,
    "web_capture": True,
    "web_downloads": True,
    "web_emulation": True,
    "web_eval_timeout_exact": True,
    "web_frames": True,
    "web_gui": False,
    "web_input": True,
    "web_max_fps": True,
    "web_nav_result": {
        "available": True,
        "helper_detail": True,
        "outcomes": list(Outcome),
        "wait": ["load", "title", "text", "idle", "selector", "network_idle"],
    },
    "web_network_cursor_exact": True,
    "web_policy_ack": True,
    "web_print_pdf": True,
    "web_print_pdf_css_page": True,
    "web_read": {
        "modes": content.READ_MODES,
        "max_chars": content.PAGE_BYTES,
        "max_chars_limit": content.MAX_PAGE_BYTES,
        "max_items": content.PAGE_ITEMS,
        "max_items_limit": content.MAX_PAGE_ITEMS,
        "link_areas": content.LINK_AREAS,
        "page_read": True,
        "query_live": True,
    },
    "web_route_exit": {
        "available": True,
        "kinds": ["direct", "tor", *(["via"] if sockets.TRANSPORT == "unix" else []), "proxy"],
    },
    "web_routes": "headless",
    "web_stream": True,
    "web_stream_encoded": False,
    "web_stream_popups": False,
    "web_upload": True,
}


@tool(CapabilitiesArguments)
async def capabilities(engine: Engine, arguments: CapabilitiesArguments) -> Capabilities:
    """Report what this server can do. Starts no browser."""
    return Capabilities.from_facts(report(engine, await untrusted_obstacle(engine)))


def first_report(engine: Engine) -> dict[str, object]:
    """Without the slow trial of a namespace. An untrusted page's open makes that, and refuses."""
    return report(engine, attached.UNTRUSTED_OBSTACLE if engine.settings.is_attached else None)


def report(engine: Engine, obstacle: str | None) -> dict[str, object]:
    """`obstacle` is why there can be no untrusted page."""
    settings = engine.settings
    executable = None
    if not settings.is_attached:
        with contextlib.suppress(UnavailableError):
            kind = settings.chromium if settings.headless else "full"
            executable = str(find_chromium(kind, settings.executable))
    # A load with no browser would lack the cookies and the network of one that we attached to.
    extensions = EXTENSIONS - {"direct"} if settings.is_attached else EXTENSIONS
    return {
        **_CONSTANT,
        "result_mode": "structured" if settings.structured else "text",
        "web": executable is not None or settings.is_attached,
        "web_attached": settings.is_attached,
        "web_backend": "headless" if settings.headless else "session",
        "web_concurrent_tabs": {
            "available": True,
            "waiting_tools": sorted(TOOL_NAMES),
            "in_flight": 0,
        },
        "web_default_max_fps": settings.max_fps,
        "web_egress_refusals": engine.service(refusals)["private"],
        "web_engine_started": bool(engine.processes),
        "web_engine_version": next((each.version for each in engine.processes), None),
        "web_extensions": sorted(extensions),
        "web_helper": executable,
        "web_profile_save": not settings.is_attached,
        "web_profiles": not settings.is_attached,
        "web_route_proxy": {
            "available": True,
            "grammar": "proxy:socks5h://HOST:PORT or proxy:http://HOST:PORT",
            "schemes": ["socks5h", "http"],
            "untrusted": not obstacle,
        },
        "web_stream_audio": settings.audio,
        "web_untrusted": not obstacle,
        "web_untrusted_reason": obstacle,
        "web_untrusted_routes": [] if obstacle else ["direct", "tor", "proxy"],
    }
