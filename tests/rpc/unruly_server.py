"""A small MCP server whose flags and tools each misbehave in one way."""

import json
import os
import signal
import subprocess
import sys
import time

flags = set(sys.argv[1:])
out = sys.stdout.buffer
sys.stderr.reconfigure(newline="\n")


def answer(message, result):
    line = json.dumps({"jsonrpc": "2.0", "id": message["id"], "result": result}, ensure_ascii=False)
    data = line.encode() + b"\n"
    # An odd size, so that the cuts fall inside characters.
    for start in range(0, len(data), 4099):
        out.write(data[start : start + 4099])
        out.flush()


def call(message):
    arguments = message["params"]["arguments"]
    match message["params"]["name"]:
        case "hang":
            return
        case "flood":
            for number in range(50_000):
                print(f"{number:099}", file=sys.stderr)
        case "shout":
            print("x" * 1_000_000, file=sys.stderr)
        case "chatter":
            out.write(b'a log line\n\n[1]\n{"password": "hunter2\n\xff\xfe\n{"id":null}\n')
            out.write(b'{"jsonrpc":"2.0","method":"notifications/progress"}\n')
        case "endless":
            while True:
                out.write(b"x" * 2**20)
        case "close_output":
            os.close(1)
            time.sleep(600)
        case "spawn":
            sleep = [sys.executable, "-S", "-c", "import time; time.sleep(600)"]
            apart = {"process_group": 0} if os.name == "posix" else {}
            arguments["pid"] = subprocess.Popen(sleep, stdin=subprocess.DEVNULL, **apart).pid
        case "where":
            arguments = {"cwd": os.getcwd(), "env": dict(os.environ)}  # noqa: PTH109
        case "web_open":
            arguments = {"view": 1, "snapshot": "", "url": "about:blank"}
        case name if name.startswith("web_"):
            return
    answer(message, {"content": [], "structuredContent": arguments})


if "--old" in flags and "--structured" in flags:
    print("sketerm mcp: unknown flag (see --help)", file=sys.stderr)
    sys.exit(2)
if "--stubborn" in flags:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
if "--banner" in flags:
    out.write(b"Welcome!\n")
print("last words", file=sys.stderr, flush=True)
for line in sys.stdin.buffer:
    message = json.loads(line)
    if "id" not in message or "--mute" in flags:
        continue
    if message["method"] == "tools/call":
        call(message)
    else:
        answer(message, {"capabilities": {"tools": {}}, "serverInfo": {"name": "unruly"}})
if "--stubborn" in flags:
    time.sleep(600)
