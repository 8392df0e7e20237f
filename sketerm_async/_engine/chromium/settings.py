"""The engine's settings, and the Chromium flags that follow from them."""

import shutil
import sys
from collections.abc import Mapping
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

from ..._platform import processes
from .discovery import Kind

_FEATURES_ON = (
    # Without it, one tab's spinning frame shares a process with other tabs and hangs them.
    "DisableProcessReuse",
    "CDPScreenshotNewSurface",
    # The prefetches of speculation rules pass by interception. With no slots, none ever starts.
    "PrefetchSchedulerTesting:kPrefetchSchedulerTestingActiveSetSizeLimitForBase/0"
    "/kPrefetchSchedulerTestingActiveSetSizeLimitForBurst/0",
    # On Linux the network's own process has no sandbox, and is a seventh of the work of a start.
    *(["NetworkServiceInProcess2"] if sys.platform == "linux" else []),
)
_FEATURES_OFF = (
    # Each of these makes a load build or keep something that a program has no use for.
    "RenderDocument",
    "BackForwardCache",
    "PaintHolding",
    "Prerender2",
    # It drops a second click on a link while the page believes that the first is still loading.
    "IgnoreDuplicateNavs",
    # A sandboxed srcdoc frame in a process of its own is not paused, so it would run before its
    # policy and its init scripts are in place.
    "IsolateSandboxedIframes",
    # It takes in a whole script before it reports a byte, and so before any limit on its size.
    "BackgroundResourceFetch",
    # A spare renderer belongs to one identity, so each new identity throws one away.
    "SpareRendererForSitePerProcess",
    # Full Chromium starts a renderer for these in each new window, even with no screen.
    "WebUIOmniboxAimPopup",
    "WebUIOmniboxFullPopup",
    "WebUIOmniboxPopup",
    # While a popup waits for us its opener is dimmed, and stays so until it next paints.
    "ShowHudDisplayForPausedPages",
    # These make requests of their own, or change the ones asked for.
    "AutofillServerCommunication",
    "CertificateTransparencyComponentUpdater",
    "DialMediaRouteProvider",
    "HttpsUpgrades",
    "MediaRouter",
    "NetworkTimeServiceQuerying",
    "OptimizationHints",
    "Translate",
)
# Chromium refuses this port before it opens a socket or asks a proxy.
_NOWHERE = "https://127.0.0.1:1/"
_FLAGS = (
    "--remote-debugging-pipe",
    "--site-per-process",
    # Chromium would follow the environment by rules of its own. A later flag replaces this one.
    "--proxy-server=direct://",
    f"--enable-features={','.join(_FEATURES_ON)}",
    f"--disable-features={','.join(_FEATURES_OFF)}",
    # No switch stops the full browser from asking for components and for Google accounts.
    f"--component-updater=url-source={_NOWHERE}",
    f"--gaia-url={_NOWHERE}",
    "--disable-background-networking",
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-breakpad",
    "--disable-client-side-phishing-detection",
    "--disable-component-extensions-with-background-pages",
    "--disable-component-update",
    "--disable-crash-reporter",
    "--disable-default-apps",
    "--disable-domain-reliability",
    "--disable-extensions",
    "--disable-field-trial-config",
    "--disable-hang-monitor",
    "--disable-ipc-flooding-protection",
    "--disable-popup-blocking",
    "--disable-prompt-on-repost",
    "--disable-renderer-backgrounding",
    "--disable-search-engine-choice-screen",
    "--disable-sync",
    "--force-color-profile=srgb",
    "--hide-crash-restore-bubble",
    "--metrics-recording-only",
    "--no-default-browser-check",
    "--no-first-run",
    "--no-startup-window",
    "--password-store=basic",
    "--use-mock-keychain",
)
_HEADLESS_FLAGS = (
    "--headless",
    "--disable-gpu",
    "--hide-scrollbars",
    "--mute-audio",
    # With no screen Chromium reports no mouse, and sites then hide what needs hovering.
    "--blink-settings=primaryHoverType=2,availableHoverTypes=2,"
    "primaryPointerType=4,availablePointerTypes=4",
)
_SMALL_SHARED_MEMORY = 1 << 30


class Settings(NamedTuple):
    runtime_dir: Path
    data_dir: Path | None = None
    executable: str | None = None
    chromium: Kind = "any"
    headless: bool = True
    sandbox: bool | None = None
    structured: bool = True
    max_fps: int = 60
    audio: bool = False
    ca_file: Path | None = None
    ignore_https_errors: bool = False
    extra_args: tuple[str, ...] = ()
    cdp_url: str | None = None
    cdp_headers: Mapping[str, str] = MappingProxyType({})

    def __repr__(self) -> str:
        # An address or a header may hold a token.
        return "<Settings>"

    @property
    def is_attached(self) -> bool:
        return self.cdp_url is not None

    def chromium_flags(self) -> list[str]:
        flags = [*_FLAGS, *(_HEADLESS_FLAGS if self.headless else ())]
        if self.audio and self.headless:
            # A muted tab cannot be captured. This keeps the speakers silent too.
            flags[flags.index("--mute-audio")] = "--disable-audio-output"
        # Chromium refuses to run as root with its sandbox on.
        if not (not processes.is_root() if self.sandbox is None else self.sandbox):
            flags.append("--no-sandbox")
        # A container's 64 MB of shared memory crashes renderers.
        if Path("/dev/shm").is_dir() and shutil.disk_usage("/dev/shm").total < _SMALL_SHARED_MEMORY:
            flags.append("--disable-dev-shm-usage")
        if self.ignore_https_errors:
            flags.append("--ignore-certificate-errors")
        return _with_extra(flags, self.extra_args)


def _with_extra(flags: list[str], extra: tuple[str, ...]) -> list[str]:
    """Chromium reads only the last of a repeated flag, so lists of features are joined."""
    flags = list(flags)
    for flag in extra:
        name, _, value = flag.partition("=")
        if name in ("--enable-features", "--disable-features"):
            flags = [f"{each},{value}" if each.startswith(f"{name}=") else each for each in flags]
        else:
            flags.append(flag)
    return flags
