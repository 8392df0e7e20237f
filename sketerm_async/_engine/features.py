"""The features that have hooks, and which tabs get them. Any other is made on first use."""

from .core.adoption import PageBindings
from .core.external_tabs import ExternalTabs
from .core.tabs import tabs_of
from .engine import Engine
from .feature_list import FeatureList, ListedFeature

# Every hook runs in this order, after the tab's own frames, requests and loads. A feature that has
# `options` is imported only when a call gives one of them, or when other code uses it.
FEATURES = (
    ListedFeature("navigation.emulation", "Emulation"),
    ListedFeature("input.dialogs", "Dialogs"),
    ListedFeature("input.open_requests", "OpenRequests"),
    ListedFeature("input.files.choosers", "FileChoosers", options=()),
    # Before those that ask whether the tab is untrusted, or log what was refused.
    ListedFeature("policy.guard", "Guard"),
    ListedFeature("direct.cookie_handover", "DirectCookies"),
    ListedFeature("navigation.settling", "Settling"),
    ListedFeature("navigation.size_limit", "SizeLimit"),
    # Before SnapshotBaseline, so that an open's snapshot shows what it waited for.
    ListedFeature("tree.waits", "WaitAfterLoad", options=("wait",)),
    ListedFeature("tree.snapshots", "SnapshotBaseline", options=("snapshot",)),
    ListedFeature("logs.network_log", "WebSocketLog"),
    ListedFeature("logs.network_log", "BlockedRequests"),
    ListedFeature("logs.bodies", "Bodies", options=()),
    ListedFeature("logs.capture", "Capture", options=("capture",)),
    ListedFeature("logs.console", "Console"),
    ListedFeature("downloads.transfers", "Downloads"),
    ListedFeature("downloads.relay", "DownloadRelay", when_attached=True),
    # After that, so that it sees a response last.
    ListedFeature("hooks.inherited_rules", "InheritedRules", when_attached=True),
    ListedFeature("stream.screencast", "Screencast"),
    ListedFeature("content.popups", "Popups"),
    ListedFeature(
        "hooks.overrides",
        "Overrides",
        options=("geolocation", "offline", "has_touch", "permissions"),
    ),
    ListedFeature(
        "hooks.credential_headers", "CredentialHeaders", options=("headers", "header_hosts")
    ),
    ListedFeature(
        "hooks.routing", "Routing", options=("headers", "http_credentials", "replay_har")
    ),
    ListedFeature("hooks.har.recording", "Recording", options=("record_har",)),
    ListedFeature("hooks.http", "HiddenTabs", options=()),
    ListedFeature("hooks.workers", "Workers"),
    ListedFeature("identity.storage_flush", "StorageFlush"),
    ListedFeature("identity.session_storage", "SessionStorage"),
    ListedFeature("identity.passkeys", "Authenticator"),
    # Late, so that a hook hears of an event after the features that it asks about it.
    ListedFeature("hooks.scope", "HookScope"),
    # After that, so that these scripts find the exposed functions.
    ListedFeature("hooks.scripts", "InitScripts", options=("init_scripts",)),
)


def assemble(engine: Engine) -> None:
    tabs_of(engine).features = FeatureList(FEATURES, is_attached=engine.settings.is_attached)
    engine.on_launch.append(engine.service(PageBindings).watch)
    if engine.settings.is_attached:
        engine.on_launch.append(engine.service(ExternalTabs).watch)
