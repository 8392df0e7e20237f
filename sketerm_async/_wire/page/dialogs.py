"""A page's `alert`, `confirm` or `prompt`, and the answer that it got."""

from typing import Literal

import msgspec

from ..public import public


@public
class Dialog(msgspec.Struct, frozen=True, kw_only=True):
    """A JavaScript dialog that a page opened, and its answer. `message` is untrusted page text."""

    type: Literal["alert", "confirm", "prompt", "beforeunload"]
    message: str
    default_text: str = ""
    """A prompt's default answer."""
    accepted: bool | None = None
    """True for OK, False for Cancel, and None while it is open."""
    text: str | None = None
    """The text that was entered in an accepted prompt."""
    number: int = 0
    """The dialog's position among those that the page has opened, from 1."""
    origin: str = ""
    """The origin of the frame that opened the dialog."""

    def __repr__(self) -> str:
        # The answer stays out: a prompt may ask for a password.
        state = {True: "accepted", False: "dismissed", None: "open"}[self.accepted]
        return f"<Dialog {self.type} {self.message!r}, {state}>"
