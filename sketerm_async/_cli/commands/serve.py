"""`sketerm-async serve`: the fetch service."""

import contextlib
import logging
import os
import signal
from collections.abc import Awaitable, Callable, Iterator
from pathlib import Path
from typing import Any

import anyio
import click

from ..._browser.browser_options import BrowserOptions
from ..._platform import console
from ..._service.core import Service, open_service
from ..._service.settings import Settings
from ..._wire.extras import require_extra
from ..._wire.network.hosts import join_host_port
from ..._wire.network.policy import NetworkPolicy
from .. import options
from ..option_flags import attaching_flags
from ..output import warn
from ..running import LOOP

# All that a browser on another machine can be held to.
_ANY_HOST = NetworkPolicy(
    any_host=True, allow_private_addresses=True, allow_schemes=("http", "https", "ws", "wss")
)
_EPILOG = "Limits and the token are set in the environment, as SKETERM_SERVER_<NAME>."


@contextlib.contextmanager
def _usage_errors_exit_with_1() -> Iterator[None]:
    """As they do in the server that this one stands in for."""
    try:
        yield
    except click.UsageError as error:
        error.show()
        raise click.exceptions.Exit(1) from None


class _Group(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _usage_errors_exit_with_1():
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with _usage_errors_exit_with_1():
            return super().invoke(ctx)


@click.group("serve", cls=_Group, epilog=_EPILOG)
def command() -> None:
    """Run the fetch service over HTTP or MCP."""


@command.command(epilog=_EPILOG)
@click.option(
    "--host",
    default="127.0.0.1",
    show_default=True,
    help="The address to listen on. Any but loopback needs a token.",
)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8000,
    show_default=True,
    help="The port to listen on; 0 takes a free one.",
)
@options.allow_private
@options.sandbox
def http(host: str, port: int, allow_private: tuple[str, ...], sandbox: bool | None) -> None:
    """Serve pages and screenshots as a JSON API."""
    require_extra("serve", "`serve http`")
    from ..._service.http.server import listen, serve_http

    settings = Settings.from_environment(os.environ)

    async def serve(service: Service, stop: anyio.Event) -> None:
        listener = listen(host, port, settings)
        warn(f"listening on http://{join_host_port(host, listener.getsockname()[1])}")
        await serve_http(service, listener, stop)

    anyio.run(_run, serve, settings, allow_private, sandbox, backend_options=LOOP)


@command.command(epilog=_EPILOG)
@click.option("--browse", is_flag=True, help="Add tools that click, fill and scroll.")
@click.option(
    "--files-dir",
    type=click.Path(file_okay=False, path_type=Path),
    help="With --browse: the one folder for uploads and downloads.",
)
@options.allow_private
@options.sandbox
@attaching_flags
def mcp(
    browse: bool,
    files_dir: Path | None,
    allow_private: tuple[str, ...],
    sandbox: bool | None,
    cdp_url: str | None,
    cdp_headers: dict[str, str],
) -> None:
    """Serve reading tools to an agent, on standard input and output."""
    if files_dir and not browse:
        raise click.UsageError("--files-dir needs --browse")
    if cdp_url and not browse:
        raise click.UsageError("--cdp-url needs --browse")
    settings = Settings.from_environment(os.environ)
    require_extra("mcp", "`serve mcp`")
    from ..._service.mcp.browsing import open_browsing
    from ..._service.mcp.server import serve_mcp

    async def serve(service: Service, stop: anyio.Event) -> None:
        if browse:
            policy = service.policy
            where: BrowserOptions = {"sandbox": sandbox}
            if cdp_url:
                where = {"cdp_url": cdp_url, "cdp_headers": cdp_headers}
                policy = policy if settings.egress else _ANY_HOST
            async with open_browsing(policy, where, files_dir) as toolset:
                await serve_mcp(service, toolset, stop)
        else:
            await serve_mcp(service, None, stop)

    anyio.run(_run, serve, settings, allow_private, sandbox, backend_options=LOOP)


async def _run(
    serve: Callable[[Service, anyio.Event], Awaitable[None]],
    settings: Settings,
    allow_private: tuple[str, ...],
    sandbox: bool | None,
) -> None:
    """The first signal asks for a clean stop, and a second ends the process at once."""
    logging.basicConfig(format="sketerm-async: %(levelname)s %(message)s")
    stop = anyio.Event()

    def on_signal() -> None:
        for each in console.STOP_SIGNALS:
            signal.signal(each, signal.SIG_DFL)
        stop.set()

    for each in console.STOP_SIGNALS:
        console.on_signal(each, on_signal)
    async with open_service(settings, allow_private, sandbox) as service:
        await serve(service, stop)
