"""What a page has logged and requested."""

from collections.abc import Iterator
from typing import Literal

import msgspec

from ..._wire.arguments.base import facts_of
from ..._wire.arguments.network import ConsoleArguments, NetworkArguments, RequestRow
from ..._wire.arguments.requests import RequestsArguments
from ..._wire.codec import parse
from ..._wire.credentials import text_without_credentials
from ..._wire.errors import InvalidArgsError
from ..._wire.network.kinds import ResourceType
from ..._wire.public import public
from ..base.faces import PageBase
from .requests import Request

_MAX_ROWS = 1000


@public
class ConsoleMessage(msgspec.Struct, frozen=True):
    """A line on the console. `console.info` has the level `"log"`.

    `timestamp` is in seconds since the epoch, and `thrown` is set for an error that no script
    caught. Both are None on a Sketerm. The engine sets `from_browser` for what Chromium itself
    says, such as that an image failed to load.

    The other fields are the engine's. `method` is the console's, such as `"info"` or `"table"`.
    `url`, `line` and `column` say where in a script it was, counting from 1. What was thrown has
    an `error_message`, and an `error_name` and a `stack` if it is an `Error`.
    """

    id: int
    level: Literal["debug", "log", "warn", "error", "fatal"]
    text: str
    timestamp: float | None = None
    thrown: Literal["uncaught_exception", "unhandled_rejection"] | None = None
    from_browser: bool = False
    method: str | None = None
    url: str | None = None
    line: int | None = None
    column: int | None = None
    error_name: str | None = None
    error_message: str | None = None
    stack: str | None = None

    def __post_init__(self) -> None:
        msgspec.structs.force_setattr(self, "text", text_without_credentials(self.text))


@public
class ConsoleLog(msgspec.Struct, frozen=True):
    """Console messages, oldest first. Iterate over it, or use `messages`.

    Pass `cursor` as the next `since`. `dropped` counts the messages asked for but no longer held.
    """

    messages: tuple[ConsoleMessage, ...]
    cursor: int
    dropped: int

    def __iter__(self) -> Iterator[ConsoleMessage]:
        return iter(self.messages)

    def __len__(self) -> int:
        return len(self.messages)


@public
class NetworkRequest(msgspec.Struct, frozen=True, kw_only=True):
    """One request. Each hop of a redirect is one, and names the hop before in `previous_seq`.

    It was `blocked`, is `pending`, or has ended with a `status` or an `error`. `size` is the bytes
    received and `duration` is in seconds. A URL is cut at 8,192 characters, and then says so.
    """

    seq: int
    method: str
    url: str
    type: ResourceType
    status: int | None = None
    status_text: str | None = None
    content_type: str | None = msgspec.field(default=None, name="mime")
    size: int | None = None
    duration: float | None = None
    error: str | None = None
    pending: bool = False
    blocked: bool = False
    blocked_reason: str | None = msgspec.field(default=None, name="reason")
    redirected: bool = msgspec.field(default=False, name="redirect")
    previous_seq: int | None = msgspec.field(default=None, name="prev_seq")
    url_truncated: bool = False


@public
class NetworkLog(msgspec.Struct, frozen=True):
    """Requests, oldest first. Iterate over it, or use `requests`.

    Pass `cursor` as the next `since`. `dropped` counts the requests asked for but no longer held.
    `total` and `blocked` count all that the page ever made.
    """

    requests: tuple[NetworkRequest, ...]
    cursor: int
    dropped: int
    total: int
    blocked: int

    def __iter__(self) -> Iterator[NetworkRequest]:
        return iter(self.requests)

    def __len__(self) -> int:
        return len(self.requests)


class LogMethods(PageBase):
    """Logs."""

    async def console(
        self, *, since: int = 0, limit: int | None = None, this_document: bool = False
    ) -> ConsoleLog:
        """The console messages and uncaught errors after the cursor `since`, across navigations.

        The engine holds the last 1,000, from frames and workers too. A Sketerm holds 200.
        `limit` gives only the newest so many, and `dropped` then counts the others too.
        `this_document` (engine only) leaves out those from before the last load.
        """
        check_limit(limit)
        arguments = ConsoleArguments(since=check_cursor(since), messages=True)
        if this_document:
            self._core.backend.require("engine", "this_document=")
            arguments.this_document = True
        logged = await self._core.run(arguments, ordered=False)
        since = logged.since or since
        cursor = logged.last_id
        rows = (logged.messages or [])[-(limit or 0) :]
        messages = parse(list(map(facts_of, rows)), tuple[ConsoleMessage, ...])
        return ConsoleLog(messages, cursor, max(cursor - since - len(messages), 0))

    async def network(self, *, since: int = 0) -> NetworkLog:
        """The requests after the cursor `since`, across navigations.

        The engine holds the last 1,000, and a Sketerm 128. To see how a `pending` request ended,
        ask again from before its `seq`.
        """
        cursor = check_cursor(since)
        rows: list[RequestRow] = []
        while True:
            log = await self._core.run(NetworkArguments(since=cursor, max=_MAX_ROWS), ordered=False)
            rows += log.requests or ()
            # Not `next_seq`, which older servers give as one too many.
            cursor = rows[-1].seq if rows else cursor
            if not (log.requests and log.more) or len(rows) >= _MAX_ROWS:
                break
        dropped = max(cursor - since - len(rows), 0)
        requests = tuple(map(_request_of, rows))
        return NetworkLog(requests, cursor, dropped, log.total_requests, log.blocked)

    async def requests(self, *, since: int = 0, limit: int | None = None) -> list[Request]:
        """The requests of `network` in full, with their headers, bodies and responses. Engine only.

        `since` is a request's `seq`, and `limit` gives only the oldest so many after it.
        """
        arguments = RequestsArguments(since=check_cursor(since), limit=check_limit(limit))
        listed = await self._core.run(arguments, ordered=False)
        return [Request(self._core, facts) for facts in listed.requests]

    async def set_filtering(self, enabled: bool) -> None:
        """Switch this page's advert filter: Sketerm's own list, or the engine's `filter_lists`."""
        await self._core.call(NetworkArguments(action="enable" if enabled else "disable"))


def _request_of(row: RequestRow) -> NetworkRequest:
    duration = None if row.duration_ms is None else row.duration_ms / 1000
    return parse(facts_of(row) | {"duration": duration}, NetworkRequest)


def check_limit(limit: int | None) -> int | None:
    if limit is not None and not (type(limit) is int and limit > 0):
        raise InvalidArgsError(f"limit must be a whole number from 1, not {limit!r}")
    return limit


def check_cursor(since: int) -> int:
    if not isinstance(since, int) or not 0 <= since < 2**32:
        raise InvalidArgsError(f"since must be a cursor, from 0 up, not {since!r}")
    return since
