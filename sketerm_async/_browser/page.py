"""`Page`, put together from its parts."""

from .network.capture import Capturing
from .input.devices import Devices
from .network.downloads import Downloading
from .base.emulation import Emulating
from .base.scripts import Evaluating
from .content.evidence import Witnessing
from .input.popups_dialogs import Expecting
from .content.exports import Exporting
from .content.inspection import Inspecting
from .network.logs import Logs
from .base.navigation import Navigating
from .content.screenshots import Picturing
from .network.policy import Policing
from .content.reading import Reading
from .content.snapshots import Snapshotting
from .base.storage import Storing
from .stream.methods import Streaming
from .base.waits import Waiting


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
