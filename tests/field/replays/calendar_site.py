"""FullCalendar over events.json in the working folder. Takes its bundle, and prints its address."""

import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

PAGE = b"""<!doctype html><title>Sailings</title><div id=month style="width: 900px"></div>
<script src=/bundle.js></script>
<script>
const calendar = new FullCalendar.Calendar(month, {
  initialDate: "2030-05-01", editable: true, selectable: true, events: "/events.json",
  select({startStr, endStr}) {
    const title = prompt("Name of the sailing");
    if (title) calendar.addEvent({title, start: startStr, end: endStr}, true);
  },
  eventClick({event}) { if (confirm(`Cancel ${event.title}?`)) event.remove(); },
  eventAdd: save, eventChange: save, eventRemove: save,
});
function save() {
  const body = JSON.stringify(calendar.getEvents());
  fetch("/events.json", {method: "PUT", body, keepalive: true});
}
calendar.render();
</script>"""
EVENTS = Path("events.json")


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path == "/bundle.js":
            self.answer("text/javascript", Path(sys.argv[1]).read_bytes())
        elif self.path.startswith("/events.json"):
            self.answer("application/json", EVENTS.read_bytes())
        else:
            self.answer("text/html", PAGE)

    def do_PUT(self):
        draft = EVENTS.with_suffix(".new")
        draft.write_bytes(self.rfile.read(int(self.headers["Content-Length"])))
        draft.replace(EVENTS)
        self.answer("application/json", b"{}")

    def answer(self, kind, body):
        self.send_response(200)
        self.send_header("Content-Type", f"{kind}; charset=utf-8")
        self.end_headers()
        self.wfile.write(body)


if __name__ == "__main__":
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    print(f"http://127.0.0.1:{server.server_port}", flush=True)
    server.serve_forever()
