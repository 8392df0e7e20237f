"""The fetch service's `/markdown` on static articles, for each way to render.

The site, the service and eight callers share this machine. Each answer must be its own page's.
"""

import argparse
import asyncio
import itertools
import json
import re
import sys
import time

from measuring import print_table, spread
from pages import site

CALLERS = 8
NUMBERS = itertools.count()


async def caller(port, base, render, until):
    """How many pages it got. An HTTP library would cost a good part of what the service does."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    count = 0
    while time.perf_counter() < until:
        number = next(NUMBERS)
        body = json.dumps({"url": f"{base}/static/{number}", "render": render, "engine": "shell"})
        head = f"Host: localhost\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
        writer.write(f"POST /markdown HTTP/1.1\r\n{head}\r\n\r\n{body}".encode())
        head = (await reader.readuntil(b"\r\n\r\n")).decode()
        reply = await reader.readexactly(int(re.search(r"content-length: (\d+)", head)[1]))
        assert f"# Story {number}\n" in json.loads(reply)["markdown"], reply[:300]
        count += 1
    writer.close()
    return count


async def rate(port, base, render, seconds):
    began = time.perf_counter()
    callers = (caller(port, base, render, began + seconds) for _ in range(CALLERS))
    return sum(await asyncio.gather(*callers)) / (time.perf_counter() - began)


async def main(base, options):
    command = ("serve", "http", "--port", "0", "--allow-private", base.removeprefix("http://"))
    service = await asyncio.create_subprocess_exec(
        sys.executable, "-m", "sketerm_async", *command, stderr=asyncio.subprocess.PIPE
    )
    try:
        port = int((await service.stderr.readline()).rpartition(b":")[2])
        rates = {render: [] for render in ("always", "auto", "never")}
        for render in rates:
            await rate(port, base, render, 1)
        for render in [*rates] * options.rounds:
            rates[render].append(await rate(port, base, render, options.seconds))
    finally:
        service.terminate()
        await service.wait()
    print_table(["render", "Pages a second"], [[name, spread(r)] for name, r in rates.items()])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=3)
    with site() as base:
        asyncio.run(main(base, parser.parse_args()))
