"""A caller's hooks into a page: events, interception, functions, scripts and requests."""

import re
from typing import Annotated, Any, ClassVar, Literal

import msgspec

from ..page.surroundings import Geolocation
from .base import Arguments, NoResult, R, Result, TabArguments
from .requests import HeaderPairs, Outgoing

EventKind = Literal[
    "request",
    "response",
    "request_finished",
    "request_failed",
    "console",
    "error",
    "dialog",
    "download",
    "popup",
    "page",
    "close",
    "navigation",
    "domcontentloaded",
    "load",
    "frame_attached",
    "frame_navigated",
    "frame_detached",
    "websocket",
    "websocket_opened",
    "websocket_closed",
    "worker",
    "worker_closed",
]
"""The kinds of event that `events` and `expect_event` take."""
REQUEST_KINDS = frozenset({"request", "response", "request_finished", "request_failed"})
HarBodies = Literal["embed", "attach", "omit"]
"""Where `record_har` puts response bodies: in the file, in files beside it, or nowhere."""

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
    # Without requests and responses in full.
    brief: bool = False


class UrlFilter(msgspec.Struct, frozen=True):
    """One of Python's regular expressions."""

    pattern: str
    flags: int = 0

    def matches(self, url: str) -> bool:
        return re.search(self.pattern, url, self.flags) is not None


class InterceptArguments(HookOpenArguments, kw_only=True):
    tool: ClassVar[str] = "web_intercept"
    # The other requests pass it by.
    urls: UrlFilter | None = None


class ExposeArguments(HookOpenArguments, kw_only=True):
    tool: ClassVar[str] = "web_expose"
    name: str
    # A script to run in each document, once the function is there.
    then: str = ""


class DialogsArguments(HookOpenArguments, kw_only=True):
    """A dialog that has no answer after `timeout_ms` gets the usual one."""

    tool: ClassVar[str] = "web_dialogs"


class HarRecordArguments(HookOpenArguments, kw_only=True):
    tool: ClassVar[str] = "web_har_record"
    path: str
    urls: UrlFilter | None = None
    bodies: HarBodies | None = None
    credentials: bool = False


class HarSaveArguments(HookArguments[NoResult], kw_only=True):
    tool: ClassVar[str] = "web_har_save"


class HarReplayArguments(InterceptArguments, kw_only=True):
    tool: ClassVar[str] = "web_har_replay"
    path: str
    fallback: bool = False


class HookCount(Result, kw_only=True):
    """How many items the hook has had, those that it dropped included."""

    total: int


class HookCountArguments(HookArguments[HookCount], kw_only=True):
    tool: ClassVar[str] = "web_hook_count"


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
    max_redirects: int | None = None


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
    max_redirects: int | None = None
    retries: int = 0


class WorkerFacts(Result, kw_only=True):
    id: str
    url: str


class WorkersResult(Result, kw_only=True):
    workers: list[WorkerFacts] | None = None
    value: Any = None


class WorkersArguments(TabArguments[WorkersResult], kw_only=True):
    """It lists the workers, or with `worker` runs `code` in that one."""

    tool: ClassVar[str] = "web_workers"
    worker: str | None = None
    code: str = ""
    args: list[Any] | None = None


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
    # With no picture and no tree. What was entered in earlier documents then counts too.
    only_secrets: bool = False
