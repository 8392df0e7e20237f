"""Debian's WordPress on a MariaDB that has no port, served by PHP's own server."""

import contextlib
import getpass
import json
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from tests.field.installs import built
from tests.field.sites.running import running

ROOT = Path("/usr/share/wordpress")
SETTINGS = """<?php
define("DB_NAME", "test");
define("DB_USER", "root");
define("DB_PASSWORD", "");
define("DB_HOST", "localhost:" . getenv("BLOG_SOCKET"));
define("WP_HOME", "http://" . ($_SERVER["HTTP_HOST"] ?? "127.0.0.1"));
define("WP_SITEURL", WP_HOME);
define("WP_DEFAULT_THEME", getenv("BLOG_THEME"));
define("WP_HTTP_BLOCK_EXTERNAL", true);
define("DISABLE_WP_CRON", true);
$table_prefix = "wp_";
if (!defined("ABSPATH")) define("ABSPATH", __DIR__ . "/");
require_once ABSPATH . "wp-settings.php";
"""
FILL = """<?php
define("WP_INSTALLING", true);
function wp_mail() {}
require getenv("BLOG_ROOT") . "/wp-load.php";
require ABSPATH . "wp-admin/includes/upgrade.php";
wp_install("Harbour Log", "admin", "admin@harbour.test", true, "", "open-sesame-4711");
update_option("show_avatars", 0);
kses_remove_filters();
foreach (json_decode(file_get_contents("posts.json"), true) as $post) {
    $name = $post["author"];
    $author = username_exists($name) ?: wp_create_user($name, "open-sesame-4711");
    $id = wp_insert_post(["import_id" => $post["id"], "post_title" => $post["title"],
        "post_content" => $post["html"], "post_status" => "publish", "post_author" => $author,
        "post_date" => "2024-03-05 10:00:00"]);
    foreach ($post["comments"] as $n => [$who, $text])
        wp_insert_comment(["comment_post_ID" => $id, "comment_author" => $who,
            "comment_content" => $text, "comment_date" => "2024-03-06 11:0$n:00",
            "comment_date_gmt" => "2024-03-06 11:0$n:00"]);
}
"""


def _install(folder):
    shutil.copytree(ROOT, folder / "root", ignore_dangling_symlinks=True)
    themes = Path("/var/lib/wordpress/wp-content/themes")
    shutil.copytree(themes, folder / "root/wp-content/themes", dirs_exist_ok=True)
    (folder / "root/wp-config.php").write_text(SETTINGS)


@contextlib.contextmanager
def _database(folder):
    (data := folder / "data" / "test").mkdir(parents=True)
    # A socket's path must be short.
    with tempfile.TemporaryDirectory() as short, (folder / "database.log").open("w") as log:
        socket = Path(short, "db")
        options = [f"--datadir={data.parent}", f"--socket={socket}", f"--user={getpass.getuser()}"]
        options += ["--skip-networking", "--skip-grant-tables", "--innodb-log-file-size=4M"]
        command = ["/usr/sbin/mariadbd", "--no-defaults", *options]
        with subprocess.Popen(command, stdout=log, stderr=log) as server:
            try:
                while "ready for connections" not in (said := Path(log.name).read_text()):
                    assert server.poll() is None, said
                    time.sleep(0.05)
                yield socket
            finally:
                server.terminate()


@contextlib.contextmanager
def serving_blog(folder, posts, *, theme):
    """Gives the address. Each post has an `id`, a `title`, `html`, an `author` and `comments`."""
    root = built("wordpress", [__file__, ROOT / "wp-includes/version.php"], _install) / "root"
    (folder / "posts.json").write_text(json.dumps(posts))
    (folder / "fill.php").write_text(FILL)
    with _database(folder) as socket:
        own = {"BLOG_ROOT": str(root), "BLOG_SOCKET": str(socket), "BLOG_THEME": theme}
        env = os.environ | own
        subprocess.run(["php", "fill.php"], cwd=folder, env=env, check=True)
        command = ["php", "-d", "opcache.enable_cli=1", "-S", "127.0.0.1:0", "-t", root]
        with running(command, folder, env) as address:
            yield address
