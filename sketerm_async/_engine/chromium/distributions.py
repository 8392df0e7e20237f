"""Which Linux this is, and what its packages are called."""

import contextlib
import platform
import re
import subprocess
import sys
from collections.abc import Sequence
from typing import NamedTuple


class Distribution(NamedTuple):
    """`browsers` has the packages of each build, `fonts` those for each kind of text.

    `provider` asks the package manager for whatever has a library, where it can be asked that.
    """

    install: str
    browsers: dict[str, str]
    fonts: dict[str, str]
    refresh: str | None = None
    provider: str | None = None


_DEBIAN = Distribution(
    "apt-get install -y --no-install-recommends",
    {
        "full": "chromium chromium-sandbox fonts-liberation",
        "shell": "chromium-headless-shell chromium-sandbox fonts-liberation",
    },
    {"Latin": "fonts-liberation", "CJK": "fonts-noto-cjk", "emoji": "fonts-noto-color-emoji"},
    refresh="apt-get update",
)
# By `ID` or `ID_LIKE`. Where no shell is packaged, full Chromium does its work.
_KNOWN = {
    # Its `chromium-browser` is a stub for a snap.
    "ubuntu": _DEBIAN._replace(browsers={}),
    "debian": _DEBIAN,
    "fedora": Distribution(
        "dnf install -y",
        {"full": "chromium", "shell": "chromium-headless"},
        {
            "Latin": "liberation-sans-fonts",
            "CJK": "google-noto-sans-cjk-fonts",
            "emoji": "google-noto-color-emoji-fonts",
        },
        provider="{}()(64bit)",
    ),
    "alpine": Distribution(
        "apk add",
        {"full": "chromium", "shell": "chromium-headless-shell"},
        {"Latin": "font-liberation", "CJK": "font-noto-cjk", "emoji": "font-noto-emoji"},
        provider="so:{}",
    ),
    "arch": Distribution(
        "pacman -S --needed --noconfirm",
        {"full": "chromium"},
        {"Latin": "ttf-liberation", "CJK": "noto-fonts-cjk", "emoji": "noto-fonts-emoji"},
    ),
    "suse": Distribution(
        "zypper --non-interactive install",
        {"full": "chromium"},
        {
            "Latin": "liberation-fonts",
            "CJK": "noto-sans-cjk-fonts",
            "emoji": "noto-coloremoji-fonts",
        },
        provider="{}()(64bit)",
    ),
}
# Debian names a package after its library, but for these.
_DEBIAN_EXCEPTIONS = {
    "libatk-1.0": "libatk1.0-0",
    "libatk-bridge-2.0": "libatk-bridge2.0-0",
    "libatspi": "libatspi2.0-0",
    "libdav1d": "libdav1d{}",
    "libharfbuzz": "libharfbuzz0b",
    "libminizip": "libminizip{}",
    "libwoff2dec": "libwoff1",
    "libz": "zlib1g",
    **dict.fromkeys(("libgio-2.0", "libglib-2.0", "libgobject-2.0"), "libglib2.0-0"),
    **dict.fromkeys(("libnspr4", "libplc4", "libplds4"), "libnspr4"),
    **dict.fromkeys(("libnss3", "libnssutil3", "libsmime3"), "libnss3"),
}


def this_distribution() -> Distribution | None:
    """None on macOS, and on a Linux that is like none that we know."""
    if sys.platform == "linux":
        with contextlib.suppress(OSError):
            release = platform.freedesktop_os_release()
            family = [release["ID"], *release.get("ID_LIKE", "").split()]
            # The order within `ID_LIKE` is not to be relied on, and Ubuntu is also like Debian.
            return next((known for name, known in _KNOWN.items() if name in family), None)
    return None


def packages_with(libraries: Sequence[str], distribution: Distribution) -> list[str]:
    """What to ask the package manager for. Empty if it cannot be told."""
    if distribution.provider:
        return [distribution.provider.format(library) for library in libraries]
    if distribution.install != _DEBIAN.install:
        return []
    offered: set[str] = set()
    with contextlib.suppress(OSError):
        listing = subprocess.run(["apt-cache", "pkgnames", "lib"], capture_output=True, check=False)
        offered = set(listing.stdout.decode().split())
    names = dict.fromkeys(map(_debian_package, libraries))
    # Ubuntu 24.04 and Debian 13 renamed those whose interface has a time in it.
    return sorted(f"{name}t64" if f"{name}t64" in offered else name for name in names)


def _debian_package(library: str) -> str:
    if library == "libjpeg.so.62":
        return "libjpeg62-turbo"
    stem, _, version = library.partition(".so")
    version = version.removeprefix(".")
    if stem in _DEBIAN_EXCEPTIONS:
        return _DEBIAN_EXCEPTIONS[stem].format(version)
    joint = "-" if version and re.search(r"\d$", stem) else ""
    return f"{stem}{joint}{version}".lower().replace("_", "-")
