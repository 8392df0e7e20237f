"""The arguments of `web_open`, which every feature of the engine may read."""

from typing import Annotated, Any, ClassVar, Literal

import msgspec

from ..network.routes import Credentials
from ..page.cookies import StorageState
from ..page.limits import MAX_FPS, MAX_SCALE
from ..page.navigation import WaitUntil
from ..page.surroundings import Geolocation, HttpCredentials
from ..page.waits import Condition, WaitSpec
from .base import Arguments, R, Result, always
from .facts import LoadResult


class OpenOptions(Arguments[R], kw_only=True):
    """Other tools take these too."""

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
    # Not for an identity that has had it, as that would undo what the site has changed since.
    storage_once: bool = False

    width: int | None = None
    height: int | None = None
    device_scale_factor: Annotated[float, msgspec.Meta(gt=0, le=MAX_SCALE)] | None = None
    color_scheme: Literal["light", "dark"] | None = None
    reduced_motion: Literal["reduce", "no-preference"] | None = None
    forced_colors: Literal["active", "none"] | None = None
    contrast: Literal["more", "no-preference"] | None = None
    media: Literal["screen", "print"] | None = None
    headers: dict[str, str] | None = None
    header_hosts: tuple[str, ...] = ()
    user_agent: str | None = None
    locale: str | None = None
    timezone: str | None = None

    max_fps: Annotated[int, msgspec.Meta(ge=1, le=MAX_FPS)] | None = None
    route: str | None = None
    route_credentials: Credentials | None = None
    skip_resources: tuple[str, ...] = ()
    block_urls: tuple[str, ...] = ()
    filter_lists: tuple[str, ...] = ()
    policy: dict[str, Any] | None = None
    capture: dict[str, Any] | None = None
    max_document_bytes: Annotated[int, msgspec.Meta(ge=1)] | None = None
    accept_downloads: bool = True
    download_dir: str | None = None
    accept_cert: str | None = None

    init_scripts: tuple[str, ...] = ()
    javascript: bool = True
    bypass_csp: bool = False
    service_workers: bool = True
    is_mobile: bool = False
    has_touch: bool = False
    offline: bool = False
    geolocation: Geolocation | None = None
    permissions: tuple[str, ...] = ()
    http_credentials: HttpCredentials | None = None
    record_har: str | None = None
    record_har_credentials: bool = False
    replay_har: str | None = None


class OpenResult(LoadResult, kw_only=True):
    view: int | None = None
    open_views: int = always(0)
    profile: str = always("")
    profile_kind: str = always("default")
    context: int = always(0)
    color_scheme: str | None = None
    reduced_motion: str | None = None
    device_scale_factor: float | None = None
    max_fps: int | None = None
    untrusted: bool = always(False)
    policy_active: bool = always(False)
    policy_source: str = always("none")
    policy_serial: int | None = None
    policy: dict[str, Any] | None = None
    capture_active: bool = always(False)
    capture: dict[str, Any] | None = None


class OpenArguments(OpenOptions[OpenResult]):
    tool: ClassVar[str] = "web_open"


class ContextOpenResult(Result, kw_only=True):
    context: int


class ContextOpenArguments(OpenOptions[ContextOpenResult], kw_only=True):
    tool: ClassVar[str] = "web_context_open"
