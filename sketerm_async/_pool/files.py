"""Fetching a file's bytes, such as a sitemap's, by the route and policy of a page."""

from dataclasses import dataclass

from .._browser.base.faces import core_of
from .._browser.base.page_options import PageOptions
from .._browser.browser import Browser
from .._browser.opening import with_options
from .._browser.page import Page
from .._wire.arguments.direct import DirectResourceArguments
from .._wire.arguments.tabs import ResourceArguments, ResourceResult
from .._wire.errors import SketermError
from .fetching import Fetched, failed, result_of
from .result import FetchOutcome


@dataclass(frozen=True)
class File:
    """A file's exact bytes, up to the limit that was asked for, or why there are none."""

    outcome: FetchOutcome
    status: int | None = None
    body: bytes = b""
    error: str | None = None
    retry_after: str | None = None


def file_of(fetched: Fetched, body: bytes = b"") -> File:
    result = result_of(fetched.navigation.url, fetched)
    asked = result.headers.get("retry-after")
    return File(result.outcome, result.status, body if result.ok else b"", result.error, asked)


async def fetch_file(page: Page, url: str, max_bytes: int, timeout: float | None) -> File:
    try:
        arguments = ResourceArguments(url=url, max_bytes=max_bytes)
        return _file_in(await core_of(page).run(arguments, timeout=timeout))
    except SketermError as error:
        return file_of(failed(url, error))


async def fetch_file_directly(
    browser: Browser, url: str, max_bytes: int, options: PageOptions, timeout: float | None
) -> File:
    arguments = with_options(
        DirectResourceArguments(url=url, max_bytes=max_bytes), options, core_of(browser)
    )
    return _file_in(await core_of(browser).run(arguments, timeout=timeout))


def _file_in(result: ResourceResult) -> File:
    return file_of(Fetched(result.resource, {}), result.body)
