"""These tests run on Windows alone. `make test-windows` runs them under Wine, by `rig/run.py`."""

import sys

collect_ignore_glob = [] if sys.platform == "win32" else ["test_*.py"]
