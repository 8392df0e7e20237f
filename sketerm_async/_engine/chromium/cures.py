"""Why a Chromium does not start on this system, and the commands that put that right."""

import contextlib
import re
import shlex
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from ..._platform import processes
from . import places
from .discovery import apparmor_restricts_namespaces, kernel_setting
from .distributions import packages_with, this_distribution

_OR_WITHOUT = "Or, for pages that you trust, pass sandbox=False (--no-sandbox)."
_PROFILE_FILE = "/etc/apparmor.d/sketerm-async"
# Each setting, the value that denies user namespaces, and one that allows them.
_SWITCHES = (
    ("kernel.unprivileged_userns_clone", "0", "1"),
    ("user.max_user_namespaces", "0", "15000"),
)


class Cure(NamedTuple):
    """`commands` are for root's shell."""

    subject: Literal["Libraries", "Sandbox", "Display"]
    cause: str
    commands: Sequence[str] = ()
    advice: str = ""

    @property
    def fix(self) -> str:
        lines = [f"As root, run: {' && '.join(self.commands)}"] if self.commands else []
        return "\n".join(filter(None, [*lines, self.advice]))


def cure_for(executable: Path, stderr: str) -> Cure | None:
    """For a Chromium that ended with these last words."""
    said = stderr.lower()
    if "shared librar" in said:
        named = re.findall(r"shared librar\w+:? ([^\s:]+):", stderr)
        return library_cure(missing_libraries(executable) or named)
    if sys.platform != "linux":
        return None
    if "sandbox" in said or "namespace" in said:
        return _sandbox_cure(executable)
    if "display" in said:
        advice = "Set DISPLAY, or run headless."
        return Cure("Display", "It has no display to open a window on.", advice=advice)
    return None


def missing_libraries(executable: Path) -> list[str]:
    """All of them, where the loader's own error names only the first."""
    if sys.platform != "linux":
        return []
    with contextlib.suppress(OSError):
        listing = subprocess.run(["ldd", executable], capture_output=True, text=True, check=False)
        return sorted(set(re.findall(r"(\S+) => not found", listing.stdout)))
    return []


def library_cure(libraries: Sequence[str]) -> Cure:
    cause = f"These libraries are missing: {', '.join(libraries)}."
    distribution = this_distribution()
    if distribution and (packages := packages_with(libraries, distribution)):
        return Cure("Libraries", cause, install_commands(packages))
    return Cure("Libraries", cause, advice="Install the packages of your system that have them.")


def install_commands(packages: Sequence[str]) -> list[str]:
    """Empty on a system that we do not know."""
    distribution = this_distribution()
    if distribution is None:
        return []
    install = f"{distribution.install} {shlex.join(packages)}"
    return [distribution.refresh, install] if distribution.refresh else [install]


def _sandbox_cure(executable: Path) -> Cure:
    if processes.is_root():
        advice = f"Run as an ordinary user. {_OR_WITHOUT}"
        return Cure("Sandbox", "Chromium has no sandbox for root.", advice=advice)
    for name, denying, allowing in _SWITCHES:
        if kernel_setting(name) == denying:
            cause = f"Its sandbox needs user namespaces, and {name} is {denying}."
            file = "/etc/sysctl.d/60-user-namespaces.conf"
            commands = [f"echo {name}={allowing} >> {file}", f"sysctl -p {file}"]
            return Cure("Sandbox", cause, commands, _OR_WITHOUT)
    if any((places.ROOT / mark).exists() for mark in (".dockerenv", "run/.containerenv")):
        advice = (
            "Give the container a seccomp profile that lets clone and unshare make them, or run "
            f"it with --security-opt seccomp=unconfined. {_OR_WITHOUT}"
        )
        cause = "Its sandbox needs user namespaces, which this container denies."
        return Cure("Sandbox", cause, advice=advice)
    if apparmor_restricts_namespaces():
        cause = "Its sandbox needs user namespaces, and AppArmor denies it those."
        return Cure("Sandbox", cause, _apparmor_commands(executable), _OR_WITHOUT)
    advice = (
        "Run it outside any chroot, or service or container that restricts namespaces, or set "
        f"CHROME_DEVEL_SANDBOX to a setuid chrome-sandbox. {_OR_WITHOUT}"
    )
    return Cure("Sandbox", "Its sandbox cannot start here.", advice=advice)


def _apparmor_commands(executable: Path) -> list[str]:
    """One profile covers both builds that we download, and their later versions."""
    program, ours = executable.resolve(), places.download_dir("full").parent.resolve()
    covered = f"{ours}/*/*/*/{{chrome,chrome-headless-shell}}"
    lines = [
        "abi <abi/4.0>,",
        f'profile sketerm-async "{covered if program.is_relative_to(ours) else program}" '
        "flags=(unconfined) {",
        "userns,",
        "}",
    ]
    write = f"printf '%s\\n' {shlex.join(lines)} > {_PROFILE_FILE}"
    return [write, f"apparmor_parser -r {_PROFILE_FILE}"]
