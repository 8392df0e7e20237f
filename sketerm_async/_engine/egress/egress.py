"""The way out to the network that an identity uses: straight out, or through a gate of its own."""

from __future__ import annotations

import asyncio
import contextlib
import functools
import os
import resource
from collections import Counter
from typing import TYPE_CHECKING

from ..._wire.errors import InvalidArgsError, RefusedError, SketermError, UnavailableError
from ..._wire.network.kinds import BlockReason
from ..._wire.network.policy import NetworkPolicy
from ..._wire.network.policy_rules import Endpoint, lists_host, may_be_private, untrusted_conflict
from ..._wire.network.routes import (
    Credentials,
    ProxyAddress,
    Route,
    check_credentials,
    parse_proxy_url,
    parse_route,
)
from . import netns as confinement
from ..core.arguments import Arguments, OpenArguments
from ..chromium.devtools import Json
from ..policy.policies import requested_policy, with_opened_host
from ..core.registry import advertise, tool
from .ssh_bridges import Bridges

if TYPE_CHECKING:
    from .dialling import Dialler
    from ..engine import Engine
    from .proxy import Gate
    from ..core.requests import Request

_OPEN_FILES = 65536
# The gate can hear of a request before the engine has read Chromium's news of it.
_CLOCK_SLACK = 1.0
_GATE_ERRORS = (
    "net::ERR_TUNNEL_CONNECTION_FAILED",
    "net::ERR_EMPTY_RESPONSE",
    "net::ERR_CONNECTION_RESET",
    "net::ERR_HTTP_RESPONSE_CODE_FAILURE",
)


def refusals(engine: Engine) -> Counter[str]:
    """A service: how many requests were refused for a private address, as `"private"`."""
    return Counter()


class Egress:
    """Pages share cookies only if their keys are equal.

    With `prefix` or `flags`, pages of this key get a Chromium of their own. `policy` is the one
    whose rule on addresses the gate holds.
    """

    bypass = "<-loopback>"
    proxy_server: str
    gate: Gate

    def __init__(
        self, engine: Engine, route: Route, login: Credentials | None, policy: NetworkPolicy | None
    ) -> None:
        self.route = str(route)
        self.key = (route, login, policy and frozenset(policy.allow_private_hosts))
        self.confined = bool(policy and policy.untrusted)
        self.prefix = engine.service(confinement.Confinement).prefix if self.confined else ()
        self.flags = confinement.FLAGS if self.confined else ()
        self._engine, self._route, self._login, self._policy = engine, route, login, policy
        self._undo = contextlib.ExitStack()

    async def open(self) -> None:
        """Start the gate. Its identity does this before it starts."""
        from .netns_exec import PORT
        from .proxy import Gate

        _allow_many_sockets()
        counts = self._engine.service(refusals)
        self.gate = Gate(self._dialler(), self._admit, lambda: counts.update(["private"]))
        self._undo.callback(self.gate.close)
        if self.confined:
            inside = self._engine.service(confinement.Confinement)
            host, port = inside.add(self.gate), PORT
            self._undo.callback(inside.remove, host)
        else:
            server = await asyncio.start_server(self.gate.accept, "127.0.0.1", 0, backlog=256)
            self._undo.callback(server.close)
            host, port = server.sockets[0].getsockname()
        self.proxy_server = f"http://{host}:{port}"

    def close(self) -> None:
        self._undo.close()

    def explain(self, request: Request) -> None:
        """Put what the gate knows in a finished request, in place of what Chromium saw of it."""
        _, host, port = Endpoint.of(request.url)
        attempt, response = self.gate.attempts.get((host, port)), request.response
        if attempt is None:
            return
        if response:
            response["remoteIPAddress"] = attempt.address
            response["remotePort"] = port if attempt.address else None
        refused = attempt.reason and response and response["status"] == 403
        recent = attempt.at >= request.started - _CLOCK_SLACK
        if attempt.error and recent and (refused or request.error in _GATE_ERRORS):
            request.error = attempt.error
            request.blocked_reason = request.blocked_reason or attempt.reason

    def _dialler(self) -> Dialler:
        from .dialling import PROXY_DOWN, DialError, Direct, HttpProxy, Socks

        route = self._route
        if route.kind == "direct":
            assert self._policy is not None
            exempt = functools.partial(may_be_private, self._policy, route=route)
            return Direct(exempt, refuse_own=self.confined)
        if route.target.startswith("http://"):
            return HttpProxy(parse_proxy_url(route.target), self._login)

        async def locate() -> ProxyAddress:
            try:
                return await _exit_of(self._engine, route)
            except SketermError:
                raise DialError(PROXY_DOWN) from None

        return Socks(locate, self._login)

    def _admit(self, host: str, port: int) -> BlockReason | None:
        """An untrusted page's hosts are checked here too, in case the browser has been got at."""
        if not self.confined or not self._policy:
            return None
        listed = any(
            lists_host(self._policy, Endpoint(scheme, host, port), main=False)
            for scheme in self._policy.allow_schemes
        )
        return None if listed else BlockReason.SUB_HOST


async def egress_for(engine: Engine, arguments: OpenArguments) -> Egress | None:
    """None for a direct connection."""
    route, login = parse_route(arguments.route), arguments.route_credentials
    policy = requested_policy(engine, arguments)
    if login:
        if route.kind != "proxy":
            raise InvalidArgsError("only a proxy: route takes credentials")
        check_credentials(parse_proxy_url(route.target).scheme, login)
    if policy and policy.untrusted:
        if conflict := untrusted_conflict(policy, route, ephemeral=arguments.ephemeral):
            raise RefusedError(conflict)
        if why := await asyncio.shield(engine.service(confinement.probe)):
            raise UnavailableError(f"untrusted mode is unavailable: {why}", retryable=False)
        policy = with_opened_host(policy, arguments.url)
    if route.kind != "direct":
        if policy and policy.public_only:
            raise InvalidArgsError(
                "public_only needs the direct route: on any other, names are resolved at the far "
                "end, where their addresses cannot be checked"
            )
        await _exit_of(engine, route)
    gated = policy if policy and (policy.untrusted or policy.public_only) else None
    return Egress(engine, route, login, gated) if gated or route.kind != "direct" else None


async def _exit_of(engine: Engine, route: Route) -> ProxyAddress:
    match route.kind:
        case "proxy":
            return parse_proxy_url(route.target)
        case "via":
            return await engine.service(Bridges).address(route.target)
        case "tor":
            address = os.environ.get("SKETERM_TOR_SOCKS", "").strip()
            with contextlib.suppress(InvalidArgsError):
                return parse_proxy_url(f"socks5h://{address}")
            raise UnavailableError(
                "set SKETERM_TOR_SOCKS to the HOST:PORT of Tor's SOCKS port, often 127.0.0.1:9050",
                retryable=False,
            )
    raise UnavailableError("an on: route needs Sketerm's GUI; use via: instead", retryable=False)


@functools.cache
def _allow_many_sockets() -> None:
    """A gate holds two descriptors for each connection, and the usual soft limit is 1,024."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with contextlib.suppress(ValueError, OSError):
        wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _OPEN_FILES)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))


class RouteArguments(Arguments, kw_only=True):
    route: str


@tool("web_route_exit", RouteArguments, timed=False)
async def web_route_exit(engine: Engine, arguments: RouteArguments) -> Json:
    """The proxy by which another program can take a route. Starts no browser."""
    route = parse_route(arguments.route)
    reused = route.kind == "via" and route.target in engine.service(Bridges)
    proxy = None if route.kind == "direct" else (await _exit_of(engine, route)).url
    return {"route": str(route), "kind": route.kind, "proxy": proxy, "reused": reused}


async def _report(engine: Engine) -> Json:
    obstacle = await asyncio.shield(engine.service(confinement.probe))
    return {
        "web_routes": "headless",
        "web_route_proxy": {
            "available": True,
            "grammar": "proxy:socks5h://HOST:PORT or proxy:http://HOST:PORT",
            "schemes": ["socks5h", "http"],
            "untrusted": not obstacle,
        },
        "web_route_exit": {"available": True, "kinds": ["direct", "tor", "via", "proxy"]},
        "web_untrusted": not obstacle,
        "web_untrusted_reason": obstacle,
        "web_untrusted_routes": [] if obstacle else ["direct", "tor", "proxy"],
        "web_egress_refusals": engine.service(refusals)["private"],
    }


advertise("egress_gate", "route_credentials", report=_report)
