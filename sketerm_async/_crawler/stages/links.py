"""A page's links are queued, less those that `follow`, `nofollow` or a login rule out."""

import anyio.lowlevel

from ..frontier import START, Rank
from ..urls import host_of, origin_of, without_parameters
from .base import Load, Stage

_LINKS_PER_CHECKPOINT = 500


class LinksStage(Stage):
    async def after_load(self, load: Load) -> bool:
        crawl, entry, markup = self.crawl, load.entry, load.loaded.markup
        spelled, depth = crawl.discovery.spelled, entry.depth + 1
        if load.loaded.result.ok and entry.is_start == START:
            self._move_scope(load)
        for link, reason in markup.actions.items():
            if (url := spelled(link)) and url not in (entry.url, load.landed):
                crawl.frontier.forbid(url, depth, reason)
        links = self._wanted(load)
        copy_of = load.loaded.fingerprints.page if load.is_copy else None
        for link in markup.next_pages:
            if link in links and (url := spelled(link)):
                self._add_next_page(load, url, copy_of)
                del links[link]
        here = without_parameters(load.landed)
        own = crawl.shapes.namespaces_of(load.landed) if entry.rank <= Rank.ORDINARY else set()
        for count, link in enumerate(links, 1):
            if (url := spelled(link)) and crawl.frontier.add_link(url, depth, copy_of=copy_of):
                rank = crawl.shapes.rank(
                    url, is_variant=without_parameters(url) == here, may_lead=not load.is_poor
                )
                if crawl.shapes.namespaces_of(url) - own:
                    rank = max(rank, Rank.VARIANT)
                self._queued(load, url, Rank.TOOL if link in markup.nofollow else rank)
            if count % _LINKS_PER_CHECKPOINT == 0:
                await anyio.lowlevel.checkpoint()
        return False

    def _move_scope(self, load: Load) -> None:
        """A start URL takes the scope along to where it has moved, and its sitemaps too."""
        crawl, host = self.crawl, host_of(load.landed)
        is_new = crawl.frontier.add_site(load.landed)
        if crawl.options.finds_sitemaps and origin_of(load.landed) != origin_of(load.entry.url):
            crawl.frontier.add_sitemap_search(load.landed)
            crawl.note_work([host])
        for url, depth in crawl.frontier.take_off_site(host) if is_new else ():
            if crawl.frontier.add_link(url, depth):
                crawl.note_work([host])

    def _wanted(self, load: Load) -> dict[str, None]:
        loaded, counts = load.loaded, self.crawl.state.counts
        links, markup = dict.fromkeys(loaded.links), loaded.markup
        if links and markup.chosen is not None:
            chosen = dict.fromkeys(markup.chosen)
            if left := len(links.keys() - chosen):
                counts.unfollowed["follow"] += left
            links = chosen
        if self.crawl.options.obeys_nofollow:
            unwanted = links.keys() & (links if loaded.result.nofollow else markup.nofollow)
            links = {link: None for link in links if link not in unwanted}
            if unwanted:
                counts.unfollowed["nofollow"] += len(unwanted)
        return links | dict.fromkeys(loaded.added)

    def _add_next_page(self, load: Load, url: str, copy_of: int | None) -> None:
        crawl, entry = self.crawl, load.entry
        # The limit that stands in for `max_depth` is for calendars, and not for a long table.
        is_table = load.loaded.has_own_records and not load.is_poor
        depth = entry.depth + (crawl.options.has_max_depth or entry.depth < 500 or not is_table)
        is_new = crawl.frontier.add_link(url, depth, is_next_page=True, copy_of=copy_of)
        is_first_rate = entry.is_start or entry.rank <= Rank.ORDINARY
        if is_first_rate and not (load.is_copy or load.loaded.fingerprints.says_not_found):
            self._queued(load, url, Rank.NEXT_PAGE, is_new=is_new)
        elif is_new:
            self._queued(load, url, Rank.TOOL)

    def _queued(self, load: Load, url: str, rank: Rank, *, is_new: bool = True) -> None:
        if rank != Rank.ORDINARY:
            self.crawl.frontier.set_rank(url, rank)
        if is_new and load.is_poor:
            is_variant = without_parameters(url) == without_parameters(load.landed)
            is_content = rank <= (Rank.ORDINARY if is_variant else Rank.VARIANT)
            load.new_links += is_content and not any(s.is_poor for s in self.crawl.shapes.of(url))
        self.crawl.note_work([host_of(url)])
