"""The options that say what a page is told about its device and its user."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from ..._wire.capabilities import Extension
from ..._wire.codec import given
from ..._wire.errors import InvalidArgsError, ProtocolMismatchError
from .browser_base import BrowserBase
from .page_base import PageBase
from .page_options import PageOptions

MAX_VIEWPORT_SIDE = 16384
_CHOICES = {"color_scheme": ("light", "dark"), "reduced_motion": ("reduce", "no-preference")}
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_CONTROL = re.compile(r"[\0-\x08\n-\x1f\x7f]")


class EmulationMethods(PageBase):
    @classmethod
    def _prepare_open(
        cls, browser: BrowserBase, options: PageOptions, wire: dict[str, Any]
    ) -> None:
        super()._prepare_open(browser, options, wire)
        if (viewport := options.get("viewport")) is not None:
            wire["width"], wire["height"] = check_viewport(viewport)
        for name, choices in _CHOICES.items():
            if options.get(name) not in (None, *choices):
                raise InvalidArgsError(f"{name} must be {' or '.join(map(repr, choices))}")
        wire |= given(**{name: options.get(name) for name in (*_CHOICES, "device_scale_factor")})
        for name in ("headers", "user_agent", "locale", "timezone"):
            if value := options.get(name):
                browser._require(Extension.PAGE_IDENTITY, f"{name}=")
                wire[name] = _check_headers(value) if name == "headers" else _one_line(name, value)

    async def _opened(self, options: PageOptions, facts: dict[str, Any]) -> None:
        await super()._opened(options, facts)
        for name in _CHOICES:
            if (wanted := options.get(name)) and facts.get(name) != wanted:
                raise ProtocolMismatchError(f"the server did not confirm {name}={wanted!r}")


def check_viewport(viewport: object) -> tuple[int, int]:
    match viewport:
        case (int(width), int(height)) | {"width": int(width), "height": int(height)}:
            if 0 < width <= MAX_VIEWPORT_SIDE and 0 < height <= MAX_VIEWPORT_SIDE:
                return width, height
    raise InvalidArgsError(
        f"the viewport must be (width, height), each 1 to {MAX_VIEWPORT_SIDE}, not {viewport!r}"
    )


def _check_headers(headers: object) -> dict[str, str]:
    if not isinstance(headers, Mapping):
        raise InvalidArgsError("headers must map names to values")
    for name in headers:
        if not isinstance(name, str) or not _HEADER_NAME.fullmatch(name):
            # Not quoted: a common slip is to put the whole line, token and all, in the name.
            raise InvalidArgsError("a header's name may hold only letters, digits and hyphens")
    return {name: _one_line(f"the header {name}", value) for name, value in headers.items()}


def _one_line(what: str, value: object) -> str:
    if not isinstance(value, str) or _CONTROL.search(value):
        raise InvalidArgsError(f"{what} must be one line of text")
    return value
