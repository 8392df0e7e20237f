"""One request that waits for its answer."""

import asyncio
from collections.abc import Callable

from msgspec.structs import asdict, replace

from ..._wire.arguments.hooks import MAX_BODY_BYTES, Incoming
from ..._wire.arguments.requests import Outgoing
from ..._wire.codec import given
from ..._wire.errors import FailedError
from .. import cdp
from ..chromium.devtools import DevToolsError, Session
from ..navigation.responses import Headers, Paused, fulfilment


class PausedRequest:
    """After `fetch` it stands for the paused response, which `fulfill` replaces.

    `credentials` gives the headers to add for a URL. Chromium drops them again at a redirect.
    """

    def __init__(
        self,
        session: Session,
        event: cdp.Fetch.RequestPaused,
        credentials: Callable[[str], dict[str, str]] = lambda _: {},
        key: str = "",
    ) -> None:
        self._credentials = credentials
        self.key = key
        self.changes = Outgoing()
        # Each hears of what is done to the request, before Chromium does.
        self.on_change: Callable[[Outgoing], None] = lambda _: None
        self.on_fulfill: Callable[[Incoming], None] = lambda _: None
        self.final_headers: Callable[[Headers], Headers] = lambda headers: headers
        self._redirects_left: int | None = None
        self._has_followed = False
        self.session = session
        self.event = event
        self.response: Incoming | None = None
        self.fetching: asyncio.Future[cdp.Fetch.RequestPaused] | None = None
        self.last_command: asyncio.Future[None] | None = None
        request = event.request
        self.url: str = request.url
        self.method: str = request.method
        self.headers: dict[str, str] = {k.lower(): v for k, v in request.headers.items()}
        self.headers |= {k.lower(): v for k, v in self._added_for(self.url).items()}
        self.body = request.body

    @property
    def id(self) -> str:
        return str(self.event.request_id)

    @property
    def is_preflight(self) -> bool:
        return self.method == "OPTIONS" and "access-control-request-method" in self.headers

    def amend(self, changes: Outgoing | None) -> None:
        """Lay `changes` over those of earlier handlers."""
        if new := given(**asdict(changes or Outgoing())):
            self.changes = replace(self.changes, **new)
            sent = self.as_sent()
            self.url, self.method, self.body = sent.url or "", sent.method or "", sent.body
            self.headers = {name.lower(): value for name, value in sent.headers or ()}
            self.on_change(self.changes)

    def as_sent(self) -> Outgoing:
        headers = tuple(self.headers.items())
        own = Outgoing(url=self.url, method=self.method, headers=headers, body=self.body)
        return replace(own, **given(**asdict(self.changes)))

    def proceed(self, *, pause_response: bool | None = None) -> None:
        if self.response:
            self.fulfill(self.response)
            return
        # They are for the first hop alone.
        changes, self.changes = self.changes, Outgoing()
        pairs, request = changes.headers, self.event.request
        if pairs is None and (added := self._added_for(changes.url or request.url)):
            names = {name.lower() for name in added}
            own = [pair for pair in request.headers.items() if pair[0].lower() not in names]
            pairs = (*own, *added.items())
        headers = None if pairs is None else cdp.header_entries(pairs)
        self._send(
            cdp.Fetch.ContinueRequest(
                self.id, changes.url, changes.method, changes.body, headers, pause_response
            )
        )

    def fulfill(self, response: Incoming) -> None:
        self.on_fulfill(response)
        headers = self.final_headers(response.headers)
        phrase = response.status_text
        self._send(fulfilment(self.id, response.status, headers, response.body, phrase))

    def allow_preflight(self) -> None:
        wanted = self.headers.get("access-control-request-headers", "*")
        headers = (
            ("access-control-allow-origin", self.headers.get("origin", "*")),
            ("access-control-allow-credentials", "true"),
            ("access-control-allow-methods", self.headers["access-control-request-method"]),
            ("access-control-allow-headers", wanted),
            ("access-control-max-age", "0"),
        )
        self.fulfill(Incoming(status=204, headers=headers))

    def abort(self, reason: str = "Failed") -> None:
        self.session.post(cdp.Fetch.FailRequest(request_id=self.id, error_reason=reason))

    async def fetch(self, max_redirects: int | None = None) -> Incoming:
        """Send it, follow redirects, and read the answer, which stays paused.

        With a `max_redirects` of 0, a redirect is itself the answer.
        """
        self.fetching = asyncio.get_running_loop().create_future()
        self._redirects_left = max_redirects
        self.proceed(pause_response=True)
        event = await self.fetching
        if event.response_error_reason:
            raise FailedError(f"the request failed ({event.response_error_reason})")
        if event.is_redirect and self._has_followed:
            raise FailedError(f"the request was redirected more than {max_redirects} times")
        self.response = Incoming(
            status=event.response_status_code or 0,
            status_text=event.response_status_text or "",
            url=event.request.url,
            headers=tuple((each.name, each.value) for each in event.response_headers),
            body=b"" if event.is_redirect else await self._read(),
        )
        return self.response

    def follow(self, event: cdp.Fetch.RequestPaused) -> None:
        """Take the next pause of a request that is being fetched."""
        assert self.fetching is not None
        self.event = event
        if not event.is_response:
            self.proceed(pause_response=True)
        elif event.is_redirect and self._redirects_left != 0:
            self._redirects_left = self._redirects_left and self._redirects_left - 1
            self._has_followed = True
            self.proceed()
        elif not self.fetching.done():
            self.fetching.set_result(event)

    def _added_for(self, url: str) -> dict[str, str]:
        return {} if self.is_preflight or self.event.is_response else self._credentials(url)

    def _send(self, command: cdp.Command[None]) -> None:
        def answered(reply: asyncio.Future[None]) -> None:
            # A refusal, as of a header that may not be set, would leave the request waiting.
            if error := reply.exception():
                self.abort()
                if self.fetching and not self.fetching.done():
                    self.fetching.set_exception(error)

        self.last_command = self.session.send(command)
        self.last_command.add_done_callback(answered)

    async def _read(self) -> bytes:
        try:
            body = await Paused(self.session, self.event).read(MAX_BODY_BYTES)
        except DevToolsError:
            raise FailedError("the response broke off") from None
        if len(body) > MAX_BODY_BYTES:
            raise FailedError(f"the response is over the limit of {MAX_BODY_BYTES:,} bytes")
        return body
