"""The ASGI application: routing, the token, and failures as replies."""

import contextlib
import hmac
import os
import time

import msgspec
from starlette.requests import ClientDisconnect, Request
from starlette.types import Receive, Scope, Send

from ..core import Service
from ..failures import STATUS, Failure
from ..fields import read_fields
from .exchange import JSON, Exchange
from .metrics import MEDIA_TYPE, Metrics
from .openapi import openapi
from .replies import ErrorReply, Health, Stats
from .routes import PAGE_ROUTES

_METHODS = {
    **dict.fromkeys(PAGE_ROUTES, ("POST",)),
    **dict.fromkeys(("/health", "/openapi.json", "/metrics"), ("GET", "HEAD")),
}
_ERROR_HEADERS = {401: {"www-authenticate": "Bearer"}, 503: {"retry-after": "1"}}


class App:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._token = os.fsencode(service.settings.token)
        self._metrics = Metrics(service)
        self._openapi = msgspec.json.encode(openapi(needs_token=bool(self._token)))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "websocket":
            await send({"type": "websocket.close"})
        if scope["type"] != "http":
            return
        exchange, path = Exchange(Request(scope, receive), send), scope["path"]
        if path not in _METHODS:
            await exchange.reply(b'{"detail":"Not Found"}', JSON, 404)
        elif scope["method"] not in _METHODS[path]:
            allow = {"allow": ", ".join(_METHODS[path])}
            await exchange.reply(b'{"detail":"Method Not Allowed"}', JSON, 405, allow)
        elif path == "/health":
            await self._service.check_engines()
            await exchange.reply(msgspec.json.encode(self._health()), JSON)
        elif path == "/openapi.json":
            await exchange.reply(self._openapi, JSON)
        else:
            started = time.monotonic()
            with contextlib.suppress(ClientDisconnect):
                await self._guarded(path, exchange)
            self._metrics.observe(path, exchange.status, time.monotonic() - started)

    async def _guarded(self, path: str, exchange: Exchange) -> None:
        url = None
        try:
            self._check_token(exchange.request)
            if path == "/metrics":
                await self._service.check_engines()
                return await exchange.reply(self._metrics.text(), MEDIA_TYPE)
            route = PAGE_ROUTES[path]
            request: object = read_fields(await exchange.read_json(), route.takes)
            url = getattr(request, "url", None)
            await exchange.while_connected(lambda: route.serve(self._service, request, exchange))
        except Failure as failure:
            status = STATUS[failure.cause]
            body = msgspec.json.encode(ErrorReply(failure.describe(url)))
            await exchange.reply(body, JSON, status, _ERROR_HEADERS.get(status))

    def _check_token(self, request: Request) -> None:
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        fits = hmac.compare_digest(given.strip(" ").encode("latin-1"), self._token)
        if self._token and not (fits and scheme.lower() == "bearer"):
            raise Failure("unauthorized", "send the server's token as Authorization: Bearer TOKEN")

    def _health(self) -> Health:
        service, counters = self._service, self._service.counters
        stats = Stats(
            requests=counters.requests,
            failures={str(cause): count for cause, count in counters.failures.items()},
            retries=self._service.retries,
            restarts=service.restarts,
            held_pages=0,
            held_bytes=0,
            egress_refusals=counters.egress_refusals,
        )
        return Health("ok", {name: each.is_alive for name, each in service.engines.items()}, stats)
