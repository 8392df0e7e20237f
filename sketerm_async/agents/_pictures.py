"""Where screenshots go when the owner has given no way to show them to the model."""

import itertools
import tempfile
from pathlib import Path

import anyio

from .. import Screenshot

_KEPT = 50


class PictureFolder:
    """A private directory with the latest pictures. It goes at exit, if not before."""

    def __init__(self) -> None:
        self._folder: tempfile.TemporaryDirectory[str] | None = None
        self._numbers = itertools.count(1)

    async def save(self, picture: Screenshot) -> Path:
        self._folder = self._folder or tempfile.TemporaryDirectory(prefix="sketerm-screenshots-")
        folder, number = anyio.Path(self._folder.name), next(self._numbers)
        await (folder / f"{number - _KEPT}.png").unlink(missing_ok=True)
        await (folder / f"{number}.png").write_bytes(picture.data)
        return Path(folder, f"{number}.png")

    def remove(self) -> None:
        if self._folder:
            self._folder.cleanup()
            self._folder = None
