"""`sketerm-async doctor`: what was found, what it can do, and what to fix."""

import os
import platform
import shutil
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Iterator
from pathlib import Path
from typing import Literal

import click

from ... import BrowserOptions, Capabilities, NetworkPolicy, SketermError, __version__, open_browser
from ..._engine.chromium import cures
from ..._engine.chromium.discovery import Kind, data_dir, find_chromium
from ..._engine.chromium.distributions import this_distribution
from ..._engine.chromium.places import Build
from ..._engine.chromium.versions import Need
from ..._engine.egress import ssh_bridges
from ..._platform import processes
from ..._wire import extras
from .. import options, output
from ..conformance.running import Finding, conformance, shareable
from ..conformance.site import served
from ..installing.builds import BUILDS, locate
from ..running import run

_INSTALL = "Run `sketerm-async install-browser`."
_WITHOUT_BUILD = {
    "full": "not found, so there can be no window or audio",
    "shell": "not found, so the slower full browser does its work",
}
_FEATURES = {
    "web_profiles": "profiles",
    "web_downloads": "downloads",
    "web_upload": "uploads",
    "web_print_pdf": "PDF",
    "web_capture": "capture",
    "web_stream": "streams",
    "web_untrusted": "untrusted pages",
}
_TEST_WORDS = "The browser works."
_TEST_PAGE = f"data:text/html,<p id=p></p><script>p.append('{_TEST_WORDS}')</script>"
_SAMPLES = {"Latin": "AB", "CJK": "漢字", "emoji": "🦊🥑"}
# Two characters that look the same are both the box that stands for a missing one, or nothing.
_UNDRAWN = """(samples) => {
  const picture = (character) => {
    const canvas = document.createElement("canvas"), pen = canvas.getContext("2d");
    pen.font = "40px sans-serif";
    pen.fillText(character, 10, 50);
    return canvas.toDataURL();
  };
  return Object.keys(samples).filter((kind) => new Set([...samples[kind]].map(picture)).size < 2);
}"""

State = Literal["ok", "note", "problem"]


@click.command("doctor")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object for each finding.")
@click.option(
    "--backend",
    type=click.Choice(["chromium", "sketerm"], case_sensitive=False),
    default="chromium",
    envvar="SKETERM_BACKEND",
    help="The bundled engine, or the Sketerm that is installed.",
)
@click.option("--executable", type=click.Path(), help="The `sketerm` program, if not on PATH.")
@click.option("--thorough", is_flag=True, help="Try every feature of Sketerm's protocol on it.")
@options.sandbox
def command(
    as_json: bool, backend: str, executable: str | None, thorough: bool, sandbox: bool | None
) -> None:
    """Start the browser, read a page that needs no network, and report.

    The status is 1 if pages cannot be read or, with --thorough, if the server deviates.
    """
    if executable and backend != "sketerm":
        raise click.UsageError("--executable needs --backend sketerm. Set SKETERM_CHROMIUM instead")
    server: BrowserOptions = {"backend": "chromium", "sandbox": sandbox}
    if backend == "sketerm":
        server = {"backend": "sketerm", "executable": executable}

    async def report() -> bool:
        is_healthy = True
        async for finding in (_thoroughly if thorough else _findings)(server):
            is_healthy &= finding.state != "problem"
            if as_json:
                output.echo_json(finding._asdict())
            else:
                output.echo(f"{finding.state:8}{finding.name:15} {finding.detail}")
                for line in (finding.fix or "").splitlines():
                    output.echo(f"{'':24}{line}")
        return is_healthy

    if not run(report):
        raise click.exceptions.Exit(1)


def _this_program() -> Finding:
    python = f"Python {platform.python_version()}"
    return Finding("sketerm-async", "ok", f"{__version__}, {python}, {platform.system()}")


async def _thoroughly(server: BrowserOptions) -> AsyncIterator[Finding]:
    yield _this_program()
    # The checks make and delete a profile, which must not be among the user's.
    with tempfile.TemporaryDirectory() as profiles, served() as origin:
        try:
            async with open_browser(
                **server | {"data_dir": profiles, "plain_wire": True, "timeout": 10}
            ) as browser:
                await (await browser.new_page()).aclose()
                async for finding in conformance(browser, origin):
                    yield finding
        except SketermError as error:
            yield Finding("Server", "problem", shareable(error.message))


async def _findings(server: BrowserOptions) -> AsyncIterator[Finding]:
    yield _this_program()
    on_engine = server["backend"] == "chromium"
    yield Finding("Backend", "ok", "the bundled engine" if on_engine else "Sketerm")
    for finding in _engine_needs() if on_engine else ():
        yield finding
    for finding in await _try_browser(server, on_engine):
        yield finding
    for finding in _optional_parts():
        yield finding


def _engine_needs() -> Iterator[Finding]:
    try:
        for build, name in BUILDS.items():
            if path := locate(build):
                yield Finding(name, "ok", str(path))
            else:
                yield Finding(name, "note", _WITHOUT_BUILD[build], _INSTALL)
    except SketermError:
        pass  # A wrong SKETERM_CHROMIUM, which the test page reports.
    folder = data_dir() / "profiles"
    nearest = next(path for path in (folder, *folder.parents) if os.path.exists(path))  # noqa: PTH110
    if nearest.is_dir() and os.access(nearest, os.W_OK):
        yield Finding("Profiles", "ok", str(folder))
    else:
        fix = "Pass data_dir=, or on Linux set XDG_DATA_HOME, to a directory of yours."
        yield Finding("Profiles", "note", f"{nearest} cannot be written in", fix)


async def _try_browser(server: BrowserOptions, on_engine: bool) -> list[Finding]:
    started, sandbox = time.monotonic(), server.get("sandbox")
    try:
        async with open_browser(**server) as browser, browser.open_page(_TEST_PAGE) as page:
            text = (await page.read()).text
            elapsed = time.monotonic() - started
            capabilities = await browser.capabilities()
            undrawn = await page.evaluate(_UNDRAWN, _SAMPLES) if on_engine else []
    except SketermError as error:
        return _why_not("Test page", error, "any")
    if _TEST_WORDS not in text:
        return [Finding("Test page", "problem", "it loaded, but its script did not run")]
    version = capabilities.raw.get("web_engine_version") or "the browser"
    findings = [Finding("Test page", "ok", f"{version} started and read it in {elapsed:.1f} s")]
    findings += [_sandbox(sandbox), _fonts(undrawn)] if on_engine else []
    findings += _features(capabilities)
    if capabilities.supports("egress_gate"):
        for build in _installed_builds():
            findings += await _try_build(build, sandbox)
    return findings


def _why_not(name: str, error: SketermError, kind: Kind) -> list[Finding]:
    """The cure for a browser that did not start, or else just the error."""
    stderr = error.details.get("stderr", "")
    program = find_chromium(kind) if stderr else None
    if program and (cure := cures.cure_for(program, stderr)):
        # Pages can be read without the build that is not the first choice.
        state: State = "problem" if program == find_chromium() else "note"
        return [Finding(cure.subject, state, f"{program} did not start. {cure.cause}", cure.fix)]
    findings = [Finding(name, "problem", " ".join(error.message.split()))]
    # Chromium can die of having no font at all.
    return [*findings, _fonts(["Latin"])] if _has_no_fonts() else findings


def _sandbox(asked: bool | None) -> Finding:
    """For a browser that has started: with a sandbox that cannot, it does not."""
    if asked is False:
        return Finding("Sandbox", "note", "off, as asked")
    if processes.is_root():
        fix = "Run as an ordinary user before loading pages that you do not trust."
        return Finding("Sandbox", "note", "off, since Chromium has none for root", fix)
    return Finding("Sandbox", "ok", "on")


def _fonts(undrawn: list[str]) -> Finding:
    if not undrawn:
        return Finding("Fonts", "ok", f"{', '.join(_SAMPLES)} text can be drawn")
    distribution = this_distribution()
    packages = [distribution.fonts[kind] for kind in undrawn] if distribution else []
    commands = " && ".join(cures.install_commands(packages))
    fix = f"As root, run: {commands}" if commands else "Install the Noto fonts."
    state: State = "problem" if "Latin" in undrawn else "note"
    return Finding("Fonts", state, f"none for {', '.join(undrawn)} text, which pictures lack", fix)


def _has_no_fonts() -> bool:
    folders = (Path("/usr/share/fonts"), Path("/usr/local/share/fonts"))
    return sys.platform == "linux" and not any(any(each.rglob("*.?t?")) for each in folders)


def _installed_builds() -> list[Build]:
    """Each program once: `SKETERM_CHROMIUM` stands for both builds."""
    return list({path: build for build in BUILDS if (path := locate(build))}.values())


async def _try_build(build: Build, sandbox: bool | None) -> list[Finding]:
    """Whether it is new enough for each feature, and takes the commands of a policy."""
    try:
        async with open_browser(sandbox=sandbox, chromium=build) as browser:
            await browser.new_page(route="direct")
            version = (await browser.capabilities()).raw["web_engine_version"]
            if unmet := [need for need in Need if not need.is_met_by(version)]:
                return [_too_old(version, need) for need in unmet]
            await browser.new_page(route="direct", policy=NetworkPolicy.public_web())
    except SketermError as error:
        return _why_not("Version", error, build)
    return [Finding("Version", "ok", f"{version} has every feature, and takes a policy")]


def _too_old(version: str, need: Need) -> Finding:
    # The agent tools and the service load no page without a policy.
    stops_pages = need in (Need.LOADS, Need.POLICY)
    detail = f"{version} is too old for {need.feature}"
    fix = f"Install Chromium {need.oldest} or later: `sketerm-async install-browser` does."
    return Finding("Version", "problem" if stops_pages else "note", detail, fix)


def _features(capabilities: Capabilities) -> Iterator[Finding]:
    present = [name for key, name in _FEATURES.items() if capabilities.supports(key)]
    yield Finding("Features", "ok", ", ".join(present) or "reading and acting only")
    for key, name in _FEATURES.items():
        if name not in present:
            yield Finding("Features", "note", f"no {name}", capabilities.raw.get(f"{key}_reason"))


def _optional_parts() -> Iterator[Finding]:
    if display := options.display():
        yield Finding("Display", "ok", display)
    else:
        yield Finding("Display", "note", "none", "`browse --login` needs one, or --viewer.")
    if ssh_bridges.OBSTACLE:
        yield Finding("ssh", "note", ssh_bridges.OBSTACLE)
    elif ssh := shutil.which("ssh"):
        yield Finding("ssh", "ok", ssh)
    else:
        yield Finding("ssh", "note", "not found", "Install OpenSSH's client for via: routes.")
    for extra in extras.MODULES:
        if extras.is_installed(extra):
            yield Finding(f"Extra: {extra}", "ok", "installed")
        else:
            fix = f"To use it: {extras.install_command(extra)}"
            yield Finding(f"Extra: {extra}", "note", "not installed", fix)
