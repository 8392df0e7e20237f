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
    """A console message or an uncaught error. A Sketerm gives only `id`, `level` and `text`."""

    id: int
    level: Literal["debug", "log", "warn", "error", "fatal"]
    """The severity. `console.info` has the level `"log"`."""
    text: str
    timestamp: float | None = None
    """When it was logged, in seconds since the epoch."""
    thrown: Literal["uncaught_exception", "unhandled_rejection"] | None = None
    """The kind of uncaught error, or None for a message."""
    from_browser: bool = False
    """Whether Chromium itself logged it, as when an image fails to load."""
    method: str | None = None
    """The `console` method that was called, such as `"info"` or `"table"`."""
    url: str | None = None
    """The URL of the script that logged it."""
    line: int | None = None
    """The line in that script. It and `column` count from 1."""
    column: int | None = None
    error_name: str | None = None
    """The name of the uncaught value, if it is an `Error`."""
    error_message: str | None = None
    """The message of the uncaught value."""
    stack: str | None = None
    """The stack trace of the uncaught value, if it is an `Error`."""

    def __post_init__(self) -> None:
        msgspec.structs.force_setattr(self, "text", text_without_credentials(self.text))


@public
class ConsoleLog(msgspec.Struct, frozen=True):
    """Console messages from `Page.console`, oldest first. Iterate over it, or use `messages`."""

    messages: tuple[ConsoleMessage, ...]
    cursor: int
    """Pass this as `since` to get only later messages."""
    dropped: int
    """How many of the requested messages were no longer stored, or were cut by `limit`."""

    def __iter__(self) -> Iterator[ConsoleMessage]:
        return iter(self.messages)

    def __len__(self) -> int:
        return len(self.messages)


@public
class NetworkRequest(msgspec.Struct, frozen=True, kw_only=True):
    """A summary of one request, from `Page.network`. Each hop of a redirect is a separate one.

    It was `blocked`, is `pending`, or has ended with a `status` or an `error`.
    """

    seq: int
    """The request's number in this page. Later requests have higher numbers."""
    method: str
    url: str
    type: ResourceType
    status: int | None = None
    status_text: str | None = None
    content_type: str | None = msgspec.field(default=None, name="mime")
    size: int | None = None
    """The bytes received."""
    duration: float | None = None
    """How long the request took, in seconds."""
    error: str | None = None
    pending: bool = False
    blocked: bool = False
    blocked_reason: str | None = msgspec.field(default=None, name="reason")
    redirected: bool = msgspec.field(default=False, name="redirect")
    """Whether the response was a redirect."""
    previous_seq: int | None = msgspec.field(default=None, name="prev_seq")
    """The `seq` of the request that redirected to this one."""
    url_truncated: bool = False
    """Whether `url` was truncated, which happens at 8,192 characters."""


@public
class NetworkLog(msgspec.Struct, frozen=True):
    """Requests from `Page.network`, oldest first. Iterate over it, or use `requests`."""

    requests: tuple[NetworkRequest, ...]
    cursor: int
    """Pass this as `since` to get only later requests."""
    dropped: int
    """How many requests after `since` were no longer stored."""
    total: int
    """How many requests the page has ever made."""
    blocked: int
    """How many of all those were blocked."""

    def __iter__(self) -> Iterator[NetworkRequest]:
        return iter(self.requests)

    def __len__(self) -> int:
        return len(self.requests)


class LogMethods(PageBase):
    """Logs."""

    async def console(
        self, *, since: int = 0, limit: int | None = None, this_document: bool = False
    ) -> ConsoleLog:
        """Return the page's console messages and uncaught errors, across navigations.

        The engine keeps the last 1,000, from frames and workers too. A Sketerm keeps 200.

        Args:
            since: The `cursor` of an earlier result, to get only later messages.
            limit: Return only this many, the newest.
            this_document: Leave out those from before the last navigation. Engine only.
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
        """Return a summary of the page's requests, across navigations.

        `since` is the `cursor` of an earlier result. The engine keeps the last 1,000, and a Sketerm
        128. To see how a `pending` request ended, call again with `since` below its `seq`. For
        headers and bodies, use `requests`.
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
        """Return the page's last 1,000 requests, with headers, bodies and responses. Engine only.

        With `since`, return only those with a higher `seq`. `limit` keeps only that many, the
        oldest.
        """
        arguments = RequestsArguments(since=check_cursor(since), limit=check_limit(limit))
        listed = await self._core.run(arguments, ordered=False)
        return [Request(self._core, facts) for facts in listed.requests]

    async def set_filtering(self, enabled: bool) -> None:
        """Turn this page's ad blocking on or off: `filter_lists`, or a Sketerm's own list."""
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
