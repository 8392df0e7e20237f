"""The text on Chromium's clipboard. See `clipboard.js`."""

from ..._wire.arguments.content import ClipboardArguments, ClipboardResult
from ..._wire.errors import FailedError, RefusedError
from .. import cdp
from ..core.registry import tool
from ..core.tab import Tab
from ..policy.guard import Guard


@tool(ClipboardArguments, acts=False)
async def web_clipboard(tab: Tab, arguments: ClipboardArguments) -> ClipboardResult:
    """The text on the clipboard."""
    if tab.feature(Guard).untrusted:
        raise RefusedError("the clipboard is not read through an untrusted page")
    # The paste goes to whichever frame has the focus.
    frames = [tab.main]
    while await frames[-1].call("catchPaste"):
        inner = await frames[-1].call_for_frame("activeElement")
        if inner is None:
            break
        frames.append(inner)
    await tab.session.send(cdp.Input.DispatchKeyEvent(type="rawKeyDown", commands=["paste"]))
    texts = [await frame.call("pastedText") for frame in frames]
    if texts[-1] is None:
        raise FailedError("the page kept the clipboard's text from being read")
    return ClipboardResult(text=texts[-1])
