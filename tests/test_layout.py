"""A folder stays small enough to take in at a glance."""

from collections import Counter
from pathlib import Path

import sketerm_async


def test_no_folder_has_over_twenty_files():
    files = Path(sketerm_async.__file__).parent.rglob("*.*")
    kept = [f for f in files if f.is_file() and f.suffix != ".pyc" and f.stem != "__init__"]
    sizes = Counter(file.parent for file in kept)
    assert {folder.name: size for folder, size in sizes.items() if size > 20} == {}
