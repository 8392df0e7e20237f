"""Chrome for Testing, in the user's cache.

A version's folder appears by one rename, once it is whole and checked. All else in a build's
folder belongs to whoever holds the lock.
"""

import contextlib
import io
import platform
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import click
import filelock
import msgspec

from ..._engine.chromium import places
from ..._engine.chromium.cures import missing_libraries
from ..._engine.chromium.discovery import version_of
from ..._engine.chromium.places import Build
from ..._platform import filesystem
from ..._wire.credentials import without_credentials
from ..._wire.urls import join_url, split_url
from ..output import warn
from .archives import unpack
from .transfer import fetch

INDEX = "last-known-good-versions-with-downloads.json"
ORIGIN = "https://googlechromelabs.github.io/chrome-for-testing/"

_PRODUCTS: dict[Build, str] = {"full": "chrome", "shell": "chrome-headless-shell"}
_PLATFORMS = {
    ("linux", "x86_64"): "linux64",
    ("linux", "aarch64"): "linux-arm64",
    ("darwin", "x86_64"): "mac-x64",
    ("darwin", "arm64"): "mac-arm64",
    ("win32", "AMD64"): "win64",
    # Windows on Arm emulates it.
    ("win32", "ARM64"): "win64",
    ("win32", "x86"): "win32",
}
_MAX_INDEX_BYTES = 16 * 2**20
_MAX_ARCHIVE_BYTES = 2 * 2**30
# The one before the newest may still be running.
_VERSIONS_KEPT = 2


class _Archive(msgspec.Struct):
    platform: str
    url: str


class _Channel(msgspec.Struct):
    version: str
    downloads: dict[str, list[_Archive]]


class _Channels(msgspec.Struct, rename="pascal"):
    stable: _Channel


class _Index(msgspec.Struct):
    channels: _Channels


class Release(NamedTuple):
    build: Build
    version: str
    url: str


def index_url(mirror: str | None) -> str:
    base = (mirror or ORIGIN).strip()
    if not base.lower().startswith(("http://", "https://")):
        raise click.ClickException("the mirror must be an http:// or https:// address")
    return base if base.endswith(".json") else f"{base.rstrip('/')}/{INDEX}"


def stable_releases(builds: Sequence[Build], mirror: str | None) -> list[Release]:
    """The present stable version of each build that there is for this machine."""
    wanted, url = _platform(), index_url(mirror)
    fetch(url, data := io.BytesIO(), limit=_MAX_INDEX_BYTES)
    try:
        stable = msgspec.json.decode(
            data.getvalue().decode("utf-8-sig"), type=_Index
        ).channels.stable
        if not re.fullmatch(r"[0-9]+(\.[0-9]+){3}", stable.version):
            raise ValueError(f"{stable.version!r} is no version")
    except (msgspec.DecodeError, ValueError) as error:
        shown = without_credentials(url)
        raise click.ClickException(f"{shown} is no list of Chrome's builds: {error}") from None
    releases = [
        Release(build, stable.version, _on_mirror(each.url, url) if mirror else each.url)
        for build in builds
        for each in stable.downloads.get(_PRODUCTS[build], ())
        if each.platform == wanted
    ]
    if not releases:
        raise _no_build(wanted)
    return releases


def install(release: Release) -> None:
    """Download and unpack it, unless that has been done."""
    parent = places.download_dir(release.build)
    parent.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(parent / "lock")
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        warn("waiting for another installation to end")
        lock.acquire()
    work, final = parent / "partial", parent / release.version
    try:
        if not any(places.programs_in(release.build, final)):
            filesystem.remove_tree(work)
            work.mkdir()
            unpacked = _prepare(release, work)
            filesystem.remove_tree(final)
            filesystem.replace(unpacked, final)
            versions = sorted(parent.glob("[0-9]*"), key=lambda each: places.version_key(each.name))
            for old in set(versions[:-_VERSIONS_KEPT]) - {final}:
                # Windows keeps one that is running, until the next update.
                with contextlib.suppress(PermissionError):
                    old.rename(work / old.name)
    finally:
        filesystem.remove_tree(work)
        lock.release()


def _prepare(release: Release, work: Path) -> Path:
    archive, folder = work / "archive.zip", work / "unpacked"
    with archive.open("wb") as file:
        label = f"{_PRODUCTS[release.build]} {release.version}"
        fetch(release.url, file, limit=_MAX_ARCHIVE_BYTES, label=label)
    unpack(archive, folder)
    program = next(places.programs_in(release.build, folder), None)
    if program is None:
        raise click.ClickException(f"the archive holds no program {_PRODUCTS[release.build]}")
    filesystem.let_sandbox_read(folder)
    version = version_of(program)
    # Without its libraries it cannot be asked, and is kept until they are there.
    if version is None and not missing_libraries(program):
        raise click.ClickException(
            f"the downloaded browser does not run on this machine, or from {work.parent}"
        )
    if version not in (None, release.version):
        raise click.ClickException(f"the archive holds version {version}, not {release.version}")
    return folder


def _on_mirror(url: str, index: str) -> str:
    """A plain copy of the list names Google's host. The last three parts of the path are kept."""
    parts, mirror = split_url(join_url(index, url)), split_url(index)
    if parts.host == mirror.host:
        # By way of the mirror's own address, so that its login is kept. `//` would name a host.
        return join_url(index, f"/.{parts.target}") if parts.origin == mirror.origin else parts.href
    return join_url(index, "./" + "/".join(parts.path.split("/")[-3:]))


def _platform() -> str:
    name = _PLATFORMS.get((sys.platform, platform.machine()))
    if name is None:
        raise _no_build(f"{sys.platform} on {platform.machine()}")
    if sys.platform == "linux" and platform.libc_ver()[0] != "glibc":
        raise _no_build("a Linux without glibc")
    return name


def _no_build(machine: str) -> click.ClickException:
    return click.ClickException(
        f"Chrome for Testing has no build for {machine}. Install Chromium yourself, and set "
        "SKETERM_CHROMIUM to it if it is not found."
    )
