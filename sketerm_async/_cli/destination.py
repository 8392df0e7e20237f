"""Where a command's one file goes: a path, standard output, or a name that is still free."""

import itertools
import os
import sys
from pathlib import Path

import click

from .._platform import filesystem
from . import output


def _check(ctx: click.Context, param: click.Parameter, out: str | None) -> str | None:
    if out == "-":
        if sys.stdout.isatty():
            raise click.BadParameter("standard output is a terminal; send it to a file or a pipe")
    elif out is not None:
        if not out or out.endswith(("/", os.sep)) or Path(out).is_dir():
            raise click.BadParameter(f"{out!r} is not the name of a file")
        if not filesystem.long_path(Path(out).parent).is_dir():
            raise click.BadParameter(f"there is no directory {str(Path(out).parent)!r}")
    return out


option = click.option(
    "-o",
    "--out",
    "--output",
    metavar="PATH",
    callback=_check,
    help="The file to write, or - for stdout. By default, a new file in this directory.",
)


def write(data: bytes, out: str | None, default_name: str) -> None:
    """Write `data` and print its path. Only a file that `out` names is ever replaced."""
    if out == "-":
        sys.stdout.buffer.write(data)
    elif out is None:
        output.echo(str(_write_new(data, Path(filesystem.usable_name(default_name)))))
    else:
        filesystem.long_path(Path(out)).write_bytes(data)
        output.echo(out)


def _write_new(data: bytes, first: Path) -> Path:
    numbered = (first.with_stem(f"{first.stem}-{number}") for number in itertools.count(2))
    path = first
    while True:
        try:
            with filesystem.long_path(path).open("xb") as file:
                file.write(data)
        except FileExistsError:
            path = next(numbered)
        else:
            return path
