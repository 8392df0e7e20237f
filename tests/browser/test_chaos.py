import sys
from pathlib import Path

from tests.cli.running import sketerm

CHAOS = (sys.executable, Path(__file__).parents[2] / "benchmarks" / "chaos.py")


async def test_a_short_chaos_run(anyio_backend_name):
    options = ["--calls", 300, "--rounds", 1, "--backend", anyio_backend_name]
    finished = await sketerm(*options, command=CHAOS)
    assert (finished.status, finished.stderr) == (0, ""), finished.stdout + finished.stderr
    assert "Chromium kills" in finished.stdout
    assert "0 hangs" in finished.stdout
