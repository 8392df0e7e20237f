"""How a policy judges a request, how it may be tightened, and what proves untrusted mode."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import msgspec

from ..errors import RefusedError
from ..urls import DEFAULT_PORTS, split_url
from .hosts import HostEntry, is_private_host
from .kinds import BlockReason, ResourceType
from .policy import (
    COUNTED_BUDGETS,
    MAX_HOSTS,
    SCHEMES,
    WEB_SCHEMES,
    NetworkPolicy,
    with_fields,
)
from .routes import Route

MAX_UNTRUSTED_URL_BYTES = 8192
LATCHING = frozenset(
    {BlockReason.REQUEST_CAP, BlockReason.BYTE_CAP, BlockReason.NAV_CAP, BlockReason.DEADLINE}
)


class Endpoint(NamedTuple):
    """Where a URL leads. `host` is empty if it has none, and `port` is 0 if it is malformed."""

    scheme: str
    host: str
    port: int | None

    @classmethod
    def of(cls, url: str) -> "Endpoint":
        """Split a URL as a browser does."""
        parts = split_url(url)
        if not parts.href:
            return cls(url.partition(":")[0].lower(), "", 0)
        return cls(parts.scheme, parts.host, parts.port)


class Ledger(msgspec.Struct):
    """What a page has used, what it was refused, and the first budget that it spent."""

    requests: int = 0
    bytes: int = 0
    navigations: int = 0
    exhausted: BlockReason | None = None
    denied: Counter[BlockReason] = msgspec.field(default_factory=Counter)

    def record(self, kind: ResourceType, reason: BlockReason | None) -> None:
        """Book a request that `judge` answered with `reason`."""
        if reason is None:
            self.requests += 1
            self.navigations += kind is ResourceType.DOCUMENT
        elif reason is not BlockReason.FILTER_LIST:
            self.denied[reason] += 1
            if reason in LATCHING:
                self.exhausted = self.exhausted or reason


def judge(
    policy: NetworkPolicy,
    ledger: Ledger,
    url: str,
    kind: ResourceType,
    *,
    route: Route,
    elapsed: float = 0,
    redirect_hop: bool = False,
    filter_match: bool = False,
) -> BlockReason | None:
    """Why the request is refused, or None. The order of the steps is part of the contract."""
    scheme, host, port = Endpoint.of(url)
    main = kind is ResourceType.DOCUMENT
    if ledger.exhausted is BlockReason.POLICY_REFUSED:
        return ledger.exhausted
    if policy.untrusted and len(url.encode(errors="replace")) > MAX_UNTRUSTED_URL_BYTES:
        return BlockReason.URL_TOO_LONG
    if policy.untrusted and scheme in ("ws", "wss"):
        return BlockReason.UNTRUSTED_TRANSPORT
    if filter_match and policy.block_ads is not False:
        return BlockReason.FILTER_LIST
    if port == 0:
        return BlockReason.MALFORMED_URL
    if ledger.exhausted:
        return ledger.exhausted
    if policy.deadline and elapsed >= policy.deadline:
        return BlockReason.DEADLINE
    if scheme == "about":
        return None
    if policy.untrusted and scheme in SCHEMES and scheme not in WEB_SCHEMES:
        return BlockReason.UNTRUSTED_TRANSPORT
    if scheme not in policy.allow_schemes:
        return BlockReason.SCHEME
    if host and is_private_host(host) and not may_be_private(policy, host, port, route):
        return BlockReason.PRIVATE_ADDRESS
    if host and not lists_host(policy, Endpoint(scheme, host, port), main=main):
        if redirect_hop:
            return BlockReason.REDIRECT_HOST
        return BlockReason.TOP_HOST if main else BlockReason.SUB_HOST
    if kind in policy.block_types:
        return BlockReason.RESOURCE_TYPE
    if main and policy.max_navigations and ledger.navigations >= policy.max_navigations:
        return BlockReason.NAV_CAP
    if policy.max_requests and ledger.requests >= policy.max_requests:
        return BlockReason.REQUEST_CAP
    if policy.max_bytes and ledger.bytes >= policy.max_bytes:
        return BlockReason.BYTE_CAP
    return None


def allows_private(policy: NetworkPolicy, route: Route) -> bool:
    """Whether any host may be a private one. Behind a proxy it is not our network."""
    return policy.allow_private_addresses or route.kind == "proxy"


def may_be_private(policy: NetworkPolicy, host: str, port: int | None, route: Route) -> bool:
    """Whether this host may be a private one."""
    return allows_private(policy, route) or any(
        HostEntry.parse(text).matches(host, port) for text in policy.allow_private_hosts
    )


def lists_host(policy: NetworkPolicy, endpoint: Endpoint, *, main: bool) -> bool:
    """Whether one of the policy's host entries allows the endpoint."""
    scheme, host, port = endpoint
    any_port = not policy.untrusted or port == DEFAULT_PORTS.get(scheme)
    texts = policy.allow_hosts if main else (*policy.allow_hosts, *policy.allow_subresource_hosts)
    return policy.any_host or any(
        entry.matches(host, port) and (any_port or entry.port)
        for entry in map(HostEntry.parse, texts)
    )


def untrusted_conflict(policy: NetworkPolicy, route: Route, *, ephemeral: bool) -> str | None:
    """What rules out opening an untrusted page this way, if anything does."""
    if not ephemeral:
        return "an untrusted page needs an ephemeral identity, with no profile or context"
    if not route.carries_untrusted:
        return "an untrusted page takes only the routes direct, tor and proxy:"
    if not set(policy.allow_schemes) <= set(WEB_SCHEMES):
        return "an untrusted page takes only the schemes http and https"
    return None


def broker_for(route: str) -> str:
    """The `http_broker` that an untrusted page on this route must attest."""
    return "actual-address-validated" if route == "direct" else "route-proxy-only"


def attests_untrusted(answer: Mapping[str, Any]) -> bool:
    """Whether a `web_policy` answer proves that untrusted mode is enforced."""
    policy, enforced = answer.get("policy"), answer.get("enforced")
    return (
        isinstance(policy, Mapping)
        and isinstance(enforced, Mapping)
        and answer.get("policy_active") is True
        and policy.get("untrusted") is True
        and enforced.get("internet_sockets") == "denied"
        and enforced.get("http_broker") == broker_for(answer.get("route", "direct"))
        and enforced.get("websockets") is False
        and enforced.get("webrtc") is False
    )


class Tightening(NamedTuple):
    """The policy after a patch, and the wire's names of the fields that changed or were kept."""

    policy: NetworkPolicy
    tightened: list[str]
    ignored: list[str]


def tighten(live: NetworkPolicy, patch: Mapping[str, Any]) -> Tightening:
    """Apply the parts of `patch` that allow less. `RefusedError` if it only asks for more."""
    # These decide how the page's browser and gate are built, so they are settled at its opening.
    for name in ("untrusted", "public_only", "allow_private_hosts"):
        if patch.get(name, getattr(live, name)) != getattr(live, name):
            raise RefusedError(f"{name} cannot change on an open page: open another")
    changes: dict[str, Any] = {}
    tightened, ignored = [], []
    for name in _TIGHTENING_ORDER:
        if name not in patch:
            continue
        value, narrower, wider = _narrow(with_fields(live, changes), name, patch[name])
        wire_name = "deadline_ms" if name == "deadline" else name
        if narrower:
            changes[name] = value
            tightened.append(wire_name)
            if name == "allow_hosts":
                changes["any_host"] = False
        if wider:
            ignored.append(wire_name)
    if ignored and not tightened:
        raise RefusedError(
            f"a live policy can only be tightened, and this would loosen {', '.join(ignored)}"
        )
    return Tightening(with_fields(live, changes), tightened, ignored)


_TIGHTENING_ORDER = (
    "block_types",
    "allow_schemes",
    "allow_hosts",
    "allow_subresource_hosts",
    "any_host",
    "allow_private_addresses",
    *COUNTED_BUDGETS,
    "deadline",
    "block_ads",
)


def _narrow(live: NetworkPolicy, name: str, new: Any) -> tuple[Any, bool, bool]:
    """A field's next value, whether that allows less, and whether `new` asked for more."""
    old = getattr(live, name)
    match name:
        case "block_types":
            union = tuple(kind for kind in ResourceType if kind in old or kind in new)
            return union, union != old, False
        case "allow_schemes":
            common = tuple(scheme for scheme in old if scheme in new)
            return common, common != old, common != new
        case "allow_hosts" | "allow_subresource_hosts":
            return (new, True, False) if live.any_host else _narrow_hosts(live, old, new)
        case "allow_private_addresses" | "any_host":
            return new, old and not new, new and not old
        case "block_ads":
            return new, new, not new
    before, after = old or float("inf"), new or float("inf")
    return new, after < before, after > before


def _narrow_hosts(
    live: NetworkPolicy, old: Sequence[str], new: Sequence[str]
) -> tuple[tuple[str, ...], bool, bool]:
    def covers(wide: str, narrow: str) -> bool:
        a, b = HostEntry.parse(wide), HostEntry.parse(narrow)
        if a.port is None and b.port is not None and live.untrusted:
            ports = {DEFAULT_PORTS.get(scheme) for scheme in live.allow_schemes}
            return a.includes(b.host) and ports == {b.port}
        return a.includes(b.host) and a.port in (None, b.port)

    def all_covered(entries: Sequence[str], by: Sequence[str]) -> bool:
        return all(any(covers(wide, entry) for wide in by) for entry in entries)

    pairs = [(a, b) for a in old for b in new if covers(a, b) or covers(b, a)]
    kept = tuple(dict.fromkeys(b if covers(a, b) else a for a, b in pairs))
    if len(kept) > MAX_HOSTS:
        raise RefusedError(f"the narrowed host list would have more than {MAX_HOSTS} entries")
    return kept, not all_covered(old, kept), not all_covered(new, old)
