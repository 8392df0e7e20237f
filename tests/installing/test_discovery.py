"""Which browser is chosen, and what is said when it cannot start."""

import subprocess

import pytest

from sketerm_async import UnavailableError
from sketerm_async._engine.chromium import cures
from sketerm_async._engine.chromium.discovery import find_chromium

REAL = find_chromium("full")
STUB = 'if ! [ -x /snap/bin/chromium ]; then echo "snap install chromium" >&2; exit 1; fi'
RESTRICTION = "proc/sys/kernel/apparmor_restrict_unprivileged_userns"
TESTING = "Google Chrome for Testing.app/Contents/MacOS/Google Chrome for Testing"


def test_ubuntu_s_stub_is_no_browser(machine):
    machine.program("usr/bin/chromium-browser", STUB)
    with pytest.raises(UnavailableError, match="install-browser"):
        find_chromium()
    assert machine.browser("opt/google/chrome/chrome", 120) == find_chromium()


@pytest.mark.parametrize(
    "path",
    [
        "usr/bin/microsoft-edge",
        "opt/microsoft/msedge/msedge",
        "home/.cache/ms-playwright/chromium-1200/chrome-linux64/chrome",
        "home/.cache/ms-playwright/chromium_headless_shell-1150/chrome-linux/headless_shell",
        "home/.cache/puppeteer/chrome/linux-156.0.1.2/chrome-linux64/chrome",
        "home/.cache/puppeteer/chrome-headless-shell/linux-156/x-linux64/chrome-headless-shell",
    ],
)
def test_places_on_linux(machine, path):
    assert machine.browser(path) == find_chromium()


@pytest.mark.parametrize(
    "path",
    [
        "Applications/Microsoft Edge.app/Contents/MacOS/Microsoft Edge",
        "home/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
        f"home/Library/Caches/ms-playwright/chromium-1200/chrome-mac-arm64/{TESTING}",
        f"home/.cache/puppeteer/chrome/mac_arm-156.0.1.2/chrome-mac-arm64/{TESTING}",
    ],
)
def test_places_on_macos(machine, path):
    machine.is_a_mac()
    assert machine.browser(path) == find_chromium("full")


def test_one_that_is_new_enough_wins_and_else_the_newest(machine):
    machine.program("usr/bin/headless_shell", "exit 127")
    machine.browser("usr/bin/chromium-headless-shell", 120)
    assert machine.browser("usr/bin/chromium", 140) == find_chromium()
    assert machine.browser("usr/bin/microsoft-edge", 150) == find_chromium()
    assert machine.browser("usr/bin/chromium-headless-shell", 149) == find_chromium()


def test_a_version_is_asked_for_once(machine):
    machine.write("home/.cache/sketerm-async/versions-2.json", '{"torn')
    program = machine.program("usr/bin/chromium", f"echo 156.0.1.2; echo asked >> {machine.log}")
    assert find_chromium() == find_chromium() == program
    assert machine.log.read_text() == "asked\n"


def test_under_apparmor_a_packaged_browser_wins_as_it_has_a_profile(machine):
    chrome = machine.browser("opt/google/chrome/chrome")
    shell = machine.browser("home/.cache/ms-playwright/chromium_x-1/x/chrome-headless-shell")
    assert find_chromium() == shell
    machine.write(RESTRICTION, "1\n")
    assert find_chromium() == chrome


def test_a_snap_or_flatpak_is_taken_only_if_it_sees_our_folders(machine, tmp_path):
    real = f'exec {REAL} --no-sandbox "$@"'
    machine.program("snap/bin/chromium", f"{real} --user-data-dir={tmp_path / 'its own'}")
    with pytest.raises(UnavailableError, match="snap/bin/chromium is kept from our folders"):
        find_chromium()
    flatpak = machine.program("var/lib/flatpak/exports/bin/org.chromium.Chromium", real)
    assert find_chromium() == flatpak


def test_the_cure_under_apparmor_is_a_profile_for_what_we_download(machine):
    machine.write(RESTRICTION, "1\n")
    ours = machine.home / ".cache/sketerm-async/browsers"
    cure = cures.cure_for(ours / "shell/1/x/chrome-headless-shell", "No usable sandbox!")
    write, load = cure.commands
    shown = subprocess.run(["/bin/sh", "-c", write.partition(" > ")[0]], capture_output=True)
    assert shown.stdout.decode().splitlines()[1:] == [
        f'profile sketerm-async "{ours}/*/*/*/{{chrome,chrome-headless-shell}}" '
        "flags=(unconfined) {",
        "userns,",
        "}",
    ]
    assert load == "apparmor_parser -r /etc/apparmor.d/sketerm-async"
    assert "container" not in cure.fix


@pytest.mark.parametrize(
    ("file", "words"),
    [
        ("proc/sys/user/max_user_namespaces", "echo user.max_user_namespaces=15000"),
        ("proc/sys/kernel/unprivileged_userns_clone", "echo kernel.unprivileged_userns_clone=1"),
        (".dockerenv", "seccomp"),
        ("nothing", "CHROME_DEVEL_SANDBOX"),
    ],
)
def test_other_cures_for_the_sandbox(machine, file, words):
    machine.write(file, "0\n")
    assert words in cures.cure_for(REAL, "No usable sandbox!").fix


@pytest.mark.parametrize(
    ("name", "like", "ending"),
    [
        ("pop", "ubuntu debian", "libasound2t64 libnss3 libx11-6"),
        ("rocky", "rhel fedora", "'libnss3.so()(64bit)' 'libsmime3.so()(64bit)'"),
        ("nixos", "", "the packages of your system that have them."),
    ],
)
def test_missing_libraries_are_named_as_this_system_s_packages(machine, name, like, ending):
    machine.runs(name, like)
    missing = "libasound.so.2 libnss3.so libsmime3.so libX11.so.6"
    machine.program("usr/bin/ldd", f"printf '\\t%s => not found\\n' {missing}")
    machine.program("usr/bin/apt-cache", "echo libasound2t64 libnss3")
    cure = cures.cure_for(REAL, "error while loading shared libraries: libnss3.so: cannot open")
    assert cure.fix.endswith(ending)
