"""`install-browser`, against a loopback mirror."""

import os
import pty
import socket
import sys
import threading

import anyio
import click
import pytest

from sketerm_async._cli.commands import install_browser
from sketerm_async._engine.chromium.discovery import find_chromium
from tests.cli.running import on_asyncio, sketerm, started
from tests.installing.mirror import (
    FILE,
    INDEX,
    LINK,
    PRODUCTS,
    PROGRAM,
    archive,
    packed_from_debian,
    publish,
    stand_in,
)
from tests.loopback import Response

NEW = "156.0.1.2"
GOOD = stand_in("shell", NEW)


def install(*arguments):
    install_browser.command.main(list(arguments), standalone_mode=False)


def offer(site, version=NEW):
    return "--mirror=" + publish(site, version, {b: stand_in(b, version) for b in PRODUCTS})


def versions(machine):
    folder = machine.home / ".cache/sketerm-async/browsers/shell"
    return sorted(path.name for path in folder.iterdir() if path.name != "lock")


def test_debian_with_sudo_takes_both_builds_from_its_packages(machine, site):
    chromium = machine.browser("packaged")
    target = machine.root / "usr/bin/chromium"
    script = (
        f'echo "$*" >> {machine.log}; case "$*" in *install*) /bin/cp {chromium} {target};; esac'
    )
    machine.program("usr/bin/sudo", script)
    machine.runs("linuxmint", like="debian")
    install(offer(site))
    *_, refresh, installation = machine.log.read_text().splitlines()
    assert refresh == "apt-get update"
    assert {"chromium", "chromium-headless-shell"} <= set(installation.split())
    assert site.requests == []


@pytest.mark.parametrize(
    ("name", "like", "sudo"),
    [
        ("ubuntu", "debian", "exit 0"),
        ("linuxmint", "ubuntu debian", "exit 0"),
        ("debian", "", None),
        ("debian", "", "exit 1"),
        ("rocky", "fedora", 'test "$1" = -n'),
        ("gentoo", "", "exit 0"),
    ],
)
def test_it_downloads_where_packages_cannot_serve(machine, site, name, like, sudo, capfd):
    machine.runs(name, like)
    if sudo:
        machine.program("usr/bin/sudo", sudo)
    install(offer(site))
    assert find_chromium().is_relative_to(
        machine.home / f".cache/sketerm-async/browsers/shell/{NEW}"
    )
    out, err = capfd.readouterr()
    assert f"downloading chrome {NEW}" in err
    assert "apt-get" not in out
    asked = len(site.requests)
    install(offer(site))
    assert len(site.requests) == asked


def test_a_dry_run_and_no_download_contact_nobody(machine, site, capfd):
    install(offer(site), "--dry-run")
    assert "download Headless shell" in capfd.readouterr().out
    with pytest.raises(click.ClickException, match="install-browser --download"):
        install(offer(site), "--no-download")
    assert "as root, run: apt-get update" in capfd.readouterr().err
    assert site.requests == []


def test_an_update_keeps_the_version_before(machine, site):
    for version in ("150.0.9.0", "150.0.10.0", NEW, NEW):
        install(offer(site, version), "--update")
        assert version in find_chromium().parts
    assert versions(machine) == ["150.0.10.0", NEW]
    assert sum(request.path.endswith(".zip") for request in site.requests) == 6


def test_a_macos_application_keeps_its_links(machine, site):
    machine.is_a_mac()
    app = "chrome-mac-arm64/Google Chrome for Testing.app/Contents"
    members = [
        (f"{app}/Current", LINK, "MacOS"),
        (f"{app}/MacOS/Google Chrome for Testing", PROGRAM | 0o4000, f"#!/bin/sh\necho {NEW}"),
    ]
    install("--mirror", publish(site, NEW, {"full": archive(members)}, "mac-arm64"))
    program = find_chromium()
    assert program.is_relative_to(machine.home / "Library/Caches")
    assert (program.parents[1] / "Current" / program.name).stat().st_mode & 0o7777 == 0o755


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (b"<html>Log in first", "no sound zip"),
        (GOOD.replace(b"echo", b"oche"), "CRC"),
        (lambda _: Response([GOOD[:50]], headers={"Content-Length": "500"}), "broke off"),
        (lambda _: Response(GOOD, headers={"x-goog-hash": "md5=AAAA"}), "checksum"),
        (lambda _: Response(status=404), "404"),
        (archive([("x/README", FILE, "")]), "no program"),
        (archive([("x/chrome-headless-shell", PROGRAM, "#!/bin/sh\nexit 1")]), "does not run"),
        (stand_in("shell", "100.0.0.0"), "version 100.0.0.0"),
        (stand_in("shell", NEW, ("../../../escaped", FILE, "")), "outside"),
        (stand_in("shell", NEW, ("up", LINK, "../../..")), "outside"),
        (stand_in("shell", NEW, ("a/b", LINK, ".."), ("c", LINK, "a/b/..")), "outside"),
        (stand_in("shell", NEW, ("up", LINK, "../.."), ("up/escaped", LINK, "x")), "outside"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_download_leaves_what_was_there(machine, site, body, words):
    install(offer(site, "150.0.0.0"), "--only=shell")
    with pytest.raises(click.ClickException, match=words):
        install("--update", "--only=shell", "--mirror", publish(site, NEW, {"shell": body}))
    assert versions(machine) == ["150.0.0.0"]
    assert not list(machine.root.rglob("escaped"))


def test_a_bad_list_is_named(machine, site):
    with pytest.raises(click.ClickException, match="no build for linux"):
        install("--mirror", publish(site, NEW, {"shell": GOOD}, "win64"))
    with pytest.raises(click.ClickException, match="is no version"):
        install("--mirror", publish(site, "../1.2.3.4", {"shell": GOOD}))
    site.add(INDEX, "<html>")
    with pytest.raises(click.ClickException, match="no list of Chrome") as caught:
        install("--mirror", site.url("/cft/").replace("//", "//me:secret@"))
    assert "secret" not in caught.value.message
    assert site.requests[-1].headers["authorization"] == "Basic bWU6c2VjcmV0"


def test_it_takes_the_user_s_http_proxy(machine, site, other_site, monkeypatch):
    offer(site)
    monkeypatch.setenv("http_proxy", site.url(""))
    install("--mirror", other_site.url("/cft"))
    assert (len(site.requests), other_site.requests) == (3, [])


def test_it_takes_the_user_s_socks_proxy(machine, site, monkeypatch):
    def answer():
        with listener.accept()[0] as client:
            greetings.append(client.recv(1))

    with socket.create_server(("127.0.0.1", 0)) as listener:
        greetings = []
        threading.Thread(target=answer, daemon=True).start()
        monkeypatch.setenv("all_proxy", f"socks5h://127.0.0.1:{listener.getsockname()[1]}")
        with pytest.raises(click.ClickException, match="cannot download"):
            install(offer(site))
    assert (greetings, site.requests) == ([b"\x05"], [])


@on_asyncio
async def test_two_at_once_download_once_and_a_killed_one_leaves_no_browser(site, tmp_path):
    mirror = publish(site, NEW, {"shell": GOOD})
    (path,) = [each for each in site._routes if each.endswith(".zip")]
    gate = site.gate(path, GOOD)
    arguments = ("install-browser", "--download", "--only=shell", f"--mirror={mirror}")
    env = {"XDG_CACHE_HOME": tmp_path}
    async with started(*arguments, env=env) as killed:
        await gate.reached()
        killed.process.kill()
    async with started(*arguments, env=env) as first:
        await gate.reached(2)
        async with started(*arguments, env=env) as second:
            await second.wait_for_stderr("waiting for another")
            gate.open()
            for done in (await first.finished(), await second.finished()):
                assert (done.status, str(tmp_path) in done.stdout) == (0, True)
    assert len(site.requests_to(path)) == 2


@on_asyncio
async def test_a_first_read_on_a_terminal_offers_a_browser_and_then_reads(site, tmp_path):
    version, packed = packed_from_debian("shell")
    url = site.add("/", "<title>First</title><p>It works.")
    env = {"HOME": str(tmp_path), "PATH": str(tmp_path)}
    env["SKETERM_BROWSER_MIRROR"] = publish(site, version, {"shell": packed})
    without_a_browser = (
        "from sketerm_async._engine.chromium import places; "
        "places.ROOT = places.filesystem.home(); "
        "from sketerm_async._cli.entry import main; main()"
    )
    ours, theirs = pty.openpty()
    os.write(ours, b"y\n")
    command = [sys.executable, "-c", without_a_browser, "read", url]
    async with await anyio.open_process(command, stdin=theirs, stderr=theirs, env=env) as process:
        os.close(theirs)
        shown = await anyio.to_thread.run_sync(_read_all, ours)
        assert await process.stdout.receive() == b"# First\n\nIt works.\n", shown
    assert "Install one now?" in shown
    assert " MB" in shown
    assert "B/s]" in shown
    done = await sketerm("doctor", env={"XDG_CACHE_HOME": tmp_path / ".cache"})
    assert done.status == 0
    assert f"{tmp_path}/.cache/sketerm-async/browsers/shell/{version}/" in done.stdout


def _read_all(terminal):
    shown = b""
    with os.fdopen(terminal, "rb", buffering=0) as file:
        try:
            while data := file.read(4096):
                shown += data
        except OSError:
            pass
    return shown.decode()
