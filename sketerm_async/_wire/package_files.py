"""The scripts and other text files that ship beside our modules."""

import functools
from pathlib import Path


@functools.cache
def text_beside(module_file: str, name: str) -> str:
    """Call it with `__file__`. Each file is read once."""
    return (Path(module_file).parent / name).read_text("utf-8")
