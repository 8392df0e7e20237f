"""A page's text, HTML and links."""

from collections.abc import Sequence
from typing import Any, Literal

import msgspec

from ..._reader.article import Article
from ..._wire.arguments.content import (
    MAX_PAGE_BYTES,
    MAX_PAGE_ITEMS,
    ContentArguments,
    ReadArguments,
)
from ..._wire.codec import parse
from ..._wire.errors import ConflictError, ProtocolMismatchError
from ..._wire.page.navigation import without_credentials
from ..._wire.page.selectors import check_selector, exclusion
from ..._wire.public import public
from ..base.core import PageCore
from ..base.countdown import Countdown
from ..base.faces import PageBase

_MAX_RESTARTS = 5


@public
class Link(msgspec.Struct, frozen=True):
    """A link from `Page.links`. `url` is absolute, and `area` is the landmark that contains it."""

    url: str = msgspec.field(name="href")
    text: str
    area: Literal["nav", "header", "main", "footer", "aside", "other"]
    visible: bool


class ReadingMethods(PageBase):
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
        """Extract the page's main content as Markdown and plain text, with its metadata.

        Raises `NavigationError` if the page never loaded. A site's error page, such as a 404, is
        read like any other: check `navigation.ok`.

        Args:
            whole_page: Keep navigation, sidebars and footers too.
            selector: Read only the elements that match this CSS selector. Raises `NotFoundError` if
                none does.
            exclude: Leave out the elements that match this CSS selector, or any of a list.
            links: If False, the Markdown has only each link's text. `Article.links` is unaffected.
            images: If False, the Markdown has no images.
        """
        arguments = ContentArguments(
            parts=frozenset(["article"]),
            selector=check_selector(selector),
            include_chrome=whole_page,
            exclude=exclusion(exclude),
            links=links,
            images=images,
        )
        facts = (await self._core.call(arguments, timeout=timeout)).facts
        url = without_credentials(facts["url"])
        return parse({"url": url, "title": facts["title"], **facts["article"]}, Article)

    async def html(self, *, selector: str | None = None, timeout: float | None = None) -> str:
        """Return the page's current HTML, like Playwright's `content`.

        With a CSS `selector`, return only the matching elements, or raise `NotFoundError`. It
        leaves out frames, shadow roots and, on the engine, the `value` of password fields. Raises
        `NavigationError` if the page never loaded.
        """
        if check_selector(selector) is None:
            result = await self._core.call(
                ContentArguments(parts=frozenset(["html"])), timeout=timeout
            )
            return str(result.facts["html"])
        return await read_text(
            self._core, "body", ReadArguments(mode="raw", selector=selector, whole=True), timeout
        )

    async def links(
        self, *, selector: str | None = None, timeout: float | None = None
    ) -> list[Link]:
        """Return the document's links, or those inside `selector`, in order and with repeats."""
        arguments = ReadArguments(
            mode="links", selector=check_selector(selector), max_items=MAX_PAGE_ITEMS, whole=True
        )
        links: list[Link] = []
        time = Countdown(self._core.seconds(timeout), "links")
        offset: int | None = 0
        while offset is not None:
            arguments.offset = offset
            facts = await _read_part(self._core, arguments, time.left())
            links += parse(facts.get("links"), list[Link])
            offset = _next_offset(facts, offset)
        return links


async def read_text(
    page: PageCore, key: str, arguments: ReadArguments, timeout: float | None
) -> str:
    """Each call reads the page afresh, so the parts are joined only if their digests agree."""
    time = Countdown(page.seconds(timeout), "read")
    for _ in range(_MAX_RESTARTS):
        parts: list[str] = []
        digests: set[object] = set()
        offset: int | None = 0
        while offset is not None and len(digests) < 2:
            arguments.offset, arguments.max_chars = offset, MAX_PAGE_BYTES
            facts = await _read_part(page, arguments, time.left())
            parts.append(parse(facts.get(key), str))
            digests.add(facts.get("content_sha256"))
            offset = _next_offset(facts, offset)
        if len(digests) == 1:
            return "".join(parts)
    raise ConflictError(f"the page changed during each of {_MAX_RESTARTS} tries to read it")


async def _read_part(
    page: PageCore, arguments: ReadArguments, timeout: float | None
) -> dict[str, Any]:
    facts = (await page.call(arguments, timeout=timeout)).facts
    if facts.get("source_truncated"):
        raise ConflictError("the page holds more than this server reads; use a selector")
    return facts


def _next_offset(facts: dict[str, Any], offset: int) -> int | None:
    following = facts.get("next_offset")
    if following is not None and not (isinstance(following, int) and following > offset):
        raise ProtocolMismatchError(f"web_read went from offset {offset} to {following!r}")
    return following
