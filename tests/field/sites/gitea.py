"""conda-forge's Gitea on SQLite, with one user who has one repository."""

import base64
import contextlib
import os
import re
import shutil
import subprocess

import httpx

from tests.field.installs import built, conda_bin
from tests.field.sites.listening import listening, reserved_port
from tests.field.sites.prose import sentences

USER, PASSWORD, REPOSITORY = "pilot", "open-sesame-4711", "harbour"
SETTINGS = """APP_NAME = Harbour Forge
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[indexer]
ISSUE_INDEXER_TYPE = db
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Warn
"""


def files():
    """The repository's files by path."""
    code = 'def depth(tide):\n    """In metres."""\n    if tide:\n        return {}\n    return 0\n'
    return {
        "README.md": f"# Harbour\n\n{sentences('readme', 4)}\n\n## Use\n\n```sh\nmake dock\n```\n",
        **{f"docs/pier-{n}.md": f"# Pier {n}\n\n{sentences(f'pier {n}', 6)}\n" for n in range(8)},
        **{f"src/buoy_{n}.py": code.format(n) for n in range(8)},
    }


def issues(count=25):
    """Each is a title, a body and its comments."""
    return [
        (f"Berth {n} is silted up", sentences(f"issue {n}", 4), [sentences(f"reply {n}", 2)])
        for n in range(1, count + 1)
    ]


def wiki_pages(count=5):
    return {f"Tide {n}": sentences(f"tide {n}", 6) for n in range(count)}


class Forge:
    def __init__(self, address, client):
        self.address, self._client = address, client

    def url(self, path=""):
        """Of the repository, or of a page of it such as `issues/1` or `wiki/Tide-0`."""
        return f"{self.address}/{USER}/{REPOSITORY}/{path}".rstrip("/")

    def api(self, method, path, **body):
        """Call the API as the owner. A `path` with no leading slash is the repository's."""
        path = path if path.startswith("/") else f"/repos/{USER}/{REPOSITORY}/{path}".rstrip("/")
        answer = self._client.request(method, f"/api/v1{path}", json=body or None)
        assert answer.is_success, answer.text
        return answer.json() if answer.content else None

    def sign_in(self):
        """The `Cookie` header of a new session of the owner's."""
        with httpx.Client(base_url=self.address, trust_env=False) as browser:
            token = re.search(r'name="_csrf" value="(.*?)"', browser.get("/user/login").text)[1]
            form = {"_csrf": token, "user_name": USER, "password": PASSWORD}
            assert browser.post("/user/login", data=form).is_redirect
            return "; ".join(f"{name}={value}" for name, value in browser.cookies.items())

    def fill(self, files, issues, wiki):
        changes = [
            {"operation": "create", "path": path, "content": _encoded(text)}
            for path, text in files.items()
        ]
        self.api("POST", "contents", files=changes, message="Chart the harbour")
        for title, body, comments in issues:
            number = self.api("POST", "issues", title=title, body=body)["number"]
            for comment in comments:
                self.api("POST", f"issues/{number}/comments", body=comment)
        for title, text in wiki.items():
            self.api("POST", "wiki/new", title=title, content_base64=_encoded(text))


def _encoded(text):
    return base64.b64encode(text.encode()).decode()


def _configure(folder, port):
    """Returns the command and its environment."""
    (folder / "app.ini").write_text(SETTINGS.format(port=port))
    programs = conda_bin("sites")
    env = {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}", "HOME": str(folder)}
    return [programs / "gitea", "--work-path", folder, "--config", folder / "app.ini"], env


def _install(folder):
    command, env = _configure(folder, 0)
    user = ["--username", USER, "--password", PASSWORD, "--email", "pilot@harbour.test", "--admin"]
    for step in (["migrate"], ["admin", "user", "create", *user, "--must-change-password=false"]):
        done = subprocess.run([*command, *step], env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr


@contextlib.contextmanager
def serving_gitea(folder, *, private=False, **content):
    """A `Forge`. `files=`, `issues=` and `wiki=` take the place of this module's own."""
    shutil.copytree(built("gitea", [__file__], _install), folder, dirs_exist_ok=True)
    with reserved_port() as port:
        command, env = _configure(folder, port)
        address = f"http://127.0.0.1:{port}"
        client = httpx.Client(base_url=address, auth=(USER, PASSWORD), trust_env=False, timeout=60)
        with listening([*command, "web"], port, folder, env), client:
            forge = Forge(address, client)
            forge.api("POST", "/user/repos", name=REPOSITORY, private=private)
            forge.fill(**{"files": files(), "issues": issues(), "wiki": wiki_pages()} | content)
            yield forge
