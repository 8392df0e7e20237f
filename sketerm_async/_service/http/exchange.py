"""One request and its reply: a bounded JSON body in, and a body out that may be compressed."""

import contextlib
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

import anyio
import anyio.to_thread
import msgspec
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Send

from ..._wire.zstd import zstd
from ..failures import Failure

JSON = "application/json"
NDJSON = "application/x-ndjson"

_MAX_BODY_BYTES = 1024 * 1024
_BODY_SECONDS = 30
_UNWANTED_BODY_SECONDS = 1
_ZSTD_LEVEL = 3


def wants_zstd(accept_encoding: str) -> bool:
    """Whether the header names zstd with a weight above 0. A `*` does not name it."""
    for choice in accept_encoding.lower().replace(" ", "").replace("\t", "").split(","):
        coding, *parameters = choice.split(";")
        if coding == "zstd":
            with contextlib.suppress(ValueError):
                return all(float(each[2:]) > 0 for each in parameters if each.startswith("q="))
    return False


class Exchange:
    def __init__(self, request: Request, send: Send) -> None:
        self.request = request
        self.status: int | None = None
        self._send = send
        self._compressor: Any = None
        self._has_body_left = True

    async def read_json(self) -> Any:
        media_type = self.request.headers.get("content-type", "").partition(";")[0]
        # A web page cannot send this type to another origin without asking first.
        if media_type.strip().lower() != JSON:
            raise Failure("malformed", f"the body must be sent as {JSON}")
        body = bytearray()
        try:
            with anyio.fail_after(_BODY_SECONDS):
                async for chunk in self.request.stream():
                    body += chunk
                    if len(body) > _MAX_BODY_BYTES:
                        raise Failure("too_large", f"the body is over {_MAX_BODY_BYTES} bytes")
            self._has_body_left = False
            return msgspec.json.decode(body.decode("utf-8-sig"))
        except TimeoutError:
            raise Failure("malformed", f"the body did not arrive in {_BODY_SECONDS} s") from None
        except (UnicodeDecodeError, msgspec.DecodeError, RecursionError) as error:
            raise Failure("malformed", f"the body is not UTF-8 JSON: {error}") from None

    async def while_connected(self, work: Callable[[], Awaitable[None]]) -> None:
        """Run `work`, and cancel it if the client leaves. The body must have been read."""

        async def watch() -> None:
            while (await self.request.receive())["type"] != "http.disconnect":
                pass
            tasks.cancel_scope.cancel()

        # Not `except*`: Python 3.11.2 puts what is raised there into a new group.
        failure = None
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(watch)
            try:
                await work()
            except Failure as error:
                failure = error
            tasks.cancel_scope.cancel()
        if failure:
            raise failure

    async def reply(
        self,
        body: bytes,
        media_type: str,
        status: int = 200,
        headers: Mapping[str, str] | None = None,
    ) -> None:
        self.status = status
        response = Response(body, status, headers, media_type)
        await self._skip_body()
        if self._has_body_left and self.request.scope["http_version"] == "1.1":
            response.headers["connection"] = "close"
        await response(self.request.scope, self.request.receive, self._send)

    async def reply_with_page(self, build: Callable[[], object]) -> None:
        """Send what `build` gives as JSON. It runs in a thread, with the compression."""
        headers = self._negotiate()

        def encode() -> bytes:
            body = msgspec.json.encode(build())
            return zstd.compress(body, _ZSTD_LEVEL) if "content-encoding" in headers else body

        await self.reply(await anyio.to_thread.run_sync(encode), JSON, headers=headers)

    async def send_line(self, build: Callable[[], object], *, last: bool) -> None:
        """Send one more line of JSON, in a form that the client can read at once."""
        if self.status is None:
            self.status = 200
            headers = self._negotiate() | {"content-type": NDJSON}
            if "content-encoding" in headers:
                self._compressor = zstd.ZstdCompressor(_ZSTD_LEVEL)
            raw = [(name.encode(), value.encode()) for name, value in headers.items()]
            await self._send({"type": "http.response.start", "status": 200, "headers": raw})

        def encode() -> bytes:
            line = msgspec.json.encode(build()) + b"\n"
            if self._compressor is None:
                return line
            end = self._compressor.FLUSH_FRAME if last else self._compressor.FLUSH_BLOCK
            return bytes(self._compressor.compress(line, end))

        body = await anyio.to_thread.run_sync(encode)
        await self._send({"type": "http.response.body", "body": body, "more_body": not last})

    async def _skip_body(self) -> None:
        """A connection that is answered before its request has ended cannot serve another."""
        skipped = 0
        with anyio.move_on_after(_UNWANTED_BODY_SECONDS):
            while self._has_body_left and skipped <= _MAX_BODY_BYTES:
                message = await self.request.receive()
                skipped += len(message.get("body", b""))
                self._has_body_left = message.get("more_body", False)

    def _negotiate(self) -> dict[str, str]:
        compress = wants_zstd(",".join(self.request.headers.getlist("accept-encoding")))
        return {"vary": "Accept-Encoding", **({"content-encoding": "zstd"} if compress else {})}
