"""Serve a local site.

The other examples use this, so that they need no network.

    with serve({"/": "<h1>Hello</h1>"}) as base:
        ...  # base is "http://127.0.0.1:PORT"
"""

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.cookies import SimpleCookie
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Request:
    method: str
    path: str
    query: dict[str, str]
    headers: Mapping[str, str]
    cookies: dict[str, str]
    body: bytes

    @property
    def form(self) -> dict[str, str]:
        return dict(parse_qsl(self.body.decode()))


@dataclass
class Response:
    body: str | bytes = ""
    status: int = 200
    content_type: str = "text/html; charset=utf-8"
    headers: Mapping[str, str] = field(default_factory=dict)


Route = str | Response | Callable[[Request], str | Response]


@contextmanager
def serve(routes: Mapping[str, Route], port: int = 0) -> Iterator[str]:
    """Serve `routes`, by path, and yield the base URL. Each request has a thread of its own."""

    class Handler(BaseHTTPRequestHandler):
        def answer(self) -> None:
            url = urlsplit(self.path)
            cookies = SimpleCookie(self.headers.get("Cookie", ""))
            request = Request(
                method=self.command,
                path=url.path,
                query=dict(parse_qsl(url.query)),
                headers={name.lower(): value for name, value in self.headers.items()},
                cookies={name: morsel.value for name, morsel in cookies.items()},
                body=self.rfile.read(int(self.headers.get("Content-Length", 0))),
            )
            route = routes.get(url.path, Response("<h1>Not found</h1>", status=404))
            reply = route(request) if callable(route) else route
            response = Response(reply) if isinstance(reply, str) else reply
            body = response.body.encode() if isinstance(response.body, str) else response.body
            with suppress(ConnectionError):  # A browser may drop a request at any time.
                self.send_response(response.status)
                self.send_header("Content-Type", response.content_type)
                self.send_header("Content-Length", str(len(body)))
                for name, value in response.headers.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body)

        do_GET = do_POST = answer

        def log_message(self, format: str, *args: object) -> None:
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 128

    with Server(("127.0.0.1", port), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
