"""Responses that a direct load got, kept for a moment so that a tab can show one unrequested.

A page that turns out to need a browser thus costs its site one request, and the browser's reading
is of the very bytes that it is compared with.
"""

import secrets
from typing import NamedTuple

from ...._wire.network.hosts import is_private_address
from ...._wire.page.fetching import AS_PUBLIC
from ...._wire.page.navigation import Navigation
from ...chromium.devtools import Json
from ...engine import Engine
from ...navigation.responses import Paused

# The oldest go first. One that is gone is simply requested again.
_MAX_BYTES = 48 << 20
_MAX_COUNT = 256


class Replay(NamedTuple):
    navigation: Navigation
    body: bytes
    cookies: list[Json]
    """Those of an ephemeral identity. Any other has its own already."""


class Replays:
    """A service."""

    def __init__(self, engine: Engine) -> None:
        self._kept: dict[int, Replay] = {}
        self._bytes = 0

    def keep(self, replay: Replay) -> int:
        # A pool may ask another engine for it, which must not have one of that number.
        number = secrets.randbits(52)
        self._kept[number] = replay
        self._bytes += len(replay.body)
        while self._bytes > _MAX_BYTES or len(self._kept) > _MAX_COUNT:
            self.take(next(iter(self._kept)))
        return number

    def take(self, number: int | None) -> Replay | None:
        replay = self._kept.pop(number or 0, None)
        self._bytes -= len(replay.body) if replay else 0
        return replay


class Replayer:
    """Answers a visit's first request. A reload, as after a challenge, goes to the site."""

    def __init__(self, replay: Replay) -> None:
        self._replay: Replay | None = replay

    def answer(self, request: Paused) -> None:
        replay = self._replay
        if replay is None or request.url != replay.navigation.url.partition("#")[0]:
            request.proceed()
            return
        self._replay = None
        headers = [pair for pair in replay.navigation.headers if pair[0].lower() != "set-cookie"]
        if replay.navigation.content_type is None:
            headers = [pair for pair in headers if pair[0].lower() != "content-type"]
            headers.append(("Content-Type", "text/html"))
        address = replay.navigation.remote_address
        if address and not is_private_address(address):
            headers.append(AS_PUBLIC)
        request.fulfill(replay.navigation.status or 200, headers, replay.body)
