"""Runs tests with Windows' own CPython under Wine: `python -m tests.windows.rig.run [ARGUMENT...]`.

The arguments are pytest's, by default those of `suite.txt`. After `--python` they are Python's.
"""

import contextlib
import os
import signal
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

from tests.attaching.chrome import Chrome
from tests.field.installs import UV, built
from tests.windows.rig.browser_host import browser_host
from tests.windows.rig.random_dll import dll_bytes

HERE = Path(__file__).absolute().parent
PROJECT = HERE.parents[2]
# Wine 8 cannot run a later one.
PYTHON = "3.11"
EXTRAS = ("documents", "mcp", "serve", "tables", "testing")
# trio does not start under Wine, and the plain wire does not depend on the system.
PYTEST = ("-m", "pytest", "-p", "no:cacheprovider", "-k", "not trio and not asyncio-plain")
IN_PARALLEL = ("-n", "2", "--dist", "loadfile", "--no-loadscope-reorder")


def windows_path(path):
    return "Z:" + str(path).replace("/", "\\")


def install(folder):
    """CPython from conda-forge, and wheels at the versions of the lock file."""
    create = ["micromamba", "create", "--yes", "--quiet", "--prefix", folder / "python"]
    channel = ["--override-channels", "-c", "conda-forge", "--platform", "win-64"]
    subprocess.run([*create, *channel, f"python={PYTHON}"], check=True)
    subprocess.run(
        [
            *(UV, "pip", "install", "--quiet", "--target", folder / "wheels"),
            *("--python-platform", "windows", "--python-version", PYTHON, "--only-binary", ":all:"),
            *("-c", PROJECT / "requirements.lock", "-r", PROJECT / "pyproject.toml"),
            *(f"--extra={extra}" for extra in EXTRAS),
            *("-r", HERE / "requirements.txt"),
        ],
        check=True,
    )


def wine(environment, *command):
    """Python there cannot take a file or a terminal of ours as a standard stream, only a pipe."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    process = subprocess.Popen(["wine", *command], env=environment, **pipes)
    process.stdin.close()

    def show():
        while data := os.read(process.stdout.fileno(), 1 << 16):
            os.write(1, data)

    # What a failed test leaves running keeps the pipe open.
    (showing := threading.Thread(target=show, daemon=True)).start()
    status = process.wait()
    showing.join(2)
    return status


@contextlib.contextmanager
def new_machine(prefix):
    """The environment for a Windows 10 of its own, all of whose processes end with the block."""
    kept = {name: os.environ[name] for name in ("HOME", "PATH", "USER") if name in os.environ}
    environment = kept | {
        "LC_ALL": "C.UTF-8",
        "WINEPREFIX": str(prefix),
        "WINEDEBUG": "-all",
        # NumPy needs Microsoft's C library. The rest would offer downloads, or write to the home.
        "WINEDLLOVERRIDES": "ucrtbase=n,b;mscoree,mshtml,winemenubuilder.exe=",
    }
    # Wine's services keep the streams of its first program.
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    prefix.mkdir()
    try:
        for command in (["wineserver", "--persistent"], ["wine", "winecfg", "-v", "win10"]):
            subprocess.run(command, env=environment, check=True, **quiet)
        if not (library := prefix / "drive_c/windows/system32/bcryptprimitives.dll").exists():
            library.write_bytes(dll_bytes())
        yield environment
    finally:
        for flag in ("--kill", "--wait"):
            subprocess.run(["wineserver", flag], env=environment, check=False, **quiet)


def main(arguments):
    pins = [PROJECT / "requirements.lock", HERE / "requirements.txt"]
    cache = built("windows", pins, install)
    with (
        tempfile.TemporaryDirectory(prefix="sketerm-wine-") as scratch,
        browser_host(Path(scratch)) as port,
        new_machine(prefix := Path(scratch, "wine")) as environment,
        Chrome(Path(scratch, "attached"), kind="shell") as attached,
    ):
        environment |= {
            "PYTHONPYCACHEPREFIX": windows_path(cache / "bytecode"),
            "RIG_BROWSER_HOST": str(port),
            "RIG_CDP_URL": attached.url,
            "RIG_DRIVES": str(prefix / "dosdevices"),
        }
        set_up = map(windows_path, (HERE / "set_up.py", cache / "wheels"))
        if status := wine(environment, cache / "python/python.exe", *set_up):
            return status
        if arguments[:1] == ["--python"]:
            arguments = arguments[1:]
        else:
            suite = (HERE / "suite.txt").read_text().splitlines()
            chosen = [*IN_PARALLEL, *(x for x in suite if x[:1] not in "#")]
            arguments = [*PYTEST, *(arguments or chosen)]
        return wine(environment, r"C:\venv\Scripts\python.exe", *arguments)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    sys.exit(main(sys.argv[1:]))
