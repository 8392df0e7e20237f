"""The `web_matches` tool: what a schema names, in the page as it is shown."""

from ..._reader.jobs import MatchesJob
from ..._wire.arguments.content import MatchesArguments
from ..._wire.errors import TooLargeError
from ..._wire.page.matches import MAX_ITEMS
from ..chromium.devtools import Json
from ..core.registry import tool
from ..core.tab import Tab
from .documents import from_document
from .workers import Workers


@tool(MatchesArguments, acts=False)
async def web_matches(tab: Tab, arguments: MatchesArguments) -> Json:
    """The text of each element that matches, for each item and field."""
    queries = arguments.queries
    selectors = [query.selector for query in queries.fields]
    json = await from_document(
        tab, lambda: tab.main.call("readMatches", queries.item, selectors, MAX_ITEMS)
    )
    if json is None:
        raise TooLargeError(f"the page has over {MAX_ITEMS:,} items")
    return {"matches": (await tab.engine.service(Workers).run(MatchesJob(json, queries))).matches}
