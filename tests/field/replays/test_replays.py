"""What `sketerm-async agent script` printed after each task, run on a fresh copy of its app.

The programs in `runs/` are as they were printed, but for `ruff format`.
"""

import contextlib
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.field.replays.apps import APPS, CARGO
from tests.field.replays.tasks import TASKS

RUNS = Path(__file__).parent / "runs"


@pytest.fixture(scope="module")
def started(tmp_path_factory):
    """Gives an app by name. One runs at a time, and its tasks share it."""
    with contextlib.ExitStack() as running:
        apps = {}

        def started(name):
            if name not in apps:
                running.close()
                apps.clear()
                apps[name] = running.enter_context(APPS[name](tmp_path_factory.mktemp(name)))
            return apps[name]

        yield started


@pytest.mark.parametrize("task", TASKS)
def test_a_recorded_run_does_its_task_again(started, task, tmp_path):
    app, check = started(task.partition("_")[0]), TASKS[task]
    (tmp_path / "files").mkdir()
    (tmp_path / "files/cargo.csv").write_text(CARGO)
    with pytest.raises((AssertionError, LookupError, ValueError, FileNotFoundError)):
        check(app)

    done = subprocess.run(
        [sys.executable, RUNS / f"{task}.py", app.address],
        cwd=tmp_path,
        env=os.environ | {"SKETERM_SECRET_PASSWORD": app.password},
        capture_output=True,
        text=True,
    )

    assert done.returncode == 0, done.stderr
    check(app)
