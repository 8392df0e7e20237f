"""Where browsers are installed."""

import os
import re
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from ..._platform import filesystem

Build = Literal["full", "shell"]

ROOT = Path("/")
MAC_APPS = ("Google Chrome", "Chromium", "Microsoft Edge", "Google Chrome for Testing")

# Distributions put a wrapper script on PATH that adds flags of its own, so their real binaries
# come first. A name with a slash is under the root, and one without is on PATH.
_PACKAGED: dict[Build, tuple[str, ...]] = {
    "shell": (
        "usr/lib/chromium/chromium-headless-shell",
        "usr/lib64/chromium-browser/headless_shell",
        "chromium-headless-shell",
        "chrome-headless-shell",
        "headless_shell",
    ),
    "full": (
        "usr/lib/chromium/chromium",
        "chromium",
        "chromium-browser",
        "google-chrome-stable",
        "google-chrome",
        "chrome",
        "opt/google/chrome/chrome",
        "microsoft-edge-stable",
        "microsoft-edge",
        "opt/microsoft/msedge/msedge",
    ),
}
# Under each of `_WINDOWS_ROOTS`.
_WINDOWS_APPS = (
    "Google/Chrome/Application/chrome.exe",
    "Chromium/Application/chrome.exe",
    "Microsoft/Edge/Application/msedge.exe",
)
_WINDOWS_ROOTS = ("LOCALAPPDATA", "PROGRAMW6432", "PROGRAMFILES", "PROGRAMFILES(X86)")
_SUFFIX = ".exe" if sys.platform == "win32" else ""
# Within the folder that one archive was unpacked into.
_UNPACKED: dict[Build, tuple[str, ...]] = {
    "shell": (f"*/chrome-headless-shell{_SUFFIX}", f"*/headless_shell{_SUFFIX}"),
    "full": (f"*/chrome{_SUFFIX}", *(f"*/{app}.app/Contents/MacOS/{app}" for app in MAC_APPS)),
}
_FLATPAKS = ("org.chromium.Chromium", "com.google.Chrome", "com.microsoft.Edge")


def cache_dir() -> Path:
    """Our own part of the user's cache."""
    return filesystem.user_cache() / "sketerm-async"


def download_dir(build: Build) -> Path:
    """It has a folder for each version that `install-browser` has downloaded."""
    return cache_dir() / "browsers" / build


def version_key(text: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", text)]


def unpacked(build: Build, parent: Path, folders: str = "[0-9]*") -> Iterator[Path]:
    """The programs in those folders of `parent` that match, newest first."""
    for folder in sorted(parent.glob(folders), key=lambda f: version_key(f.name), reverse=True):
        yield from programs_in(build, folder)


def programs_in(build: Build, folder: Path) -> Iterator[Path]:
    for pattern in _UNPACKED[build]:
        yield from filter(_is_program, sorted(folder.glob(pattern)))


def downloaded(build: Build) -> Iterator[Path]:
    return unpacked(build, download_dir(build))


def packaged(build: Build) -> Iterator[Path]:
    """What was installed for the whole system, or as an application."""
    if sys.platform == "win32":
        # Not by PATH, whose search there starts in the current folder.
        roots = [root for name in _WINDOWS_ROOTS if (root := os.environ.get(name))]
        apps = _WINDOWS_APPS if build == "full" else ()
        yield from filter(_is_program, [Path(root, app) for app in apps for root in roots])
        return
    for name in _PACKAGED[build]:
        if found := shutil.which(ROOT / name if "/" in name else name):
            yield Path(found).absolute()
    if build == "full" and sys.platform == "darwin":
        for app in MAC_APPS:
            for place in (ROOT, filesystem.home()):
                if shutil.which(path := place / f"Applications/{app}.app/Contents/MacOS/{app}"):
                    yield path


def of_other_tools(build: Build) -> Iterator[Path]:
    """What Playwright and Puppeteer have downloaded."""
    playwright = (
        os.environ.get("PLAYWRIGHT_BROWSERS_PATH") or filesystem.user_cache() / "ms-playwright"
    )
    yield from unpacked(build, Path(playwright).absolute(), "chromium*")
    puppeteer = Path(
        os.environ.get("PUPPETEER_CACHE_DIR") or filesystem.home() / ".cache/puppeteer"
    )
    product = "chrome" if build == "full" else "chrome-headless-shell"
    yield from unpacked(build, puppeteer.absolute() / product, "*")


def confined() -> Iterator[Path]:
    """Snaps and flatpaks, which are all full browsers."""
    exports = (
        ROOT / "var/lib/flatpak/exports/bin",
        filesystem.home() / ".local/share/flatpak/exports/bin",
    )
    snaps = (ROOT / "snap/bin/chromium", ROOT / "var/lib/snapd/snap/bin/chromium")
    return filter(_is_program, [*snaps, *(each / name for each in exports for name in _FLATPAKS)])


def _is_program(path: Path) -> bool:
    return path.is_file() and os.access(path, os.X_OK)
