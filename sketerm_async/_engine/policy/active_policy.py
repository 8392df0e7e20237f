"""One policy in force, with its ledger. A page and its popups share one, budgets and all."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable, Iterator

from ..._wire.arguments.network import PolicyResult
from ..._wire.arguments.opening import OpenResult
from ..._wire.network.hosts import HostEntry, is_private_host, join_host_port
from ..._wire.network.kinds import BlockReason, ResourceType
from ..._wire.network.policy import NetworkPolicy, policy_echo
from ..._wire.network.policy_rules import Ledger, allows_private, judge
from ..._wire.network.routes import Route
from ..._wire.urls import DEFAULT_PORTS
from .. import cdp

_SOCKET_SCHEMES = ("ws", "wss")


class ActivePolicy:
    def __init__(self, policy: NetworkPolicy, route: Route, source: str, serial: int) -> None:
        self.policy, self.route, self.source, self.serial = policy, route, source, serial
        self.ledger = Ledger()
        # Called when the answer of `socket_rules` may have changed, or a budget has latched.
        self.watchers: set[Callable[[], object]] = set()
        self._started = time.monotonic()
        self._timer: asyncio.TimerHandle | None = None
        self._set_timer()

    def judge(self, url: str, kind: ResourceType, *, hop: bool = False) -> BlockReason | None:
        elapsed = time.monotonic() - self._started
        return judge(
            self.policy, self.ledger, url, kind, route=self.route, elapsed=elapsed, redirect_hop=hop
        )

    def record(self, kind: ResourceType, reason: BlockReason | None) -> None:
        latched = self.ledger.exhausted
        self.ledger.record(kind, reason)
        if self.ledger.exhausted is not latched or self.ledger.requests == self.policy.max_requests:
            self._changed()

    def received(self, size: int) -> None:
        self.ledger.bytes += size
        if self.policy.max_bytes and self.ledger.bytes >= self.policy.max_bytes:
            self._latch(BlockReason.BYTE_CAP)

    def replace(self, policy: NetworkPolicy, serial: int) -> None:
        """Put a tighter policy in force. Counters, latches and the deadline's start survive."""
        self.policy, self.serial = policy, serial
        self._set_timer()

    def close(self) -> None:
        if self._timer:
            self._timer.cancel()

    def describe(self, result: OpenResult | PolicyResult) -> None:
        result.policy_active, result.policy = True, policy_echo(self.policy)
        result.policy_source, result.policy_serial = self.source, self.serial

    def report_use(self, result: PolicyResult) -> None:
        ledger = self.ledger
        result.requests, result.bytes = ledger.requests, ledger.bytes
        result.navigations, result.denied = ledger.navigations, dict(ledger.denied)
        result.ms_left = max(0, round(self._seconds_left() * 1000))
        result.exhausted = ledger.exhausted is not None
        result.exhausted_reason = ledger.exhausted or BlockReason.NONE

    def socket_rules(self) -> cdp.Network.EmulateNetworkConditionsByRule:
        """WebSockets cannot be intercepted, so all but the allowed ones are put offline."""
        rule = cdp.NetworkConditions.at_full_speed
        allowed = [rule(pattern) for pattern in self._socket_patterns()]
        others = [rule(f"{scheme}://*:*/*", offline=True) for scheme in _SOCKET_SCHEMES]
        return cdp.Network.EmulateNetworkConditionsByRule(allowed + others)

    def _socket_patterns(self) -> Iterator[str]:
        policy, ledger = self.policy, self.ledger
        spent = policy.max_requests and ledger.requests >= policy.max_requests
        if ledger.exhausted or spent or ResourceType.WEBSOCKET in policy.block_types:
            return
        entries = list(self._socket_hosts())
        for scheme in set(_SOCKET_SCHEMES) & set(policy.allow_schemes):
            # No pattern can say "any public host": that takes the proxy.
            if policy.any_host and (policy.public_only or allows_private(policy, self.route)):
                yield f"{scheme}://*:*/*"
            for entry in entries:
                host = join_host_port(str(entry.host), None).replace(":", "\\:")
                port = "" if entry.port == DEFAULT_PORTS[scheme] else f":{entry.port or '*'}"
                yield f"{scheme}://{host}{port}/*"
                if isinstance(entry.host, str):
                    yield f"{scheme}://*.{host}{port}/*"

    def _socket_hosts(self) -> Iterator[HostEntry]:
        policy = self.policy
        exempt = list(map(HostEntry.parse, policy.allow_private_hosts))
        if policy.any_host:
            yield from exempt
        for entry in map(HostEntry.parse, (*policy.allow_hosts, *policy.allow_subresource_hosts)):
            if allows_private(policy, self.route) or not is_private_host(str(entry.host)):
                yield entry
            else:
                yield from filter(None, map(entry.overlap, exempt))

    def _seconds_left(self) -> float:
        deadline = self.policy.deadline
        return self._started + deadline - time.monotonic() if deadline else 0

    def _set_timer(self) -> None:
        self.close()
        if self.policy.deadline:
            loop = asyncio.get_running_loop()
            self._timer = loop.call_later(self._seconds_left(), self._latch, BlockReason.DEADLINE)

    def _latch(self, reason: BlockReason) -> None:
        if not self.ledger.exhausted:
            self.ledger.exhausted = reason
            self._changed()

    def _changed(self) -> None:
        for watcher in list(self.watchers):
            watcher()
