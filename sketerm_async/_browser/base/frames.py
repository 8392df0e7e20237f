"""The one `Frame` for each of a page's frames."""

import sketerm_async

from .core import PageCore
from .frame_facts import FrameFacts


def frame_of(page: PageCore, key: str) -> "sketerm_async.Frame":
    """The frame with this name on the wire."""
    facts = page.browser.frames.facts(page.handle, key) if key else page.part(_main_frame)
    facts.face = facts.face or sketerm_async.Frame(page, facts)
    return facts.face


def _main_frame(page: PageCore) -> FrameFacts:
    return FrameFacts("")
