"""A caller's hooks into a page: events, interception, functions, scripts and requests."""

from typing import Annotated, Any, ClassVar, Literal

import msgspec

from ..page.surroundings import Geolocation
from .base import Arguments, NoResult, R, Result, TabArguments

EventKind = Literal[
    "request",
    "response",
    "request_failed",
    "console",
    "error",
    "dialog",
    "popup",
    "download",
    "navigation",
    "websocket",
]
HeaderPairs = tuple[tuple[str, str], ...]

MAX_BODY_BYTES = 64 * 1024 * 1024
MAX_BUFFER = 100_000


class HookArguments(Arguments[R], kw_only=True):
    """The client names each hook, so that it can close one whose opening it never heard of."""

    token: str = ""


class HookOpenArguments(HookArguments[NoResult], kw_only=True):
    """It covers a tab and its popups, or a context, or with neither every tab."""

    pane: int | None = None
    context: int | None = None


class EventsArguments(HookOpenArguments, kw_only=True):
    tool: ClassVar[str] = "web_events"
    kinds: frozenset[EventKind]
    buffer: Annotated[int, msgspec.Meta(ge=1, le=MAX_BUFFER)] = 1000


class InterceptArguments(HookOpenArguments, kw_only=True):
    tool: ClassVar[str] = "web_intercept"


class ExposeArguments(HookOpenArguments, kw_only=True):
    tool: ClassVar[str] = "web_expose"
    name: str


class HookItems(Result, kw_only=True):
    """Each item has `page` and `page_url`, and the keys of its kind of hook."""

    items: list[dict[str, Any]]
    dropped: int
    ended: bool | None = None


class HookReadArguments(HookArguments[HookItems], kw_only=True):
    tool: ClassVar[str] = "web_hook_read"


class HookCloseArguments(HookArguments[HookItems], kw_only=True):
    tool: ClassVar[str] = "web_hook_close"
    # Paused requests that a handler had taken on. They fail, and the others go their way.
    abandoned: tuple[int, ...] = ()


class Outgoing(msgspec.Struct, kw_only=True, omit_defaults=True):
    """A request, or the changes to one."""

    url: str | None = None
    method: str | None = None
    headers: HeaderPairs | None = None
    body: bytes | None = None


class Incoming(msgspec.Struct, kw_only=True):
    """A response, with its body decoded."""

    status: int = 200
    status_text: str = ""
    url: str = ""
    headers: HeaderPairs = ()
    body: bytes = b""


class RequestAnswerResult(Result, kw_only=True):
    response: Incoming | None = None


class RequestAnswerArguments(HookArguments[RequestAnswerResult], kw_only=True):
    tool: ClassVar[str] = "web_intercept_answer"
    id: int
    action: Literal["fulfill", "abort", "proceed", "fetch", "fallback"]
    changes: Outgoing | None = None
    response: Incoming | None = None
    reason: str = "Failed"


class CallAnswerArguments(HookArguments[NoResult], kw_only=True):
    tool: ClassVar[str] = "web_expose_answer"
    id: int
    json: str = "null"
    error: str | None = None


class InjectResult(Result, kw_only=True):
    """The value of `now` in the main frame."""

    value: Any = msgspec.UNSET


class InjectArguments(TabArguments[InjectResult], kw_only=True):
    """For the tab and its popups."""

    tool: ClassVar[str] = "web_inject"
    # Runs in each new document and worker. It replaces an earlier one of the same `name`.
    script: str | None = None
    name: str | None = None
    # An expression, awaited in each present frame and worker.
    now: str | None = None


class EmulateArguments(TabArguments[NoResult], kw_only=True):
    """For the tab and its popups. What is None stays as it is."""

    tool: ClassVar[str] = "web_emulate"
    offline: bool | None = None
    geolocation: Geolocation | Literal["unavailable"] | None = None
    headers: dict[str, str] | None = None
    grant: tuple[str, ...] = ()
    origin: str | None = None
    clear_permissions: bool = False


class TapArguments(TabArguments[NoResult], kw_only=True):
    tool: ClassVar[str] = "web_tap"
    x: float
    y: float


class HttpResult(Result, kw_only=True):
    response: Incoming


class HttpArguments(TabArguments[HttpResult], kw_only=True):
    tool: ClassVar[str] = "web_http"
    request: Outgoing


class PeekResult(Result, kw_only=True):
    """`secrets` are the values of secret fields. If one is `exposed` there is no picture."""

    secrets: list[str]
    exposed: bool
    # Whether no frame has a field for a secret, filled or not.
    is_plain: bool = False
    tree: str | None = None
    # A JPEG in base64.
    picture: str | None = None


class PeekArguments(TabArguments[PeekResult], kw_only=True):
    tool: ClassVar[str] = "web_peek"
    # A page that shows one of these gets no picture.
    secrets: tuple[str, ...] = ()
