"""The style sheets and scripts of pages that are read with no browser, each fetched once."""

import asyncio
import contextlib
import re
import time
from collections import OrderedDict
from collections.abc import Hashable, Iterable
from fnmatch import fnmatchcase

from ada_url import URL

from ..._reader.documents.kinds import describe
from ..._reader.documents.text import decode_text
from ..._wire.network.kinds import ResourceType
from ..engine import Engine
from ..policy.filter_lists import FilterLists
from .client import Client, LoadError

MAX_ASSET_BYTES = 4 << 20
LIFETIME = 600.0
_MAX_KEPT_CHARS = 64 << 20
_MAX_ASSETS_OF_A_PAGE = 64
_MAX_ORIGINS = 1024
_SECONDS = 5.0
# Of a URL pattern's syntax, only `*` is matched here.
_OTHER_SYNTAX = re.compile(r"[(){}\\+\[]|:[A-Za-z_]")


class Assets:
    """A service. A text is None where the asset is blocked, refused, too large or too slow."""

    def __init__(self, engine: Engine) -> None:
        self._texts: OrderedDict[Hashable, tuple[float, str | None]] = OrderedDict()
        self._fetching: dict[Hashable, asyncio.Event] = {}
        self._chars = 0
        self._last_used: OrderedDict[str, tuple[str, ...]] = OrderedDict()

    def likely_sheets(self, client: Client, page_url: str) -> dict[str, str]:
        """Those that the origin's last page had, as far as they are still at hand."""
        urls = self._last_used.get(URL(page_url).origin, ())
        keys = {url: _key(client, url) for url in urls}
        return {url: self._texts[key][1] or "" for url, key in keys.items() if self._has(key)}

    def note_sheets(self, page_url: str, urls: tuple[str, ...]) -> None:
        self._last_used[URL(page_url).origin] = urls
        if len(self._last_used) > _MAX_ORIGINS:
            self._last_used.popitem(last=False)

    async def texts(
        self, client: Client, page_url: str, urls: Iterable[str], kind: ResourceType
    ) -> dict[str, str | None]:
        found: dict[str, str | None] = dict.fromkeys(urls)
        wanted = list(found)[:_MAX_ASSETS_OF_A_PAGE]
        missing = [url for url in wanted if not self._has(_key(client, url))]
        if missing:
            await asyncio.gather(*(self._load(client, page_url, url, kind) for url in missing))
        return found | {url: self._texts.get(_key(client, url), (0, None))[1] for url in wanted}

    def _has(self, key: Hashable) -> bool:
        return key in self._texts and self._texts[key][0] > time.monotonic()

    async def _load(self, client: Client, page_url: str, url: str, kind: ResourceType) -> None:
        key = _key(client, url)
        while other := self._fetching.get(key):
            await other.wait()
        if self._has(key):
            return
        self._fetching[key] = asyncio.Event()
        try:
            self._keep(key, await _fetch(client, page_url, url, kind))
        finally:
            self._fetching.pop(key).set()

    def _keep(self, key: Hashable, text: str | None) -> None:
        self._chars += _cost(text) - (_cost(self._texts.pop(key)[1]) if key in self._texts else 0)
        self._texts[key] = time.monotonic() + LIFETIME, text
        while self._chars > _MAX_KEPT_CHARS:
            self._chars -= _cost(self._texts.popitem(last=False)[1][1])


def _cost(text: str | None) -> int:
    return len(text or "") + 1000


def _key(client: Client, url: str) -> Hashable:
    """What one page may not load, it does not get from another's load either."""
    given = client.arguments
    rules = (given.skip_resources, given.block_urls, given.filter_lists, str(given.policy))
    login = (given.http_credentials, str(given.headers))
    return url, client.jar.key, given.route, rules, login


async def _fetch(client: Client, page_url: str, url: str, kind: ResourceType) -> str | None:
    if not url.startswith(("http://", "https://")) or await _is_blocked(
        client, page_url, url, kind
    ):
        return None
    with contextlib.suppress(LoadError, TimeoutError):
        async with asyncio.timeout(_SECONDS), client.get(url, kind, page_url=page_url) as response:
            body = await response.read(MAX_ASSET_BYTES)
            if response.status in (404, 410):
                return ""
            if response.status == 200 and len(body) <= MAX_ASSET_BYTES:
                return decode_text(body, describe(url, response.headers).charset)
    return None


async def _is_blocked(client: Client, page_url: str, url: str, kind: ResourceType) -> bool:
    arguments = client.arguments
    if kind in arguments.skip_resources or any(_may_match(p, url) for p in arguments.block_urls):
        return True
    if not arguments.filter_lists or (client.policy and client.policy.policy.block_ads is False):
        return False
    filters = await client.engine.service(FilterLists).load(arguments.filter_lists)
    return filters.matches(url, page_url, kind)


def _may_match(pattern: str, url: str) -> bool:
    """Only Chromium has the whole syntax. In doubt this says yes, and nothing is requested."""
    parts = URL(url)
    pattern = pattern.replace(":*/", "/")
    forms = (f"{parts.protocol}//{host}{parts.pathname}" for host in (parts.host, parts.hostname))
    has_path = "/" in pattern.partition("://")[2]
    glob = pattern.partition("?")[0] + ("" if has_path else "/*")
    return bool(_OTHER_SYNTAX.search(pattern)) or any(fnmatchcase(form, glob) for form in forms)
