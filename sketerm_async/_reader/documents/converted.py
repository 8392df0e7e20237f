"""What each kind of document is turned into, on its way to the reader."""

from typing import NamedTuple


class DocumentError(Exception):
    """The file cannot be read. The message says why, to the user."""


class Converted(NamedTuple):
    html: str
    title: str = ""
    warnings: tuple[str, ...] = ()
