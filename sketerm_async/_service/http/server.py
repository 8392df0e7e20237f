"""Listening, and draining at the end."""

import asyncio
import logging
import socket
from typing import Any

import anyio
import hypercorn.asyncio
from hypercorn.config import Config

from ..._wire.errors import InvalidArgsError, IOFailedError
from ..._wire.network.hosts import join_host_port, parse_address
from ..core import Service
from ..settings import Settings
from .app import App

_BACKLOG = 1024
_LAST_REPLY_SECONDS = 5


def is_loopback(host: str) -> bool:
    address = parse_address(host)
    return address.is_loopback if address else host.lower() == "localhost"


def listen(host: str, port: int, settings: Settings) -> socket.socket:
    """A listening socket. Without a token, only on loopback."""
    if not settings.token and not is_loopback(host):
        raise InvalidArgsError(
            f"anyone who can reach {host!r} could use the service: "
            "set SKETERM_SERVER_TOKEN, or listen on 127.0.0.1"
        )
    try:
        # IPv4 sorts first.
        family, *_, address = min(socket.getaddrinfo(host.strip("[]"), port))
        return socket.create_server(address, family=family, backlog=_BACKLOG)
    except OSError as error:
        place = join_host_port(host, port)
        raise IOFailedError(f"cannot listen on {place}: {error.strerror}") from None


async def serve_http(service: Service, listener: socket.socket, stop: anyio.Event) -> None:
    """Serve until `stop` is set, and then until the requests already taken are answered."""
    config = Config()
    config.bind = [f"fd://{listener.detach()}"]
    config.backlog = _BACKLOG
    config.graceful_timeout = service.settings.drain_ms / 1000 + _LAST_REPLY_SECONDS
    config.include_server_header = False
    config.errorlog = logging.getLogger("sketerm_async.service.http")
    app: Any = App(service)

    async def end_the_drain() -> None:
        await stop.wait()
        await anyio.sleep(service.settings.drain_ms / 1000)
        await service.abort()

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(end_the_drain)
        # On Python 3.11 hypercorn leaves the task that ran it marked as cancelling.
        await asyncio.create_task(  # noqa: TID251
            hypercorn.asyncio.serve(app, config, shutdown_trigger=stop.wait, mode="asgi")
        )
        tasks.cancel_scope.cancel()
