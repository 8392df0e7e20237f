"""What a pool asks of the engine in one call, as several of Sketerm's."""

import contextlib

from ..._wire.arguments.content import content_of_fetch
from ..._wire.arguments.tabs import (
    LendArguments,
    PingArguments,
    ResourceArguments,
    TabsArguments,
    VisitArguments,
)
from ..._wire.codec import to_facts
from ..._wire.errors import (
    BrowserExitedError,
    PageCrashedError,
    RefusedError,
    ServerExitedError,
    SketermError,
    SketermTimeoutError,
    error_to_wire,
)
from ..._wire.page.fetching import (
    LATE_READ_SECONDS,
    READ_SECONDS,
    is_readable,
    is_worth_extracting,
)
from ..._wire.page.navigation import Navigation, Outcome
from ..._wire.urls import join_url
from ..base.core import PageCore
from .fallbacks import FALLBACKS, Facts, fallback

FETCH_SCRIPT = """async (url, limit) => {
  const response = await fetch(url);
  const reader = new FileReader(), whole = await response.blob();
  reader.readAsDataURL(whole.slice(0, limit));
  await new Promise((resolve) => (reader.onloadend = resolve));
  return [response.status, [...response.headers], reader.result.split(",")[1] ?? "", whole.size];
}"""

FALLBACKS[PingArguments] = lambda browser, _, seconds, __: browser.send(TabsArguments(), seconds)


@fallback(LendArguments)
async def _lend(page: PageCore, arguments: LendArguments, seconds: float) -> Facts:
    return {}


@fallback(VisitArguments)
async def _visit(page: PageCore, arguments: VisitArguments, seconds: float) -> Facts:
    if arguments.used and not await _leave(page):
        return {"stuck": True}
    navigation = await page.face.goto(
        arguments.url, wait_until=arguments.wait_until, timeout=arguments.load_ms / 1000
    )
    facts: Facts = {"navigation": to_facts(navigation), "settled": navigation.settled}
    if not (arguments.read and is_readable(navigation)):
        return facts
    markdown = arguments.markdown and is_worth_extracting(navigation, arguments.reader)
    wanted = content_of_fetch(arguments.reader, markdown=markdown)
    try:
        timeout = READ_SECONDS if navigation.settled else LATE_READ_SECONDS
        return facts | (await page.call(wanted, timeout=timeout)).facts
    except (BrowserExitedError, ServerExitedError, PageCrashedError):
        raise
    except SketermError as error:
        return facts | {"read_error": error_to_wire(error)}


async def _leave(page: PageCore) -> bool:
    with contextlib.suppress(SketermTimeoutError, RefusedError):
        navigation = await page.face.goto("about:blank", timeout=LATE_READ_SECONDS)
        return navigation.ok and navigation.settled
    return False


@fallback(ResourceArguments)
async def _resource(page: PageCore, arguments: ResourceArguments, seconds: float) -> Facts:
    """A Sketerm gives no bytes but to a script, which needs a document of the same origin."""
    url, robots = arguments.url, join_url(arguments.url, "/robots.txt")
    navigation = await page.face.goto(robots, timeout=seconds)
    if url == robots and not navigation.ok:
        return {"resource": navigation, "body": "", "truncated": False}
    url = navigation.url if url == robots else url
    status, headers, body, size = await page.face.evaluate(
        FETCH_SCRIPT, url, arguments.max_bytes, timeout=seconds
    )
    outcome = Outcome.HTTP_ERROR if status >= 400 else Outcome.PAGE
    pairs = tuple((name, value) for name, value in headers)
    navigation = Navigation(outcome=outcome, url=url, status=status, headers=pairs)
    return {"resource": navigation, "body": body, "truncated": size > arguments.max_bytes}
