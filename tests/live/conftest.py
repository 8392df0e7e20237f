import tempfile
from pathlib import Path

import pytest


@pytest.fixture
def control():
    """Where a control file may go. pytest's own directories are too long for a socket."""
    with tempfile.TemporaryDirectory() as directory:
        yield Path(directory, "control.json")
