"""What a caller may ask for. Both front ends take their schemas from here.

A field of the wrong type makes a request malformed. A value out of range is a refusal, so the
types leave the ranges open and `check` holds them.
"""

import re
from collections.abc import Collection, Mapping
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta, Struct

from .._wire.errors import InvalidArgsError
from .._wire.network.blocking import check_url_patterns
from .failures import Failure
from .settings import Settings

T = TypeVar("T")

ENGINES = ("full", "shell")
FORMATS = ("png", "jpeg", "webp")
WAITS = ("load", "domcontentloaded")
DEFAULT_TIMEOUT_MS = 30_000
DEFAULT_VIEWPORT = (1200, 800)

_SCRIPT_FIELDS = ("scripts", "post_load_scripts", "actions")
_MAX_HEADERS = 20
_MAX_HEADER_CHARACTERS = 8192
_MAX_BLOCK_URLS = 50
_MAX_SIDE = 4096
_REFUSED_HEADERS = frozenset(
    {"cookie", "cookie2", "set-cookie", "host", "origin"}
    | {"content-length", "transfer-encoding", "connection"}
)
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")


def about(description: str, choices: Collection[str | None] = ()) -> Meta:
    extra = {"enum": list(choices)} if choices else None
    return Meta(description=description, extra_json_schema=extra)


Url = Annotated[str, about("An http or https URL on the public web.")]
Engine = Annotated[str, about("Chromium, or the lighter chromium-headless-shell.", ENGINES)]
WaitUntil = Annotated[str | None, about("The event that ends the load.", (*WAITS, None))]
BlockUrls = Annotated[list[str], about("URLPatterns not to load, such as *://*.ads.test/*.")]
Bypass = Annotated[bool | None, about("Wait out an anti-bot interstitial. On unless false.")]
FullPage = Annotated[bool, about("Capture the whole page and not just the viewport.")]
Format = Annotated[str, about("The image's format.", FORMATS)]
Quality = Annotated[int | None, about("0 to 100, for jpeg and webp.")]


class Arguments(Struct, kw_only=True, forbid_unknown_fields=True):
    pass


class CommonFields(Arguments, kw_only=True):
    engine: Engine = "full"
    wait_ms: Annotated[int, about("A pause after the load, for late scripts.")] = 0
    timeout_ms: Annotated[int | None, about("The time for the load; 30000 if null.")] = None
    wait_until: WaitUntil = None
    headers: Annotated[dict[str, str], about("Extra request headers; not Cookie.")] = {}

    def check(self, settings: Settings) -> None:
        """Raise `Failure` for a value that is refused."""
        _one_of("engine", self.engine, ENGINES)
        _one_of("wait_until", self.wait_until, WAITS)
        within("wait_ms", self.wait_ms, 0, settings.max_wait_ms)
        within("timeout_ms", self.timeout_ms, 100, settings.max_timeout_ms)
        _check_headers(self.headers)


class PageFields(CommonFields, kw_only=True):
    block_urls: BlockUrls = []
    bypass_anti_bot: Bypass = None

    def check(self, settings: Settings) -> None:
        super().check(settings)
        try:
            patterns = check_url_patterns(self.block_urls)
        except InvalidArgsError as error:
            raise Failure("refused_option", error.message) from None
        within("the number of block_urls", len(patterns), 0, _MAX_BLOCK_URLS)


class FetchRequest(PageFields, kw_only=True):
    """Load a page."""

    url: Url


class BatchRequest(PageFields, kw_only=True):
    """Load several pages."""

    urls: list[Url]

    def check(self, settings: Settings) -> None:
        within("the number of urls", len(self.urls), 1, settings.max_batch)
        super().check(settings)


class FetchAllRequest(FetchRequest, kw_only=True):
    """Load a page and take its picture in the same visit."""

    full_page: FullPage = False
    format: Format = "png"
    quality: Quality = None

    def check(self, settings: Settings) -> None:
        super().check(settings)
        _check_image(self)


class ScreenshotRequest(CommonFields, kw_only=True):
    """Load a page and take its picture."""

    url: Url
    full_page: FullPage = False
    format: Format = "png"
    quality: Quality = None
    viewport: Annotated[tuple[int, int] | None, about("[width, height]; 1200x800 if null.")] = None

    def check(self, settings: Settings) -> None:
        super().check(settings)
        _check_image(self)
        for side in self.viewport or ():
            within("a side of the viewport", side, 1, _MAX_SIDE)


def read_fields(given: Any, shape: type[T]) -> T:
    """Parsed JSON as `shape`. Raises `Failure` if it asks for a script or does not fit."""
    if not isinstance(given, dict):
        raise Failure("malformed", "the body must be a JSON object")
    if refused := [name for name in _SCRIPT_FIELDS if name in given]:
        raise Failure(
            "refused_field", f"{refused[0]} is refused: the server runs no caller's script"
        )
    try:
        return msgspec.convert(given, shape)
    except msgspec.ValidationError as error:
        raise Failure("malformed", str(error)) from None


def schema_of(shape: type) -> dict[str, Any]:
    """The JSON Schema of a flat Struct."""
    return dict(msgspec.json.schema_components([shape])[1][shape.__name__])


def within(name: str, value: int | None, low: int, high: int) -> None:
    if value is not None and not low <= value <= high:
        raise Failure("refused_option", f"{name} must be from {low} to {high}, not {value}")


def _one_of(name: str, value: str | None, choices: Collection[str]) -> None:
    if value is not None and value not in choices:
        raise Failure(
            "refused_option", f"{name} must be {' or '.join(choices)}, not {value[:40]!r}"
        )


def _check_image(fields: FetchAllRequest | ScreenshotRequest) -> None:
    _one_of("format", fields.format, FORMATS)
    within("quality", fields.quality, 0, 100)


def _check_headers(headers: Mapping[str, str]) -> None:
    within("the number of headers", len(headers), 0, _MAX_HEADERS)
    size = sum(len(name) + len(value) for name, value in headers.items())
    within("the length of all header names and values", size, 0, _MAX_HEADER_CHARACTERS)
    for name, value in headers.items():
        # Neither a value nor a malformed name is quoted: either can hold a token.
        if not _HEADER_NAME.fullmatch(name):
            raise Failure("refused_option", "a header's name has a character that HTTP forbids")
        if name.lower() in _REFUSED_HEADERS:
            raise Failure("refused_option", f"the header {name} cannot be set")
        if _CONTROL.search(value):
            raise Failure("refused_option", f"the header {name} holds a control character")
