"""Running a server that has to be told its port."""

import contextlib
import socket
import subprocess
import time


@contextlib.contextmanager
def reserved_port():
    """A port that the system chose, and gives to nobody else. A server can still bind it."""
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]


@contextlib.contextmanager
def listening(command, port, folder, env=None):
    """Run `command` for the block, which begins once it listens. Its log is in `folder`."""
    log = folder / "server.log"
    with (
        log.open("w") as output,
        subprocess.Popen(
            command, cwd=folder, env=env, stdout=output, stderr=output, start_new_session=True
        ) as server,
    ):
        try:
            while not _is_open(port):
                assert server.poll() is None, log.read_text()
                time.sleep(0.05)
            yield
        finally:
            server.terminate()


def _is_open(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
