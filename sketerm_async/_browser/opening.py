"""Opening a page: from its options to `web_open`, and checking what the server confirms."""

import functools
from typing import Any, TypeVar, cast

from .._wire.arguments.opening import OpenArguments, OpenOptions
from .._wire.arguments.tree import SnapshotResult
from .._wire.codec import parse
from .._wire.errors import InvalidArgsError, ProtocolMismatchError, UnavailableError
from .._wire.network.policy import NetworkPolicy
from .._wire.network.policy_rules import untrusted_conflict
from .._wire.network.routes import describe_route, parse_route
from .._wire.page.surroundings import find_device
from .._wire.public import import_public
from .._wire.results import ToolResult
from .base.core import BrowserCore, PageCore, Send, handle_of
from .base.navigation import check_stage, resolve_url
from .base.page_options import PAGE_OPTIONS, PageOptions
from .network.page_policy import require_policy_fields

A = TypeVar("A", bound=OpenOptions)

_IDENTITIES = ("profile", "profile_dir", "ephemeral", "context")


async def open_page(
    browser: BrowserCore,
    url: str | None,
    options: PageOptions,
    context: int | None = None,
    *,
    is_pooled: bool = False,
) -> PageCore:
    """If this raises or is cancelled, no page is left open."""
    options = PAGE_OPTIONS.check(options)
    url = url if url is None else resolve_url(url, options.get("base_url"))
    arguments = OpenArguments(url=url, snapshot="none", context=context)
    with_options(arguments, options, browser)
    arguments.storage_once = is_pooled and arguments.storage_state is not None

    def close_late(result: ToolResult) -> None:
        browser.page(handle_of(result.facts)).begin_close()

    if not browser.backend.total:
        browser.spawn(_import_page)
    browser.opening += 1
    try:
        timeout = options.get("timeout")
        send: Send = functools.partial(browser.call, arguments, timeout=timeout, on_late=close_late)
        for watcher in browser.watchers:
            send = watcher(None, arguments, False, send)
        facts = (await send()).facts
    finally:
        browser.opening -= 1
    page = browser.page(handle_of(facts))
    page.options, page.context, page.max_fps = options, context, facts.get("max_fps")
    try:
        page.adopt(facts)
        page.loaded(facts)
        await _check_confirmed(page, facts)
        if options.get("snapshot"):
            from .content.snapshots import Trees

            await page.part(Trees).keep_first(parse(facts, SnapshotResult))
    except BaseException:
        await page.discard()
        raise
    return page


async def _import_page() -> None:
    """The page API is slow to import, so that is done while Chromium opens the first page."""
    import_public("Page")


async def _check_confirmed(page: PageCore, facts: dict[str, Any]) -> None:
    """A server that ignored a safety option must not leave the caller with a page."""
    options, echo = page.options, facts.get("policy")
    policy, route = options.get("policy"), options.get("route") or facts.get("route_asked")
    is_untrusted = policy is not None and policy.untrusted
    unconfirmed = [
        f"{name}={wanted!r}"
        for name, wanted in options.items()
        if PAGE_OPTIONS.rules[name].echoed and facts.get(name) != wanted
    ]
    if options.get("ephemeral") and facts.get("profile_kind") != "ephemeral":
        unconfirmed.append("an ephemeral identity")
    if options.get("capture") is not None and facts.get("capture_active") is not True:
        unconfirmed.append("the capture")
    if route is not None:
        page.route = describe_route(route)
        if (
            facts.get("route", None if page.route.startswith("proxy:") else page.route)
            != page.route
        ):
            unconfirmed.append(f"the route {page.route}")
    if policy is not None and facts.get("policy_active") is not True:
        unconfirmed.append("the policy")
    is_echoed = isinstance(echo, dict) and echo.get("untrusted") is True
    if is_untrusted and not (is_echoed and facts.get("untrusted") is True):
        unconfirmed.append("untrusted mode")
    if unconfirmed:
        raise ProtocolMismatchError(f"the server did not confirm {unconfirmed[0]}")
    if is_untrusted:
        await page.face.policy.status()


def if_possible(options: PageOptions, browser: BrowserCore) -> PageOptions:
    """Those of our own defaults that this server can honour."""
    needs = {name: PAGE_OPTIONS.rules[name].needs for name in options}
    usable = (name for name, need in needs.items() if not need or browser.backend.supports(need))
    return cast(PageOptions, {name: options.get(name) for name in usable})


def with_options(arguments: A, options: PageOptions, browser: BrowserCore) -> A:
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
                browser.backend.require(rule.needs, f"{name}=")
            setattr(arguments, field, sent)
    arguments.wait_until = check_stage(options.get("wait_until"))
    _check_identity(arguments)
    if arguments.permissions or arguments.http_credentials:
        # Both hold for a whole identity, and must not reach the browser's other pages.
        arguments.ephemeral |= not any(getattr(arguments, name) for name in _IDENTITIES)
    if policy := options.get("policy"):
        require_policy_fields(browser.backend, arguments.policy or {})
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


def _check_identity(arguments: OpenOptions) -> None:
    chosen = [name for name in _IDENTITIES if getattr(arguments, name)]
    if len(chosen) > 1:
        raise InvalidArgsError(f"a page has one identity, not both {' and '.join(chosen[:2])}")
    if arguments.keep_session_cookies is not None and not (
        arguments.profile or arguments.profile_dir
    ):
        raise InvalidArgsError("keep_session_cookies needs a profile")


def _make_untrusted(
    arguments: OpenOptions, policy: NetworkPolicy, options: PageOptions, browser: BrowserCore
) -> None:
    shared = arguments.profile or arguments.profile_dir or arguments.context
    ephemeral = not shared and bool(options.get("ephemeral", True))
    route = parse_route(arguments.route or "direct")
    if conflict := untrusted_conflict(policy, route, ephemeral=ephemeral):
        raise InvalidArgsError(conflict)
    if not browser.backend.supports("web_untrusted"):
        why = browser.backend.report.raw.get("web_untrusted_reason") or "the server lacks it"
        raise UnavailableError(f"untrusted mode is unavailable: {why}", retryable=False)
    arguments.ephemeral = True
