"""Stands in for `sketerm mcp`: a scripted server with a wrong title and a renamed tool."""

import sys
from pathlib import Path

import anyio

from sketerm_async import FailedError
from sketerm_async.testing import ScriptedSketerm


async def main():
    server = ScriptedSketerm()
    title = f"{Path.home()} at https://me:s3cr3t@shop.test/"
    server.answer("web_open", {"title": title}, times=None)
    # It runs no scripts, so these would only run out of time.
    for tool in ("web_wait", "web_stream", "web_capture", "web_snapshot", "web_query"):
        server.fail(tool, FailedError("not now"), times=None)
    async with server.serve() as wire, anyio.create_task_group() as tasks:

        async def answer():
            async for data in wire:
                sys.stdout.buffer.write(data.replace(b'"web_console"', b'"web_messages"'))
                sys.stdout.flush()

        tasks.start_soon(answer)
        async for line in anyio.wrap_file(sys.stdin.buffer):
            await wire.send(line)
        tasks.cancel_scope.cancel()


anyio.run(main)
