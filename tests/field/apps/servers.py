"""JupyterLab, the Django admin and a Gradio app, each on a port of loopback."""

import contextlib
import os
import re
import subprocess
import time
from pathlib import Path
from urllib.parse import urlsplit

from sketerm_async import NetworkPolicy
from tests.field.installs import python_bin

HERE = Path(__file__).parent
COMMANDS = {
    "django": [HERE / "django_site.py"],
    "gradio": [HERE / "gradio_site.py"],
    "jupyterlab": [
        *("-m", "jupyterlab", "--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0"),
        "--IdentityProvider.token=",
        "--LabApp.news_url=None",
        "--LabApp.extension_manager=readonly",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ],
}
ADDRESS = re.compile(r"http://127\.0\.0\.1:[1-9]\d+/")


def only(url):
    """A policy that keeps an app's web fonts and the like out of reach."""
    host = [urlsplit(url).netloc]
    return NetworkPolicy.public_web(allow_hosts=host, allow_private_hosts=host)


@contextlib.contextmanager
def serving(app, folder):
    """Run `app` with all its files in `folder`, and give its address."""
    programs, home, log = python_bin("apps"), folder / ".home", folder / ".log"
    home.mkdir()
    env = {
        "PATH": f"{programs}{os.pathsep}{os.environ['PATH']}",
        "HOME": str(home),
        "GRADIO_TEMP_DIR": str(home),
        "GRADIO_ANALYTICS_ENABLED": "False",
        "HF_HUB_OFFLINE": "1",
    }
    command = [programs / "python", *COMMANDS[app]]
    with (
        log.open("w") as output,
        subprocess.Popen(command, cwd=folder, env=env, stdout=output, stderr=output) as server,
    ):
        try:
            while not (found := ADDRESS.search(log.read_text())):
                assert server.poll() is None, log.read_text()
                time.sleep(0.1)
            yield found[0]
        finally:
            server.terminate()
