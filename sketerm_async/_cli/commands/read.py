"""`sketerm-async read`: pages as Markdown, loaded together and printed in the order given."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

import anyio
import anyio.to_thread
import click
import msgspec

from ... import (
    Article,
    ConflictError,
    FetchOutcome,
    Outcome,
    Page,
    ServerExitedError,
    SketermError,
    UnavailableError,
)
from ..._browser.base.faces import core_of
from ..._pool.core import PoolCore
from ..._pool.fetch_options import FetchOptions
from ..._pool.fetching import Fetched, result_of
from ..._pool.request import FetchRequest
from ..._wire.codec import parse
from ..._wire.page.navigation import without_credentials
from ..._wire.page.selectors import check_selector, exclusion
from .. import options, output
from ..pages import Loader, about, load_failure, with_loader
from ..running import run
from ..saved_pages import Source, read_saved, to_encoding, to_source

# No other URL would fare better: there is no browser, or another process has the profile.
_FATAL = (UnavailableError, ServerExitedError, ConflictError)
_PAGE_BREAK = {"markdown": "\n---\n", "text": "", "html": ""}
_MAX_CONCURRENCY = 256


@click.command("read")
@click.argument(
    "sources", metavar="URL|FILE...", type=options.Converted(to_source), nargs=-1, required=True
)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object for each URL.")
@click.option(
    "--format",
    "form",
    type=click.Choice(list(_PAGE_BREAK), case_sensitive=False),
    default="markdown",
    show_default=True,
    help="html is the rendered document.",
)
@click.option("--whole-page", is_flag=True, help="Keep navigation, sidebars and footers too.")
@click.option("--omitted", is_flag=True, help="Also print what was left out of the main content.")
@click.option("--selector", metavar="CSS", help="Read only the elements that match.")
@click.option(
    "--exclude",
    "--exclude-selectors",
    "exclude",
    metavar="CSS",
    multiple=True,
    help="Leave out the elements that match. Repeatable.",
)
@click.option(
    "--links/--no-links",
    "--markdown-links/--no-markdown-links",
    "links",
    default=True,
    help="Include link URLs in the Markdown, or not.",
)
@click.option(
    "--images/--no-images",
    "--markdown-images/--no-markdown-images",
    "images",
    default=True,
    help="Include images in the Markdown, or not.",
)
@click.option(
    "--url", "address", type=options.URL, help="Where a saved page came from, for its links."
)
@click.option(
    "--encoding",
    type=options.Converted(to_encoding),
    help="The encoding of a saved CSV, text or HTML file, such as windows-1252.",
)
@click.option(
    "--concurrency",
    type=click.IntRange(1, _MAX_CONCURRENCY),
    default=8,
    show_default=True,
    help="Pages open at once.",
)
@partial(with_loader, fetches=True)
def command(sources: tuple[Source, ...], concurrency: int, **settings: Any) -> None:
    """Print the main content of each URL as Markdown.

    A PDF, an office file, an EPUB or a CSV file becomes Markdown too, and a text file is printed
    as it is.

    A saved HTML file, or - for the standard input, is read with no browser and runs no script,
    unless it shows nothing without them. Give a file: URL to open it in the browser.

    A page that fails is one line on stderr and does not stop the others. The status is then 1.
    """
    if any(source.path is None for source in sources):
        settings["loader"].offer_browser()
    if not run(_Reader(**settings).read_all, sources, concurrency):
        raise click.exceptions.Exit(1)


@dataclass(kw_only=True)
class _Reader:
    loader: Loader
    as_json: bool
    form: str
    whole_page: bool
    omitted: bool
    selector: str | None
    exclude: tuple[str, ...]
    links: bool
    images: bool
    address: str | None
    encoding: str | None
    failures: int = 0
    printed: int = 0

    async def read_all(self, sources: tuple[Source, ...], concurrency: int) -> bool:
        waiting = deque(sources)
        while waiting and (record := await self._read_saved(waiting[0])):
            self._print(record)
            waiting.popleft()
        if waiting:
            await self._read_together(waiting, concurrency)
        return not self.failures

    async def _read_together(self, sources: Iterable[Source], concurrency: int) -> None:
        slots = anyio.Semaphore(concurrency)

        async def read_in_turn(source: Source, turn: anyio.Event, done: anyio.Event) -> None:
            record = await self._read_saved(source) or await self._read(core_of(pool), source.url)
            slots.release()
            await turn.wait()
            self._print(record)
            done.set()

        opening = self.loader.pool(concurrency=concurrency, wait_for=self.loader.wait_for)
        async with opening as pool, anyio.create_task_group() as readers:
            turn = anyio.Event()
            turn.set()
            for source in sources:
                await slots.acquire()
                readers.start_soon(read_in_turn, source, turn, turn := anyio.Event())

    def _options(self) -> dict[str, Any]:
        names = ("whole_page", "selector", "exclude", "links", "images")
        return {name: getattr(self, name) for name in names}

    def _new_record(self) -> dict[str, Any]:
        head = ("url", "final_url", "ok", "outcome", "status", "error", "title")
        return dict.fromkeys((*head, self.form, "links", "metadata")) | {"warnings": ()}

    def _facts(self, article: Article) -> dict[str, Any]:
        return ({"omitted": article.omitted} if self.omitted else {}) | {
            "title": article.title,
            self.form: getattr(article, self.form),
            "links": article.links,
            "metadata": msgspec.to_builtins(article.metadata),
        }

    async def _read_saved(self, source: Source) -> dict[str, Any] | None:
        """None if `source` needs the browser."""
        if source.path is None or self.form == "html" or self.loader.wait_for:
            return None
        record = self._new_record() | {"url": source.url, "final_url": source.url}
        read = partial(read_saved, source, self.address, self.encoding, **self._options())
        try:
            article, record["warnings"] = await anyio.to_thread.run_sync(
                read, abandon_on_cancel=True
            )
        except SketermError as error:
            return record | {"ok": False, "error": error.message}
        if article is None:
            return None
        return record | self._facts(article) | {"ok": True, "outcome": Outcome.PAGE}

    async def _read(self, pool: PoolCore, url: str) -> dict[str, Any]:
        record = self._new_record() | {"url": without_credentials(url)}
        part: dict[str, Any] = {}

        async def take_part(page: Page) -> bool:
            part["html"] = await page.html(selector=self.selector)
            found = await page.links(selector=self.selector)
            part["links"] = tuple(dict.fromkeys(link.url for link in found))
            return True

        is_html = self.form == "html"
        own: FetchOptions = {"documents": not is_html and await pool.supports("engine")}
        chosen = {"selector": check_selector(self.selector), "exclude": exclusion(self.exclude)}
        request = FetchRequest(
            url,
            own,
            markdown=not is_html,
            on_page=take_part if is_html and self.selector else None,
            reader=None if is_html else self._options() | chosen,
        )
        try:
            fetched = await pool.load(request)
        except _FATAL:
            raise
        except SketermError as error:
            return record | {"ok": False, "error": error.message}
        return record | self._facts_of(url, fetched) | part

    def _facts_of(self, url: str, fetched: Fetched) -> dict[str, Any]:
        result, navigation = result_of(url, fetched), fetched.navigation
        if fetched.failure:
            return {"ok": False, "error": result.error}
        facts: dict[str, Any] = {
            "final_url": result.final_url,
            "outcome": navigation.outcome,
            "status": result.status,
        }
        if not self.loader.shows_a_page(navigation):
            return facts | {"ok": False, "error": load_failure(navigation)}
        problem = fetched.missing or (fetched.read_error and fetched.read_error.message)
        if result.outcome is FetchOutcome.TIMEOUT and not problem:
            problem = self.loader.still_loading
        if fetched.article and not fetched.missing:
            about_page = {"url": result.final_url, "title": result.title}
            facts |= self._facts(parse(about_page | dict(fetched.article), Article))
        elif self.form == "html" and fetched.content and not fetched.missing:
            facts |= {"title": result.title, "html": result.html, "links": result.links}
        return facts | {"ok": not problem, "error": problem, "warnings": result.warnings}

    def _print(self, record: dict[str, Any]) -> None:
        if self.as_json:
            output.echo_json(record)
        elif record[self.form] is not None:
            if self.printed:
                output.echo(_PAGE_BREAK[self.form])
            output.echo(record[self.form].rstrip("\n"))
            if left_out := record.get("omitted"):
                output.echo("".join(f"\n[omitted] {text}" for text in left_out))
            self.printed += 1
        for warning in record["warnings"]:
            output.warn(about(record["url"], warning))
        if record["error"]:
            output.warn(about(record["url"], record["error"]))
            self.failures += 1
