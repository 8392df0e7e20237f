"""Starting a browser: which server, with what command line, and who owns it."""

from __future__ import annotations

import contextlib
import os
import shutil
from collections.abc import AsyncIterator, Callable
from pathlib import Path
from typing import Any, Unpack

import anyio.abc

import sketerm_async

from .._platform import processes
from .._rpc.starting import CLOSE_TIMEOUT, DEFAULT_TIMEOUT, ServerCommand, start_session
from .._wire.errors import InvalidArgsError, UnavailableError
from .._wire.network.devtools_address import HEADERS_VARIABLE, URL_VARIABLE, headers_to_text
from .._wire.public import import_public
from .base.options import Rule
from .browser_options import BROWSER_OPTIONS, BrowserOptions

_FOR_A_LAUNCH = (
    *("executable", "chromium", "sandbox", "audio"),
    *("ca_file", "ignore_https_errors", "extra_args"),
)


async def start_browser(
    task_group: anyio.abc.TaskGroup | None = None, **options: Unpack[BrowserOptions]
) -> sketerm_async.Browser:
    """Launch a browser without an `async with` block. See `BrowserOptions`.

    Any task may `aclose` it. It runs in `task_group` (or a trio nursery), and ends if that is
    cancelled. With none, it runs in a background task, at most until the event loop ends. If this
    raises or is cancelled, nothing is left running.
    """
    chosen: dict[str, Any] = dict(BROWSER_OPTIONS.check(options))
    command, env = _server(chosen)
    start_timeout = chosen.get("start_timeout", DEFAULT_TIMEOUT)
    close_timeout = chosen.get("close_timeout", CLOSE_TIMEOUT)
    plain_wire = chosen.get("plain_wire", False)
    session = await start_session(
        command,
        cwd=chosen.get("cwd"),
        env=env,
        timeout=chosen.get("timeout", DEFAULT_TIMEOUT),
        start_timeout=start_timeout,
        close_timeout=close_timeout,
        notifications=not plain_wire,
        task_group=task_group,
        meanwhile=lambda: import_public("Browser"),
    )
    from .connecting import browser_on

    return await browser_on(session, start_timeout, close_timeout, plain_wire)


@contextlib.asynccontextmanager
async def open_browser(**options: Unpack[BrowserOptions]) -> AsyncIterator[sketerm_async.Browser]:
    """Launch a browser, and close it at the end of the block. See `BrowserOptions`.

    It is a headless Chromium by default. All its processes end with the block, also after an error
    or a cancellation. An error in the block is raised unchanged, never in an `ExceptionGroup`. If
    Chromium cannot start, the error is raised when you open the first page.
    """
    async with await start_browser(**options) as browser:
        yield browser


def _server(options: dict[str, Any]) -> tuple[ServerCommand, dict[str, str | None]]:
    backend = options.get("backend") or os.environ.get("SKETERM_BACKEND") or "chromium"
    if backend not in ("chromium", "sketerm"):
        raise InvalidArgsError(f"SKETERM_BACKEND must be 'chromium' or 'sketerm', not {backend!r}")
    if options.get("audio") and options.get("chromium") == "shell":
        raise InvalidArgsError("the headless shell has no sound: audio= needs a full Chromium")
    env = dict(options.get("env", {}))
    if "command" in options:
        _refuse(options, lambda rule: bool(rule.send), "command=")
        return options["command"], env
    groups = options.get("tools", ("browser", "core"))
    wire = ["--structured", *(["--tools", ",".join(groups)] if groups else [])]
    if backend == "chromium":
        env |= {**_attachment(options), **processes.PYTHON_VARIABLES}
        return [processes.PYTHON, "-P", _engine_path(), *wire, *_flags(options)], env
    _refuse(options, lambda rule: rule.engine_only, "a Sketerm")
    # Sketerm's own configuration could otherwise send our pages to the user's window.
    env.setdefault("SKETERM_MCP_WEB_GUI", "0" if options.get("headless", True) else "1")
    if "data_dir" in options:
        env["XDG_STATE_HOME"] = str(Path(options["data_dir"]).absolute())
    program = options.get("executable") or shutil.which("sketerm", path=env.get("PATH"))
    if program is None:
        raise UnavailableError(
            "no `sketerm` is on PATH. Name it with executable=, or use backend='chromium'.",
            retryable=False,
        )
    word = [] if Path(program).name == "sketerm-mcp" else ["mcp"]
    return [program, *word, *wire, *options.get("server_args", ())], env


def _attachment(options: dict[str, Any]) -> dict[str, str | None]:
    """The engine's variables for `cdp_url`. A token would show in its command line."""
    url, headers = options.get("cdp_url"), options.get("cdp_headers")
    if url is None and headers:
        raise InvalidArgsError("cdp_headers= needs cdp_url=")
    for name in _FOR_A_LAUNCH if url else ():
        if options.get(name) or (name == "sandbox" and name in options):
            raise InvalidArgsError(f"{name}= is for a Chromium that we start, and not for cdp_url=")
    return {URL_VARIABLE: url, HEADERS_VARIABLE: headers_to_text(headers) if headers else None}


def _engine_path() -> Path:
    """By path, so that the child runs this very copy of the package, however it was imported."""
    return Path(__file__).parent.with_name("_engine") / "__main__.py"


def _flags(options: dict[str, Any]) -> list[str]:
    flags: list[str] = []
    for name, value in options.items():
        if send := BROWSER_OPTIONS.rules[name].send:
            flags += [f"--{name.replace('_', '-')}={value}"] if send is True else send(value)
    if not options.get("headless", True):
        return [*flags, "--headed"]
    return [*flags, "--prelaunch"] if options.get("prelaunch", True) else flags


def _refuse(options: dict[str, Any], is_refused: Callable[[Rule], bool], server: str) -> None:
    for name in options:
        if is_refused(BROWSER_OPTIONS.rules[name]):
            raise InvalidArgsError(f"{name}= has no effect with {server}")
