"""Contexts, profiles and what they store."""

from typing import ClassVar

from ..page.cookies import StorageState
from .base import Arguments


class ContextArguments(Arguments, kw_only=True):
    tool: ClassVar[str] = "web_context_close"
    context: int


class ProfileArguments(Arguments, kw_only=True):
    profile: str | None = None


class ProfilesArguments(Arguments, kw_only=True):
    tool: ClassVar[str] = "web_profiles"


class ProfileSaveArguments(ProfileArguments, kw_only=True):
    tool: ClassVar[str] = "web_profile_save"


class ProfileResetArguments(ProfileArguments, kw_only=True):
    tool: ClassVar[str] = "web_profile_reset"


class StorageArguments(Arguments, kw_only=True):
    tool: ClassVar[str] = "web_storage"
    pane: int | None = None
    context: int | None = None
    clear_cookies: bool = False
    add: StorageState | None = None
    read: tuple[str, ...] = ()
