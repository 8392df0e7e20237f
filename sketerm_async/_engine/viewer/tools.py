"""The tools that the viewer calls."""

import asyncio

from ..._wire.arguments import person as actions
from ..._wire.arguments.base import NoResult
from ..._wire.arguments.person import (
    ControlsArguments,
    ControlsResult,
    DeedArguments,
    PersonArguments,
    ScrollbarsArguments,
    ScrollbarsResult,
)
from ..._wire.errors import ConflictError
from ..._wire.input.events import InputEvent, KeyEvent, PointerEvent, event_from_wire
from ..._wire.page.surroundings import HttpCredentials
from ..._wire.stream.commands import commands_for
from .. import cdp
from ..core.registry import tool
from ..core.tab import Tab
from ..engine import Engine
from ..hooks.hooks import hook_named
from ..hooks.login import Login
from ..hooks.routing import Routing
from ..input.dialogs import Dialogs
from ..navigation.navigate import go
from ..stream.input import StreamInput
from ..stream.streams import Streaming
from ..tasks import run_all
from .hook import ViewerHook

# Past this many events that the page has not taken, more are refused.
_MAX_BACKLOG = 4096
_TYPING_SECONDS = 2.0


@tool(PersonArguments)
async def web_person(engine: Engine, arguments: PersonArguments) -> NoResult:
    """Open a hook that hands a person a tab's dialogs, popups, pickers, downloads and copies."""
    return await ViewerHook(engine, arguments).open()


@tool(DeedArguments, ordered=False)
async def web_person_does(tab: Tab, arguments: DeedArguments) -> NoResult:
    """Pass on the viewer's input or action to a tab that has a stream."""
    hook, stream = hook_named(tab.engine, arguments.token), tab.feature(Streaming).input
    if not isinstance(hook, ViewerHook) or stream is None or not hook.covers(tab):
        raise ConflictError("the person does not have this page")
    for event in map(event_from_wire, arguments.events or []):
        _give_input(hook, tab, stream, event)
    if arguments.deed:
        # A dialog that it raises holds it up, and the answer to that comes after this call.
        doing, dialogs = (
            tab.tasks.start(_do(hook, tab, stream, arguments.deed)),
            tab.feature(Dialogs),
        )
        before = dialogs.total
        doing.add_done_callback(lambda _: tab.notify())
        await tab.until(lambda: doing.done() or dialogs.total > before)
        if doing.done():
            doing.result()
    return NoResult()


async def _do(hook: ViewerHook, tab: Tab, stream: StreamInput, deed: actions.Deed) -> None:
    match deed:
        case actions.Touch(action, x, y):
            stream.devices.touch(action, x, y)
            if action == "end":
                stream.check_picker_after(stream.devices.send([]))
                hook.after_gesture(tab, stream.devices, may_copy=True)
        case actions.Paste() as paste:
            await hook.paste(tab, stream.devices, paste)
        case actions.Go() as step:
            # What they typed first may make the page ask before it is left.
            await asyncio.wait([stream.devices.send([])], timeout=_TYPING_SECONDS)
            await _go(hook, tab, step)
        case actions.SignIn(origin, username, password):
            routing = tab.feature(Routing)
            routing.login = Login(HttpCredentials(username, password, origin))
            targets = list(tab.targets.values())
            await run_all(step for each in targets for step in routing.pause(each))
            tab.session.post(cdp.Page.Reload())
        case actions.Choose(value) if hook.field_frame:
            await hook.field_frame.call("viewerChooses", value)
        case actions.FilePart() | actions.FilesSent() as sent:
            chooser = hook.chooser
            if chooser is None or chooser.number != sent.chooser:
                raise ConflictError("The page is no longer asking for a file.")
            if isinstance(sent, actions.FilePart):
                await chooser.add(sent)
            else:
                hook.chooser = None
                await chooser.deliver()
        case actions.Scroll(bar, to):
            await tab.main.call("dragScrollbar", bar, to)
        case actions.Unfit():
            hook.unfit(tab)
        case actions.Fit(width, height, is_automatic):
            hook.fit(tab, width, height, is_automatic=is_automatic)


@tool(ScrollbarsArguments, ordered=False, acts=False)
async def web_scrollbars(tab: Tab, arguments: ScrollbarsArguments) -> ScrollbarsResult:
    """The scrollbars that a headless Chromium does not draw."""
    if not tab.is_unattended:
        return ScrollbarsResult(bars=[])
    bars = await tab.main.call("scrollbars", arguments.x, arguments.y)
    return ScrollbarsResult(bars=bars)


def _give_input(hook: ViewerHook, tab: Tab, stream: StreamInput, event: InputEvent) -> None:
    is_release = getattr(event, "action", None) == "up"
    if stream.devices.backlog > _MAX_BACKLOG and not is_release:
        raise ConflictError("The page is not taking input.")
    for command in commands_for(event):
        stream.add(command)
    if isinstance(event, KeyEvent) and event.action == "down":
        may_copy = bool(event.modifiers) and event.key.lower() in ("c", "x", "insert", "delete")
        hook.after_gesture(tab, stream.devices, may_copy=may_copy or event.key in ("Enter", " "))
    elif isinstance(event, PointerEvent) and is_release:
        hook.after_gesture(tab, stream.devices, may_copy=True)


async def _go(hook: ViewerHook, tab: Tab, step: actions.Go) -> None:
    """It waits for nothing: the page may first ask the person whether to leave."""
    request = tab.loads.shown.request
    if step.step == "reload" and request and request.request.method == "POST":
        hook.push(tab, {"kind": "resend"})
    elif step.step in ("reload", "resend"):
        tab.session.post(cdp.Page.Reload())
    elif step.step == "stop":
        tab.session.post(cdp.Page.StopLoading())
    elif step.step == "url":
        tab.tasks.start(go(tab, step.url))
    elif entry := await tab.history_entry(step.step):
        tab.session.post(cdp.Page.NavigateToHistoryEntry(entry.id))


@tool(ControlsArguments, acts=False)
async def web_controls(tab: Tab, arguments: ControlsArguments) -> ControlsResult:
    """The main document's visible controls by their accessible names, with no field's value."""
    return ControlsResult(**await tab.main.call("controls", arguments.max))
