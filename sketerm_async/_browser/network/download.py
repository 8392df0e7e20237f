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
    """A download, as it stood when it was reported. `path` holds the file only if it is `ok`.

    `url` is where it came from, after redirects. `size` is in bytes and `sha256` in hex. `reason`
    says why it failed, and `status` is the HTTP status if that is known. A `temporary` file goes
    when the browser closes: keep it with `save`.
    """

    url: str
    path: Path
    state: DownloadState
    size: int = 0
    sha256: str = ""
    reason: str = ""
    status: int | None = None
    temporary: bool = False

    @property
    def name(self) -> str:
        """The file's name, which has no folder in it whatever the site proposed."""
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
        """Copy the file to `path`, replacing any file there."""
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
