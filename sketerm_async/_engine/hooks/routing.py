"""Pausing a tab's requests for the caller's handlers, a recording, a login or its credentials.

It is done on DevTools sessions of its own, so it shares no setting with the rest of the engine.
Chromium puts these before the browser's own interception, so the policy judges whatever leaves,
as it leaves.
"""

import asyncio
import functools
import itertools
from collections.abc import Awaitable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from ..._wire.arguments.base import NoResult
from ..._wire.arguments.hooks import (
    Incoming,
    InterceptArguments,
    RequestAnswerArguments,
    RequestAnswerResult,
)
from ..._wire.arguments.opening import OpenOptions
from ..._wire.arguments.requests import RequestFacts
from ..._wire.errors import InvalidArgsError, NotFoundError, SketermError
from ..._wire.page.fetching import REDIRECT_STATUSES
from ..._wire.page.navigation import without_credentials
from .. import cdp
from ..bounded import BoundedDict
from ..chromium.devtools import DevToolsError, Session, Target
from ..core.registry import tool
from ..core.requests import LOG_SIZE, request_key
from ..core.side_sessions import attach_side_session, detach_side_session
from ..core.tab import Feature, Tab
from ..engine import Engine
from ..logs.bodies import Bodies
from ..logs.request_details import frame_key, request_facts
from ..policy.guard import Guard
from ..tasks import Shared, TaskGroup, run_all
from .credential_headers import CredentialHeaders
from .har.recording import Recording
from .hooks import Hook, hook_named, hooks_of, unless_gone
from .inherited_rules import InheritedRules
from .login import Login
from .paused import PausedRequest

if TYPE_CHECKING:
    from .har.replay import HarReplay

# A dedicated worker's requests are its frame's.
_PAUSABLE = ("page", "iframe", "service_worker")


class Routing(Feature):
    def __init__(self, tab: Tab) -> None:
        super().__init__(tab)
        self.replay: HarReplay | None = None
        self.login: Login | None = None
        self._sessions: dict[Session, Shared[Session | None]] = {}
        self._fetching: set[PausedRequest] = set()
        self._hops: dict[str, int] = BoundedDict(LOG_SIZE)

    async def configure(self, arguments: OpenOptions) -> None:
        if arguments.replay_har:
            from .har.replay import HarReplay

            self.replay = await asyncio.to_thread(HarReplay, Path(arguments.replay_har))
            self.tab.feature(Guard).is_cut_off = True
        if arguments.http_credentials:
            self.login = Login(arguments.http_credentials)

    def inherit(self, opener: Tab) -> None:
        theirs = opener.feature(Routing)
        self.replay, self.login = theirs.replay, theirs.login

    def joined(self) -> None:
        self.login = self.login and self.login.shared_in(self.tab.identity)

    def refuses_load(self, url: str) -> None:
        if self.login:
            self.login.sent_to(url)

    def attach(self, target: Target) -> Iterator[Awaitable[object]]:
        if self.replay or self.login:
            yield from self.pause(target)
        elif self._adds_credentials:
            yield from self._connected(target)

    async def pause_for_credentials(self) -> None:
        """For headers that were set after the tab opened."""
        for target in list(self.tab.targets.values()) if self._adds_credentials else ():
            for connecting in self._connected(target):
                await connecting

    @property
    def _tasks(self) -> TaskGroup:
        """The connection's, as a second session outlasts its tab."""
        return self.tab.identity.pages.tasks

    @property
    def _adds_credentials(self) -> bool:
        return bool(self.tab.feature(CredentialHeaders).headers.credentials)

    def pause(self, target: Target) -> Iterator[Awaitable[object]]:
        """Pause the target's requests from now on."""
        if not target.session.ended:
            # What comes from the cache is never requested.
            target.session.post(cdp.Network.SetCacheDisabled(cache_disabled=True))
        yield from self._connected(target)

    def _connected(self, target: Target) -> Iterator[Awaitable[object]]:
        if target.type in _PAUSABLE:
            if target.session not in self._sessions:
                self._release([each for each in self._sessions if each.ended])
                self._sessions[target.session] = self._tasks.share(self._connect(target))
            yield self._sessions[target.session]

    def release_if_unused(self) -> list[Shared[None]]:
        if self.replay or self.login or self._handlers():
            return []
        # A recording needs every request made, too.
        for target in () if self.tab.feature(Recording).recorders else self.tab.targets.values():
            target.session.post(cdp.Network.SetCacheDisabled(cache_disabled=False))
        return [] if self._adds_credentials else self._release(list(self._sessions))

    def close(self) -> None:
        for request in self._fetching:
            if request.fetching and not request.fetching.done() and self.tab.failure:
                request.fetching.set_exception(self.tab.failure.copy())
        # Chromium ends the others with the page. Until then, what the page sends must not leave.
        self._release([each for each in self._sessions if each is not self.tab.session], False)

    def route(self, request: PausedRequest, after: "Interception | None" = None) -> None:
        """Offer it to the newest handler that is older than `after`, or else send it."""
        url = without_credentials(request.url)
        older = [
            hook
            for hook in self._handlers()
            if after is None or hook.number < after.number
            if hook.urls is None or hook.urls.matches(url)
        ]
        if self.tab.closed:
            request.abort()
        elif older:
            older[-1].offer(self.tab, request)
        else:
            self.send(request)

    def send(self, request: PausedRequest) -> None:
        if request.response or not self.replay:
            request.proceed()
        elif request.is_preflight:
            request.allow_preflight()
        elif response := self.replay.answer(request.as_sent()):
            request.fulfill(response)
        else:
            request.abort("InternetDisconnected")

    async def fetch(self, request: PausedRequest, max_redirects: int | None) -> None:
        if self.replay:
            request.response = self.replay.final_answer(request.as_sent(), max_redirects)
            return
        self._fetching.add(request)
        try:
            await request.fetch(max_redirects)
        finally:
            self._fetching.discard(request)

    def _handlers(self) -> list["Interception"]:
        hooks = hooks_of(self.tab.engine).values()
        return [each for each in hooks if isinstance(each, Interception) and each.covers(self.tab)]

    async def _connect(self, target: Target) -> Session | None:
        try:
            session = await attach_side_session(self.tab, target)
            session.on(cdp.Fetch.RequestPaused, lambda event: self._paused(session, event))
            session.on(cdp.Fetch.AuthRequired, lambda event: self._challenged(session, event))
            await session.send(cdp.Fetch.Enable(handle_auth_requests=True))
        except DevToolsError:
            if target.type == "page":
                raise
            return None
        return session

    def _release(self, keys: list[Session], alive: bool = True) -> list[Shared[None]]:
        async def detach(connecting: Shared[Session | None]) -> None:
            if session := await connecting:
                if alive:
                    await unless_gone(session.send(cdp.Fetch.Disable()))
                await detach_side_session(self.tab, session)

        return [self._tasks.share(detach(self._sessions.pop(key))) for key in keys]

    def _challenged(self, session: Session, event: cdp.Fetch.AuthRequired) -> None:
        answer = self.login.answer(event) if self.login else cdp.AuthResponse("Default")
        session.post(
            cdp.Fetch.ContinueWithAuth(request_id=event.request_id, auth_challenge_response=answer)
        )

    def _paused(self, session: Session, event: cdp.Fetch.RequestPaused) -> None:
        ids = (event.request_id, event.redirected_request_id)
        if fetched := next((each for each in self._fetching if each.id in ids), None):
            fetched.follow(event)
        elif event.is_response:
            # Whoever fetched it has given up.
            PausedRequest(session, event).abort()
        else:
            self.route(self._new_request(session, event))

    def _new_request(self, session: Session, event: cdp.Fetch.RequestPaused) -> PausedRequest:
        """What is done to it shows in what the tab reports of it."""
        requests, number = self.tab.requests, event.network_id or event.request_id
        hop = self._hops.get(number, 0) + 1 if event.redirected_request_id else 0
        if hop:
            self._hops[number] = hop
        credentials = self.tab.feature(CredentialHeaders).for_url
        request = PausedRequest(session, event, credentials, request_key(number, hop))

        def fulfilled(response: Incoming) -> None:
            requests.mocked[number] = True
            if response.status not in REDIRECT_STATUSES:
                self.tab.feature(Bodies).hold(number, response.body)

        request.on_change = functools.partial(requests.changes.__setitem__, request.key)
        request.on_fulfill = fulfilled
        if self.tab.engine.settings.is_attached and event.resource_type == "Document":
            request.final_headers = self.tab.feature(InheritedRules).added_to
        return request


def _facts(tab: Tab, request: PausedRequest) -> RequestFacts:
    """Chromium may pause a request before it announces it."""
    event, announced = request.event, tab.requests.find(request.key)
    number, _, hop = request.key.rpartition("/")
    earlier = tab.requests.find(request_key(number, int(hop) - 1)) if int(hop) else None
    return RequestFacts(
        key=request.key,
        url=without_credentials(request.url),
        method=request.method,
        headers=request.headers,
        body=request.body,
        resource_type=tab.feature(Guard).kind(event),
        kind=(announced.type if announced else event.resource_type).lower(),
        frame=frame_key(tab, event.frame_id),
        by_service_worker=bool(announced and announced.target.type == "service_worker"),
        seq=announced.seq if announced else None,
        redirected_from=request_facts(tab, earlier) if earlier else None,
    )


class Interception(Hook):
    """Its queue needs no bound: each item is a request that Chromium is holding."""

    def __init__(self, engine: Engine, arguments: InterceptArguments) -> None:
        super().__init__(engine, arguments, None)
        self.urls = arguments.urls
        self.number = next(engine.numbers)
        self.waiting: dict[int, tuple[Tab, PausedRequest]] = {}
        self._ids = itertools.count(1)

    def attach(self, tab: Tab, target: Target) -> Iterator[Awaitable[object]]:
        routing = tab.feature(Routing)
        if target.type == "page":
            tab.feature(Bodies).keep()
            self.at_end(
                target.session, lambda: self.undoing.start(run_all(routing.release_if_unused()))
            )
        return routing.pause(target)

    def offer(self, tab: Tab, request: PausedRequest) -> None:
        self.waiting[number := next(self._ids)] = tab, request
        item = {"id": number, "request": _facts(tab, request), "is_preflight": request.is_preflight}
        self.push(tab, item)

    def abandon(self, ids: tuple[int, ...]) -> None:
        for number in self.waiting.keys() & ids:
            self.waiting.pop(number)[1].abort()

    def end(self) -> None:
        super().end()
        while self.waiting:
            tab, request = self.waiting.pop(next(iter(self.waiting)))
            tab.feature(Routing).route(request, after=self)


@tool(InterceptArguments)
async def web_intercept(engine: Engine, arguments: InterceptArguments) -> NoResult:
    """Open a hook that pauses each request until `web_intercept_answer` says what to do."""
    return await Interception(engine, arguments).open()


@tool(RequestAnswerArguments)
async def web_intercept_answer(
    engine: Engine, arguments: RequestAnswerArguments
) -> RequestAnswerResult:
    """Answer a paused request. After `fetch` it stays paused, for another answer."""
    hook = hook_named(engine, arguments.token)
    if not isinstance(hook, Interception) or arguments.id not in hook.waiting:
        raise NotFoundError("the request is no longer waiting")
    tab, request = hook.waiting[arguments.id]
    routing = tab.feature(Routing)
    request.amend(arguments.changes)
    if arguments.action == "fetch":
        await routing.fetch(request, arguments.max_redirects)
        return RequestAnswerResult(response=request.response)
    del hook.waiting[arguments.id]
    match arguments.action:
        case "fulfill" if arguments.response:
            request.fulfill(arguments.response)
        case "fulfill":
            request.allow_preflight()
        case "proceed":
            routing.send(request)
        case "fallback" if not request.response:
            routing.route(request, after=hook)
        case "fallback":
            request.proceed()
        case "abort":
            request.abort(arguments.reason)
    try:
        if request.last_command:
            await request.last_command
    except SketermError as error:
        # A request that the page has given up on needs no answer.
        if "Invalid InterceptionId" not in error.message and not request.session.ended:
            raise InvalidArgsError(f"Chromium refused the answer ({error.message})") from None
    return RequestAnswerResult()
