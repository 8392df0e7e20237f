"""What a policy costs in page-load throughput, as a share of the same loads with none.

    python benchmarks/policy_cost.py [--rounds 5] [--pages 200] [--assets 0 10]

Each side has a browser of its own, since interception holds for a whole Chromium. The sides take
turns within each round, and each ratio compares two runs of the same round. The pages are served
over plain HTTP and over HTTPS, both as HTTP/1.1.
"""

import argparse
import asyncio
import contextlib
import itertools
import statistics
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path

from measuring import ms_per_page, print_table, spread
from pages import site

from sketerm_async import NetworkPolicy, open_pool
from sketerm_async._engine.chromium.discovery import find_chromium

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


def certificate_and_browser(folder):
    """A certificate of our own, and a Chromium that takes it."""
    pem, real = folder / "site.pem", find_chromium("any", None)
    request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=127.0.0.1"]
    subprocess.run([*request, "-keyout", pem, "-out", pem], check=True, capture_output=True)
    (wrapper := folder / real.name).write_text(
        f'#!/bin/sh\nexec {real} --ignore-certificate-errors "$@"\n'
    )
    wrapper.chmod(0o755)
    return pem, wrapper


async def main(bases, executable, options):
    rows = []
    async with contextlib.AsyncExitStack() as stack:
        pools = {
            name: await stack.enter_async_context(
                open_pool(concurrency=CONCURRENCY, policy=policy, executable=executable)
            )
            for name, policy in SIDES.items()
        }
        for base, assets in itertools.product(bases, options.assets):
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
                scheme = base.partition(":")[0]
                rows.append(
                    (scheme, 1 + assets, name, spread(values), verdict if SIDES[name] else "")
                )
    print_table(
        ["Scheme", "Requests a page", "Side", "ms a page", f"Cost (target {TARGET:.0%})"], rows
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--pages", type=int, default=200)
    parser.add_argument("--assets", type=int, nargs="+", default=[0, 10])
    with tempfile.TemporaryDirectory() as folder:
        certificate, executable = certificate_and_browser(Path(folder))
        with site() as plain, site(certificate) as secure:
            asyncio.run(main([plain, secure], executable, parser.parse_args()))
