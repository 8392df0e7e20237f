"""Which policy an open gets: its own, its profile's default, or none."""

from __future__ import annotations

import msgspec

from ..._wire.arguments.opening import OpenOptions
from ..._wire.errors import InvalidArgsError
from ..._wire.network.hosts import join_host_port
from ..._wire.network.policy import NetworkPolicy, fields_from_wire
from ..._wire.network.policy_rules import Endpoint
from ..._wire.urls import normalize_url
from ..engine import Engine


def profile_defaults(engine: Engine) -> dict[str, NetworkPolicy]:
    """A service: the default policy of each profile, by name."""
    return {}


def requested_policy(engine: Engine, arguments: OpenOptions) -> NetworkPolicy | None:
    if arguments.policy is not None:
        return NetworkPolicy(**fields_from_wire(arguments.policy))
    return engine.service(profile_defaults).get(arguments.profile or "")


def endpoint_of(url: str) -> Endpoint:
    """Where a caller's URL leads, read as Chromium will read it."""
    if not (normal := normalize_url(url)):
        raise InvalidArgsError("that is not a URL; it needs a scheme such as https://")
    return Endpoint.of(normal)


def with_opened_host(policy: NetworkPolicy, url: str | None) -> NetworkPolicy:
    """A policy that lists no host allows the one that its page is opened at."""
    if policy.allow_hosts or policy.any_host:
        return policy
    if url is None:
        raise InvalidArgsError("a policy needs allow_hosts, or a URL to take the host from")
    _, host, port = endpoint_of(url)
    hosts = [join_host_port(host, port) if policy.untrusted else host] if host else []
    return msgspec.structs.replace(policy, allow_hosts=hosts)
