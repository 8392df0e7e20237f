"""Reading and writing an identity's cookies, storage and passkeys."""

import asyncio
import contextlib
import secrets
from collections import Counter
from collections.abc import AsyncIterator, Iterable
from typing import Any

import msgspec
from msgspec import UNSET

from ..._wire.arguments.identity import NewPasskey, StorageArguments, StorageResult
from ..._wire.codec import decode, encode
from ..._wire.errors import FailedError, InvalidArgsError, RefusedError, SketermError
from ..._wire.page.cookies import Cookie, OriginStorage, StorageItem, StorageState
from ..._wire.page.passkeys import Passkey
from ..._wire.urls import split_url
from .. import cdp
from ..chromium.devtools import DevToolsError, Json, Session
from ..core.identity import MAX_ORIGINS, Identity
from ..core.registry import tool
from ..core.tab import Tab
from ..core.tabs import tabs_of
from ..engine import Engine
from ..page_scripts import bundle
from ..tasks import run_all
from .contexts import context_for
from .passkeys import change_passkeys, passkey_for, passkeys_of
from .raw_cookies import remember_bytes, response_that_sets, with_bytes
from .session_storage import (
    ByOrigin,
    SessionStorage,
    clear_sessions,
    read_sessions,
    starting_sessions,
)

_SHOWN_SECONDS = 0.25
_ITEMS = """Array.from(localStorage, (_, i) => localStorage.key(i))
  .map((key) => [key, localStorage.getItem(key)])"""
_NEW_KEY = """crypto.subtle.generateKey({ name: "ECDSA", namedCurve: "P-256" }, true, ["sign"])
  .then((pair) => crypto.subtle.exportKey("pkcs8", pair.privateKey))
  .then((key) => JSON.stringify([...new Uint8Array(key)]))"""


@tool(StorageArguments)
async def web_storage(engine: Engine, arguments: StorageArguments) -> StorageResult:
    """Clear, add to, then read the `cookies` and `origins` of a tab's identity or of a context."""
    if arguments.context is None:
        tabs = [tabs_of(engine).named(arguments.pane)]
        identity = tabs[0].identity
    else:
        identity = context_for(engine, arguments.context)
        tabs = _open_tabs(identity)
    identity.hold()
    try:
        if arguments.add:
            _check_origins(arguments.add)
        if arguments.clear_cookies or arguments.clear_all:
            await _clear(identity, with_storage=arguments.clear_all)
        if arguments.add:
            await import_state(identity, arguments.add)
        result = StorageResult()
        if arguments.new_passkey:
            result.passkeys = (await _new_passkey(identity, arguments.new_passkey),)
        if arguments.remove_passkey in (passkeys_of(identity) or ()):
            await change_passkeys(identity, removed=[arguments.remove_passkey or ""])
        if "cookies" in arguments.read:
            result.cookies = [_from_devtools(each) for each in await get_cookies(identity)]
        if "origins" in arguments.read:
            sessions = await read_sessions(tabs) if "session_storage" in arguments.read else {}
            result.origins = await _read_origins(identity, "indexed_db" in arguments.read, sessions)
        if "passkeys" in arguments.read:
            result.passkeys = tuple((passkeys_of(identity) or {}).values())
        return result
    finally:
        identity.release()


def _open_tabs(identity: Identity) -> list[Tab]:
    tabs = tabs_of(identity.engine).open.values()
    return [tab for tab in tabs if tab.identity is identity and not tab.failure]


async def _clear(identity: Identity, *, with_storage: bool) -> None:
    if identity.is_external:
        raise RefusedError("that would sign the browser's owner out of every site")
    await identity.root.send(cdp.Storage.ClearCookies(browser_context_id=identity.context_id))
    if not with_storage:
        return
    async with blank_page(identity) as page:
        for origin in _visited(identity):
            await page.send(cdp.Storage.ClearDataForOrigin(origin, "local_storage,indexeddb"))
    starting_sessions(identity).clear()
    for tab in _open_tabs(identity):
        tab.feature(SessionStorage).forget()
        await clear_sessions(tab)
    if known := passkeys_of(identity):
        await change_passkeys(identity, removed=known)


async def _new_passkey(identity: Identity, wanted: NewPasskey) -> Passkey:
    async with blank_page(identity) as page:
        await page.send(cdp.Page.Navigate(url="http://localhost"))
        made = await page.send(cdp.Runtime.Evaluate(_NEW_KEY, await_promise=True))
    key = bytes(decode(made.result.value))
    passkey = passkey_for(wanted.rp_id, secrets.token_bytes(16), wanted.user_handle, key)
    await change_passkeys(identity, [passkey])
    return passkey


async def get_cookies(identity: Identity) -> list[Json]:
    """Every cookie, in the form that DevTools gives and takes."""
    reply = await identity.root.send(cdp.Storage.GetCookies(browser_context_id=identity.context_id))
    return with_bytes(identity, list(reply.cookies))


async def set_cookies(identity: Identity, cookies: Iterable[Json]) -> list[Json]:
    """Returns those that Chromium refused."""

    async def refused_of(batch: list[Json]) -> list[Json]:
        try:
            await identity.root.send(cdp.Storage.SetCookies(batch, identity.context_id))
        except DevToolsError:
            # One bad cookie fails them all.
            if len(batch) == 1:
                return batch
            return [each for some in await run_all(refused_of([c]) for c in batch) for each in some]
        return []

    cookies = list(cookies)
    refused = await refused_of(cookies) if cookies else []
    await restore_bytes(identity, [each for each in cookies if each not in refused])
    return refused


async def restore_bytes(identity: Identity, cookies: list[Json]) -> None:
    """Those that are not UTF-8 have been set as text. Set them again as they were."""
    for cookie in (each for each in cookies if "bytes" in each):
        remember_bytes(identity, cookie)
        if not cookie["name"].isascii():
            # Under its own bytes it may be another cookie.
            identity.root.post(
                cdp.Storage.SetCookies([cookie | {"expires": 1}], identity.context_id)
            )
        url, header = response_that_sets(cookie)
        async with blank_page(identity, header) as page:
            await page.send(cdp.Page.Navigate(url=url))


def _check_origins(state: StorageState) -> None:
    for stored in state.origins:
        if not stored.origin.lower().startswith(("http://", "https://")):
            raise InvalidArgsError(f"{stored.origin!r} is not an http or https origin")


async def import_state(identity: Identity, state: StorageState, *, overwrite: bool = True) -> None:
    _check_origins(state)
    if isinstance(state.passkeys, list):
        known = () if overwrite else passkeys_of(identity) or ()
        await change_passkeys(identity, [each for each in state.passkeys if each.id not in known])
    sessions = {each.origin: each.session_storage for each in state.origins if each.session_storage}
    starting_sessions(identity).update(sessions)
    for tab in _open_tabs(identity) if overwrite else ():
        tab.feature(SessionStorage).fill(sessions)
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


def _visited(identity: Identity) -> list[str]:
    if len(identity.origins) > MAX_ORIGINS:
        raise FailedError(f"local storage cannot be listed past {MAX_ORIGINS:,} visited origins")
    return sorted(identity.origins)


async def _read_origins(
    identity: Identity, with_databases: bool, sessions: ByOrigin
) -> list[OriginStorage]:
    origins, databases = _visited(identity), dict[str, list[Json]]()
    stored = {} if with_databases else await _read_shown(identity)
    if unread := [origin for origin in origins if origin not in stored]:
        async with blank_page(identity) as page:
            for origin in unread:
                stored[origin] = await run_at(page, origin, _ITEMS)
                databases[origin] = await _read_databases(page, origin) if with_databases else []
    found = (
        OriginStorage(
            origin,
            [StorageItem(*item) for item in sorted(stored[origin])],
            databases.get(origin) or UNSET,
            sessions.get(origin) or UNSET,
        )
        for origin in origins
    )
    return [each for each in found if each.local_storage or each.databases or each.session_storage]


async def _read_shown(identity: Identity) -> dict[str, list[list[str]]]:
    """The local storage of each origin that one tab alone shows, which saves opening a page.

    Another tab's last writes may not have reached this one yet.
    """
    tabs, stored = _open_tabs(identity), {}
    shown = Counter(
        origin
        for tab in tabs
        for origin in {split_url(frame.url).origin for frame in tab.frames.by_id.values()}
    )

    async def read(tab: Tab) -> None:
        # A dialog or a busy script holds a page up, and a sandboxed one has no storage.
        with contextlib.suppress(SketermError, TimeoutError):
            async with asyncio.timeout(_SHOWN_SECONDS):
                reply = await tab.main.evaluate(f"JSON.stringify([origin, {_ITEMS}])")
            if not reply.exception_details:
                origin, items = decode(reply.result.value)
                stored[origin] = items

    alone = (tab for tab in tabs if shown[split_url(tab.url).origin] == 1)
    await run_all(read(tab) for tab in alone if split_url(tab.url).origin in identity.origins)
    return stored


async def _read_databases(page: Session, origin: str) -> list[Json]:
    """`page` stands at the origin."""
    source = f"{bundle(('indexed_db',))}.saveDatabases().then(JSON.stringify)"
    reply = await page.send(cdp.Runtime.Evaluate(source, await_promise=True))
    if reply.exception_details:
        cause = (reply.result.description or "").partition("\n")[0]
        raise FailedError(f"the IndexedDB of {origin} cannot be saved ({cause})")
    return list(decode(reply.result.value))


@contextlib.asynccontextmanager
async def blank_page(identity: Identity, header: bytes = b"") -> AsyncIterator[Session]:
    """A page that can stand at any origin, because every request gets an empty document."""
    page, info = await identity.pages.create(identity.context_id, behind=True)
    headers = b"\0".join(filter(None, (b"Content-Type: text/html", header)))

    def answer(event: cdp.Fetch.RequestPaused) -> None:
        page.post(cdp.Fetch.FulfillRequest(event.request_id, 200, None, b"", None, headers))

    page.on(cdp.Fetch.RequestPaused, answer)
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
