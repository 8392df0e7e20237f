"""Seven apps with known data. Each function fills a folder, and serves it for the block."""

import contextlib
import json
import os
import sqlite3
from dataclasses import dataclass
from pathlib import Path

from tests.field.apps.servers import serving
from tests.field.installs import node_modules, python_bin
from tests.field.sites import gitea as forges
from tests.field.sites import mediawiki as wikis
from tests.field.sites.datasette import serving_datasette
from tests.field.sites.listening import listening, reserved_port
from tests.field.sites.running import running

HERE = Path(__file__).parent
CARGO = "rope,12\ntar,3\n"


@dataclass
class App:
    address: str
    folder: Path
    password: str = ""
    api: object = None

    def rows(self, database, query):
        with contextlib.closing(sqlite3.connect(self.folder / database)) as data, data:
            return data.execute(query).fetchall()

    def saved(self, name):
        return json.loads((self.folder / f"{name}.json").read_text())


@contextlib.contextmanager
def gitea(folder):
    with forges.serving_gitea(folder, issues=forges.issues(8), wiki={}) as forge:
        for name in ("bug", "dredging", "question"):
            forge.api("POST", "labels", name=name, color="#aa3311")
        yield App(forge.address, folder, forges.PASSWORD, forge.api)


@contextlib.contextmanager
def django(folder):
    with serving("django", folder) as address:
        app = App(address.rstrip("/"), folder, "open-sesame")
        for name in ("ann", "bob", "temp-1", "temp-2", "temp-3"):
            app.rows(
                "site.db",
                "INSERT INTO auth_user (username, password, is_superuser, is_staff, is_active, "
                "first_name, last_name, email, date_joined) "
                f"VALUES ('{name}', '!', 0, 0, 1, '', '', '', '2020-01-01 12:00:00')",
            )
        yield app


@contextlib.contextmanager
def mediawiki(folder):
    with wikis.serving_wiki(folder, wikis.articles(8), skin="vector-2022") as wiki:
        yield App(wiki.address, folder, wikis.PASSWORD)


@contextlib.contextmanager
def datasette(folder):
    with serving_datasette(folder) as address:
        yield App(address, folder)


@contextlib.contextmanager
def tiddlywiki(folder):
    plugins = ["tiddlywiki/tiddlyweb", "tiddlywiki/filesystem"]
    themes = ["tiddlywiki/vanilla", "tiddlywiki/snowwhite"]
    (folder / "tiddlywiki.info").write_text(json.dumps({"plugins": plugins, "themes": themes}))
    (folder / "tiddlers").mkdir()
    for n, text in enumerate(
        [
            "title: $:/DefaultTiddlers\n\nChores",
            'title: Chores\nlist: Scrub Paint Refuel\n\n<<list-links-draggable "Chores">>',
            "title: Warning\ntags: Safety\n\nMind the gap",
            "title: Old tide table\ntags: Safety Sailing\n\nOut of date.",
            "title: Reefing\ntags: Sailing\n\nDo it early.",
            "title: $:/config/SyncFilter\n\n[is[tiddler]] -[prefix[$:/]]",
        ]
    ):
        (folder / f"tiddlers/{n}.tid").write_text(text)
    program = node_modules("replays") / "tiddlywiki/tiddlywiki.js"
    with running(["node", program, ".", "--listen", "host=127.0.0.1", "port=0"], folder) as address:
        yield App(address, folder)


@contextlib.contextmanager
def streamlit(folder):
    with reserved_port() as port:
        command = [
            *(python_bin("replays") / "streamlit", "run", HERE / "streamlit_site.py"),
            *("--server.address=127.0.0.1", f"--server.port={port}", "--server.headless=true"),
            *("--browser.gatherUsageStats=false", "--server.fileWatcherType=none"),
        ]
        with listening(command, port, folder, {"PATH": os.environ["PATH"], "HOME": str(folder)}):
            yield App(f"http://127.0.0.1:{port}", folder)


@contextlib.contextmanager
def calendar(folder):
    days = {"Regatta": "2030-05-08", "Night cruise": "2030-05-14", "Survey": "2030-06-11"}
    events = [{"title": title, "start": day} for title, day in days.items()]
    (folder / "events.json").write_text(json.dumps(events))
    bundle = node_modules("replays") / "fullcalendar/index.global.min.js"
    command = [python_bin("replays") / "python", HERE / "calendar_site.py", bundle]
    with running(command, folder) as address:
        yield App(address, folder)


APPS = {
    app.__name__: app
    for app in (gitea, django, mediawiki, datasette, tiddlywiki, streamlit, calendar)
}
