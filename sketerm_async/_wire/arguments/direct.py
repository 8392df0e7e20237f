"""Loads with no browser. Each takes the options of `web_open`, and opens nothing that lasts."""

from typing import Annotated, Any, ClassVar

import msgspec

from ..page.matches import Queries
from .opening import OpenOptions
from .tabs import MAX_RESOURCE_BYTES, ResourceResult, VisitResult

# The trait of a page with scripts whose reading has a `basis`.
WEIGHED = "weighed"


class Evidence(msgspec.Struct, kw_only=True, omit_defaults=True):
    """What a page's HTML tells of whether a browser would show something else.

    `doubt` is a reason to render it, whatever other pages showed. `setup` is a digest of the
    scripts and style sheets that it carries. `traits` are the things in its markup that those may
    act on.
    """

    doubt: str = ""
    setup: str = ""
    traits: tuple[str, ...] = ()
    is_scripted: bool = False
    is_styled: bool = False


class DirectVisitResult(VisitResult, kw_only=True):
    has_wanted: bool = True
    # Those of an HTML page's `links` that are marked so wherever they stand.
    nofollow: tuple[str, ...] | None = None
    evidence: Evidence | None = None
    replay: int | None = None


class DirectVisitArguments(OpenOptions[DirectVisitResult], kw_only=True):
    tool: ClassVar[str] = "web_direct_visit"
    load_ms: int = 30_000
    markdown: bool = False
    # The reader's options, by their own names.
    reader: dict[str, Any] | None = None
    documents: bool = False
    wait_for: str | None = None
    # Whether to answer with `evidence`, and with a `replay` by which a tab can show the response.
    judge: bool = False
    queries: Queries | None = None
    # Headers for the first request alone, such as If-None-Match.
    validators: dict[str, str] | None = None
    # These two are as in `web_visit`.
    cache_epoch: str | None = None
    follow_only: str | None = None


class DirectResourceArguments(OpenOptions[ResourceResult], kw_only=True):
    tool: ClassVar[str] = "web_direct_resource"
    max_bytes: Annotated[int, msgspec.Meta(ge=0, le=MAX_RESOURCE_BYTES)] = 1 << 20
