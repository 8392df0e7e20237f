"""Finding the subcommand, and turning every failure into one line."""

import gc
import importlib
import io
import os
import signal
import sys

import click

from .._wire.credentials import text_without_credentials
from .._wire.version import __version__
from .output import describe, warn

# As a shell reports SIGPIPE.
_CLOSED_PIPE_STATUS = 141
# The summaries live here so that `--help` imports no subcommand, and a subcommand no other.
COMMANDS = {
    "read": "Print pages as Markdown.",
    "snapshot": "Print a page's roles, names and refs.",
    "screenshot": "Save a picture of a page.",
    "pdf": "Save a page as a PDF.",
    "crawl": "Crawl a site.",
    "extract": "Try a schema on saved HTML or a crawl's output.",
    "agent": "Drive a browser one command at a time, or over MCP.",
    "view": "Watch and drive a headless page from your own browser.",
    "browse": "Open a window that a person and a program share.",
    "browse-session": "Drive the window that `browse` opened.",
    "serve": "Run the fetch service over HTTP or MCP.",
    "doctor": "Say what was found, what it can do and what to fix.",
    "install-browser": "Install a browser, from the system's packages or into your cache.",
    "engine": "Serve the browser tools over MCP on standard input and output.",
}


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = importlib.import_module(f".commands.{cmd_name.replace('-', '_')}", __package__)
        if not gc.isenabled():
            gc.freeze()
            gc.enable()
        command: click.Command = module.command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, message="sketerm-async %(version)s")
def cli() -> None:
    """Read, capture and drive web pages in a real browser."""


def run_command(args: list[str]) -> int:
    # Not `cli.main()`: it reports Ctrl-C and a closed pipe as ordinary failures.
    try:
        with cli.make_context("sketerm-async", args) as ctx:
            cli.invoke(ctx)
    finally:
        sys.stdout.flush()
    return 0


def status_of(error: BaseException) -> int:
    """Report `error`, and return the exit status for it."""
    if isinstance(error, click.exceptions.Exit):
        return error.exit_code
    if isinstance(error, click.UsageError):
        error.show(usage := io.StringIO())
        sys.stderr.write(text_without_credentials(usage.getvalue()))
        return error.exit_code
    if isinstance(error, click.ClickException):
        warn(error.format_message())
        return error.exit_code
    if isinstance(error, KeyboardInterrupt | click.Abort):
        return 128 + signal.SIGINT
    if isinstance(error, BrokenPipeError):
        return _CLOSED_PIPE_STATUS
    if os.environ.get("SKETERM_TRACEBACK"):
        raise error
    warn(describe(error))
    return 1
