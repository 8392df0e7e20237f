"""What the engine and a worker send each other: MessagePack, each message after its length.

A worker first sends None once it is ready, or a `Failure` if it cannot start. It then answers each
`Job` with a `Reading` or a `Failure`.
"""

import os
import struct
from typing import Any

from msgspec import Struct, msgpack

from .._platform import processes
from .._wire.errors import SketermError, error_from_wire
from .._wire.page.matches import Matches, Queries
from .article import Article

LENGTH = struct.Struct("<Q")
WORKER_COMMAND = (processes.PYTHON, "-P", "-W", "ignore", "-m", "sketerm_async._reader.worker")
# A site's menus are never its content, and often half of a page's elements.
MENU_HOLDERS = ("main", "article", "section", "li", "td")
MENU_CONTENT = "h1, main, article, pre, [role=main], [role=tab], [data-toggle=tab]"
_MENUS = (
    ":is(nav, [role=navigation], :is(header, footer, [role=banner], [role=contentinfo]):has(ul))"
    f":not(:is({', '.join(MENU_HOLDERS)}, [role=main]) *):not(:has({MENU_CONTENT}))"
)


class Options(Struct, frozen=True, kw_only=True):
    whole_page: bool = False
    selector: str | None = None
    exclude: str | None = None
    links: bool = True
    images: bool = True
    # Whether a `selector` that matches nothing gives an empty article, and no error.
    or_empty: bool = False

    @property
    def menus(self) -> str | None:
        """What need not be looked at, unless the page shows nothing else."""
        return None if self.whole_page or self.selector else _MENUS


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


class FetchedJob(Struct, frozen=True, tag=True, kw_only=True):
    """A page that was loaded with no browser. Its reading has a `survey`.

    With `may_ask`, a style sheet that is not in `stylesheets` ends the job, to be fetched first.
    """

    source: str
    url: str
    options: Options
    stylesheets: dict[str, str]
    may_ask: bool
    # The response's `Refresh` header.
    refresh: str = ""
    # The kind and the value of `wait_for`.
    wanted: tuple[str, str] | None
    # Whether to find out what speaks for a browser.
    traits: bool
    queries: Queries | None = None
    # The page's own, in which the queries of its links are written.
    encoding: str = "utf-8"
    # The window's width and height, and whether it is dark.
    screen: tuple[int, int, bool] = (1280, 800, False)


class DocumentJob(Struct, frozen=True, tag=True):
    """A file of a kind in `documents/kinds.py`. Its reading's `survey` has only warnings."""

    kind: str
    body: bytes
    charset: str | None
    url: str
    options: Options = Options()


class MatchesJob(Struct, frozen=True, tag=True):
    """What `matches.js` took from a page, as JSON. Its reading has only `matches`."""

    json: str
    queries: Queries


Job = RenderedJob | StoredJob | FetchedJob | DocumentJob | MatchesJob


class Survey(Struct, kw_only=True, omit_defaults=True):
    """What else there is to know of a response. See `survey/markup.py`."""

    warnings: tuple[str, ...] = ()
    missing_sheets: tuple[str, ...] = ()
    sheets: tuple[str, ...] = ()
    nofollow: tuple[str, ...] = ()
    refresh: str = ""
    has_wanted: bool = True
    is_scripted: bool = False
    is_styled: bool = False
    doubt: str = ""
    setup: str = ""
    traits: tuple[str, ...] = ()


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
    survey: Survey | None = None
    matches: Matches | None = None
    # See `Layout.basis`.
    basis: int | None = None


class Failure(Struct, frozen=True, tag=True):
    """An error, as `error_to_wire` writes it."""

    code: str
    message: str
    retryable: bool | None = None
    details: dict[str, Any] = {}

    def error(self) -> SketermError:
        return error_from_wire(self.code, self.message, self.retryable, self.details)


_ANSWERS = msgpack.Decoder(Reading | Failure | None)


def decode_answer(data: bytes) -> Reading | Failure | None:
    answer: Reading | Failure | None = _ANSWERS.decode(data)
    return answer


def worker_environment() -> dict[str, str]:
    # NumPy would start a thread for each core, and the reader gives them nothing to do.
    return {**os.environ, **processes.PYTHON_VARIABLES, "OPENBLAS_NUM_THREADS": "1"}
