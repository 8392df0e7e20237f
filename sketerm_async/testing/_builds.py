"""Finding a real Sketerm to run tests on."""

import os
import shutil
from pathlib import Path

from .._wire.errors import InvalidArgsError

_VARIABLE = "SKETERM_IT_BIN"
_PROGRAMS = ("sketerm", "sketerm-mux", "sketerm-webengine")


def find_sketerm(copy_to: str | os.PathLike[str] | None = None) -> Path | None:
    """Find a `sketerm` program that has a browser, to pass as `executable=`. None if not found.

    It looks in the folder that `SKETERM_IT_BIN` names, or else on `PATH`. With `copy_to`, the build
    is first copied into that folder, so that a rebuild cannot change it during a run.

    Raises:
        InvalidArgsError: The variable is set, and its folder lacks one of the build's programs.
    """
    named, on_path = os.environ.get(_VARIABLE), shutil.which("sketerm")
    folder = Path(named) if named else Path(on_path).resolve().parent if on_path else None
    if folder is None:
        return None
    if missing := [name for name in _PROGRAMS if not shutil.which(folder / name)]:
        if named:
            raise InvalidArgsError(f"{_VARIABLE} is {named}, which lacks {', '.join(missing)}")
        return None
    for name in _PROGRAMS if copy_to else ():
        shutil.copy2(folder / name, Path(copy_to or "", name))
    return Path(copy_to or folder, "sketerm")
