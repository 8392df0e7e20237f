"""A page's text, HTML and links."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import anyio
import anyio.to_thread
import msgspec

from ..._reader.article import Article
from ..._wire.arguments.content import (
    MAX_PAGE_BYTES,
    MAX_PAGE_ITEMS,
    ContentArguments,
    ReadArguments,
    content_of_fetch,
)
from ..._wire.capabilities import Extension
from ..._wire.codec import parse
from ..._wire.errors import ConflictError, ProtocolMismatchError
from ..._wire.page.navigation import Outcome, without_credentials
from ..._wire.page.selectors import check_selector, exclusion
from ..._wire.public import public
from ..base.countdown import Countdown
from ..base.navigation import NavigationMethods

_MAX_RESTARTS = 5
_NEVER_LOADED = (Outcome.NETWORK_ERROR, Outcome.BLOCKED)


@public
class Link(msgspec.Struct, frozen=True):
    """A link anywhere on a page. `url` is absolute, and `area` is the landmark around it."""

    url: str = msgspec.field(name="href")
    text: str
    area: Literal["nav", "header", "main", "footer", "aside", "other"]
    visible: bool


class Content(NamedTuple):
    html: str
    links: tuple[str, ...]
    article: Article | None


class ReadingMethods(NavigationMethods):
    """Reading."""

    async def read(
        self,
        *,
        whole_page: bool = False,
        selector: str | None = None,
        exclude: str | Sequence[str] | None = None,
        links: bool = True,
        images: bool = True,
        timeout: float | None = None,
    ) -> Article:
        """The page's main content as Markdown and as text, whole, with its metadata.

        `whole_page` keeps navigation, sidebars and footers too. `selector` reads just the elements
        that match it, and raises `NotFoundError` if none does. `exclude` leaves out the elements
        that match it, or any of a list. `links=False` keeps only a link's text in the Markdown, and
        `images=False` leaves pictures out; `Article.links` is the same either way.

        Raises `NavigationError` if the page never loaded. A server's own error page, such as a
        404, is read like any other: check `navigation.ok`.
        """
        arguments = ContentArguments(
            parts=frozenset(["article"]),
            selector=check_selector(selector),
            include_chrome=whole_page,
            exclude=exclusion(exclude),
            links=links,
            images=images,
        )
        if self._has(Extension.CONTENT):
            return _article((await self._call(arguments, timeout=timeout)).facts)
        return await self._read_plainly(arguments, None, timeout)

    async def _read_plainly(
        self, wanted: ContentArguments, html: str | None, timeout: float | None
    ) -> Article:
        """Sketerm gives only Markdown. The rest, and what it cannot be asked, is read from HTML."""
        # Slow to import, and only a Sketerm needs it.
        from ..plain.articles import article_of

        markdown, time = None, Countdown(self._seconds(timeout), "read")
        if wanted.links and wanted.images and not wanted.exclude:
            scope = ReadArguments(selector=wanted.selector, include_chrome=wanted.include_chrome)
            markdown = await self._read_text("markdown", scope, timeout)
        url, title = without_credentials(self._url), self._title
        try:
            html = await self.html(timeout=time.left()) if html is None else html
        except ConflictError:
            if markdown is None:
                raise
        return await anyio.to_thread.run_sync(
            article_of, markdown, html or "", url, title, wanted, abandon_on_cancel=True
        )

    async def html(self, *, selector: str | None = None, timeout: float | None = None) -> str:
        """The document's HTML as it now stands, or that of the elements matching `selector`.

        Frames and shadow roots are not in it, nor on the engine a password field's `value`.
        Raises `NavigationError` if the page never loaded.
        """
        if check_selector(selector) is None and self._has(Extension.CONTENT):
            result = await self._call(ContentArguments(parts=frozenset(["html"])), timeout=timeout)
            return str(result.facts["html"])
        return await self._read_text("body", ReadArguments(mode="raw", selector=selector), timeout)

    async def links(
        self, *, selector: str | None = None, timeout: float | None = None
    ) -> list[Link]:
        """Every link of the document, or inside `selector`, in order and with repeats."""
        arguments = ReadArguments(
            mode="links", selector=check_selector(selector), max_items=MAX_PAGE_ITEMS
        )
        links: list[Link] = []
        time = Countdown(self._seconds(timeout), "links")
        offset: int | None = 0
        while offset is not None:
            arguments.offset = offset
            facts = await self._read_part(arguments, time.left())
            links += parse(facts.get("links"), list[Link])
            offset = _next_offset(facts, offset)
        return links

    async def _content(
        self, *, markdown: bool, reader: dict[str, Any] | None = None, timeout: float | None = None
    ) -> Content:
        """All that a fetch needs. On the engine it is one call, about one document."""
        arguments = content_of_fetch(reader, markdown=markdown)
        if not self._has(Extension.CONTENT):
            time = Countdown(self._seconds(timeout), "read")
            html = await self.html(timeout=timeout)
            links = tuple(dict.fromkeys(link.url for link in await self.links(timeout=time.left())))
            article = await self._read_plainly(arguments, html, time.left()) if markdown else None
            return Content(html, links, article)
        facts = (await self._call(arguments, timeout=timeout)).facts
        return Content(facts["html"], tuple(facts["links"]), _article(facts) if markdown else None)

    async def _read_text(self, key: str, arguments: ReadArguments, timeout: float | None) -> str:
        """Each call reads the page afresh, so the parts are joined only if their digests agree."""
        time = Countdown(self._seconds(timeout), "read")
        for _ in range(_MAX_RESTARTS):
            parts: list[str] = []
            digests: set[object] = set()
            offset: int | None = 0
            while offset is not None and len(digests) < 2:
                arguments.offset, arguments.max_chars = offset, MAX_PAGE_BYTES
                facts = await self._read_part(arguments, time.left())
                parts.append(parse(facts.get(key), str))
                digests.add(facts.get("content_sha256"))
                offset = _next_offset(facts, offset)
            if len(digests) == 1:
                return "".join(parts)
        raise ConflictError(f"the page changed during each of {_MAX_RESTARTS} tries to read it")

    async def _read_part(self, arguments: ReadArguments, timeout: float | None) -> dict[str, Any]:
        self._check_open()
        # Sketerm would read the browser's error page.
        if not self._has(Extension.CONTENT) and self.navigation.outcome in _NEVER_LOADED:
            self.navigation.raise_for_status()
        facts = (await self._call(arguments, timeout=timeout)).facts
        if facts.get("source_truncated"):
            raise ConflictError("the page holds more than this server reads; use a selector")
        return facts


def _article(facts: dict[str, Any]) -> Article:
    url = without_credentials(facts["url"])
    return parse({"url": url, "title": facts["title"], **facts["article"]}, Article)


def _next_offset(facts: dict[str, Any], offset: int) -> int | None:
    following = facts.get("next_offset")
    if following is not None and not (isinstance(following, int) and following > offset):
        raise ProtocolMismatchError(f"web_read went from offset {offset} to {following!r}")
    return following
