"""Which names a profile may have."""

import re

from ..._platform import filesystem
from ..errors import InvalidArgsError

_NAME = re.compile(r"[a-z0-9_-]{1,64}")
_RESERVED = ("default", "none")


def check_profile_name(name: str) -> None:
    """Raise `InvalidArgsError` unless `name` can name a profile, and so a directory."""
    if not isinstance(name, str) or not _NAME.fullmatch(name):
        raise InvalidArgsError(
            f"profile name {name!r} must be 1 to 64 lower-case letters, digits, '_' or '-'"
        )
    if name in _RESERVED or filesystem.usable_name(name) != name:
        raise InvalidArgsError(f"profile name {name!r} is reserved; choose another")
