"""Runs a browser in a network of its own, with its port forwarded, until standard input ends."""

import socket
import sys
from pathlib import Path

from sketerm_async._engine.egress.netns_exec import enter_namespace
from tests.attaching.chrome import Chrome
from tests.attaching.gateway import Gateway, to_port

if __name__ == "__main__":
    # A socket stays in the network where it was made.
    listener = socket.create_server(("127.0.0.1", 0))
    enter_namespace()
    with (
        Chrome(Path(sys.argv[1]), kind="shell") as chrome,
        Gateway(to_port(chrome.port), listener=listener) as gateway,
    ):
        print(gateway.url, flush=True)
        sys.stdin.read()
