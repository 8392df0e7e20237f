"""Tracing a page, a context or a whole browser."""

import abc
import contextlib
from collections.abc import AsyncIterator, Iterable

from ..._wire.errors import InvalidArgsError, IOFailedError
from ..._wire.network.blocking import string_tuple
from ..base.saving import PathLike, absolute, make_folder
from ..hooks.hook import Scope

DEFAULT_BYTES = 20_000_000
_SMALLEST = 50_000


class TraceMethods(abc.ABC):
    """Tracing."""

    @property
    @abc.abstractmethod
    def _scope(self) -> Scope: ...

    @contextlib.asynccontextmanager
    async def trace(
        self,
        path: PathLike,
        *,
        title: str | None = None,
        secrets: Iterable[str] = (),
        only_on_failure: bool = False,
        max_bytes: int = DEFAULT_BYTES,
    ) -> AsyncIterator[None]:
        """Record a trace of the block to one HTML file, even if the block raises. Engine only.

        It shows each call with its line of your code, and each action with screenshots and
        snapshots from before and after. It includes popups, the console and the requests.

        Args:
            secrets: More strings to mask. Passwords, secret fields and tokens in headers and URLs
                are always masked. A screenshot that shows a secret is left out.
            only_on_failure: Write nothing unless the block raises.
            max_bytes: The file's maximum size, 20 MB by default. The oldest screenshots are dropped
                first, and the file says so.
        """
        if not (type(max_bytes) is int and max_bytes >= _SMALLEST):
            raise InvalidArgsError(f"max_bytes must be {_SMALLEST:,} or more, not {max_bytes!r}")
        known = string_tuple("secrets", secrets)
        await make_folder(absolute(path).parent)
        # Slow to import, and few programs trace.
        from .trace_file import TraceFile

        file = TraceFile(self._scope, absolute(path), title, known, max_bytes)
        try:
            async with file.recording(only_on_failure=only_on_failure):
                yield
        except BaseException as error:
            try:
                file.write(error)
            except IOFailedError as fault:
                error.add_note(f"The trace was not written: {fault}")
            raise
        if not only_on_failure:
            file.write(None)
