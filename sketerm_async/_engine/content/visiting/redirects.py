"""`follow_only`: ending a load before a redirect that the caller wants to judge first."""

import re
from collections.abc import Callable, Iterable

from ...._wire.page.navigation import Navigation, Outcome, Redirect
from ...core.tab import Tab
from ...navigation.responses import Paused


def may_follow(follow_only: str | None, url: str) -> bool:
    return follow_only is None or re.match(follow_only, url) is not None


def stopped_before(url: str, hops: Iterable[Redirect]) -> Navigation:
    return Navigation(outcome=Outcome.REDIRECT, url=url, redirects=tuple(hops))


class RedirectGuard:
    """Judges the main frame's requests in one visit. `otherwise` gets those that may go on."""

    def __init__(
        self, tab: Tab, follow_only: str | None, otherwise: Callable[[Paused], None] | None
    ) -> None:
        self._tab, self._follow_only = tab, follow_only
        self._otherwise = otherwise or Paused.proceed
        self._first: str | None = None
        self._refused: str | None = None

    def answer(self, request: Paused) -> None:
        self._first = self._first or request.url
        # The caller could not repeat a form that the page sends.
        is_free = request.url == self._first or not self._is_get()
        if is_free or may_follow(self._follow_only, request.url):
            self._otherwise(request)
        else:
            self._refused = request.url
            request.abort()

    def stopped(self, navigation: Navigation) -> Navigation | None:
        """What the load comes to, if it was stopped."""
        if self._refused is None:
            return None
        hops = list(navigation.redirects)
        if navigation.url.partition("#")[0] != self._refused:
            hops.append(Redirect(navigation.url, navigation.status or 200))
        return stopped_before(self._refused, hops)

    def _is_get(self) -> bool:
        load = self._tab.loads.pending
        return not (load and load.request) or load.request.method == "GET"
