"""Named profiles: each runs in a Chromium of its own while it has a tab."""

import asyncio
import contextlib
from pathlib import Path

from ..._wire.arguments.identity import (
    ErasedProfile,
    ProfileResetArguments,
    ProfileResetResult,
    ProfileRow,
    ProfilesArguments,
    ProfileSaveArguments,
    ProfileSaveResult,
    ProfilesResult,
)
from ..._wire.arguments.opening import OpenOptions
from ..._wire.errors import (
    BrowserExitedError,
    ConflictError,
    FailedError,
    InvalidArgsError,
    IOFailedError,
    NotFoundError,
)
from ..._wire.page.profile_names import check_profile_name
from .. import cdp
from ..chromium.devtools import Json
from ..chromium.discovery import data_dir
from ..chromium.process import Chromium
from ..core.identity import Identity, identities_of, persistence
from ..core.registry import tool
from ..core.tabs import tabs_of
from ..egress.egress import Egress
from ..engine import Engine
from .committing import commit_local_storage
from .profile_store import STATE_FILE, ProfileState, ProfileStore
from .storage import get_cookies, set_cookies
from .storage_flush import flush_tabs

FLUSH_SECONDS = 5
_DISK_CHECK_SECONDS = 0.5
_LAST_SAVE_TIMEOUT = 6.0
_LOCK_TRIES, _LOCK_PAUSE = 20, 0.1


def session_cookies(engine: Engine) -> dict[Path, list[Json]]:
    """A session lasts as long as the engine, though its profile's Chromium comes and goes."""
    return {}


async def _lock(folder: Path) -> ProfileStore:
    """Its last user may be just closing, so a conflict counts only after a moment."""
    for _ in range(_LOCK_TRIES):
        with contextlib.suppress(ConflictError):
            return ProfileStore(folder)
        await asyncio.sleep(_LOCK_PAUSE)
    return ProfileStore(folder)


class Profile(Identity):
    def __init__(self, engine: Engine, folder: Path, name: str, egress: Egress | None) -> None:
        super().__init__(engine, folder, "named", egress)
        self.persistence = persistence("named", name, str(folder))
        self.folder = folder
        self.keep_session_cookies: bool | None = None
        self._saved: ProfileState | None = None
        self._saving = asyncio.Lock()
        self._flusher: asyncio.Future[None] | None = None
        self._write_failure: IOFailedError | None = None

    async def start(self) -> None:
        self.store = await _lock(self.folder)
        state = await asyncio.to_thread(self.store.read)
        await asyncio.to_thread(self.store.prepare)
        # Otherwise a page that writes often has its storage committed once a minute, or less.
        egress, flags = self.egress, ["--enable-aggressive-domstorage-flushing"]
        if egress:
            flags += [
                f"--proxy-server={egress.proxy_server}",
                f"--proxy-bypass-list={egress.bypass}",
            ]
            flags += egress.flags
        self.pages = await self.engine.launch(
            user_data_dir=self.store.chromium_dir,
            prefix=egress.prefix if egress else (),
            flags=flags,
        )
        self.origins = set(state.origins)
        session = self.engine.service(session_cookies).get(self.store.folder, [])
        await self.root.send(cdp.Storage.ClearCookies())
        await set_cookies(self, session + state.cookies)
        self._saved = state
        await asyncio.to_thread(self.store.write, state)
        self._flusher = self.tasks.start(self._flush_regularly())

    async def stop(self) -> None:
        try:
            if self._flusher:
                self._flusher.cancel()
                if self.pages.chromium.alive:
                    await self._save_at_last()
            if self._write_failure:
                raise self._write_failure.copy()
        except IOFailedError as error:
            # It may be that no call is waiting to hear of it.
            self.engine.unsaved = error.message
            raise
        finally:
            if hasattr(self, "pages"):
                await self.pages.chromium.close()
            async with self._saving:
                if hasattr(self, "store"):
                    # What is left undone here is done by the next open.
                    with contextlib.suppress(OSError):
                        await asyncio.to_thread(self.store.backup.finish)
                    self.store.release()

    async def save(self) -> None:
        """Write out the cookies and the local storage."""
        await self._save_cookies()
        await flush_tabs(tabs_of(self.engine).of(self))
        await self._save_local_storage()

    async def _save_local_storage(self) -> None:
        """Chromium answers a commit that failed as it does any other."""
        await asyncio.to_thread(self.store.check_writable)
        before = await asyncio.to_thread(self.store.backup.fingerprint)
        await commit_local_storage(self)
        await asyncio.to_thread(self.store.check_writable)
        if await asyncio.to_thread(self.store.backup.fingerprint) == before:
            raise self.store.write_failure("Chromium has stopped writing its local storage")

    async def _save_at_last(self) -> None:
        try:
            async with asyncio.timeout(_LAST_SAVE_TIMEOUT):
                # Also before the waits, which may fail.
                await self._save_cookies()
                await self.pages.all_gone()
                await self._save_local_storage()
                await self._save_cookies()
        except (BrowserExitedError, FailedError, TimeoutError) as error:
            cause = getattr(error, "message", f"no answer in {_LAST_SAVE_TIMEOUT:g} s")
            message = f"the profile at {self.folder} may lack what was stored last ({cause})"
            raise IOFailedError(message) from error

    async def _save_cookies(self) -> None:
        await self.tasks.share(self._write_state())

    async def _write_state(self) -> None:
        async with self._saving:
            assert self._saved is not None
            keep = self.keep_session_cookies
            keep = self._saved.keep_session_cookies if keep is None else keep
            cookies = await get_cookies(self)
            session = [each for each in cookies if each["session"]]
            self.engine.service(session_cookies)[self.store.folder] = session
            kept = [each for each in cookies if keep or not each["session"]]
            state = ProfileState(self._saved.version, keep, kept, sorted(self.origins))
            if state != self._saved:
                await asyncio.to_thread(self.store.write, state)
                self._saved = state

    async def _flush_regularly(self) -> None:
        try:
            while True:
                for _ in range(round(FLUSH_SECONDS / _DISK_CHECK_SECONDS)):
                    await asyncio.sleep(_DISK_CHECK_SECONDS)
                    await asyncio.to_thread(self.store.check_writable)
                await self._save_cookies()
        except IOFailedError as error:
            self._stop_writing(error)

    def _stop_writing(self, error: IOFailedError) -> None:
        """End Chromium before it deletes anything. The tabs stay, so that closing one raises."""
        self._write_failure = error
        for tab in tabs_of(self.engine).of(self):
            self.on_lost.discard(tab.close)
            tab.tasks.cancel(error)
        assert isinstance(self.pages.chromium, Chromium)
        self.pages.chromium.kill()


def _store_dir(engine: Engine) -> Path:
    return ((engine.settings.data_dir or data_dir()) / "profiles").resolve()


def _folder(engine: Engine, name: str | None) -> Path:
    check_profile_name(name or "")
    return _store_dir(engine) / (name or "")


def _existing(engine: Engine, name: str | None) -> Path:
    folder = _folder(engine, name)
    if not (folder / STATE_FILE).exists():
        raise NotFoundError(f"there is no profile named {name!r}")
    return folder


async def _running(engine: Engine, folder: Path) -> Profile | None:
    """The profile's identity, once any that is closing has gone."""
    while (profile := identities_of(engine).get(folder)) and profile.ending:
        await profile.ending.ended()
    return profile if isinstance(profile, Profile) else None


async def folder_for(engine: Engine, arguments: OpenOptions) -> Path:
    if arguments.profile_dir is None:
        return _folder(engine, arguments.profile)
    if not Path(arguments.profile_dir).is_absolute():
        raise InvalidArgsError("profile_dir must be an absolute path")
    return await asyncio.to_thread(Path(arguments.profile_dir).resolve)


async def profile_for(engine: Engine, arguments: OpenOptions, egress: Egress | None) -> Profile:
    folder = await folder_for(engine, arguments)
    profile = await _running(engine, folder)
    if profile is None:
        profile = identities_of(engine)[folder] = Profile(engine, folder, folder.name, egress)
    elif (profile.egress and profile.egress.key) != (egress and egress.key):
        raise ConflictError(
            "the profile is open with another route or proxy; close its pages first"
        )
    if arguments.keep_session_cookies is not None:
        profile.keep_session_cookies = arguments.keep_session_cookies
    return profile


@tool(ProfilesArguments)
async def web_profiles(engine: Engine, arguments: ProfilesArguments) -> ProfilesResult:
    """List the stored profiles."""
    store = _store_dir(engine)
    profiles = []
    for state in sorted(store.glob(f"*/{STATE_FILE}")):
        folder = state.parent
        live = identities_of(engine).get(folder)
        row = ProfileRow(
            name=folder.name,
            context=live.number if live else 0,
            views=len(tabs_of(engine).of(live)) if live else 0,
            last_used_ms=int(state.stat().st_mtime * 1000),
            live=live is not None,
            persistence=persistence("named", folder.name, str(folder)),
        )
        profiles.append(row)
    return ProfilesResult(
        profiles=profiles, store=str(store), default_persistence=persistence("default")
    )


@tool(ProfileSaveArguments)
async def web_profile_save(engine: Engine, arguments: ProfileSaveArguments) -> ProfileSaveResult:
    """Write the cookies and local storage of every open profile to disk now."""
    if arguments.profile is not None:
        _existing(engine, arguments.profile)
    saved = []
    for folder in [key for key in identities_of(engine) if isinstance(key, Path)]:
        if profile := await _running(engine, folder):
            profile.hold()
            try:
                await profile.started()
                await profile.save()
            finally:
                profile.release()
            saved.append(folder.name)
    return ProfileSaveResult(
        engine_running=bool(engine.processes),
        profiles=saved,
        store=str(_store_dir(engine)),
        outlives_instance=True,
        default_persistence=persistence("default"),
    )


@tool(ProfileResetArguments)
async def web_profile_reset(engine: Engine, arguments: ProfileResetArguments) -> ProfileResetResult:
    """Delete a profile that no tab is using."""
    folder = _existing(engine, arguments.profile)
    if await _running(engine, folder):
        raise ConflictError(f"the profile {folder.name!r} has open pages; close them first")
    store = ProfileStore(folder)
    engine.service(session_cookies).pop(folder, None)
    try:
        await asyncio.to_thread(store.erase)
    finally:
        store.release()
    erased = ErasedProfile(profile=folder.name, store=str(folder))
    return ProfileResetResult(profile=folder.name, erased=erased)
