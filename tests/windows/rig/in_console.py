"""Runs a command in a new console, and presses Ctrl-C there for each line of its own input."""

import ctypes
import signal
import subprocess
import sys
import threading

kernel = ctypes.WinDLL("kernel32")


def press():
    for _ in open(0, "rb", buffering=0):  # noqa: SIM115
        assert kernel.GenerateConsoleCtrlEvent(signal.CTRL_C_EVENT, 0)


streams = {"stdin": subprocess.DEVNULL, "stdout": sys.stdout, "stderr": sys.stderr}
if sys.argv[1] != "--inside":
    inside = [sys.executable, __file__, "--inside", *sys.argv[1:]]
    streams["stdin"] = sys.stdin
    sys.exit(subprocess.call(inside, creationflags=subprocess.CREATE_NO_WINDOW, **streams))
kernel.SetConsoleCtrlHandler(None, False)
signal.signal(signal.SIGINT, lambda *_: None)
command = subprocess.Popen(sys.argv[2:], **streams)
threading.Thread(target=press, daemon=True).start()
sys.exit(command.wait())
