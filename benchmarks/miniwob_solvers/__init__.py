"""Scripted solvers of MiniWoB++ tasks, for `benchmarks/miniwob.py`."""

from . import clicking, dragging, forms, pictures  # noqa: F401
from .player import SOLVERS, Player

__all__ = ["SOLVERS", "Player"]
