"""The worker's jobs on a response's body: a page that no browser showed, and a document."""

from html import escape
from typing import Any

import msgspec

from .._wire.errors import FailedError, NotFoundError
from .._wire.page.settling import EMPTY
from . import matches
from .article import Article
from .documents.conversion import convert
from .documents.converted import DocumentError
from .documents.kinds import Kind
from .documents.survey import survey
from .jobs import DocumentJob, FetchedJob, Job, MatchesJob, Reading, Survey
from .reading import read_stored
from .reading import run as read_page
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


def run(job: Job) -> Reading:
    if isinstance(job, MatchesJob):
        return Reading(_nothing(""), matches=matches.of_rendered(job.json, job.queries))
    if isinstance(job, FetchedJob):
        return _read_fetched(job)
    return _read_document(job) if isinstance(job, DocumentJob) else read_page(job)


def _read_fetched(job: FetchedJob) -> Reading:
    sheets = _AskedSheets(job.stylesheets)
    page = StoredPage(job.source, job.url, sheets)
    if job.may_ask and (missing := tuple(url for url in sheets.asked if url not in sheets)):
        return Reading(_nothing(job.url), survey=Survey(missing_sheets=missing))
    try:
        article = read_stored(page, job.options)
    except NotFoundError:
        if not job.options.or_empty:
            raise
        article = _nothing(job.url)
    found = survey(job, page._tree, article, page._urls.base, sheets.asked)
    links = tuple(page.links())
    texts = matches.of_stored(page, job.queries) if job.queries else None
    return Reading(article, page_links=links, survey=found, matches=texts)


def _read_document(job: DocumentJob) -> Reading:
    try:
        converted = convert(Kind(job.kind), job.body, job.charset)
    except DocumentError as error:
        raise FailedError(str(error)) from None
    source = f"<!doctype html><title>{escape(converted.title)}</title><body>{converted.html}"
    page = StoredPage(source, job.url)
    selector = None if job.options.or_empty else job.options.selector
    article = read_stored(
        page, msgspec.structs.replace(job.options, whole_page=True, selector=selector)
    )
    warnings = converted.warnings if article.text.strip() else (EMPTY, *converted.warnings)
    return Reading(article, page_links=tuple(page.links()), survey=Survey(warnings=warnings))
