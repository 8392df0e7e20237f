"""`page.capture`."""

from __future__ import annotations

import base64
from collections.abc import Sequence
from typing import Any, Literal, TypedDict, Unpack

import anyio
from msgspec.structs import replace

from ..._wire.arguments.network import (
    CaptureBody,
    CaptureBodyArguments,
    CaptureListArguments,
    CaptureListing,
    CaptureSetArguments,
    ExchangeRow,
)
from ..._wire.arguments.tree import WaitArguments
from ..._wire.codec import parse
from ..._wire.errors import InvalidArgsError, ProtocolMismatchError, SketermTimeoutError
from ..._wire.network.capture import (
    CLAUSES,
    END,
    MAX_INLINE_BYTES,
    MAX_LISTED,
    as_json,
    callers_clauses,
)
from ..._wire.network.capture_bodies import as_received, suffix_for
from ..._wire.public import public
from ..base.core import PageCore
from ..base.options import check_names
from ..base.saving import PathLike, SavedFile, absolute, save
from .captured import CapturedBody, CaptureLog, Exchange, read_exchange, truncation

BodyPart = Literal["response", "request"]
"""Which body of a captured exchange to read."""


@public
class ResponseMatch(TypedDict, total=False):
    """Conditions on a response to wait for: its `status`, and the fields of `CaptureFilter`.

    All that are given must match. Unlike in a `CaptureFilter`, `types` defaults to every type.
    """

    url_contains: str
    url_regex: str
    hosts: Sequence[str]
    methods: Sequence[str]
    types: Sequence[str]
    mime_prefixes: Sequence[str]
    status: int


@public
class PageCapture:
    """The requests and responses that a page has captured, as `Page.capture`.

    The page must be opened with `capture=`, or these methods raise `ConflictError`.
    """

    def __init__(self, page: PageCore) -> None:
        self._page = page

    async def mark(self) -> int:
        """Return the current cursor. Pass it as `since` to get only what finishes after now."""
        return (await self._list(END, 1)).head_cursor

    async def exchanges(
        self, *, since: int = 0, limit: int | None = None, in_flight: bool = False
    ) -> CaptureLog:
        """List the captured exchanges that finished after the cursor `since`, oldest first.

        `limit` keeps only that many. With `in_flight`, the unfinished exchanges follow.
        """
        _check_number("since", since, 0)
        left = END if limit is None else _check_number("limit", limit, 1)
        finished: list[Exchange] = []
        while True:
            listing = await self._list(since, min(left - len(finished), MAX_LISTED), in_flight)
            rows = list(map(read_exchange, listing.exchanges))
            finished += (row for row in rows if row.cursor)
            stuck, since = listing.next_since <= since, listing.next_since
            if stuck or not listing.more or len(finished) >= left:
                return CaptureLog(
                    exchanges=(*finished, *(row for row in rows if not row.cursor)),
                    cursor=since,
                    more=listing.more,
                    active=listing.capture_state == "active",
                    in_flight=listing.in_flight,
                    stored_bytes=listing.stored_bytes,
                    dropped={cause: count for cause, count in listing.dropped.items() if count},
                )

    async def wait_for(
        self,
        *,
        since: int | None = None,
        timeout: float | None = None,
        **match: Unpack[ResponseMatch],
    ) -> Exchange:
        """Wait for the first match that finishes after the cursor `since`, or else after now.

        To get each match once, pass the previous one's `cursor` as `since`. A failed request counts
        as finished. Raises `SketermTimeoutError` after `timeout` seconds.
        """
        clauses, seconds = check_match(match), self._page.seconds(timeout)
        since = await self.mark() if since is None else _check_number("since", since, 0)
        arguments = WaitArguments(condition="response", since=since, response=clauses)
        try:
            result = await self._page.run(arguments, timeout=seconds, ordered=False)
        except SketermTimeoutError as error:
            if type(error) is not SketermTimeoutError:
                raise
            raise SketermTimeoutError(await self._why_none(since, seconds)) from None
        return read_exchange(parse(result.response, ExchangeRow))

    async def body(
        self, exchange: Exchange | int, *, part: BodyPart = "response", timeout: float | None = None
    ) -> CapturedBody:
        """Return the captured body of an exchange, given as an `Exchange` or its `seq`.

        Raises `NotFoundError` if the exchange was cleared.
        """
        import tempfile

        if part not in ("response", "request"):
            raise InvalidArgsError(f"part must be 'response' or 'request', not {part!r}")
        seq = exchange.seq if isinstance(exchange, Exchange) else exchange
        which = CaptureBodyArguments(seq=_check_number("exchange", seq, 0), part=part)
        answer = await self._body(replace(which, max_bytes=MAX_INLINE_BYTES), timeout)
        if answer.inline_truncated:
            with tempfile.TemporaryDirectory() as folder:
                file = anyio.Path(folder, "body")
                answer = await self._body(replace(which, out_file=str(file)), timeout)
                data = await file.read_bytes()
        else:
            data = (answer.body or "").encode()
        try:
            data = base64.b64decode(data) if answer.encoding == "base64" else data
            data = as_received(data) if answer.transcoded_from else data
        except ValueError:
            raise ProtocolMismatchError("the server sent a body in another encoding") from None
        return CapturedBody(
            data=data,
            size=max(answer.delivered_bytes, len(data)),
            truncated=truncation(answer.capture_truncated, answer.capture_truncated_reason),
            complete=answer.complete,
            content_type=answer.mime or None,
            charset=answer.charset.lower() or None,
            headers=tuple(
                (each.get("name", ""), each.get("value", "")) for each in answer.headers or ()
            ),
        )

    async def save(
        self, exchange: Exchange | int, path: PathLike, *, part: BodyPart = "response"
    ) -> SavedFile:
        """Save a captured body to a file that only its owner can read, even a truncated body."""
        return await save(path, (await self.body(exchange, part=part)).data)

    async def save_all(self, directory: PathLike, *, since: int = 0) -> dict[Exchange, SavedFile]:
        """Save each response body that finished after `since`, with names such as `<seq>.json`."""
        folder = absolute(directory)
        return {
            each: await self.save(each, folder / f"{each.seq}{suffix_for(each.content_type or '')}")
            for each in await self.exchanges(since=since)
        }

    async def clear(self, *, upto: int | None = None) -> None:
        """Discard the exchanges up to and including the cursor `upto`, to free their memory.

        With no `upto`, discard all, including those in flight.
        """
        # On the wire 0 means everything, but as a mark it means that nothing had finished.
        if upto is not None and _check_number("upto", upto, 0) == 0:
            await self.mark()
        else:
            await self._page.call(
                CaptureSetArguments(action="clear", upto=upto or 0), ordered=False
            )

    async def disable(self) -> None:
        """Stop capturing permanently. The finished exchanges stay readable."""
        await self._page.call(CaptureSetArguments(action="disable"), ordered=False)

    async def _list(self, since: int, limit: int, in_flight: bool = False) -> CaptureListing:
        arguments = CaptureListArguments(since=since, max=limit, include_in_flight=in_flight)
        return await self._page.run(arguments, ordered=False)

    async def _body(self, arguments: CaptureBodyArguments, timeout: float | None) -> CaptureBody:
        return await self._page.run(arguments, timeout=timeout, ordered=False)

    async def _why_none(self, since: int, seconds: float) -> str:
        listing = await self._list(END, 1)
        return (
            f"no matching response was captured in {seconds:g} s (others finished: "
            f"{max(listing.head_cursor - since, 0)}, in flight: {listing.in_flight}, "
            f"dropped at a cap: {sum(listing.dropped.values())})"
        )


def check_match(match: ResponseMatch) -> dict[str, Any]:
    check_names(match, ResponseMatch)
    return as_json(callers_clauses(match, (*CLAUSES, "status")))


def _check_number(name: str, value: object, low: int) -> int:
    if type(value) is not int or not low <= value <= END:
        raise InvalidArgsError(f"{name} must be an integer from {low} to {END:,}, not {value!r}")
    return value
