"""Starts `browse` as a user does, and attaches to it."""

from contextlib import asynccontextmanager

import anyio

from sketerm_async import attach
from tests.cli.running import started

NO_DISPLAY = {"DISPLAY": None, "WAYLAND_DISPLAY": None}


@asynccontextmanager
async def browsing(url, control, *flags, env=None):
    """Yield the process and its session. With no `DISPLAY` in `env` there is a viewer."""
    env = {**NO_DISPLAY, **(env or {})}
    flags = flags if env["DISPLAY"] else ("--viewer", *flags)
    command = ("browse", url, "--login", "--control-file", control, *flags)
    async with started(*command, env=env, cwd=control.parent) as child:
        ready = await child.wait_for_stderr("session ready")
        assert ready == f"[info] browser session ready: {control}"
        async with attach(control) as session:
            yield child, session


async def eventually(ask, holds):
    """What a person did reaches a program only when it asks, so ask until it has."""
    with anyio.move_on_after(60):
        while not holds(answer := await ask()):
            await anyio.sleep(0.05)
    assert holds(answer), answer
    return answer
