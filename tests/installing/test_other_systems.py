"""The branches for macOS, run here by taking away what only Linux has."""

import resource

import psutil
import pytest

from sketerm_async import AudioPacket, NetworkPolicy, UnavailableError, open_browser
from sketerm_async._engine.chromium.discovery import find_chromium
from sketerm_async._platform import processes
from tests.cli.running import on_asyncio

LIKE_MACOS = """import asyncio, ctypes, os, pathlib, psutil, subprocess, sys
sys.platform = "darwin"
ctypes.CDLL = None
del os.pidfd_open
_exists = pathlib.Path.exists
pathlib.Path.exists = lambda path: not path.is_relative_to("/proc") and _exists(path)
"""


@on_asyncio
async def test_the_engine_needs_linux_only_for_untrusted_pages(site, tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(LIKE_MACOS)
    (temporary := tmp_path / ("long" * 20)).mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(temporary))
    monkeypatch.delattr("os.pidfd_open")
    env = {"PYTHONPATH": str(tmp_path), "TMPDIR": str(temporary), "HOME": str(tmp_path)}
    agent = ["--user-agent=Mozilla/5.0 (Macintosh)"]
    async with open_browser(env=env, chromium="full", extra_args=agent) as browser:
        page = await browser.new_page(site.add("/", "<input value=old autofocus>"))
        async with page.stream():
            await page.locator("input").press("Meta+a")
            await page.keyboard.press("n")
        assert await page.evaluate("document.querySelector('input').value") == "n"
        with pytest.raises(UnavailableError, match="needs Linux"):
            await browser.new_page(site.url(), policy=NetworkPolicy(untrusted=True))
        tree = psutil.Process(browser.pid).children(recursive=True)
    assert [each for each in tree if each.is_running() and each.status() != "zombie"] == []


def test_the_limit_on_open_files_rises_as_far_as_macos_lets_it(monkeypatch):
    def set_limit(kind, limits):
        if limits[0] > 24576:
            raise ValueError("current limit exceeds maximum limit")
        accepted.append(limits[0])

    accepted = []
    monkeypatch.setattr(resource, "getrlimit", lambda kind: (256, resource.RLIM_INFINITY))
    monkeypatch.setattr(resource, "setrlimit", set_limit)
    processes.raise_open_file_limit()
    assert accepted == [10240]


@on_asyncio
async def test_sound_needs_no_flag_that_google_s_chrome_ignores(site, tmp_path):
    (chrome := tmp_path / "chrome").write_text(
        '#!/bin/sh\nfor flag; do shift; case "$flag" in --disable-extensions-except=*) ;; '
        f'*) set -- "$@" "$flag";; esac; done\nexec {find_chromium("full")} "$@"\n'
    )
    chrome.chmod(0o755)
    html = """<body style=height:99vh onclick="const sound = new AudioContext();
      const tone = new OscillatorNode(sound); tone.connect(sound.destination); tone.start()">"""
    async with open_browser(audio=True, executable=chrome) as browser:
        page = await browser.new_page(site.add("/", html), viewport=(320, 240))
        async with page.stream(audio=True) as stream:
            await stream.click(50, 50)
            async for event in stream.events():
                if isinstance(event, AudioPacket):
                    break
    assert event.data
