"""The worker's jobs on a response's body: a page that no browser showed, and a document."""

from html import escape
from typing import Any

import msgspec

from .._wire.errors import FailedError
from .._wire.page.settling import EMPTY
from .article import Article
from .documents.conversion import convert
from .documents.converted import DocumentError
from .documents.kinds import Kind
from .documents.survey import survey
from .jobs import DocumentJob, FetchedJob, Job, Reading, Survey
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


def run(job: Job) -> Reading:
    if isinstance(job, FetchedJob):
        return _read_fetched(job)
    return _read_document(job) if isinstance(job, DocumentJob) else read_page(job)


def _read_fetched(job: FetchedJob) -> Reading:
    sheets = _AskedSheets(job.stylesheets)
    page = StoredPage(job.source, job.url, sheets)
    if job.may_ask and (missing := tuple(url for url in sheets.asked if url not in sheets)):
        nothing = Article(url=job.url, title="", markdown="", text="")
        return Reading(nothing, survey=Survey(missing_sheets=missing))
    article = read_stored(page, job.options)
    found = survey(job, page._tree, article, page._urls.base, sheets.asked)
    return Reading(article, page_links=tuple(page.links()), survey=found)


def _read_document(job: DocumentJob) -> Reading:
    try:
        converted = convert(Kind(job.kind), job.body, job.charset)
    except DocumentError as error:
        raise FailedError(str(error)) from None
    source = f"<!doctype html><title>{escape(converted.title)}</title><body>{converted.html}"
    page = StoredPage(source, job.url)
    article = read_stored(page, msgspec.structs.replace(job.options, whole_page=True))
    warnings = converted.warnings if article.text.strip() else (EMPTY, *converted.warnings)
    return Reading(article, page_links=tuple(page.links()), survey=Survey(warnings=warnings))
