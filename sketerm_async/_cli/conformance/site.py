"""The pages that the checks load, served on loopback."""

import contextlib
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PROSE = "The harbour was quiet all week, and the boats stayed in until the wind had dropped."
FILE = bytes(range(256)) * 40
LONG = "word " * 1500
PAGES = {
    "/": f"""<!DOCTYPE html><title>Harbour</title><nav><a href="/form">Order</a></nav>
        <main><h1>Harbour news</h1><p>{PROSE}</p><p>{PROSE} Größe 漢字.</p></main>""",
    "/form": """<!DOCTYPE html><title>Order</title><form action="/done">
        <label>Name <input name="name"></label><label>Password <input type="password"></label>
        <select name="size" aria-label="Size"><option>Small<option>Large</select>
        <label><input type="checkbox" name="gift"> Gift</label>
        <input type="file" aria-label="Photo"><button>Send</button></form>
        <a href="/" target="_blank">Help</a>""",
    "/done": "<!DOCTYPE html><title>Done</title><p>Thank you.",
    "/long": f'<!DOCTYPE html><title>Long</title><p>{LONG}end</p><div style="height: 5000px">',
    "/many": "<!DOCTYPE html><title>Many</title>"
    + "".join(f'<p><a href="/{n}">Link number {n} of a long list</a>' for n in range(1500)),
    "/scripted": """<!DOCTYPE html><title>Scripted</title><body style="background: #f00">
        <script>console.warn("a warning"); setTimeout(() => document.body.append("Late"), 200)
        onclick = (event) => document.title = `${event.x},${event.y}`</script>""",
    "/data": '{"answer": 42}',
}
_TYPES = {"/data": "application/json", "/file": "application/octet-stream"}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        path = self.path.partition("?")[0]
        body = FILE if path == "/file" else PAGES.get(path, "<p>Not here").encode()
        if path != "/drop":
            self.send_response(302 if path == "/hop" else 200 if path in {*PAGES, "/file"} else 404)
            self.send_header("Content-Type", _TYPES.get(path, "text/html; charset=utf-8"))
            self.send_header("Content-Length", str(len(body)))
            if path == "/hop":
                self.send_header("Location", "/done")
            self.end_headers()
            with contextlib.suppress(OSError):
                self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        pass


@contextlib.contextmanager
def served() -> Iterator[str]:
    """The site's origin."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
