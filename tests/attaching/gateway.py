"""What stands before a hosted browser: it passes bytes on, and can drop its connections."""

import contextlib
import socket
import socketserver
import threading


class Gateway(socketserver.ThreadingTCPServer):
    """Use as a context manager. `upstream` connects to the browser. `heads` has each request's.

    `answer` may give the bytes to send for a request's head, in place of passing it on. With
    `tunnels` it is an HTTP proxy that leads to the browser whatever it is asked for.
    """

    daemon_threads = True

    def __init__(self, upstream, answer=lambda head: None, *, tunnels=False, listener=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        if listener:
            self.socket.close()
            self.socket = listener
        self.tunnels = tunnels
        self.upstream, self.answer = upstream, answer
        self.port = self.socket.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self.heads, self.clients = [], []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def drop(self):
        while self.clients:
            with contextlib.suppress(OSError):
                self.clients.pop().shutdown(socket.SHUT_RDWR)

    def __exit__(self, *error):
        self.drop()
        self.shutdown()
        self.server_close()


def to_port(port):
    return lambda: socket.create_connection(("127.0.0.1", int(port)))


def copy(source, target):
    with contextlib.suppress(OSError):
        while data := source.recv(1 << 16):
            target.sendall(data)
    with contextlib.suppress(OSError):
        target.shutdown(socket.SHUT_RDWR)


class _Handler(socketserver.BaseRequestHandler):
    def handle(self):
        head = self.request.recv(1 << 16).decode()
        self.server.heads.append(head)
        if answer := self.server.answer(head):
            self.request.sendall(answer)
            return
        self.server.clients.append(self.request)
        with self.server.upstream() as upstream:
            if self.server.tunnels:
                self.request.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            else:
                upstream.sendall(head.encode())
            threading.Thread(target=copy, args=(upstream, self.request), daemon=True).start()
            copy(self.request, upstream)
