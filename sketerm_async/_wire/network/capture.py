"""Which exchanges a capture keeps, and which one a wait is for: the values and their wire form."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import msgspec
from msgspec.structs import asdict, force_setattr

from ..errors import InvalidArgsError
from ..public import public
from .blocking import check_resource_types, string_tuple
from .hosts import HostEntry
from .policy import MAX_HOSTS
from .url_regex import to_re2

MIB = 1 << 20
DEFAULT_BODY_BYTES = 16 * MIB
DEFAULT_TOTAL_BYTES = 128 * MIB
MAX_INLINE_BYTES = MIB
MAX_LISTED = 500
#: A `since` past every cursor.
END = 2**32 - 1

CLAUSES = ("types", "hosts", "methods", "mime_prefixes", "url_contains", "url_regex")
CAPS = ("max_body_bytes", "max_total_bytes")

_RANGES = {
    "max_body_bytes": (1, 256 * MIB),
    "max_total_bytes": (1, 1024 * MIB),
    "status": (100, 999),
}
_WORDS = {
    "methods": (re.compile(r"[A-Za-z]{1,16}"), "HTTP methods such as 'POST'"),
    "mime_prefixes": (re.compile(r"[!-+\--:<-~]{1,127}"), "starts of types such as 'text/'"),
}
_MAX_WORDS = 16
_MAX_TEXT_BYTES = 1024


@public
class CaptureFilter(msgspec.Struct, frozen=True, kw_only=True, repr_omit_defaults=True):
    """Selects the responses that a page keeps, with their bodies. Pass it as `capture=`.

    A response must match every field that is given, and any one entry of a list. An invalid value
    raises `InvalidArgsError` at once.

    Attributes:
        types: `ResourceType`s. The default, `"xhr"`, includes `fetch()` and `EventSource`.
        hosts: Up to 64 hosts, with no port. A name includes its subdomains.
        methods: Up to 16 HTTP methods.
        mime_prefixes: Up to 16 prefixes of a content type, such as `"application/json"`.
        url_contains: Text that the URL contains, case-sensitively.
        url_regex: A regular expression to search for in the URL, without groups or `{n}` counts.
        max_body_bytes: Longer bodies are truncated to this size: 16 MiB by default, at most 256
            MiB.
        max_total_bytes: The limit for all stored bodies, those of requests included: 128 MiB by
            default, at most 1 GiB.
    """

    types: Sequence[str] = ("xhr",)
    hosts: Sequence[str] = ()
    methods: Sequence[str] = ()
    mime_prefixes: Sequence[str] = ()
    url_contains: str | None = None
    url_regex: str | None = None
    max_body_bytes: int = DEFAULT_BODY_BYTES
    max_total_bytes: int = DEFAULT_TOTAL_BYTES

    def __post_init__(self) -> None:
        fields = callers_clauses(asdict(self), (*CLAUSES, *CAPS))
        if missing := {"types", *CAPS} - fields.keys():
            raise InvalidArgsError(f"{min(missing)} must not be empty")
        if self.max_body_bytes == DEFAULT_BODY_BYTES:
            fields["max_body_bytes"] = min(DEFAULT_BODY_BYTES, self.max_total_bytes)
        for name, default in zip(self.__struct_fields__, self.__struct_defaults__, strict=True):
            force_setattr(self, name, fields.get(name, default))
        _check_caps(fields)


def filter_request(wanted: CaptureFilter) -> dict[str, Any]:
    """The `capture` argument of an open."""
    return as_json(callers_clauses(asdict(wanted), (*CLAUSES, *CAPS)))


def filter_echo(wire: Mapping[str, Any]) -> dict[str, Any]:
    """A `capture` argument, checked, with every field filled in."""
    unset = {
        name: "" if value is None else value for name, value in asdict(CaptureFilter()).items()
    }
    echo = unset | check_clauses(wire, (*CLAUSES, *CAPS))
    _check_caps(echo)
    return as_json(echo)


def as_json(clauses: Mapping[str, Any]) -> dict[str, Any]:
    return {name: list(v) if isinstance(v, tuple) else v for name, v in clauses.items()}


def check_clauses(wire: Mapping[str, Any], known: Sequence[str]) -> dict[str, Any]:
    """Clauses as a server takes them, in their normal form."""
    if unknown := wire.keys() - known:
        raise InvalidArgsError(f"there is no {min(unknown)!r}; choose from {', '.join(known)}")
    return {name: _check(name, value) for name, value in wire.items()}


def callers_clauses(given: Mapping[str, Any], known: Sequence[str]) -> dict[str, Any]:
    """As `check_clauses`, less what is unset. Refuses what a server takes but never matches."""
    clauses = check_clauses({k: v for k, v in given.items() if v not in (None, (), [])}, known)
    for host in clauses.get("hosts", ()):
        if HostEntry.parse(host).port:
            raise InvalidArgsError(f"hosts takes no port, as in {host!r}: use url_contains")
    to_re2(clauses.get("url_regex", ""), brackets_are_text=False)
    return clauses


def _check(name: str, value: Any) -> Any:
    if name in _RANGES:
        low, high = _RANGES[name]
        if type(value) is not int or not low <= value <= high:
            raise InvalidArgsError(f"{name} must be an integer from {low} to {high:,}")
        return value
    if name in ("url_contains", "url_regex"):
        if (
            not isinstance(value, str)
            or not 0 < len(value.encode(errors="replace")) <= _MAX_TEXT_BYTES
        ):
            raise InvalidArgsError(f"{name} must be a string of 1 to {_MAX_TEXT_BYTES:,} bytes")
        if name == "url_regex":
            to_re2(value)
        return value
    entries = string_tuple(name, value)
    most = _MAX_WORDS if name in _WORDS else MAX_HOSTS
    if not 0 < len(entries) <= most:
        raise InvalidArgsError(f"{name} takes 1 to {most} entries, not {len(entries)}")
    if name == "types":
        return tuple(kind.value for kind in check_resource_types(name, entries))
    for entry in entries:
        if name == "hosts":
            HostEntry.parse(entry)
        elif not _WORDS[name][0].fullmatch(entry):
            raise InvalidArgsError(f"{name} takes {_WORDS[name][1]}, not {entry[:200]!r}")
    return tuple(map(str.upper if name == "methods" else str.lower, entries))


def _check_caps(fields: Mapping[str, Any]) -> None:
    body, total = (fields[name] for name in CAPS)
    if body > total:
        raise InvalidArgsError(f"max_body_bytes ({body:,}) is above max_total_bytes ({total:,})")
