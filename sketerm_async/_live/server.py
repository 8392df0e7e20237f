"""The control socket: one request a connection, one action at a time.

Nothing a client sends, or fails to send, raises out of `serve`.
"""

import hmac
import logging
from collections.abc import Awaitable, Callable
from contextlib import ExitStack, suppress
from pathlib import Path

import anyio
from anyio.abc import ByteStream, TaskGroup, TaskStatus

from .._platform import channels, sockets
from .._wire.errors import SketermError
from . import control_file, protocol
from .control_file import Descriptor
from .errors import LiveSessionError
from .results import Closing

logger = logging.getLogger(__name__)

Perform = Callable[[protocol.Action], Awaitable[object]]

_CLIENT_PATIENCE = 30
_LINGER = 1
_ACCEPT_RETRY = 0.1


async def listen(descriptor: Descriptor) -> channels.Listener:
    """Listen at the descriptor's address. The caller deletes the socket's file."""
    address = descriptor.transport.address
    try:
        return await channels.listen(address)
    except FileExistsError:
        raise LiveSessionError("transport_exists", f"{address} already exists.") from None


async def serve_at(
    path: Path,
    descriptor: Descriptor,
    perform: Perform,
    ending: anyio.Event,
    files: ExitStack,
    actions: protocol.Actions = protocol.ACTIONS,
    *,
    task_status: TaskStatus[None],
) -> None:
    """Listen, and publish the control file. Both files go when `files` is closed."""
    # Only `ending` stops the server, so that a signal too lets running actions finish.
    with anyio.CancelScope(shield=True):
        async with await listen(descriptor) as listener:
            files.callback(control_file.withdraw, path, descriptor)
            files.callback(sockets.remove_address, descriptor.transport.address)
            control_file.publish(path, descriptor)
            task_status.started()
            await ControlServer(descriptor.token, perform, ending, actions).serve(listener)


class ControlServer:
    """Answers requests with `perform` until `ending` is set, by `close` or by anyone else."""

    def __init__(
        self,
        token: str,
        perform: Perform,
        ending: anyio.Event,
        actions: protocol.Actions = protocol.ACTIONS,
    ) -> None:
        self._actions = actions
        self._token = token.encode()
        self._perform = perform
        self._ending = ending
        self._turn = anyio.Lock()
        self._idle: set[anyio.CancelScope] = set()

    async def serve(self, listener: channels.Listener) -> None:
        """Return once the session is ending and the actions already accepted are answered."""
        async with anyio.create_task_group() as connections:
            async with listener, anyio.create_task_group() as accepting:
                accepting.start_soon(self._accept, listener, connections)
                await self._ending.wait()
                accepting.cancel_scope.cancel()
            for scope in self._idle:
                scope.cancel()
            grace = protocol.Action.deadline + _LINGER
            connections.cancel_scope.deadline = anyio.current_time() + grace

    async def _accept(self, listener: channels.Listener, connections: TaskGroup) -> None:
        while True:
            try:
                stream = await listener.accept()
            except (OSError, anyio.BrokenResourceError):
                # Out of descriptors: the idle connections that hold them are dropped in time.
                await anyio.sleep(_ACCEPT_RETRY)
                continue
            idle = anyio.move_on_after(_CLIENT_PATIENCE)
            self._idle.add(idle)
            connections.start_soon(self._converse, stream, idle)

    async def _converse(self, stream: ByteStream, idle: anyio.CancelScope) -> None:
        with suppress(anyio.BrokenResourceError, OSError):
            async with stream:
                try:
                    request = await self._receive(stream, idle)
                except LiveSessionError as error:
                    with anyio.move_on_after(_LINGER):
                        await stream.send(protocol.encode_failure(protocol.UNKNOWN_ID, error))
                        # A client still writing an oversized line would miss the answer.
                        await stream.send_eof()
                        async for _ in stream:
                            pass
                    return
                if request is not None:
                    answer = await self._answer(request)
                    with anyio.move_on_after(_CLIENT_PATIENCE):
                        await stream.send(answer)

    async def _receive(
        self, stream: ByteStream, idle: anyio.CancelScope
    ) -> protocol.Request | None:
        reader = protocol.FrameReader()
        try:
            with idle:
                while (line := reader.feed(await anext(stream, b""))) is None:
                    pass
                return protocol.decode_request(line, self._actions)
        finally:
            self._idle.discard(idle)
        return None

    async def _answer(self, request: protocol.Request) -> bytes:
        try:
            return protocol.encode_success(request.id, await self._run(request))
        except LiveSessionError as error:
            failure = error
        except TimeoutError:
            failure = LiveSessionError("action_timeout", "The action did not finish in time.")
        except Exception as error:
            # The browser's own words can quote the page, and with it a value.
            logger.debug("%r failed with %s", request, type(error).__name__)
            kind = f" ({error.code})" if isinstance(error, SketermError) else ""
            failure = LiveSessionError("action_failed", f"The browser could not do that{kind}.")
        return protocol.encode_failure(request.id, failure)

    async def _run(self, request: protocol.Request) -> object:
        if not hmac.compare_digest(request.token.encode(), self._token):
            raise LiveSessionError("auth_failed", "The token is not this session's.")
        if self._ending.is_set():
            raise LiveSessionError("session_closing", "The session is closing.")
        if isinstance(request.action, protocol.Close):
            # It takes no turn, yet keeps the order: ending lets earlier actions finish.
            self._ending.set()
            return Closing(closing=True)
        # An action that runs out of time is cancelled, so it cannot take effect long afterwards.
        with anyio.fail_after(request.action.deadline):
            async with self._turn:
                return await self._perform(request.action)
