"""What is not HTML, in a visit: it is taken from Chromium before any viewer shows it."""

from typing import NamedTuple

import msgspec

from ..._reader.article import Article
from ..._reader.documents.conversion import text_article, text_of
from ..._reader.documents.converted import DocumentError
from ..._reader.documents.kinds import Description, Kind, describe
from ..._reader.jobs import DocumentJob, Options
from ..._wire.arguments.tabs import VisitArguments, VisitResult
from ..._wire.charsets import decode
from ..._wire.errors import InvalidArgsError, SketermError
from ..._wire.page.fetching import (
    BROKE_OFF,
    DOCUMENT_SECONDS,
    MAX_DOCUMENT_BYTES,
    NO_BODY_STATUSES,
    declares_more,
    too_large,
)
from ..._wire.page.navigation import Navigation, Outcome
from ..._wire.page.settling import EMPTY
from ..chromium.devtools import DevToolsError, Json
from ..core.deadlines import time_limit
from ..core.tab import Tab
from ..engine import Engine
from ..navigation.responses import Paused
from ..navigation.size_limit import SizeLimit
from .visiting.compressed import unproven_file
from .workers import Workers


class File(NamedTuple):
    description: Description
    kind: Kind
    body: bytes


def reader_options(given: Json | None) -> Options:
    try:
        return msgspec.convert(given or {}, Options)
    except msgspec.ValidationError as error:
        raise InvalidArgsError(f"reader: {error}") from None


def article_facts(article: Article, *, is_whole: bool) -> Json:
    """Most callers want only the Markdown, and the rest would double the answer."""
    if is_whole:
        return msgspec.structs.asdict(article)
    return {"markdown": article.markdown, "metadata": article.metadata}


async def read_file(engine: Engine, file: File, url: str, reader: Json | None) -> VisitResult:
    """A text or a document."""
    charset = file.description.charset
    result = VisitResult(title="", html="", links=[], rendered=False, is_static=True)
    if file.kind is Kind.TEXT:
        try:
            text = text_of(file.body, charset)
        except DocumentError as error:
            return VisitResult(unreadable=str(error))
        article = text_article(url, text)
        result.html, result.warnings = text, () if text.strip() else (EMPTY,)
    else:
        job = DocumentJob(file.kind, file.body, charset, url, reader_options(reader))
        try:
            async with time_limit(DOCUMENT_SECONDS):
                reading = await engine.service(Workers).run(job)
        except TimeoutError:
            cause = f"the file takes over the limit of {DOCUMENT_SECONDS:g} s to read"
            return VisitResult(unreadable=cause)
        except SketermError as error:
            return VisitResult(unreadable=error.message)
        assert reading.survey is not None
        article = reading.article
        result.title, result.links = article.title, list(reading.page_links)
        result.warnings = reading.survey.warnings
    result.article = article_facts(article, is_whole=reader is not None)
    return result


def as_download(navigation: Navigation, description: Description) -> Navigation:
    """An error status stays what it is, whatever came with it."""
    if navigation.outcome is not Outcome.PAGE:
        return navigation
    return msgspec.structs.replace(
        navigation, outcome=Outcome.DOWNLOAD, download_name=description.name
    )


class FileTaker:
    """Judges each response of one visit. HTML goes on to the tab; the last of the rest is kept."""

    def __init__(self, tab: Tab, arguments: VisitArguments) -> None:
        self._tab, self._arguments = tab, arguments
        self._limit = tab.feature(SizeLimit).limit or MAX_DOCUMENT_BYTES
        self._taken: tuple[Paused, File | None] | None = None

    async def handle(self, response: Paused) -> None:
        self._taken = None
        if response.status in NO_BODY_STATUSES:
            response.proceed()
            return
        description = describe(response.url, response.by_name)
        documents = self._arguments.documents and response.status < 400
        kind, body = description.kind(documents=documents), None
        is_over = declares_more(response.by_name, self._limit)
        if description.needs_sniffing or not (is_over or kind in (Kind.HTML, Kind.OTHER)):
            try:
                body = await response.read(self._limit)
            except DevToolsError:
                self._taken = response, None
                response.abort()
                return
            kind, is_over = description.kind(body, documents=documents), len(body) > self._limit
        if is_over and (kind is not Kind.OTHER or (body and self._arguments.saves)):
            self._tab.close(too_large(self._limit))
        elif kind is Kind.HTML:
            _pass_on(response, body, {"content-type": "text/html"} if body is not None else {})
        elif kind is Kind.OTHER and self._arguments.saves and response.status < 400:
            parameters = response.by_name.get("content-disposition", "").partition(";")[2]
            _pass_on(response, body, {"content-disposition": f"attachment;{parameters}"})
        else:
            self._taken = response, File(description, kind, body or b"")
            if kind is Kind.TEXT and not self._arguments.read:
                # The caller is going to work on the page.
                text = decode(body or b"", description.charset).encode()
                shown = {"content-type": "text/plain;charset=utf-8", "content-disposition": ""}
                _pass_on(response, text, shown)
            else:
                response.abort()

    async def result(self, navigation: Navigation) -> tuple[Navigation, VisitResult] | None:
        """The load and what was read, if the visit ended at a file."""
        if self._taken is None:
            return None
        response, file = self._taken
        navigation = msgspec.structs.replace(response.in_place_of(navigation), warnings=())
        if navigation.url.partition("#")[0] != response.url:
            navigation = msgspec.structs.replace(navigation, url=response.url)
        if file is None:
            broken = {"outcome": Outcome.NETWORK_ERROR, "error": BROKE_OFF}
            return msgspec.structs.replace(navigation, **broken), VisitResult()
        if file.kind is Kind.OTHER:
            return as_download(navigation, file.description), VisitResult()
        result = await read_file(self._tab.engine, file, navigation.url, self._arguments.reader)
        result.unproven = unproven_file(self._tab, navigation, file.kind, file.body)
        result.shown = file.kind is Kind.TEXT and not self._arguments.read
        return navigation, result


def _pass_on(response: Paused, body: bytes | None, changes: dict[str, str]) -> None:
    headers = [pair for pair in response.headers if pair[0].lower() not in changes]
    headers += [pair for pair in changes.items() if pair[1]]
    if body is None:
        response.proceed(headers if changes else None)
    else:
        response.fulfill(response.status, headers, body)
