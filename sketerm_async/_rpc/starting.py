"""Starting a server and shaking hands with it.

The server is spawned before msgspec and anyio's backend are imported, so that both sides load at
once. Nothing is awaited until then, as that would import the backend.
"""

from __future__ import annotations

import contextlib
import os
from collections.abc import AsyncIterator, Callable, Mapping, Sequence

import anyio.abc

import sketerm_async

from .._wire.durations import check_duration
from .._wire.errors import InvalidArgsError, ServerExitedError
from .process import ChildProcess

DEFAULT_TIMEOUT = 30.0
CLOSE_TIMEOUT = 10.0

ServerCommand = Sequence[str | os.PathLike[str]]
"""A command line: the program, then its arguments."""


async def start_session(
    command: ServerCommand,
    *,
    cwd: str | os.PathLike[str] | None,
    env: Mapping[str, str | None] | None,
    timeout: float,
    start_timeout: float,
    close_timeout: float,
    notifications: bool,
    task_group: anyio.abc.TaskGroup | None = None,
    meanwhile: Callable[[], object] = lambda: None,
) -> sketerm_async.Session:
    """Run `command` and shake hands. `meanwhile` is called while the server starts.

    `notifications` asks for those that only the engine sends.
    """
    if isinstance(command, str | bytes | os.PathLike) or not command:
        raise InvalidArgsError("command must be a list: the program, then its arguments")
    check_duration("timeout", timeout)
    check_duration("start_timeout", start_timeout)
    check_duration("close_timeout", close_timeout)
    argv = [os.fspath(word) for word in command]
    while True:
        process = ChildProcess(argv, cwd=cwd, env=env, close_timeout=close_timeout)
        try:
            from .connection import Connection
            from .session import greet

            meanwhile()
            connection = Connection(process, task_group)
        except BaseException:
            process.hurry()
            process.release()
            raise
        try:
            return await greet(connection, timeout, start_timeout, notifications)
        except ServerExitedError as error:
            refused = any("sketerm mcp: unknown flag" in line for line in error.stderr_tail)
            if not (refused and error.returncode == 2 and "--structured" in argv):
                raise
        # Older Sketerms do not know the flag, and answer with JSON as text.
        argv = [word for word in argv if word != "--structured"]


@contextlib.asynccontextmanager
async def open_session(
    command: ServerCommand,
    *,
    cwd: str | os.PathLike[str] | None = None,
    env: Mapping[str, str | None] | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    start_timeout: float = DEFAULT_TIMEOUT,
    close_timeout: float = CLOSE_TIMEOUT,
) -> AsyncIterator[sketerm_async.Session]:
    """Start `command` as an MCP server, and give the block a low-level `Session` with it.

    The server ends with the block. The options are as for `open_browser`.
    """
    session = await start_session(
        command,
        cwd=cwd,
        env=env,
        timeout=timeout,
        start_timeout=start_timeout,
        close_timeout=close_timeout,
        notifications=False,
    )
    try:
        yield session
    except BaseException:
        await session.connection.aclose(report=False)
        raise
    await session.aclose()
