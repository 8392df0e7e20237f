"""What a page may load, and by which route."""

from __future__ import annotations

import base64
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import sketerm_async

from ..._wire.arguments.tabs import ResourceArguments
from ..._wire.capabilities import Extension
from ..._wire.codec import parse
from ..._wire.errors import InvalidArgsError, ProtocolMismatchError, UnavailableError
from ..._wire.network.blocking import check_skipped_types, check_url_patterns
from ..._wire.network.policy import NetworkPolicy
from ..._wire.network.policy_rules import untrusted_conflict
from ..._wire.network.routes import Proxy, describe_route, parse_route
from ..._wire.page.navigation import Navigation
from ..base.browser_base import BrowserBase
from ..base.navigation import check_url
from ..base.page_base import PageBase
from ..base.page_options import PageOptions
from .page_policy import PagePolicy, policy_argument


class Resource(NamedTuple):
    """A response's bytes. `truncated` says that there were more than were asked for."""

    navigation: Navigation
    body: bytes
    truncated: bool


class PolicyMethods(PageBase):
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
        """The route that the page's traffic takes. It never includes a login."""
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

    @classmethod
    def _prepare_open(
        cls, browser: BrowserBase, options: PageOptions, wire: dict[str, Any]
    ) -> None:
        super()._prepare_open(browser, options, wire)
        if (route := options.get("route")) is not None:
            wire["route"] = describe_route(route)
            if isinstance(route, Proxy) and route.username is not None:
                browser._require(Extension.ROUTE_CREDENTIALS, "a proxy's login")
                wire["route_credentials"] = {"username": route.username, "password": route.password}
        if (policy := options.get("policy")) is not None:
            wire["policy"] = policy_argument(browser, policy)
            if policy.untrusted:
                _prepare_untrusted(browser, policy, options, wire)
        blocking = {
            "skip_resources": check_skipped_types(options.get("skip_resources") or ()),
            "block_urls": check_url_patterns(options.get("block_urls") or ()),
            "filter_lists": _paths(options.get("filter_lists") or ()),
        }
        for name, values in blocking.items():
            if values:
                browser._require(Extension.BLOCKING, f"{name}=")
                wire[name] = values

    async def _opened(self, options: PageOptions, facts: dict[str, Any]) -> None:
        await super()._opened(options, facts)
        policy, route = options.get("policy"), options.get("route")
        untrusted = policy is not None and policy.untrusted
        if route is not None or untrusted:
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


def _prepare_untrusted(
    browser: BrowserBase, policy: NetworkPolicy, options: PageOptions, wire: dict[str, Any]
) -> None:
    shared = options.get("profile") or options.get("profile_dir") or "context" in wire
    ephemeral = not shared and options.get("ephemeral") is not False
    route = parse_route(wire.setdefault("route", "direct"))
    if conflict := untrusted_conflict(policy, route, ephemeral=ephemeral):
        raise InvalidArgsError(conflict)
    if not browser._has("web_untrusted"):
        why = browser._capabilities.raw.get("web_untrusted_reason") or "the server lacks it"
        raise UnavailableError(f"untrusted mode is unavailable: {why}", retryable=False)
    wire["ephemeral"] = True


def _paths(paths: object) -> list[str]:
    if isinstance(paths, str | os.PathLike):
        paths = [paths]
    if not isinstance(paths, list | tuple) or not all(
        isinstance(path, str | os.PathLike) for path in paths
    ):
        raise InvalidArgsError("filter_lists must be a list of paths")
    return [str(Path(path).expanduser().absolute()) for path in paths]
