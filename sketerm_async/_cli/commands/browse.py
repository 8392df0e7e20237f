"""`sketerm-async browse`: a window that a person and a program share."""

import sys
from pathlib import Path
from typing import Any

import click
import msgspec
import platformdirs

from ... import UnavailableError
from ..._live.control_file import absolute
from ..._live.host import Host
from .. import options, output
from ..coded import CodedCommand
from ..option_flags import RECORDING, with_option_flags
from ..running import run

_USE_VIEWER = "Add --viewer to use the page from a browser somewhere else."
_NEED_LOGIN = ("control_file", "login_close_file", "viewer", "download_dir")
# Its tabs are always in a profile, which keeps session cookies, of a Chromium that it starts.
_FIXED = ("backend", "chromium", "cdp_url", "cdp_headers", "ephemeral", "keep_session_cookies")


@click.command("browse", cls=CodedCommand, code="browse_error")
@click.argument("url", type=options.URL)
@click.option("--login", is_flag=True, help="Show a window, and keep it open.")
@click.option(
    "--control-file", metavar="PATH", help="Write the file that `browse-session` connects by."
)
@click.option("--login-close-file", metavar="PATH", help="End when this file appears.")
@click.option("--viewer", is_flag=True, help="Serve the live viewer in place of a window.")
@click.option(
    "--viewer-port",
    type=click.IntRange(1, 65535),
    metavar="PORT",
    help="The viewer's loopback port.  [default: a free one]",
)
@click.option("--export-cookies", metavar="PATH", help="At the end, write a Netscape cookie file.")
@click.option(
    "--download-dir",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Where downloaded files go.  [default: your Downloads folder]",
)
@options.profile
@options.route
@options.viewport
@options.wait_until()
@click.option(
    "--timeout",
    type=options.DURATION,
    default=30_000.0,
    metavar="MS",
    help="The longest that a load may take, in milliseconds.  [default: 30000]",
)
@options.sandbox
@with_option_flags(without=("download_dir", *_FIXED, *RECORDING))
def command(url: str, login: bool, **given: Any) -> None:
    """Open URL in a window that a person uses while `browse-session` drives it.

    It ends on `browse-session close`, Enter, Ctrl-C, the close file, or when the window is closed.
    Without --login there is no window: it prints what `browse-session inspect` would, and ends.
    """
    for name in _NEED_LOGIN:
        if given[name] not in (None, False) and not login:
            raise click.UsageError(f"--{name.replace('_', '-')} needs --login.")
    if given["viewer_port"] and not given["viewer"]:
        raise click.UsageError("--viewer-port needs --viewer.")
    if login:
        given["download_dir"] = given["download_dir"] or platformdirs.user_downloads_path()
    host = _host(url, **given)
    if not login:
        output.echo_json(msgspec.to_builtins(run(host.look_once)))
        return
    if host.viewer_port is None and not options.display():
        raise click.ClickException(f"There is no display to open a window on. {_USE_VIEWER}")
    try:
        run(host.run)
    except UnavailableError as error:
        if host.viewer_port is None and "no display" in error.message:
            raise click.ClickException(f"{error.message} {_USE_VIEWER}") from error
        raise


def _host(
    url: str,
    *,
    control_file: str | None,
    login_close_file: str | None,
    export_cookies: str | None,
    viewer: bool,
    viewer_port: int | None,
    profile: str | Path | None,
    timeout: float,
    sandbox: bool | None,
    page_options: dict[str, Any],
    browser_options: dict[str, Any],
    **more: Any,
) -> Host:
    return Host(
        url=url,
        page_options=options.given(
            **page_options | more | options.identity(profile), timeout=timeout / 1000
        ),
        browser_options=options.given(**browser_options, sandbox=sandbox),
        control_path=_path(control_file),
        close_path=_path(login_close_file),
        cookie_path=_path(export_cookies),
        viewer_port=(viewer_port or 0) if viewer else None,
        tell=_tell,
    )


def _path(text: str | None) -> Path | None:
    return None if text is None else absolute(text)


def _tell(message: str) -> None:
    print("[info]", output.terminal_safe(message), file=sys.stderr, flush=True)
