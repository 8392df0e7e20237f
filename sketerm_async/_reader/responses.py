"""The worker's jobs on a response's body: a page that no browser showed, and its records."""

from typing import Any

from msgspec.structs import replace

from .._wire.errors import NotFoundError
from . import matches
from .article import Article
from .jobs import FetchedJob, MatchesJob, Reading, RenderedJob, StoredJob, Survey
from .reading import read_stored
from .reading import run as read_page
from .survey.markup import survey
from .tree.conditions import Screen
from .tree.stored import StoredPage


class _AskedSheets(dict[str, str]):
    """Notes each style sheet that the page asks for."""

    def __init__(self, known: dict[str, str]) -> None:
        super().__init__(known)
        self.asked: list[str] = []

    def get(self, url: str, default: Any = None, /) -> Any:
        self.asked.append(url)
        return super().get(url, default)


def _nothing(url: str) -> Article:
    return Article(url=url, title="", markdown="", text="")


def run(job: RenderedJob | StoredJob | FetchedJob | MatchesJob) -> Reading:
    if isinstance(job, MatchesJob):
        return Reading(_nothing(""), matches=matches.of_rendered(job.json, job.queries))
    if isinstance(job, FetchedJob):
        return _read_fetched(job)
    return read_page(job)


def _read_fetched(job: FetchedJob) -> Reading:
    sheets = _AskedSheets(job.stylesheets)
    page = _parsed(job, sheets)
    if job.may_ask and (missing := tuple(url for url in sheets.asked if url not in sheets)):
        return Reading(_nothing(job.url), survey=Survey(missing_sheets=missing))
    reading = _read(page, job)
    found, links = survey(job, page, reading, sheets.asked), page.links()
    found.nofollow = tuple(url for url, is_endorsed in links.items() if not is_endorsed)
    texts = matches.of_stored(page, job.queries) if job.queries else None
    if job.traits and page.looks.has_guessed and not found.doubt:
        other = _parsed(job, sheets)
        other.looks.is_contrary = True
        differs = _read(other, job).article.markdown != reading.article.markdown
        if differs or (job.queries and matches.of_stored(other, job.queries) != texts):
            found.doubt = "its text depends on CSS that only a browser can work out"
    return replace(reading, page_links=tuple(links), survey=found, matches=texts)


def _parsed(job: FetchedJob, sheets: dict[str, str]) -> StoredPage:
    return StoredPage(
        job.source, job.url, sheets, encoding=job.encoding, screen=Screen(*job.screen)
    )


def _read(page: StoredPage, job: FetchedJob) -> Reading:
    try:
        return read_stored(page, job.options)
    except NotFoundError:
        if not job.options.or_empty:
            raise
        return Reading(_nothing(job.url))
