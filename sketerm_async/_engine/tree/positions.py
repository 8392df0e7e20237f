"""Where nodes are in the window, through any frames around them."""

from __future__ import annotations

import contextlib
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from ..._wire.errors import FailedError, StaleRefError
from ..chromium.devtools import DevToolsError
from ..core.frames import Frame
from ..core.tab import Tab
from .tree import tree_of

Corners = tuple[float, float, float, float]


async def owner_ref(frame: Frame) -> str:
    """The ref of the `<iframe>` around `frame`, in its parent."""
    return str(await frame.call_on_owner("refOf"))


async def out_of_frames(frame: Frame, points: Any) -> Any:
    """Points of `frame` as points of the window. None if it has left the page."""
    while frame.parent and points:
        points = await frame.parent.call("outOfFrame", await owner_ref(frame), points)
        frame = frame.parent
    return points


async def corners_of(tab: Tab, ids: Iterable[int], *, exposed: bool = False) -> dict[int, Corners]:
    """Left, top, right and bottom of the nodes that have a box, or else that a press reaches."""
    by_frame: dict[Frame, dict[int, str]] = defaultdict(dict)
    for node_id in ids:
        with contextlib.suppress(StaleRefError):
            frame, ref = tree_of(tab).locate(node_id)
            by_frame[frame][node_id] = ref
    corners = {}
    for frame, refs in by_frame.items():
        with contextlib.suppress(FailedError, DevToolsError):
            found = await frame.call("cornersOf", list(refs.values()), exposed)
            boxes = {node_id: box for node_id, box in zip(refs, found, strict=True) if box}
            points = await out_of_frames(frame, [point for box in boxes.values() for point in box])
            for at, node_id in enumerate(boxes if points else ()):
                corners[node_id] = (*points[2 * at], *points[2 * at + 1])
    return corners


async def hints_of(tab: Tab) -> dict[int, str]:
    """Take the hints that a walk has found, each with its node's place if it needs one."""
    hints, tree_of(tab).hints = tree_of(tab).hints, {}
    corners = await corners_of(tab, (node_id for node_id, (_, place) in hints.items() if place))
    texts = {}
    for node_id, (hint, place) in hints.items():
        parts = [hint] if hint else []
        if node_id in corners:
            left, top, right, bottom = corners[node_id]
            size = f" {right - left:.0f}x{bottom - top:.0f}" if place == "box" else ""
            parts.append(f"at {round((left + right) / 2)},{round((top + bottom) / 2)}{size}")
        if parts:
            texts[node_id] = ", ".join(parts)
    return texts
