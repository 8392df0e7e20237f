"""`sketerm-async agent`."""

import json
import re
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import anyio
import httpx
import psutil
import pytest
from mcp import Client, StdioServerParameters

from tests.agents.replaying import replay
from tests.agents.test_tools import SHOP, ref
from tests.cli.running import COMMAND, on_asyncio, sketerm
from tests.leaks import eventually

pytestmark = on_asyncio


class Shell:
    def __init__(self, folder, site):
        self.env = {"XDG_RUNTIME_DIR": folder, "SKETERM_SECRET_PW": "hunter2!"}
        self.folder = Path(folder)
        self.allowed = ("--allow-private", f"{site.host}:{site.port}")

    async def __call__(self, *words):
        return await sketerm("agent", *words, env=self.env)

    async def ok(self, *words):
        done = await self(*words)
        assert (done.status, done.stderr) == (0, ""), done
        return done.stdout

    def files(self):
        return [path for path in self.folder.rglob("*") if not path.is_dir()]

    def processes(self):
        (control,) = self.folder.rglob("*.json")
        session = psutil.Process(json.loads(control.read_text())["pid"])
        return [session, *session.children(recursive=True)]


def are_gone(processes):
    def is_gone(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return all(map(is_gone, processes))


@pytest.fixture
async def agent(site):
    # Not `tmp_path`, which is too long for a socket.
    with tempfile.TemporaryDirectory() as folder:
        shell = Shell(folder, site)
        yield shell
        for control in shell.folder.rglob("*.json"):
            await shell("stop", "--session", control.stem)


async def test_a_session_does_a_task_and_leaves_nothing(agent, site):
    tree = await agent.ok("open", site.add("/", SHOP), *agent.allowed)
    assert "Added tea" in await agent.ok("fill", "tea", "--name", "Item", "--submit")
    assert "listitem" in await agent.ok("click", ref(tree, 'button "Delete"'), *agent.allowed)
    assert "Large" in await agent.ok("fill-form", f"{ref(tree, 'combobox')}=Large")
    assert "Emptied" in await agent.ok("steps", "select Small --name Size", "dialog", "click Empty")
    (found,) = json.loads(await agent.ok("find", "eggs", "--json"))["data"]
    assert (found["role"], found["name"]) == ("text", "eggs")
    assert await agent.ok("sessions") == f"default {site.url()}\n"
    async with httpx.AsyncClient(trust_env=False, follow_redirects=True) as person:
        assert (await person.get((await agent.ok("view")).strip())).status_code == 200
    assert await replay(await agent.ok("script")) == ""

    processes = agent.processes()
    assert await agent.ok("stop") == "Stopped session default.\n"
    assert agent.files() == []
    await eventually(lambda: are_gone(processes))


async def test_a_mistake_has_a_status(agent, site):
    url = site.add("/", SHOP)
    refused = await agent("open", url)
    assert (refused.status, "forbids" in refused.stdout) == (1, True)
    await agent.ok("open", url, *agent.allowed)
    for words, status, told in [
        (["click", "Absent"], 1, "Look with `find` or `snapshot`"),
        (["wait", "Absent", "--seconds", "0.1"], 1, "did not appear"),
        (["click", "--ref", "x"], 2, "not a valid integer"),
        (["fill", "two", "words"], 2, "in quotes"),
        (["evaluate", "1"], 2, "--allow-scripts"),
        (["snapshot", "--allow-host", "a.test"], 2, "started with another --allow-host"),
        (["script", "--session", "other"], 1, "no session other"),
        (["open", url, "--session", "../x"], 2, "letters, digits"),
        (["open", url, "--session", "b", "--secret", "no@a.test"], 1, "SKETERM_SECRET_NO"),
    ]:
        done = await agent(*words)
        assert (done.status, told in done.stdout + done.stderr) == (status, True), done
    assert json.loads((await agent("click", "9999", "--json")).stdout)["ok"] is False


async def test_secrets_and_control_characters_stay_out(agent, site):
    page = "<input aria-label=Key oninput='document.title = value + `\\x1b[2J`'>"
    await agent.ok("open", site.add("/", page), *agent.allowed, "--secret", f"pw@{site.host}")
    shown = [await agent.ok("fill-secret", "pw", "--name", "Key")]
    shown += [await agent.ok(word, "--json") for word in ("snapshot", "tabs", "script")]
    assert all("[secret pw]" in each for each in shown[:3])
    assert not re.search("hunter2|\x1b", f"{shown}{[p.cmdline() for p in agent.processes()[:2]]}")


async def test_an_idle_session_ends_and_a_killed_one_is_replaced(agent, site):
    url = site.add("/", "<h1>Here</h1>")
    await agent.ok("open", url, *agent.allowed)
    processes = agent.processes()
    processes[0].send_signal(signal.SIGKILL)
    await eventually(lambda: are_gone(processes))
    assert "Here" in await agent.ok("open", url, *agent.allowed, "--idle", "3")
    await eventually(lambda: not agent.files())


async def test_two_first_calls_start_one_session(agent, site):
    async with anyio.create_task_group() as tasks:
        for _ in range(2):
            tasks.start_soon(agent.ok, "open", site.add("/", "<h1>Here</h1>"), *agent.allowed)
    assert "Open tabs: 2" in await agent.ok("tabs")


async def test_the_guide_names_only_what_exists(agent):
    guide, commands = await agent.ok("skill"), await agent.ok("--help")
    table = "".join(line for line in guide.splitlines() if line.startswith("|"))
    assert all(f"\n  {word} " in commands for word in re.findall(r"`([a-z-]+)[ `]", table))


async def test_a_call_to_a_session_loads_no_event_loop_and_no_click(agent, site):
    await agent.ok("open", site.add("/", "<h1>Here</h1>"), *agent.allowed)
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], "agent", "snapshot"]
    done = await anyio.run_process(command, env=agent.env, stderr=subprocess.PIPE)
    assert not re.search(rb"\| +(click|anyio|asyncio)$", done.stderr, re.MULTILINE)


async def test_mcp_serves_the_browser_tools_alone(agent, site, other_site, tmp_path):
    flags = [*agent.allowed, f"--secret=pw@{site.host}", f"--files-dir={tmp_path}"]
    words = [*COMMAND[1:], "agent", "mcp", *flags, "--viewport=640x480"]
    server = StdioServerParameters(command=sys.executable, args=words, env=agent.env)
    async with Client(server) as client:
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        opened = await client.call_tool("browser_open", {"url": site.add("/", SHOP)})
        filled = await client.call_tool("browser_fill_secret", {"secret": "pw", "name": "Item"})
        failed = [
            await client.call_tool("browser_click", {"name": "Absent"}),
            await client.call_tool("browser_click", {"reference": 3}),
            await client.call_tool("browser_open", {"url": other_site.url()}),
        ]
    assert (opened.is_error, filled.is_error) == (False, False)
    assert [each.is_error for each in failed] == [True] * 3
    assert all(name.startswith("browser_") for name in tools)
    assert tools["browser_snapshot"].annotations.read_only_hint
    assert tools["browser_click"].annotations.destructive_hint
    listed = [tool.model_dump(by_alias=True, exclude_none=True) for tool in tools.values()]
    assert len(json.dumps(listed)) < 12_000


async def test_allow_host_holds_for_read(site, other_site):
    url = site.add("/", f"<p>Here</p><script src={other_site.url('/spy.js')}></script>")
    done = await sketerm("read", url, "--allow-host", f"{site.host}:{site.port}")
    assert (done.stdout, other_site.requests) == ("Here\n", [])
    assert (await sketerm("read", url, "--allow-host", "a.test")).status == 1
