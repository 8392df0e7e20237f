"""Real applications, each filled with known text. Each function gives a list of `Known` pages."""

import contextlib
import datetime
import json
import os
import random
import shutil
import subprocess
import sys
from pathlib import Path

import httpx

from tests.field.content import authored
from tests.field.content.authored import CODE, PEOPLE, SHORT, Known, document
from tests.field.content.wordpress import serving_blog
from tests.field.installs import python_bin
from tests.field.sites import gitea
from tests.field.sites.listening import listening, reserved_port
from tests.field.sites.mediawiki import serving_wiki
from tests.field.sites.prose import sentences
from tests.field.sites.running import running
from tests.field.sites.shop import products, serving_shop

HERE = Path(__file__).parent
# What names the known values of a product.
SHOP_LABELS = (
    "Product Description Information UPC Type Gear Price excl. incl. tax 0.00 Availability"
)
DOKUWIKI_FOLDERS = "pages attic media media_attic meta media_meta cache index locks tmp log"
TRAC_LABELS = "Opened Last modified Reported by Description comment new defect"
TRAC_FILL = """
import datetime, json, sys
from trac.env import Environment
from trac.ticket.model import Ticket
from trac.wiki.model import WikiPage

project, author = Environment(sys.argv[1]), sys.argv[2]
start = datetime.datetime(2024, 3, 5, 10, tzinfo=datetime.timezone.utc)
for n, (title, text, replies) in enumerate(json.load(open("tickets.json"))):
    ticket = Ticket(project)
    ticket.populate({"summary": title, "description": text, "reporter": author, "status": "new"})
    ticket.insert(start)
    for minutes, (name, reply) in enumerate(replies, 1):
        ticket.save_changes(name, reply, start + datetime.timedelta(minutes=minutes))
    page = WikiPage(project, f"Tide{n}")
    page.text = text
    page.save(author, "", start)
"""


def replies(seed):
    """Each is an author and a text. Nobody answers themselves."""
    chance = random.Random(seed)
    texts = [*chance.sample(SHORT, 2), sentences(f"{seed} reply", 3), sentences(f"{seed} end", 1)]
    chance.shuffle(texts)
    return [(PEOPLE[(n + 1) % 3], text) for n, text in enumerate(texts[: chance.randint(1, 4)])]


def _said(posts):
    return [part for name, text in posts for part in [("author", name), ("text", text)]]


@contextlib.contextmanager
def mediawiki(folder, count, skin="vector"):
    pages, known = {}, []
    for n in range(count):
        title, parts = f"Pier {n}", document(f"wiki {n}")
        note = f"County Almanac {1900 + n}, page {n + 6}."
        text = authored.wikitext(parts).replace("\n", f"<ref>{note}</ref>\n", 1)
        pages[title] = f"{text}\n\n== References ==\n<references/>"
        known.append(
            (title, [("heading", title), *parts, ("heading", "References"), ("text", note)])
        )
    with serving_wiki(folder, pages, skin=skin) as wiki:
        yield [Known(wiki.url(title), parts, optional=("1",)) for title, parts in known]


@contextlib.contextmanager
def forge(folder, count):
    diagram = "graph TD\n    Pier --> Buoy"
    texts = {n: document(f"forge {n}") for n in range(count)}
    files = {f"src/buoy_{n}.py": CODE.format(n=n) + "\n" for n in range(0, count, 3)}
    files |= {f"docs/pier-{n}.md": authored.markdown(texts[n]) for n in range(0, count, 3)}
    wiki = {f"Tide{n}": authored.markdown(texts[n]) for n in range(1, count, 3)}
    with gitea.serving_gitea(folder, files=files, issues=[], wiki=wiki) as site:
        today = (f"{datetime.datetime.now(datetime.UTC):%Y-%m-%d}",)
        clock = ("UTC", [f"{minute:02}" for minute in range(60)])
        known = [
            Known(
                site.url(f"src/branch/main/{path}"),
                [("code", text.rstrip())] if path.endswith(".py") else texts[int(path[10:-3])],
                optional=(path, gitea.USER, gitea.REPOSITORY, *today, clock),
            )
            for path, text in files.items()
        ]
        for title in wiki:
            parts = [("heading", title), *texts[int(title[4:])]]
            known.append(Known(site.url(f"wiki/{title}"), parts, (), (gitea.USER, *today, clock)))
        for name in PEOPLE:
            login = {"username": name, "password": gitea.PASSWORD, "must_change_password": False}
            site.api("POST", "/admin/users", email=f"{name}@harbour.test", **login)
        for n in range(count):
            title, posts = f"Berth {n} is silted up", replies(n)
            body = f"{authored.markdown(texts[n])}\n\n```mermaid\n{diagram}\n```"
            number = site.api("POST", f"issues?sudo={PEOPLE[0]}", title=title, body=body)["number"]
            for name, text in posts:
                site.api("POST", f"issues/{number}/comments?sudo={name}", body=text)
            parts = [("heading", title), ("author", PEOPLE[0]), *texts[n], ("code", diagram)]
            url = site.url(f"issues/{number}")
            known.append(
                Known(
                    url,
                    [*parts, *_said(posts)],
                    today,
                    (str(number), *PEOPLE, clock, "opened by commented"),
                )
            )
        yield known


@contextlib.contextmanager
def shop(folder, count):
    stock = products(count)
    texts = [document(f"shop {n}", ("list", "table", "short"))[: 1 + n % 7] for n in range(count)]
    for product, parts in zip(stock, texts, strict=True):
        product["description"] = authored.html(parts)
    with serving_shop(folder, stock) as site:
        yield [
            Known(
                str(httpx.get(site.url(n), trust_env=False, follow_redirects=True).url),
                [("heading", each["title"]), *texts[n]],
                (f"{float(each['price']):,.2f}", each["upc"]),
                (each["title"], f"In stock {each['stock']} available Unavailable", SHOP_LABELS),
            )
            for n, each in enumerate(stock)
        ]


@contextlib.contextmanager
def blog(folder, count, theme="twentytwentyone"):
    texts = [document(f"blog {n}") for n in range(count)]
    posts = [
        {"id": 100 + n, "title": f"Week {n} on the water", "html": authored.html(parts)}
        | {"author": PEOPLE[0], "comments": replies(n) if n % 2 else []}
        for n, parts in enumerate(texts)
    ]
    with serving_blog(folder, posts, theme=theme) as address:
        yield [
            Known(
                f"{address}/?p={post['id']}",
                [("heading", post["title"]), *parts],
                (PEOPLE[0], "March 5, 2024"),
                (post["title"], post["comments"], "March 6, 2024", "Published by"),
            )
            for post, parts in zip(posts, texts, strict=True)
        ]


@contextlib.contextmanager
def forum(folder, count):
    texts = [document(f"forum {n}")[: 1 + n % 6] for n in range(count)]
    topics = [
        (f"Mooring {n}", [(PEOPLE[0], authored.markdown(parts)), *replies(n)])
        for n, parts in enumerate(texts)
    ]
    (folder / "topics.json").write_text(json.dumps(topics))
    with running([python_bin("content") / "python", HERE / "machina_site.py"], folder) as address:
        yield [
            Known(
                f"{address}/forum/harbour-1/topic/mooring-{n}-{n + 1}/",
                [("heading", subject), ("author", PEOPLE[0]), *texts[n], *_said(posts[1:])],
                ("March 5, 2024",),
                (subject, *PEOPLE, "By on 10 a.m.", [f"{minute:02}" for minute in range(60)]),
            )
            for n, (subject, posts) in enumerate(topics)
        ]


@contextlib.contextmanager
def manual(folder, count):
    """Material for MkDocs."""
    texts = [[("heading", f"Chapter {n}"), *document(f"manual {n}")] for n in range(count)]
    (folder / "docs").mkdir()
    for n, parts in enumerate(texts):
        (folder / "docs" / f"{n}.md").write_text(authored.markdown(parts)[1:])
    settings = "site_name: Harbour\ntheme: {name: material, font: false}\n"
    (folder / "mkdocs.yml").write_text(settings)
    build = [python_bin("content") / "mkdocs", "build", "-q"]
    subprocess.run(build, cwd=folder, check=True, capture_output=True)
    command = [sys.executable, "-u", "-m", "http.server", "-b", "127.0.0.1", "-d", "site", "0"]
    with running(command, folder) as address:
        yield [Known(f"{address}/{n}/", parts) for n, parts in enumerate(texts)]


@contextlib.contextmanager
def dokuwiki(folder, count):
    root, data = folder / "root", folder / "data"
    shutil.copytree("/usr/share/dokuwiki", root, ignore_dangling_symlinks=True)
    shutil.copytree("/etc/dokuwiki", root / "settings", ignore_dangling_symlinks=True)
    for name in DOKUWIKI_FOLDERS.split():
        (data / name).mkdir(parents=True)
    (root / "inc/preload.php").write_text(f"<?php define('DOKU_CONF', '{root}/settings/');")
    settings = {"savedir": data, "useacl": 0, "updatecheck": 0, "title": "Harbour"}
    lines = "".join(f"$conf['{name}'] = '{value}';" for name, value in settings.items())
    (root / "settings/local.php").write_text(f"<?php {lines}")
    known = {}
    for n in range(count):
        parts, note = document(f"dokuwiki {n}"), f"County Almanac {1900 + n}, page {n + 6}."
        text = authored.dokuwiki_text(parts).replace("\n", f"(({note}))\n", 1)
        (data / "pages" / f"pier{n}.txt").write_text(f"====== Pier {n} ======\n\n{text}\n")
        known[f"pier{n}"] = [("heading", f"Pier {n}"), *parts, ("text", note)]
    with running(["php", "-S", "127.0.0.1:0", "-t", root], folder) as address:
        yield [Known(f"{address}/doku.php?id={name}", p, (), ("1",)) for name, p in known.items()]


@contextlib.contextmanager
def tracker(folder, count):
    """Trac's tickets and wiki."""
    programs, project = python_bin("content"), folder / "harbour"
    texts = [document(f"trac {n}") for n in range(count)]
    tickets = [(f"Berth {n}", authored.trac_text(p), replies(n)) for n, p in enumerate(texts)]
    (folder / "tickets.json").write_text(json.dumps(tickets))
    for command in (
        [programs / "trac-admin", project, "initenv", "Harbour", "sqlite:db/trac.db"],
        [programs / "python", "-c", TRAC_FILL, project, PEOPLE[0]],
    ):
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
    with reserved_port() as port:
        command = [programs / "tracd", "-s", "-b", "127.0.0.1", "-p", str(port), project]
        with listening(command, port, folder, os.environ):
            address, known = f"http://127.0.0.1:{port}", []
            clock = ("AM PM Mar 5 2024", [f"{minute:02}" for minute in range(60)], [*"123456789"])
            for n, (title, _, posts) in enumerate(tickets):
                parts = [("heading", title), ("author", PEOPLE[0]), *texts[n], *_said(posts)]
                labels = (title, clock, TRAC_LABELS)
                known.append(Known(f"{address}/ticket/{n + 1}", parts, ("Mar 5, 2024",), labels))
                known.append(Known(f"{address}/wiki/Tide{n}", texts[n], (), (f"Tide{n}", clock)))
            yield known


@contextlib.contextmanager
def static_blog(folder, count):
    """Pelican, with its own theme."""
    texts = [document(f"pelican {n}") for n in range(count)]
    (folder / "content").mkdir()
    for n, parts in enumerate(texts):
        head = f"Title: Week {n}\nDate: 2024-03-05 10:00\nAuthor: {PEOPLE[n % 3]}\n\n"
        (folder / "content" / f"{n}.md").write_text(head + authored.markdown(parts))
    settings = "SITENAME = 'Harbour Log'\nTIMEZONE = 'UTC'\nTHEME = 'simple'\n"
    (folder / "pelicanconf.py").write_text(settings)
    build = [python_bin("content") / "pelican", "content"]
    subprocess.run(build, cwd=folder, check=True, capture_output=True)
    command = [sys.executable, "-u", "-m", "http.server", "-b", "127.0.0.1", "-d", "output", "0"]
    with running(command, folder) as address:
        yield [
            Known(
                f"{address}/week-{n}.html",
                [("heading", f"Week {n}"), *parts],
                (PEOPLE[n % 3], "05 March 2024"),
                ("Published Tue By",),
            )
            for n, parts in enumerate(texts)
        ]


@contextlib.contextmanager
def fossil(folder, count):
    """Fossil's wiki, documents and source files."""
    env = os.environ | {"HOME": str(folder), "USER": PEOPLE[0]}
    (work := folder / "work").mkdir()

    def run(*arguments):
        subprocess.run(["fossil", *arguments], cwd=work, env=env, check=True, capture_output=True)

    run("init", repository := folder / "harbour.fossil", "--project-name", "Harbour")
    run("open", repository)
    pages = {}
    for n in range(count):
        parts, code = document(f"fossil {n}"), CODE.format(n=n)
        (work / f"pier{n}.md").write_text(authored.markdown(parts))
        (work / f"buoy{n}.py").write_text(code)
        run("wiki", "create", f"Tide{n}", f"pier{n}.md", "--mimetype", "markdown")
        pages |= {f"wiki?name=Tide{n}": parts, f"doc/trunk/pier{n}.md": parts}
        pages |= {f"file?name=buoy{n}.py&ci=trunk": [("code", code)]} if n % 3 == 0 else {}
    run("add", ".")
    run("commit", "-m", "Chart the harbour")
    with reserved_port() as port:
        command = ["fossil", "server", "--nojail", "--localhost", "--port", str(port), repository]
        with listening(command, port, folder, env):
            address = f"http://127.0.0.1:{port}"
            yield [Known(f"{address}/{path}", parts, (), (path,)) for path, parts in pages.items()]


APPLICATIONS = {
    "MediaWiki": mediawiki,
    "Gitea": forge,
    "django-oscar": shop,
    "WordPress": blog,
    "django-machina": forum,
    "Material for MkDocs": manual,
    "DokuWiki": dokuwiki,
    "Trac": tracker,
    "Pelican": static_blog,
    "Fossil": fossil,
}
