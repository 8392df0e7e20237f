"""`Page`: the public face of a `PageCore`, from one class of methods for each subject.

The imports say where each lives, and the reference lists the methods by these subjects.
"""

from .._wire.public import public
from .base.navigation import NavigationMethods
from .content.evidence import EvidenceMethods
from .content.exports import ExportMethods
from .content.inspection import InspectionMethods
from .content.reading import ReadingMethods
from .content.screenshots import ScreenshotMethods
from .content.snapshots import SnapshotMethods
from .hooks.methods import PageHookMethods
from .identity.storage import StorageMethods
from .input.actions import ActionMethods
from .input.devices import DeviceMethods
from .input.frames import FrameMethods
from .input.popups_dialogs import PopupAndDialogMethods
from .input.uploads import FileChooserMethods
from .network.downloads import DownloadMethods
from .network.logs import LogMethods
from .network.traffic import TrafficMethods
from .records.methods import RecordMethods
from .trace.methods import TraceMethods
from .viewer.methods import ViewerMethods


@public
class Page(
    ActionMethods,
    PopupAndDialogMethods,
    FileChooserMethods,
    FrameMethods,
    DeviceMethods,
    EvidenceMethods,
    SnapshotMethods,
    RecordMethods,
    ReadingMethods,
    ScreenshotMethods,
    LogMethods,
    InspectionMethods,
    DownloadMethods,
    ExportMethods,
    ViewerMethods,
    PageHookMethods,
    TraceMethods,
    TrafficMethods,
    StorageMethods,
    NavigationMethods,
):
    """A browser tab. Get one from `Browser.open_page` or `Browser.new_page`.

    Any task may use it. Its actions run in the order they were called. Each `timeout` is in
    seconds, defaults to the browser's (30), and does not count time spent queued behind earlier
    calls on the page.
    """
