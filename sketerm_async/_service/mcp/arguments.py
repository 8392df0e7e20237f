"""The arguments of the tools. A class's docstring is what the model reads about its tool."""

from typing import Annotated

from ..fields import Arguments, BatchRequest, FetchRequest, ScreenshotRequest, about
from ..markdown import MarkdownBatchRequest, MarkdownRequest
from .document import BUCKETS

PageId = Annotated[str, about("A page's id, from fetch, batch or pages.")]
OneOrAll = Annotated[str | None, about("A page's id; all held pages if null.")]
Offset = Annotated[int, about("The character to start at.")]
MaxChars = Annotated[int | None, about("1 to 20000; 6000 if null.")]


class Fetch(FetchRequest, kw_only=True):
    """Load a web page in a real browser and hold it. Gives its id and an overview, not its text:
    go on with query, page_text, find or read."""

    screenshot: Annotated[bool, about("Add a PNG of the viewport.")] = False


class Batch(BatchRequest, kw_only=True):
    """Load several web pages at once and hold them. Gives each one's id, or why it failed."""


class Markdown(MarkdownRequest, kw_only=True):
    """Read a web page, PDF, DOCX, XLSX or CSV file: its main content as Markdown, a piece at a
    time."""

    offset: Offset = 0
    max_chars: MaxChars = None


class MarkdownBatch(MarkdownBatchRequest, kw_only=True):
    """Read several web pages or documents at once. Gives the start of each as Markdown: go on with
    markdown and an offset."""

    max_chars: Annotated[int, about("For each page, 1 to 20000.")] = 2000


class Screenshot(ScreenshotRequest, kw_only=True):
    """Load a web page and give a picture of it. Holds nothing."""


class Pages(Arguments, kw_only=True):
    """List the pages that are held, last used first."""


class Overview(Arguments, kw_only=True):
    """Count a held page's scripts, styles, iframes, comments, forms, meta tags, JSON-LD, links
    and images."""

    id: PageId


class Query(Arguments, kw_only=True):
    """Give the passages of held pages that best answer some questions. Ranks by shared words, so
    use the words that the page would use."""

    queries: Annotated[list[str], about("1 to 8 questions or sets of keywords.")]
    id: OneOrAll = None
    per_query: Annotated[int, about("Passages for each question, 1 to 5.")] = 3


class Find(Arguments, kw_only=True):
    """Find an exact string or a regular expression in the text and the markup of held pages."""

    query: str
    id: OneOrAll = None
    bucket: Annotated[str | None, about("Search only here.", ("text", *BUCKETS, None))] = None
    field: Annotated[str | None, about("Search only this field of records, such as url.")] = None
    regex: Annotated[bool, about('Lookaround and backreferences need bucket="text".')] = False
    case_sensitive: bool = False
    limit: Annotated[int, about("Rows for each table.")] = 20


class Read(Arguments, kw_only=True):
    """Read one record of a held page, such as a script's source or a JSON-LD block."""

    id: PageId
    bucket: Annotated[str, about("The kind of record.", BUCKETS)]
    index: Annotated[int, about("The record's number from 0: the # column of find.")]
    offset: Offset = 0
    max_chars: MaxChars = None


class PageText(Arguments, kw_only=True):
    """Read a held page's visible text, a piece at a time. Takes the offsets of query and find."""

    id: PageId
    offset: Offset = 0
    max_chars: MaxChars = None
