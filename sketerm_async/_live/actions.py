"""What each of the protocol's actions does in the browser."""

import contextlib
import os
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import anyio.to_thread
from msgspec import UNSET

from .. import AmbiguousMatchError, Browser, FailedError, Locator, Navigation, Outcome, Page
from . import inspection, protocol
from .control_file import absolute, timestamp, write_private
from .errors import LiveSessionError
from .results import LiveInspection, LiveReceipt, LiveScreenshot, LiveStatus, LiveTab, Revision
from .tabs import WindowTabs

_LOOKS = 5


class Actions:
    """`page_options` are those of every tab, and hold the navigations' `wait_until` and `timeout`.

    The server runs one action at a time.
    """

    def __init__(self, browser: Browser, page_options: Mapping[str, Any]) -> None:
        self.tabs = WindowTabs(browser)
        self._browser = browser
        self._page_options = page_options
        self._loading = {name: page_options[name] for name in ("wait_until", "timeout")}
        self._revision = 0

    async def blank_page(self) -> Page:
        # The navigations' limit is not for the browser's start.
        options: Any = {**self._page_options, "timeout": None}
        return await self._browser.new_page(**options)

    async def open_first(self, url: str) -> Page:
        """Load `url` in tab 0. That is no action, so the revision stays 0."""
        page = await self.blank_page()
        # Given again with a later tab, it would undo what the site has changed since.
        self._page_options = {**self._page_options, "storage_state": None}
        self.tabs.add(page)
        await page.goto(url, **self._loading)
        return page

    async def perform(self, action: protocol.Action) -> object:
        await self.tabs.refresh()
        try:
            return await self._perform(action)
        except AmbiguousMatchError:
            # A second match appeared after the count. The candidates can quote values.
            raise LiveSessionError("locator_ambiguous", "Several elements match.") from None

    async def _perform(self, action: protocol.Action) -> object:
        tabs = self.tabs
        match action:
            case protocol.Status():
                page = tabs.active
                index = tabs.index_of(page)
                return LiveStatus("ready", index, len(tabs), self._revision, _receipt(page))
            case protocol.ListTabs():
                return [self._describe(page) for page in tabs.by_index()]
            case protocol.Inspect(locator=locator):
                return await self.inspect(None if locator is UNSET else locator)
            case protocol.Screenshot(out=out):
                return await self._screenshot(out)
            case protocol.SelectTab(index=index):
                return await self._show(tabs.at(index))
            case protocol.OpenTab(url=url):
                return await self._open_tab(url)
            case protocol.CloseTab(index=index):
                if len(tabs) <= 1:
                    raise LiveSessionError("final_tab", "The last tab stays. `close` ends it all.")
                await tabs.at(index).aclose()
                return await self._show(tabs.active)
            case protocol.Goto(url=url):
                page = tabs.active
                _check_load(await page.goto(url, **self._loading))
                return self._changed(page)
            case protocol.Reload():
                page = tabs.active
                _check_load(await page.reload(**self._loading))
                return self._changed(page)
        await self._act(tabs.active, action)
        self._revision += 1
        return Revision(self._revision)

    async def _act(self, page: Page, action: protocol.Action) -> None:
        until = self._loading["wait_until"]
        match action:
            case protocol.Click(locator=locator):
                await (await _only(page, locator)).click(wait_until=until)
            case protocol.Fill(locator=locator, value=value):
                await (await _only(page, locator)).fill(value, secret=True)
            case protocol.Press(key=key):
                await page.press(key, wait_until=until)
            case protocol.Wait(locator=locator):
                await _matches(page, locator).first.wait_for(state="visible")
                await _only(page, locator)

    async def inspect(self, locator: protocol.Locator | None = None) -> LiveInspection:
        for _ in range(_LOOKS - 1):
            # The person may load another page at any moment, which cuts our scripts off.
            with contextlib.suppress(FailedError):
                return await self._inspect(locator)
        return await self._inspect(locator)

    async def _inspect(self, locator: protocol.Locator | None) -> LiveInspection:
        page, text = self.tabs.active, None
        if locator:
            text = await (await _only(page, locator)).evaluate(
                inspection.script("text"), inspection.MAX_TEXT_BYTES, isolated=True
            )
        found = await inspection.describe(page, text)
        whole = LiveInspection(
            active_tab=self.tabs.index_of(page),
            url=page.url,
            title=page.title,
            text=found.text,
            controls=found.controls,
            focus=found.focus,
            revision=self._revision,
            navigation=_receipt(page),
            truncated=False,
        )
        return inspection.fit(whole)

    async def _screenshot(self, out: str) -> LiveScreenshot:
        path = _new_file(out)
        picture = await self.tabs.active.screenshot(full_page=True)
        try:
            await anyio.to_thread.run_sync(write_private, path, picture.data)
        except FileExistsError:
            raise LiveSessionError("screenshot_exists", f"{path} already exists.") from None
        except OSError as error:
            raise LiveSessionError("screenshot_invalid", f"{path}: {error.strerror}.") from None
        self._revision += 1
        return LiveScreenshot(str(path), picture.width, picture.height, self._revision)

    async def _open_tab(self, url: str) -> LiveTab:
        page = await self.blank_page()
        self.tabs.add(page)
        try:
            _check_load(await page.goto(url, **self._loading))
            return await self._show(page)
        except BaseException:
            with anyio.move_on_after(2, shield=True):
                await page.aclose()
                await self.tabs.active.bring_to_front()
            raise

    async def _show(self, page: Page) -> LiveTab:
        await page.bring_to_front()
        self.tabs.activate(page)
        return self._changed(page)

    def _changed(self, page: Page) -> LiveTab:
        tab = self._describe(page, self._revision + 1)
        self._revision += 1
        return tab

    def _describe(self, page: Page, revision: int | None = None) -> LiveTab:
        index, active = self.tabs.index_of(page), page is self.tabs.active
        revision = revision or self._revision
        return LiveTab(index, page.title, page.url, active, revision, _receipt(page))


def _receipt(page: Page) -> LiveReceipt:
    receipt = page.receipt
    if receipt.occurred_at is None:
        return LiveReceipt(0, None, page.url, "unknown")
    moment = timestamp(datetime.fromtimestamp(receipt.occurred_at, UTC))
    return LiveReceipt(receipt.sequence, moment, receipt.url, receipt.type)


def shows_a_page(navigation: Navigation) -> bool:
    """A server's error page counts: a challenge or a login form often comes as a 401 or 403."""
    return navigation.ok or navigation.outcome is Outcome.HTTP_ERROR


def _check_load(navigation: Navigation) -> None:
    if not navigation.settled:
        raise LiveSessionError("action_timeout", "The page did not load in time.")
    if not shows_a_page(navigation):
        cause = navigation.error or navigation.outcome
        raise LiveSessionError("action_failed", f"The page did not load ({cause}).")


def _matches(page: Page, locator: protocol.Locator) -> Locator:
    def pattern(text: str) -> str | re.Pattern[str]:
        # A pattern, since among plain strings a whole name would hide those that contain it.
        return re.compile(re.escape(" ".join(text.split())), re.I) if locator.partial else text

    exact = not locator.partial
    match locator.kind:
        case "role":
            name = None if locator.name is UNSET else pattern(locator.name)
            return page.get_by_role(locator.value, name=name, exact=exact)
        case "label":
            return page.get_by_label(pattern(locator.value), exact=exact)
        case "text":
            return page.get_by_text(pattern(locator.value), exact=exact)
    return page.locator(locator.value)


async def _only(page: Page, locator: protocol.Locator) -> Locator:
    matches = _matches(page, locator)
    count = await matches.count()
    if count == 0:
        raise LiveSessionError("locator_not_found", "No element matches. `wait` waits for one.")
    if count > 1:
        raise LiveSessionError("locator_ambiguous", f"{count} elements match; one must.")
    return matches


def _new_file(out: str) -> Path:
    if "\0" in out:
        raise LiveSessionError("screenshot_invalid", "That is not a path.")
    path = absolute(out)
    if not os.path.exists(path.parent):  # noqa: PTH110
        raise LiveSessionError("screenshot_parent_missing", f"{path.parent} does not exist.")
    if not path.parent.is_dir():
        raise LiveSessionError("screenshot_parent_invalid", f"{path.parent} is not a directory.")
    if os.path.lexists(path):
        raise LiveSessionError("screenshot_exists", f"{path} already exists.")
    return path
