"""A page's workers."""

from typing import Any

import sketerm_async

from ..._wire.arguments.hooks import WorkerFacts, WorkersArguments
from ..._wire.page.evaluation import check_code, marked, revive
from ..._wire.public import public
from ..base.core import PageCore


@public
class Worker:
    """A dedicated web worker of a page. Two objects for the same worker are equal. Engine only."""

    def __init__(self, page: PageCore, facts: WorkerFacts) -> None:
        self._page, self._id = page, facts.id
        self.url: str = facts.url
        """The URL of the worker's script."""

    def __repr__(self) -> str:
        return f"<Worker {self.url.partition('?')[0]!r}>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Worker) and other._id == self._id

    def __hash__(self) -> int:
        return hash(self._id)

    @property
    def page(self) -> "sketerm_async.Page":
        """The page that started the worker."""
        return self._page.face

    async def evaluate(self, code: str, *args: object, timeout: float | None = None) -> Any:
        """Run JavaScript in the worker, as `Page.evaluate` does in a page.

        Raises `FailedError` if the script throws, and `NotFoundError` if the worker has ended.
        """
        check_code(code)
        arguments = WorkersArguments(worker=self._id, code=code, args=marked(args))
        return revive((await self._page.run(arguments, timeout=timeout, ordered=False)).value)
