"""Contexts, profiles and what they store."""

from collections.abc import Sequence
from typing import ClassVar

import msgspec

from ..page.cookies import Cookie, OriginStorage, StorageState
from ..page.passkeys import Passkey
from .base import Arguments, R, Result, always
from .facts import Persistence


class ContextCloseResult(Result, kw_only=True):
    closed: list[int]


class ContextArguments(Arguments[ContextCloseResult], kw_only=True):
    tool: ClassVar[str] = "web_context_close"
    context: int


class ProfileArguments(Arguments[R], kw_only=True):
    profile: str | None = None


class ProfileRow(Result, kw_only=True):
    name: str
    context: int = always(0)
    views: int = always(0)
    last_used_ms: int = always(0)
    live: bool = always(False)
    persistence: Persistence | None = None


class ProfilesResult(Result, kw_only=True):
    profiles: list[ProfileRow]
    store: str | None = None
    contexts_supported: bool = always(True)
    default_persistence: Persistence | None = None


class ProfilesArguments(Arguments[ProfilesResult], kw_only=True):
    tool: ClassVar[str] = "web_profiles"


class ProfileSaveResult(Result, kw_only=True):
    saved: bool = always(True)
    engine_running: bool = always(False)
    profiles: Sequence[str] = always(())
    store: str | None = None
    outlives_instance: bool | None = None
    default_persistence: Persistence | None = None


class ProfileSaveArguments(ProfileArguments[ProfileSaveResult], kw_only=True):
    tool: ClassVar[str] = "web_profile_save"


class ErasedProfile(Result, kw_only=True):
    identity: str = always("named")
    profile: str | None = None
    store: str | None = None
    store_removed: bool = always(True)


class ProfileResetResult(Result, kw_only=True):
    profile: str
    deleted: bool = always(True)
    erased: ErasedProfile | None = None


class ProfileResetArguments(ProfileArguments[ProfileResetResult], kw_only=True):
    tool: ClassVar[str] = "web_profile_reset"


class StorageResult(Result, kw_only=True):
    """Each is there if `read` names it."""

    cookies: list[Cookie] | None = None
    origins: list[OriginStorage] | None = None
    passkeys: tuple[Passkey, ...] = ()


class NewPasskey(msgspec.Struct, frozen=True):
    rp_id: str
    user_handle: bytes


class StorageArguments(Arguments[StorageResult], kw_only=True):
    tool: ClassVar[str] = "web_storage"
    pane: int | None = None
    context: int | None = None
    clear_cookies: bool = False
    # Cookies, the storage of every origin, and passkeys.
    clear_all: bool = False
    add: StorageState | None = None
    new_passkey: NewPasskey | None = None
    remove_passkey: str | None = None
    # Of `cookies`, `origins` and `passkeys`. `indexed_db` and `session_storage` add to `origins`.
    read: tuple[str, ...] = ()
