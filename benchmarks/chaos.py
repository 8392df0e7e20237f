"""Cancel calls at random on real Chromium, kill processes meanwhile, and count what is left.

The seed fixes the choice of calls, delays and victims. Which await each one hits is up to timing.
The exit status is 1 if anything hung, leaked, gave a wrong answer or raised a foreign error.
"""

import argparse
import asyncio
import contextlib
import random
import sys
import tempfile
from collections import Counter
from pathlib import Path

import anyio
import psutil
from pages import site

from sketerm_async import SketermError, open_browser, open_pool

WORKERS = 6
HANG_SECONDS = 20
FAULTS = ("hangs", "wrong answers", "foreign errors", "errors with no kill")
LEAKS = ("tabs", "tasks", "descriptors", "processes", "directories")


class Worker:
    def __init__(self, run, browser, rng):
        self.run, self.browser, self.rng = run, browser, rng
        self.page = None

    async def visit(self, n):
        async with self.browser.open_page(self.run.url(n), ephemeral=n % 4 == 0) as page:
            return await page.evaluate("document.title") == f"form {n}"

    async def context(self, n):
        async with self.browser.open_context() as context:
            return (await context.new_page(self.run.url(n))).navigation.ok

    async def goto(self, n):
        return (await self.page.goto(self.run.url(n))).url == self.run.url(n)

    async def evaluate(self, n):
        return await self.page.evaluate("n => new Promise(go => setTimeout(go, n % 9, n))", n) == n

    async def large(self, n):
        return await self.page.evaluate("text => text", text := f"{n} " * 30_000) == text

    async def snapshot(self, n):
        return (await self.page.snapshot()).text is not None

    async def read(self, n):
        return (await self.page.read()).markdown is not None

    async def screenshot(self, n):
        return (await self.page.screenshot()).data.startswith(b"\x89PNG")

    async def click(self, n):
        return await self.page.get_by_role("button", name="Add one").click() is not None

    async def fill(self, n):
        await self.page.get_by_label("Name").fill(str(n))
        return await self.page.evaluate("document.querySelector('input').value") == str(n)

    async def intercept(self, n):
        async def answer(request):
            await anyio.sleep(n % 5 / 1000)
            await request.fulfill(body=str(n))

        async with self.page.intercept("**/api", answer):
            return await self.page.evaluate("fetch('/api').then((r) => r.text())") == str(n)

    async def trace(self, n):
        with tempfile.TemporaryDirectory() as folder:
            async with self.page.trace(Path(folder, "trace.html")):
                return await self.page.evaluate("n => n", n) == n

    async def extract(self, n):
        return await self.page.extract({"fields": {"name": "h1"}}) in ([{"name": "Counter"}], [])

    async def fetch(self, n):
        """With no browser, or with one for a sample."""
        url = f"{self.run.base}/static/{n}"
        result = await self.run.pool.fetch(url, render=("never", "auto")[n % 2])
        result.raise_for_status()
        return f"# Story {n}\n" in result.markdown

    async def wait(self, n):
        await self.page.wait_for(selector="#never", timeout=600)

    async def step(self):
        run, rng = self.run, self.rng
        if self.page is None:
            self.page = await self.browser.new_page(run.url(0))
        call, _, seconds = rng.choices(CALLS, [weight for _, weight, _ in CALLS])[0]
        work = call(self, rng.randrange(1, 10**6))
        delay = seconds * rng.random() ** 3
        run.counts["calls"] += 1
        right = None
        if run.backend == "asyncio" and rng.random() < 0.5:
            try:
                right = await asyncio.wait_for(work, delay)
            except TimeoutError as error:
                if isinstance(error, SketermError):
                    raise
        else:
            with anyio.move_on_after(delay):
                right = await work
        run.counts["cancelled"] += right is None
        if right is False:
            run.blame("wrong answers", call.__name__)

    async def work(self, until):
        run = self.run
        while run.counts["cancelled"] < until and self.browser.is_alive:
            with anyio.move_on_after(HANG_SECONDS) as limit:
                try:
                    await self.step()
                except SketermError as error:
                    run.counts["typed errors"] += 1
                    if "internal error" in error.message:
                        run.blame("foreign errors", error)
                    elif not run.killed:
                        run.blame("errors with no kill", error)
                    page, self.page = self.page, None
                    if page:
                        await page.aclose()
                except Exception as error:
                    run.blame("foreign errors", error)
            if limit.cancelled_caught:
                run.blame("hangs", self.browser.statistics())


# Each call, its weight, and the longest it is given before it is cancelled.
CALLS = [
    (Worker.visit, 2, 1.0),
    (Worker.context, 1, 1.0),
    (Worker.goto, 6, 0.3),
    (Worker.evaluate, 20, 0.05),
    (Worker.large, 6, 0.05),
    (Worker.snapshot, 8, 0.05),
    (Worker.read, 4, 0.1),
    (Worker.screenshot, 2, 0.2),
    (Worker.click, 10, 0.1),
    (Worker.fill, 6, 0.1),
    (Worker.intercept, 4, 0.2),
    (Worker.trace, 2, 0.4),
    (Worker.extract, 3, 0.1),
    (Worker.fetch, 6, 0.2),
    (Worker.wait, 10, 0.02),
]


def descendants(pid, mark=""):
    found = []
    with contextlib.suppress(psutil.NoSuchProcess):
        for process in psutil.Process(pid).children(recursive=True):
            with contextlib.suppress(psutil.NoSuchProcess):
                if mark in " ".join(process.cmdline()):
                    found.append(process)
    return found


def alive(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


class Run:
    def __init__(self, base, backend, seed, cdp_url):
        self.base, self.backend, self.cdp_url = base, backend, cdp_url
        self.rng = random.Random(seed)
        self.counts = Counter()
        self.killed = False

    def url(self, number):
        return f"{self.base}/form/{number}"

    def blame(self, fault, detail):
        self.counts[fault] += 1
        print(f"{fault}: {detail!r}", file=sys.stderr)

    def kill(self, victim, browser):
        self.killed = True
        self.counts[f"{victim} kills"] += 1
        if victim == "engine":
            processes = [psutil.Process(browser.pid)]
        elif victim == "Chromium":
            processes = descendants(browser.pid, "--remote-debugging-pipe")[:1]
        else:
            processes = descendants(browser.pid, "--type=renderer")[::2]
        for process in processes:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()

    async def storm(self, browser, cancellations, victim):
        """One burst of calls, with `victim` killed some way into it."""
        start = self.counts["cancelled"]
        workers = [Worker(self, browser, random.Random(self.rng.random())) for _ in range(WORKERS)]
        strike = start + cancellations * self.rng.uniform(0.3, 0.8)
        self.killed = False
        # An attached Chrome has tabs of its own, and keeps those of an engine that was killed.
        theirs = len(await browser.pages()) if self.cdp_url else 0
        async with anyio.create_task_group() as tasks:
            for worker in workers:
                tasks.start_soon(worker.work, start + cancellations)
            while self.counts["cancelled"] < strike:
                await anyio.sleep(0.01)
            self.seen += descendants(browser.pid)
            self.kill(victim, browser)
        for worker in workers:
            if worker.page:
                await worker.page.aclose()
        if browser.is_alive:
            self.counts["tabs"] += await self.tabs_left(browser, theirs)

    async def tabs_left(self, browser, theirs):
        """In the server's books, and as renderers, but for the spare one that Chromium keeps."""
        with anyio.move_on_after(HANG_SECONDS):
            while left := (
                len((await browser.pages())[theirs:])
                + len(descendants(browser.pid, "=renderer")[1:])
            ):
                await anyio.sleep(0.05)
        return left

    async def main(self, calls, rounds):
        await anyio.to_thread.run_sync(int)
        ours = psutil.Process()
        tasks, descriptors = len(anyio.get_running_tasks()), ours.num_fds()
        self.seen, folders = [], []
        while (left := calls - self.counts["cancelled"]) > 0:
            async with (
                open_browser(cdp_url=self.cdp_url) as browser,
                open_pool(render="auto") as self.pool,
            ):
                folders.append(Path(psutil.Process(browser.pid).environ()["SKETERM_RUNTIME_DIR"]))
                # An attached Chrome is not the engine's child, so only the last kill lands.
                for victim in ("renderer", "Chromium", "engine"):
                    await self.storm(browser, max(min(calls // rounds, left) // 3, 20), victim)
                self.counts["tabs"] += self.pool.statistics().leased
        await anyio.wait_all_tasks_blocked()
        self.counts["tasks"] = len(anyio.get_running_tasks()) - tasks
        self.counts["descriptors"] = ours.num_fds() - descriptors
        self.counts["processes"] = sum(map(alive, self.seen))
        self.counts["directories"] = sum(map(Path.exists, folders))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=10_000, help="how many calls to cancel")
    parser.add_argument("--rounds", type=int, default=8, help="browsers, with three kills each")
    parser.add_argument("--backend", choices=["asyncio", "trio"], default="asyncio")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--cdp-url", help="attach to this Chrome, in place of starting one")
    options = parser.parse_args()
    with site() as base:
        run = Run(base, options.backend, options.seed, options.cdp_url)
        anyio.run(run.main, options.calls, options.rounds, backend=options.backend)
    bad = {name: run.counts.pop(name, 0) for name in FAULTS}
    bad |= {f"leaked {name}": run.counts.pop(name, 0) for name in LEAKS}
    for counts in (run.counts, bad):
        print(", ".join(f"{count:,} {name}" for name, count in counts.items()))
    return any(bad.values())


if __name__ == "__main__":
    sys.exit(main())
