"""Downloads: those the caller asks for, and those the page starts."""

from __future__ import annotations

import contextlib
from collections.abc import AsyncIterator, Iterable

import anyio
from msgspec.structs import replace

from ..._wire.arguments.network import DownloadArguments
from ..._wire.errors import (
    InvalidArgsError,
    ProtocolMismatchError,
    SketermError,
    SketermTimeoutError,
)
from ..._wire.public import public
from ..base.core import PageCore
from ..base.faces import PageBase
from ..base.navigation import check_url
from ..base.pending import Pending
from ..base.saving import PathLike, absolute, make_folder
from .download import Download, digest_of, read_downloads


@public
class PendingDownload(Pending[Download]):
    """The result of `Page.expect_download`. After the block, `value` is the finished `Download`."""


@public
class StartedDownload:
    """A download that a page has started, from a `download` event. `name` is the file's name."""

    def __init__(self, page: PageCore, number: int, url: str, name: str) -> None:
        self.url, self.name = url, name
        self._page, self._number = page, number

    async def finished(self, *, timeout: float | None = None) -> Download:
        """Wait until the download ends or `timeout` passes. Check `ok` on the result."""
        return await self._ask(DownloadArguments(wait_after=self._number - 1), timeout)

    async def cancel(self) -> Download:
        """Cancel the download and delete the partial file, unless it has finished."""
        return await self._ask(DownloadArguments(wait_after=self._number - 1, cancel=True), None)

    async def _ask(self, arguments: DownloadArguments, timeout: float | None) -> Download:
        return read_downloads(await self._page.run(arguments, timeout=timeout, ordered=False))[0]


class DownloadMethods(PageBase):
    """Downloads."""

    async def download(
        self,
        url: str,
        path: PathLike | None = None,
        *,
        directory: PathLike | None = None,
        max_bytes: int | None = None,
        timeout: float | None = None,
    ) -> Download:
        """Download `url` to a file, with this page's cookies, proxy and policy, without navigating.

        Give either `path`, which is overwritten, or `directory`, where the file gets the name that
        the site suggests and overwrites nothing. `max_bytes` (engine only) refuses a larger file.

        Raises `FailedError` or `SketermTimeoutError` unless the whole file arrives within
        `timeout`, 30 s by default. On the engine a failed or cancelled download leaves no partial
        file.
        """
        if (path is None) == (directory is None):
            raise InvalidArgsError("give either a path or a directory")
        place = absolute(directory or "" if path is None else path)
        arguments = replace(self._download_arguments(max_bytes), url=check_url(url))
        arguments.dir, arguments.path = (str(place), None) if path is None else (None, str(place))
        await make_folder(place if path is None else place.parent)
        download = await self._download(arguments, timeout)
        download.raise_for_status()
        return download

    async def download_all(
        self,
        urls: Iterable[str],
        directory: PathLike,
        *,
        concurrency: int = 4,
        max_bytes: int | None = None,
        timeout: float | None = None,
    ) -> list[Download]:
        """Download several URLs into `directory`, and return the results in the same order.

        A failed file gives a result that is not `ok`, and the others continue. `timeout` and
        `max_bytes` apply to each file. See `download`.
        """
        if isinstance(urls, str):
            raise InvalidArgsError("urls must be a list; use download() for one")
        if not isinstance(concurrency, int) or concurrency < 1:
            raise InvalidArgsError(f"concurrency must be at least 1, not {concurrency!r}")
        wanted, folder = [check_url(url) for url in urls], absolute(directory)
        each = replace(self._download_arguments(max_bytes), dir=str(folder))
        await make_folder(folder)
        queue = enumerate(wanted)
        results: dict[int, Download] = {}
        errors: list[SketermError] = []

        async def work() -> None:
            try:
                for index, url in queue:
                    results[index] = await self._download(replace(each, urls=[url]), timeout)
            except SketermError as error:
                errors.append(error)
                group.cancel_scope.cancel()

        async with anyio.create_task_group() as group:
            for _ in range(min(concurrency, len(wanted))):
                group.start_soon(work)
        if errors:
            raise errors[0]
        return [results[index] for index in range(len(wanted))]

    async def downloads(self) -> list[Download]:
        """Return the page's last 1,000 downloads, oldest first. A Sketerm may add other pages'."""
        return read_downloads(await self._core.run(DownloadArguments(), ordered=False))

    @contextlib.asynccontextmanager
    async def expect_download(
        self, *, timeout: float | None = None
    ) -> AsyncIterator[PendingDownload]:
        """Wait for the first download that the page starts during the block.

        Leaving the block waits up to `timeout` seconds for the whole file, and raises `FailedError`
        or `SketermTimeoutError` if it does not arrive. The `Download` is then in `.value`.
        """
        seconds = self._core.seconds(timeout)
        listing = await self._core.run(DownloadArguments(), ordered=False)
        caught: list[Download] = []
        yield PendingDownload(caught)
        after = DownloadArguments(wait_after=listing.total)
        started = read_downloads(await self._core.run(after, timeout=seconds, ordered=False))
        if not started:
            raise SketermTimeoutError(f"the page started no download in {seconds:g} s")
        download = started[0]
        download.raise_for_status()
        sha256 = download.sha256 or await digest_of(download.path)
        caught.append(replace(download, sha256=sha256))

    def _download_arguments(self, max_bytes: int | None) -> DownloadArguments:
        if not (max_bytes is None or (isinstance(max_bytes, int) and max_bytes >= 0)):
            raise InvalidArgsError(f"max_bytes must be a number of bytes, not {max_bytes!r}")
        return DownloadArguments(server_names=True, max_bytes=max_bytes)

    async def _download(self, arguments: DownloadArguments, timeout: float | None) -> Download:
        downloads = read_downloads(await self._core.run(arguments, timeout=timeout, ordered=False))
        if len(downloads) != 1:
            raise ProtocolMismatchError(f"one download was answered with {len(downloads)}")
        return downloads[0]
