"""Running a web application on a port of loopback that it chooses itself."""

import contextlib
import re
import subprocess
import time

ADDRESS = re.compile(r"http://127\.0\.0\.1:[1-9]\d+")


@contextlib.contextmanager
def running(command, folder, env=None, log_name="server.log"):
    """Give the address that `command` prints, with no final slash. Its log is in `folder`."""
    log = folder / log_name
    with (
        log.open("w") as output,
        subprocess.Popen(command, cwd=folder, env=env, stdout=output, stderr=output) as server,
    ):
        try:
            while not (found := ADDRESS.search(log.read_text())):
                assert server.poll() is None, log.read_text()
                time.sleep(0.05)
            yield found[0]
        finally:
            server.terminate()
