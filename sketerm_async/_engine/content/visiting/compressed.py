"""Whether a compressed body that Chromium decoded may have been cut short.

Chromium hands on what it could decode of such a body, and tells nobody. Most bodies show by their
end that they are whole. For the others a visit says that it is in doubt, and its caller finds out.
"""

import asyncio
import contextlib
import hashlib
import re

import msgspec

from ...._reader.documents.kinds import Kind
from ...._wire.arguments.tabs import UnprovenBody
from ...._wire.errors import SketermError
from ...._wire.page.fetching import LATE_READ_SECONDS, ends_as_html
from ...._wire.page.navigation import Navigation
from ... import cdp
from ...core.tab import Tab

_XML_ROOT = re.compile(rb"\s*(?:<[?!][^>]*>\s*)*+<([\w:.-]+)")
_CODINGS = ("gzip", "deflate", "br", "zstd")


def _needs_proof(tab: Tab, navigation: Navigation) -> bool:
    """No request can be made in the place of a browser on another machine."""
    coding = (navigation.header("content-encoding") or "").lower()
    is_compressed = any(name in coding for name in _CODINGS)
    return (
        is_compressed
        and navigation.ok
        and navigation.settled
        and not tab.engine.settings.is_attached
    )


async def unproven_page(tab: Tab, navigation: Navigation) -> UnprovenBody | None:
    request = tab.loads.shown.request
    if not (request and request.method == "GET" and _needs_proof(tab, navigation)):
        return None
    with contextlib.suppress(SketermError, TimeoutError):
        async with asyncio.timeout(LATE_READ_SECONDS):
            body = await tab.session.send(cdp.Network.GetResponseBody(request.id))
        return None if ends_as_html(bytes(body)) else UnprovenBody(lacks_end=True)
    return UnprovenBody()


def unproven_file(tab: Tab, navigation: Navigation, kind: Kind, body: bytes) -> UnprovenBody | None:
    if not _needs_proof(tab, navigation) or _shows_its_end(kind, body):
        return None
    return UnprovenBody(size=len(body), digest=hashlib.sha256(body).hexdigest())


def _shows_its_end(kind: Kind, body: bytes) -> bool:
    if kind is Kind.PDF:
        return body.rstrip().endswith(b"%%EOF")
    if body.startswith(b"PK"):
        # An archive cannot be read without the index at its end.
        return kind not in (Kind.TEXT, Kind.CSV)
    if root := _XML_ROOT.match(body):
        return body.rstrip().endswith(b"</%s>" % root[1])
    with contextlib.suppress(ValueError, RecursionError):
        msgspec.json.decode(body, type=msgspec.Raw)
        return body.rstrip().endswith((b"}", b"]"))
    return False
