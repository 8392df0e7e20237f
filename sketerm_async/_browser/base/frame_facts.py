"""What the engine has told of each page's embedded frames.

It is kept by the browser, since the engine tells of a page's frames before it tells of the page.
"""

from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from weakref import WeakValueDictionary

import sketerm_async

from ..._rpc.connection import Connection
from ..._wire.capabilities import FRAME_CHANGED

# An event is read some time after it happened, and may name a frame that has gone by then.
_DETACHED_KEPT = 1000


@dataclass(eq=False)
class FrameFacts:
    """`key` names the frame on the wire. That of a main frame is empty."""

    key: str
    parent: str = ""
    url: str = ""
    name: str = ""
    is_detached: bool = False
    face: "sketerm_async.Frame | None" = None


class FrameRegistry:
    def __init__(self, connection: Connection) -> None:
        self._attached: dict[int, dict[str, FrameFacts]] = {}
        self._known: WeakValueDictionary[tuple[int, str], FrameFacts] = WeakValueDictionary()
        self._detached: deque[FrameFacts] = deque(maxlen=_DETACHED_KEPT)
        connection.on_notification[FRAME_CHANGED] = self._changed

    def attached(self, handle: int) -> list[FrameFacts]:
        """A page's embedded frames, oldest first."""
        return list(self._attached.get(handle, {}).values())

    def facts(self, handle: int, key: str) -> FrameFacts:
        return self._known.setdefault((handle, key), FrameFacts(key, is_detached=True))

    def _changed(self, told: Mapping[str, Any]) -> None:
        handle, facts = told["view"], self.facts(told["view"], told["frame"])
        facts.parent, facts.url, facts.name = told["parent"], told["url"], told["name"]
        facts.is_detached = told["detached"]
        attached = self._attached.setdefault(handle, {})
        attached[facts.key] = facts
        if facts.is_detached:
            self._detached.append(attached.pop(facts.key))
        if not attached:
            del self._attached[handle]
