"""Answering a page's requests in Python."""

from collections.abc import Awaitable, Callable, Mapping
from typing import Any, TypedDict, Unpack

import anyio

from ..._wire.arguments.hooks import Incoming, RequestAnswerArguments
from ..._wire.arguments.requests import Outgoing, RequestFacts
from ..._wire.codec import parse
from ..._wire.errors import (
    ClosedError,
    ConflictError,
    InvalidArgsError,
    NotFoundError,
)
from ..._wire.media_types import type_of_file
from ..._wire.network.kinds import ResourceType
from ..._wire.public import public
from ..base.core import CLOSE_GRACE
from ..base.navigation import resolve_url
from ..base.options import check_names
from ..base.saving import PathLike
from ..base.url_patterns import UrlMatch, url_matcher
from ..network.requests import Request
from .hook import Hook, Item, Scope, call_theirs
from .http import HttpResponse, check_count, check_method, merge_headers, read_response
from .request_bodies import UNSET, encode_body, read_file

_TEXT_TYPES = {ResourceType.SCRIPT: "text/javascript", ResourceType.STYLESHEET: "text/css"}
_REASONS = {
    reason.lower(): reason
    for reason in (
        *("Failed", "Aborted", "TimedOut", "AccessDenied", "NameNotResolved", "BlockedByClient"),
        *("ConnectionClosed", "ConnectionReset", "ConnectionRefused", "ConnectionAborted"),
        *("ConnectionFailed", "InternetDisconnected", "AddressUnreachable", "BlockedByResponse"),
    )
}


@public
class RequestChanges(TypedDict, total=False):
    """The changes that `proceed`, `fetch` and `fallback` can make to an intercepted request.

    `headers` are merged into the request's own, and a value of None removes a header. The page does
    not see a changed `url`.
    """

    url: str | None
    method: str | None
    headers: Mapping[str, str | None] | None
    body: str | bytes | None
    json: object


class _Answer:
    """The one answer that a request gets."""

    def __init__(self, hook: Hook, request_id: int) -> None:
        self._hook, self._id = hook, request_id
        self.is_given = False
        # From its sending until it is accepted, or else until the handler has ended.
        self.verdict: anyio.Event | None = None

    async def give(self, action: Any, **more: Any) -> None:
        if self.is_given:
            raise ConflictError("the request was answered already")
        self.is_given = True
        self.verdict = self.verdict or anyio.Event()
        arguments = RequestAnswerArguments(
            token=self._hook.token, id=self._id, action=action, **more
        )
        try:
            await self._hook.browser.call(arguments)
        except (NotFoundError, ClosedError):
            # Its page or its block has ended, and nobody waits for the answer.
            pass
        except BaseException:
            self.is_given = False
            raise
        self._hook.unfinished.discard(self._id)
        self.verdict.set()


@public
class InterceptedRequest(Request):
    """A paused request, given to an `intercept` handler: Playwright's `Route` and `Request` in one.

    If the handler returns without answering it, it goes on as with `fallback`.
    """

    def __init__(self, hook: Hook, item: Item, answer: _Answer) -> None:
        super().__init__(hook.page_of(item), parse(item["request"], RequestFacts))
        self._hook, self._id = hook, item["id"]
        self._answer = answer
        self._is_fetched = self._has_no_answer = False

    async def all_headers(self, *, timeout: float | None = None) -> tuple[tuple[str, str], ...]:
        """Return the headers as sent, or just `headers` if the request is still unanswered."""
        if self._answer.is_given:
            return await super().all_headers(timeout=timeout)
        return tuple(self.headers.items())

    async def fulfill(
        self,
        *,
        status: int | None = None,
        headers: Mapping[str, str | None] | None = None,
        content_type: str | None = None,
        body: str | bytes | None = None,
        json: object = UNSET,
        path: PathLike | None = None,
        response: HttpResponse | None = None,
    ) -> None:
        """Answer the request with a mock response: `body`, `json` or the file at `path`.

        The status is 200 by default. With a `response`, as from `fetch`, the other arguments
        override parts of it. Without one, CORS headers let any origin read the response, unless
        `headers` overrides them.
        """
        if status is not None and not (type(status) is int and 200 <= status <= 599):
            raise InvalidArgsError(f"status must be from 200 to 599, not {status!r}")
        if not isinstance(response, HttpResponse | None):
            raise InvalidArgsError("response must come from fetch() or from page.request")
        implied = None
        if path is not None:
            if body is not None:
                raise InvalidArgsError("give the body in one way only")
            body = await read_file(path)
            implied = type_of_file(path)
        data, kind = encode_body(body, json)
        base = response.headers if response else self._open_to_any_origin()
        kind = content_type or kind or implied
        if kind is None and isinstance(body, str):
            is_page = self.is_navigation
            usual = _TEXT_TYPES.get(self.resource_type, "text/html" if is_page else "text/plain")
            kind = ((response and response.header("content-type")) or usual).partition(";")[0]
        if kind and isinstance(body, str) and "charset" not in kind.lower():
            kind += "; charset=utf-8"
        answer = Incoming(
            status=status or (response.status if response else 200),
            headers=merge_headers(
                merge_headers(base, {"content-type": kind} if kind else {}), headers
            ),
            body=(response.body if response else b"") if data is None else data,
        )
        await self._answer.give("fulfill", response=answer)

    async def abort(self, reason: str = "failed") -> None:
        """Fail the request with a network error, such as `"timed_out"` or `"connection_refused"`.

        `"internet_disconnected"` is another. An unknown `reason` raises an error that lists them.
        """
        if (known := _REASONS.get(str(reason).lower().replace("_", ""))) is None:
            raise InvalidArgsError(f"reason must be one of {', '.join(_REASONS)}, not {reason!r}")
        await self._answer.give("abort", reason=known)

    async def proceed(self, **changes: Unpack[RequestChanges]) -> None:
        """Send the request, with any changes, like Playwright's `continue_`.

        Other handlers are skipped. The network policy checks the request as it is sent.
        """
        await self._answer.give("proceed", changes=self._changed(changes))

    async def fetch(
        self,
        *,
        max_redirects: int | None = None,
        timeout: float | None = None,
        **changes: Unpack[RequestChanges],
    ) -> HttpResponse:
        """Send the request and return its response, to change it with `fulfill(response=...)`.

        The page gets nothing until then. Redirects are followed, up to `max_redirects`; with 0, a
        redirect is returned. Raises `FailedError` if there is no response, or its body is over 64
        MiB.
        """
        if self._is_fetched or self._answer.is_given:
            raise ConflictError("the request was sent or answered already")
        arguments = RequestAnswerArguments(
            token=self._hook.token, id=self._id, action="fetch", changes=self._changed(changes)
        )
        arguments.max_redirects = check_count("max_redirects", max_redirects)
        self._is_fetched = True
        try:
            fetched = await self._hook.browser.run(arguments, timeout=timeout)
        except BaseException:
            self._has_no_answer = True
            raise
        return read_response(parse(fetched.response, Incoming))

    async def fallback(self, **changes: Unpack[RequestChanges]) -> None:
        """Pass the request to the handler of an older `intercept` block, or else send it.

        It takes the same changes as `proceed`, and older handlers see the changed request.
        """
        action = "abort" if self._has_no_answer else "fallback"
        await self._answer.give(action, changes=self._changed(changes))

    def _open_to_any_origin(self) -> tuple[tuple[str, str], ...]:
        origin = self.headers.get("origin")
        allowed = {
            "access-control-allow-origin": origin,
            "access-control-allow-credentials": "true",
        }
        return tuple((name, value) for name, value in allowed.items() if origin and value)

    def _changed(self, changes: RequestChanges) -> Outgoing:
        check_names(changes, RequestChanges)
        url, method, headers = changes.get("url"), changes.get("method"), changes.get("headers")
        data, kind = encode_body(changes.get("body"), changes.get("json", UNSET))
        own = ({"content-type": kind} if kind else {}) | {
            name.lower(): value for name, value in (headers or {}).items()
        }
        url = url and resolve_url(url, self.url)
        if url and not url.lower().startswith(("http://", "https://")):
            raise InvalidArgsError("a request can only be sent on to an http or https URL")
        return Outgoing(
            url=url,
            method=method and check_method(method),
            headers=merge_headers(self.headers, own) if own else None,
            body=data,
        )


RequestHandler = Callable[[InterceptedRequest], Awaitable[object] | object]
"""A function for `intercept`. It gets an `InterceptedRequest`, and may be async."""


@public
class Interception:
    """Controls a running `intercept` block: `async with page.intercept(...) as interception`."""

    def __init__(self, interceptor: "Interceptor") -> None:
        self._interceptor = interceptor

    def stop(self) -> None:
        """Stop intercepting new requests. Running handlers continue."""
        self._interceptor.left = 0

    async def finish(self) -> None:
        """Stop intercepting, and wait for running handlers. Leaving the block cancels them."""
        self.stop()
        for done in list(self._interceptor.running):
            await done.wait()


class Interceptor:
    """One `intercept` block. `errors` has what its pattern or its handler raised."""

    def __init__(
        self, scope: Scope, pattern: UrlMatch, handler: RequestHandler, times: int | None
    ) -> None:
        if not callable(handler):
            raise InvalidArgsError("the handler must be a function of the request")
        if times is not None and not (type(times) is int and times > 0):
            raise InvalidArgsError(f"times must be a whole number from 1, not {times!r}")
        self.hook = Hook(scope, self._offered)
        self.errors: list[BaseException] = []
        self._matches = url_matcher(pattern, scope.base_url)
        self._handler = handler
        self.left = times
        self.running: set[anyio.Event] = set()
        self._handling: set[_Answer] = set()

    async def hear_verdicts(self) -> None:
        """A refused answer fails its request, which may end the block before the handler knows."""
        with anyio.move_on_after(CLOSE_GRACE):
            for answer in list(self._handling):
                if answer.verdict:
                    await answer.verdict.wait()

    def _offered(self, item: Item) -> None:
        answer = _Answer(self.hook, item["id"])
        request = InterceptedRequest(self.hook, item, answer)
        try:
            is_ours = self.left != 0 and self._matches(request.url)
        except Exception as error:
            self.errors.append(error)
            self.hook.handle(request.abort)
            return
        if not is_ours:
            self.hook.handle(request.fallback)
        elif item["is_preflight"]:
            # A mocked host may not exist, so it cannot be asked for leave.
            self.hook.handle(lambda: answer.give("fulfill"))
        else:
            self.left = self.left and self.left - 1
            self.hook.unfinished.add(item["id"])
            self.running.add(done := anyio.Event())

            def ended() -> None:
                self.running.discard(done)
                done.set()

            self.hook.handle(lambda: self._handle(request, answer), ended)

    async def _handle(self, request: InterceptedRequest, answer: _Answer) -> None:
        self._handling.add(answer)
        try:
            returned = await call_theirs(self._handler, request)
        finally:
            self._handling.discard(answer)
            if answer.verdict:
                answer.verdict.set()
        # A page that closes under a handler is not the handler's fault.
        if returned.error and not isinstance(returned.error, ClosedError):
            self.errors.append(returned.error)
        if not answer.is_given:
            await (
                request.abort() if returned.error or returned.was_cancelled else request.fallback()
            )
