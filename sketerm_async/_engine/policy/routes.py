"""Choosing an open's egress by its route and policy, and reporting the proxy's errors."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from ..._wire.arguments.network import RouteArguments
from ..._wire.arguments.opening import OpenOptions
from ..._wire.errors import InvalidArgsError, RefusedError, UnavailableError
from ..._wire.network.environment import EnvironmentProxies
from ..._wire.network.hosts import HostEntry
from ..._wire.network.policy import NetworkPolicy
from ..._wire.network.policy_rules import Endpoint, untrusted_conflict
from ..._wire.network.routes import RouteExit, check_credentials, parse_proxy_url, parse_route
from ..core.registry import tool
from ..core.requests import Request
from ..engine import Engine
from . import attached
from .policies import requested_policy, with_opened_host

if TYPE_CHECKING:
    from ..egress.egress import Egress

# The proxy can hear of a request before the engine has read Chromium's news of it.
_CLOCK_SLACK = 1.0
_PROXY_ERRORS = (
    "net::ERR_TUNNEL_CONNECTION_FAILED",
    "net::ERR_EMPTY_RESPONSE",
    "net::ERR_CONNECTION_RESET",
    "net::ERR_HTTP_RESPONSE_CODE_FAILURE",
)


async def egress_for(engine: Engine, arguments: OpenOptions) -> Egress | None:
    """None for a direct connection. With no route given, the environment says."""
    route, login = parse_route(arguments.route or ""), arguments.route_credentials
    policy = requested_policy(engine, arguments)
    if login:
        if route.kind != "proxy":
            raise InvalidArgsError("only a proxy: route takes credentials")
        check_credentials(parse_proxy_url(route.target).scheme, login)
    if policy and policy.untrusted:
        if conflict := untrusted_conflict(policy, route, ephemeral=arguments.ephemeral):
            raise RefusedError(conflict)
        if why := await untrusted_obstacle(engine):
            raise UnavailableError(f"untrusted mode is unavailable: {why}", retryable=False)
        policy = with_opened_host(policy, arguments.url)
    if route.kind != "direct" and policy and policy.public_only:
        raise InvalidArgsError(
            "public_only needs the direct route: on any other, names are resolved at the far "
            "end, where their addresses cannot be checked"
        )
    checked = policy if policy and (policy.untrusted or policy.public_only) else None
    is_attached = engine.settings.is_attached
    holds_hosts = bool(is_attached and policy and attached.limits_hosts(policy))
    # A browser that we attached to has proxy settings of its own.
    environment = None if arguments.route or is_attached else _environment_for(policy)
    if route.kind == "direct" and not (holds_hosts or checked or environment):
        return None
    from ..egress.egress import Egress, exit_of

    if route.kind != "direct":
        await exit_of(engine, route)
    egress = Egress(engine, route, login, checked, environment, holds_hosts=holds_hosts)
    if is_attached:
        what = "this policy" if holds_hosts else "a route"
        egress.other_users.append(await attached.proxy_user(engine, arguments, what))
    return egress


async def untrusted_obstacle(engine: Engine) -> str | None:
    if engine.settings.is_attached:
        return attached.UNTRUSTED_OBSTACLE
    from ..egress import netns

    return await engine.service(netns.probe)


def _environment_for(policy: NetworkPolicy | None) -> EnvironmentProxies | None:
    """An untrusted page's route is attested, so it is direct if none of its hosts has a proxy."""
    proxies = EnvironmentProxies.read(os.environ)
    if proxies is None or policy is None or not policy.untrusted or policy.any_host:
        return proxies
    entries = map(HostEntry.parse, (*policy.allow_hosts, *policy.allow_subresource_hosts))
    is_used = any(
        proxies.upstream(str(host), port, secure=scheme == "https")
        for host, port in entries
        for scheme in policy.allow_schemes
    )
    return proxies if is_used else None


def explain(egress: Egress, request: Request) -> None:
    """Put what the proxy knows in a finished request, in place of what Chromium saw of it."""
    _, host, port = Endpoint.of(request.url)
    attempt, response = egress.proxy.attempts.get((host, port)), request.response
    if attempt is None:
        return
    if response:
        response.remote_ip_address = attempt.address
        response.remote_port = port if attempt.address else None
    refused = attempt.reason and response and response.status == 403
    recent = attempt.at >= request.started - _CLOCK_SLACK
    if attempt.error and recent and (refused or request.error in _PROXY_ERRORS):
        request.error = attempt.error
        request.blocked_reason = request.blocked_reason or attempt.reason


@tool(RouteArguments, timed=False)
async def web_route_exit(engine: Engine, arguments: RouteArguments) -> RouteExit:
    """The proxy by which another program can take a route. Starts no browser."""
    from ..egress.egress import exit_of
    from ..egress.ssh_bridges import Bridges

    route = parse_route(arguments.route)
    reused = route.kind == "via" and route.target in engine.service(Bridges)
    proxy = None if route.kind == "direct" else (await exit_of(engine, route)).url
    return RouteExit(route=str(route), kind=route.kind, proxy=proxy, reused=reused)
