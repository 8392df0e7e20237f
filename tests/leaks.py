"""What a browser could leave behind: processes, tasks, descriptors and directories."""

import contextlib
import os
from pathlib import Path

import anyio
import psutil

PATIENCE = 30


def tree(pid):
    """A process and its descendants, as they are now."""
    root = psutil.Process(pid)
    return [root, *root.children(recursive=True)]


def running(processes):
    found = []
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                found.append(process)
    return found


def chromium_processes(pid, kind):
    """`kind` is a `--type=`, such as "renderer", or None for the browser process itself."""
    found = []
    for process in running(tree(pid)):
        with contextlib.suppress(psutil.NoSuchProcess):
            words = " ".join(process.cmdline())
            main = "--remote-debugging-pipe" in words and "--type=" not in words
            if f"--type={kind}" in words if kind else main:
                found.append(process)
    return found


def runtime_dir(pid):
    return Path(psutil.Process(pid).environ()["SKETERM_RUNTIME_DIR"])


async def eventually(holds):
    """For what no event reports, such as the death of somebody else's child."""
    with anyio.fail_after(PATIENCE):
        while not holds():
            await anyio.sleep(0.01)


class Baseline:
    """This process's children, tasks and pipes at one moment."""

    def __init__(self):
        self._before = self._now()

    async def assert_restored(self):
        await anyio.wait_all_tasks_blocked()
        assert self._now() - self._before == set()

    @staticmethod
    def _now():
        found = {("child", child.pid) for child in psutil.Process().children(recursive=True)}
        found |= {("task", task.id, task.name) for task in anyio.get_running_tasks()}
        for descriptor in Path("/proc/self/fd").iterdir() if os.name == "posix" else ():
            with contextlib.suppress(FileNotFoundError):
                # Sockets are left out: the test's own web server holds some.
                if (target := os.fspath(descriptor.readlink())).startswith(("pipe", "anon_inode")):
                    found.add(("descriptor", descriptor.name, target))
        return found
