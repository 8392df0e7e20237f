"""A web site on loopback that a test fills with pages, and that records what it is asked."""

import contextlib
import threading
from dataclasses import dataclass, field
from http.cookies import SimpleCookie
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import anyio.to_thread

PATIENCE = 60


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: dict
    body: bytes
    handler: BaseHTTPRequestHandler = field(repr=False)

    @property
    def cookies(self):
        jar = SimpleCookie(self.headers.get("cookie", ""))
        return {name: morsel.value for name, morsel in jar.items()}


@dataclass
class Response:
    """`body` may be an iterable of bytes, sent as they come. `headers` may be a list of pairs."""

    body: object = ""
    status: int = 200
    content_type: str = "text/html; charset=utf-8"
    headers: object = ()


class Gate:
    """A route that holds every request until `open`."""

    def __init__(self, site, url, path):
        self.url = url
        self.opened = threading.Event()
        self.open = self.opened.set
        self._site, self._path = site, path

    async def reached(self, count=1):
        await self._site.requested(self._path, count)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self):
        url = urlsplit(self.path)
        headers = {name.lower(): value for name, value in self.headers.items()}
        body = self.rfile.read(int(headers.get("content-length", 0)))
        request = Request(self.command, url.path, dict(parse_qsl(url.query)), headers, body, self)
        response = self.server.site.respond(request)
        if response is None:
            self.close_connection = True
            return
        body = response.body.encode() if isinstance(response.body, str) else response.body
        self.send_response(response.status)
        self.send_header("Content-Type", response.content_type)
        extra = response.headers
        for name, value in extra.items() if isinstance(extra, dict) else extra:
            self.send_header(name, value)
        if isinstance(body, bytes):
            self.send_header("Content-Length", str(len(body)))
            body = [body]
        else:
            self.send_header("Connection", "close")
        self.end_headers()
        for chunk in body if self.command != "HEAD" else ():
            self.wfile.write(chunk)

    do_GET = do_POST = do_PUT = do_HEAD = do_OPTIONS = do_DELETE = answer

    def handle(self):
        with contextlib.suppress(OSError):
            super().handle()

    def log_message(self, *args):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 256


class Site:
    """Use as a context manager. `tls` is a server-side `ssl.SSLContext`."""

    def __init__(self, host="127.0.0.1", tls=None):
        self.requests = []
        self.closing = threading.Event()
        self.fallback = Response("<title>Not found</title><h1>Not found</h1>", 404)
        self._routes, self._gates = {}, []
        self._changed = threading.Condition()
        self._server = _Server((host, 0), _Handler)
        self._server.site = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.scheme = "https" if tls else "http"
        self.host, self.port = host, self._server.server_port

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.closing.set()
        for gate in self._gates:
            gate.open()
        with self._changed:
            self._changed.notify_all()
        self._server.shutdown()
        self._server.server_close()

    def url(self, path="/", host=None):
        """With `host="localhost"` it is the same server as another site."""
        return f"{self.scheme}://{host or self.host}:{self.port}{path}"

    def add(self, path, body="", **response):
        """Serve `body` at `path` and return the URL.

        A function gets the `Request`, in a thread. It returns a body, a `Response`, or None to
        drop the connection.
        """
        self._routes[path] = body if callable(body) else Response(body, **response)
        return self.url(path)

    def redirect(self, path, to, status=302):
        return self.add(path, status=status, headers={"Location": to})

    def gate(self, path, body="", **response):
        def held(request):
            gate.opened.wait()
            return Response(body, **response)

        gate = Gate(self, self.add(path, held), path)
        self._gates.append(gate)
        return gate

    def requests_to(self, path):
        return [request for request in self.requests if request.path == path]

    async def requested(self, path, count=1):
        """Wait for the `count`th request to `path`, and return it."""

        def wait():
            with self._changed:
                self._changed.wait_for(
                    lambda: self.closing.is_set() or len(self.requests_to(path)) >= count, PATIENCE
                )

        await anyio.to_thread.run_sync(wait, abandon_on_cancel=True)
        assert len(self.requests_to(path)) >= count, f"{path} was not requested"
        return self.requests_to(path)[count - 1]

    def respond(self, request):
        with self._changed:
            self.requests.append(request)
            self._changed.notify_all()
        route = self._routes.get(request.path, self.fallback)
        response = route(request) if callable(route) else route
        return (
            response if response is None or isinstance(response, Response) else Response(response)
        )
