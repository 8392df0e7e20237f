"""A crawl on three Dask workers, each in a network namespace. It prints what happened, as JSON.

Run it in a network namespace of its own, in which it builds a switch for them.
"""

import contextlib
import json
import os
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import anyio
import distributed

from sketerm_async import crawl

SCHEDULER, SITE, PAGES, DELAY = "10.77.0.1", "10.77.0.2", 45, 0.1
requests = []
on_request = {}


def ip(command, inside=None):
    enter = ["nsenter", f"--net=/proc/{inside.pid}/ns/net"] if inside else []
    subprocess.run([*enter, "ip", *command.split()], check=True)


class Site(BaseHTTPRequestHandler):
    """Each page is asked for on two hosts: `slow` has a Crawl-delay, and `quick` two places."""

    def do_GET(self):
        began, body = time.monotonic(), f"<title>{self.path}</title><p>Page {self.path}"
        if self.path == "/robots.txt":
            body = f"User-agent: *\nCrawl-delay: {self.server.delay}"
        elif self.path == "/":
            body += "".join(f"<a href=/{n}>{n}</a>" for n in range(1, PAGES))
        if len(requests) > 12 and (act := on_request.pop(self.client_address[0], None)):
            act()
        time.sleep(0.03)
        requests.append(
            (self.server.name, self.path, self.client_address[0], began, time.monotonic())
        )
        with contextlib.suppress(OSError):
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(body.encode())

    def log_message(self, *arguments):
        pass


def serve(stack, name, delay):
    server = stack.enter_context(ThreadingHTTPServer((SITE, 0), Site))
    server.name, server.delay = name, delay
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://{SITE}:{server.server_port}/"


def start_worker(stack, number, scheduler, folder):
    """It waits on its standard input until it has been plugged in."""
    address = f"10.77.0.{10 + number}"
    command = [Path(sys.executable).with_name("dask"), "worker", scheduler, "--host", address]
    command += ["--no-nanny", "--no-dashboard", "--nthreads", "1", "--local-directory", folder]
    shell = ["unshare", "--net", "sh", "-c", 'echo; read go; exec "$@" >&2', "sh", *command]
    worker = subprocess.Popen(shell, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    stack.enter_context(worker)
    stack.callback(worker.kill)
    worker.stdout.readline()
    ip(f"link add port{number} type veth peer name eth0 netns {worker.pid}")
    ip(f"link set port{number} master switch up")
    for step in (f"address add {address}/24 dev eth0", "link set eth0 up", "link set lo up"):
        ip(step, worker)
    worker.stdin.close()
    return address, worker


async def run(client, urls):
    async with crawl(urls, cluster=client, render="never", host_concurrency=2) as results:
        return [(result.url, result.error) async for result in results]


def main(folder):
    # A bridge otherwise takes the address of a port, and would change it as that worker dies.
    bridge = "link add switch address 02:00:00:00:00:01 type bridge"
    for step in ("link set lo up", bridge, "link set switch up"):
        ip(step)
    for address in (SCHEDULER, SITE):
        ip(f"address add {address}/24 dev switch")
    options = {"host": SCHEDULER, "scheduler_port": 0, "n_workers": 0, "dashboard_address": None}
    options["scheduler_kwargs"] = {"dashboard_address": f"{SCHEDULER}:0"}
    with contextlib.ExitStack() as stack:
        cluster = stack.enter_context(distributed.LocalCluster(**options))
        client = stack.enter_context(distributed.Client(cluster))
        workers = [start_worker(stack, n, cluster.scheduler_address, folder) for n in range(3)]
        client.wait_for_workers(3)
        # Each happens while that worker has a request. The one cut off still reaches the site.
        (first, cut), (second, killed) = sorted(workers, key=lambda each: order(client, each[0]))[
            :2
        ]
        on_request[first] = lambda: ip(f"route add blackhole {SCHEDULER}/32", cut)
        on_request[second] = killed.kill
        results = anyio.run(run, client, [serve(stack, "slow", DELAY), serve(stack, "quick", 0)])
        print(json.dumps({"results": results, "requests": requests, "left": list(on_request)}))
        sys.stdout.flush()
        for _, worker in workers:
            worker.kill()
        # The scheduler would wait for the worker that it cannot reach.
        os._exit(0)


def order(client, address):
    """A crawl with little to do uses only the first workers that it is told of."""
    return next(at for at, name in enumerate(client.nthreads()) if f"//{address}:" in name)


if __name__ == "__main__":
    main(sys.argv[1])
