"""The HTTP client of each way out. Its connections are made and checked as a browser's are."""

import ssl
from collections import OrderedDict
from collections.abc import Hashable

from ..chromium.certificates import read_certificates
from ..engine import Engine
from ..http.client import HttpClient
from ..http.dialling import Direct
from ..http.tls import tls_context
from .egress import Egress

_MAX_WAYS_OUT = 32


class HttpClients:
    """A service."""

    def __init__(self, engine: Engine) -> None:
        self._settings = engine.settings
        self._clients: OrderedDict[Hashable, HttpClient] = OrderedDict()
        engine.on_close.append(self._close)

    def of(self, egress: Egress | None) -> HttpClient:
        key = egress and egress.key
        if key not in self._clients:
            self._clients[key] = HttpClient(egress or Direct(lambda host, port: True), self._tls)
            if len(self._clients) > _MAX_WAYS_OUT:
                self._clients.popitem(last=False)[1].close()
        self._clients.move_to_end(key)
        return self._clients[key]

    def _tls(self) -> ssl.SSLContext:
        ca_file = self._settings.ca_file
        authorities = b"".join(read_certificates(ca_file)) if ca_file else b""
        return tls_context(authorities, ignores_errors=self._settings.ignore_https_errors)

    async def _close(self) -> None:
        for client in self._clients.values():
            client.close()
