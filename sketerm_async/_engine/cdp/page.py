"""A page's frames, loads, dialogs and pictures."""

from typing import Any

from msgspec import field

from .base import Command, Data, Event


class Frame(Data):
    id: str
    loader_id: str
    url: str
    security_origin: str
    parent_id: str = ""
    name: str = ""
    url_fragment: str = ""
    unreachable_url: str | None = None


class FrameTree(Data):
    frame: Frame
    child_frames: "tuple[FrameTree, ...]" = ()


class HistoryEntry(Data):
    id: int
    url: str
    title: str


class Viewport(Data):
    page_x: float
    page_y: float
    client_width: float
    client_height: float


class VisualViewport(Viewport):
    scale: float


class Size(Data):
    width: float
    height: float


class Clip(Data):
    x: float
    y: float
    width: float
    height: float
    scale: float


class ScreencastMetadata(Data):
    device_width: float
    device_height: float
    timestamp: float | None = None


class AddedScript(Data):
    identifier: str


class EncodedFile(Data):
    data: str


class World(Data):
    execution_context_id: int


class Frames(Data):
    frame_tree: FrameTree


class LayoutMetrics(Data):
    css_layout_viewport: Viewport
    css_visual_viewport: VisualViewport
    css_content_size: Size


class History(Data):
    current_index: int
    entries: tuple[HistoryEntry, ...]


class StartedLoad(Data):
    loader_id: str | None = None
    error_text: str | None = None
    is_download: bool = False


class Resource(Data):
    content: str
    base64_encoded: bool


class Page:
    class AddScriptToEvaluateOnNewDocument(Command[AddedScript]):
        source: str
        world_name: str | None = None
        run_immediately: bool | None = None

    class BringToFront(Command[None]): ...

    class CaptureScreenshot(Command[EncodedFile]):
        format: str | None = None
        quality: int | None = None
        clip: Clip | None = None
        capture_beyond_viewport: bool | None = None
        optimize_for_speed: bool | None = None

    class CreateIsolatedWorld(Command[World]):
        frame_id: str
        world_name: str | None = None

    class Enable(Command[None]):
        enable_file_chooser_opened_event: bool | None = None

    class GetFrameTree(Command[Frames]): ...

    class GetLayoutMetrics(Command[LayoutMetrics]): ...

    class GetNavigationHistory(Command[History]): ...

    class GetResourceContent(Command[Resource]):
        frame_id: str
        url: str

    class HandleJavaScriptDialog(Command[None]):
        accept: bool
        prompt_text: str | None = None

    class Navigate(Command[StartedLoad]):
        url: str
        referrer: str | None = None
        referrer_policy: str | None = None
        frame_id: str | None = None

    class NavigateToHistoryEntry(Command[None]):
        entry_id: int

    class PrintToPDF(Command[EncodedFile]):
        landscape: bool | None = None
        print_background: bool | None = None
        paper_width: float | None = None
        paper_height: float | None = None
        margin_top: float | None = None
        margin_bottom: float | None = None
        margin_left: float | None = None
        margin_right: float | None = None
        prefer_css_page_size: bool | None = field(default=None, name="preferCSSPageSize")

    class Reload(Command[None]): ...

    class RemoveScriptToEvaluateOnNewDocument(Command[None]):
        identifier: str

    class ScreencastFrameAck(Command[None]):
        session_id: int

    class SetBypassCSP(Command[None]):
        enabled: bool

    class SetInterceptFileChooserDialog(Command[None]):
        enabled: bool

    class StartScreencast(Command[None]):
        format: str | None = None
        quality: int | None = None
        max_width: int | None = None
        max_height: int | None = None
        send_last_frame: bool | None = None

    class StopLoading(Command[None]): ...

    class StopScreencast(Command[None]): ...

    class DomContentEventFired(Event): ...

    class DownloadWillBegin(Event):
        frame_id: str
        guid: str
        url: str
        suggested_filename: str

    class FileChooserOpened(Event):
        frame_id: str
        mode: str
        backend_node_id: int | None = None

    class FrameAttached(Event):
        frame_id: str
        parent_frame_id: str

    class FrameDetached(Event):
        frame_id: str
        reason: str

    class FrameNavigated(Event):
        frame: Frame
        type: str

    class FrameRequestedNavigation(Event):
        frame_id: str
        url: str
        disposition: str

    class FrameResized(Event): ...

    class FrameStartedLoading(Event): ...

    class FrameStartedNavigating(Event):
        frame_id: str
        url: str
        loader_id: str
        navigation_type: str

    class FrameStoppedLoading(Event):
        frame_id: str

    class JavascriptDialogClosed(Event):
        result: bool

    class JavascriptDialogOpening(Event):
        url: str
        message: str
        type: Any
        default_prompt: str = ""

    class LoadEventFired(Event): ...

    class NavigatedWithinDocument(Event):
        frame_id: str
        url: str

    class ScreencastFrame(Event):
        data: str
        metadata: ScreencastMetadata
        session_id: int

    class WindowOpen(Event):
        url: str
        window_features: list[str]
