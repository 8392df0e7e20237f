"""Policies and routes in a browser that we attached to.

No request there may be paused for the whole browser, so they are judged tab by tab. That misses a
prefetch, a beacon that outlives its page, and the first requests and WebSockets of a popup or a
sandboxed `srcdoc` frame. Rules on hosts therefore also need our proxy, which takes a browser on
this machine and an identity of our own.
"""

import functools
from collections.abc import Collection

from ..._platform import sockets
from ..._wire.arguments.opening import ContextOpenArguments, OpenOptions
from ..._wire.errors import RefusedError, SketermError, UnavailableError
from ..._wire.network.kinds import ResourceType
from ..._wire.network.policy import NetworkPolicy
from .. import cdp
from ..chromium.devtools import DevToolsError, Session, Target, rejection
from ..chromium.remote.pages import RemotePages
from ..core.tab import Tab
from ..engine import Engine
from .interception import EVERYTHING, Interceptor

UNTRUSTED_OBSTACLE = "it needs a Chromium that we start ourselves, and not cdp_url"


def limits_hosts(policy: NetworkPolicy) -> bool:
    return not (policy.any_host and policy.allow_private_addresses)


def socket_schemes(policy: NetworkPolicy) -> list[str]:
    """Those by which it allows WebSockets."""
    is_blocked = ResourceType.WEBSOCKET in policy.block_types
    return [each for each in ("ws", "wss") if each in policy.allow_schemes and not is_blocked]


def check_tightening(before: NetworkPolicy, after: NetworkPolicy) -> None:
    """With no proxy, what a sandboxed frame may reach is fixed as its page loads."""
    if not limits_hosts(before) and (
        limits_hosts(after) or socket_schemes(after) != socket_schemes(before)
    ):
        raise RefusedError(
            "in a browser that we attached to, a policy that allows every host cannot limit hosts "
            "or WebSockets later. Open a page with the tighter policy"
        )


async def proxy_user(engine: Engine, arguments: OpenOptions, what: str) -> sockets.User:
    """The user id as which the browser would use a proxy of ours. Raises if this open cannot."""
    pages = await engine.shared_chromium((), ())
    assert isinstance(pages, RemotePages)
    if (user := await pages.chromium.local_user()) is None:
        raise UnavailableError(
            f"{what} cannot be enforced in a browser on another machine or in a container, which "
            "cannot reach our proxy. The only policy that works there is "
            "NetworkPolicy(any_host=True, allow_private_addresses=True), with any budgets "
            "(for `serve mcp`, set SKETERM_SERVER_EGRESS=0)",
            retryable=False,
        )
    is_apart = arguments.ephemeral or arguments.context is not None
    if not (is_apart or isinstance(arguments, ContextOpenArguments)):
        raise UnavailableError(
            f"{what} cannot be enforced in the profile of a browser that we attached to. Give the "
            "page an identity of its own, with ephemeral=True or a context",
            retryable=False,
        )
    return user


class TabInterceptor(Interceptor):
    """It pauses the requests of each target over a second session, which others leave alone."""

    @functools.cached_property
    def _sessions(self) -> dict[str, Session]:
        """By request id, the one on which each waits."""
        return {}

    async def pause(self, tab: Tab, target: Target, types: Collection[str]) -> None:
        def paused(event: cdp.Fetch.RequestPaused) -> None:
            self._sessions[event.request_id] = session
            self._judge(self.workers.users(target.id) or [tab], event)

        session = await self._pages.root.attach(target.id)
        session.on(cdp.Fetch.RequestPaused, paused)
        patterns = [cdp.RequestPattern(resource_type=name) for name in types if name != EVERYTHING]
        try:
            await session.send(cdp.Fetch.Enable(patterns=patterns or [cdp.RequestPattern("*")]))
        except DevToolsError as error:
            raise rejection(error) from None
        except SketermError:
            # It has gone, and its first session is about to hear of that.
            return

    def _answer(self, command: cdp.Fetch.ContinueRequest | cdp.Fetch.FailRequest) -> None:
        if session := self._sessions.pop(command.request_id, None):
            session.post(command)

    def _update(self, before: list[cdp.RequestPattern]) -> None:
        pass
