"""MiniWoB++ tasks, done through the agent tools by scripted solvers.

This measures whether the tools show and can do enough, not how well a model uses them. The pages
are those of PyPI's `miniwob` (Farama Foundation, MIT licence). Only the server here adds to them:
a seed, two minutes for an episode, no scoreboard, and a report of the reward.

python benchmarks/miniwob.py [--seeds 1,2,3] [--show] [TASK ...]
"""

import argparse
import asyncio
import subprocess
import sys
import traceback
from pathlib import Path

from miniwob_solvers import SOLVERS, Player

from sketerm_async import NetworkPolicy, open_browser
from sketerm_async.agents import BrowserTools

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.field.installs import UV, built
from tests.field.serving import serve_folder
from tests.loopback import Site

AT_ONCE = 3
# Its opponent moves at random, and the best play does not win every game. All else has one try.
GAMES = {"tic-tac-toe": 5}
REFEREE = """
{
  const { startEpisodeReal, endEpisode } = core;
  core.startEpisodeReal = () => {
    Math.seedrandom(core.QueryString.seed + "+".repeat(WOB_EPISODE_ID));
    core.EPISODE_MAX_TIME = 120000;
    startEpisodeReal();
  };
  core.endEpisode = (reward, ...rest) => {
    navigator.sendBeacon(`/reward/${core.QueryString.episode}?reward=${reward}`);
    endEpisode(reward, ...rest);
  };
  document.write("<style>#reward-display, #click-canvas { display: none }</style>");
}"""


def pages():
    pins = Path(__file__).with_name("miniwob_solvers") / "pages.txt"

    def install(folder):
        command = [UV, "pip", "install", "--quiet", "--no-deps", "--python", sys.executable]
        subprocess.run([*command, "--target", folder, "--requirements", pins], check=True)

    return built("miniwob", [pins], install) / "miniwob/html"


def serve(site):
    serve_folder(site, folder := pages())
    core = (folder / "core/core.js").read_text() + REFEREE
    site.add("/core/core.js", core, content_type="text/javascript")


class Recorded:
    """The tools, by the names and arguments that a model has, with what they answered."""

    def __init__(self, toolset):
        self.answers = []
        for function in toolset.tools:
            setattr(self, function.__name__.removeprefix("browser_"), self._recording(function))

    def _recording(self, function):
        async def call(*args, **options):
            answer = await function(*args, **options)
            self.answers.append(f"> {function.__name__} {args} {options}\n{answer}")
            return answer

        return call


async def episode(browser, site, task, seed, show):
    """The page's own reward, which is 1 at best."""
    policy = NetworkPolicy.public_web(allow_private_hosts=[f"{site.host}:{site.port}"])
    name, reward = f"{task}-{seed}", -1
    async with BrowserTools(
        browser, policy=policy, max_chars=40_000, show_image=lambda picture, caption: picture
    ) as toolset:
        player = Player(tools := Recorded(toolset))
        try:
            await tools.open(site.url(f"/miniwob/{task}.html?seed={seed}&episode={name}"))
            for game in range(1, GAMES.get(task, 1) + 1):
                await player.start()
                await SOLVERS[task](player)
                report = await asyncio.wait_for(site.requested(f"/reward/{name}", game), 10)
                if (reward := float(report.query["reward"])) > 0:
                    break
        except Exception:
            tools.answers.append(traceback.format_exc(-2))
    if show:
        print(f"## {name}", *tools.answers[2:], sep="\n")
    return reward


async def main(tasks, seeds, show):
    turns = asyncio.Semaphore(AT_ONCE)

    async def solve(task):
        async with turns:
            rewards = [await episode(browser, site, task, seed, show) for seed in seeds]
        print(f"{task}:", *(f"{reward:.2f}" for reward in rewards))
        return min(rewards)

    with Site() as site:
        serve(site)
        async with open_browser() as browser:
            worst = await asyncio.gather(*map(solve, tasks))
    failed = [task for task, reward in zip(tasks, worst, strict=True) if reward <= 0]
    # The tasks that score by distance give a part of the reward for being a pixel or two off.
    print(
        f"Of {len(tasks)} tasks, {len(tasks) - len(failed)} were solved on each of {len(seeds)} "
        f"seeds, {worst.count(1)} of them with the full reward"
    )
    print(f"Failed: {', '.join(failed) or 'none'}")
    return not failed


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("tasks", nargs="*", default=sorted(SOLVERS))
    parser.add_argument("--seeds", default="1,2,3")
    parser.add_argument("--show", action="store_true", help="print each call and its answer")
    given = parser.parse_args()
    sys.exit(not asyncio.run(main(given.tasks, given.seeds.split(","), given.show)))
