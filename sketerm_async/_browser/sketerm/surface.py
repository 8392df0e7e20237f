"""A page as the driver works on it over Sketerm's own tools: scripts and raw input.

The engine's page scripts are put into the page's own world, once for each document. They reach
its open shadow roots but none of its frames.
"""

from __future__ import annotations

import functools
import re
import secrets
from pathlib import Path
from typing import Any

import anyio

from ..._wire.arguments.input import ActArguments, InputArguments, UploadArguments
from ..._wire.codec import parse
from ..._wire.errors import (
    FailedError,
    SketermTimeoutError,
    StaleRefError,
    UnavailableError,
)
from ..._wire.input.attempts import Attempts
from ..._wire.input.commands import Answer, Steps
from ..._wire.input.events import MAX_BATCH_EVENTS, InputEvent, PointerEvent, events_to_wire
from ..._wire.input.files import Files
from ..._wire.input.locators import Step
from ..base.core import CLOSE_GRACE, PageCore

_SCRIPTS = (
    *("aria", "names", "lines", "editors", "refs", "locate", "aim", "fields", "effects"),
    *("lists", "scroll", "rows", "selectors", "facts", "aria_tree", "attempt"),
)
_KEY = f'Symbol.for("{secrets.token_hex(8)}")'
_CALL = (
    f"async (name, ...args) => globalThis[{_KEY}] ? [await globalThis[{_KEY}][name](...args)] : 0"
)
# A script in the page would hold the page's turn while it waited, so the waiting is done here.
_POLL = 0.03
_LANDING_WAIT = 1.0
_POINT = re.compile(r" at (-?\d+),(-?\d+)$")
_ON_CONTROLS = ("focus", "fill", "select", "check", "checked", "value", "option")


@functools.cache
def _installer() -> str:
    found = {path.stem: path for path in Path(__file__).parents[2].glob("_engine/*/*.js")}
    source = "\n".join(found[name].read_text("utf-8") for name in _SCRIPTS)
    return f'() => {{ "use strict"; const api = {{}};\n{source}\nglobalThis[{_KEY}] ??= api; }}'


class SketermSurface:
    """Serves one command."""

    def __init__(self, page: PageCore, seconds: float) -> None:
        self._page = page
        self._seconds = seconds
        self._pinned: dict[int, Step] = {}
        self._held: PointerEvent | None = None
        self._guarded = self._left = False
        #: Whether the last attempt matched nothing, and had to pass over a frame.
        self.may_be_framed = False

    now = staticmethod(anyio.current_time)

    async def sleep(self, seconds: float) -> None:
        await anyio.sleep(seconds)

    async def changed(self) -> None:
        await anyio.sleep(_POLL)

    stand_by = changed

    def pointer(self) -> None:
        return None

    def is_leaving(self) -> bool:
        return self._left

    async def attempt(self, steps: Steps, op: dict[str, Any]) -> Answer:
        if steps[0].by == "id":
            steps, op = [await self._pin(steps[0].id, op), *steps[1:]], {**op, "pinned": True}
        self._guarded |= bool(op.get("guarded")) or op["op"] == "fill"
        try:
            answer = parse(await self._run("attempt", steps, {**op, "by_role": True}, True), Answer)
        except FailedError as error:
            if "navigat" not in error.message:
                raise
            return Answer(check="attached", why="the page was navigating")
        if answer.error == "stale":
            if op["op"] in ("count", "visible"):
                return Answer(value=0)
            raise StaleRefError("the element left the page; take a new snapshot")
        self.may_be_framed = answer.frames and answer.check == "attached"
        return answer

    async def send(self, events: list[InputEvent]) -> None:
        items = events_to_wire(events)
        for event in events:
            if isinstance(event, PointerEvent) and (self._held or event.action == "down"):
                self._held = None if event.action == "up" else event
        for start in range(0, len(items), MAX_BATCH_EVENTS):
            batch = InputArguments(events=items[start : start + MAX_BATCH_EVENTS])
            await self._page.call(batch, timeout=self._seconds)

    async def landed(self) -> bool:
        self._guarded = False
        try:
            answer = await self._page.face.evaluate(_CALL, "settleGuard", timeout=_LANDING_WAIT)
        except (FailedError, SketermTimeoutError):
            answer = None
        self._left = not answer
        return not (answer and answer[0])

    def abandon(self) -> anyio.Event | None:
        """Start to undo what a command that was cut short has left. The event marks the end."""
        if self._page.is_closed or not (self._held or self._guarded):
            return None
        done = anyio.Event()

        async def undo() -> None:
            try:
                if held := self._held:
                    await self.send([PointerEvent(action="up", x=held.x, y=held.y)])
                await self._page.face.evaluate(_CALL, "dropGuard", timeout=CLOSE_GRACE)
            finally:
                done.set()

        self._page.spawn(undo)
        return done

    async def node_id(self, answer: Answer) -> int:
        # The server's ids cannot be seen from a script, so elements of one role are counted.
        if facts := answer.value:
            whole = await self._page.face.snapshot(timeout=self._seconds)
            framed: set[int | None] = set()
            for node in whole.nodes:
                if node.role == "iframe" or node.parent in framed:
                    framed.add(node.id)
            peers = [
                node for node in whole.find_all(role=facts["role"]) if node.parent not in framed
            ]
            if len(peers) == facts["count"] and facts["index"] >= 0:
                return peers[int(facts["index"])].id
        raise UnavailableError(
            f"over this wire {answer.target} cannot be told among a snapshot's nodes; "
            "find it in a snapshot and use that node",
            retryable=False,
        )

    async def choose_files(self, driver: Attempts, steps: Steps, files: Files) -> bool:
        paths = tuple(each for each in files if isinstance(each, str))
        if len(paths) < len(files):
            self._page.backend.require("engine", "uploading from memory")
        if not files:
            raise UnavailableError("over this wire a file input cannot be cleared", retryable=False)
        node_id = steps[0].id
        if len(steps) > 1 or not node_id:
            node_id = await self.node_id(await driver.until(steps, "identify"))
        arguments = UploadArguments(id=node_id, files=paths, snapshot="none")
        return (await self._page.run(arguments, timeout=self._seconds)).multiple

    async def drop(self, driver: Attempts, steps: Steps) -> None:
        self._page.backend.require("engine", "a drop")

    async def _run(self, name: str, *args: object) -> Any:
        while not (
            answer := await self._page.face.evaluate(_CALL, name, *args, timeout=self._seconds)
        ):
            await self._page.face.evaluate(_installer(), timeout=self._seconds)
        return answer[0]

    async def _pin(self, node_id: int, op: dict[str, Any]) -> Step:
        """Find a node's element from a script, by having the server focus it or point at it."""
        if node_id not in self._pinned:
            if op["op"] not in (*_ON_CONTROLS, "point", "attached"):
                raise UnavailableError(
                    "over this wire a ref can only be acted on; use a locator to ask about it",
                    retryable=False,
                )
            on_control = op["op"] in _ON_CONTROLS
            arguments = ActArguments(
                id=node_id, action="focus" if on_control else "hover", snapshot="none"
            )
            detail = (await self._page.run(arguments, timeout=self._seconds)).detail
            if point := _POINT.search(detail):
                start = Step(by="point", point=(int(point[1]), int(point[2])))
            elif detail == "focused":
                start = Step(by="focused")
            else:
                raise FailedError(f"node [{node_id}] cannot be reached: {detail}")
            found = parse(await self._run("attempt", [start], {"op": "attached"}, True), Answer)
            if found.ref is None or found.target.startswith("iframe"):
                raise UnavailableError(
                    f"over this wire node [{node_id}] takes only a plain click, hover, fill or key",
                    retryable=False,
                )
            self._pinned[node_id] = Step(by="refs", refs=(found.ref,))
        return self._pinned[node_id]
