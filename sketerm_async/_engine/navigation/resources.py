"""Fetching a URL's bytes as a tab would load it, without showing them."""

import msgspec

from ..._wire.arguments.tabs import ResourceArguments, ResourceResult
from ..._wire.page.fetching import BROKE_OFF
from ..._wire.page.navigation import Navigation, Outcome
from .. import cdp
from ..chromium.devtools import DevToolsError
from ..core.loads import wire_form
from ..core.registry import tool
from ..core.tab import Tab
from .navigate import navigate
from .responses import Paused, Responses


@tool(ResourceArguments, timed=False)
async def web_resource(tab: Tab, arguments: ResourceArguments) -> ResourceResult:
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
    return resource_result(navigation, body, arguments.max_bytes)


def resource_result(navigation: Navigation, body: bytes, max_bytes: int) -> ResourceResult:
    is_cut = len(body) > max_bytes
    return ResourceResult(resource=wire_form(navigation), body=body[:max_bytes], truncated=is_cut)
