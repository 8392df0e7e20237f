"""What a policy costs in page-load throughput, as a share of the same loads with none.

    python benchmarks/policy_cost.py [--rounds 5] [--pages 200] [--assets 0 10]

Each side has a browser of its own, since interception holds for a whole Chromium. The sides take
turns within each round, and each ratio compares two runs of the same round.
"""

import argparse
import asyncio
import contextlib
import statistics
from collections import defaultdict

from measuring import ms_per_page, print_table, spread
from pages import site

from sketerm_async import NetworkPolicy, open_pool

TARGET = 0.15
CONCURRENCY = 4
SIDES = {
    "no policy": None,
    "host list": NetworkPolicy(allow_hosts=["127.0.0.1"], allow_private_addresses=True),
    "public_web()": NetworkPolicy.public_web(allow_private_hosts=["127.0.0.1"]),
}


async def run(pool, base, assets, count, first):
    async def visit(number):
        path = f"/assets/{number}/{assets}" if assets else f"/news/{number}"
        (await pool.fetch(base + path, markdown=False)).raise_for_status()

    return await ms_per_page([visit] * CONCURRENCY, count, first)


async def main(base, options):
    rows = []
    async with contextlib.AsyncExitStack() as stack:
        pools = {
            name: await stack.enter_async_context(open_pool(concurrency=CONCURRENCY, policy=policy))
            for name, policy in SIDES.items()
        }
        for assets in options.assets:
            times = defaultdict(list)
            for pool in pools.values():
                await run(pool, base, assets, 3 * CONCURRENCY, 0)
            for turn in range(1, options.rounds + 1):
                for name in list(pools)[:: -1 if turn % 2 else 1]:
                    first = turn * (options.pages + 3 * CONCURRENCY)
                    times[name].append(await run(pools[name], base, assets, options.pages, first))
            for name, values in times.items():
                pairs = zip(times["no policy"], values, strict=True)
                cost = statistics.median(1 - free / held for free, held in pairs)
                verdict = f"{cost:.0%} ({'met' if cost <= TARGET else 'missed'})"
                rows.append((1 + assets, name, spread(values), verdict if SIDES[name] else ""))
    print_table(["Requests a page", "Side", "ms a page", f"Cost (target {TARGET:.0%})"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--pages", type=int, default=200)
    parser.add_argument("--assets", type=int, nargs="+", default=[0, 10])
    with site() as base:
        asyncio.run(main(base, parser.parse_args()))
