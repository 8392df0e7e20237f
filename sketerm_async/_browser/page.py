"""`Page`, put together from its parts."""

from .capturing import Capturing
from .devices import Devices
from .downloading import Downloading
from .emulating import Emulating
from .evaluating import Evaluating
from .evidence import Witnessing
from .expecting import Expecting
from .exporting import Exporting
from .inspecting import Inspecting
from .logs import Logs
from .navigating import Navigating
from .picturing import Picturing
from .policing import Policing
from .reading import Reading
from .snapshotting import Snapshotting
from .storing import Storing
from .streaming import Streaming
from .waiting import Waiting


class Page(
    Expecting,
    Devices,
    Witnessing,
    Snapshotting,
    Waiting,
    Reading,
    Picturing,
    Logs,
    Inspecting,
    Downloading,
    Exporting,
    Streaming,
    Policing,
    Capturing,
    Evaluating,
    Storing,
    Emulating,
    Navigating,
):
    """One tab. Get one from `Browser.open_page` or `Browser.new_page`.

    Any task may use it. Its actions run in the order they were called. `timeout` is in seconds,
    defaults to the browser's, and covers the work but not the wait for a turn.
    """
