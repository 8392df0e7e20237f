"""What the engine is made of. Importing this registers every tool."""

import importlib

from .content.pooled_tabs import PooledTab
from .content.read import PagedText
from .content.visits import Popups
from .core.adoption import PageBindings
from .core.external_tabs import ExternalTabs
from .core.tab import Feature
from .core.tabs import tabs_of
from .direct.jars import DirectCookies
from .downloads.relay import DownloadRelay
from .downloads.transfers import Downloads
from .engine import Engine
from .hooks.credential_headers import CredentialHeaders
from .hooks.har.recording import Recording
from .hooks.hooks import HookScope
from .hooks.overrides import Overrides
from .hooks.routing import Routing
from .hooks.scripts import InitScripts
from .hooks.workers import Workers
from .identity.passkeys import Authenticator
from .identity.session_storage import SessionStorage
from .identity.storage_flush import StorageFlush
from .input.devices import ToolDevices
from .input.dialogs import Dialogs
from .input.files.choosers import FileChoosers
from .input.locating import Locating
from .input.side_effects import OpenRequests
from .logs.bodies import Bodies
from .logs.capture import Capture
from .logs.console import Console
from .logs.network_log import BlockedRequests, WebSocketLog
from .navigation.emulation import Emulation
from .navigation.responses import Responses
from .navigation.settling import Settling
from .navigation.size_limit import SizeLimit
from .policy.guard import Guard
from .stream.screencast import Screencast
from .stream.streams import Streaming
from .tree.dom_inspector import DomInspector
from .tree.evaluate import LastValue
from .tree.reactions import Reactions
from .tree.snapshots import SnapshotBaseline
from .tree.tree import Tree
from .tree.waits import WaitAfterLoad
from .viewer.jpeg_screencast import JpegScreencast

# Every hook runs in this order, after the tab's own frames, requests and loads.
FEATURES: tuple[type[Feature], ...] = (
    Emulation,
    ToolDevices,
    Dialogs,
    OpenRequests,
    FileChoosers,
    # Before those that ask whether the tab is untrusted, or log what was refused.
    Guard,
    DirectCookies,
    Responses,
    Settling,
    SizeLimit,
    Tree,
    DomInspector,
    Reactions,
    Locating,
    LastValue,
    # Before SnapshotBaseline, so that an open's snapshot shows what it waited for.
    WaitAfterLoad,
    SnapshotBaseline,
    WebSocketLog,
    BlockedRequests,
    Bodies,
    Capture,
    Console,
    Downloads,
    DownloadRelay,
    Screencast,
    PagedText,
    Popups,
    PooledTab,
    Streaming,
    JpegScreencast,
    Overrides,
    CredentialHeaders,
    Routing,
    Recording,
    Workers,
    StorageFlush,
    SessionStorage,
    Authenticator,
    # Late, so that a hook hears of an event after the features that it asks about it.
    HookScope,
    # After that, so that these scripts find the exposed functions.
    InitScripts,
)

# The modules that have a `@tool`.
TOOL_MODULES = (
    ".capabilities",
    ".content.clipboard",
    ".content.inspection",
    ".content.matches",
    ".content.pdf",
    ".content.read",
    ".content.visits",
    ".direct.tools",
    ".downloads.tools",
    ".hooks.dialogs",
    ".hooks.events",
    ".hooks.functions",
    ".hooks.hooks",
    ".hooks.http",
    ".hooks.peek",
    ".hooks.routing",
    ".hooks.scripts",
    ".hooks.overrides",
    ".hooks.workers",
    ".hooks.har_blocks",
    ".identity.contexts",
    ".identity.profiles",
    ".identity.storage",
    ".input.acting",
    ".input.dialogs",
    ".input.files.choosers",
    ".input.locators",
    ".input.scripting.frames",
    ".input.scripting.scripts",
    ".logs.capture_tools",
    ".logs.console",
    ".logs.network_log",
    ".logs.request_details",
    ".navigation.navigate",
    ".navigation.opening",
    ".navigation.resources",
    ".navigation.settling",
    ".navigation.tab_tools",
    ".viewer.jpeg_screencast",
    ".viewer.tools",
    ".pictures.screenshots",
    ".policy.routes",
    ".policy.tools",
    ".stream.frame_poll",
    ".stream.streams",
    ".tree.evaluate",
    ".tree.snapshots",
    ".tree.waits",
)

for name in TOOL_MODULES:
    importlib.import_module(name, __package__)


def assemble(engine: Engine) -> None:
    tabs_of(engine).features = FEATURES
    engine.on_launch.append(engine.service(PageBindings).watch)
    if engine.settings.is_attached:
        engine.on_launch.append(engine.service(ExternalTabs).watch)
