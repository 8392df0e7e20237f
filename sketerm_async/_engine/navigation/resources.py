"""Fetching a URL's bytes as a tab would load it, without showing them."""

import asyncio
import base64

import msgspec

from ..._wire.arguments.tabs import ResourceArguments
from ..._wire.capabilities import Extension
from ..._wire.page.navigation import Outcome
from ..chromium.devtools import DevToolsError, Json
from ..core.loads import wire_form
from ..core.registry import advertise, tool
from ..core.tab import Tab
from .navigate import navigate

_CHUNK = 1 << 20
_REDIRECTS = (301, 302, 303, 307, 308)

advertise(Extension.RESOURCE)


@tool(ResourceArguments, timed=False)
async def web_resource(tab: Tab, arguments: ResourceArguments) -> Json:
    """Request a URL as a top-level load and return its body. The tab keeps its document."""
    session, body = tab.session, bytearray()
    answer: Json = {}
    readers: list[asyncio.Task[None]] = []

    async def take(event: Json) -> None:
        request = {"requestId": event["requestId"]}
        try:
            stream = await session.send("Fetch.takeResponseBodyAsStream", request)
            await _read(tab, stream["stream"], body, arguments.max_bytes)
        except DevToolsError:
            answer.update(outcome=Outcome.NETWORK_ERROR, error="the response broke off")
        else:
            failed = event["responseStatusCode"] >= 400
            answer.update(outcome=Outcome.HTTP_ERROR if failed else Outcome.PAGE, error=None)
        headers = tuple((each["name"], each["value"]) for each in event["responseHeaders"])
        kind = next((value for name, value in headers if name.lower() == "content-type"), "")
        answer.update(
            status=event["responseStatusCode"],
            status_text=event.get("responseStatusText"),
            headers=headers,
            content_type=kind.partition(";")[0].strip().lower() or None,
        )
        session.post("Fetch.failRequest", {**request, "errorReason": "Aborted"})

    def paused(event: Json) -> None:
        names = {each["name"].lower() for each in event.get("responseHeaders", ())}
        status = event.get("responseStatusCode")
        moves = status in _REDIRECTS and "location" in names
        if event["frameId"] == tab.main.id and status and not moves:
            readers.append(tab.spawn(take(event)))
        else:
            session.post("Fetch.continueRequest", {"requestId": event["requestId"]})

    session.on("Fetch.requestPaused", paused)
    pattern = {"resourceType": "Document", "requestStage": "Response"}
    try:
        await session.send("Fetch.enable", {"patterns": [pattern]})
        navigation = await navigate(tab, arguments.url, None, "commit", arguments.timeout)
    finally:
        for reader in readers:
            reader.cancel()
        if tab.loads.pending:
            session.post("Page.stopLoading")
        session.post("Fetch.disable")
        session.off("Fetch.requestPaused", paused)
    return {
        "resource": wire_form(msgspec.structs.replace(navigation, **answer)),
        "body": base64.b64encode(body[: arguments.max_bytes]).decode(),
        "truncated": len(body) > arguments.max_bytes,
    }


async def _read(tab: Tab, handle: str, body: bytearray, limit: int) -> None:
    """Read to the end, or to one byte past `limit`."""
    try:
        while len(body) <= limit:
            size = min(_CHUNK, limit + 1 - len(body))
            part = await tab.session.send("IO.read", {"handle": handle, "size": size})
            data = part["data"]
            body += base64.b64decode(data) if part.get("base64Encoded") else data.encode()
            if part["eof"]:
                return
    finally:
        tab.session.post("IO.close", {"handle": handle})
