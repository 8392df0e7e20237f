"""`sketerm-async view`: watch and drive a headless page from another browser."""

from pathlib import Path
from typing import Any

import click

from ..._browser.base.faces import core_of
from ..._browser.launch import open_browser
from ..._wire.page.limits import MAX_FPS
from .. import options
from ..option_flags import with_option_flags
from ..output import echo, warn
from ..running import run


@click.command()
@click.argument("url", type=options.URL)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=0,
    help="The loopback port to listen on.  [default: a free one]",
)
@click.option("--view-only", is_flag=True, help="Show the page, but take no input.")
@click.option(
    "--max-fps", type=click.IntRange(1, MAX_FPS), help="The most frames a second.  [default: 60]"
)
@options.viewport
@options.profile
@options.route
@options.timeout
@options.sandbox
@with_option_flags()
def command(**settings: Any) -> None:
    """Open URL with no window, and print a link at which you can watch and drive it.

    Whoever has the link controls the page. From another machine, forward its port with ssh -L.
    It runs until Ctrl-C, or until the page closes itself.
    """
    run(lambda: _view(**settings))


async def _view(
    url: str,
    port: int,
    view_only: bool,
    profile: str | Path | None,
    timeout: float,
    sandbox: bool | None,
    page_options: dict[str, Any],
    browser_options: dict[str, Any],
    **more: Any,
) -> None:
    page_options |= more | options.identity(profile)
    if page_options.keys() & {"profile", "profile_dir"}:
        # Many sign-ins last only for the session, and a person expects to find theirs again.
        page_options.setdefault("keep_session_cookies", True)
    async with (
        open_browser(timeout=timeout, sandbox=sandbox, **browser_options) as browser,
        browser.open_page(**options.given(**page_options)) as page,
        page.viewer(port=port, interactive=not view_only) as viewer,
    ):
        # Only now, so that what the page asks as it loads is the person's to answer.
        await core_of(viewer).give_to_person(url)
        echo(viewer.url)
        warn(
            "open that link in a browser, and press Ctrl-C here to end. From another machine, "
            f"first run: ssh -L {viewer.port}:127.0.0.1:{viewer.port} THIS-HOST"
        )
        await viewer.wait_closed()
