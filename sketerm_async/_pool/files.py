"""Fetching a file's bytes, such as a sitemap's, by the route and policy of a page."""

import base64
from dataclasses import dataclass
from urllib.parse import urljoin

from .._browser.page import Page
from .._wire.capabilities import Extension
from .._wire.errors import SketermError
from .fetching import Fetched, failure_of, result_of
from .result import FetchOutcome, FetchResult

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


def file_of(result: FetchResult, body: bytes = b"") -> File:
    asked = result.headers.get("retry-after")
    return File(result.outcome, result.status, body if result.ok else b"", result.error, asked)


async def fetch_file(page: Page, url: str, max_bytes: int, timeout: float | None) -> File:
    try:
        if not page._has(Extension.RESOURCE):
            return await _fetch_by_script(page, url, max_bytes, timeout)
        resource = await page._fetch_resource(url, max_bytes=max_bytes, timeout=timeout)
    except SketermError as error:
        return file_of(failure_of(url, error))
    return file_of(result_of(url, Fetched(resource.navigation, {})), resource.body)


async def _fetch_by_script(page: Page, url: str, max_bytes: int, timeout: float | None) -> File:
    """A Sketerm gives no bytes but to a script, which needs a document of the same origin."""
    robots = urljoin(url, "/robots.txt")
    navigation = await page.goto(robots, timeout=timeout)
    if url == robots and not navigation.ok:
        return file_of(result_of(url, Fetched(navigation, {})))
    wanted = navigation.url if url == robots else url
    status, asked, data = await page.evaluate(_FETCH, wanted, max_bytes, timeout=timeout)
    if status >= 400:
        return File(FetchOutcome.HTTP_ERROR, status, error=f"HTTP {status}", retry_after=asked)
    return File(FetchOutcome.PAGE, status, base64.b64decode(data))
