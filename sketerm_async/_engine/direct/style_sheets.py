"""The style sheets of pages that are read with no browser, and their cache.

It is an HTTP cache of each identity's own. It keeps only answers of 200, as long as they allow.
"""

import asyncio
import contextlib
import re
import time
from collections import OrderedDict
from collections.abc import Hashable, Iterable
from fnmatch import fnmatchcase
from typing import NamedTuple

from ..._reader.documents.kinds import describe
from ..._wire.charsets import decode
from ..._wire.network.kinds import ResourceType
from ..._wire.urls import split_url
from ..engine import Engine
from ..http.heads import Head
from ..tasks import run_all
from .client import Client, LoadError
from .cookies import parse_date

MAX_SHEET_BYTES = 4 << 20
# The longest that one is used without asking again, and the time for one that does not say.
LIFETIME = 600.0
_MAX_KEPT_CHARS = 64 << 20
_MAX_SHEETS_OF_A_PAGE = 64
_AT_ONCE = 6
_MAX_ORIGINS = 1024
_SECONDS = 5.0
_KIND = ResourceType.STYLESHEET
# Of a URL pattern's syntax, only `*` is matched here.
_OTHER_SYNTAX = re.compile(r"[(){}\\+\[]|:[A-Za-z_]")
_VALIDATORS = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}


class _Kept(NamedTuple):
    text: str
    fresh_until: float
    validators: dict[str, str]


class StyleSheets:
    """A service. A text is empty where a browser would have none either, and None if it failed."""

    def __init__(self, engine: Engine) -> None:
        self._kept: OrderedDict[Hashable, _Kept] = OrderedDict()
        self._fetching: dict[Hashable, asyncio.Event] = {}
        self._chars = 0
        self._last_used: OrderedDict[str, tuple[str, ...]] = OrderedDict()

    def likely_sheets(self, client: Client, page_url: str) -> dict[str, str]:
        """Those that the origin's last page had, as far as they are still fresh."""
        urls = self._last_used.get(split_url(page_url).origin, ())
        view = _view(client, page_url) if urls else None
        return {url: text for url in urls if (text := self._fresh((url, view))) is not None}

    def note_sheets(self, page_url: str, urls: tuple[str, ...]) -> None:
        self._last_used[split_url(page_url).origin] = urls
        if len(self._last_used) > _MAX_ORIGINS:
            self._last_used.popitem(last=False)

    async def texts(
        self, client: Client, page_url: str, urls: Iterable[str]
    ) -> dict[str, str | None]:
        found: dict[str, str | None] = dict.fromkeys(urls)
        view, waiting = _view(client, page_url), list(found)[:_MAX_SHEETS_OF_A_PAGE][::-1]

        async def load() -> None:
            while waiting:
                url = waiting.pop()
                found[url] = await self._text((url, view), client, page_url, url)

        await run_all(load() for _ in range(min(_AT_ONCE, len(waiting))))
        return found

    def _fresh(self, key: Hashable) -> str | None:
        kept = self._kept.get(key)
        return kept.text if kept and kept.fresh_until > time.monotonic() else None

    async def _text(self, key: Hashable, client: Client, page_url: str, url: str) -> str | None:
        if other := self._fetching.get(key):
            await other.wait()
        if (text := self._fresh(key)) is not None:
            return text
        is_first = key not in self._fetching
        done = self._fetching.setdefault(key, asyncio.Event())
        try:
            return await self._fetch(key, client, page_url, url)
        finally:
            if is_first:
                del self._fetching[key]
                done.set()

    async def _fetch(self, key: Hashable, client: Client, page_url: str, url: str) -> str | None:
        if url.startswith("data:"):
            return _text_of_data(url)
        if not url.startswith(("http://", "https://")):
            return ""
        if await _is_blocked(client, page_url, url):
            return ""
        old = self._kept.get(key)
        getting = client.get(url, _KIND, page_url=page_url, validators=old and old.validators)
        try:
            async with asyncio.timeout(_SECONDS), getting as response:
                body = await response.read(MAX_SHEET_BYTES)
        except LoadError as error:
            return "" if error.navigation.blocked_reason else None
        except TimeoutError:
            return None
        head, description = response.head, describe(url, response.headers)
        if old and response.status == 304:
            self._keep(key, old._replace(fresh_until=_fresh_until(head, 0)))
            return old.text
        self._keep(key, None)
        if response.status in (404, 410):
            return ""
        # Whether a browser takes a sheet of another type depends on the page.
        is_typed = description.content_type in ("text/css", "")
        if response.status != 200 or len(body) > MAX_SHEET_BYTES or not is_typed:
            return None
        text = decode(body, description.charset)
        may_keep = "no-store" not in head.items("cache-control") and "*" not in head.items("vary")
        if may_keep and client.jar.key is not None:
            validators = {
                ask: tag for name, ask in _VALIDATORS.items() for tag in head.values(name)
            }
            self._keep(key, _Kept(text, _fresh_until(head, LIFETIME), validators))
        return text

    def _keep(self, key: Hashable, kept: _Kept | None) -> None:
        self._chars += _cost(kept) - _cost(self._kept.pop(key, None))
        if kept:
            self._kept[key] = kept
        while self._chars > _MAX_KEPT_CHARS:
            self._chars -= _cost(self._kept.popitem(last=False)[1])


def _cost(kept: _Kept | None) -> int:
    return len(kept.text) + 1000 if kept else 0


def _fresh_until(head: Head, unsaid: float) -> float:
    orders = dict(each.partition("=")[::2] for each in head.items("cache-control"))
    seconds = unsaid
    if "no-cache" in orders or "no-cache" in head.items("pragma"):
        seconds = 0
    elif orders.get("max-age", "").isdecimal():
        age = next((float(each) for each in head.values("age") if each.isdecimal()), 0)
        seconds = float(orders["max-age"]) - age
    elif expires := head.values("expires"):
        now = parse_date("".join(head.values("date"))) or time.time()
        seconds = (parse_date(expires[0]) or 0) - now
    return time.monotonic() + min(seconds, LIFETIME)


def _text_of_data(url: str) -> str | None:
    from urllib.request import urlopen

    with contextlib.suppress(ValueError, OSError), urlopen(url) as content:
        return decode(content.read(), content.headers.get_content_charset())
    return None


def _view(client: Client, page_url: str) -> Hashable:
    """What one page may not load, it does not get from another's load either."""
    given = client.arguments
    rules = (given.skip_resources, given.block_urls, given.filter_lists, str(given.policy))
    login = (given.http_credentials, str(given.headers), given.header_hosts)
    sites = split_url(page_url).origin, split_url(given.url or "").origin
    asker = (client.partition, given.route, given.user_agent, given.locale, client.cache_epoch)
    return sites, asker, rules, login


async def _is_blocked(client: Client, page_url: str, url: str) -> bool:
    arguments = client.arguments
    if _KIND in arguments.skip_resources or any(_may_match(p, url) for p in arguments.block_urls):
        return True
    return await client.is_filtered(url, page_url, _KIND)


def _may_match(pattern: str, url: str) -> bool:
    """Only Chromium has the whole syntax. In doubt this says yes, and nothing is requested."""
    parts = split_url(url)
    pattern = pattern.replace(":*/", "/")
    hosts = (parts.authority, parts.authority.removesuffix(f":{parts.port}"))
    forms = (f"{parts.scheme}://{host}{parts.path}" for host in hosts)
    has_path = "/" in pattern.partition("://")[2]
    glob = pattern.partition("?")[0] + ("" if has_path else "/*")
    return bool(_OTHER_SYNTAX.search(pattern)) or any(fnmatchcase(form, glob) for form in forms)
