"""Starting, finding and stopping the processes that hold sessions."""

import contextlib
import json
import time
from collections.abc import Iterator, Sequence
from datetime import datetime

import click

from ..._live import control_file, exchange
from ..._live.errors import LiveSessionError
from ..._platform import filesystem, processes, sockets
from .forwarding import ACTIONS, control_path

_END_SECONDS = 60
_END_STEP = 0.02


def is_running(session: str) -> bool:
    """What a killed session has left is removed. One that is ending is waited for."""
    path, descriptor = control_path(session), None
    deadline = time.monotonic() + _END_SECONDS
    while path.exists() and time.monotonic() < deadline:
        try:
            descriptor = control_file.read(path)
        except LiveSessionError as error:
            if error.code != "descriptor_missing":
                raise
            return False
        if sockets.is_listening(descriptor.transport.address):
            return True
        published = datetime.fromisoformat(descriptor.created_at).timestamp()
        if not processes.is_alive(descriptor.pid, published):
            break
        time.sleep(_END_STEP)
    if descriptor:
        control_file.withdraw(path, descriptor)
        sockets.remove_address(descriptor.transport.address)
    return False


def ensure_running(session: str, words: Sequence[str]) -> None:
    filesystem.make_private_folder(folder := filesystem.sessions_folder())
    # Two first calls at once start one session.
    with filesystem.locked(folder):
        if is_running(session):
            return
        command = [processes.PYTHON, "-P", "-m", "sketerm_async", "agent", "session"]
        # Not as arguments, which every user can see for as long as the session runs.
        message = processes.start_daemon(command, json.dumps(list(words)).encode())
        if not control_path(session).exists():
            cause = message.decode(errors="replace").removeprefix("sketerm-async: ")
            raise click.ClickException(cause or "the session did not start")


def stop(session: str) -> bool:
    """Whether there was one. It has saved its profile and ended when this returns."""
    if not is_running(session):
        return False
    with contextlib.suppress(LiveSessionError):
        exchange.call(control_path(session), "close", {}, ACTIONS)
    while is_running(session):
        time.sleep(_END_STEP)
    return True


def sessions() -> Iterator[str]:
    paths = filesystem.sessions_folder().glob("*.json")
    return filter(is_running, sorted(path.stem for path in paths))
