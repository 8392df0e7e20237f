"""What an `expect_...` block waits for."""

from typing import Generic, TypeVar

from ..._wire.public import public

T = TypeVar("T")


@public
class Pending(Generic[T]):
    """The result of an `expect_...` block, such as `expect_popup`. Read `value` after the block."""

    def __init__(self, caught: list[T]) -> None:
        self._caught = caught

    @property
    def value(self) -> T:
        """The popup, dialog or other awaited object. Raises `RuntimeError` inside the block."""
        if not self._caught:
            raise RuntimeError("the value is there only after the expect block")
        return self._caught[0]
