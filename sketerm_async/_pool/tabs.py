"""A pool's tabs: what each is opened with, and which may be used again."""

from __future__ import annotations

import msgspec

from .._browser.base.page_options import PageOptions
from .._browser.page import Page
from .._wire.errors import InvalidArgsError, RefusedError
from .._wire.network.policy import COUNTED_BUDGETS, NetworkPolicy
from .._wire.page.navigation import without_credentials
from .._wire.urls import split_url
from .fetch_options import FetchOptions, page_options


class ReusableTab:
    """A page for whoever asks for the same `options`."""

    def __init__(self, page: Page, options: PageOptions) -> None:
        self.page = page
        self.options = options
        self.loads = 0
        self.idle_ticks = 0
        policy = options.get("policy")
        # A budget lasts for a tab's life, and so would be shared. A profile's policy may have one.
        if policy is None:
            single_use = page.policy.is_active
        else:
            budgets = (getattr(policy, name) for name in (*COUNTED_BUDGETS, "deadline"))
            single_use = policy.untrusted or any(budgets)
        self.reusable = not (single_use or options.get("ephemeral") or options.get("capture"))


def tab_options(options: FetchOptions, url: str) -> PageOptions:
    """What to open a blank tab with, so that it can load `url`. Raises if no tab can."""
    if not isinstance(url, str):
        raise TypeError(f"the URL must be a string, not {type(url).__name__}")
    if not (parsed := split_url(url)).scheme:
        shown = without_credentials(url)[:200]
        raise InvalidArgsError(f"{shown!r} is not a URL with a scheme, such as https://")
    for_tab = _lasting(options)
    policy = options.get("policy")
    if isinstance(policy, NetworkPolicy) and not (policy.allow_hosts or policy.any_host):
        if not parsed.host:
            raise RefusedError("the policy allows only the URL's own host, and it has none")
        host = parsed.authority.removesuffix(f":{parsed.port}")
        if policy.untrusted:
            host += f":{parsed.port or 80}"
        for_tab["policy"] = msgspec.structs.replace(policy, allow_hosts=[host])
    return for_tab


def was_opened_for(tab: ReusableTab, options: FetchOptions) -> bool:
    """Whether a fetch with `options`, of whatever URL, could have left this tab."""
    return {**tab.options, "policy": None} == {**_lasting(options), "policy": None}


def _lasting(options: FetchOptions) -> PageOptions:
    for_tab = page_options(options)
    for_tab.pop("timeout", None)
    for_tab.pop("wait_until", None)
    return for_tab
