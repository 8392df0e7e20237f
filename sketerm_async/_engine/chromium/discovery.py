"""Finding a Chromium on this machine."""

import os
import shutil
from pathlib import Path
from typing import Literal

from ..._wire.errors import UnavailableError

Kind = Literal["any", "full", "shell"]

# Distributions put a wrapper script on PATH that adds flags of its own, so their real binaries
# come first.
_SHELLS = (
    "/usr/lib/chromium/chromium-headless-shell",
    "/usr/lib64/chromium-browser/headless_shell",
    "chromium-headless-shell",
    "chrome-headless-shell",
    "headless_shell",
)
_BROWSERS = (
    "/usr/lib/chromium/chromium",
    "chromium",
    "chromium-browser",
    "google-chrome-stable",
    "google-chrome",
    "chrome",
    "/opt/google/chrome/chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
)


def data_dir() -> Path:
    """Where profiles are kept by default."""
    import platformdirs

    return platformdirs.user_data_path("sketerm-async")


def is_shell(executable: Path) -> bool:
    """Whether this is the headless shell, which is quicker but cannot show a window."""
    return "headless" in executable.name


def find_chromium(kind: Kind = "any", override: str | None = None) -> Path:
    """The Chromium to run; `any` prefers the shell. Raises `UnavailableError` if there is none.

    `override`, or else `SKETERM_CHROMIUM`, wins over the search.
    """
    if named := override or os.environ.get("SKETERM_CHROMIUM"):
        if found := shutil.which(named):
            return Path(found).absolute()
        source = "the executable given" if override else "SKETERM_CHROMIUM"
        raise UnavailableError(
            f"{source} is {named!r}, which is not a program. Correct it, or leave it out and "
            "run `sketerm-async install-browser`.",
            retryable=False,
        )
    for name in {"any": _SHELLS + _BROWSERS, "full": _BROWSERS, "shell": _SHELLS}[kind]:
        if found := shutil.which(name):
            return Path(found).absolute()
    wanted = {"any": "Chromium", "full": "full Chromium", "shell": "chromium-headless-shell"}[kind]
    raise UnavailableError(
        f"no {wanted} was found. Run `sketerm-async install-browser`, or set SKETERM_CHROMIUM to "
        "the path of Chromium or Chrome.",
        retryable=False,
    )
