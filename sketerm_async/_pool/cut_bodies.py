"""Finding out whether a compressed body that a browser decoded was whole.

Only our own client can tell, so it asks again. That happens where the body's end does not show it.
"""

import hashlib

from msgspec.structs import replace

from .._browser.base.page_options import PageOptions
from .._browser.browser import Browser
from .._wire.arguments.tabs import MAX_RESOURCE_BYTES, UnprovenBody
from .._wire.page.fetching import CUT_SHORT, MAX_DOCUMENT_BYTES, ends_as_html
from .._wire.page.navigation import Outcome
from .fetch_options import FetchOptions
from .fetching import Fetched
from .files import File, fetch_file_directly
from .request import FetchRequest


def can_ask_again(options: FetchOptions) -> bool:
    policy = options.get("policy")
    return not (
        options.get("offline") or options.get("replay_har") or (policy and policy.untrusted)
    )


async def ask_again(
    browser: Browser, request: FetchRequest, for_tab: PageOptions, fetched: Fetched
) -> File:
    url, options = fetched.navigation.url, request.options
    limit = min(options.get("max_document_bytes") or MAX_DOCUMENT_BYTES, MAX_RESOURCE_BYTES)
    url = url if request.may_start_at(url) else request.url
    return await fetch_file_directly(browser, url, limit, for_tab, options.get("timeout"))


def checked(fetched: Fetched, again: File) -> Fetched:
    """`fetched`, or a failure if `again` shows that it was cut short."""
    if not (fetched.unproven and _was_cut(fetched.unproven, again)):
        return fetched
    return Fetched(replace(fetched.navigation, outcome=Outcome.NETWORK_ERROR, error=CUT_SHORT), {})


def _was_cut(first: UnprovenBody, again: File) -> bool:
    """It was if the second is too, or if the second goes on where the first ended."""
    if again.error == CUT_SHORT:
        return True
    if first.lacks_end:
        return ends_as_html(again.body)
    start = hashlib.sha256(again.body[: first.size]).hexdigest()
    return len(again.body) > first.size and start == first.digest
