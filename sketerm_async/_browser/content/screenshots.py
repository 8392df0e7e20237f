"""Pictures of a page."""

from collections.abc import Iterable
from typing import Any, Literal, get_args

import msgspec

import sketerm_async

from ..._wire.arguments.content import Clip, ScreenshotArguments
from ..._wire.arguments.input import LocatorQueryArguments
from ..._wire.arguments.stream import FrameArguments
from ..._wire.codec import parse
from ..._wire.errors import InvalidArgsError, ProtocolMismatchError
from ..._wire.input.commands import Command
from ..._wire.page.images import ImageFormat, image_size
from ..._wire.public import public
from ..._wire.results import ToolResult
from ..base.core import read
from ..base.faces import PageBase
from ..base.handles import held_by
from ..base.saving import PathLike, SavedFile, absolute, save
from ..network.logs import check_cursor

Rectangle = tuple[float, float, float, float]
"""An x, y, width and height, in CSS pixels."""

_FORMAT_OF_SUFFIX: dict[str, ImageFormat] = {".jpg": "jpeg", ".jpeg": "jpeg", ".webp": "webp"}


@public
class Screenshot(msgspec.Struct, frozen=True):
    """An encoded image. `width` and `height` are in image pixels, not CSS pixels."""

    data: bytes
    format: ImageFormat
    width: int
    height: int

    @property
    def mime_type(self) -> str:
        """The image's MIME type, such as `image/png`."""
        return f"image/{self.format}"

    async def save(self, path: PathLike) -> SavedFile:
        """Write the image to `path`, replacing any file there."""
        return await save(path, self.data)

    def __repr__(self) -> str:
        return f"<Screenshot {self.width}x{self.height} {self.format}, {len(self.data):,} bytes>"


@public
class PolledFrame(Screenshot, frozen=True):
    """A screenshot from `Page.poll_frame`."""

    serial: int
    """Pass this as `since` to wait for the next change."""
    viewport: tuple[int, int]
    """The viewport's size in CSS pixels, the unit of mouse coordinates."""


class ScreenshotMethods(PageBase):
    """Pictures."""

    async def screenshot(
        self,
        path: PathLike | None = None,
        *,
        full_page: bool = False,
        clip: Rectangle | None = None,
        format: ImageFormat | None = None,
        quality: int | None = None,
        mask: Iterable["sketerm_async.Locator"] = (),
        timeout: float | None = None,
    ) -> Screenshot:
        """Take a screenshot of the viewport, and save it to `path` if one is given.

        Args:
            full_page: Capture the whole document. Engine only.
            clip: Capture (x, y, width, height), in CSS pixels from the viewport's top left corner.
                It may reach beyond the viewport. Engine only.
            format: `"png"`, `"jpeg"` or `"webp"`. The default follows the suffix of `path`, or is
                PNG.
            quality: From 1 to 100, 80 by default. Not for PNG.
            mask: Locators of elements to cover with magenta boxes. Engine only.
        """
        place = None if path is None else absolute(path)
        format = format or _FORMAT_OF_SUFFIX.get(place.suffix.lower() if place else "", "png")
        _check_encoding(format, quality, get_args(ImageFormat))
        options = ScreenshotArguments(
            format=format, quality=quality, full_page=full_page, clip=_clip(clip)
        )
        if full_page and clip is not None:
            raise InvalidArgsError("give full_page or clip, not both")
        for locator in mask:
            self._core.backend.require("engine", "masking elements in a picture")
            finding = LocatorQueryArguments(
                steps=held_by(self._core, locator).steps, command=Command(verb="ids")
            )
            options.mask += tuple((await self._core.run(finding, timeout=timeout)).value)
        picture = _picture(await self._core.call(options, timeout=timeout), format)
        if place:
            await picture.save(place)
        return picture

    async def poll_frame(
        self,
        *,
        since: int = 0,
        format: Literal["jpeg", "png"] = "jpeg",
        quality: int | None = None,
        max_width: int | None = None,
        timeout: float = 1.0,
    ) -> PolledFrame | None:
        """Wait until the viewport looks different, and return a screenshot of it.

        `since` is the `serial` of the frame to compare with. Returns None if nothing changes within
        `timeout` seconds. `max_width`, from 64 to 3,840, scales the image down. On a Sketerm the
        wait blocks every page, so keep it short there.
        """
        _check_encoding(format, quality, ("jpeg", "png"))
        if max_width is not None and not (isinstance(max_width, int) and 64 <= max_width <= 3840):
            raise InvalidArgsError(f"max_width must be from 64 to 3840, not {max_width!r}")
        arguments = FrameArguments(since=check_cursor(since), format=format, max_width=max_width)
        if quality is not None:
            arguments.quality = quality
        result = await self._core.call(arguments, timeout=timeout, ordered=False)
        if (frame := read(arguments, result)).unchanged:
            return None
        picture, serial = _picture(result, format), frame.frame
        viewport = parse((frame.viewport_width, frame.viewport_height), tuple[int, int])
        return PolledFrame(picture.data, format, picture.width, picture.height, serial, viewport)


def _check_encoding(format: str, quality: int | None, formats: tuple[str, ...]) -> None:
    if format not in formats:
        raise InvalidArgsError(f"format must be one of {', '.join(formats)}, not {format!r}")
    if quality is not None and format == "png":
        raise InvalidArgsError("PNG is lossless and takes no quality")
    if quality is not None and not (isinstance(quality, int) and 1 <= quality <= 100):
        raise InvalidArgsError(f"quality must be a whole number from 1 to 100, not {quality!r}")


def _clip(clip: Any) -> Clip | None:
    match clip:
        case None:
            return None
        case (x, y, width, height) | {"x": x, "y": y, "width": width, "height": height}:
            numbers = (x, y, width, height)
            is_finite = all(isinstance(n, int | float) and -(2**31) < n < 2**31 for n in numbers)
            if is_finite and width > 0 and height > 0:
                return Clip(x, y, width, height)
    raise InvalidArgsError(f"clip must be (x, y, width, height) with an area, not {clip!r}")


def _picture(result: ToolResult, format: ImageFormat) -> Screenshot:
    if not result.images:
        raise ProtocolMismatchError(f"{result.tool} answered with no image")
    facts, data = result.structured or {}, result.images[0]
    size = (facts["width"], facts["height"]) if "width" in facts else image_size(data)
    return Screenshot(data, format, *size)
