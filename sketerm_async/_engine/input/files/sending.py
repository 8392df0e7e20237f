"""Files that the browser cannot read from disk: they are in memory, or it is somewhere else."""

import asyncio
import base64
import io
import time
from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO

from ...._wire.errors import InvalidArgsError, IOFailedError
from ...._wire.input.files import Files, WireFile
from ...._wire.media_types import type_of_file
from ... import cdp
from ...chromium.devtools import DevToolsError
from ...core.frames import Frame

# The page holds them in memory.
MAX_SENT_BYTES = 2**30
_CHUNK = 4 * 2**20


async def sees_files(frame: Frame, files: Sequence[str]) -> bool:
    """Whether the browser can read these very files, tried on an input that the page cannot see."""
    trial = await frame.call_for_handle("spareFileInput")
    assert trial is not None
    try:
        await frame.session.send(cdp.DOM.SetFileInputFiles(files=files, object_id=trial.object_id))
        theirs = await frame.call("describeFiles", trial)
    except DevToolsError:
        return False
    finally:
        trial.release()
    return len(theirs) == len(files) and all(map(_is_same, map(Path, files), theirs))


async def send_files(frame: Frame, files: Files) -> None:
    """Put the files' bytes into the page, for `giveFiles` or `dropFiles` to hand over."""
    try:
        if await asyncio.to_thread(sum, map(_size, files)) > MAX_SENT_BYTES:
            raise InvalidArgsError(
                f"files that the browser does not read from disk may have {MAX_SENT_BYTES:,} bytes"
            )
        await frame.call("beginFiles")
        for file in files:
            source, facts = await asyncio.to_thread(_open, file)
            with source:
                while chunk := await asyncio.to_thread(source.read, _CHUNK):
                    await frame.call("addFilePart", base64.b64encode(chunk).decode())
            await frame.call("endFile", *facts)
    except OSError as error:
        raise IOFailedError(f"cannot upload {error.filename}: {error.strerror}") from None


def _size(file: str | WireFile) -> int:
    return Path(file).stat().st_size if isinstance(file, str) else len(file.data)


def _open(file: str | WireFile) -> tuple[BinaryIO, tuple[str, str, float]]:
    """With its name, its type, and when it was changed, in milliseconds."""
    if not isinstance(file, str):
        return io.BytesIO(file.data), (file.name, file.content_type, time.time() * 1000)
    path = Path(file)
    facts = path.name, type_of_file(path, ""), path.stat().st_mtime * 1000
    return path.open("rb"), facts


def _is_same(path: Path, theirs: tuple[int, float, bool]) -> bool:
    (size, modified, is_readable), ours = theirs, path.stat()
    is_whole = path.is_dir() or (size == ours.st_size and is_readable)
    return is_whole and abs(modified - ours.st_mtime * 1000) < 2
