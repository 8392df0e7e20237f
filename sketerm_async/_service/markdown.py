"""A URL as Markdown: what a caller may ask for, and the answer."""

from typing import Annotated, Any, cast

import msgspec

from .._pool.fetch_options import FETCH_OPTIONS, FetchOptions
from .._pool.fetching import Fetched, result_of
from .._reader.article import Metadata
from .._wire.codec import given
from .._wire.errors import InvalidArgsError
from .failures import Failure, check_answered
from .fields import (
    DEFAULT_TIMEOUT_MS,
    ENGINES,
    Arguments,
    BlockUrls,
    PageFields,
    Url,
    about,
    within,
)
from .settings import Settings
from .visit import AntiBot

_ENGINES = ("any", *ENGINES)
_WAITS = ("settled", "load", "domcontentloaded")
_MAX_SELECTOR = 2000
_MAX_EXCLUDED = 50


class MarkdownFields(Arguments, kw_only=True):
    engine: Annotated[str, about("Which Chromium; any prefers the quicker shell.", _ENGINES)] = (
        "any"
    )
    render: Annotated[
        str, about("When to use a browser; auto is the quickest.", ("always", "auto", "never"))
    ] = "always"
    wait_until: Annotated[str, about("When the page counts as loaded.", _WAITS)] = "settled"
    wait_for: Annotated[str | None, about("A CSS selector or a text to wait for.")] = None
    timeout_ms: Annotated[int | None, about("The time for the load; 30000 if null.")] = None
    documents: Annotated[bool, about("Read PDF, office, EPUB and CSV files too.")] = True
    whole_page: Annotated[bool, about("Keep navigation, sidebars and footers.")] = False
    selector: Annotated[str | None, about("Read only what this CSS selector matches.")] = None
    exclude: Annotated[list[str], about("CSS selectors of what to leave out.")] = msgspec.field(
        default_factory=list
    )
    links: Annotated[bool, about("Write where each link leads.")] = True
    images: Annotated[bool, about("Write the pictures.")] = True
    headers: Annotated[dict[str, str], about("Extra request headers; not Cookie.")] = msgspec.field(
        default_factory=dict
    )
    block_urls: BlockUrls = msgspec.field(default_factory=list)

    def check(self, settings: Settings) -> None:
        """Raise `Failure` for a value that is refused."""
        shared = ("timeout_ms", "headers", "block_urls")
        PageFields(**{name: getattr(self, name) for name in shared}).check(settings)
        for name, choices in {"engine": _ENGINES, "wait_until": _WAITS}.items():
            if getattr(self, name) not in choices:
                raise Failure("refused_option", f"{name} must be {' or '.join(choices)}")
        within("the number of exclude", len(self.exclude), 0, _MAX_EXCLUDED)
        for text in filter(None, (self.wait_for, self.selector, *self.exclude)):
            within("the length of a selector", len(text), 1, _MAX_SELECTOR)
        try:
            FETCH_OPTIONS.check(self.options())
        except InvalidArgsError as error:
            raise Failure("refused_option", error.message) from None

    def options(self) -> FetchOptions:
        options: dict[str, Any] = given(
            render=self.render,
            wait_until=self.wait_until,
            wait_for=self.wait_for,
            timeout=(self.timeout_ms or DEFAULT_TIMEOUT_MS) / 1000,
            documents=self.documents,
            whole_page=self.whole_page or None,
            content_selector=self.selector,
            exclude_selectors=self.exclude or None,
            markdown_links=self.links and None,
            markdown_images=self.images and None,
            headers=self.headers or None,
            block_urls=self.block_urls or None,
        )
        return cast(FetchOptions, options)


class MarkdownRequest(MarkdownFields, kw_only=True):
    """Read a page or a document as Markdown."""

    url: Url


class MarkdownBatchRequest(MarkdownFields, kw_only=True):
    """Read several pages or documents as Markdown."""

    urls: list[Url]

    def check(self, settings: Settings) -> None:
        within("the number of urls", len(self.urls), 1, settings.max_batch)
        super().check(settings)


class MarkdownPage(msgspec.Struct, kw_only=True):
    """`ok` is false for an error page and for a bot check. See `warnings` too."""

    url: str
    final_url: str
    ok: bool
    status_code: int
    content_type: str | None
    title: str
    markdown: str
    metadata: Metadata | None
    links: tuple[str, ...]
    rendered: bool
    warnings: tuple[str, ...]
    anti_bot: AntiBot | None
    elapsed_s: float


def markdown_page(url: str, fetched: Fetched, max_bytes: int) -> MarkdownPage:
    """Raises `Failure` if the site gave nothing to read."""
    result = result_of(url, fetched)
    check_answered(fetched)
    markdown = result.markdown or ""
    if (size := len(markdown.encode())) > max_bytes:
        raise Failure("too_large", f"the Markdown has {size} bytes; the limit is {max_bytes}")
    return MarkdownPage(
        url=url,
        final_url=result.final_url,
        ok=result.ok,
        status_code=result.status or 0,
        content_type=result.content_type,
        title=result.title,
        markdown=markdown,
        metadata=result.metadata,
        links=result.links,
        rendered=result.rendered,
        warnings=result.warnings,
        anti_bot=AntiBot.of(fetched.bot_wall),
        elapsed_s=result.elapsed,
    )
