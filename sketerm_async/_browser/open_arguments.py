"""From a page's checked options to the arguments of `web_open`, with the rules between them."""

from typing import Any, TypeVar

from .._wire.arguments.opening import OpenArguments
from .._wire.capabilities import Extension
from .._wire.errors import InvalidArgsError, UnavailableError
from .._wire.network.policy import NetworkPolicy
from .._wire.network.policy_rules import untrusted_conflict
from .._wire.network.routes import parse_route
from .._wire.page.surroundings import find_device
from .base.browser_base import BrowserBase
from .base.navigation import load_wait
from .base.page_options import PAGE_OPTIONS, PageOptions
from .network.page_policy import require_policy_fields

A = TypeVar("A", bound=OpenArguments)

_IDENTITIES = ("profile", "profile_dir", "ephemeral", "context")


def with_options(arguments: A, options: PageOptions, browser: BrowserBase) -> A:
    """Fill in `arguments`. Raises if the server cannot do what an option asks."""
    if "device" in options:
        options = _of_device(options["device"]) | options
    for name, value in options.items():
        rule = PAGE_OPTIONS.rules[name]
        if not rule.send or value == rule.unsent:
            continue
        plain = bool(value) if rule.kinds == (bool,) else value
        fields: dict[str, Any] = {name: plain} if rule.send is True else rule.send(value)
        for field, sent in fields.items():
            if rule.needs and sent != getattr(arguments, field):
                browser._require(rule.needs, f"{name}=")
            setattr(arguments, field, sent)
    arguments.wait_until, arguments.wait = load_wait(
        browser, options.get("wait_until"), options.get("timeout")
    )
    _check_identity(arguments)
    if arguments.permissions or arguments.http_credentials:
        # Both hold for a whole identity, and must not reach the browser's other pages.
        arguments.ephemeral |= not any(getattr(arguments, name) for name in _IDENTITIES)
    if arguments.route_credentials:
        browser._require(Extension.ROUTE_CREDENTIALS, "a proxy's login")
    if policy := options.get("policy"):
        require_policy_fields(browser, arguments.policy or {})
        if policy.untrusted:
            _make_untrusted(arguments, policy, options, browser)
    return arguments


def _of_device(name: object) -> PageOptions:
    viewport, scale, user_agent = find_device(name)
    return PageOptions(
        viewport=viewport,
        device_scale_factor=scale,
        user_agent=user_agent,
        is_mobile=True,
        has_touch=True,
    )


def _check_identity(arguments: OpenArguments) -> None:
    chosen = [name for name in _IDENTITIES if getattr(arguments, name)]
    if len(chosen) > 1:
        raise InvalidArgsError(f"a page has one identity, not both {' and '.join(chosen[:2])}")
    if arguments.keep_session_cookies is not None and not (
        arguments.profile or arguments.profile_dir
    ):
        raise InvalidArgsError("keep_session_cookies needs a profile")


def _make_untrusted(
    arguments: OpenArguments, policy: NetworkPolicy, options: PageOptions, browser: BrowserBase
) -> None:
    shared = arguments.profile or arguments.profile_dir or arguments.context
    ephemeral = not shared and bool(options.get("ephemeral", True))
    if not browser._has(Extension.EGRESS_GATE):
        arguments.route = arguments.route or "direct"
    route = parse_route(arguments.route or "direct")
    if conflict := untrusted_conflict(policy, route, ephemeral=ephemeral):
        raise InvalidArgsError(conflict)
    if not browser._has("web_untrusted"):
        why = browser._capabilities.raw.get("web_untrusted_reason") or "the server lacks it"
        raise UnavailableError(f"untrusted mode is unavailable: {why}", retryable=False)
    arguments.ephemeral = True
