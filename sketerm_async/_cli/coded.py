"""Commands whose failures a program reads: one JSON line on stderr, and status 1."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from .._live.errors import Code, LiveSessionError
from .output import describe, json_line


class CodedCommand(click.Command):
    """Reports every failure, a usage error too, under `code`."""

    def __init__(self, *args: Any, code: Code, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._code = code

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with self._reporting():
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with self._reporting():
            return super().invoke(ctx)

    def _failure(self, error: Exception) -> tuple[str, str]:
        if isinstance(error, click.ClickException):
            message = error.format_message()
            # A stray argument is most often a password that was meant for standard input.
            if message.startswith("Got unexpected extra argument"):
                message = "Too many arguments. A value to fill is read from standard input."
            return self._code, message
        if isinstance(error, LiveSessionError):
            is_own = error.code == self._code
            return self._code, error.message if is_own else f"{error.code}: {error.message}"
        return self._code, describe(error)

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except (click.exceptions.Exit, click.Abort, BrokenPipeError):
            raise
        except click.exceptions.NoArgsIsHelpError as help:
            help.show()
            raise click.exceptions.Exit(1) from None
        except Exception as error:
            if os.environ.get("SKETERM_TRACEBACK"):
                raise
            code, message = self._failure(error)
            print(json_line({"error": {"code": code, "message": message}}), file=sys.stderr)
            raise click.exceptions.Exit(1) from None


class CodedGroup(CodedCommand, click.Group):
    """Reports the session's failures under their own codes, and any other under `code`."""

    def _failure(self, error: Exception) -> tuple[str, str]:
        if isinstance(error, LiveSessionError):
            return error.code, error.message
        return super()._failure(error)
