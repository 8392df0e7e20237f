"""Where a direct load's cookies are: in the identity that a tab with its options would have.

While that identity's Chromium runs, the cookies are Chromium's. Otherwise they are in the
profile's file, or wait here for the first tab.
"""

import contextlib
import time
from collections.abc import Hashable, Iterable, Iterator
from pathlib import Path

from ..._wire.arguments.opening import OpenOptions
from ..._wire.errors import SketermError
from ..._wire.page.cookies import StorageState
from ..._wire.secrets.headers import CredentialScope, sort_headers
from ..chromium.devtools import Json
from ..core.identity import Identity, default_key, identities_of
from ..engine import Engine
from ..identity.profile_store import ProfileState, ProfileStore
from ..identity.profiles import folder_for, session_cookies
from ..identity.starting_states import StartingStates
from ..identity.storage import set_cookies, to_devtools
from .cookie_handover import copy_of, hand_over, restoring_cookies, waiting_cookies

MAX_COOKIES = 3300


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
            return await copy_of(identity).read(identity)
        if not isinstance(self.key, Path):
            return self._engine.service(waiting_cookies).get(self.key, [])
        with _locked(self.key) as store:
            session = self._engine.service(session_cookies).get(self.key, [])
            return merged(session, store.read().cookies)

    async def add(self, cookies: list[Json]) -> None:
        if self.key is None:
            self.own = merged(self.own, cookies)
        elif identity := await self._running():
            copy_of(identity).drop()
            await set_cookies(identity, cookies)
        elif isinstance(self.key, Path):
            self._add_to_profile(self.key, cookies)
        else:
            waiting = self._engine.service(waiting_cookies)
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
                hand_over(identity)
                if restoring := self._engine.service(restoring_cookies).get(identity):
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
