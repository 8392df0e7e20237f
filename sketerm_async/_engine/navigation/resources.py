"""Fetching a URL's bytes as a tab would load it, without showing them."""

import base64

import msgspec

from ..._wire.arguments.tabs import ResourceArguments
from ..._wire.capabilities import Extension
from ..._wire.page.fetching import BROKE_OFF
from ..._wire.page.navigation import Outcome
from .. import cdp
from ..chromium.devtools import DevToolsError, Json
from ..core.loads import wire_form
from ..core.registry import advertise, tool
from ..core.tab import Tab
from .navigate import navigate
from .responses import Paused, Responses

advertise(Extension.RESOURCE)


@tool(ResourceArguments, timed=False)
async def web_resource(tab: Tab, arguments: ResourceArguments) -> Json:
    """Request a URL as a top-level load and return its body. The tab keeps its document."""
    taken: Paused | None = None
    body: bytes | None = b""

    async def take(response: Paused) -> None:
        nonlocal taken, body
        try:
            body = await response.read(arguments.max_bytes)
        except DevToolsError:
            body = None
        taken = response
        response.abort()

    try:
        async with tab.feature(Responses).handled_by(take):
            navigation = await navigate(tab, arguments.url, None, "commit", arguments.timeout)
    finally:
        if tab.loads.pending:
            tab.session.post(cdp.Page.StopLoading())
    if taken:
        navigation = taken.in_place_of(navigation)
    if body is None:
        body = b""
        navigation = msgspec.structs.replace(
            navigation, outcome=Outcome.NETWORK_ERROR, error=BROKE_OFF
        )
    return resource_facts(wire_form(navigation), body, arguments.max_bytes)


def resource_facts(navigation: Json, body: bytes, max_bytes: int) -> Json:
    encoded = base64.b64encode(body[:max_bytes]).decode()
    return {"resource": navigation, "body": encoded, "truncated": len(body) > max_bytes}
