"""JupyterLab, the Django admin and a Gradio app, each on a port of loopback."""

import contextlib
import os
from pathlib import Path
from urllib.parse import urlsplit

from sketerm_async import NetworkPolicy
from tests.field.installs import python_bin
from tests.field.sites.running import running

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


def only(url):
    """A policy that keeps an app's web fonts and the like out of reach."""
    host = [urlsplit(url).netloc]
    return NetworkPolicy.public_web(allow_hosts=host, allow_private_hosts=host)


@contextlib.contextmanager
def serving(app, folder):
    """Run `app` with all its files in `folder`, and give its address."""
    programs, home = python_bin("apps"), folder / ".home"
    home.mkdir()
    env = {
        "PATH": f"{programs}{os.pathsep}{os.environ['PATH']}",
        "HOME": str(home),
        "GRADIO_TEMP_DIR": str(home),
        "GRADIO_ANALYTICS_ENABLED": "False",
        "HF_HUB_OFFLINE": "1",
    }
    command = [programs / "python", *COMMANDS[app]]
    with running(command, folder, env, log_name=".log") as address:
        yield f"{address}/"
