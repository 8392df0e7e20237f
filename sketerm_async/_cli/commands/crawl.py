"""`sketerm-async crawl`."""

import logging
import re
import sys
from collections.abc import Iterable
from contextlib import nullcontext
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import click

from ..._browser.base.page_options import secrets_in
from ..._browser.records.schema import load_schemas
from ..._browser.records.url_patterns import Pattern
from ..._crawler.api import crawl
from ..._crawler.iteration import Crawl
from ..._crawler.output.formats import as_record, chosen, json_line
from ..._crawler.output.redacting import Redaction
from ..._crawler.output.table import table_row
from ..._crawler.results import CrawlResult
from ..._wire.network.policy import NetworkPolicy
from .. import options, output, progress
from ..option_flags import with_option_flags
from ..running import run
from ..url_list import read_url_list

_COUNT = click.IntRange(min=1)
_FILE = click.Path(path_type=Path)


def _patterns(_: click.Context, __: click.Parameter, texts: tuple[str, ...]) -> list[Pattern]:
    try:
        return [re.compile(text[3:]) if text.startswith("re:") else text for text in texts]
    except re.error as error:
        raise click.BadParameter(f"not a regular expression: {error}") from None


class _Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        output.warn(record.getMessage())


@click.command("crawl")
@click.argument("starts", metavar="[URL]...", nargs=-1, type=options.URL)
@click.option(
    "--urls",
    "url_file",
    type=click.File("rb"),
    metavar="FILE",
    help="Start from the URLs in this list, table, JSON, sitemap or Markdown file; - is stdin.",
)
@click.option("--url-column", metavar="NAME", help="The column or key of --urls that has the URLs.")
@click.option(
    "-o",
    "--out",
    type=_FILE,
    metavar="PATH",
    help="Write to this .jsonl, .csv, .parquet, .xlsx, .warc or .warc.gz file, or folder of "
    "Markdown. The default is JSON Lines on stdout.",
)
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["jsonl", "csv", "markdown", "warc", "parquet", "xlsx"]),
    help="The format of --out, if its name does not tell.",
)
@click.option(
    "--extract",
    type=_FILE,
    multiple=True,
    metavar="SCHEMA",
    help="Write a row for each record that this JSON or TOML schema finds. Repeatable.",
)
@click.option(
    "--chunks",
    type=_COUNT,
    metavar="CHARS",
    help="Write a row for each chunk of the Markdown, of at most about this size.",
)
@click.option(
    "--overlap",
    type=_COUNT,
    metavar="CHARS",
    help="Start each chunk with at most this much of the one before it in its section.",
)
@click.option(
    "--changes",
    type=_FILE,
    metavar="FILE",
    help="Write the chunks, or the records with a key, to upsert and to delete after this refresh.",
)
@click.option(
    "--rows",
    type=click.Choice(["pages", "records"]),
    help="With --extract or --chunks, 'pages' keeps one row a page, with its records in it.",
)
@click.option(
    "--fields",
    callback=lambda _, __, text: text and [name.strip() for name in text.split(",")],
    metavar="A,B",
    help="Write only these fields, such as url,title,markdown.",
)
@click.option(
    "--report", type=_FILE, metavar="FILE", help="Write a CSV of each URL found, with its outcome."
)
@click.option("--overwrite", is_flag=True, help="Replace an --out that this crawl did not write.")
@click.option(
    "--state",
    "state_path",
    type=_FILE,
    metavar="FILE",
    help="Save progress here, so that the same command carries on after a stop.",
)
@click.option(
    "--refresh",
    is_flag=True,
    help="Visit the finished crawl of --state again, and say what is new, changed or gone.",
)
@click.option(
    "--max-gone",
    type=click.FloatRange(0, 1),
    metavar="SHARE",
    help="Refuse a refresh that takes away more of a site's pages; 1 allows all.  [default: 0.3]",
)
@click.option("--dedupe", is_flag=True, help="Keep one of several URLs that are the same page.")
@click.option("--robots-meta", is_flag=True, help="Obey noindex and nofollow.")
@click.option(
    "--max-pages",
    type=click.IntRange(min=0),
    metavar="N",
    help="Stop after N loads, earlier runs included.",
)
@click.option(
    "--max-depth",
    type=click.IntRange(min=0),
    metavar="N",
    help="Follow at most N links from a start URL; 0 follows none.",
)
@click.option(
    "--max-pages-per-host", type=_COUNT, metavar="N", help="Take at most N URLs from one host."
)
@click.option(
    "--max-query-variants",
    type=_COUNT,
    metavar="N",
    help="Take at most N query strings for one path.  [default: 10000]",
)
@click.option(
    "--scope",
    type=click.Choice(["site", "host", "any"]),
    help="Which links to follow. A site includes subdomains.  [default: site]",
)
@click.option(
    "--include",
    multiple=True,
    callback=_patterns,
    metavar="PATTERN",
    help="Follow only links that match, as in '/docs/*' or 're:REGEX'. Repeatable.",
)
@click.option(
    "--exclude",
    multiple=True,
    callback=_patterns,
    metavar="PATTERN",
    help="Do not follow links that match. Repeatable.",
)
@click.option("--follow", metavar="SELECTOR", help="Follow only the links in what this selects.")
@click.option(
    "--no-prune",
    "prune",
    flag_value=False,
    default=None,
    help="Load every URL in scope, even those like ones that gave nothing new.",
)
@click.option(
    "--sitemaps", "find_sitemaps", is_flag=True, help="Find and read the start URLs' sitemaps."
)
@click.option(
    "--sitemap",
    "sitemap_urls",
    multiple=True,
    type=options.URL,
    metavar="URL",
    help="Read this sitemap. Repeatable.",
)
@click.option(
    "--concurrency",
    type=_COUNT,
    metavar="N",
    help="Tabs at once; with --scheduler, on each worker.  [default: 8]",
)
@click.option(
    "--http-concurrency",
    type=_COUNT,
    metavar="N",
    help="Loads at once that start with no browser.  [default: by the machine]",
)
@click.option(
    "--host-concurrency",
    type=_COUNT,
    metavar="N",
    help="Loads at once from one host.  [default: 4]",
)
@click.option(
    "--browsers", type=_COUNT, metavar="N", help="Browsers to spread the tabs over.  [default: 1]"
)
@click.option(
    "--delay",
    type=click.FloatRange(min=0),
    metavar="SECONDS",
    help="The least time between two loads from one host.",
)
@click.option(
    "--retries",
    type=click.IntRange(min=0),
    metavar="N",
    help="Further tries for a busy host or a dropped connection.  [default: 2]",
)
@click.option(
    "--retry-failed",
    is_flag=True,
    help="Queue again what timed out, could not connect, or got a 5xx or a sign-in form.",
)
@click.option(
    "--user-agent", metavar="TEXT", help="The User-Agent header. Include a contact address."
)
@click.option(
    "--no-robots",
    "robots",
    flag_value=False,
    default=None,
    help="Do not read robots.txt, for a site of your own.",
)
@click.option(
    "--no-markdown",
    "markdown",
    flag_value=False,
    default=None,
    help="Skip extracting the main content, which is faster.",
)
@click.option(
    "--skip-resources",
    "--skip",
    "skip_resources",
    multiple=True,
    type=click.Choice(["image", "font", "media", "stylesheet"]),
    help="Do not load this kind of resource. Repeatable.",
)
@click.option(
    "--ephemeral",
    flag_value=True,
    default=None,
    help="Carry no cookie or storage from one page to the next.",
)
@click.option(
    "--scheduler",
    "cluster",
    metavar="ADDRESS",
    help="Load pages on the workers of this Dask scheduler.",
)
@click.option(
    "--public-only", is_flag=True, help="Refuse hosts with a loopback, LAN or reserved address."
)
@click.option("-q", "--quiet", is_flag=True, help="Show no progress and no summary.")
@options.wait_until("settled")
@options.timeout
@options.viewport
@options.profile
@options.route
@options.sandbox
@with_option_flags(without=("user_agent", "ephemeral", "skip_resources"), fetches=True)
def command(
    starts: tuple[str, ...],
    url_file: BinaryIO | None,
    url_column: str | None,
    extract: tuple[Path, ...],
    overlap: int | None,
    out: Path | None,
    find_sitemaps: bool,
    sitemap_urls: tuple[str, ...],
    skip_resources: tuple[str, ...],
    profile: str | Path | None,
    public_only: bool,
    quiet: bool,
    page_options: dict[str, Any],
    browser_options: dict[str, Any],
    **settings: Any,
) -> None:
    """Crawl sites politely, and carry on after a stop.

    Exits with 1 if there were failures and not one page loaded.
    """
    if not (starts or url_file or sitemap_urls):
        raise click.UsageError("give a URL, --urls FILE or --sitemap URL")
    if find_sitemaps and sitemap_urls:
        raise click.UsageError("give either --sitemaps or --sitemap")
    if out == Path("-"):
        out = None
    if out is None and settings["output_format"] not in (None, "jsonl"):
        raise click.UsageError(f"--format {settings['output_format']} needs --out")
    if url_column and not url_file:
        raise click.UsageError("--url-column needs --urls")
    if overlap and not settings["chunks"]:
        raise click.UsageError("--overlap needs --chunks")
    if overlap:
        settings["chunks"] = {"max_chars": settings["chunks"], "overlap": overlap}
    listed: Iterable[str] = ()
    if url_file:
        listed = read_url_list(url_file.read(), url_file.name, output.warn, url_column)
    logging.getLogger("sketerm_async.crawl").addHandler(_Warnings())
    if public_only:
        hosts = page_options["policy"].allow_hosts if "policy" in page_options else ()
        page_options["policy"] = NetworkPolicy.public_web(allow_hosts=hosts)
    settings = options.given(
        **settings,
        urls=chain(starts, listed),
        output=out,
        extract=list(extract) or None,
        sitemaps=sitemap_urls or find_sitemaps,
        skip_resources=skip_resources or None,
        **page_options | browser_options | options.identity(profile),
    )
    run(_crawl, settings, quiet)


async def _crawl(settings: dict[str, Any], quiet: bool) -> None:
    results: Crawl | None = None
    to_stdout = "output" not in settings
    show = sys.stderr.isatty() and not quiet and not (to_stdout and sys.stdout.isatty())
    printer = _Printer(settings) if to_stdout else None
    try:
        async with crawl(**settings) as results:
            before = results.statistics()
            bar = progress.display(before, settings.get("max_pages"))
            with bar if show else nullcontext() as update:
                async for result in results:
                    if printer:
                        printer.add(result)
                    if update:
                        update(results.statistics())
            if printer:
                printer.finish(results)
    finally:
        if results and not quiet:
            rows = "chunks" if "chunks" in settings else "records"
            has_schema = bool(settings.get("extract"))
            said = progress.summary(results.statistics(), before, rows, has_schema=has_schema)
            print(said, file=sys.stderr)
    totals = results.statistics()
    if totals.failures and not any(map(totals.outcomes.get, ("page", "not_modified"))):
        raise click.exceptions.Exit(1)


class _Printer:
    """JSON Lines on stdout. A thing with a key is whole only at the end, so those come then."""

    def __init__(self, settings: Any) -> None:
        has_records = "extract" in settings or "chunks" in settings
        self._has_pages = settings.get("rows", "records" if has_records else "pages") == "pages"
        schemas = load_schemas(settings["extract"]).each if "extract" in settings else ()
        self._has_key = not self._has_pages and any(each.key for each in schemas)
        self._fields, self._redaction = settings.get("fields"), Redaction(secrets_in(settings))

    def add(self, result: CrawlResult) -> None:
        if self._has_pages:
            self._print([as_record(self._redaction.result(result))])
        elif not self._has_key:
            own = {"_page": result.final_url, "_change": result.change}
            self._print_records(own | record for record in result.records)

    def finish(self, results: Crawl) -> None:
        if self._has_key:
            self._print_records(results.records())

    def _print_records(self, records: Iterable[dict[str, Any]]) -> None:
        self._print(self._redaction.row(table_row(r, has_key=self._has_key)) for r in records)

    def _print(self, rows: Iterable[dict[str, Any]]) -> None:
        sys.stdout.buffer.writelines(json_line(chosen(row, self._fields)) for row in rows)
        sys.stdout.buffer.flush()
