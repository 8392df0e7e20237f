"""Twenty tasks. A docstring is what the model was asked, and the body checks the app's own data.

A name begins with its app's. The tasks of one app do not disturb each other.
"""

import base64
from urllib.parse import parse_qsl, urlsplit

import httpx

from tests.field.replays.apps import CARGO

TASKS = {}


def task(check):
    TASKS[check.__name__] = check
    return check


@task
def gitea_new_issue(app):
    """As pilot, file "Crane is stuck", saying "It stopped at noon.", as a bug, assigned to you."""
    (issue,) = app.api("GET", "issues?q=Crane")
    assert (issue["title"], issue["body"]) == ("Crane is stuck", "It stopped at noon.")
    assert [label["name"] for label in issue["labels"]] == ["bug"]
    assert issue["assignee"]["login"] == "pilot"


@task
def gitea_close_issue(app):
    """Search for the issue of berth 7, label it dredging, and close it with the comment "Done."."""
    issue = app.api("GET", "issues/7")
    assert (issue["state"], [label["name"] for label in issue["labels"]]) == (
        "closed",
        ["dredging"],
    )
    assert [each["body"] for each in app.api("GET", "issues/7/comments")][1:] == ["Done."]


@task
def gitea_edit_file(app):
    """Make src/buoy_3.py the one line "DEPTH = 30", commit it as "Fix the depth", see the diff."""
    assert _file(app, "src/buoy_3.py").strip() == "DEPTH = 30"
    assert app.api("GET", "commits?path=src/buoy_3.py")[0]["commit"]["message"] == "Fix the depth\n"


@task
def gitea_delete_comment(app):
    """Delete the reply to issue 3, and retitle the issue "Berth 3 is clear"."""
    assert app.api("GET", "issues/3/comments") == []
    assert app.api("GET", "issues/3")["title"] == "Berth 3 is clear"


@task
def gitea_upload(app):
    """Upload cargo.csv to the top of the repository."""
    assert _file(app, "cargo.csv") == CARGO


@task
def django_new_group(app):
    """As root, add the group Clerks, which can view users and change users."""
    query = (
        "SELECT g.name, codename FROM auth_group g JOIN auth_group_permissions ON group_id = g.id "
        "JOIN auth_permission p ON permission_id = p.id ORDER BY codename"
    )
    assert app.rows("site.db", query) == [("Clerks", "change_user"), ("Clerks", "view_user")]


@task
def django_edit_user(app):
    """Make ann staff, with the last name O'Neill, who joined on 15 January 2020 by the calendar."""
    query = "SELECT username, last_name, date(date_joined) FROM auth_user WHERE is_staff AND id > 1"
    assert app.rows("site.db", query) == [("ann", "O'Neill", "2020-01-15")]


@task
def django_delete_users(app):
    """Search for the users named temp, and delete all but temp-2 in one action."""
    names = app.rows("site.db", "SELECT username FROM auth_user ORDER BY username")
    assert names == [("ann",), ("bob",), ("root",), ("temp-2",)]


@task
def mediawiki_new_page(app):
    """Create Lighthouse, saying "It is white.", with the summary "Start". Preview it first."""
    page = _wiki(app, titles="Lighthouse", prop="revisions", rvprop="content|comment")
    assert [(r["content"], r["comment"]) for r in page["revisions"]] == [("It is white.", "Start")]


@task
def mediawiki_move_page(app):
    """As Admin, find Buoy 4 by the search suggestions. Move it to Help:Buoys, with no redirect."""
    assert _wiki(app, titles="Buoy 4").get("missing")
    assert "pageid" in _wiki(app, titles="Help:Buoys")


@task
def datasette_filter(app):
    """Filter the boats to those of Wick over 25 long, the longest first, and read the table."""
    asked = [
        dict(parse_qsl(urlsplit(word).query))
        for word in (app.folder / "server.log").read_text().split()
        if word.startswith("/harbour/boats?")
    ]
    wanted = {"port__exact": "Wick", "length__gt": "25", "_sort_desc": "length"}
    assert wanted in asked


@task
def tiddlywiki_new(app):
    """Write the tiddler Knots, saying "Learn the bowline.", with Sailing from the tag list."""
    knots = _tiddler(app, "Knots").json()
    assert (knots["text"], knots["tags"]) == ("Learn the bowline.", "Sailing")


@task
def tiddlywiki_format(app):
    """Search for Warning, and make all its text bold with the editor's toolbar."""
    assert _tiddler(app, "Warning").json()["text"] == "''Mind the gap''"


@task
def tiddlywiki_delete(app):
    """Delete the tiddler Old tide table."""
    assert _tiddler(app, "Old tide table").status_code == 404


@task
def tiddlywiki_reorder(app):
    """In Chores, drag Refuel to the top."""
    assert _tiddler(app, "Chores").json()["fields"]["list"] == "Refuel Scrub Paint"


@task
def streamlit_booking(app):
    """Book Heron, of length 37, with fuel and power, for 17 May 2030, on the starboard side."""
    assert app.saved("booking") == {
        "boat": "Heron",
        "length": 37,
        "services": ["Fuel", "Power"],
        "arrival": "2030-05-17",
        "side": "Starboard",
    }


@task
def streamlit_manifest(app):
    """Send cargo.csv as an urgent manifest for berth 250."""
    assert app.saved("manifest") == {"berth": "Berth 250", "cargo": CARGO, "urgent": True}


@task
def streamlit_stock(app):
    """Read the stock's grid, set the count of part 3 to that of part 55, and save."""
    counts = {f"Part {n}": n * 37 % 101 for n in range(1, 61)}
    assert app.saved("stock") == counts | {"Part 3": counts["Part 55"]}


@task
def calendar_move(app):
    """Drag the regatta to 23 May, and cancel the night cruise."""
    days = {event["title"]: event["start"] for event in app.saved("events")}
    assert days["Regatta"] == "2030-05-23"
    assert "Night cruise" not in days


@task
def calendar_new(app):
    """Add the sailing Refit from 18 to 20 June, by dragging over those days."""
    (refit,) = (event for event in app.saved("events") if event["title"] == "Refit")
    assert (refit["start"], refit["end"]) == ("2030-06-18", "2030-06-21")


def _file(app, path):
    return base64.b64decode(app.api("GET", f"contents/{path}")["content"]).decode()


def _wiki(app, **query):
    query |= {"action": "query", "format": "json", "formatversion": 2}
    answer = httpx.get(f"{app.address}/api.php", params=query, trust_env=False, timeout=60)
    return answer.json()["query"]["pages"][0]


def _tiddler(app, title):
    return httpx.get(f"{app.address}/recipes/default/tiddlers/{title}", trust_env=False, timeout=60)
