"""What a trace holds, within its size."""

import time
from collections import deque
from dataclasses import dataclass, field

MAX_STEPS = 5000
MAX_LINES = 5000
MAX_TEXT = 2000


@dataclass
class View:
    """A page at one moment. `picture` is a JPEG in base64, and `note` says why there is none."""

    url: str = ""
    picture: str = ""
    tree: str = ""
    note: str = ""

    @property
    def size(self) -> int:
        # Escaping makes the tree's text longer.
        return len(self.picture) + 2 * len(self.tree)


@dataclass(eq=False)
class Step:
    """One call of the caller's, however many it took on the wire."""

    name: str
    where: str
    source: str
    page: int | None = None
    detail: str = ""
    started: float = field(default_factory=time.time)
    ended: float = 0
    before: View | None = None
    after: View | None = None
    error: str = ""
    note: str = ""
    #: Whether its error is the one that ended the block.
    is_fatal: bool = False


@dataclass
class Line:
    """A console message or a request."""

    time: float
    kind: str
    text: str
    is_bad: bool = False


class Record:
    """The oldest pictures go first, then trees, then steps. The counts say how many."""

    def __init__(self, title: str, max_bytes: int) -> None:
        self.title = title
        self.max_bytes = max_bytes
        self.started = time.time()
        self.steps: deque[Step] = deque()
        self.lines: deque[Line] = deque()
        self.error = ""
        self.page_names: dict[int, str] = {}
        self.dropped_pictures = self.dropped_trees = self.dropped_steps = self.dropped_lines = 0
        self._pictured: deque[View] = deque()
        self._views: deque[View] = deque()
        self._size = 0

    def add_step(self, step: Step) -> None:
        self.steps.append(step)
        if len(self.steps) > MAX_STEPS:
            self.steps.popleft()
            self.dropped_steps += 1

    def add_line(self, line: Line) -> None:
        self.lines.append(line)
        if len(self.lines) > MAX_LINES:
            self.lines.popleft()
            self.dropped_lines += 1

    def add_view(self, view: View) -> View:
        self._views.append(view)
        self._pictured += [view] * bool(view.picture)
        self._size += view.size
        while self._size > self.max_bytes:
            self._drop_view()
        return view

    def shrink(self, excess: int) -> bool:
        """Give up about `excess` bytes. False if nothing is left to give up."""
        goal = self._size - excess
        if self._views:
            while self._views and self._size > goal:
                self._drop_view()
        elif len(self.lines) > len(self.steps):
            for _ in range(-(-len(self.lines) // 4)):
                self.lines.popleft()
                self.dropped_lines += 1
        elif self.steps:
            for _ in range(-(-len(self.steps) // 4)):
                self.steps.popleft()
                self.dropped_steps += 1
        else:
            return False
        return True

    def _drop_view(self) -> None:
        # The newest picture may be that of the failure.
        is_picture = len(self._pictured) > (len(self._views) > 1)
        view = (self._pictured if is_picture else self._views).popleft()
        self._size -= view.size
        self.dropped_pictures += bool(view.picture)
        self.dropped_trees += not is_picture
        if view.picture and not is_picture:
            self._pictured.clear()
        view.picture, view.tree = "", view.tree * is_picture
        view.note = "Left out, to keep the file within its size."
        self._size += view.size
