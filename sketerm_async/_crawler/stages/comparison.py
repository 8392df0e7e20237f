"""A load becomes results, each of which says how its page has changed."""

from .base import Load, Stage


class ComparisonStage(Stage):
    async def after_load(self, load: Load) -> bool:
        self.crawl.finish(self.crawl.changes.results(load.entry, load.loaded, load.landed), load)
        return True
