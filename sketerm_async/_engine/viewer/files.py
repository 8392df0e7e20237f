"""A file picker that a page has opened, and the person's files on their way to it."""

import asyncio
import shutil
import tempfile
from pathlib import Path

from ..._platform import filesystem
from ..._wire.arguments.person import MAX_UPLOAD_BYTES, FilePart
from ..._wire.errors import IOFailedError, RefusedError
from ..._wire.page.file_names import safe_name
from .. import cdp
from ..chromium.devtools import Session
from ..core.tab import Tab


class FileChooser:
    """Chromium reads a file when the page does, so the files last as long as the tab."""

    def __init__(
        self, number: int, tab: Tab, session: Session, event: cdp.Page.FileChooserOpened
    ) -> None:
        self.number = number
        self.takes_several = event.mode == "selectMultiple"
        self._tab, self._session = tab, session
        self._node = event.backend_node_id
        self._paths: dict[int, Path] = {}
        self._size = 0

    async def accepts(self) -> str:
        """The field's `accept` attribute."""
        words = (await self._session.send(cdp.DOM.DescribeNode(self._node))).node.attributes
        return str(dict(zip(words[::2], words[1::2], strict=True)).get("accept", ""))

    async def add(self, part: FilePart) -> None:
        self._size += len(part.data)
        if self._size > MAX_UPLOAD_BYTES:
            raise RefusedError(f"Nothing was sent: the limit is {MAX_UPLOAD_BYTES >> 20} MB.")
        try:
            if part.index not in self._paths:
                folder = Path(tempfile.mkdtemp(dir=self._tab.engine.settings.runtime_dir))
                self._tab.on_close.append(lambda: shutil.rmtree(folder, ignore_errors=True))
                self._paths[part.index] = folder / _own_name(part.name)
            await asyncio.to_thread(_append, self._paths[part.index], part.data)
        except OSError as error:
            self._size = MAX_UPLOAD_BYTES + 1
            raise IOFailedError(f"The file could not be stored: {error.strerror}.") from None

    async def deliver(self) -> None:
        if self._paths and self._size <= MAX_UPLOAD_BYTES:
            files = [str(path) for path in self._paths.values()]
            chosen = files if self.takes_several else files[:1]
            await self._session.send(cdp.DOM.SetFileInputFiles(chosen, self._node))


def _own_name(name: str) -> str:
    """The site is told this name, so it changes only if no file can have it."""
    is_fit = name not in ("", ".", "..") and "/" not in name and "\0" not in name
    is_fit = is_fit and filesystem.usable_name(name) == name
    return name if is_fit and len(name.encode()) <= 255 else safe_name(name)


def _append(path: Path, data: bytes) -> None:
    with filesystem.long_path(path).open("ab") as file:
        file.write(data)
