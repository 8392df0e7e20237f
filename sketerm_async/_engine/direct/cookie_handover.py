"""Keeping the cookies of direct loads and those of tabs in step. Every tab imports this."""

import time
import weakref
from collections.abc import Awaitable, Hashable, Iterator

from .. import cdp
from ..chromium.devtools import Json, Target
from ..core.identity import Identity
from ..core.tab import Feature, Tab
from ..engine import Engine
from ..tasks import Shared

# A service worker can change cookies with no tab.
_COPY_SECONDS = 0.25


def waiting_cookies(engine: Engine) -> dict[Hashable, list[Json]]:
    """A service: the cookies of each default identity that has no Chromium yet."""
    return {}


def restoring_cookies(engine: Engine) -> weakref.WeakKeyDictionary[Identity, Shared[None]]:
    """A service: the giving of their bytes to the waiting cookies that are not UTF-8."""
    return weakref.WeakKeyDictionary()


class DirectCookies(Feature):
    """Gives an identity's first tab the cookies that direct loads have gathered."""

    _copy: "_Copy | None" = None

    def joined(self) -> None:
        hand_over(self.tab.identity)
        copy = self._copy = copy_of(self.tab.identity)
        copy.tabs.add(self.tab)
        copy.drop()
        # A load that ends at a file can set cookies, and leaves the tab blank.
        self.tab.requests.on_finish.append(lambda _: copy.drop())

    def attach(self, target: Target) -> Iterator[Awaitable[object]]:
        restoring = self.tab.engine.service(restoring_cookies).get(self.tab.identity)
        if restoring and not restoring.is_done:
            yield restoring.ended()

    def close(self) -> None:
        if self._copy:
            self._copy.tabs.discard(self.tab)
            self._copy.drop()


class _Copy:
    """Chromium's cookies as they were a moment ago. To ask for each load would slow a crawl.

    It serves only while nothing else can change them: each tab is a pool's, and idle.
    """

    def __init__(self) -> None:
        self.tabs: set[Tab] = set()
        self._cookies: list[Json] = []
        self._until, self._version = 0.0, 0

    def drop(self) -> None:
        self._until, self._version = 0.0, self._version + 1

    async def read(self, identity: Identity) -> list[Json]:
        from ..content.pooled_tabs import PooledTab
        from ..identity.storage import get_cookies

        if not all(tab.feature(PooledTab).is_idle for tab in self.tabs):
            self.drop()
            return await get_cookies(identity)
        if (now := time.monotonic()) < self._until:
            return self._cookies
        version, cookies = self._version, await get_cookies(identity)
        if version == self._version:
            self._cookies, self._until = cookies, now + _COPY_SECONDS
        return cookies


def _copies(engine: Engine) -> weakref.WeakKeyDictionary[Identity, _Copy]:
    """A service."""
    return weakref.WeakKeyDictionary()


def copy_of(identity: Identity) -> _Copy:
    copies = identity.engine.service(_copies)
    return copies.get(identity) or copies.setdefault(identity, _Copy())


def hand_over(identity: Identity) -> None:
    cookies = identity.engine.service(waiting_cookies).pop(identity.key, [])
    for cookie in cookies:
        identity.root.post(cdp.Storage.SetCookies([cookie], identity.context_id))
    if any("bytes" in cookie for cookie in cookies):
        from ..identity.storage import restore_bytes

        restoring = identity.tasks.share(restore_bytes(identity, cookies))
        identity.engine.service(restoring_cookies)[identity] = restoring
