"""What the engine and a worker send each other: MessagePack, each message after its length.

A worker first sends None once it is ready, or a `Failure` if it cannot start. It then answers each
`Job` with a `Reading` or a `Failure`.
"""

import struct
from typing import Any

from msgspec import Struct

from .._wire.errors import SketermError, error_from_wire
from .article import Article

LENGTH = struct.Struct("<Q")


class Options(Struct, frozen=True, kw_only=True):
    whole_page: bool = False
    selector: str | None = None
    exclude: str | None = None
    links: bool = True
    images: bool = True


class RenderedDocument(Struct, frozen=True):
    """What `read.js` took from a frame, as JSON, and the same for each frame that it numbers."""

    json: str
    frames: "tuple[RenderedDocument | None, ...]" = ()


class RenderedJob(Struct, frozen=True, tag=True):
    """A page in the browser, which has already applied `selector` and `exclude`."""

    document: RenderedDocument
    options: Options = Options()


class StoredJob(Struct, frozen=True, tag=True):
    """HTML as it came. `stylesheets` has the text of those that it links to, by absolute URL."""

    source: str
    url: str = ""
    options: Options = Options()
    stylesheets: dict[str, str] = {}


Job = RenderedJob | StoredJob


class Entity(Struct, frozen=True):
    ref: str
    kind: str
    text: str
    url: str


class Reading(Struct, frozen=True, tag=True):
    article: Article
    # Of a stored page: every link, shown or not, in the content or not.
    page_links: tuple[str, ...] = ()
    # Of a rendered page whose elements have refs.
    entities: tuple[Entity, ...] = ()


class Failure(Struct, frozen=True, tag=True):
    """An error, as `error_to_wire` writes it."""

    code: str
    message: str
    retryable: bool | None = None
    details: dict[str, Any] = {}

    def error(self) -> SketermError:
        return error_from_wire(self.code, self.message, self.retryable, self.details)
