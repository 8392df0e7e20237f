"""What the operator sets. No caller can change any of it."""

import dataclasses
from collections.abc import Mapping
from typing import Any, Self

from .._wire.errors import InvalidArgsError
from .._wire.page.fetching import MAX_DOCUMENT_BYTES

_PREFIXES = ("SKETERM_SERVER_", "ONYXWEB_SERVER_")
_SWITCH = {
    **dict.fromkeys(("1", "true", "yes", "on"), True),
    **dict.fromkeys(("0", "false", "no", "off"), False),
}
_MINIMUM = {"max_wait_ms": 0, "max_timeout_ms": 100}
_MAX_DIGITS = 15


@dataclasses.dataclass(frozen=True, kw_only=True)
class Settings:
    max_pages: int = 50
    max_store_bytes: int = 256 * 1024 * 1024
    max_page_bytes: int = 20 * 1024 * 1024
    max_document_bytes: int = MAX_DOCUMENT_BYTES
    max_batch: int = 50
    max_wait_ms: int = 30_000
    max_timeout_ms: int = 60_000
    queue_ms: int = 10_000
    max_queue: int = 256
    drain_ms: int = 60_000
    concurrency: int = 4
    egress: bool = True
    token: str = dataclasses.field(default="", repr=False)

    @classmethod
    def from_environment(cls, environment: Mapping[str, str]) -> Self:
        """Raises `InvalidArgsError`, naming the variable, for a bad value."""
        values: dict[str, Any] = {}
        for field in dataclasses.fields(cls):
            names = [prefix + field.name.upper() for prefix in _PREFIXES]
            if variable := next((name for name in names if name in environment), None):
                # An environment file saved on Windows leaves a carriage return on each value.
                values[field.name] = _parse(field, variable, environment[variable].strip())
        return cls(**values)


def _parse(field: dataclasses.Field[Any], variable: str, text: str) -> object:
    if field.type is str:
        return text
    if field.type is bool:
        if text.lower() not in _SWITCH:
            raise InvalidArgsError(f"{variable} must be one of {', '.join(_SWITCH)}, not {text!r}")
        return _SWITCH[text.lower()]
    minimum = _MINIMUM.get(field.name, 1)
    if not text.isdecimal() or len(text) > _MAX_DIGITS or int(text) < minimum:
        raise InvalidArgsError(
            f"{variable} must be a whole number of at least {minimum}, not {text!r}"
        )
    return int(text)
