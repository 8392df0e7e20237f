"""The files that a caller uploads, and the pickers that a page opens for them."""

from __future__ import annotations

import contextlib
import os
from collections.abc import AsyncIterator, Iterable
from pathlib import Path

import anyio

import sketerm_async

from ..._rpc.owner import outlast_cancellation
from ..._wire.arguments.input import ChooserArguments, ChooserResult
from ..._wire.errors import InvalidArgsError, SketermTimeoutError
from ..._wire.input.files import FilePayload, WireFile
from ..._wire.public import public
from ..base.core import CLOSE_GRACE, PageCore
from ..base.faces import PageBase
from ..base.pending import Pending
from ..base.saving import PathLike
from .checks import several

Uploads = PathLike | FilePayload | Iterable[PathLike | FilePayload]
"""The files to upload: a path or a `FilePayload`, or several of them."""

# They travel in one message.
MAX_PAYLOAD_BYTES = 100 * 2**20


def wire_files(files: Uploads) -> tuple[str | WireFile, ...]:
    listed = several(files)
    if sum(len(each.data) for each in listed if isinstance(each, FilePayload)) > MAX_PAYLOAD_BYTES:
        raise InvalidArgsError(
            f"files in memory may have {MAX_PAYLOAD_BYTES:,} bytes in all; give paths for more"
        )
    return tuple(map(_wire_file, listed))


def _wire_file(file: object) -> str | WireFile:
    if isinstance(file, FilePayload):
        return WireFile(file.name, file.content_type, file.data)
    if not isinstance(file, str | os.PathLike) or "\0" in str(file):
        raise InvalidArgsError("upload takes a path or a FilePayload, or a list of them")
    path = Path(file).expanduser().absolute()
    if ".." in path.parts:
        # Chromium takes such a path, and then cannot read the file. A link keeps its own name.
        path = path.resolve() if path.name == ".." else path.parent.resolve() / path.name
    return str(path)


@public
class FileChooser:
    """A file chooser that a page has opened, from `Page.expect_file_chooser`."""

    def __init__(self, core: PageCore, facts: ChooserResult) -> None:
        self._core, self._facts = core, facts

    def __repr__(self) -> str:
        return f"<FileChooser {self._facts.number}>"

    @property
    def page(self) -> sketerm_async.Page:
        """The page that opened the file chooser."""
        return self._core.face

    @property
    def element(self) -> sketerm_async.Locator:
        """A locator of the file input. It is stale if the page never attached that input."""
        return self.page.locator(self._facts.id)

    @property
    def is_multiple(self) -> bool:
        """Whether the file chooser accepts several files, or a folder."""
        return self._facts.multiple

    async def upload(self, files: Uploads, *, timeout: float | None = None) -> None:
        """Choose the files, like Playwright's `set_files`. See `Locator.upload`."""
        giving = ChooserArguments(action="give", number=self._facts.number, files=wire_files(files))
        await self._core.call(giving, timeout=timeout, ordered=False)


class FileChooserMethods(PageBase):
    """File pickers."""

    @contextlib.asynccontextmanager
    async def expect_file_chooser(
        self, *, timeout: float | None = None
    ) -> AsyncIterator[Pending[FileChooser]]:
        """Wait for the first file chooser that opens after the block starts. Engine only.

        Use it when a key, a menu or a script opens the chooser; if one click does, `Locator.upload`
        is enough. Leaving the block waits up to `timeout` seconds, and raises `SketermTimeoutError`
        if none opens. The `FileChooser` is then in `.value`.
        """
        core, token = self._core, os.urandom(8).hex()
        seconds, caught = core.seconds(timeout), list[FileChooser]()
        core.backend.require("engine", "catching a file picker")
        try:
            armed = await core.run(ChooserArguments(action="arm", token=token), ordered=False)
            yield Pending(caught)
            waiting = ChooserArguments(action="wait", number=armed.number)
            try:
                caught.append(
                    FileChooser(core, await core.run(waiting, timeout=seconds, ordered=False))
                )
            except SketermTimeoutError:
                raise SketermTimeoutError(
                    f"the page opened no file picker in {seconds:g} s"
                ) from None
        finally:
            if not core.is_closed:
                core.spawn(_disarm, core, token, disarmed := anyio.Event())
                await outlast_cancellation(disarmed, CLOSE_GRACE)


async def _disarm(page: PageCore, token: str, done: anyio.Event) -> None:
    try:
        await page.call(ChooserArguments(action="disarm", token=token), ordered=False)
    finally:
        done.set()
