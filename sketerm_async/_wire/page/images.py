"""Picture formats and their limits. Pillow is imported on first use."""

import io
from collections.abc import Mapping
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from PIL.Image import Image

    PillowImage = Image

ImageFormat = Literal["png", "jpeg", "webp"]
"""A screenshot's format."""

MAX_SIDE: Mapping[ImageFormat, int] = {"png": 65_500, "jpeg": 65_500, "webp": 16_383}
# Pillow takes more than this for a decompression bomb.
MAX_PIXELS = 89_000_000
DEFAULT_QUALITY = 80


def __getattr__(name: str) -> object:
    """`PillowImage`, for annotations that must resolve without making every import slow."""
    if name != "PillowImage":
        raise AttributeError(name)
    from PIL.Image import Image

    return Image


def image_size(data: bytes) -> tuple[int, int]:
    from PIL import Image

    return Image.open(io.BytesIO(data)).size


def convert_image(
    data: bytes, format: ImageFormat, quality: int | None, max_width: int | None = None
) -> bytes:
    """The picture in another format, shrunk if it is wider than `max_width`. Blocks."""
    from PIL import Image

    image = Image.open(io.BytesIO(data)).convert("RGB")
    if max_width:
        image.thumbnail((max_width, image.height))
    converted = io.BytesIO()
    image.save(converted, format, quality=DEFAULT_QUALITY if quality is None else quality)
    return converted.getvalue()
