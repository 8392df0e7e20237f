"""Where a direct load's cookies are: in the identity that a tab with its options would have.

While that identity's Chromium runs, the cookies are Chromium's. Otherwise they are in the
profile's file, or wait here for the first tab.
"""

import contextlib
import time
import weakref
from collections.abc import Awaitable, Hashable, Iterable, Iterator
from pathlib import Path

from ..._wire.arguments.opening import OpenOptions
from ..._wire.errors import SketermError
from ..._wire.page.cookies import StorageState
from ..._wire.secrets.headers import CredentialScope, sort_headers
from .. import cdp
from ..chromium.devtools import Json, Target
from ..content.pooled_tabs import PooledTab
from ..core.identity import Identity, default_key, identities_of
from ..core.tab import Feature, Tab
from ..engine import Engine
from ..identity.profile_store import ProfileState, ProfileStore
from ..identity.profiles import folder_for, session_cookies
from ..identity.starting_states import StartingStates
from ..identity.storage import get_cookies, restore_bytes, set_cookies, to_devtools
from ..tasks import Shared

MAX_COOKIES = 3300
# A service worker can change cookies with no tab.
_COPY_SECONDS = 0.25


def merged(old: Iterable[Json], new: Iterable[Json]) -> list[Json]:
    """`new` laid over `old`, less what has expired, and less the oldest past `MAX_COOKIES`."""
    jar: dict[Hashable, Json] = {}
    for cookie in (*old, *new):
        key = cookie["name"], cookie["domain"], cookie["path"], str(cookie.get("partitionKey"))
        # They are sent in the order that they got their values.
        if key in jar and (jar[key]["value"] != cookie["value"] or has_expired(jar[key])):
            del jar[key]
        jar[key] = cookie
    return [each for each in jar.values() if not has_expired(each)][-MAX_COOKIES:]


def has_expired(cookie: Json) -> bool:
    return not cookie["session"] and cookie["expires"] <= time.time()


def _waiting(engine: Engine) -> dict[Hashable, list[Json]]:
    """A service: the cookies of each default identity that has no Chromium yet."""
    return {}


def _restoring(engine: Engine) -> weakref.WeakKeyDictionary[Identity, Shared[None]]:
    """A service: the giving of their bytes to the waiting cookies that are not UTF-8."""
    return weakref.WeakKeyDictionary()


class DirectCookies(Feature):
    """Gives an identity's first tab the cookies that direct loads have gathered."""

    _copy: "_Copy | None" = None

    def joined(self) -> None:
        _hand_over(self.tab.identity)
        copy = self._copy = _copy_of(self.tab.identity)
        copy.tabs.add(self.tab)
        copy.drop()
        # A load that ends at a file can set cookies, and leaves the tab blank.
        self.tab.requests.on_finish.append(lambda _: copy.drop())

    def attach(self, target: Target) -> Iterator[Awaitable[object]]:
        restoring = self.tab.engine.service(_restoring).get(self.tab.identity)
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


def _copy_of(identity: Identity) -> _Copy:
    copies = identity.engine.service(_copies)
    return copies.get(identity) or copies.setdefault(identity, _Copy())


def _hand_over(identity: Identity) -> None:
    cookies = identity.engine.service(_waiting).pop(identity.key, [])
    for cookie in cookies:
        identity.root.post(cdp.Storage.SetCookies([cookie], identity.context_id))
    if any("bytes" in cookie for cookie in cookies):
        restoring = identity.tasks.share(restore_bytes(identity, cookies))
        identity.engine.service(_restoring)[identity] = restoring


class Jar:
    """`key` is the identity's, and None for an ephemeral one, whose cookies are in `own`."""

    def __init__(self, engine: Engine, key: Hashable, keeps_session: bool | None) -> None:
        self.key = key
        self.own: list[Json] = []
        self._engine = engine
        self._keeps_session = keeps_session

    async def read(self) -> list[Json]:
        if self.key is None:
            return self.own
        if identity := await self._running():
            return await _copy_of(identity).read(identity)
        if not isinstance(self.key, Path):
            return self._engine.service(_waiting).get(self.key, [])
        with _locked(self.key) as store:
            session = self._engine.service(session_cookies).get(self.key, [])
            return merged(session, store.read().cookies)

    async def add(self, cookies: list[Json]) -> None:
        if self.key is None:
            self.own = merged(self.own, cookies)
        elif identity := await self._running():
            _copy_of(identity).drop()
            await set_cookies(identity, cookies)
        elif isinstance(self.key, Path):
            self._add_to_profile(self.key, cookies)
        else:
            waiting = self._engine.service(_waiting)
            waiting[self.key] = merged(waiting.get(self.key, ()), cookies)

    def _add_to_profile(self, folder: Path, cookies: list[Json]) -> None:
        sessions = self._engine.service(session_cookies)
        with _locked(folder) as store:
            state = store.read()
            keep = self._keeps_session
            keep = state.keep_session_cookies if keep is None else keep
            cookies = merged([*sessions.get(folder, ()), *state.cookies], cookies)
            sessions[folder] = [each for each in cookies if each["session"]]
            kept = [each for each in cookies if keep or not each["session"]]
            if (changed := ProfileState(state.version, keep, kept, state.origins)) != state:
                store.write(changed)

    async def _running(self) -> Identity | None:
        while identity := identities_of(self._engine).get(self.key):
            with contextlib.suppress(SketermError):
                await identity.started()
            if not identity.ending:
                _hand_over(identity)
                if restoring := self._engine.service(_restoring).get(identity):
                    await restoring.ended()
                return identity
            await identity.end().ended()
        return None


@contextlib.contextmanager
def _locked(folder: Path) -> Iterator[ProfileStore]:
    """Held across no await, so the profile's own Chromium never finds it taken."""
    store = ProfileStore(folder)
    try:
        yield store
    finally:
        store.release()


async def jar_for(engine: Engine, arguments: OpenOptions, way_out: Hashable) -> Jar:
    key: Hashable = None if arguments.ephemeral else default_key(arguments, way_out)
    if arguments.profile is not None or arguments.profile_dir is not None:
        key = await folder_for(engine, arguments)
    jar = Jar(engine, key, arguments.keep_session_cookies)
    states, of_header = engine.service(StartingStates), None
    if cookie := sort_headers(arguments.headers).cookie:
        scope = CredentialScope([arguments.url or ""], arguments.header_hosts)
        of_header = StorageState(scope.cookies(cookie))
    for state in filter(None, (arguments.storage_state, of_header)):
        if key is None or not states.has_cookies(key, state):
            cookies = map(to_devtools, state.cookies)
            await jar.add([{"session": "expires" not in each, **each} for each in cookies])
            states.note_cookies(key, state)
    return jar
