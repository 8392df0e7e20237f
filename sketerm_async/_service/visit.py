"""One visit to one URL, on a tab that has been to no other."""

import dataclasses
from html import escape
from typing import Any, Literal

import anyio
import msgspec

from .._browser.page import Page
from .._pool.bot_walls import BotWall, bot_wall
from .._pool.bot_walls import Kind as WallKind
from .._pool.fetching import Fetched
from .._reader.documents.kinds import Kind, describe
from .._wire.errors import IOFailedError, NavigationError, RefusedError
from .._wire.page.navigation import Navigation, Outcome
from .failures import Failure, check_answered
from .fields import DEFAULT_TIMEOUT_MS, CommonFields, FetchAllRequest, PageFields, ScreenshotRequest

_INTERSTITIAL_SECONDS = 12
_LOOK_INTERVAL = 0.25
# With less, a short `timeout_ms` would fail the reading of a page that loaded in time.
_MIN_READ_SECONDS = 5


class AntiBot(msgspec.Struct, frozen=True):
    vendor: str | None
    kind: WallKind
    resolved: bool = False

    @classmethod
    def of(cls, wall: BotWall | None) -> "AntiBot | None":
        return cls(wall.vendor, wall.kind) if wall else None


class ConsoleError(msgspec.Struct, frozen=True):
    type: Literal["error"]
    text: str
    timestamp: float


@dataclasses.dataclass(kw_only=True)
class Visit:
    url: str
    navigation: Navigation
    final_url: str = ""
    title: str = ""
    html: str = ""
    is_text: bool = False
    """The URL is a text file, and `html` is that text."""
    console_errors: list[ConsoleError] = dataclasses.field(default_factory=list)
    anti_bot: AntiBot | None = None
    image: bytes = b""
    elapsed: float = 0

    @property
    def status(self) -> int:
        return self.navigation.status or 0

    def as_page(self) -> str:
        return f"<pre>{escape(self.html)}</pre>" if self.is_text else self.html


class Visitor:
    """Raises `Failure` for what the site did, and the client's errors for what the browser did."""

    def __init__(self, page: Page, url: str, fields: CommonFields, max_bytes: int) -> None:
        self._page = page
        self._url = url
        self._fields = fields
        self._max_bytes = max_bytes
        self._load_seconds = (fields.timeout_ms or DEFAULT_TIMEOUT_MS) / 1000
        self._read_seconds = max(self._load_seconds, _MIN_READ_SECONDS)
        self._stage: Any = fields.wait_until or "load"

    async def run(self) -> Visit:
        page, fields, started = self._page, self._fields, anyio.current_time()
        await self._load()
        visit = Visit(url=self._url, navigation=page.navigation)
        if isinstance(fields, PageFields):
            await self._look(visit)
            if (met := visit.anti_bot) and fields.bypass_anti_bot is not False:
                await self._outlast_interstitial(visit)
                visit.anti_bot = visit.anti_bot or AntiBot(met.vendor, met.kind, resolved=True)
            visit.console_errors = [
                ConsoleError("error", message.text, message.timestamp or 0)
                for message in (await page.console()).messages
                if message.level == "error" and not message.from_browser
            ]
        if isinstance(fields, FetchAllRequest | ScreenshotRequest):
            visit.image = await self._picture(fields)
        visit.elapsed = anyio.current_time() - started
        return visit

    async def _load(self) -> None:
        load = await self._page.goto(self._url, wait_until=self._stage, timeout=self._load_seconds)
        self._check(load)
        await self._pause()

    async def _pause(self) -> None:
        if self._fields.wait_ms:
            await anyio.sleep(self._fields.wait_ms / 1000)
            await self._settle()

    async def _settle(self) -> None:
        """Let a load that the page itself began come to its end."""
        try:
            await self._page.wait_for(state=self._stage, timeout=self._load_seconds)
        except TimeoutError:
            raise self._too_slow() from None
        except (RefusedError, IOFailedError):
            await self._check_now()
            raise

    async def _check_now(self) -> None:
        await self._page.refresh_facts()
        self._check_shown()

    def _check_shown(self) -> None:
        # A later load that came to nothing, such as a download, leaves the page as it was.
        load = self._page.navigation
        if load.outcome in (Outcome.BLOCKED, Outcome.NETWORK_ERROR):
            self._check(msgspec.structs.replace(load, settled=True))

    def _check(self, load: Navigation) -> None:
        if not load.settled:
            raise self._too_slow()
        check_answered(Fetched(load, {}))

    def _too_slow(self) -> Failure:
        milliseconds = round(self._load_seconds * 1000)
        return Failure("navigation_timeout", f"no {self._stage} event in {milliseconds} ms")

    async def _look(self, visit: Visit) -> None:
        page = self._page
        try:
            html = await page.html(timeout=self._read_seconds)
            content_type = {"content-type": page.navigation.content_type or "text/html"}
            visit.is_text = describe(page.url, content_type).kind(documents=False) is Kind.TEXT
            if visit.is_text:
                html = (await page.read(timeout=self._read_seconds)).markdown
        except NavigationError:
            await self._check_now()
            raise
        self._within_limit("the page's HTML", len(html.encode()))
        if page.navigation.status is not None:
            visit.navigation = page.navigation
        visit.html, visit.title, visit.final_url = html, page.title, page.url
        visit.anti_bot = AntiBot.of(bot_wall(visit.navigation, html))

    async def _outlast_interstitial(self, visit: Visit) -> None:
        """Wait for a challenge to pass by itself, and then ask once more with its cookies."""
        deadline = anyio.current_time() + min(_INTERSTITIAL_SECONDS, self._load_seconds)
        await self._watch_challenge(visit, deadline)
        if visit.anti_bot:
            await self._load()
            await self._look(visit)
            await self._watch_challenge(visit, deadline)

    async def _watch_challenge(self, visit: Visit, deadline: float) -> None:
        while visit.anti_bot and visit.anti_bot.kind == "challenge":
            if anyio.current_time() >= deadline:
                return
            await anyio.sleep(_LOOK_INTERVAL)
            await self._look(visit)
            if visit.anti_bot is None:
                # What took its place may only just have begun to load.
                await self._settle()
                await self._pause()
                await self._look(visit)

    async def _picture(self, fields: FetchAllRequest | ScreenshotRequest) -> bytes:
        kind: Any = fields.format
        quality = None if kind == "png" or fields.quality is None else max(fields.quality, 1)
        picture = await self._page.screenshot(
            full_page=fields.full_page, format=kind, quality=quality, timeout=self._read_seconds
        )
        self._check_shown()
        self._within_limit("the image", len(picture.data))
        return picture.data

    def _within_limit(self, what: str, size: int) -> None:
        if size > self._max_bytes:
            raise Failure("too_large", f"{what} has {size} bytes; the limit is {self._max_bytes}")
