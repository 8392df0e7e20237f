"""A tab's policy at work. Hosts are judged by their text: the scripted server resolves none."""

from collections.abc import Mapping
from typing import Any

import anyio
import msgspec

from .._wire.errors import InvalidArgsError, RefusedError, UnavailableError
from .._wire.network.hosts import join_host_port
from .._wire.network.kinds import BlockReason, ResourceType
from .._wire.network.policy import NetworkPolicy, fields_from_wire
from .._wire.network.policy_rules import Endpoint, Ledger, judge, untrusted_conflict
from .._wire.network.routes import Route, parse_route
from ._web import Web, normalize


class Guard:
    """A tab shares its guard with its popups."""

    def __init__(self, policy: NetworkPolicy, route: Route, source: str) -> None:
        self.policy = policy
        self.route = route
        self.source = source
        self.serial = 1
        self.ledger = Ledger()
        self._started = anyio.current_time()

    @property
    def elapsed(self) -> float:
        return anyio.current_time() - self._started

    @property
    def exhausted(self) -> BlockReason | None:
        if self.policy.deadline and self.elapsed >= self.policy.deadline:
            self.ledger.exhausted = self.ledger.exhausted or BlockReason.DEADLINE
        return self.ledger.exhausted

    def refusal(self, url: str, kind: ResourceType, *, hop: bool = False) -> BlockReason | None:
        """Judge a request, and book it."""
        ledger, elapsed = self.ledger, self.elapsed
        reason = judge(
            self.policy, ledger, url, kind, route=self.route, elapsed=elapsed, redirect_hop=hop
        )
        ledger.record(kind, reason)
        return reason

    def received(self, size: int) -> None:
        self.ledger.bytes += size
        if self.policy.max_bytes and self.ledger.bytes >= self.policy.max_bytes:
            self.ledger.exhausted = self.ledger.exhausted or BlockReason.BYTE_CAP

    def check_budget(self) -> None:
        if reason := self.exhausted:
            raise RefusedError(
                f"the page's policy has spent a budget ({reason})",
                details={"policy_exhausted_reason": reason},
            )


def usable_route(text: str) -> Route:
    if (route := parse_route(text)).kind == "on":
        raise UnavailableError("a headless server has no on: routes")
    return route


def guard_for(world: Web[Any], arguments: Mapping[str, Any]) -> Guard | None:
    """The guard that the arguments of an open call for."""
    route = usable_route(arguments["route"])
    if "policy" not in arguments:
        default = world.profile_policies.get(arguments.get("profile", ""))
        return Guard(default, route, "profile_default") if default else None
    policy = NetworkPolicy(**fields_from_wire(arguments["policy"]))
    conflict = untrusted_conflict(policy, route, ephemeral=arguments["ephemeral"])
    if policy.untrusted and conflict:
        raise RefusedError(conflict)
    if not (policy.allow_hosts or policy.any_host):
        if not arguments.get("url"):
            raise InvalidArgsError("a policy needs allow_hosts, or a URL to take the host from")
        _, host, port = Endpoint.of(normalize(arguments["url"]))
        entry = join_host_port(host, port) if policy.untrusted else host
        policy = msgspec.structs.replace(policy, allow_hosts=[entry] if host else [])
    return Guard(policy, route, "call")
