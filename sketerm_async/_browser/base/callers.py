"""Putting the caller's method in an error, in place of a name from the wire."""

import re
import sys
from types import FrameType

from ..._wire.errors import SketermError

_PACKAGE = __name__.partition(".")[0]
# Frames that stand between two of ours.
_PLUMBING = ("contextlib", "anyio", "functools")
_DEVTOOLS_COMMAND = re.compile(r"[A-Z]\w+\.[a-z]\w+: ")


def name_caller(error: SketermError, tool: str) -> None:
    """Call it while the caller awaits, so that their method is on the stack."""
    message, named = error.message, re.compile(rf"^(internal error in )?{re.escape(tool)}\b")
    if command := _DEVTOOLS_COMMAND.match(message):
        message = f"{tool} failed in Chromium: {message[command.end() :]}"
    if named.match(message):
        error.message = named.sub(lambda found: (found[1] or "") + _method(), message)
        error.args = (error.message,)


def _method() -> str:
    """The outermost public method, such as `Page.evaluate()`. Background work has none."""
    frame: FrameType | None = sys._getframe()  # noqa: SLF001
    found = None
    while frame:
        module, name = frame.f_globals.get("__name__", ""), frame.f_code.co_name
        if module.partition(".")[0] == _PACKAGE:
            owner = type(frame.f_locals.get("self"))
            is_public = owner.__module__.startswith(_PACKAGE) and "._" not in owner.__module__
            if is_public and not name.startswith("_") and hasattr(owner, name):
                found = f"{owner.__name__}.{name}()"
        elif found and not module.startswith(_PLUMBING):
            break
        frame = frame.f_back
    return found or "the call"
