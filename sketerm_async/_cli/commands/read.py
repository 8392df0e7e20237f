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
    Browser,
    ConflictError,
    Outcome,
    Page,
    ServerExitedError,
    SketermError,
    UnavailableError,
)
from ..._wire.page.navigation import without_credentials
from .. import options, output
from ..pages import Loader, about, with_loader
from ..running import run
from ..saved_pages import Source, read_saved, to_source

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
@click.option("--selector", metavar="CSS", help="Read only the elements that match.")
@click.option(
    "--exclude", metavar="CSS", multiple=True, help="Leave out the elements that match. Repeatable."
)
@click.option("--links/--no-links", default=True, help="Write where each link leads, or not.")
@click.option("--images/--no-images", default=True, help="Write the pictures, or not.")
@click.option(
    "--url", "address", type=options.URL, help="Where a saved page came from, for its links."
)
@click.option(
    "--concurrency",
    type=click.IntRange(1, _MAX_CONCURRENCY),
    default=8,
    show_default=True,
    help="Pages open at once.",
)
@with_loader
def command(sources: tuple[Source, ...], concurrency: int, **settings: Any) -> None:
    """Print the main content of each URL as Markdown.

    A saved HTML file, or - for the standard input, is read with no browser and runs no script,
    unless it shows nothing without them. Give a file: URL to open it in the browser.

    A page that fails is one line on stderr and does not stop the others. The status is then 1.
    """
    if not run(_Reader(**settings).read_all, sources, concurrency):
        raise click.exceptions.Exit(1)


@dataclass(kw_only=True)
class _Reader:
    loader: Loader
    as_json: bool
    form: str
    whole_page: bool
    selector: str | None
    exclude: tuple[str, ...]
    links: bool
    images: bool
    address: str | None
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
            record = await self._read_saved(source) or await self._read(browser, source.url)
            slots.release()
            await turn.wait()
            self._print(record)
            done.set()

        async with self.loader.browser() as browser, anyio.create_task_group() as readers:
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
        return dict.fromkeys((*head, self.form, "links", "metadata"))

    def _facts(self, article: Article) -> dict[str, Any]:
        return {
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
        read = partial(read_saved, source, self.address, **self._options())
        try:
            article = await anyio.to_thread.run_sync(read, abandon_on_cancel=True)
        except SketermError as error:
            return record | {"ok": False, "error": error.message}
        if article is None:
            return None
        return record | self._facts(article) | {"ok": True, "outcome": Outcome.PAGE}

    async def _read(self, browser: Browser, url: str) -> dict[str, Any]:
        record = self._new_record()

        async def report(page: Page) -> None:
            if self.form == "html":
                content = await page.html(selector=self.selector)
                found = await page.links(selector=self.selector)
                links = tuple(dict.fromkeys(link.url for link in found))
                record.update({"title": page.title, "html": content, "links": links})
            else:
                record.update(self._facts(await page.read(**self._options())))

        try:
            async with self.loader.page(browser, url) as page:
                try:
                    problem = await self.loader.finish(page, report)
                finally:
                    navigation = page.navigation
                    record["final_url"] = without_credentials(navigation.url)
                    record["outcome"], record["status"] = navigation.outcome, navigation.status
        except SketermError as error:
            if isinstance(error, _FATAL) and record["outcome"] is None:
                raise
            problem = error.message
        return record | {"url": without_credentials(url), "ok": not problem, "error": problem}

    def _print(self, record: dict[str, Any]) -> None:
        if self.as_json:
            output.echo_json(record)
        elif record[self.form] is not None:
            if self.printed:
                output.echo(_PAGE_BREAK[self.form])
            output.echo(record[self.form].rstrip("\n"))
            self.printed += 1
        if record["error"]:
            output.warn(about(record["url"], record["error"]))
            self.failures += 1
