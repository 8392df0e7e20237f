"""The live session's one error class, told apart by the protocol's codes."""

from typing import Any, Literal

from .._wire.errors import SketermError
from .._wire.public import public

Code = Literal[
    "parent_missing",
    "parent_invalid",
    "parent_owner",
    "parent_mode",
    "descriptor_exists",
    "transport_exists",
    "socket_path_too_long",
    "descriptor_missing",
    "descriptor_invalid",
    "descriptor_owner",
    "descriptor_mode",
    "transport_failed",
    "invalid_response",
    "fill_empty",
    "invalid_index",
    "browser_session_failed",
    "browse_error",
    "frame_too_large",
    "malformed_json",
    "multiple_frames",
    "unterminated_frame",
    "invalid_request",
    "unsupported_version",
    "unknown_action",
    "invalid_locator",
    "fill_too_large",
    "auth_failed",
    "session_closing",
    "locator_not_found",
    "locator_ambiguous",
    "tab_not_found",
    "final_tab",
    "no_active_tab",
    "not_ready",
    "screenshot_parent_missing",
    "screenshot_parent_invalid",
    "screenshot_exists",
    "screenshot_invalid",
    "action_timeout",
    "action_failed",
]


@public
class LiveSessionError(SketermError):
    """A `LiveSession` command failed. `code` gives the cause, such as `"locator_not_found"`.

    The message never holds the token or a filled value.
    """

    def __init__(self, code: Code, message: str) -> None:
        super().__init__(message)
        self.code = code

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.code, self.message)
