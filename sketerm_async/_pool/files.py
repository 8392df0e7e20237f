"""Fetching a file's bytes, such as a sitemap's, by the route and policy of a page."""

import base64
from dataclasses import dataclass
from urllib.parse import urljoin

from .._browser.base.page_options import PageOptions
from .._browser.browser import Browser
from .._browser.open_arguments import with_options
from .._browser.page import Page
from .._wire.arguments.direct import DirectResourceArguments
from .._wire.capabilities import Extension
from .._wire.codec import parse
from .._wire.errors import SketermError
from .._wire.page.navigation import Navigation
from .fetching import Fetched, failed, result_of
from .result import FetchOutcome

_FETCH = """async (url, limit) => {
  const response = await fetch(url);
  const reader = new FileReader();
  reader.readAsDataURL((await response.blob()).slice(0, limit));
  await new Promise((resolve) => (reader.onloadend = resolve));
  return [response.status, response.headers.get("retry-after"), reader.result.split(",")[1] ?? ""];
}"""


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
        if not page._has(Extension.RESOURCE):
            return await _fetch_by_script(page, url, max_bytes, timeout)
        resource = await page._fetch_resource(url, max_bytes=max_bytes, timeout=timeout)
    except SketermError as error:
        return file_of(failed(url, error))
    return file_of(Fetched(resource.navigation, {}), resource.body)


async def fetch_file_directly(
    browser: Browser, url: str, max_bytes: int, options: PageOptions, timeout: float | None
) -> File:
    arguments = with_options(
        DirectResourceArguments(url=url, max_bytes=max_bytes), options, browser
    )
    facts = (await browser._call(arguments, timeout=timeout)).facts
    navigation = parse(facts["resource"], Navigation)
    return file_of(Fetched(navigation, {}), base64.b64decode(facts["body"]))


async def _fetch_by_script(page: Page, url: str, max_bytes: int, timeout: float | None) -> File:
    """A Sketerm gives no bytes but to a script, which needs a document of the same origin."""
    robots = urljoin(url, "/robots.txt")
    navigation = await page.goto(robots, timeout=timeout)
    if url == robots and not navigation.ok:
        return file_of(Fetched(navigation, {}))
    wanted = navigation.url if url == robots else url
    status, asked, data = await page.evaluate(_FETCH, wanted, max_bytes, timeout=timeout)
    if status >= 400:
        return File(FetchOutcome.HTTP_ERROR, status, error=f"HTTP {status}", retry_after=asked)
    return File(FetchOutcome.PAGE, status, base64.b64decode(data))
