"""Uploads in a browser that we attached to, which may not see our files."""

import asyncio
import base64
import mimetypes
from collections.abc import Sequence
from pathlib import Path

from ..._wire.errors import InvalidArgsError, IOFailedError
from .. import cdp
from ..chromium.devtools import DevToolsError
from ..core.frames import Frame, Handle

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


async def send_files(frame: Frame, element: Handle, files: Sequence[str]) -> None:
    """Fill a file input with the files' bytes."""
    paths = [Path(name) for name in files]
    try:
        if sum(path.stat().st_size for path in paths) > MAX_SENT_BYTES:
            raise InvalidArgsError(
                f"a browser that cannot see our disk takes {MAX_SENT_BYTES:,} bytes at most"
            )
        await frame.call("beginFiles")
        for path in paths:
            with path.open("rb") as file:
                while chunk := await asyncio.to_thread(file.read, _CHUNK):
                    await frame.call("addFilePart", base64.b64encode(chunk).decode())
            kind = mimetypes.guess_type(path.name)[0] or ""
            await frame.call("endFile", path.name, kind, path.stat().st_mtime * 1000)
    except OSError as error:
        raise IOFailedError(f"cannot upload {error.filename}: {error.strerror}") from None
    await frame.call("giveFiles", element)


def _is_same(path: Path, theirs: tuple[int, float, bool]) -> bool:
    (size, modified, is_readable), ours = theirs, path.stat()
    is_whole = path.is_dir() or (size == ours.st_size and is_readable)
    return is_whole and abs(modified - ours.st_mtime * 1000) < 2
