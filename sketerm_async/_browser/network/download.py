"""One downloaded file."""

from pathlib import Path

import anyio.to_thread
import msgspec

from ..._rpc.files import copy_private
from ..._wire.arguments.network import DownloadResult, DownloadState
from ..._wire.errors import FailedError, IOFailedError, SketermTimeoutError
from ..._wire.page.navigation import without_credentials
from ..._wire.public import public
from ..base.saving import PathLike, SavedFile, absolute, make_folder


@public
class Download(msgspec.Struct, frozen=True, kw_only=True):
    """The state of a download when it was reported. The file is at `path` only if it is `ok`."""

    url: str
    """The file's URL, after redirects."""
    path: Path
    state: DownloadState
    size: int = 0
    """The size in bytes."""
    sha256: str = ""
    """The file's SHA-256, in hex."""
    reason: str = ""
    """Why the download failed, if it did."""
    status: int | None = None
    """The HTTP status, if known."""
    temporary: bool = False
    """Whether the file is deleted when the browser closes. Use `save` to keep it."""

    @property
    def name(self) -> str:
        """The file's name. It never includes a folder, whatever the site suggested."""
        return self.path.name

    @property
    def ok(self) -> bool:
        """Whether the whole file has arrived."""
        return self.state == "done"

    def raise_for_status(self) -> None:
        """Raise `FailedError` if it failed, and `SketermTimeoutError` if it has not finished."""
        if not self.ok:
            error = FailedError if self.state == "failed" else SketermTimeoutError
            raise error(
                f"{without_credentials(self.url)[:200]} was not downloaded: "
                f"{self.reason or self.state.replace('_', ' ')}",
                details={"state": self.state, "status": self.status},
            )

    async def save(self, path: PathLike) -> SavedFile:
        """Copy the file to `path`, like `save_as`, replacing any file there. Raises unless `ok`."""
        self.raise_for_status()
        place = absolute(path)
        await make_folder(place.parent)
        await anyio.to_thread.run_sync(copy_private, self.path, place)
        return SavedFile(place, self.size, self.sha256 or await digest_of(place))


def read_downloads(result: DownloadResult) -> list[Download]:
    return [
        Download(
            url=item.url,
            path=Path(item.path),
            state=item.state,
            size=item.bytes,
            sha256=item.sha256,
            reason=item.reason,
            status=item.status,
            temporary=item.outlives_instance is False,
        )
        for item in result.downloads
    ]


async def digest_of(path: Path) -> str:
    import hashlib

    def digest() -> str:
        try:
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
        except OSError as error:
            raise IOFailedError(f"cannot read {path}: {error.strerror}") from error

    return await anyio.to_thread.run_sync(digest)
