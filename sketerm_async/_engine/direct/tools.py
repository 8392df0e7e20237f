"""`web_direct_visit` and `web_direct_resource`: as `web_visit` and `web_resource`, with no tab.

An engine that only drives pages never needs these, so they are imported on first use.
"""

from ..._wire.arguments.direct import (
    DirectResourceArguments,
    DirectVisitArguments,
    DirectVisitResult,
)
from ..._wire.arguments.tabs import ResourceResult
from ..core.registry import tool
from ..engine import Engine


@tool(DirectVisitArguments, timed=False)
async def web_direct_visit(engine: Engine, arguments: DirectVisitArguments) -> DirectVisitResult:
    """Load a URL over plain HTTP and read it. Takes the options of `web_open`."""
    from .visits import visit

    return await visit(engine, arguments)


@tool(DirectResourceArguments, timed=False)
async def web_direct_resource(engine: Engine, arguments: DirectResourceArguments) -> ResourceResult:
    """Request a URL over plain HTTP and return its body. Takes the options of `web_open`."""
    from .visits import resource

    return await resource(engine, arguments)
