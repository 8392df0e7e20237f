"""`page.local_storage` and `page.session_storage`."""

from collections.abc import Awaitable, Callable
from typing import Any

from ..._wire.errors import InvalidArgsError
from ..._wire.public import public


@public
class WebStorage:
    """The `localStorage` or `sessionStorage` of a page's current document.

    Its methods raise `FailedError` where the document has none, as on `about:blank`.
    """

    def __init__(self, evaluate: Callable[..., Awaitable[Any]], name: str) -> None:
        self._evaluate, self._name = evaluate, name

    async def get(self, name: str) -> str | None:
        """Return an item's value, or None if there is no such item."""
        value: str | None = await self._call("getItem", name)
        return value

    async def set(self, name: str, value: str) -> None:
        """Add or replace an item."""
        await self._call("setItem", name, value)

    async def remove(self, name: str) -> None:
        """Remove an item, if it is there."""
        await self._call("removeItem", name)

    async def clear(self) -> None:
        """Remove every item."""
        await self._call("clear")

    async def items(self) -> dict[str, str]:
        """Return all items as a dictionary, sorted by name."""
        code = f"""() => Array.from({self._name}, (_, i) => {self._name}.key(i))
            .map((key) => [key, {self._name}.getItem(key)])"""
        return dict(sorted(await self._evaluate(code)))

    async def _call(self, method: str, *args: str) -> Any:
        if not all(isinstance(arg, str) for arg in args):
            raise InvalidArgsError("the name and the value of an item must be strings")
        return await self._evaluate(f"(...args) => {self._name}.{method}(...args)", *args)
