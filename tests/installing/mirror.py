"""A mirror of Chrome for Testing on loopback: its list and its archives, with other contents."""

import io
import json
import platform
import stat
import zipfile

from sketerm_async._engine.chromium.discovery import find_chromium, version_of
from tests.loopback import Response

INDEX = "/cft/last-known-good-versions-with-downloads.json"
PLATFORM = {"x86_64": "linux64", "aarch64": "linux-arm64"}.get(platform.machine())
PRODUCTS = {"full": "chrome", "shell": "chrome-headless-shell"}
PROGRAM, FILE, LINK = stat.S_IFREG | 0o755, stat.S_IFREG | 0o644, stat.S_IFLNK | 0o777


def archive(members):
    """From (name, mode, content)."""
    with zipfile.ZipFile(data := io.BytesIO(), "w") as packed:
        for name, mode, content in members:
            (member := zipfile.ZipInfo(name)).external_attr = mode << 16
            packed.writestr(member, content)
    return data.getvalue()


def stand_in(build, version, *more):
    """An archive whose program can only say its version."""
    name = f"{PRODUCTS[build]}-{PLATFORM}/{PRODUCTS[build]}"
    return archive([(name, PROGRAM, f"#!/bin/sh\necho Chrome {version}\n"), *more])


def packed_from_debian(build):
    """The installed browser's version, and an archive of it. It has no setuid helper."""
    program, top = find_chromium(build), f"{PRODUCTS[build]}-{PLATFORM}"
    members = [(f"{top}/{PRODUCTS[build]}", PROGRAM, program.read_bytes())]
    for path in program.parent.rglob("*"):
        if path.is_file() and not path.name.startswith(("chromium", "chrome-sandbox", "libVk")):
            mode = PROGRAM if path.stat().st_mode & 0o100 else FILE
            members.append((f"{top}/{path.relative_to(program.parent)}", mode, path.read_bytes()))
    return version_of(program), archive(members)


def publish(site, version, archives, platform=PLATFORM):
    """Serve archives, or routes, by build. Returns the mirror's address.

    The list names another host, as a plain copy of the real one does.
    """
    downloads = {}
    for build, body in archives.items():
        path = f"/{version}/{platform}/{PRODUCTS[build]}-{platform}.zip"
        route = body if callable(body) else lambda _, body=body: Response(body)
        site.add(f"/cft{path}", route)
        url = site.url(f"/chrome-for-testing-public{path}", "storage.localhost")
        downloads[PRODUCTS[build]] = [{"platform": platform, "url": url}]
    stable = {"channel": "Stable", "version": version, "revision": "1", "downloads": downloads}
    site.add(INDEX, json.dumps({"timestamp": "", "channels": {"Stable": stable}}))
    return site.url("/cft")
