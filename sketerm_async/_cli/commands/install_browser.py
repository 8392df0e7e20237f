"""`sketerm-async install-browser`: Chromium and its headless shell, with or without root."""

import click

from ..._engine.chromium.places import Build
from .. import output
from ..installing.builds import BUILDS, locate
from ..installing.installer import MIRROR_VARIABLE, Installer


@click.command("install-browser")
@click.option(
    "--download/--no-download",
    default=None,
    help="Always, or never, download Chrome for Testing.  [default: where packages cannot serve]",
)
@click.option("--update", is_flag=True, help="Bring what was downloaded up to the stable version.")
@click.option("--only", type=click.Choice(list(BUILDS)), help="Install just this build.")
@click.option(
    "--mirror",
    metavar="URL",
    envvar=MIRROR_VARIABLE,
    show_envvar=True,
    help="Download from here, and contact no host of Google's.",
)
@click.option("--dry-run", is_flag=True, help="Print the steps and take none.")
def command(
    download: bool | None, update: bool, only: Build | None, mirror: str | None, dry_run: bool
) -> None:
    """Install a browser, from the system's packages or into your cache.

    It installs the full browser, which can show a window, and the headless shell, which is
    faster. What is already there and new enough is left alone. Packages need root or sudo. Without
    them, and on Ubuntu, macOS and Windows, it downloads Chrome for Testing.
    """
    installer = Installer(
        say=output.echo,
        builds=[only] if only else list(BUILDS),
        download=download,
        update=update,
        mirror=mirror,
        dry_run=dry_run,
    )
    installer.run()
    if not dry_run:
        installer.check()
    for build, name in BUILDS.items():
        output.echo(f"{name}: {locate(build) or 'not installed'}")
