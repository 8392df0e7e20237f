"""What the engine knows of a running Chromium, whether it launched it or attached to it."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Callable

from ..._wire.errors import BrowserExitedError
from ..tasks import TaskGroup
from .devtools import DevTools


class Instance(ABC):
    """Usable once `started` returns. `tasks` is cancelled when the connection to it ends."""

    is_shell = False
    has_audio = False

    def __init__(self, devtools: DevTools) -> None:
        self.devtools = devtools
        self.root = devtools.root
        self.tasks = TaskGroup()
        self.version = ""
        self.user_agent = ""
        self.on_exit: list[Callable[[BrowserExitedError], object]] = []
        self._lost = asyncio.Event()

    @property
    def alive(self) -> bool:
        return not self._lost.is_set()

    @abstractmethod
    async def started(self) -> None:
        """Wait for its first answer. Raises `UnavailableError` with what to do about it."""

    @abstractmethod
    async def close(self) -> None:
        """End what is ours of it."""

    def _announce(self, error: BrowserExitedError) -> None:
        """Tell everyone that it is gone, and fail all that is pending."""
        for callback in self.on_exit:
            callback(error)
        self.devtools.close(error)
        self.tasks.cancel(error)
