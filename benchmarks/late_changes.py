"""How often an agent's answer comes too early: the page two seconds later is not as it was told.

Seeded random clicks and fills are made in the apps of the field tests, in TodoMVC and on the pages
of MiniWoB++. Some late changes are no fault, such as a message that fades or a clock.

python benchmarks/late_changes.py [--steps 20] [--seed 1] [--show] [SITE ...]
"""

import argparse
import asyncio
import contextlib
import random
import re
import statistics
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import miniwob
from measuring import print_table

from sketerm_async import open_browser
from sketerm_async.agents import BrowserTools
from tests.field.apps.servers import only, serving
from tests.field.installs import node_modules
from tests.field.replays.apps import APPS
from tests.field.serving import serve_folder
from tests.loopback import Site

LATER_SECONDS = 2
AT_ONCE = 8
FIELDS = ("textbox", "searchbox")
CLICKED = ("button", "checkbox", "combobox", "link", "menuitem", "option", "radio", "tab")
SHUNNED = ("log out", "sign out", "shut down", "skip to")
USERS = {"gitea": ("/user/login", "pilot"), "django": ("/", "root")}
AGE = re.compile(r"\bnow\b|\w+( \w+)? ago\b")
COLLECTIONS = ("todomvc", "miniwob")


@contextlib.contextmanager
def pages_of(name, folder):
    """The addresses to start from, and a user with a password if the site needs them."""
    if name in APPS:
        with APPS[name](folder) as app:
            path, user = USERS.get(name, ("/", None))
            yield [app.address + path], user and (user, app.password)
    elif name == "todomvc":
        examples = node_modules("todomvc") / "todomvc/examples"
        with Site() as site:
            serve_folder(site, examples)
            pages = sorted(examples.glob("*/index.html"))
            yield [site.url(f"/{page.parent.name}/index.html") for page in pages], None
    elif name == "miniwob":
        with Site() as site:
            miniwob.serve(site)
            pages = sorted(miniwob.pages().glob("miniwob/*.html"))
            yield [site.url(f"/miniwob/{page.name}?seed=1&episode=1") for page in pages], None
    else:
        with serving(name, folder) as url:
            yield [url], None


def random_step(tools, nodes, chance):
    targets = [
        node
        for node in nodes
        if (node.role in FIELDS + CLICKED or "clickable" in node.states)
        and not ("disabled" in node.states or node.hint.startswith("to http"))
        and not node.name.lower().startswith(SHUNNED)
    ]
    if not targets:
        return "nothing", tools.wait(seconds=0)
    # What came last is often a menu or a dialog, which covers the rest.
    targets.sort(key=lambda node: node.id)
    fields = [node for node in targets if node.role in FIELDS]
    node = chance.choice(chance.choice([targets, targets[-8:], fields or targets]))
    what = f'{node.role} "{node.name[:40]}"'
    if node.role not in FIELDS:
        return f"click {what}", tools.click(node.id)
    text, submit = chance.choice(["a", "be", "sa", "12"]), chance.random() < 0.4
    return f"fill {what}", tools.fill(text, node.id, submit=submit)


def lines_of(nodes):
    return Counter(
        AGE.sub("some time ago", f"{node.role} {node.name!r} {node.value!r} {node.states}")
        for node in nodes
    )


async def walk(browser, url, login, steps, chance):
    """For each step that was taken: what it was, its seconds, and what changed afterwards."""
    taken = []
    async with BrowserTools(browser, policy=only(url), max_tabs=1, max_chars=100_000) as tools:
        await tools.open(url)
        await asyncio.sleep(LATER_SECONDS)
        if login:
            fields = [node for node in (await tools.snapshot()).data if node.role == "textbox"]
            await tools.fill(login[0], fields[0].id)
            await tools.fill(login[1], fields[1].id, submit=True)
        for _ in range(steps):
            if (shown := await tools.snapshot(full=True)).is_error:
                await tools.open(url, tab=1)
                continue
            what, step = random_step(tools, shown.data, chance)
            began = time.perf_counter()
            if (await step).is_error or what == "nothing":
                await tools.press("Escape")
                continue
            seconds = time.perf_counter() - began
            told = lines_of(tools._tabs.all()[0].view.latest)
            await asyncio.sleep(LATER_SECONDS)
            later = lines_of((await tools.snapshot(full=True)).data or ())
            late = "\n".join([*map("+ {}".format, later - told), *map("- {}".format, told - later)])
            taken.append((f"{url.split('/', 3)[3]}: {what}", seconds, late))
    return taken


async def judge(browser, name, pages, login, given):
    turns = asyncio.Semaphore(AT_ONCE)
    steps = 4 if name in COLLECTIONS else given.steps

    async def take(number, url):
        async with turns:
            return await walk(browser, url, login, steps, random.Random(f"{given.seed} {number}"))

    chosen = random.Random(given.seed).sample(list(enumerate(pages)), min(len(pages), given.steps))
    taken = [
        step for run in await asyncio.gather(*(take(*each) for each in chosen)) for step in run
    ]
    for what, seconds, late in taken:
        if late and given.show:
            print(f"## {name}, {what}, {seconds:.2f} s\n{late[:400]}", file=sys.stderr)
    median = statistics.median(seconds for _, seconds, _ in taken)
    return [name, len(taken), sum(bool(late) for *_, late in taken), f"{median:.2f}"]


async def main(given):
    with contextlib.ExitStack() as running:
        sites = {}
        for name in given.sites:
            folder = Path(running.enter_context(tempfile.TemporaryDirectory()))
            sites[name] = running.enter_context(pages_of(name, folder))
        async with open_browser() as browser:
            rows = await asyncio.gather(
                *(judge(browser, name, *site, given) for name, site in sites.items())
            )
    print_table(["Site", "Steps", "Changed later", "Median seconds"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("sites", nargs="*", default=[*APPS, "gradio", "jupyterlab", *COLLECTIONS])
    parser.add_argument("--steps", type=int, default=20, help="in an app; pages of a collection")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--show", action="store_true", help="print each late change")
    asyncio.run(main(parser.parse_args()))
