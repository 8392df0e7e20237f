"""A stand-in for Chromium: a real one behind a relay that rejects the commands it is told to.

    rejecting_chromium.py RULES CHROMIUM FLAG...

RULES is a JSON file, read for each command. It may hold `method`, the `types` of target on which
that is rejected (all, by default), a `product` to report as the version, and a `slow` method,
which is answered late.
"""

import fcntl
import json
import os
import socket
import sys
import threading
from pathlib import Path

rules_path, *command = sys.argv[1:]
types = {}
slow = set()
writing = threading.Lock()


def messages(descriptor):
    rest = b""
    while data := os.read(descriptor, 1 << 16):
        *whole, rest = (rest + data).split(b"\0")
        yield from map(json.loads, whole)


def to_engine(message):
    with writing:
        engine.sendall(json.dumps(message).encode() + b"\0")


def relay_answers():
    for message in messages(chromium.fileno()):
        if message.get("method") == "Target.attachedToTarget":
            target = message["params"]["targetInfo"]
            types[message["params"]["sessionId"]] = (
                "popup" if "openerId" in target else target["type"]
            )
        if "product" in message.get("result", ()):
            rules = json.loads(Path(rules_path).read_text())
            message["result"]["product"] = rules.get("product", message["result"]["product"])
        if message.get("id") in slow:
            threading.Timer(2, to_engine, [message]).start()
        else:
            to_engine(message)
    os._exit(0)


engine = socket.socket(fileno=4)
chromium, theirs = socket.socketpair()
pipe = fcntl.fcntl(theirs, fcntl.F_DUPFD_CLOEXEC, 10)
os.posix_spawn(
    command[0], command, os.environ, file_actions=[(os.POSIX_SPAWN_DUP2, pipe, n) for n in (3, 4)]
)
os.close(pipe)
theirs.close()
threading.Thread(target=relay_answers, daemon=True).start()
for message in messages(3):
    rules = json.loads(Path(rules_path).read_text())
    kind = types.get(message.get("sessionId"), "browser")
    if message["method"] == rules.get("slow"):
        slow.add(message["id"])
    if message["method"] == rules.get("method") and kind in rules.get("types", [kind]):
        address = {key: message[key] for key in ("id", "sessionId") if key in message}
        to_engine({**address, "error": {"code": -32602, "message": "Invalid parameters"}})
    else:
        chromium.sendall(json.dumps(message).encode() + b"\0")
