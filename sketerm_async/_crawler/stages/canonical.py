"""With `dedupe`, a page waits for its canonical URL, so that this one is taken as the original."""

from ..urls import host_of
from .base import Load, Scheduling, Stage

_MAX_HELD = 64


class CanonicalStage(Stage):
    def __init__(self, crawl: Scheduling) -> None:
        super().__init__(crawl)
        self._held: dict[Load, str] = {}

    async def after_load(self, load: Load) -> bool:
        crawl = self.crawl
        if not crawl.options.dedupe:
            return False
        canonical = crawl.changes.canonical_of(load.loaded, load.landed)
        if canonical not in (load.landed, load.entry.url) and len(self._held) < _MAX_HELD:
            if crawl.frontier.add_link(canonical, load.entry.depth):
                crawl.note_work([host_of(canonical)])
            if crawl.frontier.is_to_come(canonical):
                self._held[load] = canonical
                return True
        await crawl.resume(load, after=self)
        for each in [e for e, url in self._held.items() if url in (load.entry.url, load.landed)]:
            del self._held[each]
            await crawl.resume(each, after=self)
        return True

    async def release(self) -> bool:
        if load := next(iter(self._held), None):
            del self._held[load]
            await self.crawl.resume(load, after=self)
        return load is not None
