"""What `browse-session status` costs beyond starting Python. The target is 150 ms at most.

python benchmarks/live_status.py [ROUNDS]
"""

import asyncio
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from measuring import median_ms, print_table, spread

from sketerm_async import attach

COMMAND = Path(sys.executable).with_name("sketerm-async")


def milliseconds(*command):
    began = time.perf_counter()
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    return 1000 * (time.perf_counter() - began)


async def main(control, rounds):
    async with attach(control, wait=60) as session:
        python, status = [], []
        for _ in range(1 + rounds):
            python.append(milliseconds(sys.executable, "-c", "pass"))
            status.append(
                milliseconds(COMMAND, "browse-session", "status", "--control-file", control)
            )
        attached = await median_ms(session.status, 10 * rounds)
    extra = [ours - bare for ours, bare in zip(status, python, strict=True)]
    print_table(
        ["Measure", "Milliseconds: median (range)"],
        [
            ["`python -c pass`", spread(python[1:])],
            ["`browse-session status`", spread(status[1:])],
            ["The difference", spread(extra[1:])],
            ["`await session.status()`", f"{attached:.1f}"],
        ],
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        control = Path(folder, "control.json")
        browse = [
            COMMAND,
            "browse",
            "data:,Hello",
            "--login",
            "--viewer",
            "--control-file",
            control,
        ]
        with subprocess.Popen(browse, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
            try:
                asyncio.run(main(control, int(sys.argv[1]) if len(sys.argv) > 1 else 30))
            finally:
                process.terminate()
