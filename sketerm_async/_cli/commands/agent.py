"""`sketerm-async agent`: a browser for a coding agent, from any shell or over MCP."""

import json
import sys
from importlib import resources
from typing import Any

import click

from ..._live import exchange
from ..._platform import processes
from ..._wire.extras import require_extra
from ..agent import starting
from ..agent.forwarding import ACTIONS, control_path, forward
from ..agent.session import detach, run_session
from ..agent.settings import open_toolset, with_settings
from ..agent.subcommands import NAMES, json_flag, parse, session_flag, subcommand
from ..output import echo, echo_json
from ..running import run


class _Group(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*NAMES, *self.commands]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return subcommand(cmd_name) if cmd_name in NAMES else self.commands.get(cmd_name)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta["words"], ctx.obj = list(args), []
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> None:
        super().invoke(ctx)
        for wish in ctx.obj:
            if wish.name in ("script", "view") and not starting.is_running(wish.session):
                raise click.ClickException(f"there is no session {wish.session}")
            starting.ensure_running(wish.session, ctx.meta["words"])
            raise click.exceptions.Exit(forward(wish.session, ctx.meta["words"]))


@click.group("agent", cls=_Group)
def command() -> None:
    """Drive a browser one command at a time. `skill` prints a short guide.

    The first call starts a headless session in the background. It ends on `stop`, or when idle.
    """


@command.command()
@session_flag
@json_flag
def stop(session: str, as_json: bool) -> None:
    """End the session, and close its browser."""
    was_running = starting.stop(session)
    if as_json:
        echo_json({"ok": True, "data": {"stopped": was_running}})
    else:
        echo(f"Stopped session {session}." if was_running else f"There is no session {session}.")


@command.command()
@json_flag
def sessions(as_json: bool) -> None:
    """List the running sessions, with their tabs' addresses."""
    found = [
        {"name": name, "urls": exchange.call(control_path(name), "status", {}, ACTIONS)}
        for name in starting.sessions()
    ]
    if as_json:
        echo_json({"ok": True, "data": found})
    for each in () if as_json else found:
        echo(" ".join([each["name"], *each["urls"]]))


@command.command()
def skill() -> None:
    """Print a short guide for a coding agent."""
    echo(resources.files(starting.__package__).joinpath("skill.md").read_text("utf-8").rstrip())


@command.command()
@with_settings
def mcp(settings: dict[str, Any]) -> None:
    """Serve the browser tools over MCP, on standard input and output."""
    require_extra("mcp", "`agent mcp`")
    from ..._service.mcp.browsing import illustrated
    from ..._service.mcp.server import serve_tools

    async def serve() -> None:
        async with open_toolset(settings, illustrated) as toolset:
            await serve_tools(toolset)

    run(serve)


@command.command(hidden=True)
def session() -> None:
    """Hold the session for the command line on standard input."""
    first = parse(json.load(sys.stdin))
    processes.become_daemon()
    run(run_session, first, detach)
