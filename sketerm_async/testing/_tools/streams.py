"""Opening a page stream."""

from ..._wire.errors import ConflictError
from ..._wire.input.events import InputEvent, KeyEvent, TextEvent
from ..._wire.stream.events import check_viewport
from ..._wire.stream.framing import ENDPOINT_FACTS
from .._stream import ScriptedStream
from .._stream_player import StreamPlayer
from .._tab import TabState
from .._web import CONNECTION_TASKS
from .acting import press_chord, type_text
from .registry import Arguments, Facts, tab_tool


def _act(tab: TabState, event: InputEvent) -> None:
    if isinstance(event, TextEvent):
        type_text(tab, event.text)
    elif isinstance(event, KeyEvent) and event.action == "down":
        press_chord(tab, event.chord, event.modifiers)
    tab.touch()


@tab_tool("web_stream")
async def open_stream(tab: TabState, arguments: Arguments) -> Facts:
    if tab.stream and not tab.stream.is_closed:
        raise ConflictError("the page already has a stream")
    check_viewport(*tab.viewport)
    scripts = tab.world.stream_scripts
    tab.stream = scripts.pop(0) if scripts else ScriptedStream()
    tab.max_fps = arguments.get("max_fps", tab.max_fps)
    player = StreamPlayer(tab, tab.stream, _act)
    return {
        **ENDPOINT_FACTS,
        "pane": tab.handle,
        "socket_path": str(await CONNECTION_TASKS.get().start(player.serve)),
        "token": player.token,
        "audio": arguments["audio"],
        "max_fps": tab.max_fps,
    }
