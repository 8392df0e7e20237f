"""`doctor`, `install-browser` and the help."""

import os

import pytest

from sketerm_async._cli.main import COMMANDS, cli
from tests.cli.running import on_asyncio, sketerm


@on_asyncio
async def test_doctor_reads_a_page_and_reports():
    done = await sketerm("doctor", "--json", env={"DISPLAY": None, "WAYLAND_DISPLAY": None})
    findings = {finding["name"]: finding for finding in done.json_lines}
    assert done.status == 0
    assert findings["Test page"]["state"] == "ok"
    assert findings["Sandbox"]["detail"].startswith("on" if os.geteuid() else "off")
    assert "Latin" not in findings["Fonts"]["detail"] or findings["Fonts"]["state"] == "ok"
    assert "--viewer" in findings["Display"]["fix"]


@on_asyncio
async def test_doctor_says_why_a_browser_does_not_start(tmp_path):
    broken = tmp_path / "chromium"
    broken.write_text("#!/bin/sh\necho 'No usable sandbox!' >&2\nexit 1\n")
    broken.chmod(0o755)
    done = await sketerm("doctor", env={"SKETERM_CHROMIUM": broken})
    assert (done.status, done.stderr) == (1, "")
    (line,) = [line for line in done.stdout.splitlines() if "Sandbox" in line]
    assert line.startswith("problem")
    assert "--no-sandbox" in done.stdout


@on_asyncio
async def test_doctor_names_the_fonts_that_are_missing(tmp_path):
    (config := tmp_path / "fonts.conf").write_text(
        "<fontconfig><dir>/usr/share/fonts/truetype/liberation</dir>"
        f"<cachedir>{tmp_path}</cachedir></fontconfig>"
    )
    done = await sketerm("doctor", "--json", env={"FONTCONFIG_FILE": config})
    (fonts,) = [each for each in done.json_lines if each["name"] == "Fonts"]
    assert (fonts["state"], fonts["detail"][:19]) == ("note", "none for CJK, emoji")
    assert fonts["fix"].endswith("fonts-noto-cjk fonts-noto-color-emoji")


@on_asyncio
async def test_install_browser_runs_nothing_when_both_builds_are_there():
    done = await sketerm("install-browser", "--dry-run")
    assert [line.partition(":")[0] for line in done.stdout.splitlines()] == [
        "Chromium",
        "Headless shell",
    ]


@pytest.mark.parametrize("name", COMMANDS)
def test_every_listed_command_exists_and_has_help(name):
    assert cli.get_command(None, name).help
