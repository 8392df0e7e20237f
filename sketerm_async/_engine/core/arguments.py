"""The arguments that tools share, and those of `web_open`, which every feature may read."""

from typing import Annotated, Any, Literal

import msgspec

from ..._wire.network.routes import Credentials
from ..._wire.page.cookies import StorageState
from ..._wire.page.navigation import WaitUntil
from ..._wire.page.waits import Condition, WaitSpec


class Arguments(msgspec.Struct, kw_only=True):
    """The base of every tool's arguments. Redeclare `timeout_ms` for another default."""

    timeout_ms: int = 15000

    @property
    def timeout(self) -> float:
        return max(self.timeout_ms, 1) / 1000


class TabArguments(Arguments, kw_only=True):
    """The base for a tool that works on one tab."""

    pane: Annotated[int, msgspec.Meta(ge=0, lt=2**32)] | None = None
    view: Annotated[int, msgspec.Meta(ge=0, lt=2**32)] | None = None


class OpenArguments(Arguments, kw_only=True):
    url: str | None = None
    timeout_ms: int = 20000
    snapshot: Literal["full", "none"] = "full"
    wait: Condition | WaitSpec | None = None
    wait_until: WaitUntil = "load"
    label: str | None = None

    profile: str | None = None
    profile_dir: str | None = None
    keep_session_cookies: bool | None = None
    ephemeral: bool = False
    context: int | None = None
    storage_state: StorageState | None = None

    width: int | None = None
    height: int | None = None
    device_scale_factor: Annotated[float, msgspec.Meta(gt=0, le=8)] | None = None
    color_scheme: Literal["light", "dark"] | None = None
    reduced_motion: Literal["reduce", "no-preference"] | None = None
    headers: dict[str, str] | None = None
    user_agent: str | None = None
    locale: str | None = None
    timezone: str | None = None

    max_fps: Annotated[int, msgspec.Meta(ge=1, le=240)] | None = None
    route: str = "direct"
    route_credentials: Credentials | None = None
    skip_resources: tuple[str, ...] = ()
    block_urls: tuple[str, ...] = ()
    filter_lists: tuple[str, ...] = ()
    policy: dict[str, Any] | None = None
    capture: dict[str, Any] | None = None
    accept_downloads: bool = True
    download_dir: str | None = None
    accept_cert: str | None = None
