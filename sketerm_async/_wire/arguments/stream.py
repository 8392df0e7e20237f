"""Streams and polled frames."""

from typing import Annotated, ClassVar, Literal

import msgspec

from ..page.limits import MAX_FPS
from .base import ImageResult, Result, TabArguments, always


class FrameResult(ImageResult, kw_only=True):
    """If it is `unchanged` it has no picture, and no sizes."""

    frame: int
    unchanged: bool = always(False)
    format: str = always("jpeg")
    width: int | None = None
    height: int | None = None
    viewport_width: int | None = None
    viewport_height: int | None = None
    bytes: int | None = None


class FrameArguments(TabArguments[FrameResult], kw_only=True):
    tool: ClassVar[str] = "web_frame"
    timeout_ms: int = 1000
    since: Annotated[int, msgspec.Meta(ge=0)] = 0
    format: Literal["jpeg", "png"] = "jpeg"
    quality: int = 70
    max_width: int | None = None


class StreamResult(Result, kw_only=True):
    protocol_version: int
    max_unacked_frames: int
    pixel_format: str
    encoding: str = always("raw")
    popups: bool = always(False)
    pane: int | None = None
    socket_path: str
    token: str
    audio: bool
    max_fps: int | None = None


class StreamArguments(TabArguments[StreamResult], kw_only=True):
    tool: ClassVar[str] = "web_stream"
    max_fps: Annotated[int, msgspec.Meta(ge=1, le=MAX_FPS)] | None = None
    audio: bool = True
    encoding: Literal["raw", "encoded"] = "raw"
    video_codecs: list[Literal["h264", "av1"]] | None = None
