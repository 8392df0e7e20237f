"""The examples of docs/testing.md, run as the test file that they say they are."""

import re
import subprocess
import sys
from pathlib import Path

MANUAL = Path(__file__).parents[2] / "docs" / "testing.md"


def test_the_examples_pass_in_a_project_with_no_configuration(tmp_path):
    examples = re.findall(r"```python\n(.*?)```", MANUAL.read_text(), re.DOTALL)
    (tmp_path / "test_examples.py").write_text("\n\n".join(examples))
    command = [sys.executable, "-m", "pytest", "-q", "--tb=short"]
    finished = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stdout + finished.stderr
