"""Sitemaps are found and read."""

from functools import partial

from .. import sitemaps
from ..frontier import Entry, Kind
from ..politeness import Host
from ..urls import origin_of
from .base import Stage
from .retry import is_worth_another_try


class SitemapsStage(Stage):
    def before_load(self, host: Host, entry: Entry) -> bool:
        if entry.kind == Kind.PAGE:
            return False
        crawl = self.crawl
        crawl.frontier.take(entry)
        if entry.kind == Kind.SITEMAP_SEARCH:
            rules = crawl.robots.get(origin_of(entry.url))
            crawl.discovery.search(entry, rules.sitemaps if rules else [])
        else:
            crawl.start(host, entry, partial(self._load, host, entry))
        return True

    async def _load(self, host: Host, entry: Entry) -> None:
        crawl = self.crawl
        file = await crawl.loader.file(entry.url, sitemaps.MAX_BYTES + 1)
        if is_worth_another_try(crawl, host, file) and entry.tries < crawl.options.retries:
            crawl.put_back(entry, tried=True)
        else:
            await crawl.discovery.read(entry, file)
