"""Opening, listing, steering and closing tabs, and waiting on them."""

from collections.abc import Callable
from typing import Any

import anyio

from ..._wire.errors import InvalidArgsError, IOFailedError, SketermTimeoutError
from ..._wire.network.capture_store import ResponseWait, required
from ..._wire.network.policy import policy_echo
from ..._wire.page.profile_names import check_profile_name
from ..._wire.tree.queries import holding_text
from .._guard import guard_for
from .._tab import TabState
from .._web import IDLE_CLOSE_SECS, normalize
from .._world import World
from .registry import Arguments, Facts, tab_tool, tool

_ECHOED = ("max_fps", "color_scheme", "reduced_motion", "device_scale_factor", "hide_scrollbars")
_STEPS = {"back": -1, "reload": 0, "forward": 1}
_WAIT_MS = 15000


@tool("capabilities")
def capabilities(world: World, arguments: Arguments) -> Facts:
    return dict(world.capabilities)


def _identity(tab: TabState) -> Facts:
    profile = tab.options.get("profile", "")
    return {"profile": profile, "profile_kind": tab.identity, "context": tab.context}


def _history(tab: TabState) -> Facts:
    return {"can_back": tab.position > 0, "can_fwd": tab.position < len(tab.history) - 1}


def _context(world: World, arguments: Arguments) -> int:
    if "context" in arguments:
        return int(arguments["context"])
    if "profile" not in arguments:
        return world.new_context() if arguments["ephemeral"] else 0
    if arguments["ephemeral"]:
        raise InvalidArgsError("give profile or ephemeral, not both")
    check_profile_name(arguments["profile"])
    return world.profiles.setdefault(arguments["profile"], world.new_context())


@tool("web_open")
async def open_tab(world: World, arguments: Arguments) -> Facts:
    url = normalize(arguments["url"]) if arguments.get("url") else None
    guard = guard_for(world, arguments)
    tab = TabState(world, arguments, _context(world, arguments), guard)
    world.store(tab.context, arguments.get("storage_state", {}))
    facts: Facts = {"settled": True}
    try:
        if url:
            tab.start_load(url)
            await tab.until(lambda: not tab.loading, arguments["timeout_ms"])
            facts["settled"] = tab.navigation["outcome"] in ("page", "http_error", "non_http")
            facts |= await _after_load(tab, arguments)
    except anyio.get_cancelled_exc_class():
        tab.close()
        raise
    if not facts["settled"] or arguments["snapshot"] == "none":
        facts["snapshot_error"] = "skipped: no page to describe, or none was asked for"
    else:
        facts |= tab.tree("snapshot", full=True)
        del facts["kind"]
    return {
        **tab.head(),
        **_identity(tab),
        "open_views": len(world.tabs),
        "max_fps": tab.max_fps,
        "untrusted": bool(guard and guard.policy.untrusted),
        "policy_active": guard is not None,
        "policy_source": guard.source if guard else "none",
        **({"policy": policy_echo(guard.policy)} if guard else {}),
        "capture_active": tab.capture is not None,
        **({"capture": tab.capture.echo} if tab.capture else {}),
        **{name: arguments[name] for name in _ECHOED if name in arguments},
        **facts,
    }


async def _after_load(tab: TabState, arguments: Arguments) -> Facts:
    if "wait" not in arguments:
        return {"navigation": tab.navigation}
    wait = arguments["wait"] if isinstance(arguments["wait"], dict) else {"for": arguments["wait"]}
    started = anyio.current_time()
    met = await tab.until(condition(tab, wait), wait.get("timeout_ms", _WAIT_MS))
    elapsed = int((anyio.current_time() - started) * 1000)
    outcome = {"for": wait["for"], "met": met, "detail": "", "elapsed_ms": elapsed}
    return {"navigation": tab.navigation, "wait": outcome}


@tab_tool("web_navigate")
async def navigate(tab: TabState, arguments: Arguments) -> Facts:
    if arguments.get("url"):
        tab.start_load(arguments["url"])
    elif "action" not in arguments:
        raise InvalidArgsError("web_navigate needs url or action")
    elif arguments["action"] == "stop":
        tab.stop_load()
        return {**tab.head(), **_history(tab), "settled": True}
    elif 0 <= tab.position + (step := _STEPS[arguments["action"]]) < len(tab.history):
        tab.start_load(tab.history[tab.position + step], step=step)
    else:
        tab.navigation = {
            **dict.fromkeys(("status", "content_type", "error")),
            "outcome": "no_request",
            "url": tab.document.url,
            "redirects": [],
            "detail": True,
        }
    facts = {"settled": await tab.until(lambda: not tab.loading, arguments["timeout_ms"])}
    facts |= await _after_load(tab, arguments)
    if arguments["snapshot"] != "none":
        facts |= tab.tree("snapshot", full=arguments["snapshot"] == "full")
    return {**tab.head(), **_history(tab), **facts}


def condition(tab: TabState, wait: dict[str, Any]) -> Callable[[], object]:
    arg = wait.get("arg", "")
    conditions: dict[str, Callable[[], object]] = {
        "title": lambda: tab.document.title and arg in tab.document.title,
        "text": lambda: holding_text(tab.walk(), arg),
        "selector": lambda: tab.document.select(arg),
    }
    return conditions.get(wait["for"], lambda: not tab.loading)


@tab_tool("web_wait")
async def wait(tab: TabState, arguments: Arguments) -> Facts:
    what = arguments["for"]
    response = None
    if what == "response":
        which = map(arguments.get, ("response", "since", "after_seq"))
        response = ResponseWait(required(tab.capture), *which)
    holds = response.over if response else condition(tab, arguments)
    if not await tab.until(holds, arguments["timeout_ms"]):
        raise SketermTimeoutError(f"the wait for {what} ran out after {arguments['timeout_ms']} ms")
    if what == "load" and tab.navigation.get("outcome") == "network_error":
        raise IOFailedError(f"the page failed to load: {tab.navigation['error']}")
    facts = {"waited_for": what, "arg": arguments.get("arg", ""), "settled": True, "detail": ""}
    return tab.head() | facts | (response.facts() if response else {})


@tool("web_tabs")
def list_tabs(world: World, arguments: Arguments) -> Facts:
    views = [
        {**tab.head(), **_identity(tab), **_history(tab), "current": len(world.tabs) == 1}
        for tab in world.tabs.values()
    ]
    return {
        "backend": "headless",
        "helper": "ready",
        "idle_close_secs": IDLE_CLOSE_SECS,
        "count": len(views),
        "target_required": len(views) > 1,
        "views": views,
    }


@tool("web_close")
def close(world: World, arguments: Arguments) -> Facts:
    if "label" not in arguments:
        tab = world.tab(arguments)
        tabs = [tab]
        facts = {"view": tab.handle, "url": tab.document.url, "closed": tab.handle}
        facts["profile_released"] = tab.identity == "ephemeral"
        if tab.identity == "named":
            facts["profile"] = tab.options["profile"]
    elif "pane" in arguments or "view" in arguments:
        raise InvalidArgsError("give pane or label, not both")
    else:
        tabs = [t for t in world.tabs.values() if t.options.get("label") == arguments["label"]]
        closed = [{"view": tab.handle, "url": tab.document.url} for tab in tabs]
        facts = {"label": arguments["label"], "count": len(tabs), "closed_tabs": closed}
    for tab in tabs:
        tab.close()
    current = next(iter(world.tabs)) if len(world.tabs) == 1 else 0
    return {"backend": "headless", "remaining": len(world.tabs), "current": current, **facts}


@tab_tool("web_resize")
def resize(tab: TabState, arguments: Arguments) -> Facts:
    tab.viewport = (arguments["width"], arguments["height"])
    tab.touch()
    facts = {"width": arguments["width"], "height": arguments["height"]}
    if arguments["snapshot"] != "none":
        facts |= tab.tree("snapshot", full=arguments["snapshot"] == "full")
    return facts
