"""How much a model reads, and how long a step takes, in three real apps, against Playwright MCP.

Both sides take the same steps (tests/field/apps/tasks.py) on the same Chromium. Playwright MCP
answers a small change with a diff. For a large one, or a new page, it names a file that holds the
snapshot. Those files are counted twice: all of them, which is how its model learns what such an
action did, and only those without which the script could not find its next target.

A step is a click, a form, a choice, an upload or a key press, from the call to the answer. The
waits for a text that follow it count too, so that a side gains nothing by answering too early.

python benchmarks/agent_answers.py [--steps] [APP ...]
"""

import argparse
import asyncio
import contextlib
import itertools
import json
import re
import statistics
import sys
import tempfile
import time
from pathlib import Path

from sketerm_async import open_browser
from sketerm_async.agents import BrowserTools

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.field.apps.servers import only, serving
from tests.field.apps.tasks import TASKS, Agent
from tests.field.installs import node_modules

SNAPSHOT_FILE = re.compile(r"\[Snapshot\]\((.*?)\)")
CHANGES = "### Snapshot changes"


class PlaywrightAgent:
    """`Agent`, over Playwright MCP's tools."""

    def __init__(self, server, folder):
        self._server, self._folder, self._ids = server, folder, itertools.count()
        self._page = self._unread = self._url = ""
        self.answers = self.every_file = self.needed_files = 0

    async def open(self, url):
        hello = {"name": "benchmark", "version": "1"}
        await self._request(
            "initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=hello
        )
        await self._call("navigate", url=url)

    async def click(self, line, last=False):
        await self._call("click", target=await self._ref(line, last))

    async def fill(self, texts, last=False):
        fields = [
            {
                "name": "field",
                "type": "textbox",
                "target": await self._ref(line, last),
                "value": text,
            }
            for line, text in texts.items()
        ]
        await self._call("fill_form", fields=fields)

    async def choose(self, line, option):
        # Its browser_select_option takes only a <select>.
        await self.click(line)
        await self.click(f'option "{option}"')

    async def upload(self, line, name):
        await self.click(line)
        await self._call("file_upload", paths=[str(self._folder / "files" / name)])

    async def press(self, key):
        await self._call("press_key", key=key)

    async def see(self, text):
        if text not in self._page:
            if text not in self._unread:
                await self._call("wait_for", text=text)
            await self._read()

    async def _ref(self, line, last=False):
        # It leaves a button's name to the picture inside.
        pattern = rf"{re.escape(line).replace('button', '(?:button|img)')}.*\[ref=(\w+)\]"
        for _ in range(3):
            if found := re.findall(pattern, self._page):
                return found[-1 if last else 0]
            await self._read()
        raise LookupError(f"{line} is not in\n{self._page}")

    async def _read(self):
        if not self._unread:
            self._page = await self._call("snapshot")
        if self._unread:
            self.needed_files += len(self._unread)
            self._page, self._unread = self._unread, ""

    async def _call(self, tool, **arguments):
        result = await self._request("tools/call", name=f"browser_{tool}", arguments=arguments)
        text = "".join(part.get("text", "") for part in result["content"])
        assert not result.get("isError"), text
        self.answers += len(text)
        if (url := re.search("Page URL: (.*)", text)) and url[1] != self._url:
            self._page, self._url = "", url[1]
        if file := SNAPSHOT_FILE.search(text):
            snapshot = (self._folder / file[1]).read_text()
            if CHANGES not in text:
                self._unread = snapshot
                self.every_file += len(snapshot)
            elif self._unread or not self._page:
                self._unread = snapshot
            else:
                # Whoever has read the page and the diff knows what the file holds.
                self._page = snapshot
        return text

    async def _request(self, method, **params):
        call = {"jsonrpc": "2.0", "id": next(self._ids), "method": method, "params": params}
        self._server.stdin.write(json.dumps(call).encode() + b"\n")
        while (reply := json.loads(await self._server.stdout.readline())).get("id") != call["id"]:
            pass
        return reply["result"]


class Timed:
    """An agent, with the seconds of each step after the first page has shown."""

    def __init__(self, agent):
        self._agent = agent
        self.names, self.seconds = [], []

    def __getattr__(self, verb):
        async def step(what, *arguments, **options):
            if verb not in ("open", "see"):
                self.names.append(f"{verb} {what if isinstance(what, str) else ' '.join(what)}")
                self.seconds.append(0.0)
            began = time.perf_counter()
            await getattr(self._agent, verb)(what, *arguments, **options)
            if self.seconds:
                self.seconds[-1] += time.perf_counter() - began

        return step


@contextlib.contextmanager
def fresh(app):
    with tempfile.TemporaryDirectory() as name, serving(app, folder := Path(name)) as url:
        (folder / "files").mkdir()
        (folder / "files/notes.txt").write_text("one two three")
        yield folder, url


async def ours(browser, app):
    with fresh(app) as (folder, url):
        async with BrowserTools(browser, policy=only(url), files_dir=folder / "files") as tools:
            await TASKS[app](steps := Timed(agent := Agent(tools)), url)
    return sum(map(len, agent.answers)), steps


async def theirs(executable, app):
    with fresh(app) as (folder, url):
        server = await asyncio.create_subprocess_exec(
            node_modules("apps") / ".bin/playwright-mcp",
            *("--headless", "--isolated", "--no-sandbox", f"--executable-path={executable}"),
            *(
                "--viewport-size=1280x800",
                "--timeout-action=60000",
                f"--allowed-origins={url[:-1]}",
            ),
            cwd=folder,
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            limit=2**24,
        )
        try:
            await TASKS[app](steps := Timed(agent := PlaywrightAgent(server, folder)), url)
        finally:
            server.stdin.close()
            await server.wait()
    return agent.answers + agent.every_file, agent.answers + agent.needed_files, steps


def report_time(what, here, there):
    print(f"{what}: {here:.2f} s, Playwright MCP {there:.2f} s (ratio {here / there:.2f})")


async def main(apps, each_step):
    rows, times = {}, {}
    async with open_browser() as browser:
        executable = (await browser.capabilities()).raw["web_helper"]
        for app in apps:
            size, steps = await ours(browser, app)
            *sizes, peer_steps = await theirs(executable, app)
            rows[app] = (size, *sizes)
            times[app] = list(zip(steps.seconds, peer_steps.seconds, strict=True))
            if each_step:
                for name, pair in zip(steps.names, times[app], strict=True):
                    report_time(f"{app}, {name}", *pair)
    times["all"] = list(itertools.chain(*times.values()))
    for app, pairs in times.items():
        report_time(f"{app}, mean step", *map(statistics.mean, zip(*pairs, strict=True)))
    rows["all"] = tuple(map(sum, zip(*rows.values(), strict=True)))
    for app, (here, every, needed) in rows.items():
        print(
            f"{app}: {here:,} characters; Playwright MCP {every:,} (ratio {here / every:.2f}), "
            f"or {needed:,} with only the snapshots needed (ratio {here / needed:.2f})"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("apps", nargs="*", default=list(TASKS))
    parser.add_argument("--steps", action="store_true", help="give the time of each step")
    given = parser.parse_args()
    asyncio.run(main(given.apps, given.steps))
