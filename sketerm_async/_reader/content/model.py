"""The block classifier: four linear models over hashed words, and boosted trees over those.

The trees are oblivious: all nodes of a level ask the same question, so that a few array operations
run them all. `weights.npz` is made by `benchmarks/train_reader.py` from pages of WCXB, the Web
Content eXtraction Benchmark, by Murrough Foley (CC BY 4.0).
"""

from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .features import Features
from .tokens import Floats

# Blocks are judged this many at a time, which keeps the arrays in the processor's cache.
_BATCH = 256


class Model(NamedTuple):
    # A row for each bucket of tokens, and a column for each linear model.
    linear: NDArray[np.float32]
    # A row for each level, and a column for each tree.
    features: NDArray[np.int16]
    borders: NDArray[np.float32]
    # A row for each tree.
    leaves: NDArray[np.float32]

    def logits(self, page: Features) -> Floats:
        """For each block, the log of the odds that it is content."""
        matrix = page.matrix(page.views(self.linear))
        parts = (matrix[:, at : at + _BATCH] for at in range(0, page.count, _BATCH))
        return np.concatenate([self._vote(part) for part in parts], dtype=float)

    def _vote(self, matrix: NDArray[np.float32]) -> NDArray[np.float32]:
        trees, size = self.leaves.shape
        leaf = np.zeros((trees, matrix.shape[1]), np.uint8)
        for features, borders in zip(self.features[::-1], self.borders[::-1], strict=True):
            leaf += leaf
            leaf += (matrix.take(features, 0) > borders[:, None]).view(np.uint8)
        values = self.leaves.take(leaf + np.arange(0, trees * size, size)[:, None], mode="wrap")
        return np.asarray(values.sum(axis=0))


@cache
def trained() -> Model:
    with files(__package__).joinpath("weights.npz").open("rb") as file, np.load(file) as arrays:
        return Model(
            arrays["linear"].astype(np.float32),
            arrays["features"],
            arrays["borders"],
            arrays["leaves"],
        )
