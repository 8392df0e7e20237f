"""Recording and replaying a page's or a context's traffic for the length of a block."""

import contextlib
import re
from collections.abc import AsyncIterator

import anyio

from ..._rpc.owner import outlast_cancellation
from ..._wire.arguments.hooks import (
    HarBodies,
    HarRecordArguments,
    HarReplayArguments,
    HarSaveArguments,
    UrlFilter,
)
from ..._wire.errors import ClosedError, InvalidArgsError, SketermError
from ..base.core import CLOSE_GRACE
from ..base.options import check_choice, check_path
from ..base.saving import PathLike, absolute
from ..base.url_patterns import url_filter
from .hook import Hook, HookOwner


class HarMethods(HookOwner):
    """HAR files."""

    @contextlib.asynccontextmanager
    async def record_har(
        self,
        path: PathLike,
        *,
        urls: str | re.Pattern[str] | None = None,
        bodies: HarBodies | None = None,
        credentials: bool = False,
    ) -> AsyncIterator[None]:
        """Record the requests that finish during the block to a HAR file. Engine only.

        The file is written even if the block raises, and replaces any that exists. Raises
        `IOFailedError` if it cannot be written.

        Args:
            path: The file to write, in an existing folder. A name that ends in `.zip` makes a zip.
            urls: Record only URLs that match this glob or compiled pattern.
            bodies: `"embed"` puts response bodies in the file, `"attach"` in files beside it, and
                `"omit"` leaves them out. The default is `"embed"`, or `"attach"` for a zip.
            credentials: Keep cookies, tokens and passwords, which are removed by default.
        """
        if bodies is not None:
            check_choice("bodies", bodies, ("embed", "attach", "omit"))
        arguments = HarRecordArguments(
            path=_place(path), urls=self._filter(urls), bodies=bodies, credentials=bool(credentials)
        )
        hook, saved, errors = Hook(self._scope), anyio.Event(), list[SketermError]()

        async def save() -> None:
            try:
                await hook.browser.call(HarSaveArguments(token=hook.token))
            except SketermError as error:
                errors.append(error)
            finally:
                saved.set()

        async with hook.opened(arguments):
            try:
                yield
            finally:
                if hook.browser.spawn(save):
                    await outlast_cancellation(saved, 3 * CLOSE_GRACE)
                else:
                    saved.set()
            await saved.wait()
        # A browser that closes writes the file itself.
        if errors and not isinstance(errors[0], ClosedError):
            raise errors[0]

    @contextlib.asynccontextmanager
    async def replay_har(
        self,
        path: PathLike,
        *,
        urls: str | re.Pattern[str] | None = None,
        fallback: bool = False,
        update: bool = False,
    ) -> AsyncIterator[None]:
        """Answer requests from a HAR file during the block, like `route_from_har`. Engine only.

        It counts as an `intercept` block: where several match a request, the newest is asked first.

        Args:
            path: A HAR file or a zip of one, from this library, Playwright or DevTools.
            urls: Answer only URLs that match this glob or compiled pattern.
            fallback: Pass a request that the file lacks to older blocks or the network. By default
                it fails.
            update: Use the network, and record the file again as `record_har` does.
        """
        arguments = HarReplayArguments(
            path=_place(path), urls=self._filter(urls), fallback=bool(fallback)
        )
        async with (
            self.record_har(path, urls=urls) if update else Hook(self._scope).opened(arguments)
        ):
            yield

    def _filter(self, urls: str | re.Pattern[str] | None) -> UrlFilter | None:
        if urls is None:
            return None
        if not isinstance(urls, str | re.Pattern):
            raise InvalidArgsError("urls must be a glob or a compiled pattern")
        return url_filter(urls, self._scope.base_url)


def _place(path: PathLike) -> str:
    check_path("path", path)
    return str(absolute(path))
