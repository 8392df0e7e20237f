"""Finding a locator's elements in every frame of a tab.

A chain that meets no frame is one call into the page. Otherwise it is run a step at a time, each
in the frames that the step before reached.
"""

from __future__ import annotations

import contextlib
import itertools
from operator import itemgetter
from typing import Any

import msgspec

from ..._wire.errors import InvalidArgsError, StaleRefError, error_from_wire
from ..._wire.input.commands import Answer, Steps
from ..._wire.input.locators import Step
from ..chromium.devtools import DevToolsError
from ..core.frames import DocumentGoneError, Frame
from ..core.tab import Feature
from ..tasks import run_all
from ..tree.dom_inspector import DomInspector
from ..tree.tree import stale, tree_of

# The ranks of locate.js.
_FRAME, _PART, _WHOLE = range(3)
_MAX_CANDIDATES = 10
_SEARCHES = ("role", "label", "placeholder", "text", "attribute", "css")
# These give a list, with an item for each match.
_LISTING = ("texts", "read_all", "ids")

_Element = tuple[Frame, str]
_Ranked = tuple[Frame, str, int]


class Locating(Feature):
    async def attempt(self, steps: Steps, op: dict[str, Any], home: Frame) -> tuple[Frame, Answer]:
        """Try `op`, and say in which frame. A chain with no snapshot id starts in `home`."""
        first = steps[0]
        if first.by == "frame":
            if not steps[1:]:
                raise InvalidArgsError("a locator needs a step after its frame")
            return await self.attempt(steps[1:], op, self.tab.frames.named(first.name))
        if first.by == "id":
            try:
                return await self._attempt_from(first.id, steps[1:], op)
            except StaleRefError:
                # To these two an element that has gone is an answer.
                if op["op"] not in ("count", "visible"):
                    raise
                return home, Answer(value=0)
        frame, answer = await self._attempt_in(home, steps, op)
        is_miss = answer.check == "attached" or (op["op"] == "count" and not answer.value)
        dom_inspector = self.tab.feature(DomInspector)
        if is_miss and first.by in _SEARCHES and await dom_inspector.find_roots(home, again=True):
            return await self._attempt_in(home, steps, op)
        return frame, answer

    async def _attempt(
        self, frame: Frame, steps: Steps, op: dict[str, Any], *, alone: bool
    ) -> Answer:
        answer = msgspec.convert(await frame.call("attempt", steps, op, alone), Answer)
        if op["op"] == "ids" and answer.value and not answer.error:
            answer.value = [tree_of(self.tab).id_of(frame, ref) for ref in answer.value]
        return answer

    async def _attempt_in(
        self, home: Frame, steps: Steps, op: dict[str, Any]
    ) -> tuple[Frame, Answer]:
        if steps[0].by in _SEARCHES:
            await self.tab.feature(DomInspector).find_roots(home, again=False)
        answer = await self._attempt(home, steps, op, alone=False)
        if answer.frames:
            return await self._across(home, steps, op)
        return home, answer

    async def _attempt_from(
        self, node_id: int, steps: Steps, op: dict[str, Any]
    ) -> tuple[Frame, Answer]:
        frame, ref = tree_of(self.tab).locate(node_id)
        steps = [Step(by="refs", refs=(ref,)), *steps]
        answer = await self._attempt(frame, steps, {**op, "pinned": True}, alone=False)
        if answer.error == "stale":
            raise stale(node_id)
        return await self._across(frame, steps, op) if answer.frames else (frame, answer)

    async def _across(self, home: Frame, steps: Steps, op: dict[str, Any]) -> tuple[Frame, Answer]:
        elements = await self._resolve(home, steps)
        groups = _by_frame(elements) or [(home, ())]

        def ask(frame: Frame, refs: tuple[str, ...], op: dict[str, Any]) -> Any:
            return self._attempt(frame, [Step(by="refs", refs=refs)], op, alone=True)

        if op["op"] == "count":
            return home, Answer(value=len(elements))
        if len(groups) == 1:
            return groups[0][0], await ask(*groups[0], op)
        listing = op if op["op"] in _LISTING else {"op": "candidates"}
        lines = [line for group in groups for line in (await ask(*group, listing)).value]
        if op["op"] in _LISTING:
            return home, Answer(value=lines)
        shown = lines[:_MAX_CANDIDATES]
        return home, Answer(error="ambiguous_match", value=len(elements), candidates=shown)

    async def _resolve(
        self, home: Frame, steps: Steps, roots: list[_Element] | None = None
    ) -> list[_Element]:
        """The matches of a chain that starts at `roots`, or else at the document of `home`."""
        elements = roots
        for step in steps:
            if step.by == "refs":
                elements = [(home, ref) for ref in step.refs or ()]
            elif step.by == "nth":
                elements = (elements or [])[step.index : step.index + 1 or None]
            elif step.by == "or":
                others = await self._resolve(home, step.has or (), roots)
                elements = await _in_order([*(elements or ()), *others])
            elif step.by == "and":
                both = set(await self._resolve(home, step.has or (), roots))
                elements = [each for each in elements or () if each in both]
            elif step.by == "within":
                inner = (self._resolve(home, step.has or (), [each]) for each in elements or ())
                elements = list(dict.fromkeys(itertools.chain(*await run_all(inner))))
            else:
                scopes = [(home, None)] if elements is None else _by_frame(elements)
                searches = (self._search(frame, refs, step) for frame, refs in scopes)
                found = [*itertools.chain(*await run_all(searches))]
                best = max((rank for _, _, rank in found), default=_PART)
                elements = list(dict.fromkeys((f, ref) for f, ref, rank in found if rank == best))
        return elements or []

    async def _search(
        self, frame: Frame, refs: tuple[str, ...] | None, step: Step
    ) -> list[_Ranked]:
        answer = await self._ask(frame, refs, step)
        if "error" in answer:
            raise error_from_wire(answer["error"], answer["why"], None, None)

        async def inside(ref: str) -> list[_Ranked]:
            # A frame that goes during the search holds nothing.
            with contextlib.suppress(DocumentGoneError, DevToolsError):
                if child := await frame.call_for_frame("elementOf", ref):
                    return await self._search(child, None, step)
            return []

        owners = [ref for ref, rank in answer["value"] if rank == _FRAME]
        inner = dict(zip(owners, await run_all(map(inside, owners)), strict=True))
        return [
            match
            for ref, rank in answer["value"]
            for match in (inner[ref] if rank == _FRAME else [(frame, ref, rank)])
        ]

    async def _ask(self, frame: Frame, refs: tuple[str, ...] | None, step: Step) -> Any:
        if frame.parent is None:
            return await frame.call("locateStep", refs, step)
        asking = tree_of(self.tab).unless_stuck(
            frame, lambda: self._ask_embedded(frame, refs, step)
        )
        return await asking or {"value": []}

    async def _ask_embedded(self, frame: Frame, refs: tuple[str, ...] | None, step: Step) -> Any:
        await self.tab.feature(DomInspector).find_roots(frame, again=True)
        return await frame.call("locateStep", refs, step)


async def _in_order(elements: list[_Element]) -> list[_Element]:
    """Frame by frame, and in each as its document has them."""
    refs: dict[Frame, list[str]] = {}
    for frame, ref in elements:
        refs.setdefault(frame, []).append(ref)
    return [(f, ref) for f in refs for ref in await f.call("refsInOrder", refs[f])]


def _by_frame(elements: list[_Element]) -> list[tuple[Frame, tuple[str, ...]]]:
    groups = itertools.groupby(elements, itemgetter(0))
    return [(frame, tuple(ref for _, ref in group)) for frame, group in groups]
