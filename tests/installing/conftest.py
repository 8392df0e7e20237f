import os
import platform
import sys

import pytest

from sketerm_async._engine.chromium import discovery, places


class Machine:
    """A system with nothing on it, as an ordinary user sees it."""

    def __init__(self, root, patch):
        self.root, self.home, self.log = root, root / "home", root / "log"
        self._patch = patch
        patch.setattr(places, "ROOT", root)
        patch.setattr(os, "geteuid", lambda: 1000)
        patch.setenv("HOME", str(self.home))
        patch.setenv("PATH", str(root / "usr/bin"))
        for name in ("SKETERM_CHROMIUM", "XDG_CACHE_HOME", "XDG_DATA_HOME"):
            patch.delenv(name, raising=False)
        for name in ("PLAYWRIGHT_BROWSERS_PATH", "PUPPETEER_CACHE_DIR"):
            patch.delenv(name, raising=False)
        discovery._works_confined.cache_clear()
        self.runs("debian")

    def runs(self, name, like=""):
        release = {"ID": name, "ID_LIKE": like}
        self._patch.setattr(platform, "freedesktop_os_release", lambda: release)

    def is_a_mac(self):
        self._patch.setattr(sys, "platform", "darwin")
        self._patch.setattr(platform, "machine", lambda: "arm64")

    def write(self, name, text):
        (path := self.root / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def program(self, name, script):
        (path := self.write(name, f"#!/bin/sh\n{script}\n")).chmod(0o755)
        return path

    def browser(self, name, major=156):
        return self.program(name, f"echo Some Browser {major}.0.1.2")


@pytest.fixture
def machine(tmp_path, monkeypatch):
    return Machine(tmp_path / "root", monkeypatch)
