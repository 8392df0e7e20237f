"""A worker process: answers each job on stdin with a reading, or with why it failed."""

import gc
import os
import queue
import sys
import threading

from msgspec import msgpack

from .._platform import console
from .._wire.collection import no_collection
from .._wire.errors import FailedError, SketermError, error_to_wire
from .jobs import LENGTH, DocumentJob, Failure, Job, Reading
from .limits import MAX_OUTPUT, too_much_output


def _receive(source: int, jobs: "queue.SimpleQueue[bytes]") -> None:
    # A thread of its own notices the engine's death even in the middle of a long job. It does not
    # use `sys.stdin`, whose lock would make Python abort if it exited meanwhile.
    with open(source, "rb", closefd=False) as stdin:
        while len(header := stdin.read(LENGTH.size)) == LENGTH.size:
            jobs.put(stdin.read(*LENGTH.unpack(header)))
    os._exit(0)


def _send(answer: Reading | Failure | None) -> None:
    data = msgpack.encode(answer)
    if len(data) > MAX_OUTPUT:
        raise too_much_output()
    sys.stdout.buffer.write(LENGTH.pack(len(data)) + data)
    sys.stdout.buffer.flush()


def _failure(what: str, error: Exception) -> Failure:
    if not isinstance(error, SketermError):
        error = FailedError(f"{what}: {type(error).__name__}: {error}")
    return Failure(**error_to_wire(error))


def main() -> None:
    gc.disable()
    try:
        from .responses import run
    except Exception as error:
        _send(_failure("the reader cannot start", error))
        return
    jobs: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_receive, args=(console.take_input(), jobs), daemon=True).start()
    # A read makes many objects and few cycles, so collecting often only costs time.
    gc.freeze()
    gc.set_threshold(100_000)
    gc.enable()
    _send(None)
    decoder = msgpack.Decoder(Job)
    while True:
        try:
            job = decoder.decode(jobs.get())
            if isinstance(job, DocumentJob):
                from .documents.reading import run as read_document

                _send(read_document(job))
            else:
                with no_collection():
                    _send(run(job))
        except Exception as error:  # One odd page must not cost the next a new worker.
            _send(_failure("the page's text could not be extracted", error))


if __name__ == "__main__":
    main()
