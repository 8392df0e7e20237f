"""`sketerm-async install-browser`: Chromium and its headless shell, from the system's packages."""

import os
import platform
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from typing import NamedTuple

import click

from .. import output
from ..builds import BUILDS, locate


class _Manager(NamedTuple):
    install: str
    packages: dict[str, str]
    refresh: str | None = None
    needs_root: bool = True


# By the program that gives each away. Where no shell is packaged, full Chromium does its work.
_MANAGERS = {
    "apt-get": _Manager(
        "env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends",
        {
            "full": "chromium chromium-sandbox fonts-liberation",
            "shell": "chromium-headless-shell chromium-sandbox fonts-liberation",
        },
        refresh="apt-get update",
    ),
    "dnf": _Manager("dnf install -y", {"full": "chromium", "shell": "chromium-headless"}),
    "apk": _Manager("apk add", {"full": "chromium", "shell": "chromium-headless-shell"}),
    "pacman": _Manager("pacman -S --needed --noconfirm", {"full": "chromium"}),
    "zypper": _Manager("zypper --non-interactive install", {"full": "chromium"}),
    "brew": _Manager("brew install --cask", {"full": "google-chrome"}, needs_root=False),
}
_BY_HAND = "Install Chromium or Google Chrome yourself, or set SKETERM_CHROMIUM to one."


@click.command("install-browser")
@click.option("--dry-run", is_flag=True, help="Print the commands and run none.")
def command(dry_run: bool) -> None:
    """Install Chromium with the system's package manager.

    It installs the full browser, which can show a window, and the headless shell, which is
    faster. What is already there is left alone. It uses sudo unless it runs as root.
    """
    missing = [build for build in BUILDS if locate(build) is None]
    if steps := _steps(missing):
        for step in steps:
            output.echo(shlex.join(step))
            if not dry_run:
                _run(step, may_fail=step is not steps[-1])
        if dry_run:
            return
    found = {build: locate(build) for build in BUILDS}
    if not any(found.values()):
        raise click.ClickException(f"No browser was found after the installation. {_BY_HAND}")
    for build, name in BUILDS.items():
        output.echo(f"{name}: {found[build] or 'not packaged for this system'}")


def _steps(missing: Sequence[str]) -> list[list[str]]:
    if not missing:
        return []
    program = next((name for name in _MANAGERS if shutil.which(name)), None)
    if program is None or _is_ubuntu():
        if "full" not in missing:
            return []
        reason = "Ubuntu has Chromium only as a snap" if program else "No package manager was found"
        raise click.ClickException(f"{reason}. {_BY_HAND}")
    manager = _MANAGERS[program]
    names = " ".join(manager.packages.get(build, "") for build in missing).split()
    if not names:
        return []
    steps = [manager.refresh.split()] if manager.refresh else []
    steps.append([*manager.install.split(), *dict.fromkeys(names)])
    if manager.needs_root and os.geteuid() != 0:
        if shutil.which("sudo") is None:
            raise click.ClickException(f"There is no sudo. As root, run: {shlex.join(steps[-1])}")
        return [["sudo", *step] for step in steps]
    return steps


def _is_ubuntu() -> bool:
    try:
        return platform.freedesktop_os_release()["ID"] == "ubuntu"
    except OSError:
        return False


def _run(step: list[str], *, may_fail: bool) -> None:
    # One dead third-party source fails a refresh, and need not stop the installation.
    status = subprocess.run(step, stdout=sys.stderr, check=False).returncode
    if status != 0 and not may_fail:
        raise click.ClickException(f"`{shlex.join(step)}` ended with status {status}.")
