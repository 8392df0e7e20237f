"""A Chrome that somebody else runs, and that person's own hands on it."""

import contextlib
import itertools
import json
import os
import signal
import subprocess
import time

from websockets.sync.client import connect

from sketerm_async._engine.chromium.discovery import find_chromium

# It has none of the engine's flags. These keep it on this machine, and let it run in a namespace.
FLAGS = (
    "--remote-debugging-port=0",
    "--no-first-run",
    "--disable-gpu",
    "--password-store=basic",
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.*, EXCLUDE localhost, EXCLUDE *.localhost",
    "--no-sandbox",
)


class Chrome:
    """Use as a context manager. With no `display` it is headless."""

    def __init__(self, home, *, kind="full", display=None, prefix=()):
        self.folder, self.downloads = home / ".config/chromium", home / "Downloads"
        self.downloads.mkdir(parents=True, exist_ok=True)
        (port_file := self.folder / "DevToolsActivePort").unlink(missing_ok=True)
        command = [*prefix, find_chromium(kind), *FLAGS, f"--user-data-dir={self.folder}"]
        self.process = subprocess.Popen(
            [*command, *([] if display else ["--headless"]), "about:blank"],
            env={"HOME": str(home), "PATH": os.environ["PATH"], "DISPLAY": display or ""},
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        while not (port_file.exists() and "/devtools/" in port_file.read_text()):
            assert self.process.poll() is None
            time.sleep(0.02)
        self.port, self.path = port_file.read_text().split()
        self.url = f"http://127.0.0.1:{self.port}"
        self._undo = contextlib.ExitStack()
        address = f"ws://127.0.0.1:{self.port}{self.path}"
        self._socket = self._undo.enter_context(connect(address, proxy=None, ping_interval=None))
        self._ids = itertools.count(1)
        self.events = []

    def __enter__(self):
        return self

    def __exit__(self, *error):
        os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        self._undo.close()

    def send(self, method, session=None, **params):
        message = {"id": next(self._ids), "method": method, "params": params}
        self._socket.send(json.dumps(message | ({"sessionId": session} if session else {})))
        while (answer := json.loads(self._socket.recv(60))).get("id") != message["id"]:
            self.events.append(answer)
        return answer["result"]

    def tabs(self):
        """By target id."""
        infos = self.send("Target.getTargets")["targetInfos"]
        return {each["targetId"]: each for each in infos if each["type"] == "page"}

    def open(self, url):
        """Open a tab, and wait until it has a title."""
        target = self.send("Target.createTarget", url=url)["targetId"]
        self.until(lambda: self.tabs()[target]["title"] not in url)
        return target

    @contextlib.contextmanager
    def using(self, target):
        """Yields a function that runs a script in the tab, as if at a click."""
        session = self.send("Target.attachToTarget", targetId=target, flatten=True)["sessionId"]

        def run(script):
            given = {"expression": script, "userGesture": True, "awaitPromise": True}
            return self.send("Runtime.evaluate", session, **given)["result"].get("value")

        run.session = session
        yield run
        self.send("Target.detachFromTarget", sessionId=session)

    def until(self, condition):
        deadline = time.monotonic() + 30
        while not condition():
            assert time.monotonic() < deadline, self.tabs()
            time.sleep(0.02)
