"""The `web_matches` tool: what a schema names, in the page as it is shown."""

import asyncio
import contextlib

import msgspec

from ..._reader.jobs import MatchesJob
from ..._wire.arguments.content import MatchesArguments, MatchesResult
from ..._wire.errors import TooLargeError
from ..._wire.page.matches import MAX_ITEMS, for_url
from ..chromium.devtools import DevToolsError
from ..core.frames import DocumentGoneError, Frame
from ..core.registry import tool
from ..core.tab import Tab
from .documents import FRAMES_SECONDS, from_document
from .workers import Workers


@tool(MatchesArguments, acts=False)
async def web_matches(tab: Tab, arguments: MatchesArguments) -> MatchesResult:
    """The text of each element that matches, for each item and field."""
    queries = arguments.queries

    async def read_page() -> list[str]:
        schemas = msgspec.to_builtins(for_url(queries, tab.url))
        documents: list[str] = []
        await _read(tab.main, schemas, documents)
        return documents

    job = MatchesJob(f"[{','.join(await from_document(tab, read_page))}]", queries)
    matches = (await tab.engine.service(Workers).run(job)).matches
    assert matches is not None
    return MatchesResult(matches=matches)


async def _read(frame: Frame, schemas: object, documents: list[str]) -> None:
    """Add the frame's document, and then those of the frames that it shows."""
    found = await frame.call("readMatches", schemas, MAX_ITEMS)
    if found is None:
        raise TooLargeError(f"the page has over {MAX_ITEMS:,} items")
    documents.append(found["json"])
    for ref in found["frames"]:
        # One that spins, or goes away, must not cost the page its records.
        with contextlib.suppress(TimeoutError, DocumentGoneError, DevToolsError):
            async with asyncio.timeout(FRAMES_SECONDS):
                if child := await frame.call_for_frame("elementOf", ref):
                    await _read(child, schemas, documents)
