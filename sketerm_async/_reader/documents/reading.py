"""The worker's job on a document: it is converted to HTML, and read as a whole page."""

from html import escape

import msgspec

from ..._wire.errors import FailedError
from ..._wire.page.settling import EMPTY
from ..article import Article
from ..jobs import DocumentJob, Reading, Survey
from ..limits import MAX_DOCUMENT_CHARS, too_much_text
from ..reading import read_stored
from ..tree.stored import StoredPage
from .conversion import convert, text_article, text_of
from .converted import PAGE_NUMBER, DocumentError
from .kinds import Kind


def run(job: DocumentJob) -> Reading:
    links: tuple[str, ...] = ()
    try:
        if job.kind == Kind.TEXT:
            article = text_article(job.url, text_of(job.body, job.charset))
        else:
            article, links = _converted(job)
    except DocumentError as error:
        raise FailedError(str(error)) from None
    if not article.text.strip():
        article = msgspec.structs.replace(article, warnings=(EMPTY, *article.warnings))
    return Reading(article, page_links=links, survey=Survey(warnings=article.warnings))


def _converted(job: DocumentJob) -> tuple[Article, tuple[str, ...]]:
    converted = convert(Kind(job.kind), job.body, job.charset)
    if len(converted.html) > MAX_DOCUMENT_CHARS:
        raise too_much_text()
    head = f"<!doctype html><title>{escape(converted.title)}</title>"
    if converted.author:
        head += f'<meta name=author content="{escape(converted.author)}">'
    page = StoredPage(f"{head}<body>{converted.html}", job.url)
    selector = None if job.options.or_empty else job.options.selector
    options = msgspec.structs.replace(job.options, whole_page=True, selector=selector)
    article = read_stored(page, options, page_attribute=PAGE_NUMBER).article
    return msgspec.structs.replace(article, warnings=converted.warnings), tuple(page.links())
