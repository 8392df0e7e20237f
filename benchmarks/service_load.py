"""The HTTP fetch service under load: its throughput against the bare pool's, and a soak.

Both sides get the same number of callers and tabs, a new identity for each page, and the same
gate. They take turns, so that a change in the machine's speed falls on both. In the soak,
Chromium is killed at one third and at two thirds of the time.

Targets: at least 0.9 of the pool's pages a second; in the soak only correct pages and documented
errors, and memory in the last quarter within 15% of that in the second.
"""

import argparse
import asyncio
import contextlib
import itertools
import json
import re
import statistics
import sys
import time
from collections import Counter

import psutil

from sketerm_async import NetworkPolicy, open_pool

DOCUMENTED = {"503 queue_timeout", "503 chrome_exited"}
PROSE = (
    "<p>The harbour was quiet, and the <a href=/next>weather</a> stayed mild all week.</p>" * 200
)
NUMBERS = itertools.count()


async def serve_page(reader, writer):
    """Each page's script writes the page's own number, so a mixed-up answer shows."""
    with contextlib.closing(writer), contextlib.suppress(OSError, asyncio.IncompleteReadError):
        number = (await reader.readuntil(b"\r\n\r\n")).split()[1].decode().strip("/")
        body = f"<title>Page</title>{PROSE}<script>document.write('<b>' + '{number}</b>')</script>"
        head = f"Content-Type: text/html\r\nContent-Length: {len(body)}\r\nConnection: close"
        writer.write(f"HTTP/1.1 200 OK\r\n{head}\r\n\r\n{body}".encode())
        await writer.drain()


def judge(number, html):
    return "page" if f"<b>{number}</b>" in html else "WRONG PAGE"


@contextlib.asynccontextmanager
async def bare_pool(site, options):
    async with open_pool(
        concurrency=4,
        chromium=options.engine,
        ephemeral=True,
        viewport=(1200, 800),
        policy=NetworkPolicy.public_web(allow_private_hosts=[site]),
    ) as pool:

        async def fetch():
            number = next(NUMBERS)
            return judge(number, (await pool.fetch(f"http://{site}/{number}", markdown=False)).html)

        yield fetch


@contextlib.asynccontextmanager
async def service(site, options):
    command = ("-m", "sketerm_async", "serve", "http", "--port", "0", "--allow-private", site)
    process = await asyncio.create_subprocess_exec(sys.executable, *command, stderr=-1)
    port = int((await process.stderr.readline()).rpartition(b":")[2])

    # Not an HTTP library: 200 of its connections would cost more than the service does.
    async def fetch():
        number = next(NUMBERS)
        body = json.dumps({"url": f"http://{site}/{number}", "engine": options.engine})
        head = f"Host: localhost\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        with contextlib.closing(writer):
            writer.write(f"POST /fetch HTTP/1.1\r\n{head}\r\n\r\n{body}".encode())
            head = (await reader.readuntil(b"\r\n\r\n")).decode()
            length = int(re.search(r"content-length: (\d+)", head)[1])
            reply = json.loads(await reader.readexactly(length))
        if "error" in reply:
            await asyncio.sleep(1)
            return f"{head.split()[1]} {reply['error']['kind']}"
        return judge(number, reply["html"])

    try:
        yield fetch, psutil.Process(process.pid)
    finally:
        process.terminate()
        print((await process.communicate())[1].decode(), end="", file=sys.stderr)
        assert process.returncode == 0


@contextlib.asynccontextmanager
async def callers(fetch, count):
    """Keep `count` calls going, and count how they end."""
    outcomes = Counter()

    async def call():
        while True:
            outcome = await fetch()
            outcomes[outcome] += 1

    async with asyncio.TaskGroup() as group:
        tasks = [group.create_task(call()) for _ in range(count)]
        yield outcomes
        for task in tasks:
            task.cancel()


async def pages_a_second(fetch, options):
    async with callers(fetch, options.clients) as outcomes:
        await asyncio.sleep(1.5)
        before, started = outcomes["page"], time.perf_counter()
        await asyncio.sleep(options.round_seconds)
        rate = (outcomes["page"] - before) / (time.perf_counter() - started)
    await fetch()
    return rate


async def compare(site, options):
    rates = {"pool": [], "service": []}
    async with bare_pool(site, options) as pool, service(site, options) as (served, _):
        sides = [("pool", pool), ("service", served)]
        await asyncio.gather(pool(), served())
        for _ in range(options.rounds):
            for name, fetch in sides:
                rates[name].append(await pages_a_second(fetch, options))
            sides.reverse()
    for name, each in rates.items():
        print(f"{name}: {statistics.mean(each):.1f} pages/s", [round(rate, 1) for rate in each])
    ratio = statistics.mean(rates["service"]) / statistics.mean(rates["pool"])
    print(f"service / pool: {ratio:.2f} (target 0.90 or more)")
    return ratio >= 0.9


def megabytes(processes):
    total = 0
    for process in processes:
        with contextlib.suppress(psutil.Error):
            total += process.memory_full_info().pss
    return total / 1e6


async def soak(site, options):
    samples, steps = [], 36
    async with service(site, options) as (fetch, server):
        async with callers(fetch, options.clients) as outcomes:
            for step in range(1, steps + 1):
                await asyncio.sleep(options.soak_seconds / steps)
                tree = [server, *server.children(recursive=True)]
                samples.append((megabytes([server]), await asyncio.to_thread(megabytes, tree)))
                if step in (steps // 3, 2 * steps // 3):
                    for engine in server.children():
                        for chromium in engine.children():
                            chromium.kill()
        print(f"soak: {options.clients} clients, {options.soak_seconds:g} s, {dict(outcomes)}")
    is_flat = True
    for name, series in zip(("service", "whole tree"), zip(*samples, strict=True), strict=True):
        early = statistics.median(series[steps // 4 : steps // 2])
        late = statistics.median(series[-steps // 4 :])
        print(f"{name} (PSS): {early:.0f} MB in the second quarter, {late:.0f} MB in the last")
        is_flat &= late <= 1.15 * early
    return is_flat and outcomes["page"] > 0 and outcomes.keys() <= {"page", *DOCUMENTED}


async def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--clients", type=int, default=200)
    parser.add_argument("--engine", choices=["full", "shell"], default="full")
    parser.add_argument("--rounds", type=int, default=4, help="0 skips the comparison")
    parser.add_argument("--round-seconds", type=float, default=10)
    parser.add_argument("--soak-seconds", type=float, default=120, help="0 skips the soak")
    options = parser.parse_args()
    async with await asyncio.start_server(serve_page, "127.0.0.1", 0) as server:
        site = f"127.0.0.1:{server.sockets[0].getsockname()[1]}"
        met = [
            not options.rounds or await compare(site, options),
            not options.soak_seconds or await soak(site, options),
        ]
    print("all targets met" if all(met) else "TARGET MISSED")
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))
