"""The checks of options whose type does not say it all."""

import os
import re
from collections.abc import Mapping

from ..._wire.errors import InvalidArgsError
from ..._wire.page.limits import MAX_SCALE, MAX_VIEWPORT_SIDE
from ..._wire.stream.framing import MAX_FPS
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


def instance_of(kind: type | tuple[type, ...], wanted: str) -> Check:
    """Its error does not quote the value, which may hold a secret."""

    def check(name: str, value: object) -> None:
        if not isinstance(value, kind):
            raise InvalidArgsError(f"{name} must be {wanted}, not {type(value).__name__}")

    return check
