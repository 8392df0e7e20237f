"""The engine as a process: its command line, its lifetime, and what it leaves behind."""

import argparse
import contextlib
import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from .._platform import console, filesystem, processes
from .._wire.errors import SketermError
from .._wire.network.devtools_address import HEADERS_VARIABLE, URL_VARIABLE, headers_from_text
from .chromium.launch import Process
from .chromium.settings import Settings
from .postponed import hidden, postponed

_OTHER_GROUPS = ("panes", "app", "term", "files", "net", "ui")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see --help)\n")


def _parser() -> _Parser:
    parser = _Parser(
        prog="sketerm-async engine",
        description="Serve the browser tools over MCP on standard input and output.",
        epilog=f"With {URL_VARIABLE}, and perhaps {HEADERS_VARIABLE}, it uses a running browser.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("word", nargs="?", choices=["mcp"], help="accepted, as Sketerm takes it")
    add("--structured", action="store_true", help="answer with structuredContent")
    add("--tools", default=os.environ.get("SKETERM_MCP_TOOLS", "all"), help="groups and tools")
    add("--name", help="accepted, as Sketerm takes it; the engine is never durable")
    add("--executable", help="the Chromium to run")
    add("--chromium", choices=["any", "full", "shell"], default="any", help="the kind to look for")
    add("--data-dir", type=Path, help="where profiles are kept")
    add("--headed", action="store_true", help="show windows")
    add("--sandbox", action=argparse.BooleanOptionalAction, help="default: on, except as root")
    add("--web-max-fps", type=int, default=60, help="the frame rate cap of streams")
    add("--audio", action="store_true", help="let streams carry sound; needs a full Chromium")
    add("--ca-file", type=Path, help="also trust the certificates in this file")
    add("--ignore-https-errors", action="store_true", help="accept any certificate")
    add("--extra-arg", action="append", default=[], help="a flag for Chromium, after an =")
    add("--prelaunch", action="store_true", help="start Chromium before the first page is opened")
    return parser


def _offered(spec: str) -> set[str]:
    from .tool_modules import TOOL_NAMES

    groups = {"all": set(TOOL_NAMES), "browser": set(TOOL_NAMES), "core": {"capabilities"}}
    groups |= {name: set() for name in _OTHER_GROUPS} | {name: {name} for name in TOOL_NAMES}
    terms = spec.replace(",", " ").split()
    if unknown := [term for term in terms if term.removeprefix("-") not in groups]:
        _parser().error(f"bad tool policy term {unknown[0]!r}")
    wanted = [groups[term] for term in terms if term[0] != "-"] or [groups["all"]]
    withheld = [groups[term[1:]] for term in terms if term[0] == "-"]
    return set().union(*wanted).difference(*withheld) | groups["core"]


def main(argv: Sequence[str]) -> int:
    """Serve until input ends, a signal comes or the parent dies. Returns the exit status."""
    options = _parser().parse_args(argv)
    # The client makes this folder, so that it can remove it even if the engine is killed.
    runtime_dir = os.environ.pop("SKETERM_RUNTIME_DIR", None) or filesystem.make_runtime_dir()
    settings = Settings(
        runtime_dir=Path(runtime_dir),
        data_dir=options.data_dir and options.data_dir.absolute(),
        executable=options.executable,
        chromium="full" if options.audio else options.chromium,
        headless=not options.headed,
        sandbox=options.sandbox,
        structured=options.structured,
        max_fps=options.web_max_fps,
        audio=options.audio,
        ca_file=options.ca_file,
        ignore_https_errors=options.ignore_https_errors,
        extra_args=tuple(options.extra_arg),
        # No child of ours is to inherit a token.
        cdp_url=os.environ.pop(URL_VARIABLE, None) or None,
        cdp_headers=headers_from_text(os.environ.pop(HEADERS_VARIABLE, "")),
    )
    processes.adopt_descendants(runtime_dir)
    processes.raise_open_file_limit()
    # A signal that comes before the event loop has its handlers must clean up too.
    for number in (signal.SIGTERM, *console.HANG_UP_SIGNALS):
        signal.signal(number, lambda *_: sys.exit())
    try:
        spare = None
        if options.prelaunch and not settings.is_attached:
            # The first page tries again, and so gets to hear of the cause.
            with contextlib.suppress(SketermError):
                spare = Process(settings)
        # Only a load with no browser needs TLS, whose library would add a sixth to our memory.
        with postponed("ssl", "asyncio.sslproto"):
            import asyncio  # noqa: F401
        with hidden("typing_extensions"):
            import msgspec  # noqa: F401
        # Importing the rest takes about as long as Chromium's start, so the two run side by side.
        from .serving import serve

        return serve(settings, _offered(options.tools), spare)
    finally:
        processes.end_descendants()
        filesystem.remove_tree(runtime_dir)
