"""A client with no logic of its own, to see exactly what the scripted server puts on the wire."""

import contextlib
import itertools
import json

import anyio
from anyio.streams.buffered import BufferedByteReceiveStream

from sketerm_async.testing._schemas import check_result


class WireClient:
    def __init__(self, transport):
        self.transport = transport
        self._lines = BufferedByteReceiveStream(transport)
        self._ids = itertools.count(1)

    async def write(self, **message):
        await self.transport.send(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")

    async def start(self, tool, **arguments):
        call_id = next(self._ids)
        await self.write(
            id=call_id, method="tools/call", params={"name": tool, "arguments": arguments}
        )
        return call_id

    async def cancel(self, call_id):
        await self.write(method="notifications/cancelled", params={"requestId": call_id})

    async def read(self):
        return json.loads(await self._lines.receive_until(b"\n", 1 << 26))

    async def answered(self):
        """The ids of the answers that come before the server has nothing more to do."""
        ids = []

        async def collect():
            while True:
                ids.append((await self.read())["id"])

        async with anyio.create_task_group() as tasks:
            tasks.start_soon(collect)
            await anyio.wait_all_tasks_blocked()
            tasks.cancel_scope.cancel()
        return ids

    async def call(self, tool, **arguments):
        """The facts of an answer that fits the tool's schema, or else its error."""
        await self.start(tool, **arguments)
        result = (await self.read())["result"]
        if result.get("isError"):
            return result["structuredContent"]["error"]
        check_result(tool, result["structuredContent"])
        return result["structuredContent"]

    async def open(self, url="https://example.test/", **arguments):
        return (await self.call("web_open", url=url, **arguments))["view"]


@contextlib.asynccontextmanager
async def wire_to(server):
    async with server.serve() as transport:
        yield WireClient(transport)
