"""`doctor`, `install-browser` and the help."""

import click
import pytest

from sketerm_async._cli.commands import install_browser
from sketerm_async._cli.main import COMMANDS, cli
from tests.cli.running import on_asyncio, sketerm


@on_asyncio
async def test_doctor_reads_a_page_and_reports():
    done = await sketerm("doctor", "--json", env={"DISPLAY": None, "WAYLAND_DISPLAY": None})
    findings = {finding["name"]: finding for finding in done.json_lines}
    assert done.status == 0
    assert findings["Test page"]["state"] == "ok"
    assert "--viewer" in findings["Display"]["fix"]


@on_asyncio
async def test_doctor_says_why_a_browser_does_not_start(tmp_path):
    broken = tmp_path / "chromium"
    broken.write_text("#!/bin/sh\necho 'No usable sandbox!' >&2\nexit 1\n")
    broken.chmod(0o755)
    done = await sketerm("doctor", env={"SKETERM_CHROMIUM": broken})
    assert (done.status, done.stderr) == (1, "")
    (problem,) = [line for line in done.stdout.splitlines() if line.startswith("problem")]
    assert "--no-sandbox" in problem


@on_asyncio
async def test_install_browser_runs_nothing_when_both_builds_are_there():
    done = await sketerm("install-browser", "--dry-run")
    assert [line.partition(":")[0] for line in done.stdout.splitlines()] == [
        "Chromium",
        "Headless shell",
    ]


@pytest.fixture
def system(tmp_path, monkeypatch):
    """A machine with no browser. `system(name, status)` gives it a program that logs its calls."""
    log = tmp_path / "log"
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(install_browser, "_is_ubuntu", lambda: False)
    monkeypatch.setattr(install_browser.os, "geteuid", lambda: 1000)
    monkeypatch.setattr(install_browser, "locate", lambda build: log if log.exists() else None)

    def add(name, status=0):
        (tmp_path / name).write_text(f'#!/bin/sh\necho "{name} $*" >> {log}\nexit {status}\n')
        (tmp_path / name).chmod(0o755)
        return log

    return add


def install():
    install_browser.command.main([], standalone_mode=False)


def test_install_browser_asks_the_package_manager_for_both_builds(system, capfd):
    system("apt-get")
    log = system("sudo")
    install()
    refresh, installation = log.read_text().splitlines()
    assert refresh == "sudo apt-get update"
    assert {"chromium", "chromium-headless-shell"} <= set(installation.split())


def test_install_browser_says_what_to_do_when_it_cannot(system, capfd):
    with pytest.raises(click.ClickException, match="SKETERM_CHROMIUM"):
        install()
    system("dnf")
    with pytest.raises(click.ClickException, match="As root, run: dnf install"):
        install()
    system("sudo", status=3)
    with pytest.raises(click.ClickException, match="status 3"):
        install()


@pytest.mark.parametrize("name", COMMANDS)
def test_every_listed_command_exists_and_has_help(name):
    assert cli.get_command(None, name).help
