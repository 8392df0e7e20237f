"""The two builds of Chromium, and where the engine would find each."""

import os
from pathlib import Path

from ..._engine.chromium.discovery import find_chromium
from ..._engine.chromium.places import Build
from ..._wire.errors import UnavailableError

BUILDS: dict[Build, str] = {"full": "Chromium", "shell": "Headless shell"}


def locate(build: Build) -> Path | None:
    """None if the build is not installed. A wrong `SKETERM_CHROMIUM` is raised."""
    try:
        return find_chromium(build)
    except UnavailableError:
        if os.environ.get("SKETERM_CHROMIUM"):
            raise
        return None
