"""The one folder that a model may upload from, and that its downloads go to."""

import itertools
import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from .._browser.base.saving import PathLike, absolute
from .._platform import filesystem
from .._wire.errors import InvalidArgsError, IOFailedError
from ._answers import Mistake

MAX_FILES = 32
_LISTED = 100


class FileFolder:
    """Its methods block, so call them in a thread."""

    def __init__(self, path: PathLike) -> None:
        self.path = absolute(path).resolve()
        try:
            filesystem.make_private_folder(self.path)
        except OSError as error:
            raise InvalidArgsError(
                f"files_dir {self.path} cannot be used as a folder: {error.strerror}"
            ) from None

    def find(self, names: Sequence[str]) -> list[Path]:
        """The files of these names. What lies outside, even behind a link, is not found."""
        if not 0 < len(names) <= MAX_FILES:
            raise Mistake(f"Name 1 to {MAX_FILES} of these files.", self.listing())
        paths = [path for name in names if (path := self._file(name))]
        if len(paths) < len(names):
            advice = "The folder has no file of that name, and nothing was done. It has these."
            raise Mistake(advice, self.listing())
        return paths

    def listing(self) -> str:
        paths = (
            Path(folder, name).relative_to(self.path)
            for folder, _, names in os.walk(self.path)
            for name in names
        )
        names = list(itertools.islice(filter(self._file, map(str, paths)), _LISTED + 1))
        return "\n".join(sorted(names[:_LISTED]) + ["..."] * (len(names) > _LISTED)) or "(none)"

    def keep(self, download: Path) -> str:
        """The name of a download in the folder. One from elsewhere is copied, replacing nothing."""
        if download == filesystem.long_path(self.path / download.name):
            return download.name
        for number in itertools.count(1):
            name = f"{download.stem} ({number}){download.suffix}" if number > 1 else download.name
            try:
                os.close(filesystem.create_private(copy := filesystem.long_path(self.path / name)))
                shutil.copyfile(download, copy)
            except FileExistsError:
                continue
            except OSError as error:
                raise IOFailedError(f"cannot keep {download.name}: {error.strerror}") from error
            break
        return name

    def _file(self, name: str) -> Path | None:
        try:
            if not filesystem.is_plain_path(name):
                return None
            path = (self.path / name).resolve()
            if path.is_relative_to(self.path) and (path := filesystem.long_path(path)).is_file():
                return path
            return None
        except (OSError, RuntimeError, TypeError, ValueError):
            return None
