"""An identity's egress: the proxy of its own that enforces its route and its rules on addresses."""

from __future__ import annotations

import contextlib
import functools
import os
from collections.abc import Callable
from typing import TYPE_CHECKING

from ..._platform import sockets
from ..._wire.errors import InvalidArgsError, SketermError, UnavailableError
from ..._wire.network.environment import EnvironmentProxies
from ..._wire.network.hosts import is_private_host
from ..._wire.network.kinds import BlockReason, ResourceType
from ..._wire.network.policy import NetworkPolicy
from ..._wire.network.policy_rules import Endpoint, Ledger, judge, lists_host, may_be_private
from ..._wire.network.routes import (
    Credentials,
    ProxyAddress,
    Route,
    parse_proxy_url,
)
from ..chromium import loopback
from ..engine import Engine
from . import netns
from .refusals import refusals
from .ssh_bridges import Bridges

if TYPE_CHECKING:
    from ..http.dialling import Dialler, Link
    from .proxy import EgressProxy


class Egress:
    """Pages share cookies only if their keys are equal.

    With `prefix` or `flags`, pages of this key get a Chromium of their own. `policy` is the one
    whose rule on addresses the proxy holds. `environment` stands in for a route that was not given.
    With `holds_hosts` the proxy lets through only what one of the `policies` lists, and only the
    WebSockets that one of them allows.
    """

    bypass = "<-loopback>"
    proxy_server: str

    def __init__(
        self,
        engine: Engine,
        route: Route,
        login: Credentials | None,
        policy: NetworkPolicy | None,
        environment: EnvironmentProxies | None = None,
        *,
        holds_hosts: bool = False,
    ) -> None:
        self.checks_addresses = policy is not None and route.kind == "direct"
        self._environment = environment
        exempt = policy and frozenset(policy.allow_private_hosts)
        self.key = (route, login, environment, exempt, holds_hosts)
        # For each open page, what gives its policy as it now stands.
        self.policies: set[Callable[[], NetworkPolicy]] = set()
        # Who may use the proxy besides our own user: that of a browser that we attached to.
        self.other_users: list[sockets.User] = []
        self.holds_hosts = holds_hosts
        self.confined = bool(policy and policy.untrusted)
        self.prefix = engine.service(netns.Namespace).prefix if self.confined else ()
        self.flags = netns.FLAGS if self.confined else ()
        self._engine, self._route, self._login, self._policy = engine, route, login, policy
        self._undo = contextlib.ExitStack()

    @functools.cached_property
    def proxy(self) -> EgressProxy:
        from .proxy import EgressProxy

        counts = self._engine.service(refusals)
        return EgressProxy(
            self._dialler(), self._admit, lambda: counts.update(["private"]), self._engine.tasks
        )

    async def dial(self, host: str, port: int, *, tunnel: bool) -> Link:
        """Connect as the proxy would, from this process. It need not be open."""
        return await self.proxy.dial(host, port, tunnel=tunnel)

    async def open(self) -> None:
        """Start the proxy. Its identity does this before it starts."""
        from .netns_exec import PORT

        self._undo.callback(self.proxy.close)
        if self.confined:
            inside = self._engine.service(netns.Namespace)
            host, port = inside.add(self.proxy), PORT
            self._undo.callback(inside.remove, host)
        else:
            server = await loopback.listen(self.proxy.accept, self.other_users)
            self._undo.callback(server.close)
            host, port = server.sockets[0].getsockname()
        self.proxy_server = f"http://{host}:{port}"
        if self.holds_hosts:
            accept = functools.partial(self.proxy.accept_socket, self._allows_socket)
            server = await loopback.listen(accept, self.other_users)
            self._undo.callback(server.close)
            # Chromium sends WebSockets to the entry named `socks`, whatever kind of proxy that is.
            web, port = self.proxy_server, server.sockets[0].getsockname()[1]
            self.proxy_server = f"http={web};https={web};socks=http://{host}:{port}"

    def close(self) -> None:
        self._undo.close()

    def route_to(self, url: str) -> str:
        """The route of a page at `url`. An untrusted one's is direct only if all its hosts are."""
        if (proxies := self._environment) is None:
            return str(self._route)
        scheme, host, port = Endpoint.of(url)
        if host and scheme in ("http", "https") and not self.confined:
            upstream = proxies.upstream(host, port, secure=scheme == "https")
        else:
            upstream = proxies.secure or proxies.plain
        return upstream.route if upstream else "direct"

    def _dialler(self) -> Dialler:
        from ..http.dialling import PROXY_DOWN, ByEnvironment, DialError, Direct, HttpProxy, Socks

        route = self._route
        if route.kind == "direct":
            direct = Direct(
                self._may_be_private, refuse_own=self.confined, tasks=self._engine.tasks
            )
            if self._environment:
                return ByEnvironment(self._environment, direct, checks=self.checks_addresses)
            return direct
        if route.target.startswith("http://"):
            return HttpProxy(parse_proxy_url(route.target), self._login)

        async def locate() -> ProxyAddress:
            try:
                return await exit_of(self._engine, route)
            except SketermError:
                raise DialError(PROXY_DOWN) from None

        return Socks(locate, self._login)

    def _may_be_private(self, host: str, port: int) -> bool:
        return self._policy is None or may_be_private(self._policy, host, port, self._route)

    def _allows_socket(self, url: str) -> bool:
        return any(
            not judge(each(), Ledger(), url, ResourceType.WEBSOCKET, route=self._route, elapsed=0)
            for each in self.policies
        )

    def _admit(self, host: str, port: int) -> BlockReason | None:
        """An untrusted page's hosts are checked here too, in case the browser is compromised."""
        if self.holds_hosts:
            policies = [present() for present in self.policies]
            if is_private_host(host):
                policies = [p for p in policies if may_be_private(p, host, port, self._route)]
        elif self.confined and self._policy:
            policies = [self._policy]
        else:
            return None
        listed = any(
            lists_host(policy, Endpoint(scheme, host, port), main=False)
            for policy in policies
            for scheme in policy.allow_schemes
        )
        return None if listed else BlockReason.SUB_HOST


async def exit_of(engine: Engine, route: Route) -> ProxyAddress:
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
