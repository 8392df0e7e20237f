"""A limit on work that grows with a product, such as that of the rules and the elements."""

from ..._wire.errors import InvalidArgsError

# A step is about one comparison of a selector with an element.
MAX_STEPS, STEPS_PER_CHARACTER = 1_000_000, 10


class Budget:
    """For an input of `size` characters. `work` says in the error what took the steps."""

    def __init__(self, size: int, work: str) -> None:
        self._work = work
        self.limit = self.left = MAX_STEPS + STEPS_PER_CHARACTER * size

    def spend(self, steps: int) -> None:
        self.left -= steps
        if self.left < 0:
            raise InvalidArgsError(
                f"{self._work} takes more than the limit of {self.limit:,} steps for its size"
            )
