"""What one job may cost a worker.

Memory is measured from outside, by whoever started the worker. A limit of the system's would hold
on Linux alone, and a native library that meets one dies without saying why.
"""

from .._wire.errors import FailedError
from .jobs import DocumentJob, Job

MAX_MEMORY = 1 << 30
# A page is not compressed, so its memory grows with its size, which has limits of its own.
MEMORY_PER_PAGE_BYTE = 64
MAX_OUTPUT = 128 << 20
MAX_DOCUMENT_CHARS = 40_000_000
POLL_SECONDS = 0.05


def memory_limit(job: Job, size: int) -> int:
    """In bytes, for a job of `size` bytes."""
    is_packed = isinstance(job, DocumentJob)
    return MAX_MEMORY if is_packed else max(MAX_MEMORY, MEMORY_PER_PAGE_BYTE * size)


def unwatched(job: Job) -> float:
    """The seconds until it is first measured. Only a file that unpacks grows much sooner."""
    return POLL_SECONDS if isinstance(job, DocumentJob) else 0.5


def memory_of(pid: int) -> int:
    import psutil  # Slow to import, and most jobs end before they are measured.

    try:
        return int(psutil.Process(pid).memory_info().rss)
    except psutil.Error:
        return 0


def out_of_memory(limit: int) -> FailedError:
    return FailedError(f"reading it takes more than the limit of {limit >> 20} MiB of memory")


def too_much_output() -> FailedError:
    return FailedError(f"what it holds is more than the limit of {MAX_OUTPUT >> 20} MiB of output")


def too_much_text() -> FailedError:
    return FailedError(f"the file has more than the limit of {MAX_DOCUMENT_CHARS:,} characters")
