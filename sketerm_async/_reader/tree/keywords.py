"""A quick first look at an element's classes.

Each site has classes of its own, so a cache of them is cold on a new site. The words that they are
made of are the same everywhere.
"""

import re

_MAX_WORDS = 30_000
_LETTERS = bytes(byte if bytes([byte]).isalpha() else 32 for byte in range(256)).lower()


class Keywords(dict[bytes, bool]):
    """`pattern` is searched for in each run of letters, in lower case."""

    def __init__(self, pattern: str) -> None:
        super().__init__()
        self._search = re.compile(pattern.encode()).search

    def are_in(self, names: str) -> bool:
        return any(map(self.__getitem__, names.encode().translate(_LETTERS).split()))

    def __missing__(self, word: bytes) -> bool:
        if len(self) > _MAX_WORDS:
            self.clear()
        found = self[word] = bool(self._search(word))
        return found
