"""The benchmarks' web site. It runs in a process of its own, so that no side shares its loop."""

import asyncio
import contextlib
import json
import random
import ssl
import subprocess
import sys
import time
import zlib

_PROSE = "the harbour council said that new ferries will carry more people across a calm bay"
_WORDS = _PROSE.split()
_SCRIPT = """for (const [index, name] of JSON.parse(data.text).entries()) {
  const row = list.appendChild(document.createElement("li"));
  row.innerHTML = `<a href="/app/${index}">${name}</a> <span>${index * 3}.50</span>`;
}
list.after("rendered " + location.pathname + ".");"""


def _sentence(rng):
    return " ".join(rng.choices(_WORDS, k=18)).capitalize() + "."


def page(path):
    """`/KIND/NAME` or `/KIND/NAME/SCALE`, where 10 is ten times the usual size."""
    _, kind, name, scale, *_ = [*path.split("/"), "1", "1"]
    rng, scale = random.Random(name), int(scale)
    head = f"<!doctype html><title>{kind} {name}</title>"
    match kind:
        case "form":
            return f"""{head}<h1>Counter</h1><label>Name <input></label>
                <button onclick="count.value++">Add one</button> <output id=count>0</output>"""
        case "controls":
            options = "".join(f"<option>Choice {n}" for n in range(30))
            return f"""{head}<label>City <input id=name></label><input type=checkbox id=agree>
                <select id=choice>{options}</select><input type=file id=file>
                <button id=ask onclick="fetch('/script/answer').then((r) => r.text())">Ask</button>
                <button id=sure onclick="this.title = confirm('Sure?')">Confirm</button>
                <a id=file-link href=/news/1 download>Save</a>
                <a id=popup href=/form/2 target=_blank>Open</a><iframe src=/form/3></iframe>"""
        case "links":
            items = (f'<li><a href="/app/{n}">Item {n}</a></li>' for n in range(2000 * scale))
            return f"{head}<h1>Catalogue</h1><ul>{''.join(items)}</ul>"
        case "notes":
            items = (f'<li><a href="/app/{n}">Item {n}</a> <i>Note {n}</i>' for n in range(2000))
            return f"{head}<h1>Catalogue</h1><ul>{''.join(items)}</ul>"
        case "written":
            return f"""{head}<link rel=stylesheet href=/cached/a.css><main id=main></main>
                <script src=/cached/a.js></script>"""
        case "cached" if name.endswith(".css"):
            return "".join(f".c{n} {{ margin: {n % 9}px; color: #{n:03} }}" for n in range(200))
        case "cached":
            return f"""for (let n = 0; n < 60; n++) main.insertAdjacentHTML("beforeend",
                `<p class=c${{n}}>{_sentence(rng)}</p>`);
                main.after("rendered " + location.pathname + ".")"""
        case "app":
            names = json.dumps([" ".join(rng.choices(_WORDS, k=3)) for _ in range(50 * scale)])
            return f"""{head}<h1>Shop</h1><ul id=list></ul>
                <script id=data type=application/json>{names}</script><script>{_SCRIPT}</script>"""
        case "site":
            # Page N of a site of SCALE pages. Only its script links it to the next ones.
            further = [n for n in range(4 * int(name) + 1, 4 * int(name) + 5) if n < scale]
            return f"""{head}<h1>Page {name}</h1><p>{" ".join(_sentence(rng) for _ in range(20))}
                <ul id=list></ul><script>for (const n of {further}) list.insertAdjacentHTML(
                  "beforeend", `<li><a href="/site/${{n}}/{scale}">Page ${{n}}</a>`);
                list.after("rendered " + location.pathname + ".")</script>"""
        case "plain":
            # The same site with no script. Every 200th page differs each time that it is asked for.
            further = (n for n in range(4 * int(name) + 1, 4 * int(name) + 5) if n < scale)
            links = "".join(f'<li><a href="/plain/{n}/{scale}">Page {n}</a>' for n in further)
            news = time.time_ns() if int(name) % 200 == 199 else ""
            prose = " ".join(_sentence(rng) for _ in range(20))
            return f"{head}<h1>Page {name}</h1><p>{prose} {news} rendered {path}.<ul>{links}</ul>"
        case "news":
            menu = "".join(f'<li><a href="/news/{n}">Section {n}</a></li>' for n in range(60))
            story = "".join(
                f"<p>{' '.join(_sentence(rng) for _ in range(4))}</p>" for _ in range(15 * scale)
            )
            return f"""{head}<nav><ul>{menu}</ul></nav><article><h1>Story {name}</h1>{story}
                <p id=end></p></article><footer><ul>{menu}</ul></footer>
                <script>end.append("This story ends at number " + "{name}" + ".")</script>"""
        case "static":
            return page(f"/news/{name}/{scale}").partition("<script>")[0]
        case "assets":
            scripts = "".join(f'<script src="/script/{name}-{n}"></script>' for n in range(scale))
            return f"{page(f'/news/{name}')}{scripts}"
        case "script":
            return f"document.body.append({_sentence(rng)!r})"
    return None


async def _answer(reader, writer):
    with (
        contextlib.suppress(asyncio.IncompleteReadError, asyncio.CancelledError, ConnectionError),
        contextlib.closing(writer),
    ):
        while True:
            request = (await reader.readuntil(b"\r\n\r\n")).decode()
            writer.write(_response(request.split()[1], request))


def _response(path, request):
    body = page(path)
    status, data = ("200 OK", body.encode()) if body else ("404 Not Found", b"")
    kind = {"css": "css", "js": "javascript"}.get(path.rpartition(".")[2], "html")
    headers = f"Content-Type: text/{kind}; charset=utf-8\r\n"
    if path.startswith("/cached/"):
        headers += "Cache-Control: max-age=3600\r\n"
    elif path.startswith("/plain/"):
        tag = f'"{zlib.crc32(data)}"'
        headers += f"ETag: {tag}\r\n"
        status, data = ("304 Not Modified", b"") if tag in request else (status, data)
    return f"HTTP/1.1 {status}\r\n{headers}Content-Length: {len(data)}\r\n\r\n".encode() + data


async def _serve(certificate=None):
    tls = None
    if certificate:
        tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        tls.load_cert_chain(certificate)
    server = await asyncio.start_server(_answer, "127.0.0.1", 0, backlog=512, ssl=tls)
    scheme = "https" if tls else "http"
    print(f"{scheme}://127.0.0.1:{server.sockets[0].getsockname()[1]}", flush=True)
    await asyncio.to_thread(sys.stdin.read)


@contextlib.contextmanager
def site(certificate=None):
    """Serve the pages for the length of the block, and give the base URL.

    With a PEM file that holds a certificate and its key, they are served over HTTPS.
    """
    command = [sys.executable, __file__, *([certificate] if certificate else [])]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, text=True, **pipes) as process:
        yield process.stdout.readline().strip()


if __name__ == "__main__":
    asyncio.run(_serve(*sys.argv[1:]))
