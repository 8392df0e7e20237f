"""The `web_download` tool.

A URL is fetched by loading it in a hidden tab that inherits everything from the page, as a popup
does: cookies, route, policy and headers. The response is marked as an attachment on its way in,
so Chromium saves whatever it is, from any origin, and the page itself is not disturbed.
"""

import asyncio
import re
import shutil
import sys
from contextlib import suppress
from pathlib import Path

from ..._wire.arguments.network import DownloadArguments, DownloadResult
from ..._wire.errors import FailedError, InvalidArgsError, SketermError
from ..._wire.page.file_names import name_from_url
from ..._wire.page.navigation import without_credentials
from .. import cdp
from ..chromium.devtools import Session
from ..core.adoption import create_page, hidden_tab
from ..core.destinations import absolute, move_into, move_to
from ..core.registry import tool
from ..core.tab import Tab
from ..navigation.navigate import go
from ..navigation.responses import Paused
from .transfers import Download, Downloads

_DISPOSITION_TYPE = re.compile(r"^\s*[\w-]+\s*(;|$)")


@tool(DownloadArguments, ordered=False, timed=False, acts=False, moves_files=True)
async def web_download(tab: Tab, arguments: DownloadArguments) -> DownloadResult:
    """Save URLs as files with the page's cookies. Without a URL, list the page's downloads."""
    downloads = tab.feature(Downloads)
    if arguments.url is None and arguments.urls is None:
        return await _listing(tab, arguments)
    if arguments.url is not None and arguments.urls is not None:
        raise InvalidArgsError("give url or urls, not both")
    if (arguments.path is None) == (arguments.dir is None) or (arguments.urls and arguments.path):
        raise InvalidArgsError("one url needs a path or a dir, and urls need a dir")
    place = absolute(arguments.path or arguments.dir or "")
    urls = arguments.urls if arguments.url is None else [arguments.url]
    if arguments.url is not None and (fault := _url_fault(arguments.url)):
        raise InvalidArgsError(fault)

    items = [
        downloads.add(url, place if arguments.path else place / name_from_url(url))
        for url in urls or ()
    ]
    try:
        with suppress(TimeoutError):
            async with asyncio.timeout(arguments.timeout):
                for item in items:
                    await _fetch(tab, item, arguments)
    finally:
        for item in items:
            if item.state == "running":
                item.fail("it did not finish in time", "timed_out")
            elif item.state == "pending":
                item.fail("time ran out before its turn", "not_started")
    states = [item.state for item in items]
    done, failed = states.count("done"), states.count("failed")
    rows = [item.wire_form() for item in items]
    result = DownloadResult(
        downloads=rows, completed=done, failed=failed, unfinished=len(items) - done - failed
    )
    if len(rows) == 1:
        for name in ("path", "state", "bytes", "sha256", "outlives_instance"):
            setattr(result, name, getattr(rows[0], name))
    return result


async def _listing(tab: Tab, arguments: DownloadArguments) -> DownloadResult:
    """With `wait_after`, just the next download that the page starts, once that has ended."""
    downloads, after = tab.feature(Downloads), arguments.wait_after

    def chosen() -> list[Download]:
        if after is None:
            return list(downloads.log)
        return [each for each in downloads.log if each.number > after and each.by_page][:1]

    if after is not None:
        for download in chosen() if arguments.cancel else ():
            downloads.stop(download)
        await tab.until(lambda: any(each.is_over() for each in chosen()), timeout=arguments.timeout)
    forms = [each.wire_form() for each in chosen()]
    return DownloadResult(listing=True, total=downloads.total, downloads=forms)


def _url_fault(url: str) -> str | None:
    if url.lower().startswith(("http://", "https://")):
        return None
    return f"{without_credentials(url)!r} is not an http or https URL"


async def _fetch(tab: Tab, item: Download, arguments: DownloadArguments) -> None:
    item.state = "running"
    try:
        async with hidden_tab(tab) as hidden:
            fetched = await _transfer(tab, hidden, item, arguments.max_bytes)
        item.path = await asyncio.to_thread(_store, fetched, item.path, arguments)
        item.state = "done"
    except SketermError as error:
        item.fail(error.message)
    except OSError as error:
        item.fail(f"cannot write {item.path}: {error.strerror}")


async def _transfer(tab: Tab, hidden: Tab, item: Download, max_bytes: int | None) -> Download:
    if fault := _url_fault(item.url):
        raise InvalidArgsError(fault)
    theirs = hidden.feature(Downloads)
    theirs.accept, theirs.directory = True, None
    theirs.max_bytes = sys.maxsize if max_bytes is None else max_bytes
    await create_page(hidden)

    session = hidden.session
    session.on(cdp.Fetch.RequestPaused, lambda event: _as_attachment(session, event, item))
    await session.send(cdp.Fetch.Enable(patterns=[cdp.RequestPattern(request_stage="Response")]))
    referrer = without_credentials(tab.url) if tab.url.startswith("http") else None
    load = await go(hidden, item.url, referrer)
    assert load is not None
    item.url = load.url
    if not load.is_download:
        is_status = item.status is not None and item.status >= 300 and not load.blocked_reason
        raise FailedError(f"HTTP {item.status}" if is_status else load.navigation().cause)
    await hidden.until(lambda: any(each.is_over() for each in theirs.log))
    fetched = theirs.log[0]
    if fetched.state != "done":
        raise FailedError(fetched.reason)
    item.size, item.sha256 = fetched.size, fetched.sha256
    return fetched


def _as_attachment(session: Session, event: cdp.Fetch.RequestPaused, item: Download) -> None:
    response = Paused(session, event)
    # A 206 is Chromium resuming a broken transfer.
    if response.status in (0, 206) or event.is_redirect:
        response.proceed()
        return
    item.status = response.status
    if response.status >= 300:
        response.abort()
        return
    parameters = _DISPOSITION_TYPE.sub("", response.by_name.get("content-disposition", ""))
    headers = [pair for pair in response.headers if pair[0].lower() != "content-disposition"]
    response.proceed([*headers, ("Content-Disposition", f"attachment;{parameters}")], status=200)


def _store(fetched: Download, wanted: Path, arguments: DownloadArguments) -> Path:
    try:
        if arguments.path:
            return move_to(fetched.path, wanted)
        name = fetched.path.name if arguments.server_names else wanted.name
        return move_into(fetched.path, wanted.parent, name)
    finally:
        shutil.rmtree(fetched.path.parent)
