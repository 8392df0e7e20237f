"""The `web_open` tool. An open that fails or is cancelled leaves no tab."""

import asyncio

from ..._wire.errors import ConflictError, InvalidArgsError, UnavailableError
from ..core.arguments import OpenArguments
from ..identity.contexts import context_for
from ..chromium.devtools import Json
from ..egress.egress import Egress, egress_for
from ..engine import Engine
from ..core.identity import Identity
from ..core.loads import wire_form
from .navigate import navigate
from ..identity.profiles import profile_for
from ..core.registry import tool
from ..identity.storage import import_state
from ..core.tab import Tab


@tool("web_open", OpenArguments, timed=False)
async def web_open(engine: Engine, arguments: OpenArguments) -> Json:
    """Open a tab, and load a URL in it if one is given. A failed load is not an error."""
    named = arguments.profile is not None or arguments.profile_dir is not None
    if named + arguments.ephemeral + (arguments.context is not None) > 1:
        raise InvalidArgsError("a page has one identity: a profile, an ephemeral one or a context")
    if arguments.accept_cert:
        raise UnavailableError("this engine cannot accept a bad certificate", retryable=False)
    tab = engine.new_tab()
    tab.label = arguments.label
    work = tab.spawn(_open(tab, arguments))
    try:
        await asyncio.wait([work])
        if tab.failure:
            raise tab.failure.copy()
        return work.result()
    except BaseException:
        tab.close()
        raise


async def _join(tab: Tab, arguments: OpenArguments, egress: Egress | None) -> None:
    engine, way_out = tab.engine, egress and egress.key
    identity: Identity | None
    if arguments.profile is not None or arguments.profile_dir is not None:
        identity = await profile_for(engine, arguments, egress)
    elif arguments.context is not None:
        identity = context_for(engine, arguments.context)
        if (identity.egress and identity.egress.key) != way_out:
            raise ConflictError("a page must have the same route and gate as its context")
    else:
        key = tab.handle if arguments.ephemeral else ("default", way_out)
        identity = engine.identities.get(key)
        if identity is None or identity.ending:
            identity = Identity(
                engine, key, "ephemeral" if arguments.ephemeral else "default", egress
            )
            engine.identities[key] = identity
    identity.add(tab)
    await identity.started()


async def _open(tab: Tab, arguments: OpenArguments) -> Json:
    for feature in tab.features:
        await feature.configure(arguments)
    await _join(tab, arguments, await egress_for(tab.engine, arguments))
    for feature in tab.features:
        feature.joined()
    identity = tab.identity
    loop = asyncio.get_running_loop()
    deadline = loop.time() + arguments.timeout
    async with asyncio.timeout_at(deadline):
        if arguments.storage_state:
            await import_state(identity, arguments.storage_state)
        identity.pages.bind(tab, *await identity.pages.create(identity))
        await tab.ready.wait()
    facts: Json = {
        "settled": True,
        "profile": identity.persistence["profile"] or "",
        "profile_kind": identity.kind,
        "context": identity.number,
        "untrusted": False,
        "policy_active": False,
        "policy_source": "none",
        "capture_active": False,
    }
    if arguments.url is not None:
        left = deadline - loop.time()
        navigation = await navigate(tab, arguments.url, None, arguments.wait_until, left)
        facts["navigation"] = wire_form(navigation)
        facts["settled"] = navigation.settled and not tab.loads.shown.is_error_page
    for feature in tab.features:
        await feature.loaded(arguments, facts)
    if "snapshot" not in facts:
        facts.setdefault("snapshot_error", "skipped: no snapshot was taken")
    tab.engine.publish(tab)
    return tab.head() | facts | {"open_views": len(tab.engine.tabs)}
