"""A page's network policy: the public value, and its form on the wire."""

import math
from collections.abc import Mapping, Sequence
from copy import copy as shallow_copy
from typing import Any, Self

import msgspec
from msgspec.structs import asdict, force_setattr

from ..errors import InvalidArgsError
from ..public import public
from .blocking import check_resource_types, string_tuple
from .hosts import HostEntry

MAX_HOSTS = 64
SCHEMES = ("http", "https", "ws", "wss", "file", "data", "blob")
WEB_SCHEMES = ("http", "https")
HOST_LISTS = ("allow_hosts", "allow_subresource_hosts", "allow_private_hosts")
COUNTED_BUDGETS = ("max_requests", "max_bytes", "max_navigations")
# Fields that Sketerm lacks. They are on the wire only when set.
ENGINE_FIELDS = ("any_host", "public_only", "allow_private_hosts")

_FLAGS = ("allow_private_addresses", "untrusted", "any_host", "public_only")
_U32 = 2**32 - 1


@public
class NetworkPolicy(msgspec.Struct, frozen=True, kw_only=True, repr_omit_defaults=True):
    """Limits what a page and its frames, workers and popups may load. Pass it as `policy=`.

    It applies from the first request. An invalid value raises `InvalidArgsError` at once. The
    `max_` fields and `deadline` are budgets for the page's whole life: once one runs out, the page
    loads nothing more and can only be read.

    Attributes:
        allow_hosts: Up to 64 entries, each `host` or `host:port`. A name includes its subdomains.
            The default is the host of the URL that the page is opened with.
        allow_subresource_hosts: Up to 64 more hosts, allowed for all but the page's own document.
        block_types: `ResourceType`s to block on every host.
        block_ads: Whether the page's `filter_lists` apply. None leaves them on.
        allow_schemes: Any of http, https, ws, wss, file, data and blob. The default is http and
            https, so WebSockets are blocked.
        allow_private_addresses: Whether allowed hosts may be loopback, LAN or reserved addresses.
        max_requests: The maximum number of requests. Each redirect hop counts.
        max_bytes: The maximum bytes to receive. The response that exceeds it is delivered whole.
        max_navigations: The maximum number of top-level navigations. Each redirect hop counts.
        deadline: Seconds from the page's opening until it may load nothing more.
        untrusted: Load the page in an isolated browser that cannot open Internet sockets itself.
        any_host: Allow every host, in place of `allow_hosts`.
        public_only: Resolve each host's name, and refuse it unless all its addresses are public.
        allow_private_hosts: Hosts that may have private addresses, as exceptions.
    """

    allow_hosts: Sequence[str] = ()
    allow_subresource_hosts: Sequence[str] = ()
    block_types: Sequence[str] = ()
    block_ads: bool | None = None
    allow_schemes: Sequence[str] = WEB_SCHEMES
    allow_private_addresses: bool = False
    max_requests: int | None = None
    max_bytes: int | None = None
    max_navigations: int | None = None
    deadline: float | None = None
    untrusted: bool = False
    any_host: bool = False
    public_only: bool = False
    allow_private_hosts: Sequence[str] = ()

    def __post_init__(self) -> None:
        for name, value in asdict(self).items():
            force_setattr(self, name, check_field(name, value))
        if self.any_host and self.allow_hosts:
            raise InvalidArgsError("a policy takes any_host or allow_hosts, not both")
        if self.public_only and self.allow_private_addresses:
            raise InvalidArgsError(
                "public_only rules out allow_private_addresses: "
                "name the exceptions in allow_private_hosts"
            )

    @classmethod
    def public_web(cls, **fields: Any) -> Self:
        """Make a policy that allows only hosts with public addresses, as a defence against SSRF.

        It allows WebSockets too. The engine resolves each name itself and connects to the address
        that it checked. It takes the class's fields: `allow_private_hosts` names exceptions, and
        `allow_hosts` narrows it.
        """
        schemes = WEB_SCHEMES if fields.get("untrusted") else (*WEB_SCHEMES, "ws", "wss")
        defaults: dict[str, Any] = {
            "any_host": not fields.get("allow_hosts"),
            "allow_schemes": schemes,
        }
        return cls(public_only=True, **(defaults | fields))


def check_field(name: str, value: Any) -> Any:
    """The value of one of `NetworkPolicy`'s fields in its normal form, or `InvalidArgsError`."""
    if name in HOST_LISTS:
        entries = string_tuple(name, value)
        if len(entries) > MAX_HOSTS:
            raise InvalidArgsError(f"{name} takes {MAX_HOSTS} entries at most, not {len(entries)}")
        for entry in entries:
            HostEntry.parse(entry)
        return tuple(dict.fromkeys(entry.lower() for entry in entries))
    if name == "block_types":
        return check_resource_types(name, value)
    if name == "allow_schemes":
        schemes = string_tuple(name, value)
        if not schemes or not set(schemes) <= set(SCHEMES):
            raise InvalidArgsError(f"allow_schemes must be some of {', '.join(SCHEMES)}")
        return tuple(scheme for scheme in SCHEMES if scheme in schemes)
    if name in _FLAGS or name == "block_ads":
        if isinstance(value, bool) or (value is None and name == "block_ads"):
            return value
        raise InvalidArgsError(f"{name} must be true or false, not {value!r}")
    if name in COUNTED_BUDGETS or name == "deadline":
        kinds = (int, float) if name == "deadline" else (int,)
        # Zero means "no limit" on the wire, the opposite of what a caller who computed it wants.
        if value is None or (type(value) in kinds and 0 < value < math.inf):
            return value
        raise InvalidArgsError(f"{name} must be a number above 0, or None; not {value!r}")
    raise InvalidArgsError(f"a policy has no field {name!r}")


def fields_to_wire(fields: Mapping[str, Any]) -> dict[str, Any]:
    """Checked fields of a policy as the wire spells them."""
    wire: dict[str, Any] = {}
    for name, value in fields.items():
        if name == "deadline":
            wire["deadline_ms"] = max(1, round(value * 1000)) if value else 0
        elif name in COUNTED_BUDGETS:
            wire[name] = value or 0
        elif value is not None:
            wire[name] = [str(item) for item in value] if isinstance(value, tuple) else value
    return wire


def fields_from_wire(wire: Mapping[str, Any]) -> dict[str, Any]:
    """The checked fields that a `policy` object gives. The inverse of `fields_to_wire`."""
    fields = {}
    for name, value in wire.items():
        if name in COUNTED_BUDGETS or name == "deadline_ms":
            if type(value) is not int or value < 0:
                raise InvalidArgsError(f"policy.{name} must be an integer, 0 or more")
            if name == "deadline_ms":
                fields["deadline"] = min(value, _U32) / 1000 or None
            else:
                fields[name] = (value if name == "max_bytes" else min(value, _U32)) or None
        elif name == "deadline":
            raise InvalidArgsError("a policy has no field 'deadline': it is deadline_ms")
        elif value is None or isinstance(value, Mapping):
            raise InvalidArgsError(f"policy.{name} is unknown, or has the wrong type")
        else:
            fields[name] = check_field(name, value)
    return fields


def policy_request(policy: NetworkPolicy) -> dict[str, Any]:
    """The `policy` argument of a call: only what differs from the server's defaults."""
    defaults = asdict(NetworkPolicy())
    return fields_to_wire({k: v for k, v in asdict(policy).items() if v != defaults[k]})


def policy_echo(policy: NetworkPolicy) -> dict[str, Any]:
    """The `policy` of an answer: every field that Sketerm has, and ours where they are set."""
    return fields_to_wire({k: v for k, v in asdict(policy).items() if v or k not in ENGINE_FIELDS})


def policy_from_echo(echo: Mapping[str, Any]) -> NetworkPolicy:
    """The policy that an answer describes. Fields of newer servers are passed over."""
    known = {*NetworkPolicy.__struct_fields__, "deadline_ms"}
    given = {name: value for name, value in echo.items() if name in known}
    # Tightening can leave no scheme at all, which nobody may ask for outright.
    no_schemes = given.get("allow_schemes") == [] and not given.pop("allow_schemes")
    return with_fields(
        NetworkPolicy(**fields_from_wire(given)), {"allow_schemes": ()} if no_schemes else {}
    )


def with_fields(policy: NetworkPolicy, fields: Mapping[str, Any]) -> NetworkPolicy:
    """A copy with other values, which are taken as they are."""
    copy = shallow_copy(policy)
    for name, value in fields.items():
        force_setattr(copy, name, value)
    return copy
