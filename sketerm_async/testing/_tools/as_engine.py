"""The engine's own tools, and its own forms of Sketerm's, for `backend="chromium"`."""

import base64
import json
from collections.abc import Callable
from typing import Any

import anyio
import msgspec

from ..._reader.matches import of_stored
from ..._reader.reading import read_html
from ..._reader.tree.stored import StoredPage
from ..._wire.arguments.content import ContentArguments, MatchesArguments, content_of_fetch
from ..._wire.arguments.tabs import VisitArguments
from ..._wire.codec import parse, to_facts
from ..._wire.errors import (
    FailedError,
    NotFoundError,
    RefusedError,
    SketermTimeoutError,
    UnavailableError,
)
from ..._wire.network.capture_store import CaptureStore
from ..._wire.network.kinds import ResourceType
from ..._wire.page.evaluation import marked, revive
from ..._wire.page.fetching import is_readable, is_worth_extracting
from ..._wire.page.navigation import Navigation
from ..._wire.urls import join_url, split_url
from .._script import produce
from .._tab import MAX_REDIRECTS, TabState
from .._world import World
from . import files, logs, reading, scripts, tabs, tree
from .registry import ENGINE_HANDLERS, Arguments, Facts, engine_tab_tool, engine_tool

_NEVER_LOADED = ("network_error", "blocked")
_ALL = [kind.value for kind in ResourceType]
_NO_BUDGET = 1 << 40


def _needs(what: str) -> Callable[[World, Arguments], Facts]:
    def refuse(world: World, arguments: Arguments) -> Facts:
        raise UnavailableError(f"the scripted server has no {what}", retryable=False)

    return refuse


ENGINE_HANDLERS.update(
    dict.fromkeys(("web_expose", "web_inject", "web_script"), _needs("JavaScript"))
    | dict.fromkeys(("web_boxes", "web_tap", "web_motion", "web_scrollbars"), _needs("layout"))
    | dict.fromkeys(("web_events", "web_intercept", "web_person"), _needs("hooks"))
    | dict.fromkeys(("web_clipboard", "web_http", "web_emulate"), _needs("such feature"))
    | dict.fromkeys(("web_ping", "web_lend"), lambda world, arguments: {})
    | {"web_hook_close": lambda world, arguments: {"items": [], "dropped": 0}}
    | {"web_peek": lambda world, arguments: {"secrets": [], "exposed": False}}
)


def _check_loaded(tab: TabState) -> None:
    if tab.shown.get("outcome") in _NEVER_LOADED:
        parse(tab.shown, Navigation).raise_for_status()


@engine_tab_tool("web_tab")
def tab_info(tab: TabState, arguments: Arguments) -> Facts:
    return {}


@engine_tab_tool("web_navigate")
async def navigate(tab: TabState, arguments: Arguments) -> Facts:
    step = {"back": -1, "forward": 1}.get(arguments.get("action", ""), 0)
    if step and not 0 <= tab.position + step < len(tab.history):
        raise NotFoundError(f"there is no page to go {arguments['action']} to")
    try:
        return await tabs.navigate(tab, arguments)
    except anyio.get_cancelled_exc_class():
        tab.stop_load()
        raise


@engine_tab_tool("web_until")
async def until(tab: TabState, arguments: Arguments) -> Facts:
    what, text = arguments["for"], arguments.get("arg", "")
    holds = (lambda: text in tab.document.url) if what == "url" else tabs.condition(tab, arguments)
    if not await tab.until(holds, arguments["timeout_ms"]):
        raise SketermTimeoutError("nothing matched")
    return {}


@engine_tab_tool("web_settle")
def settle(tab: TabState, arguments: Arguments) -> Facts:
    return {"warnings": ()}


@engine_tab_tool("web_eval")
async def evaluate(tab: TabState, arguments: Arguments) -> Facts:
    if "args" not in arguments:
        return await scripts.evaluate(tab, arguments)
    with anyio.move_on_after(arguments["timeout_ms"] / 1000):
        try:
            value = await scripts.scripted(tab, arguments["code"], revive(arguments["args"]))
        except scripts.Threw as error:
            raise FailedError(f"the page threw: {json.loads(str(error))['error']}") from None
        return {"evaluated": True, "value": {"value": marked(value)}, "marked": True}
    raise SketermTimeoutError(f"the script did not finish in {arguments['timeout_ms']} ms")


@engine_tab_tool("web_snapshot")
def snapshot(tab: TabState, arguments: Arguments) -> Facts:
    _check_loaded(tab)
    whole = {"max_chars": _NO_BUDGET} if arguments.get("whole") else {}
    return tree.snapshot(tab, arguments | whole) | ({"hints": []} if "hints" in arguments else {})


@engine_tab_tool("web_secret")
def secret(tab: TabState, arguments: Arguments) -> Facts:
    if (element := tab.document.element(arguments["id"])) is None:
        raise NotFoundError(f"unknown id {arguments['id']}")
    if "value" in arguments:
        tab.document.secrets.add(element)
        tab.document.set_value(element, arguments["value"])
    return {"id": arguments["id"], "frame_origin": split_url(tab.document.url).origin}


@engine_tab_tool("web_read")
def read(tab: TabState, arguments: Arguments) -> Facts:
    _check_loaded(tab)
    return reading.read(tab, arguments)


@engine_tab_tool("web_content")
def content(tab: TabState, arguments: Arguments) -> Facts:
    return _content(tab, msgspec.convert(arguments, ContentArguments))


def _content(tab: TabState, wanted: ContentArguments) -> Facts:
    _check_loaded(tab)
    document = tab.document
    links = (link["href"] for link in reading.links_in(tab, [document.root]))
    facts: Facts = {"html": document.html, "links": list(dict.fromkeys(links))}
    if "article" in wanted.parts:
        article = read_html(
            document.html,
            url=document.url if "://" in document.url else None,
            whole_page=wanted.include_chrome,
            selector=wanted.selector,
            exclude=wanted.exclude,
            links=wanted.links,
            images=wanted.images,
        )
        facts["article"] = to_facts(article) | {"url": document.url}
    return facts


@engine_tab_tool("web_matches")
def matches(tab: TabState, arguments: Arguments) -> Facts:
    page = StoredPage(tab.document.html, tab.document.url if "://" in tab.document.url else "")
    return {"matches": to_facts(of_stored(page, parse(arguments, MatchesArguments).queries))}


@engine_tab_tool("web_visit")
async def visit(tab: TabState, arguments: Arguments) -> Facts:
    call = msgspec.convert(arguments, VisitArguments)
    tab.show("about:blank", "")
    tab.start_load(call.url)
    settled = await tab.until(lambda: not tab.loading, call.load_ms)
    facts: Facts = {"navigation": tab.navigation, "settled": settled}
    navigation = parse(tab.navigation, Navigation)
    if call.read and settled and is_readable(navigation):
        markdown = call.markdown and is_worth_extracting(navigation, call.reader)
        facts |= _content(tab, content_of_fetch(call.reader, markdown=markdown))
    return facts


@engine_tab_tool("web_resource")
def resource(tab: TabState, arguments: Arguments) -> Facts:
    url, limit = arguments["url"], arguments.get("max_bytes", 1 << 20)
    for hop in range(MAX_REDIRECTS):
        if reason := tab.refusal(url, ResourceType.DOCUMENT, hop=hop > 0):
            raise RefusedError(f"the policy refuses it ({reason})")
        if (found := tab.world.resource(url)).location is None:
            break
        url = join_url(url, found.location)
    outcome = "network_error" if found.error else "page" if found.status < 400 else "http_error"
    load = {"outcome": outcome, "url": url, "status": found.status, "error": found.error}
    body = base64.b64encode(found.data[:limit]).decode()
    return {"resource": load, "body": body, "truncated": len(found.data) > limit}


@engine_tab_tool("web_screenshot")
def screenshot(tab: TabState, arguments: Arguments) -> Facts:
    clip = arguments.get("clip")
    size = (round(clip["width"]), round(clip["height"])) if clip else tab.frame_size
    return reading.image(size, arguments.get("format", "png"))


@engine_tab_tool("web_media")
def media(tab: TabState, arguments: Arguments) -> Facts:
    return {name: arguments.get(name) for name in ("color_scheme", "reduced_motion")}


@engine_tab_tool("web_console")
def console(tab: TabState, arguments: Arguments) -> Facts:
    rows = list(enumerate(tab.console, 1))[arguments["since"] :]
    messages = [
        {"id": n, "level": level, "text": text, "timestamp": 0, "thrown": None}
        for n, (level, text) in rows
    ]
    return logs.console(tab, arguments) | {"messages": messages}


@engine_tab_tool("web_capture_borrow")
def borrow(tab: TabState, arguments: Arguments) -> Facts:
    if "capture" not in tab.options:
        tab.capture = (tab.capture or CaptureStore({"types": _ALL})) if arguments["on"] else None
    return {}


@engine_tab_tool("web_download")
async def download(tab: TabState, arguments: Arguments) -> Facts:
    if "wait_after" in arguments:
        await tab.until(lambda: tab.downloads[arguments["wait_after"] :], arguments["timeout_ms"])
        return {"downloads": tab.downloads[arguments["wait_after"] :][:1]}
    facts: Facts = await produce(files.download, tab, arguments)
    return facts | {"total": len(tab.downloads)}


@engine_tab_tool("web_popup")
async def popup(tab: TabState, arguments: Arguments) -> Facts:
    if (after := arguments.get("after")) is None:
        return {"mark": len(tab.popups)}
    if not await tab.until(lambda: tab.popups[after:], arguments["timeout_ms"]):
        raise SketermTimeoutError("the page opened no popup")
    opened = tab.popups[after]
    await opened.until(lambda: not opened.loading, arguments["timeout_ms"])
    return {"popup": opened.head(), "closed": False}


@engine_tab_tool("web_dialog")
async def dialog(tab: TabState, arguments: Arguments) -> Facts:
    """With no script, a page opens none."""
    if arguments.get("action") == "wait":
        await tab.until(lambda: False, arguments["timeout_ms"])
        raise SketermTimeoutError("the page opened no dialog")
    return {"total": 0, "dialogs": []}


@engine_tool("web_context_open")
def open_context(world: World, arguments: Arguments) -> Facts:
    return {"context": world.new_context()}


@engine_tool("web_context_close")
def close_context(world: World, arguments: Arguments) -> Facts:
    closed = [tab for tab in world.tabs.values() if tab.context == arguments["context"]]
    for tab in closed:
        tab.close()
    return {"closed": [tab.handle for tab in closed]}


@engine_tool("web_storage")
def storage(world: World, arguments: Arguments) -> Facts:
    """It keeps what it is given. No page sets a cookie, and no request sends one."""
    context = arguments["context"] if "context" in arguments else world.tab(arguments).context
    stored: dict[str, Any] = world.storage.setdefault(context, {"cookies": [], "origins": []})
    if arguments.get("clear_cookies"):
        stored["cookies"] = []
    world.store(context, arguments.get("add", {}))
    return {name: stored[name] for name in arguments.get("read", ())}
