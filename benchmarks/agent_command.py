"""The time of one command from a shell, against agent-browser and Playwright's CLI.

Each drives the same Chromium, on a quiet page with a list of 40 rows. A time is from the start of
the process to its end, and the sides take turns. A click counts until its effect has been printed:
agent-browser needs a snapshot for that, and Playwright's CLI writes one to a file.
agent-browser is timed through Node, as a project's install starts it, and as its native program.

python benchmarks/agent_command.py [--rounds N]
"""

import argparse
import contextlib
import json
import os
import platform
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from sketerm_async._engine.chromium.discovery import find_chromium

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.field.installs import built
from tests.loopback import Site

PEERS = ["agent-browser@0.41.2", "@playwright/cli@0.1.22"]
ROWS = "".join(f"<li><a href=/{n}>Boat {n}</a> leaves at {n}" for n in range(40))
PAGE = f"""<title>Boats</title>
<button onclick="said.textContent = 'Booked ' + ++window.n">Book</button>
<p id=said>-</p><ul>{ROWS}</ul><script>n = 0</script>"""


def install(folder):
    (folder / "package.json").write_text("{}")
    command = ["npm", "install", "--ignore-scripts", "--no-audit", "--no-fund", *PEERS]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)


def main(rounds):
    modules = built("agent-command-peers", [__file__], install) / "node_modules"
    machine = {"x86_64": "x64", "aarch64": "arm64"}.get(platform.machine(), platform.machine())
    native = modules / f"agent-browser/bin/agent-browser-{sys.platform}-{machine}"
    native.chmod(0o755)
    chromium = str(find_chromium("shell", None))
    with Site() as site, tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as end:
        url = site.add("/", PAGE)
        env = {"PATH": os.environ["PATH"], "HOME": folder, "XDG_RUNTIME_DIR": folder}
        env |= {"NO_UPDATE_NOTIFIER": "1", "DO_NOT_TRACK": "1"}
        env |= {"AGENT_BROWSER_EXECUTABLE_PATH": chromium, "AGENT_BROWSER_ARGS": "--no-sandbox"}
        launch = {"executablePath": chromium, "chromiumSandbox": False}
        config = Path(folder, "playwright.json")
        config.write_text(
            json.dumps({"browser": {"browserName": "chromium", "launchOptions": launch}})
        )

        def program(*start):
            return lambda *words: subprocess.check_output(
                [*start, *words], cwd=folder, env=env, text=True
            )

        ours = program(Path(sys.executable).with_name("sketerm-async"), "agent")
        vercel, playwright = program(native), program(modules / ".bin/playwright-cli")
        through_node = program(modules / ".bin/agent-browser")
        for side, word in ((ours, "stop"), (vercel, "close"), (playwright, "close")):
            end.callback(side, word)
        tree = ours("open", url, "--allow-private", f"{site.host}:{site.port}")
        our_ref = re.search(r"\[(\d+)\] button", tree)[1]
        vercel("open", url)
        vercel_ref = "@" + re.search(r"button.*ref=(\w+)", vercel("snapshot"))[1]
        playwright("open", url, f"--config={config}")
        playwright_ref = re.search(r"button.*ref=(\w+)", playwright("snapshot"))[1]

        def seen(side):
            return side("click", vercel_ref) + side("snapshot")

        jobs = {
            ("snapshot", "here"): lambda: ours("snapshot"),
            ("snapshot", "agent-browser"): lambda: through_node("snapshot"),
            ("snapshot", "its native program"): lambda: vercel("snapshot"),
            ("snapshot", "Playwright's CLI"): lambda: playwright("snapshot"),
            ("click", "here"): lambda: ours("click", our_ref),
            ("click", "agent-browser, not looking"): lambda: through_node("click", vercel_ref),
            ("click", "agent-browser"): lambda: seen(through_node),
            ("click", "its native program"): lambda: seen(vercel),
            ("click", "Playwright's CLI"): lambda: playwright("click", playwright_ref),
        }
        seconds = {key: [] for key in jobs}
        for _ in range(rounds):
            for key, job in jobs.items():
                began = time.perf_counter()
                job()
                seconds[key].append(time.perf_counter() - began)
        assert f"Booked {rounds}" in ours("snapshot")
        assert f"Booked {3 * rounds}" in vercel("snapshot")
        assert f"Booked {rounds}" in playwright("snapshot")
    for (job, side), times in seconds.items():
        median, here = statistics.median(times), statistics.median(seconds[job, "here"])
        print(
            f"{job}, {side}: {1000 * median:.0f} ms"
            + f" (ratio {here / median:.2f})" * (side != "here")
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--rounds", type=int, default=15)
    main(parser.parse_args().rounds)
