"""Policies, routes, logs, captures and downloads."""

from typing import Annotated, Any, ClassVar, Literal

import msgspec

from ..network.capture import END
from .base import Arguments, TabArguments

Number = Annotated[int, msgspec.Meta(ge=0, le=END)]
MAX_URLS = 64


class DownloadArguments(TabArguments, kw_only=True):
    tool: ClassVar[str] = "web_download"
    timeout_ms: int = 120_000
    url: str | None = None
    urls: Annotated[list[str], msgspec.Meta(max_length=MAX_URLS)] | None = None
    path: str | None = None
    dir: str | None = None
    # Extensions.
    max_bytes: Annotated[int, msgspec.Meta(ge=0)] | None = None
    server_names: bool = False
    wait_after: int | None = None


class CaptureArguments(TabArguments, kw_only=True):
    tool: ClassVar[str] = "web_capture"
    timeout_ms: int = 30000
    since: Number = 0
    max: int = 50
    include_in_flight: bool = False
    out_dir: str | None = None
    seq: Number | None = None
    part: Literal["response", "request"] = "response"
    out_file: str | None = None
    max_bytes: int = 65536


class CaptureSetArguments(TabArguments, kw_only=True):
    tool: ClassVar[str] = "web_capture_set"
    action: str
    upto: Number = 0


class BorrowArguments(TabArguments, kw_only=True):
    tool: ClassVar[str] = "web_capture_borrow"
    on: bool


class ConsoleArguments(TabArguments, kw_only=True):
    tool: ClassVar[str] = "web_console"
    since: Annotated[int, msgspec.Meta(ge=0)] = 0
    max: int = 100
    messages: bool = False


class NetworkArguments(TabArguments, kw_only=True):
    tool: ClassVar[str] = "web_network"
    action: Literal["enable", "disable", "toggle", "status"] | None = None
    since: Annotated[int, msgspec.Meta(ge=0)] | None = None
    max: int = 50


class RouteArguments(Arguments, kw_only=True):
    tool: ClassVar[str] = "web_route_exit"
    route: str


class PolicyArguments(Arguments, kw_only=True):
    tool: ClassVar[str] = "web_policy"
    pane: int | None = None
    view: int | None = None
    profile: str | None = None


class PolicySetArguments(PolicyArguments, kw_only=True):
    tool: ClassVar[str] = "web_policy_set"
    policy: dict[str, Any]
