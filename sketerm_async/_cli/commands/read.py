"""`sketerm-async read`: pages as Markdown, loaded together and printed in the order given."""

from dataclasses import dataclass
from typing import Any

import anyio
import click

from ... import Browser, ConflictError, Page, ServerExitedError, SketermError, UnavailableError
from ..._wire.page.navigation import without_credentials
from .. import options, output
from ..pages import Loader, about, with_loader
from ..running import run

# No other URL would fare better: there is no browser, or another process has the profile.
_FATAL = (UnavailableError, ServerExitedError, ConflictError)
_PAGE_BREAK = {"markdown": "\n---\n", "text": "", "html": ""}
_MAX_CONCURRENCY = 256


@click.command("read")
@click.argument("urls", metavar="URL...", type=options.URL, nargs=-1, required=True)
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
    "--concurrency",
    type=click.IntRange(1, _MAX_CONCURRENCY),
    default=8,
    show_default=True,
    help="Pages open at once.",
)
@with_loader
def command(urls: tuple[str, ...], concurrency: int, **settings: Any) -> None:
    """Print the main content of each URL as Markdown.

    A page that fails is one line on stderr and does not stop the others. The status is then 1.
    """
    if not run(_Reader(**settings).read_all, urls, concurrency):
        raise click.exceptions.Exit(1)


@dataclass(kw_only=True)
class _Reader:
    loader: Loader
    as_json: bool
    form: str
    whole_page: bool
    selector: str | None
    failures: int = 0
    printed: int = 0

    async def read_all(self, urls: tuple[str, ...], concurrency: int) -> bool:
        slots = anyio.Semaphore(concurrency)

        async def read_in_turn(url: str, turn: anyio.Event, done: anyio.Event) -> None:
            record = await self._read(browser, url)
            slots.release()
            await turn.wait()
            self._print(record)
            done.set()

        async with self.loader.browser() as browser, anyio.create_task_group() as readers:
            turn = anyio.Event()
            turn.set()
            for url in urls:
                await slots.acquire()
                readers.start_soon(read_in_turn, url, turn, turn := anyio.Event())
        return not self.failures

    async def _read(self, browser: Browser, url: str) -> dict[str, Any]:
        record: dict[str, Any] = dict.fromkeys(
            ("url", "final_url", "ok", "outcome", "status", "error", "title", self.form, "links")
        )

        async def report(page: Page) -> None:
            if self.form == "html":
                content = await page.html(selector=self.selector)
                found = await page.links(selector=self.selector)
                links = tuple(dict.fromkeys(link.url for link in found))
            else:
                article = await page.read(whole_page=self.whole_page, selector=self.selector)
                content, links = getattr(article, self.form), article.links
            record.update({"title": page.title, self.form: content, "links": links})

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
