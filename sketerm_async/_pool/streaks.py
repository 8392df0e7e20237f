"""The origins whose pages `render="auto"` keeps having to render.

To read such a page without a browser first is work for nothing. So after a streak of them most go
straight to a tab, and ever fewer are still tried, in case another part of the site is plain.
"""

from collections import OrderedDict

STREAK = 10
# Of the pages after a streak, at least one in this many is tried.
_MAX_GAP = 100
_MAX_ORIGINS = 10_000


class Streaks:
    def __init__(self) -> None:
        # For each origin: its pages in a row that were rendered, and how many go untried next.
        self._origins: OrderedDict[str, tuple[int, int]] = OrderedDict()

    def skips(self, origin: str) -> bool:
        """Whether the next page is to go straight to a tab."""
        length, untried = self._origins.get(origin, (0, 0))
        if length < STREAK:
            return False
        gap = min(2 * length, _MAX_GAP)
        self._origins[origin] = length + bool(untried), untried - 1 if untried else gap
        return untried > 0

    def note(self, origin: str, *, is_rendered: bool) -> None:
        length, untried = self._origins.pop(origin, (0, STREAK))
        if is_rendered:
            self._origins[origin] = length + 1, untried
            if len(self._origins) > _MAX_ORIGINS:
                self._origins.popitem(last=False)
