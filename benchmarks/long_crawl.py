"""A crawl of script-rendered pages, with Chromium killed every 500.

With `--static` the pages need no browser, the engine is what is killed, and a refresh follows.

Targets: each page comes exactly once, and the process tree's memory at the end is within 20% of
that at page 500. Memory is the sum of proportional set sizes, as a median over the last 100 pages
before that point.
"""

import argparse
import asyncio
import contextlib
import functools
import statistics
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import psutil
from pages import site

from sketerm_async import crawl

KILL_EVERY = 500


def ours(others):
    return [each for each in psutil.Process().children(recursive=True) if each not in others]


def megabytes(others):
    total = 0
    for process in [psutil.Process(), *ours(others)]:
        with contextlib.suppress(psutil.NoSuchProcess):
            total += process.memory_full_info().pss
    return total / 2**20


def kill_chromium(others):
    for process in ours(others):
        with contextlib.suppress(psutil.NoSuchProcess):
            if "chrom" in process.name() and "chrom" not in process.parent().name():
                process.kill()


def kill_engine(others):
    for process in set(psutil.Process().children()) - set(others):
        process.kill()


async def main(base, size, folder, *, is_static, is_refresh=False):
    kind, kill = ("plain", kill_engine) if is_static else ("site", kill_chromium)
    options = {"render": "auto" if is_static else "always", "refresh": is_refresh}
    others, seen, memory = psutil.Process().children(), Counter(), {KILL_EVERY: [], size: []}
    files = {"state_path": folder / "crawl.db", "output": folder / f"pages-{is_refresh}.jsonl"}
    began = time.perf_counter()
    async with crawl(f"{base}/{kind}/0/{size}", host_concurrency=8, **files, **options) as results:
        async for result in results:
            if result.outcome != "not_modified":
                result.raise_for_status()
                assert f"rendered {result.url.removeprefix(base)}." in result.html
            seen[result.url] += 1
            count = seen.total()
            for point, samples in memory.items():
                if point - 100 <= count < point - 10 and count % 20 == 0:
                    samples.append(megabytes(others))
            if count % KILL_EVERY == 0 and count < size:
                kill(others)
    seconds = time.perf_counter() - began
    once = seen == Counter(f"{base}/{kind}/{number}/{size}" for number in range(size))
    lines = files["output"].read_bytes().count(b"\n")
    early, late = (statistics.median(memory[point]) for point in (KILL_EVERY, size))
    print(f"{size:,} pages in {seconds:.0f} s: {1000 * seconds / size:.1f} ms a page")
    print(f"kills: {(size - 1) // KILL_EVERY}; each page once: {once}; lines written: {lines:,}")
    print(f"outcomes: {results.statistics().outcomes}; changes: {results.statistics().changes}")
    print(f"memory: {early:.0f} MB at page {KILL_EVERY}, {late:.0f} MB at the end")
    print(f"growth: {late / early:.2f} times (target: at most 1.2)")
    return once and lines == size and late <= 1.2 * early


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=5000)
    parser.add_argument("--static", action="store_true")
    given = parser.parse_args()
    with site() as url, tempfile.TemporaryDirectory() as scratch:
        run = functools.partial(main, url, given.pages, Path(scratch), is_static=given.static)
        is_good = asyncio.run(run()) and (not given.static or asyncio.run(run(is_refresh=True)))
    sys.exit(not is_good)
