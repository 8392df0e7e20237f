"""A worker process: answers each job on stdin with an extraction, or with why it failed."""

import os
import queue
import sys
import threading

from msgspec import msgpack

from .jobs import LENGTH, Extraction, Job


def _receive(jobs: "queue.SimpleQueue[bytes]") -> None:
    # A thread of its own notices the engine's death even in the middle of a long job.
    while len(header := sys.stdin.buffer.read(LENGTH.size)) == LENGTH.size:
        jobs.put(sys.stdin.buffer.read(*LENGTH.unpack(header)))
    os._exit(0)


def main() -> None:
    jobs: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_receive, args=(jobs,), daemon=True).start()
    from .render import extract

    while True:
        answer: Extraction | str
        try:
            answer = extract(msgpack.decode(jobs.get(), type=Job))
        except Exception as error:  # One odd page must not cost the next a new worker.
            answer = f"{type(error).__name__}: {error}"
        data = msgpack.encode(answer)
        sys.stdout.buffer.write(LENGTH.pack(len(data)) + data)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
