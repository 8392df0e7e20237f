"""Listing, steering and closing tabs, and what a pool asks of them."""

from typing import Annotated, Any, ClassVar, Literal

import msgspec

from ..capabilities import Capabilities
from ..page.matches import Matches
from ..page.navigation import Navigation, WaitUntil
from ..page.waits import Condition, WaitSpec
from .base import Arguments, NoResult, Result, TabArguments, always
from .content import ContentResult
from .facts import LoadResult, TabFacts

Action = Literal["back", "forward", "reload", "stop"]
MAX_RESOURCE_BYTES = 128 * 1024 * 1024


class CapabilitiesArguments(Arguments[Capabilities], kw_only=True):
    tool: ClassVar[str] = "capabilities"


class UnprovenBody(msgspec.Struct, frozen=True, kw_only=True):
    """A compressed body that may have been cut short: a page with no closing tags, or a file."""

    lacks_end: bool = False
    size: int = 0
    digest: str = ""


class VisitResult(ContentResult, kw_only=True):
    """With no `html` nothing was read. For a file, `unreadable` may say why."""

    navigation: Navigation | None = None
    settled: bool | None = None
    # The tab's last page would not make way.
    stuck: bool = False
    rendered: bool = True
    # Whether the tab shows a file that was read without it.
    shown: bool = False
    warnings: tuple[str, ...] = ()
    # Whether the page loaded nothing that could bring text.
    is_static: bool = False
    matches: Matches | None = None
    unproven: UnprovenBody | None = None
    unreadable: str | None = None
    # As `error_to_wire` writes it.
    read_error: dict[str, Any] | None = None


class VisitArguments(TabArguments[VisitResult], kw_only=True):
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
    # For `web_script_report`.
    watch: bool = False


class SettleResult(Result, kw_only=True):
    warnings: tuple[str, ...]


class SettleArguments(TabArguments[SettleResult], kw_only=True):
    tool: ClassVar[str] = "web_settle"
    shells: bool = True


class ScriptReport(Result, kw_only=True):
    """What the scripts of a watched page did.

    `lookups` are the CSS selectors that they used or may use, and `targets` those of the elements
    that they wrote to or might have. `data_requests` has a digest of each address on its own site
    that they asked for data. It is not complete if a script or a style sheet failed to load.
    """

    lookups: tuple[str, ...] = ()
    targets: tuple[str, ...] = ()
    data_requests: tuple[str, ...] = ()
    is_complete: bool = True


class ScriptReportArguments(TabArguments[ScriptReport], kw_only=True):
    tool: ClassVar[str] = "web_script_report"


class LendArguments(TabArguments[NoResult], kw_only=True):
    tool: ClassVar[str] = "web_lend"


class PingArguments(Arguments[NoResult], kw_only=True):
    tool: ClassVar[str] = "web_ping"


class NavigateResult(LoadResult, kw_only=True):
    can_back: bool = always(False)
    can_fwd: bool = always(False)


class NavigateArguments(TabArguments[NavigateResult], kw_only=True):
    tool: ClassVar[str] = "web_navigate"
    url: str | None = None
    action: Action | None = None
    snapshot: Literal["none", "delta", "full"] = "none"
    wait: Condition | WaitSpec | None = None
    wait_until: WaitUntil = "load"
    referrer: str | None = None


class ResourceResult(Result, kw_only=True):
    resource: Navigation
    body: bytes
    truncated: bool


class ResourceArguments(TabArguments[ResourceResult], kw_only=True):
    tool: ClassVar[str] = "web_resource"
    url: str
    max_bytes: Annotated[int, msgspec.Meta(ge=0, le=MAX_RESOURCE_BYTES)] = 1 << 20


class ClosedTab(Result, kw_only=True):
    view: int
    url: str = always("")


class CloseTabsResult(Result, kw_only=True):
    backend: str = always("headless")
    remaining: int | None = None
    current: int | None = None
    # For one tab.
    view: int | None = None
    url: str | None = None
    closed: int | None = None
    profile: str | None = None
    profile_released: bool | None = None
    pane_closed: bool | None = None
    # For a label.
    label: str | None = None
    count: int | None = None
    closed_tabs: list[ClosedTab] | None = None


class CloseArguments(Arguments[CloseTabsResult], kw_only=True):
    tool: ClassVar[str] = "web_close"
    pane: int | None = None
    view: int | None = None
    label: str | None = None


class TabRow(TabFacts, kw_only=True):
    can_back: bool = always(False)
    can_fwd: bool = always(False)
    current: bool = always(False)
    profile: str = always("")
    profile_kind: str = always("default")
    context: int = always(0)
    opener: int | None = always(None)


class TabInfoArguments(TabArguments[TabRow], kw_only=True):
    tool: ClassVar[str] = "web_tab"
    bring_to_front: bool = False
    # Answer once no load is pending.
    committed: bool = False


class TabsResult(Result, kw_only=True):
    backend: str = always("headless")
    count: int = always(0)
    helper: str | None = None
    target_required: bool = always(False)
    idle_close_secs: int = always(0)
    views: list[TabRow]


class TabsArguments(Arguments[TabsResult], kw_only=True):
    tool: ClassVar[str] = "web_tabs"
