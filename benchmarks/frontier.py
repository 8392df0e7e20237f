"""Memory and time of the crawl frontier, at 100,000 and at 1,000,000 URLs.

Each URL goes the whole way: parsed, checked against the scope, queued, found again by a second
link, scheduled by host, and marked done, with a commit for each page as in a real crawl. All URLs
are queued before the first is taken, in a scattered order. No browser runs.

Targets: the process stays under 200 MB, and a URL costs at most twice as much at the larger size.
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from sketerm_async._crawler.frontier import Frontier
from sketerm_async._crawler.politeness import Hosts
from sketerm_async._crawler.scope import Rules
from sketerm_async._crawler.state import open_state
from sketerm_async._crawler.urls import normalize

LINKS_PER_PAGE = 50


def address(number: int, hosts: int) -> str:
    scattered = number * 2654435761 % 2**32
    return f"https://shop{number % hosts}.example.test/catalogue/{scattered:x}/item-{number}.html"


def measure(size: int, hosts: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder, open_state(Path(folder, "crawl.db")) as state:
        frontier = Frontier(state, Rules(exclude="*.pdf$"), max_query_variants=10_000)
        frontier.add_site("https://example.test/")
        turns = Hosts(state, frontier, concurrency=4, delay=0, max_wait=900)
        start = time.perf_counter()
        for number in range(size):
            assert frontier.add_link(normalize(address(number, hosts)), 1)
            assert not frontier.add_link(normalize(address(number * 7919 % (number + 1), hosts)), 1)
            if number % LINKS_PER_PAGE == 0:
                state.commit()
        assert frontier.queued == size
        queued = time.perf_counter()
        disk = sum(file.stat().st_size for file in Path(folder).iterdir())
        done = 0
        while host := turns.next_ready(0, 8):
            if entry := frontier.peek(host.name):
                frontier.take(entry)
                turns.started(host, entry.depth)
                assert frontier.claim(entry.url, entry.depth)
                turns.ended(host, entry.depth, 0)
                frontier.finish(entry, "page", entry.url)
                state.commit()
                done += 1
            else:
                host.has_work = False
        assert (done, frontier.queued) == (size, 0)
        end = time.perf_counter()
    return {
        "queue_us": (queued - start) / size * 1e6,
        "serve_us": (end - queued) / size * 1e6,
        "total_us": (end - start) / size * 1e6,
        "peak_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6,
        "disk_bytes": disk / size,
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--urls", type=int, default=1_000_000, help="the larger size")
    parser.add_argument("--hosts", type=int, default=100)
    parser.add_argument("--one", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.one:
        print(json.dumps(measure(arguments.urls, arguments.hosts)))
        return 0
    print(f"{'URLs':>10} {'queue':>9} {'serve':>9} {'total':>9} {'memory':>8} {'disk':>10}")
    rows = []
    for size in (arguments.urls // 10, arguments.urls):
        # A process each, so that one size's peak memory is not the other's.
        command = [
            sys.executable,
            __file__,
            "--one",
            f"--urls={size}",
            f"--hosts={arguments.hosts}",
        ]
        rows.append(row := json.loads(subprocess.check_output(command)))
        print(
            f"{size:>10,} {row['queue_us']:>6.0f} µs {row['serve_us']:>6.0f} µs "
            f"{row['total_us']:>6.0f} µs {row['peak_mb']:>5.0f} MB {row['disk_bytes']:>4.0f} B/URL"
        )
    ratio, peak = rows[1]["total_us"] / rows[0]["total_us"], rows[1]["peak_mb"]
    print(f"cost per URL: {ratio:.2f} times (target: at most 2)")
    print(f"memory: {peak:.0f} MB (target: under 200)")
    return 0 if ratio <= 2 and peak < 200 else 1


if __name__ == "__main__":
    sys.exit(main())
