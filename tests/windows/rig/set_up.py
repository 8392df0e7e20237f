"""Runs on the new Windows: installs the project in `C:\\venv`, and a stand-in for Chromium."""

import os
import shutil
import sys
import venv
from pathlib import Path

HERE = Path(__file__).parent
wheels = sys.argv[1]
sys.path.append(wheels)

from distlib.scripts import ScriptMaker  # noqa: E402

home = Path("C:/venv")
venv.create(home)
packages = home / "Lib/site-packages"
lines = [str(HERE.parents[2]), f"import site; site.addsitedir({wheels!r})", "import path_limit"]
(packages / "project.pth").write_text("\n".join(lines), "utf-8")
shutil.copy(HERE / "path_limit.py", packages)

# Programs as pip makes them: a launcher that starts Python.
maker = ScriptMaker(None, str(home / "Scripts"))
maker.executable, maker.variants = str(home / "Scripts/python.exe"), {""}
maker.make("sketerm-async = sketerm_async._cli.entry:main")
maker.make("stand-in = tests.windows.rig.stand_in:main")

# Where Playwright keeps its browsers.
cache = Path(os.environ["LOCALAPPDATA"], "ms-playwright")
for place in (
    "chromium_headless_shell-1/chrome-headless-shell-win64/chrome-headless-shell.exe",
    "chromium-1/chrome-win64/chrome.exe",
):
    (cache / place).parent.mkdir(parents=True)
    shutil.copy(home / "Scripts/stand-in.exe", cache / place)
