"""Debian's MediaWiki on SQLite, served by PHP's own server."""

import contextlib
import datetime
import os
import random
import shutil
import subprocess
from pathlib import Path
from urllib.parse import quote
from xml.sax.saxutils import escape

from tests.field.installs import built
from tests.field.sites.prose import sentences
from tests.field.sites.running import running

ROOT = Path("/usr/share/mediawiki")
USER, PASSWORD = "Admin", "open-sesame-4711"
SETTINGS = """<?php
$wgSitename = "Harbour Wiki";
$wgMetaNamespace = "Harbour_Wiki";
$wgServer = "http://" . ($_SERVER["HTTP_HOST"] ?? "127.0.0.1");
$wgScriptPath = "";
$wgUsePathInfo = %(path_info)s;
$wgArticlePath = $wgUsePathInfo ? "/index.php/$1" : "/index.php?title=$1";
$wgDBtype = "sqlite";
$wgDBname = "wiki";
$wgSQLiteDataDir = __DIR__;
$wgCacheDirectory = __DIR__ . "/cache";
$wgLocalisationCacheConf["store"] = "array";
$wgSecretKey = str_repeat("0", 64);
$wgPingback = false;
$wgJobRunRate = 0;
foreach (["Vector", "MonoBook", "Timeless", "MinervaNeue"] as $skin) wfLoadSkin($skin);
$wgDefaultSkin = "%(skin)s";
wfLoadExtensions(["Cite", "ParserFunctions"]);
"""


def articles(count=130):
    """Wikitext by title. The main page links to a few articles, and each to a few others."""
    titles = [f"{kind} {n}" for n in range(count) for kind in [("Pier", "Buoy", "Ferry")[n % 3]]]
    pages = {"Main Page": f"{sentences('main', 3)}\n\n* [[{']] and [['.join(titles[:6])}]]"}
    for n, title in enumerate(titles):
        others = [titles[(n + 1) % count], *random.Random(n).sample(titles, 3)]
        pages[title] = (
            f"'''{title}''' is a part of the harbour. {sentences(title, 4)}\n\n"
            f"== History ==\n{sentences(f'{title} then', 5)}\n\n"
            f"== See also ==\n{''.join(f'* [[{other}]]{chr(10)}' for other in others)}\n"
            f"[[Category:{title.split()[0]}]]"
        )
    return pages


def _php(folder, script, *arguments, **options):
    command = ["php", ROOT / "maintenance" / script, *arguments]
    env = os.environ | {"MW_CONFIG_FILE": str(folder / "LocalSettings.php")}
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr


def _configure(folder, skin="vector", path_info=True):
    (folder / "cache").mkdir(exist_ok=True)
    values = {"skin": skin, "path_info": str(path_info).lower()}
    (folder / "LocalSettings.php").write_text(SETTINGS % values)


def _install(folder):
    database = ("--dbtype=sqlite", "--dbname=wiki", f"--dbpath={folder}", f"--confpath={folder}")
    _php(folder, "install.php", *database, f"--pass={PASSWORD}", "Harbour Wiki", USER)
    _configure(folder)


class Wiki:
    def __init__(self, folder, path_info):
        self.folder, self._path_info = folder, path_info
        self.address = None
        self._edited = datetime.datetime.now(datetime.UTC)

    def url(self, title="Main Page"):
        joint = "/" if self._path_info else "?title="
        return f"{self.address}/index.php{joint}{quote(title.replace(' ', '_'), safe=':/(),')}"

    def put(self, pages):
        """Create or replace pages, given as wikitext by title."""
        # An imported revision becomes the current one only if it is the latest.
        self._edited += datetime.timedelta(minutes=1)
        entries = "".join(
            f"<page><title>{escape(title)}</title><revision>"
            f"<timestamp>{self._edited:%Y-%m-%dT%H:%M:%SZ}</timestamp><contributor><username>{USER}"
            f"</username></contributor><text>{escape(text)}</text></revision></page>"
            for title, text in pages.items()
        )
        space = "http://www.mediawiki.org/xml/export-0.11/"
        _php(
            self.folder, "importDump.php", input=f'<mediawiki xmlns="{space}">{entries}</mediawiki>'
        )


@contextlib.contextmanager
def serving_wiki(folder, pages=None, *, skin="vector", path_info=True):
    """A `Wiki` with `pages`, or else `articles()`. Without `path_info`, titles are in the query.

    The skins are vector, vector-2022, monobook, timeless and minerva.
    """
    template = built("mediawiki", [__file__, ROOT / "includes/Defines.php"], _install)
    shutil.copytree(template, folder, dirs_exist_ok=True)
    _configure(folder, skin, path_info)
    wiki = Wiki(folder, path_info)
    wiki.put(articles() if pages is None else pages)
    command = ["php", "-d", "opcache.enable_cli=1", "-S", "127.0.0.1:0", "-t", ROOT]
    env = os.environ | {"MW_CONFIG_FILE": str(folder / "LocalSettings.php")}
    with running(command, folder, env) as wiki.address:
        yield wiki
