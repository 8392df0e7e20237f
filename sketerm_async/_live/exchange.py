"""One request and its answer, as both clients see it, and the blocking client."""

import os
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from .._platform import sockets
from . import control_file, protocol
from .errors import LiveSessionError

# The session answers by the action's deadline. This is for one that is stopped or swamped.
_GRACE = 10


class NotListeningError(LiveSessionError):
    """The request was never sent."""


class Exchange:
    """Send `request` to `address`, then `feed` what comes back until `result` is ready."""

    def __init__(
        self,
        path: Path,
        action: str,
        args: Mapping[str, Any],
        actions: protocol.Actions = protocol.ACTIONS,
    ) -> None:
        self._path = path
        self._descriptor = control_file.read(path)
        self._id = os.urandom(16).hex()
        self._reader = protocol.FrameReader()
        self._answered = False
        self.address = self._descriptor.transport.address
        self.request = protocol.encode_request(
            self._id, self._descriptor.token, action, args, actions
        )
        self.patience = actions[action].deadline + _GRACE
        self.result: Any = None

    def feed(self, chunk: bytes) -> bool:
        """Whether `chunk` completed the answer. An empty chunk is the end of input."""
        if not (chunk or self._answered):
            raise ConnectionResetError
        self._answered = True
        line = self._reader.feed(chunk)
        if line is not None:
            self.result = protocol.decode_response(line, self._id)
        return line is not None

    @contextmanager
    def translating(self) -> Iterator[None]:
        """Turn the socket's errors into `transport_failed`."""
        try:
            yield
        except OSError as error:
            if isinstance(error, ConnectionRefusedError | FileNotFoundError):
                message = control_file.stale_message(self._path, self._descriptor)
                raise NotListeningError("transport_failed", message) from error
            if isinstance(error, TimeoutError):
                message = f"The session did not answer in {self.patience:g} s."
            else:
                message = f"The connection to the session failed: {error.strerror or 'it closed'}."
            raise LiveSessionError("transport_failed", message) from error


def call(
    path: Path, action: str, args: Mapping[str, Any], actions: protocol.Actions = protocol.ACTIONS
) -> Any:
    """Run one action and return its result as plain data."""
    exchange = Exchange(path, action, args, actions)
    answer = sockets.ask(exchange.address, exchange.request, exchange.patience)
    with exchange.translating(), closing(answer):
        while not exchange.feed(next(answer)):
            pass
    return exchange.result
