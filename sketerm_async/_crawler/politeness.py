"""Whose turn it is: per-host concurrency, delays and pauses, for a bounded window of hosts.

Times are on the event loop's clock. Only pauses outlive the window, and the process.
"""

import math
import time
from dataclasses import dataclass, field
from datetime import UTC
from email.utils import parsedate_to_datetime

from .frontier import Frontier
from .state import State

WINDOW = 1024
FIRST_BACKOFF = 1.0
MAX_BACKOFF = 60.0
# So that one absurd header cannot shut a host out of a saved crawl for good.
MAX_PAUSE = 24 * 3600.0


def retry_after(value: str | None, date: str | None = None) -> float | None:
    """The seconds that a `Retry-After` header asks for, or None if it says nothing usable.

    A date is measured from the response's own `Date`, since the two clocks may differ.
    """
    value = (value or "").strip()
    if value.isascii() and value.replace(".", "", 1).isdigit():
        return min(float(value), MAX_PAUSE)
    if (until := _timestamp(value)) is None:
        return None
    return min(max(until - (_timestamp(date or "") or time.time()), 0.0), MAX_PAUSE)


def _timestamp(text: str) -> float | None:
    try:
        moment = parsedate_to_datetime(text)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return None


@dataclass(slots=True, eq=False)
class Host:
    name: str
    delay: float
    ready_at: float = -math.inf
    paused_until: float = -math.inf
    backoff: float = 0.0
    turn: int = 0
    has_work: bool = True
    held: bool = False
    """Nothing more starts until one of its requests ends."""
    running: list[int] = field(default_factory=list)
    """The depth of each request in flight."""
    listing_pages: int = 0
    other_turns: float = 0.0
    """How many loads other URLs are owed for those `listing_pages`."""


class Hosts:
    """The hosts being worked on. The rest wait in the frontier until one here has no work."""

    def __init__(
        self, state: State, frontier: Frontier, *, concurrency: int, delay: float, max_wait: float
    ) -> None:
        self._state = state
        self._frontier = frontier
        self._concurrency = concurrency
        self._delay = delay
        self._max_wait = max_wait
        self._hosts: dict[str, Host] = {}
        self._turns = 0
        self._cursor = ""
        self._more_outside = True

    def note_work(self, name: str, now: float) -> None:
        """A URL of this host was queued."""
        if host := self._hosts.get(name):
            host.has_work = True
        elif len(self._hosts) < WINDOW and not self._more_outside:
            self._admit(name, now)
        else:
            self._more_outside = True

    def next_ready(self, now: float, capacity: int) -> Host | None:
        """The host to serve now: fewest requests running first, then longest wait."""
        self._refill(now, max(WINDOW, 4 * capacity))
        busy = [host for host in self._hosts.values() if host.has_work or host.running]
        limit = self._concurrency
        if len(busy) > 1:
            # A slow host must not hold every tab at the moment that another's delay ends.
            limit = min(limit, max(capacity - 1, 1))
        ready = (
            host
            for host in busy
            if host.has_work
            and not host.held
            and host.ready_at <= now
            and len(host.running) < (1 if host.delay or host.backoff else limit)
        )
        return min(ready, key=lambda host: (len(host.running), host.turn), default=None)

    def next_wake(self, now: float) -> float:
        """When the first host that waits on the clock is due; infinity if none does."""
        times = (host.ready_at for host in self._hosts.values() if host.has_work)
        return min((at for at in times if at > now), default=math.inf)

    def started(self, host: Host, depth: int) -> None:
        self._turns += 1
        host.turn = self._turns
        host.running.append(depth)

    def ended(self, host: Host, depth: int, now: float, *, was_robots: bool = False) -> None:
        # The delay runs from the end of a load. Only then is it a true gap at the server, however
        # long the browser, or a far worker, took to send the request.
        host.running.remove(depth)
        host.held = False
        if host.delay <= self._max_wait:
            host.ready_at = max(host.ready_at, now + host.delay)
        elif not was_robots:
            # Such a delay ends the run, so it must bind the next, and must not cost the first page.
            host.ready_at = max(host.ready_at, now + host.delay)
            self._save_pause(host.name, min(host.ready_at - now, MAX_PAUSE))

    def set_crawl_delay(self, host: Host, seconds: float | None) -> None:
        host.delay = max(self._delay, seconds or 0.0)

    def recovered(self, host: Host, now: float) -> None:
        """The host answered well. A straggler from before its pause proves nothing."""
        if now >= host.paused_until:
            host.backoff = 0.0

    def pause(self, name: str, now: float, asked: float | None) -> None:
        """Leave a host alone for as long as it asked, or else for twice as long as last time."""
        host = self._hosts.get(name) or self._admit(name, now)
        if now >= host.paused_until:
            # Requests that were in flight together are one failure, not several.
            host.backoff = min(max(2 * host.backoff, FIRST_BACKOFF), MAX_BACKOFF)
        seconds = host.backoff if asked is None else max(asked, FIRST_BACKOFF)
        host.paused_until = max(host.paused_until, now + seconds)
        host.ready_at = max(host.ready_at, host.paused_until)
        self._save_pause(name, host.paused_until - now)

    def _save_pause(self, name: str, seconds: float) -> None:
        self._state.db.execute("REPLACE INTO pauses VALUES (?, ?)", (name, time.time() + seconds))
        self._state.commit()

    def _admit(self, name: str, now: float) -> Host:
        host = self._hosts[name] = Host(name, self._delay)
        if until := self._state.value("SELECT until FROM pauses WHERE host = ?", name):
            host.ready_at = host.paused_until = now + until - time.time()
        return host

    def _refill(self, now: float, size: int) -> None:
        room = size
        for host in list(self._hosts.values()):
            if not host.has_work and not host.running and host.ready_at <= now:
                del self._hosts[host.name]
            elif (host.has_work or host.running) and host.ready_at <= now + self._max_wait:
                room -= 1
        # One pass over the frontier's hosts at most, on from where the last one stopped.
        start, wrapped = self._cursor, False
        while self._more_outside and room > 0:
            name = self._frontier.next_host(self._cursor)
            if wrapped and (name is None or name > start):
                self._more_outside = False
            elif name is None:
                self._cursor, wrapped = "", True
            else:
                self._cursor = name
                if name not in self._hosts:
                    room -= self._admit(name, now).ready_at <= now + self._max_wait
