"""Sketerm's own tools for input: acting on a node, keys, raw events, scrolling and resizing."""

import asyncio
import contextlib
from collections import Counter
from typing import Any, TypeVar

from ..._wire.arguments.base import TabArguments
from ..._wire.arguments.input import (
    ActArguments,
    ActResult,
    FollowUpArguments,
    FollowUpResult,
    InputArguments,
    InputResult,
    KeyArguments,
    KeyResult,
    MediaArguments,
    MediaResult,
    ResizeArguments,
    ResizeResult,
    ScrollArguments,
    ScrollResult,
    TargetArguments,
    UploadArguments,
    UploadResult,
)
from ..._wire.errors import FailedError, InvalidArgsError, NotFoundError, UnavailableError
from ..._wire.input.commands import Choice, Command
from ..._wire.input.driver import Driver
from ..._wire.input.events import (
    MAX_TEXT_BYTES,
    KeyEvent,
    TextEvent,
    WheelEvent,
    chord_events,
    event_from_wire,
)
from ..._wire.input.keys import parse_chords
from ..._wire.input.locators import Step
from ..._wire.page.limits import DEFAULT_VIEWPORT, MAX_CHORDS
from ..._wire.stream.events import MAX_VIEWPORT, MIN_VIEWPORT
from ..._wire.tree.queries import find_named
from ..core.frames import DocumentGoneError
from ..core.registry import tool
from ..core.tab import Tab
from ..navigation.emulation import Emulation
from ..tree.snapshots import SnapshotBaseline, follow_up
from ..tree.tree import tree_of
from .devices import ToolDevices
from .files.uploads import describe_files
from .locators import deadline_of, drive
from .surface import TabSurface

F = TypeVar("F", bound=FollowUpResult)

_MAX_WHEEL = 100_000
_MAX_LOAD_WAIT = 10.0
_NAME_WAIT = 0.4


class _Node:
    """Commands on one node of the tree, under one deadline."""

    def __init__(self, tab: Tab, node_id: int, arguments: TabArguments) -> None:
        self.id = node_id
        self.steps = [Step(by="id", id=node_id)]
        self.surface = TabSurface(tab)
        self.driver = Driver(self.surface, self.steps, Command(verb="reveal"))
        self._limits = deadline_of(arguments), arguments.timeout

    async def run(self, command: Command) -> Any:
        self.driver = Driver(self.surface, self.steps, command)
        return await drive(self.driver, *self._limits)

    async def ask(self, op: str) -> Any:
        async with asyncio.timeout_at(self._limits[0]):
            return await self.driver.attempt(self.steps, op)

    async def require_box(self) -> None:
        if (await self.ask("reveal")).check == "visible":
            raise FailedError("element has no box")


async def _target(tab: Tab, arguments: TargetArguments) -> _Node:
    if arguments.id is not None:
        return _Node(tab, arguments.id, arguments)
    if arguments.name is None:
        raise InvalidArgsError("give an id or a name")
    if arguments.within is not None and arguments.within_text is not None:
        raise InvalidArgsError("give within or within_text, not both")
    name = arguments.name
    narrowing = {key: getattr(arguments, key) for key in ("role", "nth", "within", "within_text")}
    async with asyncio.timeout(arguments.timeout + _NAME_WAIT):
        with contextlib.suppress(NotFoundError):
            return _Node(
                tab, find_named(await tree_of(tab).walk(), name, **narrowing).id, arguments
            )
        await asyncio.sleep(_NAME_WAIT)
        return _Node(tab, find_named(await tree_of(tab).walk(), name, **narrowing).id, arguments)


async def _follow(surface: TabSurface, arguments: FollowUpArguments, result: F) -> F:
    deadline = asyncio.get_running_loop().time() + min(arguments.timeout, _MAX_LOAD_WAIT)
    await surface.add_effects(result, "load", deadline)
    await follow_up(surface.tab, arguments, result)
    return result


def _refuse_replay(motion: str) -> None:
    if motion == "replay":
        raise UnavailableError("this engine has no recorded motion", retryable=False)


@tool(ActArguments, timed=False)
async def web_act(tab: Tab, arguments: ActArguments) -> ActResult:
    """Click, hover over, focus, scroll to or set the value of a node, given its id or its name."""
    action = arguments.action
    _refuse_replay(arguments.motion)
    if action == "set_value" and arguments.value is None:
        raise InvalidArgsError("set_value needs a value")
    node = await _target(tab, arguments)
    if action == "set_value":
        detail = await _set_value(node, arguments.value or "")
    elif action == "focus":
        detail = (await node.ask("focus")).why or "focused"
    elif action == "scroll_into_view":
        detail = await _scroll_to(node)
    else:
        await node.require_box()
        await node.run(Command(verb=action))
        x, y = node.driver.point or (0, 0)
        detail = f"{action} on {node.driver.target} at {x},{y}"
    return await _follow(
        node.surface, arguments, ActResult(id=node.id, action=action, detail=detail)
    )


async def _scroll_to(node: _Node) -> str:
    before = await node.run(Command(verb="box"))
    await node.require_box()
    after = await node.run(Command(verb="box"))
    moved = round(abs(after[0][1] - before[0][1])) if before and after else 0
    return f"scrolled into view (moved {moved}px)" if moved else "already in view (nothing moved)"


async def _set_value(node: _Node, value: str) -> str:
    await node.require_box()
    kind = (await node.ask("kind")).value
    if kind == "field":
        await node.run(Command(verb="fill", text=value))
        # Unlike Sketerm's, this answer does not repeat the value, which may be a password.
        if not node.surface.is_leaving():
            with contextlib.suppress(FailedError):
                await node.ask("commit")
        return f"set-value ok ({len(value)} chars)"
    try:
        await node.run(Command(verb="select", choices=(Choice("loose", value),)))
    except NotFoundError as error:
        raise FailedError(error.message) from None
    if kind == "select":
        return f'selected "{value}" in a native <select>'
    return f'custom dropdown: clicked option "{value}"'


@tool(UploadArguments, timed=False, moves_files=True)
async def web_upload(tab: Tab, arguments: UploadArguments) -> UploadResult:
    """Give files to a file input, or to the picker that a click on a node opens."""
    files = await asyncio.to_thread(describe_files, arguments.files)
    node = await _target(tab, arguments)
    multiple = await node.run(Command(verb="upload", files=arguments.files))
    result = UploadResult(id=node.id, files=files, multiple=multiple)
    return await _follow(node.surface, arguments, result)


@tool(KeyArguments, timed=False)
async def web_key(tab: Tab, arguments: KeyArguments) -> KeyResult:
    """Press key chords, separated by spaces, in the focused element."""
    chords = parse_chords(arguments.keys, wire_only=True)[:MAX_CHORDS]
    surface = TabSurface(tab)
    async with asyncio.timeout(arguments.timeout):
        for chord in chords:
            await surface.send(chord_events(chord))
        await surface.landed()
    return await _follow(surface, arguments, KeyResult(keys=arguments.keys, count=len(chords)))


@tool(InputArguments)
async def web_input(tab: Tab, arguments: InputArguments) -> InputResult:
    """Send raw pointer, wheel, key and text events. One bad event refuses them all."""
    events = list(map(event_from_wire, arguments.events))
    counts = Counter[str]()
    for item, event in zip(arguments.events, events, strict=True):
        if isinstance(event, TextEvent) and len(event.text.encode()) > MAX_TEXT_BYTES:
            raise InvalidArgsError(f"a text event holds at most {MAX_TEXT_BYTES} bytes")
        counts[item["type"]] += 2 if isinstance(event, KeyEvent) and event.action == "press" else 1
    await tab.feature(ToolDevices).devices.send(events)
    return InputResult(sent=counts.total(), **counts)


@tool(ScrollArguments, acts=False)
async def web_scroll(tab: Tab, arguments: ScrollArguments) -> ScrollResult:
    """Turn the wheel, or scroll to a node, the top, the bottom, or a page up or down."""
    to = arguments.to
    _refuse_replay(arguments.motion)
    if to is None and not (arguments.dx or arguments.dy):
        raise InvalidArgsError("give to, or a dx or dy that is not 0")
    before = await tab.main.call("scrollPosition")
    if isinstance(to, str):
        await tab.main.call("scrollBox", None, {"to": to})
    elif to is not None:
        await _Node(tab, to, arguments).require_box()
    else:
        dx, dy = (min(max(d, -_MAX_WHEEL), _MAX_WHEEL) for d in (arguments.dx, arguments.dy))
        x, y = await tab.main.call("viewportCentre")
        await tab.feature(ToolDevices).devices.send([WheelEvent(x=x, y=y, dx=dx, dy=dy)])
    after = await tab.main.call("scrollRest")
    how = "wheel" if to is None else to if isinstance(to, str) else "scroll_into_view"
    moved = (before["x"], before["y"]) != (after["x"], after["y"])
    return ScrollResult(how=how, before=before, after=after, moved=moved)


@tool(ResizeArguments, acts=False)
async def web_resize(tab: Tab, arguments: ResizeArguments) -> ResizeResult:
    """Set the size of the viewport, in CSS pixels."""
    width, height = arguments.width, arguments.height
    if not arguments.unclamped:
        width, height = map(min, map(max, (width, height), MIN_VIEWPORT), MAX_VIEWPORT)
    emulation = tab.feature(Emulation)
    await emulation.resize(width, height)
    await _next_frame(tab)
    width, height = emulation.viewport or DEFAULT_VIEWPORT
    result = ResizeResult(width=width, height=height)
    await tab.feature(SnapshotBaseline).add_snapshot(result, arguments.snapshot)
    return result


@tool(MediaArguments, acts=False)
async def web_media(tab: Tab, arguments: MediaArguments) -> MediaResult:
    """Change the media type or the preferences that the page is told of."""
    emulation = tab.feature(Emulation)
    options = emulation.options
    for name in ("color_scheme", "reduced_motion", "media", "forced_colors", "contrast"):
        if value := getattr(arguments, name):
            setattr(options, name, None if value == "default" else value)
    await emulation.apply_media()
    await _next_frame(tab)
    return MediaResult(color_scheme=options.color_scheme, reduced_motion=options.reduced_motion)


async def _next_frame(tab: Tab) -> None:
    """The page's `resize` and media listeners run at the start of a frame."""
    with contextlib.suppress(DocumentGoneError):
        await tab.main.call("nextFrame")
