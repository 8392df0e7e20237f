"""Reading a page, and pictures of it."""

from typing import Annotated, Any, ClassVar, Literal

import msgspec

from ..page.images import ImageFormat
from ..page.matches import Matches, Queries
from .base import ImageResult, Result, TabArguments, always

Selector = Annotated[str, msgspec.Meta(min_length=1)]
PAGE_BYTES, MAX_PAGE_BYTES = 50_000, 1_000_000
PAGE_ITEMS, MAX_PAGE_ITEMS = 200, 5000

READ_MODES = ("text", "raw", "regex", "links", "resources")
LINK_AREAS = ("nav", "header", "main", "footer", "aside", "other")


class InspectResult(ImageResult, kw_only=True):
    """`inspection` is the report of `inspect.js`, with the page's errors."""

    inspection: dict[str, Any]
    captured_at_ms: int = always(0)
    console_available: bool = always(True)
    console_errors: list[dict[str, Any]] = always([])
    console_omitted: int = always(0)
    console_dropped: int = always(0)
    console_cursor: int = always(0)


class InspectArguments(TabArguments[InspectResult], kw_only=True):
    tool: ClassVar[str] = "web_inspect"
    timeout_ms: int = 10_000
    selector: str | None = None
    screenshot: bool = False
    id: str | None = None
    ready_selector: str | None = None
    url_contains: str | None = None
    out_dir: str | None = None


class PdfResult(Result, kw_only=True):
    path: str
    bytes: int
    sha256: str = always("")
    paper: str = always("default")
    css_page_size: bool = always(False)
    no_margins: bool = always(False)
    outlives_instance: bool = always(True)


class PdfArguments(TabArguments[PdfResult], kw_only=True):
    tool: ClassVar[str] = "web_print_pdf"
    timeout_ms: int = 60_000
    path: str
    paper: Literal["default", "a4", "letter", "legal"] = "default"
    landscape: bool = False
    background: bool = True
    css_page_size: bool = False
    no_margins: bool = False


class ReadResult(Result, kw_only=True):
    mode: str = always("text")
    selector: str | None = None
    selector_matches: int | None = None
    # The position of this part, but for a search.
    offset: int | None = None
    next_offset: int | msgspec.UnsetType | None = msgspec.UNSET
    more: bool | None = None
    # Of text and of HTML.
    markdown: str | None = None
    body: str | None = None
    body_source: str | None = None
    total_chars: int | None = None
    max_chars: int | None = None
    content_sha256: str | None = None
    include_chrome: bool | None = None
    reader_ids: bool | None = None
    entities: list[dict[str, Any]] | None = None
    document: int | None = None
    revision: int | None = None
    # Of a search.
    pattern: str | None = None
    regex_in: str | None = None
    matches: list[dict[str, Any]] | None = None
    match_count: int | None = None
    matches_capped: bool | None = None
    # Of links and of resources.
    max_items: int | None = None
    links: list[dict[str, Any]] | None = None
    link_count: int | None = None
    areas: dict[str, int] | None = None
    scripts: list[dict[str, Any]] | None = None
    script_count: int | None = None
    iframes: list[dict[str, Any]] | None = None
    iframe_count: int | None = None


class ReadArguments(TabArguments[ReadResult], kw_only=True):
    tool: ClassVar[str] = "web_read"
    mode: Literal["text", "raw", "regex", "links", "resources"] = "text"
    selector: Selector | None = None
    include_chrome: bool = False
    offset: Annotated[int, msgspec.Meta(ge=0)] = 0
    max_chars: int = PAGE_BYTES
    max_items: int = PAGE_ITEMS
    # Engine only: all from `offset` on. Each part costs a read of the whole page.
    whole: bool = False
    pattern: str | None = None
    regex_in: Literal["text", "raw"] = "text"
    ignore_case: bool = False
    context_chars: int = 60
    max_matches: int = 50


class ContentResult(Result, kw_only=True):
    """`article` has the fields of an `Article`, but for its `url` and `title`.

    `basis` is a checksum of what its content was chosen by, if all the page weighed in that.
    """

    title: str | None = None
    html: str | None = None
    links: list[str] | None = None
    article: dict[str, Any] | None = None
    basis: int | None = None


class ContentArguments(TabArguments[ContentResult], kw_only=True):
    tool: ClassVar[str] = "web_content"
    parts: frozenset[Literal["html", "links", "article"]]
    selector: Selector | None = None
    include_chrome: bool = False
    exclude: Selector | None = None
    links: bool = True
    images: bool = True
    or_empty: bool = False


class MatchesResult(Result, kw_only=True):
    matches: Matches


class MatchesArguments(TabArguments[MatchesResult], kw_only=True):
    tool: ClassVar[str] = "web_matches"
    queries: Queries


class Clip(msgspec.Struct):
    """CSS pixels from the viewport's corner. It may reach beyond the viewport."""

    x: float
    y: float
    width: Annotated[float, msgspec.Meta(gt=0)]
    height: Annotated[float, msgspec.Meta(gt=0)]


class ClipboardResult(Result, kw_only=True):
    text: str


class ClipboardArguments(TabArguments[ClipboardResult], kw_only=True):
    tool: ClassVar[str] = "web_clipboard"


class ScreenshotResult(ImageResult, kw_only=True):
    bytes: int = always(0)
    width: int = always(0)
    height: int = always(0)


class ScreenshotArguments(TabArguments[ScreenshotResult], kw_only=True):
    tool: ClassVar[str] = "web_screenshot"
    full_page: bool = False
    clip: Clip | None = None
    # The ids of elements to paint over.
    mask: tuple[int, ...] = ()
    format: ImageFormat = "png"
    quality: Annotated[int, msgspec.Meta(ge=0, le=100)] | None = None


def content_of_fetch(reader: dict[str, Any] | None, *, markdown: bool) -> ContentArguments:
    """All that a fetch reads. `reader` has the reader's options, by their own names."""
    options = dict(reader or {})
    options["include_chrome"] = options.pop("whole_page", False)
    options["parts"] = ["html", "links", "article"] if markdown else ["html", "links"]
    return msgspec.convert(options, ContentArguments)
