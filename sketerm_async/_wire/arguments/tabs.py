"""Listing, steering and closing tabs, and what a pool asks of them."""

from typing import Annotated, Any, ClassVar, Literal

import msgspec

from ..page.navigation import WaitUntil
from ..page.waits import Condition, WaitSpec
from .base import Arguments, TabArguments

Action = Literal["back", "forward", "reload", "stop"]
MAX_RESOURCE_BYTES = 128 * 1024 * 1024


class CapabilitiesArguments(Arguments, kw_only=True):
    tool: ClassVar[str] = "capabilities"


class VisitArguments(TabArguments, kw_only=True):
    tool: ClassVar[str] = "web_visit"
    url: str
    used: bool = False
    read: bool = True
    markdown: bool = False
    wait_until: WaitUntil = "load"
    load_ms: int = 30_000
    # The reader's options, by their own names.
    reader: dict[str, Any] | None = None
    # From `web_direct_visit`: show that response, and make no request for it.
    replay: int | None = None
    documents: bool = False
    # Whether what is neither a page nor read goes on to be downloaded.
    saves: bool = False
    # Headers for the first request alone, such as If-None-Match.
    validators: dict[str, str] | None = None
    # The HTTP cache is emptied whenever this differs from the last that its identity was given.
    cache_epoch: str | None = None
    # A pattern. The load ends as a `redirect`, at the first later URL that it does not match.
    follow_only: str | None = None


class SettleArguments(TabArguments, kw_only=True):
    tool: ClassVar[str] = "web_settle"
    shells: bool = True


class DataRequestsArguments(TabArguments, kw_only=True):
    tool: ClassVar[str] = "web_data_requests"


class LendArguments(TabArguments, kw_only=True):
    tool: ClassVar[str] = "web_lend"


class PingArguments(Arguments, kw_only=True):
    tool: ClassVar[str] = "web_ping"


class NavigateArguments(TabArguments, kw_only=True):
    tool: ClassVar[str] = "web_navigate"
    url: str | None = None
    action: Action | None = None
    snapshot: Literal["none", "delta", "full"] = "none"
    wait: Condition | WaitSpec | None = None
    wait_until: WaitUntil = "load"


class ResourceArguments(TabArguments, kw_only=True):
    tool: ClassVar[str] = "web_resource"
    url: str
    max_bytes: Annotated[int, msgspec.Meta(ge=0, le=MAX_RESOURCE_BYTES)] = 1 << 20


class CloseArguments(Arguments, kw_only=True):
    tool: ClassVar[str] = "web_close"
    pane: int | None = None
    view: int | None = None
    label: str | None = None


class TabInfoArguments(TabArguments, kw_only=True):
    tool: ClassVar[str] = "web_tab"
    bring_to_front: bool = False


class TabsArguments(Arguments, kw_only=True):
    tool: ClassVar[str] = "web_tabs"
