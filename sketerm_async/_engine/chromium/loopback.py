"""Loopback ports that only their owner's programs can use.

Chromium takes no Unix socket for a proxy, and any user of the machine can connect to a TCP port. So
each connection's other end is looked up in the system, before a byte of it is read.
"""

import asyncio
import contextlib
from collections.abc import Callable, Collection

from ..._platform import processes, sockets

Accept = Callable[[asyncio.StreamReader, asyncio.StreamWriter], None]


async def listen(accept: Accept, other_users: Collection[sockets.User] = ()) -> asyncio.Server:
    """Listen on a free port. Connections of any user but ours and `other_users` are dropped."""

    async def check(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        if await user_of(writer) in (processes.user(), *other_users):
            accept(reader, writer)
        else:
            writer.transport.abort()

    return await asyncio.start_server(check, "127.0.0.1", 0, backlog=256)


async def user_of(connection: asyncio.StreamWriter) -> sockets.User | None:
    """The user at the other end of a loopback connection, or None if that is not known."""
    ours, theirs = connection.get_extra_info("sockname"), connection.get_extra_info("peername")
    if theirs is None:
        return None
    # Some sandboxes have no netlink.
    with contextlib.suppress(OSError):
        return sockets.user_at(theirs, ours)
    return await asyncio.to_thread(sockets.search_for_user_at, theirs, ours)
