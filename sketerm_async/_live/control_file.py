"""The control file: where a session listens and the token it asks for, for its owner's eyes."""

import contextlib
import os
import stat
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from .._platform import filesystem, sockets
from .errors import LiveSessionError

_OWNER_ONLY = 0o600
_MAKE_FOLDER = "mkdir -m 700" if filesystem.HAS_MODES else "mkdir"
_MAX_ADDRESS_BYTES = 100
_MAX_FILE_BYTES = 1 << 16


class Transport(Struct, frozen=True, forbid_unknown_fields=True):
    kind: Literal["unix", "pipe"]
    address: Annotated[str, Meta(min_length=1, pattern=r"^[^\x00]*$")]


class Descriptor(Struct, frozen=True, forbid_unknown_fields=True):
    version: Literal[1]
    pid: Annotated[int, Meta(gt=0)]
    created_at: str
    transport: Transport
    token: Annotated[str, Meta(min_length=40)]

    def __post_init__(self) -> None:
        datetime.fromisoformat(self.created_at)

    def __repr__(self) -> str:
        return f"Descriptor(pid={self.pid}, transport={self.transport!r})"


def timestamp(moment: datetime) -> str:
    """`moment` as the protocol writes time: UTC, to the millisecond."""
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def absolute(path: str | os.PathLike[str]) -> Path:
    # Not `Path.resolve`: a symlink has to stay visible to be refused.
    return Path(os.path.abspath(path))  # noqa: PTH100


def _check_directory(directory: Path) -> None:
    try:
        found = filesystem.long_path(directory).lstat()
    except OSError as error:
        raise LiveSessionError(
            "parent_missing", f"{directory}: {error.strerror}. Make it with `{_MAKE_FOLDER}`."
        ) from None
    if not stat.S_ISDIR(found.st_mode):
        raise LiveSessionError("parent_invalid", f"{directory} is a file or a symlink.")
    if not filesystem.is_ours(found):
        raise LiveSessionError("parent_owner", f"{directory} belongs to another user.")
    if filesystem.HAS_MODES and found.st_mode & 0o077:
        raise LiveSessionError(
            "parent_mode",
            f"Other users have access to {directory}. Use a directory of mode 700, "
            "as `mktemp -d` makes.",
        )


def _missing(path: Path, error: OSError) -> LiveSessionError:
    message = f"{path}: {error.strerror}. The session has ended, or is not ready yet."
    return LiveSessionError("descriptor_missing", message)


def read(path: Path) -> Descriptor:
    """The descriptor at `path`, if only this user could have written or read it."""
    _check_directory(path.parent)
    invalid = LiveSessionError("descriptor_invalid", f"{path} is not a version 1 control file.")
    try:
        found = filesystem.long_path(path).stat()
    except OSError as error:
        raise _missing(path, error) from None
    if not stat.S_ISREG(found.st_mode) or found.st_size > _MAX_FILE_BYTES:
        raise invalid
    if not filesystem.is_ours(found):
        raise LiveSessionError("descriptor_owner", f"{path} belongs to another user.")
    if filesystem.HAS_MODES and stat.S_IMODE(found.st_mode) != _OWNER_ONLY:
        raise LiveSessionError("descriptor_mode", f"{path} must have mode 600.")
    try:
        descriptor = msgspec.json.decode(filesystem.long_path(path).read_bytes(), type=Descriptor)
    except OSError as error:
        # The session can end, and delete it, between the two looks.
        raise _missing(path, error) from None
    except (msgspec.DecodeError, UnicodeDecodeError):
        raise invalid from None
    if descriptor.transport.kind != sockets.TRANSPORT:
        raise LiveSessionError("transport_failed", f"{path} is for a session on another system.")
    return descriptor


def stale_message(path: Path, descriptor: Descriptor) -> str:
    transport = descriptor.transport
    others = f" and {transport.address}" if transport.kind == "unix" else ""
    return f"{path} is stale: process {descriptor.pid} no longer listens. Delete it{others}."


def _exists(path: Path) -> LiveSessionError:
    # The socket tells, and not the pid: a pid can have gone to another process.
    message = f"{path} already exists."
    with contextlib.suppress(LiveSessionError, OSError):
        descriptor = read(path)
        if sockets.is_listening(descriptor.transport.address):
            message = f"{path} belongs to a running session, process {descriptor.pid}."
        else:
            message = stale_message(path, descriptor)
    return LiveSessionError("descriptor_exists", message)


def plan(path: Path) -> Descriptor:
    """A descriptor with a new address and token, if `path` is fit to publish it at."""
    import secrets

    _check_directory(path.parent)
    if os.path.lexists(filesystem.long_path(path)):
        raise _exists(path)
    address = sockets.session_address(path)
    if (excess := len(os.fsencode(address)) - _MAX_ADDRESS_BYTES) > 0:
        raise LiveSessionError(
            "socket_path_too_long", f"{path} is {excess} bytes too long for a socket beside it."
        )
    return Descriptor(
        version=1,
        pid=os.getpid(),
        created_at=timestamp(datetime.now(UTC)),
        transport=Transport(sockets.TRANSPORT, address),
        token=secrets.token_urlsafe(32),
    )


def publish(path: Path, descriptor: Descriptor) -> None:
    """Make `path` appear whole. A file that is already there is never replaced."""
    try:
        write_private(path, msgspec.json.encode(descriptor) + b"\n")
    except FileExistsError:
        raise _exists(path) from None


def withdraw(path: Path, descriptor: Descriptor) -> None:
    """Delete `path`, unless another session has published there since."""
    with contextlib.suppress(OSError):
        if descriptor.token.encode() in filesystem.long_path(path).read_bytes():
            filesystem.remove(path)


def write_private(path: Path, data: bytes, *, replace: bool = False) -> None:
    """Make `path` appear whole, and for its owner alone."""
    from .._rpc.files import private_draft

    with private_draft(path, filesystem.replace if replace else filesystem.rename_new) as file:
        file.write(data)
