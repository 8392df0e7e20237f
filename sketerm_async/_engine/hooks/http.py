"""An HTTP request with a tab's cookies, headers, route and policy: the `web_http` tool.

It is made as the load of a hidden tab, whose answer is read and never shown. So everything that
holds for a load holds for it, and no rule about origins gets in its way.
"""

import asyncio

from msgspec.structs import replace

from ..._wire.arguments.hooks import HttpArguments, HttpResult, Incoming
from ..._wire.arguments.requests import Outgoing
from ..._wire.errors import FailedError, InvalidArgsError, NavigationError
from ..._wire.page.navigation import without_credentials
from .. import cdp
from ..core.adoption import create_page, hidden_tab
from ..core.registry import tool
from ..core.tab import Tab
from ..navigation.navigate import go
from .credential_headers import CredentialHeaders
from .paused import PausedRequest
from .routing import Routing

_DROPPED = tuple(
    f"net::ERR_{name}" for name in ("CONNECTION_RESET", "CONNECTION_CLOSED", "EMPTY_RESPONSE")
)
_FIRST_PAUSE = 0.1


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
            async with hidden_tab(tab) as hidden:
                return HttpResult(
                    response=await _exchange(hidden, request, arguments.max_redirects)
                )
        except NavigationError as error:
            if not (retries_left and error.details.get("error") in _DROPPED):
                raise
        await asyncio.sleep(min(_FIRST_PAUSE * 2 ** min(arguments.retries - retries_left, 9), 2))
    raise InvalidArgsError("retries must be 0 or more")


async def _exchange(hidden: Tab, request: Outgoing, max_redirects: int | None) -> Incoming:
    await create_page(hidden)
    await hidden.feature(CredentialHeaders).sent_to(request.url or "", is_new_job=False)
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
    session.post(cdp.Network.SetCacheDisabled(True))
    await session.send(cdp.Fetch.Enable([cdp.RequestPattern(resource_type="Document")]))
    load = await go(hidden, request.url or "")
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
