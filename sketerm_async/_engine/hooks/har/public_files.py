"""Finding out whether a server gives a file to anyone, so that it cannot reflect a password."""

import asyncio
import codecs
import contextlib
from collections.abc import Collection
from urllib.parse import unquote

from ...._wire.network.capture_store import header
from ...._wire.secrets.redaction import redact_url
from ...._wire.urls import split_url
from ...core.tab import Tab
from ...egress.http_clients import HttpClients
from ...http.dialling import DialError
from ...http.heads import HttpError
from .exchange import Exchange

_TIMEOUT = 10.0


async def is_public(tab: Tab, exchange: Exchange, words: Collection[str]) -> bool:
    """Whether it has one of `words`, is served as a file, and comes the same with no credentials.

    Its headers alone prove nothing, as a page that is made for one user can have them too.
    """
    request, body = exchange.request, exchange.text_body
    query = unquote(split_url(request.url).query)
    if not any(word.encode() in body for word in words) or any(word in query for word in words):
        return False
    # Only what the tab has itself sent is sent again, and only by the tab's own way out.
    has_same_way = tab.identity.egress or not tab.engine.settings.is_attached
    was_sent = request.status == 200 and request.raw_hop is not None and not request.is_mocked
    is_plain = request.request.method == "GET" and redact_url(request.url) == request.url
    if not (has_same_way and was_sent and is_plain and _is_served_as_file(exchange)):
        return False
    if request.key in tab.requests.changes:
        return False
    with contextlib.suppress(HttpError, DialError, TimeoutError):
        async with asyncio.timeout(_TIMEOUT):
            theirs = await _anonymous_body(tab, exchange)
            return theirs.removeprefix(codecs.BOM_UTF8) == body.removeprefix(codecs.BOM_UTF8)
    return False


def _is_served_as_file(exchange: Exchange) -> bool:
    received = exchange.received
    if header(received, "last-modified") or "immutable" in header(received, "cache-control"):
        return True
    # Frameworks give these to every answer, and a GET of their pages need not be harmless.
    may_be_kept = header(received, "etag") or "max-age" in header(received, "cache-control")
    return bool(may_be_kept) and exchange.request.type in ("Script", "Stylesheet")


async def _anonymous_body(tab: Tab, exchange: Exchange) -> bytes:
    url, body = split_url(exchange.request.url), bytearray()
    fields = [(b"Host", url.origin.partition("://")[2].encode())]
    for name in ("User-Agent", "Accept"):
        if value := header(exchange.sent, name.lower()):
            fields.append((name.encode(), value.encode()))
    client = tab.engine.service(HttpClients).of(tab.identity.egress)
    async with client.get(url, fields) as response:
        most = len(exchange.text_body) + len(codecs.BOM_UTF8)
        while len(body) <= most and (part := await response.read()):
            body += part
    return bytes(body)
