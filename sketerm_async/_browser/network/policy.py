"""What a page may load, and by which route."""

from __future__ import annotations

import base64
from collections.abc import Mapping
from typing import Any, NamedTuple

import sketerm_async

from ..._wire.arguments.tabs import ResourceArguments
from ..._wire.capabilities import Extension
from ..._wire.codec import parse
from ..._wire.errors import ProtocolMismatchError
from ..._wire.network.routes import describe_route
from ..._wire.page.navigation import Navigation
from ..base.navigation import check_url
from ..base.page_base import PageBase
from ..base.page_options import PageOptions
from .page_policy import PagePolicy


class Resource(NamedTuple):
    """A response's bytes. `truncated` says that there were more than were asked for."""

    navigation: Navigation
    body: bytes
    truncated: bool


class PolicyMethods(PageBase):
    """Policy and route."""

    def __init__(self, browser: sketerm_async.Browser, handle: int) -> None:
        super().__init__(browser, handle)
        self._policy = PagePolicy(self)
        self._route = "direct"

    @property
    def policy(self) -> PagePolicy:
        """The page's network policy: what it has used and refused, and a way to tighten it."""
        return self._policy

    @property
    def route(self) -> str:
        """The route that the page's traffic takes. It never includes a login.

        With no `route=` it is what the environment's proxy variables say for the page's URL.
        """
        return self._route

    async def _fetch_resource(
        self, url: str, *, max_bytes: int, timeout: float | None = None
    ) -> Resource:
        """Request `url` as a top-level load of this page, whatever its type, without showing it."""
        self._require(Extension.RESOURCE, "fetching a file by a page's route")
        arguments = ResourceArguments(url=check_url(url), max_bytes=max_bytes)
        facts = (await self._call(arguments, timeout=timeout)).facts
        navigation = parse(facts["resource"], Navigation)
        return Resource(navigation, base64.b64decode(facts["body"]), facts["truncated"])

    async def _opened(self, options: PageOptions, facts: dict[str, Any]) -> None:
        await super()._opened(options, facts)
        policy, route = options.get("policy"), options.get("route")
        untrusted = policy is not None and policy.untrusted
        if route is not None or (untrusted and not self._has(Extension.EGRESS_GATE)):
            wanted = describe_route(route or "direct")
            if facts.get("route", None if wanted.startswith("proxy:") else wanted) != wanted:
                raise ProtocolMismatchError(f"the server did not confirm the route {wanted}")
            self._route = wanted
        if policy is not None and facts.get("policy_active") is not True:
            raise ProtocolMismatchError("the server did not confirm the policy")
        if untrusted:
            echo = facts.get("policy")
            self._policy._untrusted = True
            confirmed = isinstance(echo, dict) and echo.get("untrusted") is True
            if not (confirmed and facts.get("untrusted") is True):
                raise ProtocolMismatchError("the server did not confirm untrusted mode")
            await self._policy.status()

    def _adopt(self, facts: Mapping[str, Any]) -> None:
        super()._adopt(facts)
        self._route = facts.get("route", self._route)
        if "policy_active" in facts or "policy_exhausted" in facts:
            self._policy._adopt(facts)
