"""Other people's software for the field tests, installed once at pinned versions.

Each folder beside this file may have a `package.json` with its lock, a `requirements.txt`, and a
`conda.txt` of programs from conda-forge. Running this module installs them all, so that no test
spends its time limit on a download.
"""

import hashlib
import shutil
import subprocess
import sys
from pathlib import Path

from filelock import FileLock

FIELD = Path(__file__).parent
CACHE = Path(sys.prefix) / "field"
UV = shutil.which("uv", path=Path(sys.executable).parent) or "uv"


def built(name, inputs, build):
    """A folder that `build(folder)` has filled. It is kept until a file of `inputs` changes."""
    digest = hashlib.sha256(b"\0".join(Path(path).read_bytes() for path in inputs)).hexdigest()
    folder, stamp = CACHE / name, CACHE / f"{name}.done"
    CACHE.mkdir(exist_ok=True)
    with FileLock(CACHE / f"{name}.lock"):
        if not stamp.exists() or stamp.read_text() != digest:
            stamp.unlink(missing_ok=True)
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            build(folder)
            stamp.write_text(digest)
    return folder


def node_modules(subject):
    """The `node_modules` of `tests/field/<subject>/package.json`."""
    pins = [FIELD / subject / "package.json", FIELD / subject / "package-lock.json"]

    def install(folder):
        for path in pins:
            shutil.copy(path, folder)
        command = ["npm", "ci", "--prefer-offline", "--ignore-scripts", "--no-audit", "--no-fund"]
        subprocess.run(command, cwd=folder, check=True)

    return built(f"{subject}-npm", pins, install) / "node_modules"


def python_bin(subject):
    """The `bin` of an environment that holds `tests/field/<subject>/requirements.txt`."""
    pins = FIELD / subject / "requirements.txt"

    def install(folder):
        subprocess.run([UV, "venv", "--quiet", "--python", sys.executable, folder], check=True)
        command = [UV, "pip", "install", "--quiet", "--python", folder, "--requirements", pins]
        subprocess.run(command, check=True)

    return built(f"{subject}-python", [pins], install) / "bin"


def conda_bin(subject):
    """The `bin` of an environment that holds `tests/field/<subject>/conda.txt`."""
    pins = FIELD / subject / "conda.txt"

    def install(folder):
        assert shutil.which("micromamba"), f"install micromamba, which is needed for {pins}"
        create = ["micromamba", "create", "--yes", "--quiet", "--prefix", folder / "env"]
        subprocess.run([*create, "-c", "conda-forge", *pins.read_text().split()], check=True)

    return built(f"{subject}-conda", [pins], install) / "env" / "bin"


if __name__ == "__main__":
    for path in sorted(FIELD.glob("*/package.json")):
        node_modules(path.parent.name)
    for path in sorted(FIELD.glob("*/requirements.txt")):
        python_bin(path.parent.name)
    for path in sorted(FIELD.glob("*/conda.txt")):
        conda_bin(path.parent.name)
