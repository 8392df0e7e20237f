"""An HTTP request with a tab's cookies, headers, route and policy: the `web_http` tool.

It is made as the load of a hidden tab, whose answer is read and never shown. So everything that
holds for a load holds for it, and no rule about origins gets in its way.
"""

import asyncio
import contextlib
from collections.abc import AsyncIterator

from msgspec.structs import replace

from ..._wire.arguments.hooks import HttpArguments, HttpResult, Incoming
from ..._wire.arguments.requests import Outgoing
from ..._wire.errors import FailedError, InvalidArgsError, NavigationError
from ..._wire.page.navigation import without_credentials
from ..._wire.urls import split_url
from .. import cdp
from ..core.adoption import create_page, new_hidden_tab
from ..core.registry import Tool, tool
from ..core.tab import Feature, Tab
from ..navigation.navigate import go
from .credential_headers import CredentialHeaders
from .paused import PausedRequest
from .routing import Routing

_DROPPED = tuple(
    f"net::ERR_{name}" for name in ("CONNECTION_RESET", "CONNECTION_CLOSED", "EMPTY_RESPONSE")
)
_FIRST_PAUSE = 0.1
_IDLE_SECONDS = 1.0


class HiddenTabs(Feature):
    """Opening one takes ten times as long as a request, so a run of requests shares them.

    One serves a single origin, and only until another call may have changed what it inherited.
    """

    def __init__(self, tab: Tab) -> None:
        super().__init__(tab)
        self._idle: dict[Tab, tuple[str, asyncio.TimerHandle]] = {}
        self._other_calls = 0

    @contextlib.asynccontextmanager
    async def one_for(self, url: str) -> AsyncIterator[Tab]:
        origin, calls = split_url(url).origin, self._other_calls
        fitting = (each for each, (its, _) in self._idle.items() if its == origin)
        hidden = next((each for each in fitting if not each.failure), None)
        if hidden:
            self._idle.pop(hidden)[1].cancel()
        with contextlib.ExitStack() as closing:
            hidden = closing.enter_context(contextlib.closing(hidden or new_hidden_tab(self.tab)))
            with hidden.tasks.joined():
                if not hidden.targets:
                    await _open(hidden, url)
                yield hidden
            # A person would see it in a window.
            is_unseen = self.tab.is_unattended and not self.tab.engine.settings.is_attached
            if is_unseen and calls == self._other_calls and not self.tab.closed:
                closing.pop_all()
                timer = asyncio.get_running_loop().call_later(_IDLE_SECONDS, self._drop, hidden)
                self._idle[hidden] = origin, timer

    def check(self, tool: Tool) -> None:
        if tool.arguments is not HttpArguments:
            self._other_calls += 1
            self.close()

    def close(self) -> None:
        for hidden in list(self._idle):
            self._drop(hidden)

    def _drop(self, hidden: Tab) -> None:
        self._idle.pop(hidden)[1].cancel()
        hidden.close()


@tool(HttpArguments, ordered=False)
async def web_http(tab: Tab, arguments: HttpArguments) -> HttpResult:
    """Make a request as the tab would, following redirects. Any status is an answer."""
    request = arguments.request
    if not (request.url or "").lower().startswith(("http://", "https://")):
        raise InvalidArgsError(f"{without_credentials(request.url or '')!r} is not an http URL")
    if replay := tab.feature(Routing).replay:
        return HttpResult(response=replay.final_answer(request, arguments.max_redirects))
    for retries_left in range(arguments.retries, -1, -1):
        try:
            async with tab.feature(HiddenTabs).one_for(request.url or "") as hidden:
                return HttpResult(
                    response=await _exchange(hidden, request, arguments.max_redirects)
                )
        except NavigationError as error:
            if not (retries_left and error.details.get("error") in _DROPPED):
                raise
        await asyncio.sleep(min(_FIRST_PAUSE * 2 ** min(arguments.retries - retries_left, 9), 2))
    raise InvalidArgsError("retries must be 0 or more")


async def _open(hidden: Tab, url: str) -> None:
    await create_page(hidden)
    await hidden.feature(CredentialHeaders).sent_to(url, is_new_job=False)
    hidden.session.post(cdp.Network.SetCacheDisabled(True))
    await hidden.session.send(cdp.Fetch.Enable([cdp.RequestPattern(resource_type="Document")]))


async def _exchange(hidden: Tab, request: Outgoing, max_redirects: int | None) -> Incoming:
    session, started = hidden.session, list[PausedRequest]()
    fetching: list[asyncio.Future[Incoming]] = []

    async def fetch(paused: PausedRequest) -> Incoming:
        own = {name.lower(): value for name, value in request.headers or ()}
        login = hidden.feature(Routing).login
        unasked = login.unasked_headers(paused.url) if login else {}
        headers = paused.headers | {"accept": "*/*"} | unasked | own
        headers.pop("upgrade-insecure-requests", None)
        try:
            paused.amend(replace(request, url=None, headers=tuple(headers.items())))
            return await paused.fetch(max_redirects)
        finally:
            if paused.response or paused.event.response_error_reason is None:
                paused.abort("Aborted")
            else:
                paused.proceed()

    def on_paused(event: cdp.Fetch.RequestPaused) -> None:
        if started:
            started[0].follow(event)
        else:
            started.append(PausedRequest(session, event))
            fetching.append(hidden.tasks.start(fetch(started[0])))

    session.on(cdp.Fetch.RequestPaused, on_paused)
    try:
        load = await go(hidden, request.url or "")
    finally:
        session.off(cdp.Fetch.RequestPaused, on_paused)
    if fetching and fetching[0].done():
        error = fetching[0].exception()
        if error is None or not (isinstance(error, FailedError) and "request failed" in str(error)):
            return fetching[0].result()
    assert load is not None
    await hidden.until(lambda: load.dropped or load.committed, timeout=1)
    navigation = load.navigation()
    details = {"outcome": navigation.outcome.value, "error": navigation.error}
    shown = without_credentials(navigation.url)
    raise NavigationError(f"{shown} did not answer: {navigation.cause}", details=details)
