"""What a stage can hear of, and what it can ask of the scheduler."""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol

from ..._wire.errors import SketermError
from ..changes import ChangeDetector, Finished
from ..frontier import Entry, Frontier
from ..loading import Loaded, Loader, Task
from ..pages.history import History
from ..pages.records import Records
from ..politeness import Host, Hosts
from ..robots import RobotsCache
from ..shapes import Shapes
from ..state import State
from .discovery import Discovery


@dataclass(frozen=True, kw_only=True)
class ScheduleOptions:
    """The options that decide which requests start, and when."""

    max_pages: int | None
    has_max_depth: bool
    obey_robots: bool
    user_agent: str
    delay: float
    host_concurrency: int
    retries: int
    max_wait: float
    max_gone: float
    finds_sitemaps: bool
    prune: bool
    dedupe: bool
    has_login: bool
    obeys_nofollow: bool


@dataclass(eq=False)
class Load:
    """A page that was loaded, on its way through the stages."""

    entry: Entry
    host: Host
    loaded: Loaded
    landed: str
    """Where it ended, as the frontier spells it."""
    is_copy: bool = False
    is_poor: bool = False
    repeats: float = 0.0
    """The share of its records, or else of its lines, that earlier pages had."""
    new_links: int = 0
    """How many links to likely content it was the first to show."""


class Scheduling(Protocol):
    options: ScheduleOptions
    state: State
    frontier: Frontier
    history: History
    records: Records
    changes: ChangeDetector
    shapes: Shapes
    discovery: Discovery
    hosts: Hosts
    robots: RobotsCache
    loader: Loader
    in_flight: list[Entry]
    failure: SketermError | None
    """Once a stage sets it, nothing more starts, and the crawl raises it."""

    @property
    def loads_left(self) -> float: ...

    def note_work(self, hosts: Iterable[str]) -> None:
        """URLs of these hosts were queued."""

    def start(
        self,
        host: Host,
        entry: Entry,
        request: Callable[[], Awaitable[None]],
        *,
        is_robots: bool = False,
    ) -> None:
        """Run a request in one of the host's places."""

    def put_back(self, entry: Entry, *, tried: bool) -> None: ...

    def finish(self, results: Sequence[Finished], load: Load | None = None) -> None:
        """Send results through `before_delivery`. A load may have none."""

    def offer(self, finished: Finished) -> None:
        """Hand a result to the caller."""

    async def resume(self, load: Load, after: "Stage") -> None:
        """Send a load that was kept back through the remaining stages."""


class Stage:
    """The hooks are in the order that a URL meets them. True ends its way through that hook."""

    def __init__(self, crawl: Scheduling) -> None:
        self.crawl = crawl

    def choose(self, host: Host, entry: Entry) -> Entry | None:
        """The URL to take in place of `entry`, or None to wait for one of the host's requests."""
        return entry

    def before_load(self, host: Host, entry: Entry) -> bool:
        return False

    def prepare(self, task: Task) -> Task:
        return task

    async def after_load(self, load: Load) -> bool:
        return False

    def before_delivery(self, results: Sequence[Finished], load: Load | None) -> bool:
        return False

    async def release(self) -> bool:
        """Nothing is left to load. Let go of something that was kept back, if there is any."""
        return False
