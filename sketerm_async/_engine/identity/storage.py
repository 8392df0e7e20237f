"""Reading and writing an identity's cookies and local storage."""

import contextlib
from collections.abc import AsyncIterator, Iterable
from typing import Any

import msgspec

from ..._wire.arguments.identity import StorageArguments, StorageResult
from ..._wire.codec import decode, encode
from ..._wire.errors import FailedError, InvalidArgsError, RefusedError
from ..._wire.page.cookies import Cookie, OriginStorage, StorageItem, StorageState
from .. import cdp
from ..chromium.devtools import DevToolsError, Json, Session
from ..core.frames import bundle
from ..core.identity import MAX_ORIGINS, Identity
from ..core.registry import tool
from ..core.tabs import tabs_of
from ..engine import Engine
from ..tasks import run_all
from .contexts import context_for


@tool(StorageArguments)
async def web_storage(engine: Engine, arguments: StorageArguments) -> StorageResult:
    """Clear, add to, then read the `cookies` and `origins` of a tab's identity or of a context."""
    if arguments.context is None:
        identity = tabs_of(engine).named(arguments.pane).identity
    else:
        identity = context_for(engine, arguments.context)
    identity.hold()
    try:
        if arguments.clear_cookies and identity.is_external:
            raise RefusedError("that would sign the browser's owner out of every site")
        if arguments.clear_cookies:
            await identity.root.send(
                cdp.Storage.ClearCookies(browser_context_id=identity.context_id)
            )
        if arguments.add:
            await import_state(identity, arguments.add)
        result = StorageResult()
        if "cookies" in arguments.read:
            result.cookies = [_from_devtools(each) for each in await get_cookies(identity)]
        if "origins" in arguments.read:
            result.origins = await _local_storage(identity)
        return result
    finally:
        identity.release()


async def get_cookies(identity: Identity) -> list[Json]:
    """Every cookie, in the form that DevTools gives and takes."""
    return list(
        (
            await identity.root.send(cdp.Storage.GetCookies(browser_context_id=identity.context_id))
        ).cookies
    )


async def set_cookies(identity: Identity, cookies: Iterable[Json]) -> list[Json]:
    """Set each cookie by itself, since one bad cookie fails a batch. Returns those refused."""
    sent = [
        (
            each,
            identity.root.send(
                cdp.Storage.SetCookies(cookies=[each], browser_context_id=identity.context_id)
            ),
        )
        for each in cookies
    ]
    refused = []
    for cookie, reply in sent:
        try:
            await reply
        except DevToolsError:
            refused.append(cookie)
    return refused


async def import_state(identity: Identity, state: StorageState, *, overwrite: bool = True) -> None:
    for stored in state.origins:
        if not stored.origin.lower().startswith(("http://", "https://")):
            raise InvalidArgsError(f"{stored.origin!r} is not an http or https origin")
    kept = set() if overwrite else set(map(_cookie_key, await get_cookies(identity)))
    cookies = (each for each in map(to_devtools, state.cookies) if _cookie_key(each) not in kept)
    if refused := await set_cookies(identity, cookies):
        names = ", ".join(f"{each['name']!r} for {each['domain']!r}" for each in refused)
        raise InvalidArgsError(f"Chromium refused these cookies, and took the rest: {names}")
    if state.origins:
        async with blank_page(identity) as page:
            for stored in state.origins:
                items = encode(stored.local_storage).decode()
                items += "" if overwrite else ".filter(i => localStorage.getItem(i.name) === null)"
                script = f"{items}.forEach(i => localStorage.setItem(i.name, i.value)), origin"
                identity.visited(await run_at(page, stored.origin, script))
                if stored.databases:
                    await _restore_databases(page, stored, overwrite)


async def _restore_databases(page: Session, stored: OriginStorage, overwrite: bool) -> None:
    """`page` stands at the origin."""
    data = encode(encode([stored.databases, overwrite]).decode()).decode()
    source = f"{bundle(('indexed_db',))}.restoreDatabases(...JSON.parse({data}))"
    reply = await page.send(cdp.Runtime.Evaluate(source, await_promise=True))
    if reply.exception_details:
        kind = (reply.result.description or "").partition(":")[0]
        raise InvalidArgsError(f"the IndexedDB of {stored.origin} cannot be restored ({kind})")


def _cookie_key(cookie: Json) -> tuple[str, ...]:
    partition = cookie.get("partitionKey", {}).get("topLevelSite", "")
    return cookie["name"], cookie["domain"].lower(), cookie["path"], partition


async def _local_storage(identity: Identity) -> list[OriginStorage]:
    if len(identity.origins) > MAX_ORIGINS:
        raise FailedError(f"local storage cannot be listed past {MAX_ORIGINS:,} visited origins")
    script = (
        "Array.from(localStorage, (_, i) => localStorage.key(i))"
        ".map(key => [key, localStorage.getItem(key)])"
    )
    found = []
    async with blank_page(identity) as page:
        for origin in sorted(identity.origins):
            if items := await run_at(page, origin, script):
                found.append(OriginStorage(origin, [StorageItem(*item) for item in sorted(items)]))
    return found


@contextlib.asynccontextmanager
async def blank_page(identity: Identity) -> AsyncIterator[Session]:
    """A page that can stand at any origin, because every request gets an empty document."""
    page, info = await identity.pages.create(identity.context_id, behind=True)
    html = [cdp.Header("Content-Type", "text/html")]
    page.on(
        cdp.Fetch.RequestPaused,
        lambda event: page.post(cdp.Fetch.FulfillRequest(event.request_id, 200, html, b"")),
    )
    try:
        set_up = [
            page.send(cdp.Network.Enable()),
            page.send(cdp.Network.SetBypassServiceWorker(bypass=True)),
        ]
        page.post(cdp.Runtime.RunIfWaitingForDebugger())
        await run_all([*set_up, page.send(cdp.Fetch.Enable()), page.send(cdp.Page.Enable())])
        yield page
    finally:
        identity.pages.begin_close(info.target_id, page)


async def run_at(page: Session, origin: str, script: str) -> Any:
    await page.send(cdp.Page.Navigate(url=origin))
    reply = await page.send(cdp.Runtime.Evaluate(expression=f"JSON.stringify(({script}))"))
    if reply.exception_details:
        cause = (reply.result.description or "").partition(":")[0]
        raise FailedError(f"local storage at {origin}: {cause}")
    return decode(reply.result.value)


def to_devtools(cookie: Cookie) -> Json:
    params: Json = msgspec.to_builtins(cookie)
    ancestor = params.pop("_crHasCrossSiteAncestor", True)
    if cookie.partition_key:
        params["partitionKey"] = {
            "topLevelSite": cookie.partition_key,
            "hasCrossSiteAncestor": ancestor,
        }
    if cookie.expires < 0:
        del params["expires"]
    # Chromium silently drops this pair. Other browsers export it for "not stated".
    if cookie.same_site == "None" and not cookie.secure:
        del params["sameSite"]
    return params


def _from_devtools(cookie: Json) -> Cookie:
    if key := cookie.get("partitionKey"):
        cookie = cookie | {
            "partitionKey": key["topLevelSite"],
            "_crHasCrossSiteAncestor": key["hasCrossSiteAncestor"],
        }
    return msgspec.convert(cookie, Cookie)
