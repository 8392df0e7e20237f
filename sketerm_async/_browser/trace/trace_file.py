"""One trace, from its start to its file."""

import contextlib
from collections.abc import AsyncIterator, Iterable
from pathlib import Path

import anyio

from ..._rpc.files import write_private
from ..._rpc.owner import outlast_cancellation
from ..._wire.arguments.hooks import EventKind, EventsArguments
from ..._wire.secrets.masking import Masker
from ..._wire.secrets.redaction import Redactor
from ..hooks.hook import Scope
from .page import write_page
from .record import Record
from .tracer import Tracer

_LAST_LOOK_SECONDS = 3.0
_KINDS: frozenset[EventKind] = frozenset(
    ["request", "response", "request_failed", "console", "error", "dialog", "popup", "download"]
)


class TraceFile:
    def __init__(
        self, scope: Scope, path: Path, title: str | None, secrets: Iterable[str], max_bytes: int
    ) -> None:
        self.path = path
        self._browser = scope.browser
        self._tracer = Tracer(scope, Record(title or path.stem, max_bytes), secrets)
        self._has_begun = False

    @contextlib.asynccontextmanager
    async def recording(self, *, only_on_failure: bool = False) -> AsyncIterator[None]:
        tracer, watchers = self._tracer, self._browser.watchers
        async with tracer.hook.opened(EventsArguments(kinds=_KINDS, brief=True)):
            self._has_begun = is_wanted = True
            watchers.append(tracer.watch)
            self._browser.on_failure.append(tracer.look_at_failure)
            try:
                yield
                is_wanted = not only_on_failure
            finally:
                watchers.remove(tracer.watch)
                self._browser.on_failure.remove(tracer.look_at_failure)
                looked = anyio.Event()
                if is_wanted and self._browser.spawn(tracer.look_last, looked):
                    await outlast_cancellation(looked, _LAST_LOOK_SECONDS)

    def write(self, error: BaseException | None) -> None:
        """It has no await, so that no cancellation can stop it."""
        if not self._has_begun:
            return
        tracer = self._tracer
        tracer.conclude(error)
        mask = Masker(tracer.secrets | tracer.typed | self._browser.secrets)
        redact = Redactor().text
        with contextlib.suppress(OSError):
            self.path.parent.mkdir(parents=True, exist_ok=True)
        write_private(self.path, write_page(tracer.record, lambda text: redact(mask(text))))
