"""What the commands that load a page and report on it have in common."""

import functools
import os
import sys
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import click

from .. import (
    Browser,
    Navigation,
    Outcome,
    Page,
    Pool,
    Proxy,
    SketermError,
    open_browser,
    open_pool,
)
from .._wire.page.navigation import without_credentials
from . import options
from .option_flags import with_option_flags
from .running import run


@dataclass(frozen=True, kw_only=True)
class Loader:
    """Opens pages as the command line's options say."""

    profile: str | Path | None
    route: str | Proxy | None
    viewport: tuple[int, int] | None
    wait_until: str
    wait_for: str | None
    any_status: bool
    timeout: float
    sandbox: bool | None
    page_options: dict[str, Any]
    browser_options: dict[str, Any]

    def offer_browser(self) -> None:
        """On a terminal, offer to install a browser if this run needs one and there is none."""
        named = self.browser_options.keys() & {"backend", "cdp_url", "executable"}
        is_named = named or os.environ.get("SKETERM_BACKEND") == "sketerm"
        if not is_named and sys.stdin.isatty() and sys.stderr.isatty():
            from .installing.installer import offer_browser

            offer_browser()

    def browser(self) -> AbstractAsyncContextManager[Browser]:
        return open_browser(timeout=self.timeout, sandbox=self.sandbox, **self.browser_options)

    def pool(self, **more: Any) -> AbstractAsyncContextManager[Pool]:
        settings = options.given(
            **self._page_settings(), timeout=self.timeout, sandbox=self.sandbox, **more
        )
        return open_pool(**self.browser_options, **settings)

    def _page_settings(self) -> dict[str, Any]:
        own = {"route": self.route, "viewport": self.viewport, "wait_until": self.wait_until}
        return self.page_options | options.given(**options.identity(self.profile), **own)

    @asynccontextmanager
    async def page(self, browser: Browser, url: str, **more: Any) -> AsyncIterator[Page]:
        async with browser.open_page(url, **self._page_settings() | options.given(**more)) as page:
            yield page

    async def finish(self, page: Page, report: Callable[[Page], Awaitable[None]]) -> str | None:
        """Hand `page` to `report` unless its load failed. Returns what was wrong with the load."""
        navigation = page.navigation
        if not self.shows_a_page(navigation):
            return load_failure(navigation)
        if self.wait_for:
            await page.wait_for(selector=self.wait_for)
        await report(page)
        if navigation.settled or self.wait_for:
            return None
        return self.still_loading

    @property
    def still_loading(self) -> str:
        return f"still loading after {self.timeout:g} s, so the output may be incomplete"

    def run(self, url: str, report: Callable[[Page], Awaitable[None]], **more: Any) -> None:
        """Load `url` and hand the page to `report`. A failure is raised."""

        async def work() -> None:
            async with self.browser() as browser, self.page(browser, url, **more) as page:
                try:
                    problem = await self.finish(page, report)
                except SketermError as error:
                    problem = error.message
            if problem:
                raise click.ClickException(about(url, problem))

        self.offer_browser()
        run(work)

    def shows_a_page(self, navigation: Navigation) -> bool:
        return navigation.ok or (self.any_status and navigation.outcome is Outcome.HTTP_ERROR)


def load_failure(navigation: Navigation) -> str:
    """Why a load gave no page, and where a redirect had led by then."""
    is_download = navigation.outcome is Outcome.DOWNLOAD
    cause = f"not a page but {navigation.cause}" if is_download else navigation.cause
    return f"{cause}, at {shown(navigation.url)}" if navigation.redirects else cause


def shown(url: str) -> str:
    """`url` for a message: with no password, and short enough to leave room for the cause."""
    url = without_credentials(url)
    return url if len(url) <= 200 else f"{url[:200]}..."


def about(url: str, problem: str) -> str:
    return f"{shown(url)}: {problem}"


def with_loader(function: Callable[..., None], *, fetches: bool = False) -> Callable[..., None]:
    """Add the options that make up a `Loader`, which the command gets as `loader`.

    With `fetches` it is to use the loader's `pool`, and has the options of a fetch too.
    """

    @functools.wraps(function)
    def command(**given: Any) -> None:
        loader = Loader(**{field.name: given.pop(field.name) for field in fields(Loader)})
        function(loader=loader, **given)

    own = (
        "whole_page",
        "content_selector",
        "documents",
        "wait_for",
        "exclude_selectors",
        "markdown_links",
        "markdown_images",
    )
    decorated = with_option_flags(without=own, fetches=fetches)(command)
    if fetches:
        wait_for = click.option(
            "--wait-for", metavar="CSS|TEXT", help="Wait for this element or text."
        )
    else:
        wait_for = click.option(
            "--wait-for", metavar="CSS", help="After the load, wait for this element."
        )
    for option in (
        options.sandbox,
        options.timeout,
        click.option("--any-status", is_flag=True, help="Accept an error page, such as a 404."),
        wait_for,
        options.wait_until("settled" if fetches else "load"),
        options.viewport,
        options.route,
        options.profile,
    ):
        decorated = option(decorated)
    return decorated
