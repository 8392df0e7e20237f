"""`sketerm-async browse-session`: one command to the window that `browse` opened."""

import sys
from collections.abc import Callable
from typing import Any, TypeVar

import click

from ..._live import control_file, exchange, protocol
from ..._live.errors import LiveSessionError
from .. import options, output
from ..coded import CodedGroup

F = TypeVar("F", bound=Callable[..., Any])


@click.group("browse-session", cls=CodedGroup, code="browser_session_failed")
def command() -> None:
    """Drive the window that `browse --login --control-file PATH` opened.

    A result is one JSON line on stdout. A failure is {"error": {"code", "message"}} on stderr,
    with status 1.
    """


def _action(name: str) -> Callable[[Callable[..., dict[str, Any]]], click.Command]:
    """Make a subcommand of a function that turns its options into the action's `args`."""

    def register(build_args: Callable[..., dict[str, Any]]) -> click.Command:
        subcommand = command.command(name)(build_args)

        def send(path: str, **given: Any) -> None:
            action = name.replace("-", "_")
            output.echo_json(
                exchange.call(control_file.absolute(path), action, build_args(**given))
            )

        subcommand.callback = send
        return click.option(
            "--control-file",
            "path",
            required=True,
            metavar="PATH",
            help="The control file given to `browse`.",
        )(subcommand)

    return register


def _locator(function: F) -> F:
    for option in (
        click.option("--partial", is_flag=True, help="Match any part of a string, in any case."),
        click.option("--text", metavar="TEXT", help="An element by its text."),
        click.option("--label", metavar="TEXT", help="A control by its label."),
        click.option("--name", metavar="NAME", help="With --role: the accessible name."),
        click.option("--role", metavar="ROLE", help="An element by its ARIA role."),
        click.option("--selector", metavar="CSS", help="An element by a CSS selector."),
    ):
        function = option(function)
    return function


_index = click.option(
    "--index", required=True, metavar="N", help="The tab's index, as `tabs` lists it."
)
_url = click.argument("url", type=options.URL)


def _index_args(index: str) -> dict[str, Any]:
    if not (index.isascii() and index.isdigit() and len(index) < 16):
        raise LiveSessionError("invalid_index", "An index is a whole number from 0.")
    return {"index": int(index)}


def _value_from_stdin() -> str:
    if sys.stdin.isatty():
        import getpass

        return getpass.getpass("Value: ")
    data = sys.stdin.buffer.read(protocol.MAX_FILL_BYTES + len(b"\r\n") + 1)
    data = data[:-2] if data.endswith(b"\r\n") else data.removesuffix(b"\n")
    protocol.check_fill_size(data)
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise LiveSessionError("invalid_request", "Standard input is not UTF-8.") from None


@_action("status")
def _status() -> dict[str, Any]:
    """Print the active tab, the revision and the last navigation."""
    return {}


@_action("inspect")
@_locator
def _inspect(**locator: Any) -> dict[str, Any]:
    """Print the page's text and controls, without form values."""
    return protocol.locator_args(locator, required=False)


@_action("screenshot")
@click.option(
    "--out",
    required=True,
    metavar="PATH",
    help="A new file, relative to the directory of `browse`.",
)
def _screenshot(out: str) -> dict[str, Any]:
    """Save a PNG of the whole page."""
    return {"out": out}


@_action("tabs")
def _tabs() -> dict[str, Any]:
    """List the tabs."""
    return {}


@_action("select-tab")
@_index
def _select_tab(index: str) -> dict[str, Any]:
    """Make a tab the active one."""
    return _index_args(index)


@_action("open-tab")
@_url
def _open_tab(url: str) -> dict[str, Any]:
    """Load URL in a new tab."""
    return {"url": url}


@_action("close-tab")
@_index
def _close_tab(index: str) -> dict[str, Any]:
    """Close a tab, unless it is the last."""
    return _index_args(index)


@_action("goto")
@_url
def _goto(url: str) -> dict[str, Any]:
    """Load URL in the active tab."""
    return {"url": url}


@_action("reload")
def _reload() -> dict[str, Any]:
    """Reload the active tab."""
    return {}


@_action("click")
@_locator
def _click(**locator: Any) -> dict[str, Any]:
    """Click the one element that matches."""
    return protocol.locator_args(locator)


@_action("fill")
@_locator
def _fill(**locator: Any) -> dict[str, Any]:
    """Replace a field's content with standard input."""
    return {**protocol.locator_args(locator), "value": _value_from_stdin()}


@_action("press")
@click.argument("key")
def _press(key: str) -> dict[str, Any]:
    """Press KEY, such as Enter or Shift+Tab, where the focus is."""
    return {"key": key}


@_action("wait")
@_locator
def _wait(**locator: Any) -> dict[str, Any]:
    """Wait until an element is visible."""
    return protocol.locator_args(locator)


@_action("close")
def _close() -> dict[str, Any]:
    """End the session."""
    return {}
