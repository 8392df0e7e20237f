"""What a server says it can do."""

from collections.abc import Mapping
from typing import Any, Literal, Self

import msgspec

from .codec import parse
from .public import public

Backend = Literal["none", "gui", "session", "headless", "not_yet_determined"]
"""How a server shows its pages, as `Capabilities.web_backend` reports it."""

# The engine sends this notification only to a client that names it in its handshake.
TAB_CLOSED = "notifications/sketerm/tab_closed"
# A client that asks for that gets these too.
TAB_CHANGED = "notifications/sketerm/tab_changed"
FRAME_CHANGED = "notifications/sketerm/frame_changed"
TURN_ENDED = "notifications/sketerm/turn_ended"
# And it finds the report under this key of the handshake's answer, which saves it a call.
FIRST_REPORT = "sketerm/capabilities"


# What the client acts on: being the engine at all, or a key or an extension of the report.
Capability = Literal[
    "engine",
    "direct",
    "egress_gate",
    "web_attached",
    "web_capture",
    "web_locators",
    "web_max_fps",
    "web_print_pdf_css_page",
    "web_stream",
    "web_untrusted",
]


@public
class Capabilities(msgspec.Struct, frozen=True):
    """The features that a server supports, from `Browser.capabilities`.

    A Sketerm reports None for what it cannot know until its first page is open.
    """

    raw: Mapping[str, Any]
    """The server's whole report. The other fields are its most used parts."""
    web: bool = False
    web_backend: Backend = "none"
    web_gui: bool = False
    web_profiles: bool = False
    web_downloads: bool = False
    web_capture: bool = False
    web_upload: bool = False
    web_input: bool = False
    web_frames: bool = False
    web_print_pdf: bool = False
    web_untrusted: bool = False
    web_stream: bool = False
    web_stream_audio: bool | None = None
    web_emulation: bool | None = None
    web_max_fps: bool = False
    web_default_max_fps: int | None = None
    extensions: frozenset[str] = msgspec.field(default=frozenset(), name="web_extensions")
    """The features that the server has beyond Sketerm's own tools."""
    web_policy_ack: bool | None = None
    """Whether opening a page waits until its network policy is in force."""
    web_print_pdf_css_page: bool | None = None
    """Whether a PDF can take its size from the page's `@page` rule."""

    @property
    def web_route_exit(self) -> bool:
        """Whether `Browser.route_exit` works."""
        return self.supports("web_route_exit")

    @property
    def route_exit_kinds(self) -> frozenset[str]:
        """The kinds of route that `Browser.route_exit` supports, such as `"tor"` and `"via"`."""
        return frozenset(self.raw["web_route_exit"].get("kinds", ()) if self.web_route_exit else ())

    @classmethod
    def from_facts(cls, facts: Mapping[str, Any]) -> Self:
        """Parse the result of the `capabilities` tool. A null value gets the field's default."""
        known = {name: value for name, value in facts.items() if value is not None}
        return parse({**known, "raw": facts}, cls)

    @property
    def is_headless(self) -> bool:
        """False if pages open in a window that a person uses."""
        return not self.web_gui and self.web_backend != "gui"

    @property
    def overlapping_tools(self) -> frozenset[str]:
        """The tools that do not block other pages' calls while they wait."""
        tabs = self.raw.get("web_concurrent_tabs") or {}
        return frozenset(tabs.get("waiting_tools", ()) if tabs.get("available") else ())

    def supports(self, name: str) -> bool:
        """Return whether `name`, an extension or a key of `raw`, is known to be available."""
        value = self.raw.get(name)
        available = value.get("available") if isinstance(value, dict) else value
        return available is True or name in self.extensions
