"""Reading a page, and pictures of it."""

from typing import Annotated, Any, ClassVar, Literal

import msgspec

from ..page.images import ImageFormat
from ..page.matches import Queries
from .base import TabArguments

Selector = Annotated[str, msgspec.Meta(min_length=1)]
PAGE_BYTES, MAX_PAGE_BYTES = 50_000, 1_000_000
PAGE_ITEMS, MAX_PAGE_ITEMS = 200, 5000


class InspectArguments(TabArguments, kw_only=True):
    tool: ClassVar[str] = "web_inspect"
    timeout_ms: int = 10_000
    selector: str | None = None
    screenshot: bool = False
    id: str | None = None
    ready_selector: str | None = None
    url_contains: str | None = None
    out_dir: str | None = None


class PdfArguments(TabArguments, kw_only=True):
    tool: ClassVar[str] = "web_print_pdf"
    timeout_ms: int = 60_000
    path: str
    paper: Literal["default", "a4", "letter", "legal"] = "default"
    landscape: bool = False
    background: bool = True
    css_page_size: bool = False
    no_margins: bool = False


class ReadArguments(TabArguments, kw_only=True):
    tool: ClassVar[str] = "web_read"
    mode: Literal["text", "raw", "regex", "links", "resources"] = "text"
    selector: Selector | None = None
    include_chrome: bool = False
    offset: Annotated[int, msgspec.Meta(ge=0)] = 0
    max_chars: int = PAGE_BYTES
    max_items: int = PAGE_ITEMS
    pattern: str | None = None
    regex_in: Literal["text", "raw"] = "text"
    ignore_case: bool = False
    context_chars: int = 60
    max_matches: int = 50


class ContentArguments(TabArguments, kw_only=True):
    tool: ClassVar[str] = "web_content"
    parts: frozenset[Literal["html", "links", "article"]]
    selector: Selector | None = None
    include_chrome: bool = False
    exclude: Selector | None = None
    links: bool = True
    images: bool = True
    or_empty: bool = False


class MatchesArguments(TabArguments, kw_only=True):
    tool: ClassVar[str] = "web_matches"
    queries: Queries


class Clip(msgspec.Struct):
    """CSS pixels from the viewport's corner. It may reach beyond the viewport."""

    x: float
    y: float
    width: Annotated[float, msgspec.Meta(gt=0)]
    height: Annotated[float, msgspec.Meta(gt=0)]


class ClipboardArguments(TabArguments, kw_only=True):
    tool: ClassVar[str] = "web_clipboard"


class ScreenshotArguments(TabArguments, kw_only=True):
    tool: ClassVar[str] = "web_screenshot"
    full_page: bool = False
    clip: Clip | None = None
    format: ImageFormat = "png"
    quality: Annotated[int, msgspec.Meta(ge=0, le=100)] | None = None


def content_of_fetch(reader: dict[str, Any] | None, *, markdown: bool) -> ContentArguments:
    """All that a fetch reads. `reader` has the reader's options, by their own names."""
    options = dict(reader or {})
    options["include_chrome"] = options.pop("whole_page", False)
    options["parts"] = ["html", "links", "article"] if markdown else ["html", "links"]
    return msgspec.convert(options, ContentArguments)
