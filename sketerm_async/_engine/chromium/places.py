"""Where browsers are installed, on Linux and macOS."""

import os
import re
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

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
# Within the folder that one archive was unpacked into.
_UNPACKED: dict[Build, tuple[str, ...]] = {
    "shell": ("*/chrome-headless-shell", "*/headless_shell"),
    "full": ("*/chrome", *(f"*/{app}.app/Contents/MacOS/{app}" for app in MAC_APPS)),
}
_FLATPAKS = ("org.chromium.Chromium", "com.google.Chrome", "com.microsoft.Edge")


def cache_dir() -> Path:
    """Our own part of the user's cache."""
    return _user_cache() / "sketerm-async"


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
        yield from filter(shutil.which, sorted(folder.glob(pattern)))


def downloaded(build: Build) -> Iterator[Path]:
    return unpacked(build, download_dir(build))


def packaged(build: Build) -> Iterator[Path]:
    """What was installed for the whole system, or as an application."""
    for name in _PACKAGED[build]:
        if found := shutil.which(ROOT / name if "/" in name else name):
            yield Path(found).absolute()
    if build == "full" and sys.platform == "darwin":
        for app in MAC_APPS:
            for place in (ROOT, home()):
                if shutil.which(path := place / f"Applications/{app}.app/Contents/MacOS/{app}"):
                    yield path


def of_other_tools(build: Build) -> Iterator[Path]:
    """What Playwright and Puppeteer have downloaded."""
    playwright = os.environ.get("PLAYWRIGHT_BROWSERS_PATH") or _user_cache() / "ms-playwright"
    yield from unpacked(build, Path(playwright).absolute(), "chromium*")
    puppeteer = Path(os.environ.get("PUPPETEER_CACHE_DIR") or home() / ".cache/puppeteer")
    product = "chrome" if build == "full" else "chrome-headless-shell"
    yield from unpacked(build, puppeteer.absolute() / product, "*")


def confined() -> Iterator[Path]:
    """Snaps and flatpaks, which are all full browsers."""
    exports = (ROOT / "var/lib/flatpak/exports/bin", home() / ".local/share/flatpak/exports/bin")
    snaps = (ROOT / "snap/bin/chromium", ROOT / "var/lib/snapd/snap/bin/chromium")
    return filter(shutil.which, [*snaps, *(each / name for each in exports for name in _FLATPAKS)])


def home() -> Path:
    # `Path.home` raises for a user with no entry in the system's list, as in some containers.
    return Path(os.path.expanduser("~"))  # noqa: PTH111


def _user_cache() -> Path:
    """Not from platformdirs, whose import would hold up every browser's start."""
    if sys.platform == "darwin":
        return home() / "Library/Caches"
    return Path(os.environ.get("XDG_CACHE_HOME") or home() / ".cache").absolute()
