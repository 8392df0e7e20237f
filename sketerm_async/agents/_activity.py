"""What has happened in a tab besides changes to its tree: downloads, errors, failed requests."""

import contextlib
from collections.abc import Callable

import anyio
import anyio.to_thread

from .. import Download, NetworkRequest, Page
from .._browser.base.faces import core_of
from .._wire.errors import (
    ConflictError,
    FailedError,
    InvalidArgsError,
    NavigationError,
    NotFoundError,
    UnavailableError,
)
from .._wire.page.navigation import without_credentials
from ._files import FileFolder

THREW = "The page threw an error."

_DOWNLOAD_WAIT = 3.0
_DOWNLOAD_STEP = 0.1
_TOLD_ERRORS = 3
_TOLD_DOWNLOADS = 10
_LOGGED = 40
_LINE_CHARS = 300
_KEPT_RESPONSES = 500
_KEPT_BYTES = 16 << 20
_TIDIED_EVERY = 5


class Activity:
    """Tells of each thing once. Our words come first, and then the page's lines."""

    def __init__(
        self,
        page: Page,
        files: FileFolder | None,
        mask: Callable[[str], str],
        *,
        owns_capture: bool,
    ) -> None:
        self._owns_capture = owns_capture
        self._page = page
        self._files = files
        self._mask = mask
        self._console = 0
        # For each download so far, whether it was over when it was last told of.
        self._told: list[bool] = []
        # Each address that the tab was seen at, with the time at which its document began.
        self._visits: list[tuple[float, str]] = []
        self._tellings = 0

    @property
    def downloads(self) -> int:
        return len(self._told)

    async def skip(self) -> None:
        """Pass over what happened before the model came."""
        self._told = [True] * len(await self._downloads())
        self._console = (await self._page.console()).cursor

    async def tell(self, *, errors: bool = True) -> tuple[str, list[str]]:
        words, lines = await self._tell_downloads()
        log = await self._page.console(since=self._console)
        self._console = log.cursor
        await self._note_visit()
        self._tellings += 1
        if self._owns_capture and self._tellings % _TIDIED_EVERY == 0:
            await self._free_old_responses()
        thrown = dict.fromkeys(each.text.partition("\n    at ")[0] for each in log if each.thrown)
        if thrown and errors:
            words.append(THREW)
            lines += map(self.short, list(thrown)[:_TOLD_ERRORS])
        return " ".join(dict.fromkeys(words)), lines

    async def is_sending(self) -> bool:
        """Whether the latest request that can change something has no answer so far."""
        sent = [each for each in await self._page.network() if each.method != "GET"]
        return bool(sent) and sent[-1].pending and sent[-1].status is None

    async def logs(self) -> tuple[str, list[str]]:
        """The latest console messages and failed requests, under the page that each is from."""
        await self._note_visit()
        here = self._page.url
        said = [
            (self._page_at(each.timestamp), f"{each.level}: {each.text}")
            for each in await self._page.console()
        ]
        failed, source, visited = [], "", {url.partition("#")[0] for _, url in self._visits}
        for request in await self._page.network():
            if request.type == "document" and request.url in visited:
                source = request.url
            failed += [(source, told)] if (told := _failure(request)) else []
        if source:
            # A script may have changed the address since the load.
            failed = [(here if url == source else url, told) for url, told in failed]
        words = f"Console messages: {len(said)}. Failed requests: {len(failed)}."
        if max(len(said), len(failed)) > _LOGGED:
            words += f" The last {_LOGGED} of each are shown."
        pages: dict[str, list[str]] = {}
        for url, line in said[-_LOGGED:] + failed[-_LOGGED:]:
            pages.setdefault(url or here, []).append(self.short(line))
        lines, own = list[str](), pages.pop(here, [])
        for url, older in pages.items():
            lines += [self.short(f"on the earlier page {url}:"), *older]
        return words, lines + ["on this page:"] * bool(lines and own) + own

    def _page_at(self, moment: float | None) -> str:
        if moment is None or not self._visits or moment >= self._visits[-1][0]:
            return self._page.url
        return next((url for began, url in reversed(self._visits) if began <= moment), "(unknown)")

    async def _note_visit(self) -> None:
        if not self._visits or self._visits[-1][1] != self._page.url:
            with contextlib.suppress(FailedError, NavigationError, UnavailableError):
                began = await self._page.evaluate("performance.timeOrigin", isolated=True)
                self._visits = [*self._visits[-_LOGGED:], (began / 1000, self._page.url)]

    async def _free_old_responses(self) -> None:
        """A full capture would keep the oldest and drop the newest."""
        with contextlib.suppress(ConflictError, InvalidArgsError, NotFoundError, UnavailableError):
            kept = 0
            for count, each in enumerate(
                reversed((await self._page.capture.exchanges()).exchanges)
            ):
                kept += each.size
                if count and (count >= _KEPT_RESPONSES or kept > _KEPT_BYTES):
                    await self._page.capture.clear(upto=each.cursor)
                    break

    async def _downloads(self) -> list[Download]:
        # A Sketerm would list those of other pages too.
        is_exact = core_of(self._page).backend.supports("engine")
        return await self._page.downloads() if is_exact else []

    async def _tell_downloads(self) -> tuple[list[str], list[str]]:
        downloads = await self._downloads()
        with anyio.move_on_after(_DOWNLOAD_WAIT):
            while not all(map(_is_over, downloads[len(self._told) :])):
                await anyio.sleep(_DOWNLOAD_STEP)
                downloads = await self._downloads()
        words, lines = [], []
        for number, download in enumerate(downloads):
            if number >= len(self._told) or self._told[number] != _is_over(download):
                word, line = await self._describe(download)
                words.append(word)
                lines.append(self.short(line))
        self._told = list(map(_is_over, downloads))
        if len(lines) > _TOLD_DOWNLOADS:
            lines[_TOLD_DOWNLOADS:] = [f"and {len(lines) - _TOLD_DOWNLOADS} more downloads"]
        return words, lines

    async def _describe(self, download: Download) -> tuple[str, str]:
        if not _is_over(download):
            return "A download is under way; see browser_wait.", f"downloading: {download.name}"
        if not download.ok:
            return "A download failed.", f"not downloaded: {download.name} ({download.reason})"
        size = f"({download.size:,} bytes)"
        if self._files is None:
            words = "A file was downloaded, but the owner has given no folder to keep it in."
            return (
                "A file was downloaded." if not download.temporary else words,
                f"downloaded: {download.name} {size}",
            )
        name = await anyio.to_thread.run_sync(self._files.keep, download.path)
        return "A file was downloaded to the folder.", f"downloaded: {name} {size}"

    def short(self, text: str) -> str:
        # Masked first: what is left of a secret after a cut would not be recognised.
        text = " ".join(self._mask(text).split())
        return text if len(text) <= _LINE_CHARS else f"{text[:_LINE_CHARS]}..."


def _is_over(download: Download) -> bool:
    return download.state not in ("pending", "running")


def _failure(request: NetworkRequest) -> str | None:
    if request.blocked:
        cause = f"blocked ({request.blocked_reason})"
    elif request.status and request.status >= 400:
        cause = str(request.status)
    elif request.error and request.error != "net::ERR_ABORTED":
        cause = request.error
    else:
        return None
    return f"{cause}: {request.method} {without_credentials(request.url)}"
