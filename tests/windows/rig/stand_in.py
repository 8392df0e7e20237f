"""A Windows program that takes its pipes as Chromium does, and relays them to a real one on Linux.

It follows `AdoptPipes` in Chromium's devtools_agent_host_impl.cc, and blocks on each pipe as
devtools_pipe_handler.cc does. Paths are translated. Connections to the engine's proxies are relayed
too, since the engine serves only those of its own Windows user.
"""

import _winapi
import contextlib
import json
import os
import re
import socket
import sys
import threading

_FILE_TYPE_PIPE = 3
_PATH = re.compile(rb'(?<=["=])(?:\\\\\\\\\?\\\\)?([A-Za-z]):\\\\((?:[^"\\]|\\.)*)')
_FILE_URL = re.compile(rb'(?<="file:///)([A-Za-z]):')
_PROXY = re.compile(rb'((?:"proxyServer":"|--proxy-server=)[^"]*127\.0\.0\.1:)(\d+)')


def in_thread(function, *arguments):
    threading.Thread(target=function, args=arguments, daemon=True).start()


def copy(source, target):
    with contextlib.suppress(OSError):
        while data := source.recv(1 << 16):
            target.sendall(data)
    with contextlib.suppress(OSError):
        target.shutdown(socket.SHUT_WR)


def relayed_port(port):
    listener = socket.create_server(("127.0.0.1", 0))

    def relay(theirs):
        with contextlib.suppress(OSError), theirs, socket.socket() as ours:
            ours.connect(("127.0.0.1", port))
            for each in (theirs, ours):
                each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            in_thread(copy, theirs, ours)
            copy(ours, theirs)

    def accept():
        while True:
            with contextlib.suppress(ConnectionError):
                in_thread(relay, listener.accept()[0])

    in_thread(accept)
    return listener.getsockname()[1]


def for_linux(message):
    drives = os.environ["RIG_DRIVES"].encode()
    message = _PATH.sub(
        lambda m: b"%s/%s:/%s" % (drives, m[1].lower(), m[2].replace(b"\\\\", b"/")), message
    )
    message = _FILE_URL.sub(lambda m: b"%s/%s:" % (drives[1:], m[1].lower()), message)
    return _PROXY.sub(lambda m: b"%s%d" % (m[1], relayed_port(int(m[2]))), message)


def send_commands(handle, host):
    rest = b""
    with contextlib.suppress(OSError):
        while data := _winapi.ReadFile(handle, 1 << 20)[0]:
            *messages, rest = (rest + data).split(b"\0")
            host.sendall(b"".join(for_linux(each) + b"\0" for each in messages))
    host.shutdown(socket.SHUT_WR)


def main():
    flags = dict(flag.partition("=")[::2] for flag in sys.argv[1:])
    if log := os.environ.get("STAND_IN_LOG"):
        with open(log, "a", encoding="utf-8") as file:  # noqa: PTH123
            print(json.dumps(flags), file=file)
    if "--remote-debugging-pipe" not in flags or "--remote-debugging-io-pipes" not in flags:
        sys.exit("Remote debugging pipe file descriptors are not open.")
    reading, writing = map(int, flags["--remote-debugging-io-pipes"].split(","))
    if {_winapi.GetFileType(reading), _winapi.GetFileType(writing)} != {_FILE_TYPE_PIPE}:
        sys.exit("Those handles are no pipes.")
    host = socket.create_connection(("127.0.0.1", int(os.environ["RIG_BROWSER_HOST"])))
    host.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    kind = "shell" if "headless" in os.path.basename(sys.argv[0]) else "full"  # noqa: PTH119
    host.sendall(for_linux(json.dumps([kind, *sys.argv[1:]]).encode()) + b"\n")
    in_thread(send_commands, reading, host)
    with contextlib.suppress(OSError):
        while data := host.recv(1 << 16):
            _winapi.WriteFile(writing, data)
    os._exit(0)
