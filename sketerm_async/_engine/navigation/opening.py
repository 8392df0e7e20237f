"""The `web_open` tool. An open that fails or is cancelled leaves no tab."""

from __future__ import annotations

import asyncio
from typing import TYPE_CHECKING

from ..._wire.arguments.opening import OpenArguments, OpenResult
from ..._wire.errors import ConflictError, InvalidArgsError, UnavailableError
from ..._wire.secrets.headers import sort_headers
from ..core.adoption import create_page
from ..core.external_tabs import external_identity
from ..core.identity import Identity, default_key, identities_of
from ..core.loads import wire_form
from ..core.registry import tool
from ..core.tab import Tab
from ..core.tabs import tabs_of
from ..engine import Engine
from ..policy.routes import egress_for
from .navigate import navigate

if TYPE_CHECKING:
    from ..egress.egress import Egress


@tool(OpenArguments, timed=False)
async def web_open(engine: Engine, arguments: OpenArguments) -> OpenResult:
    """Open a tab, and load a URL in it if one is given. A failed load is not an error."""
    named = arguments.profile is not None or arguments.profile_dir is not None
    if named + arguments.ephemeral + (arguments.context is not None) > 1:
        raise InvalidArgsError("a page has one identity: a profile, an ephemeral one or a context")
    if engine.settings.is_attached:
        _check_attached(arguments, named)
    if arguments.accept_cert:
        raise UnavailableError("this engine cannot accept a bad certificate", retryable=False)
    tab = tabs_of(engine).new()
    tab.label = arguments.label
    try:
        with tab.tasks.joined():
            result = await _open(tab, arguments)
        if tab.failure:
            raise tab.failure.copy()
        return result
    except BaseException:
        tab.close()
        raise


def _check_attached(arguments: OpenArguments, has_profile: bool) -> None:
    if has_profile:
        raise UnavailableError(
            "a profile of ours needs a Chromium that we start. With cdp_url, a page has the "
            "browser's own profile",
            retryable=False,
        )
    has_cookies = arguments.storage_state or sort_headers(arguments.headers).cookie
    if has_cookies and not arguments.ephemeral and arguments.context is None:
        raise InvalidArgsError(
            f"{'storage_state' if arguments.storage_state else 'a Cookie header'} would change the "
            "profile of the browser's owner: add ephemeral=True"
        )


async def _join(tab: Tab, arguments: OpenArguments, egress: Egress | None) -> None:
    engine, egress_key = tab.engine, egress and egress.key
    identity: Identity | None
    if arguments.profile is not None or arguments.profile_dir is not None:
        from ..identity.profiles import profile_for

        identity = await profile_for(engine, arguments, egress)
    elif arguments.context is not None:
        from ..identity.contexts import context_for

        identity = context_for(engine, arguments.context)
        if (identity.egress and identity.egress.key) != egress_key:
            raise ConflictError("a page must have the same route and proxy as its context")
    elif engine.settings.is_attached and not arguments.ephemeral:
        identity = external_identity(engine)
    else:
        key = tab.handle if arguments.ephemeral else default_key(arguments, egress_key)
        identity = identities_of(engine).get(key)
        if identity is None or identity.ending:
            identity = Identity(
                engine, key, "ephemeral" if arguments.ephemeral else "default", egress
            )
            identities_of(engine)[key] = identity
    tabs_of(engine).join(tab, identity)
    await identity.started()


async def _open(tab: Tab, arguments: OpenArguments) -> OpenResult:
    await tab.configure(arguments)
    await _join(tab, arguments, await egress_for(tab.engine, arguments))
    for feature in tab.features:
        feature.joined()
    identity = tab.identity
    loop = asyncio.get_running_loop()
    deadline = loop.time() + arguments.timeout
    async with asyncio.timeout_at(deadline):
        if state := arguments.storage_state:
            from ..identity.starting_states import StartingStates

            states = tab.engine.service(StartingStates)
            await states.give(identity, state, refill=not arguments.storage_once)
        await create_page(tab)
    result = OpenResult(
        view=tab.handle,
        profile=identity.persistence.profile or "",
        profile_kind=identity.kind,
        context=identity.number,
    )
    if arguments.url is not None:
        left = deadline - loop.time()
        navigation = await navigate(tab, arguments.url, None, arguments.wait_until, left)
        result.navigation = wire_form(navigation)
        result.settled = navigation.settled and not tab.loads.shown.is_error_page
    for feature in tab.features:
        await feature.loaded(arguments, result)
    if result.snapshot is None:
        result.snapshot_error = result.snapshot_error or "skipped: no snapshot was taken"
    tabs_of(tab.engine).publish(tab)
    result.open_views = len(tabs_of(tab.engine).open)
    return result
