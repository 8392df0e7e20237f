"""`web_direct_visit` and `web_direct_resource`: as `web_visit` and `web_resource`, with no tab.

The HTTP client is slow to import, and an engine that only drives pages never needs it.
"""

from ..._wire.arguments.direct import DirectResourceArguments, DirectVisitArguments
from ..._wire.capabilities import Extension
from ..chromium.devtools import Json
from ..core.registry import advertise, tool
from ..engine import Engine

advertise(Extension.DIRECT)


@tool(DirectVisitArguments, timed=False)
async def web_direct_visit(engine: Engine, arguments: DirectVisitArguments) -> Json:
    """Load a URL over plain HTTP and read it. Takes the options of `web_open`."""
    from .visits import visit

    return await visit(engine, arguments)


@tool(DirectResourceArguments, timed=False)
async def web_direct_resource(engine: Engine, arguments: DirectResourceArguments) -> Json:
    """Request a URL over plain HTTP and return its body. Takes the options of `web_open`."""
    from .visits import resource

    return await resource(engine, arguments)
