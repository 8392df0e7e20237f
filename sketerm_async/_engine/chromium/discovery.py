"""Choosing among the browsers on this machine."""

import contextlib
import functools
import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from ..._platform import filesystem, processes
from ..._wire.errors import UnavailableError
from . import places
from .places import Build
from .versions import NEW_ENOUGH

Kind = Literal["any", "full", "shell"]

_ANSWER_TIMEOUT = 20.0
_LEADS_TO_CONFINED = re.compile(rb"/snap/bin/|snap (?:install|run) |flatpak run ")
_SCRIPT_BYTES = 16384


def data_dir() -> Path:
    """Where profiles are kept by default."""
    import platformdirs

    return platformdirs.user_data_path("sketerm-async", appauthor=False)


def is_shell(executable: Path) -> bool:
    """Whether this is the headless shell, which is quicker but cannot show a window."""
    return "headless" in executable.name


def find_chromium(kind: Kind = "any", override: str | None = None) -> Path:
    """The Chromium to run; `any` prefers the shell. Raises `UnavailableError` if there is none.

    `override`, or else `SKETERM_CHROMIUM`, wins over the search. That takes the first browser
    that is new enough for every feature, or else the newest.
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
    older: dict[Path, int] = {}
    unusable: list[Path] = []
    for path in _candidates(kind, unusable):
        if path not in older and older.setdefault(path, major_version(path)) >= NEW_ENOUGH:
            return path
    if older:
        # One that does not even start is still chosen, so that its start can say what it lacks.
        return max(older, key=older.__getitem__)
    wanted = {"any": "Chromium", "full": "full Chromium", "shell": "chromium-headless-shell"}[kind]
    passed = f" ({unusable[0]} is kept from our folders or our pipe)" if unusable else ""
    raise UnavailableError(
        f"no {wanted} was found{passed}. Run `sketerm-async install-browser`, or set "
        "SKETERM_CHROMIUM to the path of Chromium or Chrome.",
        retryable=False,
    )


def version_of(executable: Path) -> str | None:
    """Such as `156.0.1.2`, or None if the program does not run."""
    import subprocess

    with contextlib.suppress(OSError, subprocess.SubprocessError):
        if processes.BROWSER_PRINTS_VERSION:
            said = subprocess.run(
                [executable, "--version"],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_ANSWER_TIMEOUT,
                check=False,
            ).stdout
        else:
            from .trial import try_browser

            said = try_browser(executable).product
        if found := re.search(rb"\d+(?:\.\d+){3}", said):
            return found[0].decode()
    return None


def remembered_version(executable: Path) -> str | None:
    """As `version_of`. Asking takes a while, so the answer is kept for one that is new enough."""
    import json

    status, store = executable.stat(), places.cache_dir() / "versions-2.json"
    stamp = [status.st_mtime_ns, status.st_size]
    known = {}
    with contextlib.suppress(OSError, ValueError, TypeError):
        known = dict(json.loads(store.read_bytes()))
    match known.get(str(executable)):
        case [*same, str(kept)] if same == stamp and _major(kept) >= NEW_ENOUGH:
            return kept
    version = version_of(executable)
    if _major(version) >= NEW_ENOUGH:
        with contextlib.suppress(OSError):
            store.parent.mkdir(parents=True, exist_ok=True)
            store.write_bytes(json.dumps(known | {str(executable): [*stamp, version]}).encode())
    return version


def major_version(executable: Path) -> int:
    """0 if the program does not run."""
    return _major(remembered_version(executable))


def _major(version: str | None) -> int:
    return next(iter(places.version_key(version or "")), 0)


def apparmor_restricts_namespaces() -> bool:
    """Ubuntu's default. Only a browser with a profile of its own then has a sandbox."""
    return kernel_setting("kernel.apparmor_restrict_unprivileged_userns") == "1"


def kernel_setting(name: str) -> str | None:
    with contextlib.suppress(OSError):
        return (places.ROOT / "proc/sys" / name.replace(".", "/")).read_text("utf-8").strip()
    return None


def _candidates(kind: Kind, unusable: list[Path]) -> Iterator[Path]:
    builds: list[Build] = ["shell", "full"] if kind == "any" else [kind]
    sources = (places.downloaded, places.packaged, places.of_other_tools)
    order = [(source, build) for build in builds for source in sources]
    if not processes.is_root() and apparmor_restricts_namespaces():
        order.sort(key=lambda pair: pair[0] is not places.packaged)
    for source, build in order:
        yield from (path for path in source(build) if not _leads_to_confined(path))
    for path in places.confined() if "full" in builds else ():
        if _works_confined(path):
            yield path
        else:
            unusable.append(path)


def _leads_to_confined(path: Path) -> bool:
    """A snap, a flatpak, or Ubuntu's `chromium-browser`, which only starts or advertises one."""
    with contextlib.suppress(OSError), path.open("rb") as file:
        start = file.read(_SCRIPT_BYTES)
        if start.startswith(b"#!") and _LEADS_TO_CONFINED.search(start):
            return True
    return path.resolve().name == "snap"


@functools.cache
def _works_confined(executable: Path) -> bool:
    """Whether it answers on our pipe, and sees our temporary folder and that of the profiles."""
    from .trial import try_browser

    try:
        filesystem.make_private_folder(data_dir())
        return all(try_browser(executable)) and all(try_browser(executable, data_dir()))
    except OSError:
        return False
