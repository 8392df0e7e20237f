"""The words of each block and the names of each box, as numbers for the linear models."""

import re
from functools import lru_cache
from itertools import chain
from typing import NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from ..tree.nodes import Node

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

BUCKETS = 1 << 16
_FIRST_WORDS, _SHORT = 20, 4
_NAME_PARTS = re.compile(rb"[A-Za-z][a-z](?:[a-z]+|(?<![A-Z].))")
_MAX_NAMES, _MAX_NAME_CHARS = 16, 1000
# Letters in lower case, every digit as 0, and no punctuation but for a few telling signs.
_FOLD = bytes(
    byte
    if byte > 127 or chr(byte).isalpha() or chr(byte) in "$%?@"
    else 48
    if 48 <= byte < 58
    else 32
    for byte in range(256)
).lower()


def tokens_of(words: str) -> list[int]:
    return [crc32(word) % BUCKETS for word in words.encode().split()]


_IS_COMMON = np.zeros(BUCKETS, bool)
_IS_COMMON[tokens_of("the and of to with for your you that")] = True


class Bags(NamedTuple):
    """Several bags of tokens, end to end. None is empty."""

    tokens: Integers
    sizes: Integers

    @classmethod
    def of(cls, bags: list[tuple[int, ...]]) -> "Bags":
        tokens = np.fromiter(chain.from_iterable(bags), np.int64) & BUCKETS - 1
        return cls(tokens, np.fromiter(map(len, bags), np.int64))

    def scores(self, weights: NDArray[np.float32]) -> Floats:
        """A row for each bag, with a column for each of those of `weights`."""
        sums = np.add.reduceat(weights.take(self.tokens, 0), self.sizes.cumsum() - self.sizes)
        return np.asarray(sums / np.sqrt(self.sizes)[:, None])


def word_tokens(texts: list[bytes]) -> Bags:
    tokens: list[int] = []
    sizes = []
    for text in texts:
        words = text[:200].translate(_FOLD).split(None, _FIRST_WORDS)
        del words[_FIRST_WORDS:]
        tokens += map(crc32, words)
        # A short text means something as a whole, and a long one by how it starts.
        tokens.append(crc32(b" ".join(words if len(words) <= _SHORT else words[:2]), 1))
        sizes.append(len(words) + 1)
    return Bags(np.fromiter(tokens, np.int64) & BUCKETS - 1, np.fromiter(sizes, np.int64))


def subject_tokens(text: str) -> list[int]:
    words = text.encode()[:600].translate(_FOLD).split()
    return [crc32(word) % BUCKETS for word in words if len(word) > 3]


def is_english(words: Bags) -> bool:
    return bool(np.count_nonzero(_IS_COMMON.take(words.tokens)) / len(words.tokens) > 0.02)


def name_tokens(node: Node) -> tuple[int, ...]:
    tag, attrs = node.tag, node.attrs
    if not attrs or tag == "body":
        return _name_tokens(tag, None, None, None)
    said = attrs.get("role") or attrs.get("itemprop") or attrs.get("data-testid")
    return _name_tokens(tag, attrs.get("class"), attrs.get("id"), said)


@lru_cache(maxsize=16384)
def _name_tokens(tag: str, *names: str | None) -> tuple[int, ...]:
    own = " ".join(filter(None, (tag if "-" in tag else "", *names)))
    if own.count(" ") >= _MAX_NAMES or not own.isprintable() or len(own) > _MAX_NAME_CHARS:
        own = " ".join(own.split()[:_MAX_NAMES])[:_MAX_NAME_CHARS]
    tokens = dict.fromkeys(map(crc32, map(bytes.lower, _NAME_PARTS.findall(own.encode()))))
    return (crc32(tag.encode(), 1), *tokens)[: _MAX_NAMES + 1]
