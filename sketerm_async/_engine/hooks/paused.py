"""One request that waits for its answer."""

import asyncio
import base64
from collections.abc import Callable

from ..._wire.arguments.hooks import MAX_BODY_BYTES, HeaderPairs, Incoming, Outgoing
from ..._wire.codec import given
from ..._wire.errors import FailedError
from ..._wire.page.fetching import REDIRECT_STATUSES
from ..chromium.devtools import DevToolsError, Json, Session
from ..navigation.responses import WIRE_HEADERS, Paused


class PausedRequest:
    """After `fetch` it stands for the paused response, which `fulfill` replaces.

    `credentials` gives the headers to add for a URL. Chromium drops them again at a redirect.
    """

    def __init__(
        self,
        session: Session,
        event: Json,
        credentials: Callable[[str], dict[str, str]] = lambda _: {},
    ) -> None:
        self._credentials = credentials
        self.session = session
        self.event = event
        self.response: Incoming | None = None
        self.fetching: asyncio.Future[Json] | None = None
        self.last_command: asyncio.Future[Json] | None = None
        request = event["request"]
        self.url: str = request["url"]
        self.method: str = request["method"]
        self.headers: dict[str, str] = {k.lower(): v for k, v in request["headers"].items()}
        self.headers |= {k.lower(): v for k, v in self._added_for(self.url).items()}
        parts = request.get("postDataEntries") or [{}] * request.get("hasPostData", False)
        # Chromium does not hand out the content of a file or a stream.
        whole = all("bytes" in part for part in parts)
        self.body = b"".join(base64.b64decode(p["bytes"]) for p in parts) if whole else None

    @property
    def id(self) -> str:
        return str(self.event["requestId"])

    @property
    def is_preflight(self) -> bool:
        return self.method == "OPTIONS" and "access-control-request-method" in self.headers

    def proceed(self, changes: Outgoing | None = None, **more: object) -> None:
        if self.response:
            self.fulfill(self.response)
            return
        changes = changes or Outgoing()
        pairs, request = changes.headers, self.event["request"]
        if pairs is None and (added := self._added_for(changes.url or request["url"])):
            names = {name.lower() for name in added}
            own = [pair for pair in request["headers"].items() if pair[0].lower() not in names]
            pairs = (*own, *added.items())
        headers = None if pairs is None else _listed(pairs)
        params = given(
            url=changes.url, method=changes.method, headers=headers, postData=changes.body
        )
        self._send("Fetch.continueRequest", **params, **more)

    def fulfill(self, response: Incoming) -> None:
        headers = [pair for pair in response.headers if pair[0].lower() not in WIRE_HEADERS]
        self._send(
            "Fetch.fulfillRequest",
            responseCode=response.status,
            # Chromium refuses a status that it has no words for.
            responsePhrase=response.status_text or _phrase(response.status),
            responseHeaders=_listed(tuple(headers)),
            body=response.body,
        )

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
        self.session.post("Fetch.failRequest", {"requestId": self.id, "errorReason": reason})

    async def fetch(self, changes: Outgoing | None) -> Incoming:
        """Send it, follow redirects, and read the answer, which stays paused."""
        self.fetching = asyncio.get_running_loop().create_future()
        self.proceed(changes, interceptResponse=True)
        event = await self.fetching
        if "responseErrorReason" in event:
            raise FailedError(f"the request failed ({event['responseErrorReason']})")
        self.response = Incoming(
            status=event["responseStatusCode"],
            status_text=event.get("responseStatusText", ""),
            url=event["request"]["url"],
            headers=tuple((each["name"], each["value"]) for each in event["responseHeaders"]),
            body=await self._read(),
        )
        return self.response

    def follow(self, event: Json) -> None:
        """Take the next pause of a request that is being fetched."""
        assert self.fetching is not None
        self.event = event
        names = {each["name"].lower() for each in event.get("responseHeaders", ())}
        if not is_response(event):
            self.proceed(interceptResponse=True)
        elif event.get("responseStatusCode") in REDIRECT_STATUSES and "location" in names:
            self.proceed()
        elif not self.fetching.done():
            self.fetching.set_result(event)

    def _added_for(self, url: str) -> dict[str, str]:
        return {} if self.is_preflight or is_response(self.event) else self._credentials(url)

    def _send(self, method: str, /, **params: object) -> None:
        def answered(reply: asyncio.Future[Json]) -> None:
            # A refusal, as of a header that may not be set, would leave the request waiting.
            if error := reply.exception():
                self.abort()
                if self.fetching and not self.fetching.done():
                    self.fetching.set_exception(error)

        self.last_command = self.session.send(method, {"requestId": self.id, **params})
        self.last_command.add_done_callback(answered)

    async def _read(self) -> bytes:
        try:
            body = await Paused(self.session, self.event).read(MAX_BODY_BYTES)
        except DevToolsError:
            raise FailedError("the response broke off") from None
        if len(body) > MAX_BODY_BYTES:
            raise FailedError(f"the response is over the limit of {MAX_BODY_BYTES:,} bytes")
        return body


def is_response(event: Json) -> bool:
    return "responseStatusCode" in event or "responseErrorReason" in event


def _listed(headers: HeaderPairs) -> list[Json]:
    return [{"name": name, "value": value} for name, value in headers]


def _phrase(status: int) -> str:
    from http.client import responses

    return responses.get(status, "Unknown")
