"""What `install-browser` does: the system's packages where they can serve, and else a download."""

import dataclasses
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence

import click

from ..._engine.chromium import cures, places
from ..._engine.chromium.discovery import major_version
from ..._engine.chromium.distributions import this_distribution
from ..._engine.chromium.places import Build
from ..._engine.chromium.versions import NEW_ENOUGH
from ..._platform import processes
from ..._wire.credentials import without_credentials
from ..output import warn
from .builds import BUILDS, locate

MIRROR_VARIABLE = "SKETERM_BROWSER_MIRROR"


@dataclasses.dataclass(kw_only=True)
class Installer:
    """`download` None means only where packages cannot serve. `say` gets each step."""

    say: Callable[[str], None]
    builds: Sequence[Build] = tuple(BUILDS)
    download: bool | None = None
    update: bool = False
    mirror: str | None = None
    dry_run: bool = False

    def run(self) -> None:
        if os.environ.get("SKETERM_CHROMIUM") and not (self.download or self.update):
            return
        if self.download:
            wanted = [each for each in self.builds if not any(places.downloaded(each))]
        else:
            wanted = self._left_by_packages([each for each in self.builds if _is_missing(each)])
        if self.update:
            wanted += [each for each in self.builds if any(places.downloaded(each))]
        if wanted and self.download is not False:
            self._download(list(dict.fromkeys(wanted)))
        if lacking := self._missing_libraries():
            self._as_root(cures.library_cure(lacking).commands)

    def check(self) -> None:
        """Raise unless there is a browser that can start."""
        found = {path: cures.missing_libraries(path) for b in BUILDS if (path := locate(b))}
        if not found:
            raise click.ClickException(
                "No browser is installed. Run `sketerm-async install-browser --download`, or set "
                "SKETERM_CHROMIUM to Chromium or Chrome."
            )
        if lacking := sorted({library for each in found.values() for library in each}):
            cure = cures.library_cure(lacking)
            if all(found.values()):
                raise click.ClickException(f"The browser cannot start yet. {cure.cause} {cure.fix}")
            broken = next(path for path, libraries in found.items() if libraries)
            warn(f"pages can be read, but {broken} cannot start. {cure.cause} {cure.fix}")

    def _left_by_packages(self, missing: list[Build]) -> list[Build]:
        distribution = this_distribution()
        offered = distribution.browsers if distribution else {}
        if names := " ".join(offered.get(build, "") for build in missing).split():
            commands = cures.install_commands(list(dict.fromkeys(names)))
            if self._as_root(commands):
                if self.dry_run:
                    return []
                missing = [each for each in missing if _is_missing(each)]
            elif self.download is False:
                warn(f"as root, run: {' && '.join(commands)}")
        # A full browser does the shell's work too.
        return [] if "full" in self.builds and "full" not in missing else missing

    def _download(self, builds: Sequence[Build]) -> None:
        from . import download

        if self.dry_run:
            index = without_credentials(download.index_url(self.mirror))
            for build in builds:
                self.say(f"download {BUILDS[build]} by {index} into {places.download_dir(build)}")
            return
        for release in download.stable_releases(builds, self.mirror):
            download.install(release)

    def _missing_libraries(self) -> list[str]:
        programs = [path for build in self.builds if (path := locate(build))]
        return sorted({library for each in programs for library in cures.missing_libraries(each)})

    def _as_root(self, commands: Sequence[str]) -> bool:
        """Whether the last command could be run, and worked."""
        if not commands or (prefix := _root_prefix()) is None:
            return False
        status = 0
        # Only the last one counts: one dead third-party source fails a refresh.
        for command in commands:
            quiet = ["env", "DEBIAN_FRONTEND=noninteractive"] * command.startswith(
                "apt-get install"
            )
            step = [*prefix, *quiet, *shlex.split(command)]
            self.say(shlex.join(step))
            if not self.dry_run:
                if not shutil.which(step[0]):
                    return False
                status = subprocess.run(step, stdout=sys.stderr, check=False).returncode
        if status:
            warn(f"`{commands[-1]}` ended with status {status}")
        return not status


def offer_browser() -> None:
    """With no browser on the machine, ask the person at the terminal whether to install one."""
    if any(map(locate, BUILDS)):
        return
    if click.confirm("No browser was found. Install one now?", default=True, err=True):
        installer = Installer(say=warn, mirror=os.environ.get(MIRROR_VARIABLE))
        installer.run()
        installer.check()


def _is_missing(build: Build) -> bool:
    """One that only lacks libraries needs those, and not another copy of itself."""
    path = locate(build)
    return path is None or (major_version(path) < NEW_ENOUGH and not cures.missing_libraries(path))


def _root_prefix() -> list[str] | None:
    if processes.is_root():
        return []
    if not shutil.which("sudo"):
        return None
    # With no terminal, sudo could not ask for a password.
    asks = subprocess.run(["sudo", "-n", "true"], capture_output=True, check=False).returncode
    return None if asks and not sys.stdin.isatty() else ["sudo"]
