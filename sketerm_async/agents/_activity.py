"""What has happened in a tab besides changes to its tree: downloads, errors, failed requests."""

from collections.abc import Callable

import anyio
import anyio.to_thread

from .. import Download, NetworkRequest, Page
from .._browser.base.faces import core_of
from .._wire.page.navigation import without_credentials
from ._files import FileFolder

_DOWNLOAD_WAIT = 3.0
_DOWNLOAD_STEP = 0.1
_TOLD_ERRORS = 3
_TOLD_DOWNLOADS = 10
_LOGGED = 40
_LINE_CHARS = 300


class Activity:
    """Tells of each thing once. Our words come first, and then the page's lines."""

    def __init__(self, page: Page, files: FileFolder | None, mask: Callable[[str], str]) -> None:
        self._page = page
        self._files = files
        self._mask = mask
        self._console = 0
        # For each download so far, whether it was over when it was last told of.
        self._told: list[bool] = []

    async def skip(self) -> None:
        """Pass over what happened before the model came."""
        self._told = [True] * len(await self._downloads())
        self._console = (await self._page.console()).cursor

    async def tell(self, *, errors: bool = True) -> tuple[str, list[str]]:
        words, lines = await self._tell_downloads()
        log = await self._page.console(since=self._console)
        self._console = log.cursor
        thrown = dict.fromkeys(each.text.partition("\n    at ")[0] for each in log if each.thrown)
        if thrown and errors:
            words.append("The page threw an error.")
            lines += map(self._short, list(thrown)[:_TOLD_ERRORS])
        return " ".join(dict.fromkeys(words)), lines

    async def logs(self) -> tuple[str, list[str]]:
        """The latest console messages and failed requests."""
        said = [f"{each.level}: {each.text}" for each in await self._page.console()]
        failed = [told for each in await self._page.network() if (told := _failure(each))]
        words = f"Console messages: {len(said)}. Failed requests: {len(failed)}."
        if max(len(said), len(failed)) > _LOGGED:
            words += f" The last {_LOGGED} of each are shown."
        return words, [*map(self._short, said[-_LOGGED:] + failed[-_LOGGED:])]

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
                lines.append(self._short(line))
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

    def _short(self, text: str) -> str:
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
