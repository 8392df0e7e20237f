"""The connection to a browser that is not ours to end."""

import asyncio
import contextlib
import os
from typing import TYPE_CHECKING

from ...._platform import sockets
from ...._wire.errors import BrowserExitedError, SketermError, UnavailableError
from ... import cdp
from ..devtools import DevTools, DevToolsError
from ..instance import Instance
from ..loopback import user_of

if TYPE_CHECKING:
    from .websocket import WebSocket

# A connection can also die with no word of it, as when a cable is pulled.
_ASK_AFTER = 5.0
_SILENT_ROUNDS = 4
_ANSWER_TIMEOUT = 20.0


class RemoteChromium(Instance):
    """`default_context` is None if the browser does not tell it."""

    def __init__(self, socket: "WebSocket") -> None:
        super().__init__(DevTools(socket.send))
        self.default_context: str | None = None
        self._socket = socket
        self._local_users: list[sockets.User | None] = []
        self.tasks.start(self._read())
        self.tasks.start(self._check_alive())

    async def started(self) -> None:
        try:
            async with asyncio.timeout(_ANSWER_TIMEOUT):
                version = await self.root.send(cdp.Browser.GetVersion())
                # A tab's own socket would also have answered that.
                contexts = await self.root.send(cdp.Target.GetBrowserContexts())
        except (SketermError, TimeoutError) as error:
            await self.close()
            cause = getattr(error, "message", f"no answer in {_ANSWER_TIMEOUT:g} s")
            raise UnavailableError(f"cdp_url does not lead to a whole browser ({cause})") from None
        self.version, self.user_agent = version.product, version.user_agent
        self.is_shell = self.version.startswith("Headless")
        self.default_context = contexts.default_browser_context_id

    async def close(self) -> None:
        self._lose("it was closed")
        await self.tasks.wait()

    async def local_user(self) -> sockets.User | None:
        """Its user id, if it can reach a proxy of ours. Its address may be a forwarded one."""
        if not self._local_users:
            self._local_users.append(await self._visit_us())
        return self._local_users[0]

    async def _visit_us(self) -> sockets.User | None:
        token, user = os.urandom(8).hex(), None

        async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
            nonlocal user
            with contextlib.closing(writer), contextlib.suppress(OSError, ValueError):
                if token.encode() in await reader.readline():
                    user = await user_of(writer)
                    writer.write(b"HTTP/1.1 204 No Content\r\n\r\n")

        server = await asyncio.start_server(answer, "127.0.0.1", 0)
        url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/{token}"
        with contextlib.closing(server), contextlib.ExitStack() as undo:
            context = await self.root.send(
                cdp.Target.CreateBrowserContext(dispose_on_detach=True, proxy_server="direct://")
            )
            context_id = context.browser_context_id
            undo.callback(self.root.post, cdp.Target.DisposeBrowserContext(context_id))
            page = await self.root.send(
                cdp.Target.CreateTarget(
                    "about:blank", context_id, background=True, hidden=not self.is_shell
                )
            )
            # Chrome crashes, some seconds later, if a hidden page outlives its context.
            undo.callback(self.root.post, cdp.Target.CloseTarget(target_id=page.target_id))
            session = await self.root.attach(page.target_id)
            with contextlib.suppress(DevToolsError):
                await session.send(cdp.Page.Navigate(url=url))
        return user

    async def _read(self) -> None:
        self._lose(await self._socket.receive_all(self.devtools.receive))

    async def _check_alive(self) -> None:
        silent = 0
        while silent < _SILENT_ROUNDS:
            heard_at = self._socket.heard_at
            await asyncio.sleep(_ASK_AFTER)
            silent = silent + 1 if self._socket.heard_at == heard_at else 0
            if silent:
                self.root.post(cdp.Browser.GetVersion())
        self._lose(f"it was silent for {_ASK_AFTER * _SILENT_ROUNDS:g} s")

    def _lose(self, cause: str) -> None:
        if self.alive:
            self._lost.set()
            self._socket.close()
            self._announce(BrowserExitedError(f"the connection to the browser was lost: {cause}"))
