"""A file that is in memory, and not on disk."""

from collections.abc import Sequence

from msgspec import Struct

from ..errors import InvalidArgsError
from ..media_types import type_of_file
from ..public import public
from .events import check_text


@public
class FilePayload(Struct, frozen=True):
    """A file to upload from memory. Without a `mime_type`, the name's suffix decides the type."""

    name: str
    data: bytes
    mime_type: str | None = None

    def __post_init__(self) -> None:
        check_text(self.name)
        check_text(self.mime_type or "")
        if not self.name or not isinstance(self.data, bytes):
            raise InvalidArgsError("a file in memory needs a name, and its data as bytes")

    @property
    def content_type(self) -> str:
        """The MIME type that the file is sent with."""
        return self.mime_type or type_of_file(self.name)

    def __repr__(self) -> str:
        return f"<FilePayload {self.name!r}, {len(self.data):,} bytes>"


class WireFile(Struct, frozen=True):
    """A `FilePayload` as it travels."""

    name: str
    content_type: str
    data: bytes

    def __repr__(self) -> str:
        return f"<WireFile {self.name!r}>"


# A string is an absolute path.
Files = Sequence[str | WireFile]
