"""Giving each identity its `storage_state` once, whether a tab or a direct load comes first."""

import asyncio
from collections import defaultdict
from collections.abc import Hashable
from weakref import WeakKeyDictionary

import msgspec

from ..._wire.codec import encode
from ..._wire.page.cookies import StorageState
from ..core.identity import Identity, identities_of
from ..engine import Engine
from .storage import import_state


class _Imported:
    def __init__(self) -> None:
        self.digests: set[int] = set()
        self.importing = asyncio.Lock()


class StartingStates:
    """A service."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._whole: WeakKeyDictionary[Identity, _Imported] = WeakKeyDictionary()
        # By an identity's key. A direct load takes only the cookies, and leaves the rest to a tab.
        self._cookies_only: dict[Hashable, set[int]] = defaultdict(set)

    async def give(self, identity: Identity, state: StorageState, *, refill: bool = False) -> None:
        """With `refill`, an identity that has had it gets back what it has lost since."""
        had, digest = self._whole.setdefault(identity, _Imported()), _digest(state)
        async with had.importing:
            if digest not in had.digests:
                if digest in self._cookies_only.get(identity.key, ()):
                    state = msgspec.structs.replace(state, cookies=[])
                await import_state(identity, state)
                had.digests.add(digest)
                self._cookies_only.get(identity.key, set()).discard(digest)
            elif refill:
                await import_state(identity, state, overwrite=False)

    def has_cookies(self, key: Hashable, state: StorageState) -> bool:
        identity = identities_of(self._engine).get(key)
        had = self._whole.get(identity) if identity else None
        return _digest(state) in {*self._cookies_only.get(key, ()), *(had.digests if had else ())}

    def note_cookies(self, key: Hashable, state: StorageState) -> None:
        self._cookies_only[key].add(_digest(state))


def _digest(state: StorageState) -> int:
    return hash(encode(state))
