"""Starting, finding and stopping the processes that hold sessions."""

import contextlib
import fcntl
import json
import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import click

from ..._live import control_file, exchange
from ..._live.errors import LiveSessionError
from .forwarding import ACTIONS, control_path, folder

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
        with socket.socket(socket.AF_UNIX) as probe:
            if probe.connect_ex(descriptor.transport.address) == 0:
                return True
        if not _is_alive(descriptor.pid):
            break
        time.sleep(_END_STEP)
    if descriptor:
        control_file.withdraw(path, descriptor)
        Path(descriptor.transport.address).unlink(missing_ok=True)
    return False


def ensure_running(session: str, words: Sequence[str]) -> None:
    with _alone():
        if is_running(session):
            return
        with subprocess.Popen(
            [sys.executable, "-P", "-m", "sketerm_async", "agent", "session"],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            start_new_session=True,
        ) as starter:
            # Not as arguments, which every user can see for as long as the session runs.
            _, message = starter.communicate(json.dumps(list(words)).encode())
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
    return filter(is_running, sorted(path.stem for path in folder().glob("*.json")))


@contextlib.contextmanager
def _alone() -> Iterator[None]:
    """Two first calls at once start one session."""
    folder().mkdir(mode=0o700, exist_ok=True)
    handle = os.open(folder(), os.O_RDONLY)
    try:
        fcntl.flock(handle, fcntl.LOCK_EX)
        yield
    finally:
        os.close(handle)


def _is_alive(pid: int) -> bool:
    try:
        os.kill(pid, 0)
        # With no init to collect it, as in a container, a dead process stays in the table.
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (ProcessLookupError, PermissionError):
        return False
    except OSError:
        return sys.platform != "linux"
