"""`sketerm-async engine`: the bundled server, which parses its own arguments."""

import click

from ..._engine.main import main


class _Unparsed(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.args = args
        return args


@click.command("engine", cls=_Unparsed)
@click.pass_context
def command(ctx: click.Context) -> None:
    """Serve the browser tools over MCP on standard input and output."""
    ctx.exit(main(ctx.args))
