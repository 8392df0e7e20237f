"""Writing a file so that a reader sees the old content or the new, never a part."""

import os
import tempfile
from pathlib import Path

from .._wire.errors import IOFailedError


def write_private(path: Path, data: bytes) -> None:
    """Replace `path` with an owner-only file that holds `data`. Blocks; raises `IOFailedError`."""
    try:
        descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=".draft-")
        try:
            with os.fdopen(descriptor, "wb") as file:
                file.write(data)
                file.flush()
                os.fsync(descriptor)
            Path(draft).replace(path)
        finally:
            Path(draft).unlink(missing_ok=True)
    except OSError as error:
        raise IOFailedError(f"cannot write {path}: {error.strerror}") from error
