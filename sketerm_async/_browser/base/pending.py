"""What an `expect_...` block waits for."""

from typing import Generic, TypeVar

from ..._wire.public import public

T = TypeVar("T")


@public
class Pending(Generic[T]):
    """What an `expect_popup` or `expect_dialog` block waits for."""

    def __init__(self, caught: list[T]) -> None:
        self._caught = caught

    @property
    def value(self) -> T:
        """What the block waited for. It is available after the block."""
        if not self._caught:
            raise RuntimeError("the value is there only after the expect block")
        return self._caught[0]
