"""The routes that load pages."""

import functools
from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple

from ..._wire.page.navigation import without_credentials
from ..core import Service
from ..failures import Failure
from ..fields import FORMATS, BatchRequest, FetchAllRequest, FetchRequest, ScreenshotRequest
from ..markdown import MarkdownBatchRequest, MarkdownPage, MarkdownRequest
from ..visit import Visit
from .exchange import JSON, NDJSON, Exchange
from .replies import BatchLine, MarkdownLine, PageWithImage, Snapshot


async def _fetch(service: Service, request: FetchRequest, exchange: Exchange) -> None:
    visit = await service.visit(request)
    await exchange.reply_with_page(lambda: Snapshot.of(visit))


async def _screenshot(service: Service, request: ScreenshotRequest, exchange: Exchange) -> None:
    visit = await service.visit(request)
    await exchange.reply(visit.image, f"image/{request.format}")


async def _fetch_all(service: Service, request: FetchAllRequest, exchange: Exchange) -> None:
    visit = await service.visit(request)
    await exchange.reply_with_page(
        lambda: PageWithImage(Snapshot.of(visit), visit.image, request.format)
    )


def _line(url: str, outcome: Visit | Failure) -> BatchLine:
    if isinstance(outcome, Failure):
        return BatchLine(without_credentials(url), error=outcome.describe(url))
    return BatchLine(url, Snapshot.of(outcome))


async def _batch(service: Service, request: BatchRequest, exchange: Exchange) -> None:
    async def deliver(index: int, outcome: Visit | Failure) -> None:
        line = functools.partial(_line, request.urls[index], outcome)
        await exchange.send_line(line, last=index == len(request.urls) - 1)

    await service.visit_each(request, deliver)


async def _markdown(service: Service, request: MarkdownRequest, exchange: Exchange) -> None:
    page = await service.read(request)
    await exchange.reply_with_page(lambda: page)


async def _markdown_batch(
    service: Service, request: MarkdownBatchRequest, exchange: Exchange
) -> None:
    async def deliver(index: int, outcome: MarkdownPage | Failure) -> None:
        url = without_credentials(request.urls[index])
        if isinstance(outcome, Failure):
            line = MarkdownLine(url, error=outcome.describe(url))
        else:
            line = MarkdownLine(url, outcome)
        await exchange.send_line(lambda: line, last=index == len(request.urls) - 1)

    await service.read_each(request, deliver)


class PageRoute(NamedTuple):
    serve: Callable[[Service, Any, Exchange], Awaitable[None]]
    takes: type
    gives: type
    media_types: tuple[str, ...] = (JSON,)


PAGE_ROUTES = {
    "/fetch": PageRoute(_fetch, FetchRequest, Snapshot),
    "/screenshot": PageRoute(
        _screenshot, ScreenshotRequest, bytes, tuple(f"image/{each}" for each in FORMATS)
    ),
    "/fetch_all": PageRoute(_fetch_all, FetchAllRequest, PageWithImage),
    "/batch": PageRoute(_batch, BatchRequest, BatchLine, (NDJSON,)),
    "/markdown": PageRoute(_markdown, MarkdownRequest, MarkdownPage),
    "/markdown_batch": PageRoute(_markdown_batch, MarkdownBatchRequest, MarkdownLine, (NDJSON,)),
}
