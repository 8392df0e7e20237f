"""The options of `open_pool`: its own, its browsers' and its pages'."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from contextlib import AbstractAsyncContextManager
from typing import Any

import msgspec

import sketerm_async

from .._browser.base.options import check_names
from .._browser.base.page_options import PageOptions, to_credentials
from .._browser.browser_options import BROWSER_OPTIONS, BrowserOptions
from .._browser.launch import open_browser
from .._wire.codec import given
from .._wire.durations import check_duration
from .._wire.errors import InvalidArgsError
from .._wire.public import public
from .fetch_options import FETCH_OPTIONS, FetchOptions, page_options, starts_directly
from .sizing import default_http_concurrency

DEFAULT_CONCURRENCY = 8
_MEMORY_FOR_A_BROWSER = 512 << 20
_MEMORY_FOR_A_TAB = 256 << 20


@public
class PoolOptions(BrowserOptions, FetchOptions, total=False):
    """The keyword arguments of `open_pool`, including all `BrowserOptions` and `FetchOptions`.

    None means the default.
    """

    concurrency: int | None
    """The maximum number of tabs in use at once, 8 by default.

    If it is given without `http_concurrency`, fetches that use no browser count too.
    """
    http_concurrency: int | None
    """The maximum number of simultaneous fetches that start with no browser.

    If neither limit is given, it depends on the machine's cores, memory and limit of open files,
    and at most 8 go to one origin.
    """
    browsers: int | None
    """How many browsers share the tabs, 1 by default."""
    queue_timeout: float | None
    """Seconds to wait for a tab before `QueueTimeoutError`. No limit by default."""
    max_waiting: int | None
    """The maximum number of callers waiting for a tab.

    One more gets `QueueTimeoutError` at once, unless its `queue_timeout` is `math.inf`.
    """
    recycle_pages: int | None
    """Restart a browser after it has loaded this many pages, 5,000 by default. 0 means never."""
    recycle_memory: int | None
    """Restart a browser whose processes use more than this many bytes of private memory.

    The default is 512 MiB, plus 256 MiB for each of its tabs. 0 means never.
    """
    silence_timeout: float | None
    """Restart a browser that is unresponsive for this many seconds, 20 by default."""
    connect: Callable[..., AbstractAsyncContextManager[sketerm_async.Browser]] | None
    """A function to call in place of `open_browser`, such as `ScriptedSketerm.connect`.

    The only browser option that it gets is `timeout`.
    """


class PoolSettings(msgspec.Struct, frozen=True, kw_only=True):
    """`PoolOptions`, checked and sorted."""

    browser: BrowserOptions
    fetch: FetchOptions
    concurrency: int = DEFAULT_CONCURRENCY
    # None where loads with no browser share the places of tabs.
    http_concurrency: int | None = None
    # The most of those for one origin, where the caller has set no limit.
    origin_concurrency: int | None = None
    browsers: int = 1
    queue_timeout: float | None = None
    max_waiting: int | None = None
    recycle_pages: int = 5000
    recycle_memory: int | None = None
    silence_timeout: float = 20.0
    connect: Callable[..., AbstractAsyncContextManager[sketerm_async.Browser]] | None = None

    @property
    def page(self) -> PageOptions:
        return page_options(self.fetch)

    @property
    def capacity(self) -> int:
        """How many fetches with the pool's own options can run at once."""
        return (starts_directly(self.fetch) and self.http_concurrency) or self.concurrency

    @property
    def has_profile(self) -> bool:
        return bool(self.fetch.get("profile") or self.fetch.get("profile_dir"))

    @property
    def memory_limit(self) -> int:
        if self.recycle_memory is not None:
            return self.recycle_memory
        return _MEMORY_FOR_A_BROWSER + _MEMORY_FOR_A_TAB * -(-self.concurrency // self.browsers)

    def open_browser(self) -> AbstractAsyncContextManager[sketerm_async.Browser]:
        if self.connect is None:
            return open_browser(**self.browser)
        return self.connect(**given(timeout=self.browser.get("timeout")))

    def __repr__(self) -> str:
        # Headers and routes hold passwords.
        return f"<PoolSettings concurrency={self.concurrency}>"


def pool_settings(options: Mapping[str, Any]) -> PoolSettings:
    check_names(options, PoolOptions)
    own = {name: value for name, value in options.items() if value is not None}
    browser = {name: own[name] for name in BrowserOptions.__annotations__ if name in own}
    fetch = {name: own[name] for name in FetchOptions.__annotations__ if name in own}
    for name in browser | fetch:
        del own[name]
    if fetch.get("render", "always") != "always" and "connect" not in own:
        browser.setdefault("prelaunch", False)
    if not own.keys() & {"concurrency", "http_concurrency"}:
        own["http_concurrency"] = default_http_concurrency()
        own["origin_concurrency"] = DEFAULT_CONCURRENCY
    settings = PoolSettings(
        browser=BROWSER_OPTIONS.check(browser), fetch=FETCH_OPTIONS.check(fetch), **own
    )
    check_count(1, concurrency=settings.concurrency, browsers=settings.browsers)
    check_count(1, http_concurrency=settings.http_concurrency)
    check_count(
        0,
        max_waiting=settings.max_waiting,
        recycle_pages=settings.recycle_pages,
        recycle_memory=settings.recycle_memory,
    )
    check_seconds(queue_timeout=settings.queue_timeout)
    check_duration("silence_timeout", settings.silence_timeout)
    check_for_shared_tabs(settings.page)
    if settings.connect and (unused := browser.keys() - fetch.keys()):
        raise InvalidArgsError(f"{min(unused)}= has no effect with connect=")
    if settings.browsers > settings.concurrency:
        raise InvalidArgsError("browsers cannot be more than concurrency")
    if settings.browsers > 1 and settings.has_profile:
        raise InvalidArgsError("a profile can be open in one browser only: leave browsers at 1")
    return settings


def check_for_shared_tabs(options: PageOptions) -> None:
    """Refuse what makes sense only for a page that the caller opens and closes."""
    if "record_har" in options:
        raise InvalidArgsError("record_har= is for one page: give it to `lease`, or to a context")
    if (login := options.get("http_credentials")) and to_credentials(login).origin is None:
        raise InvalidArgsError("a pool goes to many origins, so http_credentials must name its own")


def check_count(least: int, **values: object) -> None:
    """Raise `InvalidArgsError` unless each value is None or a whole number of `least` or more."""
    for name, value in values.items():
        if value is not None and not (type(value) is int and value >= least):
            raise InvalidArgsError(f"{name} must be a whole number, {least} or more, not {value!r}")


def check_seconds(**values: Any) -> None:
    """Raise `InvalidArgsError` unless each value is None or a number of 0 or more."""
    for name, value in values.items():
        if value is not None and not (type(value) in (int, float) and 0 <= value <= math.inf):
            raise InvalidArgsError(f"{name} must be 0 seconds or more, not {value!r}")
