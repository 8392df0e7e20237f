"""Printing. Page text is untrusted, so nothing printed here can steer a terminal."""

import json
import os
import re
import sys
from typing import TYPE_CHECKING, Any, NoReturn

from .._wire.credentials import text_without_credentials
from .._wire.errors import SketermError

if TYPE_CHECKING:
    from tqdm import tqdm

# C0 and C1 controls but tab and newline, and the separators that some readers take for a newline.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029]")


def _escape(match: re.Match[str]) -> str:
    return f"\\u{ord(match[0]):04x}"


def terminal_safe(text: str) -> str:
    """`text` with each control character spelled out, as in `\\u001b`."""
    return _CONTROLS.sub(_escape, text.replace("\r\n", "\n"))


def json_line(value: object) -> str:
    """`value` as one line of JSON that holds no raw control character."""
    return _CONTROLS.sub(_escape, json.dumps(value, ensure_ascii=False))


def echo(text: str) -> None:
    """Print text on stdout, at once."""
    print(terminal_safe(text), flush=True)


def echo_json(value: object) -> None:
    """Print plain data as one JSON line on stdout, at once."""
    print(json_line(value), flush=True)


def warn(message: str) -> None:
    """Print one line on stderr, under the command's name."""
    line = text_without_credentials(" ".join(message.split()))
    print("sketerm-async:", terminal_safe(line), file=sys.stderr, flush=True)


def progress_bar(**options: Any) -> "tqdm[NoReturn]":
    """A bar on stderr, which must be a terminal. It is wiped when it closes."""
    from tqdm import tqdm

    # A new terminal has a size of zero, on which tqdm would draw nothing.
    columns = os.get_terminal_size(sys.stderr.fileno()).columns or 80
    return tqdm(file=sys.stderr, leave=False, ncols=columns - 1, nrows=20, **options)


def describe(error: BaseException) -> str:
    """The cause of `error`, for someone who is not reading our code."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, SketermError):
        return error.message
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return f"{type(error).__name__}: {error} (set SKETERM_TRACEBACK=1 to see where)"
