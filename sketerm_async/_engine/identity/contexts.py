"""Contexts: identities that the client opens for a group of pages, and closes itself."""

from ..._wire.arguments.identity import ContextArguments, ContextCloseResult
from ..._wire.arguments.opening import ContextOpenArguments, ContextOpenResult
from ..._wire.errors import NotFoundError
from ..core.identity import Identity, identities_of
from ..core.registry import tool
from ..core.tabs import tabs_of
from ..engine import Engine
from ..policy.routes import egress_for


def context_for(engine: Engine, number: int) -> Identity:
    identity = identities_of(engine).get(("context", number))
    if identity is None or identity.ending:
        raise NotFoundError("the context was closed, or its Chromium exited")
    return identity


@tool(ContextOpenArguments, timed=False)
async def web_context_open(engine: Engine, arguments: ContextOpenArguments) -> ContextOpenResult:
    """Open an identity for several tabs to share. Takes the route and policy of `web_open`."""
    identity = Identity(engine, None, "ephemeral", await egress_for(engine, arguments))
    identity.key, identity.lasting = ("context", identity.number), True
    identities_of(engine)[identity.key] = identity
    try:
        await identity.started()
    except BaseException:
        identity.end()
        raise
    return ContextOpenResult(context=identity.number)


@tool(ContextArguments)
async def web_context_close(engine: Engine, arguments: ContextArguments) -> ContextCloseResult:
    """Close a context and its tabs."""
    identity = context_for(engine, arguments.context)
    closed = [tab.handle for tab in tabs_of(engine).of(identity)]
    try:
        for tab in list(tabs_of(engine).of(identity)):
            await tab.finish()
    finally:
        ending = identity.end()
    await ending
    return ContextCloseResult(closed=closed)
