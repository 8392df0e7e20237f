"""The features that every tab starts with. One with no hook is made on first use instead."""

from .content.pooled_tabs import Popups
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
from .input.dialogs import Dialogs
from .input.files.choosers import FileChoosers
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
from .tree.dom_inspector import DomInspector
from .tree.snapshots import SnapshotBaseline
from .tree.tree import Tree
from .tree.waits import WaitAfterLoad

# Every hook runs in this order, after the tab's own frames, requests and loads.
FEATURES: tuple[type[Feature], ...] = (
    Emulation,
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
    Popups,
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


def assemble(engine: Engine) -> None:
    tabs_of(engine).features = FEATURES
    engine.on_launch.append(engine.service(PageBindings).watch)
    if engine.settings.is_attached:
        engine.on_launch.append(engine.service(ExternalTabs).watch)
