"""Debian's own proxies and sshd, on loopback."""

import contextlib
import getpass
import os
import socket
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

import pytest


@dataclass
class Daemon:
    port: int
    process: subprocess.Popen
    log: Path

    def stop(self):
        self.process.kill()
        self.process.wait()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@pytest.fixture
def daemon(tmp_path):
    """Starts a command, and returns once it says that it listens on `port`."""
    started = []

    def start(port, *command):
        log = tmp_path / f"{port}.log"
        with log.open("w") as file:
            process = subprocess.Popen(command, stdout=file, stderr=file)
        started.append(Daemon(port, process, log))
        while f":{port:04X} 00000000:0000 0A" not in Path("/proc/net/tcp").read_text():
            assert process.poll() is None, log.read_text()
            time.sleep(0.01)
        return started[-1]

    yield start
    for each in started:
        each.stop()


@pytest.fixture
def proxy(daemon, tmp_path):
    """Starts tinyproxy for `"http"` and microsocks for `"socks5h"`."""

    def start(scheme, username=None, password=None):
        port = free_port()
        if scheme == "socks5h":
            login = ["-u", username, "-P", password] if username else []
            return daemon(port, "microsocks", "-i", "127.0.0.1", "-p", str(port), *login)
        login = f"BasicAuth {username} {password}\n" if username else ""
        (config := tmp_path / f"{port}.conf").write_text(f"Port {port}\nListen 127.0.0.1\n{login}")
        return daemon(port, "tinyproxy", "-d", "-c", config)

    return start


@pytest.fixture
def sshd(daemon, tmp_path):
    """A server that ssh knows as `exit`, and the environment that makes the engine use it."""
    key, port = tmp_path / "key", free_port()
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    if os.geteuid() == 0:
        with contextlib.suppress(FileExistsError):
            Path("/run/sshd").mkdir(mode=0o755)
    (server := tmp_path / "sshd_config").write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {key}\nAuthorizedKeysFile {key}.pub\n"
        "StrictModes no\nPidFile none\nLogLevel DEBUG1\nPasswordAuthentication no\n"
    )
    (known := tmp_path / "known").write_text(f"[127.0.0.1]:{port} {Path(f'{key}.pub').read_text()}")
    (client := tmp_path / "ssh_config").write_text(
        f"Host *\nHostName 127.0.0.1\nPort {port}\nUser {getpass.getuser()}\nIdentityFile {key}\n"
        f"IdentitiesOnly yes\nIdentityAgent none\nUserKnownHostsFile {known}\n"
    )
    running = daemon(port, "/usr/sbin/sshd", "-D", "-e", "-f", server)
    return running, {"SKETERM_SSH_COMMAND": f"ssh -F {client}"}
