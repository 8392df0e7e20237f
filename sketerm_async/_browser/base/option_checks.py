"""The checks of options whose type does not say it all."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..._wire.errors import InvalidArgsError, IOFailedError
from ..._wire.network.blocking import string_tuple
from ..._wire.page.limits import MAX_FPS, MAX_SCALE, MAX_VIEWPORT_SIDE
from .options import Check, check_line, check_path

_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)


def check_viewport(viewport: object) -> tuple[int, int]:
    match viewport:
        case (int(width), int(height)) | {"width": int(width), "height": int(height)}:
            if 0 < width <= MAX_VIEWPORT_SIDE and 0 < height <= MAX_VIEWPORT_SIDE:
                return width, height
    raise InvalidArgsError(
        f"the viewport must be (width, height), each 1 to {MAX_VIEWPORT_SIDE}, not {viewport!r}"
    )


def check_headers(option: str, headers: object) -> None:
    if not isinstance(headers, Mapping):
        raise InvalidArgsError(f"{option} must map names to values")
    for name, value in headers.items():
        if not isinstance(name, str) or not _HEADER_NAME.fullmatch(name):
            # Not quoted: a common slip is to put the whole line, token and all, in the name.
            raise InvalidArgsError("a header's name may hold only letters, digits and hyphens")
        check_line(f"the header {name}", value)


def check_fps(name: str, value: object) -> None:
    if type(value) is not int or not 1 <= value <= MAX_FPS:
        raise InvalidArgsError(f"{name} must be a whole number from 1 to {MAX_FPS}, not {value!r}")


def check_scale(name: str, value: object) -> None:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 < value <= MAX_SCALE:
        raise InvalidArgsError(f"{name} must be above 0 and at most {MAX_SCALE}, not {value!r}")


def check_paths(name: str, value: object) -> None:
    paths = [value] if isinstance(value, str | os.PathLike) else value
    if not isinstance(paths, list | tuple):
        raise InvalidArgsError(f"{name} must be a list of paths")
    for path in paths:
        check_path(name, path)


def check_flags(name: str, value: Any) -> None:
    for flag in string_tuple(name, value):
        # Chromium would open anything else as a page.
        if not flag.startswith("--") or "\0" in flag:
            raise InvalidArgsError(f"each of {name} must start with --")


def check_base_url(name: str, value: object) -> None:
    if not (isinstance(value, str) and value.lower().startswith(("http://", "https://", "file:"))):
        raise InvalidArgsError(f"{name} must be a whole URL, such as https://example.com/")


def read_scripts(scripts: Any) -> tuple[str, ...]:
    """Each is JavaScript, or the `Path` of a file that holds it."""
    sources = []
    for script in scripts if isinstance(scripts, list | tuple) else [scripts]:
        if not isinstance(script, str | os.PathLike):
            raise InvalidArgsError(f"a script is text or a Path, not {type(script).__name__}")
        try:
            sources.append(
                script if isinstance(script, str) else Path(script).read_text("utf-8-sig")
            )
        except (OSError, UnicodeError) as error:
            raise IOFailedError(f"cannot read the script {script}: {error}") from None
    return tuple(sources)


def instance_of(kind: type | tuple[type, ...], wanted: str) -> Check:
    """Its error does not quote the value, which may hold a secret."""

    def check(name: str, value: object) -> None:
        if not isinstance(value, kind):
            raise InvalidArgsError(f"{name} must be {wanted}, not {type(value).__name__}")

    return check
