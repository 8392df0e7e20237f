"""Timing, memory and alternating runs, for the benchmarks that compare sides."""

import argparse
import asyncio
import json
import statistics
import subprocess
import sys
import time
from collections import defaultdict


async def median_ms(work, count, warm_up=1):
    """The median time of `await work()`."""
    times = []
    for _ in range(warm_up + count):
        began = time.perf_counter()
        await work()
        times.append(time.perf_counter() - began)
    return 1000 * statistics.median(times[warm_up:])


async def ms_per_page(visits, count, first=0):
    """Wall time a page, when each of `visits` takes the next number until none is left."""
    numbers = iter(range(first, first + count))

    async def worker(visit):
        for number in numbers:
            await visit(number)

    began = time.perf_counter()
    await asyncio.gather(*map(worker, visits))
    return 1000 * (time.perf_counter() - began) / count


def megabytes():
    """This process tree's memory: resident outside Chromium, and Chromium's proportional share."""
    import psutil

    outside = inside = 0
    for process in [psutil.Process(), *psutil.Process().children(recursive=True)]:
        try:
            if "chrom" in process.name():
                inside += process.memory_full_info().pss
            else:
                outside += process.memory_info().rss
        except psutil.NoSuchProcess:
            continue
    return outside / 2**20, inside / 2**20


def chromium():
    """The one binary that every side runs, and the flags that our engine gives it."""
    from pathlib import Path

    from sketerm_async._engine.chromium.discovery import find_chromium
    from sketerm_async._engine.chromium.settings import Settings

    return str(find_chromium()), Settings(runtime_dir=Path()).chromium_flags()


def alternate(script, sides, rounds, *arguments):
    """Run `script --side SIDE` in a new process, side after side. Gives {measure: {side: runs}}."""
    results = defaultdict(lambda: defaultdict(list))
    for number in range(rounds):
        for side in sides[:: -1 if number % 2 else 1]:
            command = [sys.executable, script, "--side", side, *arguments]
            output = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
            for measure, value in json.loads(output.splitlines()[-1]).items():
                results[measure][side].append(value)
    return results


def options_unless_a_side(parser, run_side):
    """The command line. Under `alternate`, with a job in JSON, this runs that side and exits."""
    parser.add_argument("--side", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.side:
        name, job = options.side
        print(json.dumps(asyncio.run(run_side(name, *json.loads(job)))))
        sys.exit()
    return options


def spread(values):
    """The median, then the lowest and highest."""
    if not values:
        return ""
    middle = statistics.median(values)
    digits = 2 if middle < 10 else 1 if middle < 100 else 0
    return f"{middle:,.{digits}f} ({min(values):,.{digits}f}-{max(values):,.{digits}f})"


def print_table(header, rows):
    for row in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(map(str, row))} |")
