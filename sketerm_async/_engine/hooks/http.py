"""An HTTP request with a tab's cookies, headers, route and policy: the `web_http` tool.

It is made as the load of a hidden tab, whose answer is read and never shown. So everything that
holds for a load holds for it, and no rule about origins gets in its way.
"""

import asyncio

from msgspec.structs import replace

from ..._wire.arguments.hooks import HttpArguments, Incoming, Outgoing
from ..._wire.errors import FailedError, InvalidArgsError, NavigationError
from ..._wire.page.navigation import without_credentials
from ..chromium.devtools import Json
from ..core.adoption import create_page
from ..core.registry import tool
from ..core.tab import Tab
from ..core.tabs import tabs_of
from ..navigation.navigate import go
from .credential_headers import CredentialHeaders
from .paused import PausedRequest
from .routing import Routing


@tool(HttpArguments, ordered=False)
async def web_http(tab: Tab, arguments: HttpArguments) -> Json:
    """Make a request as the tab would, following redirects. Any status is an answer."""
    request = arguments.request
    if not (request.url or "").lower().startswith(("http://", "https://")):
        raise InvalidArgsError(f"{without_credentials(request.url or '')!r} is not an http URL")
    if replay := tab.feature(Routing).replay:
        return {"response": replay.final_answer(request)}
    hidden = tabs_of(tab.engine).new()
    try:
        work = hidden.spawn(_exchange(tab, hidden, request))
        await asyncio.wait([work])
        if hidden.failure:
            raise hidden.failure.copy()
        return {"response": work.result()}
    finally:
        hidden.close()


async def _exchange(tab: Tab, hidden: Tab, request: Outgoing) -> Incoming:
    tabs_of(tab.engine).join(hidden, tab.identity)
    for feature in hidden.features:
        feature.inherit(tab)
    await create_page(hidden)
    await hidden.feature(CredentialHeaders).sent_to(request.url or "", is_new_job=False)
    session, started = hidden.session, list[PausedRequest]()
    fetching: list[asyncio.Task[Incoming]] = []

    async def fetch(paused: PausedRequest) -> Incoming:
        own = {name.lower(): value for name, value in request.headers or ()}
        headers = paused.headers | {"accept": "*/*"} | own
        headers.pop("upgrade-insecure-requests", None)
        try:
            return await paused.fetch(replace(request, url=None, headers=tuple(headers.items())))
        finally:
            if paused.response or "responseErrorReason" not in paused.event:
                paused.abort("Aborted")
            else:
                paused.proceed()

    def on_paused(event: Json) -> None:
        if started:
            started[0].follow(event)
        else:
            started.append(PausedRequest(session, event))
            fetching.append(hidden.spawn(fetch(started[0])))

    session.on("Fetch.requestPaused", on_paused)
    session.post("Network.setCacheDisabled", {"cacheDisabled": True})
    await session.send("Fetch.enable", {"patterns": [{"resourceType": "Document"}]})
    load = await go(hidden, request.url or "")
    if fetching and fetching[0].done():
        error = fetching[0].exception()
        if error is None or not (isinstance(error, FailedError) and "request failed" in str(error)):
            return fetching[0].result()
    assert load is not None
    await hidden.until(lambda: load.dropped or load.committed, timeout=1)
    navigation = load.navigation()
    details = {"outcome": navigation.outcome.value}
    shown = without_credentials(navigation.url)
    raise NavigationError(f"{shown} did not answer: {navigation.cause}", details=details)
