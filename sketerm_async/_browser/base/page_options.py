"""The options of `open_page` and `new_page`."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict

from ..._wire.network.capture import CaptureFilter
from ..._wire.network.policy import NetworkPolicy
from ..._wire.network.routes import Proxy
from ..._wire.page.navigation import WaitUntil
from ..._wire.public import public


@public
class PageOptions(TypedDict, total=False):
    """What `open_page`, `new_page`, a context, a pool and a crawl take for their pages.

    None means the default.

    Attributes:
        timeout: Seconds for the first load. When they run out the page is still opened, and
            `page.navigation.settled` is false.
        wait_until: `"commit"`, `"domcontentloaded"`, `"load"` (the default) or `"network_idle"`.
        viewport: Width and height in CSS pixels, 1280 by 800 by default.
        device_scale_factor: Device pixels per CSS pixel.
        color_scheme: `"light"` or `"dark"`.
        reduced_motion: `"reduce"` or `"no-preference"`.
        max_fps: The cap on the frame rate of the page's stream, from 1 to 240.
        headers: Sent with every request of the page, to every host. A `Referer` goes only with
            the loads that you ask for.
        user_agent: The `User-Agent` header and `navigator.userAgent`.
        locale: A language tag such as `"de-DE"`.
        timezone: A zone name such as `"Asia/Tokyo"`.
        accept_downloads: False refuses the downloads that the page starts. Engine only.
        download_dir: Where to keep those downloads. By default they last until the browser
            closes. Engine only.
        profile: The name of a stored profile, which keeps a login across runs.
        profile_dir: A profile in a directory of your choice.
        keep_session_cookies: Store the profile's cookies that have no expiry too. The profile
            remembers this choice.
        ephemeral: Give the page an identity of its own, which ends with it.
        storage_state: Cookies and local storage to start with: Playwright's JSON, or its path.
        policy: A `NetworkPolicy`: what the page may load, and its budgets.
        capture: A `CaptureFilter`: the responses to keep for `page.capture`.
        route: `"direct"`, `"tor"`, `"via:HOST"` (over ssh), `"proxy:URL"`, or a `Proxy`.
        skip_resources: Types not to load, such as `["image", "font", "media"]`. Needs no policy.
        block_urls: URL patterns of subresources not to load, such as `"*://*.ads.test/*"`.
        filter_lists: Paths of lists in Adblock Plus syntax, or of hosts files, to block ads by.
    """

    timeout: float | None
    wait_until: WaitUntil | None
    viewport: tuple[int, int] | None
    device_scale_factor: float | None
    color_scheme: Literal["light", "dark"] | None
    reduced_motion: Literal["reduce", "no-preference"] | None
    max_fps: int | None
    headers: Mapping[str, str] | None
    user_agent: str | None
    locale: str | None
    timezone: str | None
    accept_downloads: bool | None
    download_dir: str | os.PathLike[str] | None
    profile: str | None
    profile_dir: str | os.PathLike[str] | None
    keep_session_cookies: bool | None
    ephemeral: bool | None
    policy: NetworkPolicy | None
    capture: CaptureFilter | None
    route: str | Proxy | None
    skip_resources: Sequence[str] | None
    block_urls: Sequence[str] | None
    filter_lists: Sequence[str | os.PathLike[str]] | None
    storage_state: Mapping[str, Any] | str | os.PathLike[str] | None


def check_names(options: Mapping[str, object], known: type) -> None:
    """Raise `TypeError` for a keyword that the `TypedDict` called `known` does not have."""
    if unknown := sorted(options.keys() - known.__annotations__.keys()):
        raise TypeError(
            f"unknown option {unknown[0]!r}; the options are {', '.join(known.__annotations__)}"
        )
