"""What the server says it is: a Sketerm with `public_web()` and locators, or the engine."""

from typing import Any

from ._web import IDLE_CLOSE_SECS

_FLAGS = (
    "web",
    "web_engine_started",
    "web_profiles",
    "web_profile_save",
    "web_downloads",
    "web_capture",
    "web_upload",
    "web_input",
    "web_frames",
    "web_print_pdf",
    "web_print_pdf_css_page",
    "web_untrusted",
    "web_policy_ack",
    "web_emulation",
    "web_network_cursor_exact",
    "web_eval_timeout_exact",
    "web_stream",
    "web_max_fps",
    # Not Sketerm's: see `_tools/locators.py`.
    "web_locators",
)


def default_capabilities(*, concurrent: bool, as_engine: bool) -> dict[str, Any]:
    waiting = ["web_open", "web_navigate", "web_wait", "web_eval"] if concurrent else []
    return {
        **dict.fromkeys(_FLAGS, True),
        **dict.fromkeys(("headless_gui", "gui_socket", "panels", "panels_store", "web_gui"), False),
        "mode": "isolated",
        "result_mode": "structured",
        "session_lifetime": "connection",
        "tool_policy": {},
        "web_backend": "headless",
        "web_extensions": ["egress_gate", *["overlap"] * as_engine],
        "web_routes": "headless",
        "web_default_max_fps": 60,
        "web_concurrent_tabs": {"available": concurrent, "waiting_tools": waiting, "in_flight": 0},
        "web_route_proxy": {
            "available": True,
            "grammar": "proxy:socks5h://HOST:PORT, proxy:http://HOST:PORT",
            "schemes": ["socks5h", "http"],
            "untrusted": True,
        },
        "web_route_exit": {"available": True, "kinds": ["direct", "tor", "via", "proxy"]},
        "web_tab_rules": {
            **dict.fromkeys(("target_required", "labels", "echo"), True),
            "ids": "random",
            "idle_close_secs": IDLE_CLOSE_SECS,
            "idle_close_watch_aware": False,
            "browser_identity_locked": False,
        },
    }
