"""Which module has which tool. It is imported at the first call, as most pages use few of them."""

import functools
import importlib

from .core.registry import TOOLS, Tool

TOOL_MODULES: dict[str, tuple[str, ...]] = {
    "capabilities": ("capabilities",),
    "content.clipboard": ("web_clipboard",),
    "content.inspection": ("web_inspect",),
    "content.matches": ("web_matches",),
    "content.pdf": ("web_print_pdf",),
    "content.read": ("web_content", "web_read"),
    "content.visits": ("web_lend", "web_ping", "web_script_report", "web_visit"),
    "direct.tools": ("web_direct_resource", "web_direct_visit"),
    "downloads.tools": ("web_download",),
    "hooks.dialogs": ("web_dialogs",),
    "hooks.events": ("web_events",),
    "hooks.functions": ("web_expose", "web_expose_answer"),
    "hooks.har_blocks": ("web_har_record", "web_har_replay", "web_har_save"),
    "hooks.hooks": ("web_hook_close", "web_hook_count", "web_hook_read"),
    "hooks.http": ("web_http",),
    "hooks.overrides": ("web_emulate", "web_tap"),
    "hooks.peek": ("web_peek",),
    "hooks.routing": ("web_intercept", "web_intercept_answer"),
    "hooks.scripts": ("web_inject",),
    "hooks.worker_tool": ("web_workers",),
    "identity.contexts": ("web_context_close", "web_context_open"),
    "identity.profiles": ("web_profile_reset", "web_profile_save", "web_profiles"),
    "identity.storage": ("web_storage",),
    "input.acting": (
        "web_act",
        "web_input",
        "web_key",
        "web_media",
        "web_resize",
        "web_scroll",
        "web_upload",
    ),
    "input.dialog_tool": ("web_dialog",),
    "input.files.choosers": ("web_file_chooser",),
    "input.locators": ("web_locator", "web_locator_query", "web_locator_wait", "web_popup"),
    "input.scripting.frames": ("web_element_frames", "web_frame_element", "web_frame_load"),
    "input.scripting.scripts": ("web_script", "web_script_element", "web_script_release"),
    # It adds the wait for a response to `web_wait`.
    "logs.capture_tools": ("web_capture", "web_capture_borrow", "web_capture_set", "web_wait"),
    "logs.console": ("web_console",),
    "logs.network_log": ("web_network",),
    "logs.request_details": ("web_request", "web_requests"),
    "navigation.navigate": ("web_navigate",),
    "navigation.opening": ("web_open",),
    "navigation.resources": ("web_resource",),
    "navigation.settling": ("web_settle",),
    "navigation.tab_tools": ("web_close", "web_tab", "web_tabs"),
    "pictures.screenshots": ("web_screenshot",),
    "policy.routes": ("web_route_exit",),
    "policy.tools": ("web_policy", "web_policy_set"),
    "stream.frame_poll": ("web_frame",),
    "stream.streams": ("web_stream",),
    "tree.evaluate": ("web_eval",),
    "tree.snapshots": ("web_boxes", "web_expand", "web_query", "web_secret", "web_snapshot"),
    "tree.waits": ("web_until", "web_wait"),
    "viewer.jpeg_screencast": ("web_motion",),
    "viewer.tools": ("web_controls", "web_person", "web_person_does", "web_scrollbars"),
}
TOOL_NAMES = frozenset(name for names in TOOL_MODULES.values() for name in names)


@functools.cache
def tool_named(name: str) -> Tool:
    for module, names in TOOL_MODULES.items():
        if name in names:
            importlib.import_module(f".{module}", __package__)
    return TOOLS[name]
