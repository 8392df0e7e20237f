"""The tools that load, hold and search pages."""

import time
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, NamedTuple

import anyio.to_thread
import msgspec

from ..._wire.page.navigation import without_credentials
from ..core import Service
from ..failures import Failure
from ..fields import FetchAllRequest, within
from ..visit import Visit
from . import arguments
from .document import BUCKETS
from .finding import Finder
from .layout import (
    UNTRUSTED,
    age_text,
    cut,
    one_line,
    overview,
    page_heading,
    piece,
    row,
    size_text,
    url_text,
)
from .markdown import MarkdownTools
from .ranking import rank
from .store import HeldPage, Store

_MAX_IMAGE_BYTES = 5 * 1024 * 1024
_MAX_QUERIES = 8
_MAX_QUESTION = 1000
_MAX_PER_QUERY = 5
_MAX_QUERY_OUTPUT = 8000
_LITTLE_TEXT = 40
_TITLE, _URL, _MESSAGE = 60, 100, 200
_LONG_TITLE = 300
_NEXT = (
    "Next: query to ask about the page, page_text to read it in order, "
    "find for an exact string, read for one record."
)


class Illustrated(NamedTuple):
    text: str
    image: bytes
    format: str


class Tool(NamedTuple):
    takes: type
    run: Callable[[Any], Awaitable[str | Illustrated]]
    loads_pages: bool = False
    illustrates: bool = False


class Tools:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._store = Store(service.settings.max_pages, service.settings.max_store_bytes)
        markdown = MarkdownTools(service)
        self.by_name = {
            "fetch": Tool(arguments.Fetch, self._fetch, True, illustrates=True),
            "batch": Tool(arguments.Batch, self._batch, True),
            "screenshot": Tool(arguments.Screenshot, self._screenshot, True, illustrates=True),
            "pages": Tool(arguments.Pages, self._pages),
            "overview": Tool(arguments.Overview, self._overview),
            "query": Tool(arguments.Query, self._query),
            "find": Tool(arguments.Find, self._find),
            "read": Tool(arguments.Read, self._read),
            "page_text": Tool(arguments.PageText, self._page_text),
            "markdown": Tool(arguments.Markdown, markdown.one, True),
            "markdown_batch": Tool(arguments.MarkdownBatch, markdown.several, True),
        }

    async def _hold(self, visit: Visit) -> HeldPage:
        page = await anyio.to_thread.run_sync(
            HeldPage.parse, visit.final_url, visit.status, visit.title, visit.as_page()
        )
        self._store.add(page)
        return page

    async def _fetch(self, given: arguments.Fetch) -> str | Illustrated:
        fields = msgspec.structs.asdict(given)
        illustrated = fields.pop("screenshot")
        visit = await self._service.visit(FetchAllRequest(**fields) if illustrated else given)
        page = await self._hold(visit)
        lines = [f"id: {page.id}", f"status: {page.status}"]
        if found := visit.anti_bot:
            state = "resolved" if found.resolved else "unresolved"
            lines.append(f"anti-bot: {found.vendor or 'unknown'} {found.kind}, {state}")
        if len(page.document.text) < _LITTLE_TEXT:
            lines.append(
                "Note: the page shows next to no text. "
                "If scripts fill it in late, fetch it again with wait_ms."
            )
        if too_large := _too_large(visit.image):
            lines.append(f"Note: the screenshot was left out: {too_large}")
        title = one_line(page.title, _LONG_TITLE) or "(none)"
        lines += [UNTRUSTED, f"url: {url_text(page)}", f"title: {title}", *overview(page), _NEXT]
        text = "\n".join(lines)
        return Illustrated(text, visit.image, "png") if illustrated and not too_large else text

    async def _batch(self, given: arguments.Batch) -> str:
        rows: list[str] = []
        ids: list[str] = []

        async def deliver(index: int, outcome: Visit | Failure) -> None:
            try:
                if isinstance(outcome, Failure):
                    raise outcome
                page = await self._hold(outcome)
            except Failure as failure:
                url = one_line(without_credentials(given.urls[index]), _URL)
                rows.append(row("FAILED", url, one_line(failure.message, _MESSAGE)))
            else:
                ids.append(page.id)
                rows.append(row(page.id, page.status, *_title_and_url(page)))

        await self._service.visit_each(given, deliver)
        summary = f"{len(ids)} of {len(rows)} fetched; query and find search them all at once."
        if dropped := sum(page_id not in self._store for page_id in ids):
            summary += f" The store is full, so the first {dropped} are no longer held."
        return "\n".join([UNTRUSTED, summary, *rows])

    async def _screenshot(self, given: arguments.Screenshot) -> Illustrated:
        visit = await self._service.visit(given)
        if too_large := _too_large(visit.image):
            raise Failure("too_large", too_large)
        extent = " (full page)" if given.full_page else ""
        text = f"{UNTRUSTED}\nscreenshot of {one_line(given.url)}{extent}"
        return Illustrated(text, visit.image, given.format)

    async def _pages(self, given: arguments.Pages) -> str:
        pages, now = self._store.pages, time.monotonic()
        rows = [
            row(
                page.id,
                page.status,
                size_text(page.size),
                f"{age_text(now - page.fetched_at)} ago",
                *_title_and_url(page),
            )
            for page in pages
        ]
        return "\n".join([UNTRUSTED, f"{len(pages)} held, last used first", *rows])

    async def _overview(self, given: arguments.Overview) -> str:
        return "\n".join(overview(self._store.use(given.id)))

    async def _query(self, given: arguments.Query) -> str:
        within("the number of queries", len(given.queries), 1, _MAX_QUERIES)
        within("per_query", given.per_query, 1, _MAX_PER_QUERY)
        for question in given.queries:
            within("the length of a query", len(question.strip()), 1, _MAX_QUESTION)
        pages = self._store.use_one_or_all(given.id)
        return await anyio.to_thread.run_sync(_passages, pages, given)

    async def _find(self, given: arguments.Find) -> str:
        options = msgspec.structs.asdict(given)
        page_id = options.pop("id")
        return await Finder(**options).run(self._store.use_one_or_all(page_id))

    async def _read(self, given: arguments.Read) -> str:
        page = self._store.use(given.id)
        if given.bucket not in BUCKETS:
            raise Failure("refused_option", f"bucket must be one of {', '.join(BUCKETS)}")
        records = page.document.buckets[given.bucket]
        if not 0 <= given.index < len(records):
            raise Failure(
                "refused_option",
                f"there is no index {given.index}: {given.bucket} has {len(records)} records",
            )
        bodies = map(records[given.index].get, BUCKETS[given.bucket].bodies)
        return piece(next(filter(None, bodies), ""), given.offset, given.max_chars)

    async def _page_text(self, given: arguments.PageText) -> str:
        return piece(self._store.use(given.id).document.text, given.offset, given.max_chars)


def _title_and_url(page: HeldPage) -> tuple[str, str]:
    return one_line(page.title, _TITLE) or "(none)", one_line(page.url, _URL)


def _too_large(image: bytes) -> str | None:
    if len(image) <= _MAX_IMAGE_BYTES:
        return None
    return (
        f"the image has {size_text(len(image))}, and the limit is 5 MiB. "
        "Call screenshot with format jpeg, or for less of the page."
    )


def _passages(pages: Sequence[HeldPage], given: arguments.Query) -> str:
    lines = [UNTRUSTED]
    indexes = [page.index for page in pages]
    for number, question in enumerate(given.queries, 1):
        lines.append(f'## {number}. "{one_line(question)}"')
        hits, current = rank(indexes, question, given.per_query), None
        for hit in hits:
            page = pages[hit.page]
            if page is not current:
                lines.append(page_heading(current := page))
            lines.append(f"  @{hit.start}  {one_line(page.document.text[hit.start : hit.end])}")
        if not hits:
            lines.append("No passage has these words. Try others, or find.")
    return cut("\n".join(lines), _MAX_QUERY_OUTPUT, "ask fewer questions, or lower per_query")
