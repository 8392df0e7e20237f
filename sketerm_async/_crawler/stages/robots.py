"""robots.txt is read before an origin's first URL, and obeyed."""

from collections import Counter
from functools import partial

from .. import robots
from ..changes import Finished, bare_result
from ..frontier import Entry, Kind
from ..politeness import Host
from ..urls import origin_of
from .base import Scheduling, Stage
from .retry import is_worth_another_try


class RobotsStage(Stage):
    def __init__(self, crawl: Scheduling) -> None:
        super().__init__(crawl)
        self._tries: Counter[str] = Counter()

    def before_load(self, host: Host, entry: Entry) -> bool:
        crawl, origin = self.crawl, origin_of(entry.url)
        if not (crawl.options.obey_robots or entry.kind == Kind.SITEMAP_SEARCH):
            return False
        if (rules := crawl.robots.get(origin)) is None:
            if not host.running:
                crawl.start(host, entry, partial(self._load, host, origin), is_robots=True)
            host.held = True
            return True
        if not crawl.options.obey_robots:
            return False
        crawl.hosts.set_crawl_delay(host, rules.crawl_delay)
        if entry.kind == Kind.SITEMAP_SEARCH or not (denial := rules.denial(entry.url)):
            return False
        crawl.frontier.take(entry)
        if entry.kind == Kind.PAGE:
            crawl.finish([Finished(bare_result(entry, denial.outcome, denial.error), entry, False)])
        else:
            crawl.discovery.no_sitemap(entry, denial.error, is_absent=True)
        return True

    async def _load(self, host: Host, origin: str) -> None:
        crawl = self.crawl
        file = await crawl.loader.file(f"{origin}/robots.txt", robots.MAX_BYTES + 1)
        if is_worth_another_try(crawl, host, file) and self._tries[origin] < crawl.options.retries:
            self._tries[origin] += 1
            return
        del self._tries[origin]
        rules = crawl.robots.put_answer(origin, file)
        if crawl.options.obey_robots:
            crawl.hosts.set_crawl_delay(host, rules.crawl_delay)
