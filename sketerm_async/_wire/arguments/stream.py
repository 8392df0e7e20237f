"""Streams and polled frames."""

from typing import Annotated, ClassVar, Literal

import msgspec

from ..page.limits import MAX_FPS
from .base import TabArguments


class FrameArguments(TabArguments, kw_only=True):
    tool: ClassVar[str] = "web_frame"
    timeout_ms: int = 1000
    since: Annotated[int, msgspec.Meta(ge=0)] = 0
    format: Literal["jpeg", "png"] = "jpeg"
    quality: int = 70
    max_width: int | None = None


class StreamArguments(TabArguments, kw_only=True):
    tool: ClassVar[str] = "web_stream"
    max_fps: Annotated[int, msgspec.Meta(ge=1, le=MAX_FPS)] | None = None
    audio: bool = True
    encoding: Literal["raw", "encoded"] = "raw"
    video_codecs: list[Literal["h264", "av1"]] | None = None
