"""A `Client` stands in for a tab: each hop of its loads is judged, routed and given its cookies."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator
from urllib.parse import quote

import httpcore2 as httpcore
import msgspec
from ada_url import URL, join_url

from ..._wire.arguments.opening import OpenArguments
from ..._wire.errors import InvalidArgsError, UnavailableError
from ..._wire.network.kinds import BlockReason, ResourceType
from ..._wire.network.policy_rules import Endpoint
from ..._wire.network.routes import parse_route
from ..._wire.page.fetching import REDIRECT_STATUSES
from ..._wire.page.navigation import Navigation, Outcome, Redirect, without_credentials
from ..content.redirects import may_follow, stopped_before
from ..egress.egress import refusals
from ..engine import Engine
from ..policy.active_policy import ActivePolicy
from ..policy.policies import endpoint_of, requested_policy, with_opened_host
from ..policy.routes import egress_for
from . import cookies
from .compression import DecodingError, decoder_for
from .connections import ERRORS, Connections, Network, in_chromiums_words
from .headers import default_user_agent, request_headers
from .jars import Jar, jar_for

MAX_REDIRECTS = 20
BLOCKED = "net::ERR_BLOCKED_BY_CLIENT"
TOO_MANY_REDIRECTS = "net::ERR_TOO_MANY_REDIRECTS"

# The Fetch standard's bad ports: other protocols, which a request could be mistaken for.
_UNSAFE_PORTS = frozenset(
    {0, 1, 7, 9, 11, 13, 15, 17, 19, 20, 21, 22, 23, 25, 37, 42, 43, 53, 69, 77, 79, 87, 95, 101}
    | {102, 103, 104, 109, 110, 111, 113, 115, 117, 119, 123, 135, 137, 139, 143, 161, 179, 389}
    | {427, 465, 512, 513, 514, 515, 526, 530, 531, 532, 540, 548, 554, 556, 563, 587, 601, 636}
    | {989, 990, 993, 995, 1719, 1720, 1723, 2049, 3659, 4045, 4190, 5060, 5061, 6000, 6566}
    | {6665, 6666, 6667, 6668, 6669, 6679, 6697, 10080}
)
# A redirect's body is read to keep its connection, if it is no longer than this.
_MAX_DRAINED_BYTES = 16384
_ASCII = "".join(map(chr, range(0x20, 0x7F)))


class LoadError(Exception):
    """The load has ended with no response, or in the middle of one. `navigation` says how."""

    def __init__(self, so_far: Navigation, error: str, reason: BlockReason | None = None) -> None:
        super().__init__(error)
        outcome = Outcome.BLOCKED if reason else Outcome.NETWORK_ERROR
        self.navigation = msgspec.structs.replace(
            so_far, outcome=outcome, error=error, blocked_reason=reason
        )


class Response:
    """A response whose body is still to come. `headers` are by lower-case name."""

    def __init__(
        self, navigation: Navigation, raw: httpcore.Response, policy: ActivePolicy | None
    ) -> None:
        self.navigation = navigation
        self.status = raw.status
        self.headers = {name.lower(): value for name, value in navigation.headers}
        self._policy = policy
        self._chunks = raw.aiter_stream()
        self._body = bytearray()
        self._parts = self._decoded()

    async def read(self, limit: int) -> bytes:
        """The body, to its end or until it is over `limit`. It may be read on with a higher one."""
        while len(self._body) <= limit and (part := await anext(self._parts, None)) is not None:
            self._body += part
        return bytes(self._body)

    async def parts(self) -> AsyncIterator[bytes]:
        """The whole body, of which no more is kept."""
        yield bytes(self._body)
        async for part in self._parts:
            yield part

    async def _decoded(self) -> AsyncIterator[bytes]:
        decode = decoder_for(self.navigation.header("content-encoding") or "")
        try:
            async for chunk in self._chunks:
                if self._policy:
                    self._policy.received(len(chunk))
                for part in decode(chunk):
                    yield part
        except DecodingError:
            raise LoadError(self.navigation, "net::ERR_CONTENT_DECODING_FAILED") from None
        except ERRORS:
            is_sized = "content-length" in self.headers
            what = "CONTENT_LENGTH_MISMATCH" if is_sized else "INCOMPLETE_CHUNKED_ENCODING"
            raise LoadError(self.navigation, f"net::ERR_{what}") from None


def _origins_that_ask(engine: Engine) -> set[str]:
    return set()


class Client:
    def __init__(
        self,
        engine: Engine,
        arguments: OpenArguments,
        policy: ActivePolicy | None,
        jar: Jar,
        connections: Connections,
    ) -> None:
        self.engine, self.arguments, self.policy, self.jar = engine, arguments, policy, jar
        self._connections = connections
        self._has_sent_login = False
        self.validators: dict[str, str] = {}
        self.follow_only: str | None = None

    @contextlib.asynccontextmanager
    async def get(
        self, url: str, kind: ResourceType = ResourceType.DOCUMENT, *, page_url: str = ""
    ) -> AsyncIterator[Response]:
        """The response that `url` leads to. Raises `LoadError`.

        What a page at `page_url` loads has cookies only on that page's host.
        """
        target, hops = URL(url), list[Redirect]()
        while True:
            so_far = Navigation(
                outcome=Outcome.PENDING,
                url=without_credentials(target.href),
                requested_url=without_credentials(url),
                redirects=tuple(hops),
            )
            self._judge(target, kind, so_far)
            has_cookies = not page_url or URL(page_url).hostname == target.hostname
            async with self._request(target, kind, so_far, has_cookies) as response:
                if self._learns_to_log_in(target, response):
                    continue
                location = response.headers.get("location")
                if response.status not in REDIRECT_STATUSES or location is None:
                    yield response
                    return
                length = response.headers.get("content-length", "")
                if length.isdecimal() and int(length) <= _MAX_DRAINED_BYTES:
                    with contextlib.suppress(LoadError):
                        await response.read(_MAX_DRAINED_BYTES)
            hops.append(Redirect(so_far.url, response.status, response.navigation.remote_address))
            if len(hops) >= MAX_REDIRECTS:
                raise LoadError(so_far, TOO_MANY_REDIRECTS)
            target = _redirected(target, location, so_far)
            if not page_url and not may_follow(self.follow_only, target.href):
                error = LoadError(so_far, "")
                error.navigation = stopped_before(target.href, hops)
                raise error

    def _login_for(self, url: URL) -> str:
        """`http_credentials`, if they are for this origin."""
        given = self.arguments.http_credentials
        origin = given and (given.origin or self.arguments.url)
        is_theirs = origin and endpoint_of(origin) == Endpoint.of(url.href)
        return f"{given.username}:{given.password}" if given and is_theirs else ""

    def _learns_to_log_in(self, url: URL, response: Response) -> bool:
        """As a browser does, we send a password only to an origin that has asked for one."""
        challenge = response.navigation.header("www-authenticate") or ""
        if response.status != 401 or "basic" not in challenge.lower() or not self._login_for(url):
            return False
        self.engine.service(_origins_that_ask).add(url.origin)
        return not self._has_sent_login

    def _judge(self, url: URL, kind: ResourceType, so_far: Navigation) -> None:
        if self.policy:
            reason = self.policy.judge(url.href, kind, hop=bool(so_far.redirects))
            self.policy.record(kind, reason)
            if reason is BlockReason.PRIVATE_ADDRESS:
                self.engine.service(refusals)["private"] += 1
            if reason:
                raise LoadError(so_far, BLOCKED, reason)
        if url.port and int(url.port) in _UNSAFE_PORTS:
            raise LoadError(so_far, "net::ERR_UNSAFE_PORT")

    @contextlib.asynccontextmanager
    async def _request(
        self, url: URL, kind: ResourceType, so_far: Navigation, has_cookies: bool
    ) -> AsyncIterator[Response]:
        agent = self.arguments.user_agent
        agent = agent or await asyncio.shield(self.engine.service(default_user_agent))
        sent = cookies.header_for(await self.jar.read(), url) if has_cookies else ""
        address = httpcore.URL(
            scheme=url.protocol[:-1],
            host=url.hostname.strip("[]"),
            port=int(url.port) if url.port else None,
            target=url.pathname + url.search,
        )
        login = self._login_for(url) if url.origin in self.engine.service(_origins_that_ask) else ""
        self._has_sent_login |= bool(login)
        headers = request_headers(url, kind, self.arguments, agent, sent, login)
        if kind is ResourceType.DOCUMENT and not so_far.redirects:
            headers += [(name.encode(), value.encode()) for name, value in self.validators.items()]
        began = time.monotonic()
        try:
            raw = await self._connections.send(httpcore.Request("GET", address, headers=headers))
        except ERRORS as error:
            failure = self._proxy_failure(so_far, began)
            raise failure or LoadError(so_far, in_chromiums_words(error)) from None
        try:
            if raw.status == 403 and (failure := self._proxy_failure(so_far, began)):
                raise failure
            navigation = _answered(so_far, raw)
            lines = (value for name, value in navigation.headers if name.lower() == "set-cookie")
            if has_cookies and (new := [c for line in lines if (c := cookies.parse(line, url))]):
                await self.jar.add(new)
            yield Response(navigation, raw, self.policy)
        finally:
            await raw.aclose()

    def _proxy_failure(self, so_far: Navigation, since: float) -> LoadError | None:
        """What our proxy knows. All that a client of it learns is that a request failed."""
        egress = self._connections.egress
        attempt = egress and egress.proxy.attempts.get(Endpoint.of(so_far.url)[1:])
        if attempt and attempt.error and attempt.at >= since:
            return LoadError(so_far, attempt.error, attempt.reason)
        return None


@contextlib.asynccontextmanager
async def open_client(engine: Engine, arguments: OpenArguments) -> AsyncIterator[Client]:
    if Endpoint.of((arguments.url or "").strip()).scheme not in ("http", "https"):
        raise InvalidArgsError("only http:// and https:// URLs load without a browser")
    policy = requested_policy(engine, arguments)
    if policy and policy.untrusted:
        raise UnavailableError("an untrusted page needs the browser's sandbox", retryable=False)
    egress = await egress_for(engine, arguments)
    jar = await jar_for(engine, arguments, egress and egress.key)
    active = None
    if policy:
        if arguments.policy is not None:
            policy = with_opened_host(policy, arguments.url)
        active = ActivePolicy(policy, parse_route(arguments.route or ""), "call", 0)
    try:
        async with engine.service(Network).connections(egress, jar.key) as connections:
            yield Client(engine, arguments, active, jar, connections)
    finally:
        if active:
            active.close()


def _answered(so_far: Navigation, raw: httpcore.Response) -> Navigation:
    headers = tuple((name.decode(), value.decode(errors="replace")) for name, value in raw.headers)
    content_type = next((value for name, value in headers if name.lower() == "content-type"), "")
    return msgspec.structs.replace(
        so_far,
        outcome=Outcome.HTTP_ERROR if raw.status >= 400 else Outcome.PAGE,
        status=raw.status,
        status_text=raw.extensions.get("reason_phrase", b"").decode(errors="replace"),
        headers=headers,
        content_type=content_type.partition(";")[0].strip().lower() or None,
        protocol="h2" if raw.extensions["http_version"] == b"HTTP/2" else "http/1.1",
    )


def _redirected(url: URL, location: str, so_far: Navigation) -> URL:
    try:
        target = URL(join_url(url.href, quote(location, _ASCII)))
    except ValueError:
        raise LoadError(so_far, "net::ERR_INVALID_REDIRECT") from None
    if target.protocol not in ("http:", "https:"):
        raise LoadError(so_far, "net::ERR_UNSAFE_REDIRECT")
    if url.hash and "#" not in location:
        target.hash = url.hash
    return target
