"""The pages that an agent has fetched, so that it can read them in pieces."""

import dataclasses
import functools
import hashlib
import time
from collections import OrderedDict
from typing import Self

from ..failures import Failure
from .document import Document, parse_html
from .ranking import Index


@dataclasses.dataclass
class HeldPage:
    id: str
    url: str
    status: int
    title: str
    size: int
    document: Document
    fetched_at: float = dataclasses.field(default_factory=time.monotonic)

    @classmethod
    def parse(cls, url: str, status: int, title: str, html: str) -> Self:
        """Blocks."""
        data = html.encode()
        digest = hashlib.sha256(url.encode() + b"\n" + data).hexdigest()
        return cls(f"p{digest[:10]}", url, status, title, len(data), parse_html(html, url))

    @functools.cached_property
    def index(self) -> Index:
        """Blocks on first use."""
        return Index(self.document)


class Store:
    """Past either limit, the page that was used longest ago goes."""

    def __init__(self, max_pages: int, max_bytes: int) -> None:
        self._max_pages = max_pages
        self._max_bytes = max_bytes
        self._pages: OrderedDict[str, HeldPage] = OrderedDict()

    def __contains__(self, page_id: str) -> bool:
        return page_id in self._pages

    @property
    def pages(self) -> list[HeldPage]:
        """Last used first."""
        return list(reversed(self._pages.values()))

    def add(self, page: HeldPage) -> None:
        if page.size > self._max_bytes:
            raise Failure(
                "too_large", f"the page has {page.size} bytes; the store holds {self._max_bytes}"
            )
        self._pages.pop(page.id, None)
        self._pages[page.id] = page
        size = sum(held.size for held in self._pages.values())
        while len(self._pages) > self._max_pages or size > self._max_bytes:
            size -= self._pages.popitem(last=False)[1].size

    def use(self, page_id: str) -> HeldPage:
        if page_id not in self._pages:
            raise Failure(
                "refused_option",
                f"no page has the id {page_id[:40]!r}; it may have been dropped to make room. "
                "Call pages to see what is held, or fetch the URL again",
            )
        self._pages.move_to_end(page_id)
        return self._pages[page_id]

    def use_one_or_all(self, page_id: str | None) -> list[HeldPage]:
        if page_id is not None:
            return [self.use(page_id)]
        if not self._pages:
            raise Failure("refused_option", "no page is held yet: call fetch first")
        return self.pages
