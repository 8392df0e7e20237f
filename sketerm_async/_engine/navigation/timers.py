"""Which of a page's timers may bring text, and so are worth waiting for.

One whose own code writes text always is. Another of the site's own is waited for once: if the text
is then as it was, no later page waits for it.
"""

import os
import re
from collections import OrderedDict

import msgspec

from ..._wire.package_files import text_beside
from ..._wire.urls import split_url
from ..engine import Engine

# The longest wait for a timer that writes text, and for one that may.
WRITING_SECONDS, UNKNOWN_SECONDS = 5.0, 3.0
# By this type of event our world asks the page's for its timers.
EVENT = os.urandom(8).hex()

_MAX_HARMLESS = 10_000
_WRITES = re.compile(
    r"\.(?:textContent|innerText|innerHTML|outerHTML|nodeValue)\s*\+?=(?!=)|document\.write"
    r"|\.(?:append|prepend|insertAdjacent\w+|replaceWith|replaceChildren|text|html)\((?!\s*\))"
)
# These take away what a person saw, or begin the load anew.
_TAKES_AWAY = re.compile(r"\.(?:remove|hide|close|fadeOut|reload|abort)\(\s*\d*\s*\)")


class Timer(msgspec.Struct, frozen=True):
    """As `timers.js` gives it. `place` is the URL, line and column of the call that set it."""

    id: int
    delay: float
    left: float
    repeats: bool
    source: str
    place: str
    cause: int = 0

    @property
    def writes(self) -> bool:
        return bool(_WRITES.search(self.source))


def timers_from(answer: str) -> list[Timer]:
    """The answer comes from the page's own world, which may have spoiled it."""
    try:
        return msgspec.json.decode(answer, type=list[Timer])
    except msgspec.DecodeError:
        return []


def tracking_script(name: str = "timers", *, traces: bool = False) -> str:
    source = text_beside(__file__, f"page_world/{name}.js")
    return f"({source})('{EVENT}', {traces:d})\n//# sourceURL=sketerm-async"


class KnownTimers:
    """A service."""

    def __init__(self, engine: Engine) -> None:
        self._harmless: OrderedDict[int, None] = OrderedDict()

    def is_worth_waiting_for(self, timer: Timer, page_url: str) -> bool:
        if timer.writes:
            return timer.left <= WRITING_SECONDS
        # Analytics and advertisements set many, and bring no text by them.
        site = split_url(page_url).host.removeprefix("www.")
        is_own = f".{split_url(timer.place).host}".endswith(f".{site}")
        is_soon = timer.left <= UNKNOWN_SECONDS and not _TAKES_AWAY.search(timer.source)
        return is_own and is_soon and not self.is_harmless(timer, page_url)

    def is_harmless(self, timer: Timer, page_url: str) -> bool:
        return key_of(timer, page_url) in self._harmless

    def note_harmless(self, timer: Timer, page_url: str) -> None:
        self._harmless[key_of(timer, page_url)] = None
        if len(self._harmless) > _MAX_HARMLESS:
            self._harmless.popitem(last=False)


def key_of(timer: Timer, page_url: str) -> int:
    """The same for that timer on each page of the site."""
    is_inline = timer.place.startswith(page_url.partition("#")[0] + ":")
    place = "" if is_inline else timer.place
    return hash((split_url(page_url).origin, place, timer.source, timer.delay, timer.repeats))
