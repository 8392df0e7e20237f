"""A `Client` stands in for a tab: each hop of its loads is judged, routed and given its cookies."""

import contextlib
from collections.abc import AsyncIterator, Mapping

import msgspec

from ..._wire.arguments.opening import OpenOptions
from ..._wire.credentials import basic_authorization
from ..._wire.errors import InvalidArgsError, UnavailableError
from ..._wire.network.kinds import BlockReason, ResourceType
from ..._wire.network.policy_rules import Endpoint
from ..._wire.network.routes import parse_route
from ..._wire.page.fetching import REDIRECT_STATUSES
from ..._wire.page.navigation import Navigation, Outcome, Redirect, without_credentials
from ..._wire.urls import Url, split_url
from ..content.visiting.redirects import may_follow, stopped_before
from ..egress.http_clients import HttpClients
from ..egress.refusals import refusals
from ..engine import Engine
from ..http import client as http
from ..http.dialling import DialError
from ..http.heads import HttpError
from ..policy.active_policy import ActivePolicy
from ..policy.filter_lists import FilterLists
from ..policy.policies import endpoint_of, requested_policy, with_opened_host
from ..policy.routes import egress_for
from . import cookies
from .compression import Decoder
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


class LoadError(Exception):
    """The load has ended with no response, or in the middle of one. `navigation` says how."""

    def __init__(
        self, so_far: Navigation, error: str | None = None, reason: BlockReason | None = None
    ) -> None:
        """With no `error`, `so_far` is the whole story."""
        super().__init__(error)
        outcome = Outcome.BLOCKED if reason else Outcome.NETWORK_ERROR
        if so_far.outcome is Outcome.HTTP_ERROR and not reason:
            outcome = so_far.outcome
        ending = {"outcome": outcome, "error": error, "blocked_reason": reason} if error else {}
        self.navigation = msgspec.structs.replace(so_far, **ending)


class Response:
    """A response whose body is still to come. `headers` are by lower-case name."""

    def __init__(
        self, navigation: Navigation, raw: http.Response, policy: ActivePolicy | None
    ) -> None:
        self.navigation, self.head, self.status = navigation, raw.head, raw.head.status
        self.headers = {name.lower(): _as_text(value) for name, value in self.head.fields}
        if len(types := self.head.values("content-type")) > 1:
            # The last type counts, with the last charset that was given for it.
            same = (
                each for each in types if each.lower().startswith(navigation.content_type or "")
            )
            self.headers["content-type"] = max(
                reversed([*same]), key=lambda each: "=" in each, default=""
            )
        self._raw, self._policy = raw, policy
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
        try:
            decoder = Decoder(self.head.items("content-encoding"))
            while chunk := await self._raw.read():
                if self._policy:
                    self._policy.received(len(chunk))
                for part in decoder.decode(chunk):
                    yield part
            decoder.finish()
        except HttpError as error:
            raise LoadError(self.navigation, error.error) from None


def _origins_that_ask(engine: Engine) -> set[str]:
    return set()


class Client:
    def __init__(
        self,
        engine: Engine,
        arguments: OpenOptions,
        policy: ActivePolicy | None,
        jar: Jar,
        http_client: http.HttpClient,
    ) -> None:
        self.engine, self.arguments, self.policy, self.jar = engine, arguments, policy, jar
        self._http = http_client
        # Whose connections and cached assets it may use: an ephemeral identity has only its own.
        self.partition = object() if jar.key is None else jar.key
        self._has_sent_login = False
        self.follow_only: str | None = None
        self.cache_epoch: str | None = None

    @contextlib.asynccontextmanager
    async def get(
        self,
        url: str,
        kind: ResourceType = ResourceType.DOCUMENT,
        *,
        page_url: str = "",
        validators: Mapping[str, str] | None = None,
    ) -> AsyncIterator[Response]:
        """The response that `url` leads to. Raises `LoadError`.

        What a page at `page_url` loads has cookies only on that page's site. `validators` are
        headers for the first request alone.
        """
        target, hops, requested = split_url(url), list[Redirect](), without_credentials(url)
        while True:
            so_far = Navigation(
                outcome=Outcome.PENDING,
                url=target.href,
                requested_url=requested,
                redirects=tuple(hops),
            )
            self._judge(target, kind, so_far)
            if not page_url and await self.is_filtered(target.href, target.href, kind):
                raise LoadError(so_far, BLOCKED, BlockReason.FILTER_LIST)
            has_cookies = not page_url or cookies.is_same_site(split_url(page_url), target)
            added = {} if hops else validators or {}
            async with self._request(target, kind, so_far, has_cookies, added) as response:
                if self._learns_to_log_in(target, response):
                    continue
                location = next(filter(None, response.head.values("location")), None)
                if response.status not in REDIRECT_STATUSES or location is None:
                    yield response
                    return
                if (length := response.head.length) is not None and length <= _MAX_DRAINED_BYTES:
                    with contextlib.suppress(LoadError):
                        await response.read(_MAX_DRAINED_BYTES)
            hops.append(Redirect(so_far.url, response.status, response.navigation.remote_address))
            if len(hops) >= MAX_REDIRECTS:
                raise LoadError(so_far, TOO_MANY_REDIRECTS)
            target = http.redirect_target(target, location)
            if target.scheme not in ("http", "https"):
                why = "UNSAFE" if target.href else "INVALID"
                raise LoadError(so_far, f"net::ERR_{why}_REDIRECT")
            if not page_url and not may_follow(self.follow_only, target.href):
                raise LoadError(stopped_before(target.href, hops))

    async def is_filtered(self, url: str, page_url: str, kind: ResourceType) -> bool:
        """Whether one of the caller's filter lists blocks it."""
        lists = self.arguments.filter_lists
        if not lists or (self.policy and self.policy.policy.block_ads is False):
            return False
        return (await self.engine.service(FilterLists).load(lists)).matches(url, page_url, kind)

    def _login_for(self, url: Url) -> str:
        """The `Authorization` for `http_credentials`, if they are for this origin."""
        given = self.arguments.http_credentials
        origin = given and (given.origin or self.arguments.url)
        is_theirs = origin and endpoint_of(origin) == Endpoint.of(url.href)
        return basic_authorization(given.username, given.password) if given and is_theirs else ""

    def _learns_to_log_in(self, url: Url, response: Response) -> bool:
        """As a browser does, we send a password only to an origin that has asked for one."""
        challenge = response.navigation.header("www-authenticate") or ""
        if response.status != 401 or "basic" not in challenge.lower() or not self._login_for(url):
            return False
        self.engine.service(_origins_that_ask).add(url.origin)
        return not self._has_sent_login

    def _judge(self, url: Url, kind: ResourceType, so_far: Navigation) -> None:
        if self.policy:
            reason = self.policy.judge(url.href, kind, hop=bool(so_far.redirects))
            self.policy.record(kind, reason)
            if reason is BlockReason.PRIVATE_ADDRESS:
                self.engine.service(refusals)["private"] += 1
            if reason:
                raise LoadError(so_far, BLOCKED, reason)
        if url.port in _UNSAFE_PORTS:
            raise LoadError(so_far, "net::ERR_UNSAFE_PORT")

    @contextlib.asynccontextmanager
    async def _request(
        self,
        url: Url,
        kind: ResourceType,
        so_far: Navigation,
        has_cookies: bool,
        added: Mapping[str, str],
    ) -> AsyncIterator[Response]:
        agent = self.arguments.user_agent
        agent = agent or await self.engine.service(default_user_agent)
        known = await self.jar.read() if has_cookies else []
        login = self._login_for(url) if url.origin in self.engine.service(_origins_that_ask) else ""
        self._has_sent_login |= bool(login)
        sent = cookies.header_for(known, url)
        fields = request_headers(url, kind, self.arguments, agent, sent, login)
        fields += [(name.encode(), value.encode()) for name, value in added.items()]
        async with contextlib.AsyncExitStack() as held:
            try:
                exchange = self._http.get(url, fields, partition=self.partition)
                raw = await held.enter_async_context(exchange)
            except (HttpError, DialError) as error:
                raise LoadError(so_far, error.error, getattr(error, "reason", None)) from None
            if has_cookies and (lines := raw.head.values("set-cookie")):
                date = next(iter(raw.head.values("date")), "")
                new = [each for line in lines if (each := cookies.parse(line, url, date))]
                if not cookies.is_trustworthy(url):
                    new = [each for each in new if not cookies.would_shadow(each, known)]
                if new:
                    await self.jar.add(new)
            yield Response(_answered(so_far, url, raw), raw, self.policy)


@contextlib.asynccontextmanager
async def open_client(engine: Engine, arguments: OpenOptions) -> AsyncIterator[Client]:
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
    http_client = engine.service(HttpClients).of(egress)
    client = Client(engine, arguments, active, jar, http_client)
    try:
        yield client
    finally:
        if jar.key is None:
            http_client.close_partition(client.partition)
        if active:
            active.close()


def _answered(so_far: Navigation, url: Url, raw: http.Response) -> Navigation:
    head = raw.head
    content_type = next(reversed(head.values("content-type")), "")
    return msgspec.structs.replace(
        so_far,
        outcome=Outcome.HTTP_ERROR if head.status >= 400 else Outcome.PAGE,
        status=head.status,
        status_text=_as_text(head.reason),
        headers=tuple((name, _as_text(value)) for name, value in head.fields),
        content_type=content_type.partition(";")[0].strip().lower() or None,
        protocol="http/1.1" if head.version >= (1, 1) else "http/1.0",
        remote_address=raw.address,
        remote_port=url.port if raw.address else None,
    )


def _as_text(text: str) -> str:
    """A header's bytes: as UTF-8 if they are that, and else as Latin-1."""
    try:
        return text if text.isascii() else text.encode("latin-1").decode()
    except UnicodeError:
        return text
