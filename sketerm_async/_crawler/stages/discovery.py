"""Putting URLs in the frontier: those of a site's sitemaps."""

import logging
from collections.abc import Callable, Iterable

import anyio.lowlevel
import anyio.to_thread

from ..._pool.files import File
from ..._wire.secrets.redaction import redact_url
from ..._wire.urls import join_url
from .. import sitemaps
from ..frontier import FAILED_FOR_NOW, Entry, Frontier, Kind, Rank
from ..shapes import Shapes
from ..state import State
from ..urls import host_of, normalize

logger = logging.getLogger("sketerm_async.crawl")

_LINKS_PER_CHECKPOINT = 500


class Discovery:
    def __init__(
        self,
        state: State,
        frontier: Frontier,
        shapes: Shapes,
        note_work: Callable[[list[str]], None],
    ) -> None:
        self._state, self._counts = state, state.counts
        self._frontier, self._shapes, self._note_work = frontier, shapes, note_work

    def spelled(self, link: str) -> str | None:
        # A manual's page links to a thousand places on fifty pages, and those are cached.
        page, _, fragment = link.partition("#")
        is_plain = fragment[:1].isalnum() and not page[-1:].isspace()
        return (url := normalize(page if is_plain else link)) and self._frontier.spelling(url)

    async def _add_pages(self, links: Iterable[str]) -> None:
        for count, link in enumerate(links, 1):
            if (url := self.spelled(link)) and self._frontier.add_link(url, 0):
                rank = self._shapes.rank(url, is_variant=False, may_lead=True)
                if rank != Rank.ORDINARY:
                    self._frontier.set_rank(url, rank)
                self._note_work([host_of(url)])
            if count % _LINKS_PER_CHECKPOINT == 0:
                await anyio.lowlevel.checkpoint()

    def search(self, entry: Entry, named: list[str]) -> None:
        """Look for an origin's sitemaps, given those that its robots.txt names."""
        self._add_sitemaps(entry, named, 0)
        guesses = sitemaps.guesses(entry.detail or entry.url, at_root=not named)
        self._frontier.add_sitemap_guesses(guesses)
        self._frontier.finish(entry, "searched")

    async def read(self, entry: Entry, file: File) -> None:
        try:
            if file.error:
                raise sitemaps.SitemapError(file.error)
            sitemap = await anyio.to_thread.run_sync(sitemaps.parse_sitemap, file.body)
            if sitemap.sitemaps and entry.depth >= sitemaps.MAX_NESTING:
                raise sitemaps.SitemapError(f"indexes nest more than {sitemaps.MAX_NESTING} deep")
        except sitemaps.SitemapError as error:
            # A single-page application answers every path with itself.
            is_html = b"<html" in file.body[:2000].lower() or file.body[:9].lower() == b"<!doctype"
            is_absent = file.status in (401, 403, 404, 410) or is_html
            self.no_sitemap(entry, str(error), is_absent=is_absent)
            return
        self._add_sitemaps(entry, sitemap.sitemaps, entry.depth + 1)
        off_site = self._counts.unfollowed["off_site"]
        await self._add_pages(_beside(entry, page) for page in sitemap.pages)
        if sitemap.pages and self._counts.unfollowed["off_site"] - off_site >= len(sitemap.pages):
            logger.warning("the sitemap %s lists only pages of another site", redact_url(entry.url))
        for page, lastmod in sitemap.lastmods.items():
            if url := self.spelled(_beside(entry, page)):
                self._frontier.note_lastmod(url, lastmod)
        if sitemap.damage:
            self._sitemap_failed(entry, sitemap.damage)
        else:
            self._frontier.finish(entry, "read")
        self._state.commit()

    def _add_sitemaps(self, entry: Entry, addresses: Iterable[str], depth: int) -> None:
        for url in filter(None, (normalize(_beside(entry, each)) for each in addresses)):
            self._frontier.add_sitemap(url, depth)
            self._note_work([host_of(url)])

    def no_sitemap(self, entry: Entry, reason: str, *, is_absent: bool) -> None:
        if entry.kind != Kind.SITEMAP_GUESS or not is_absent:
            self._sitemap_failed(entry, reason)
        elif sitemaps.is_last_guess(entry.url):
            self._sitemap_failed(entry, "there is none here, at /sitemap.xml or in robots.txt")
        else:
            self._frontier.add_sitemap_guesses((entry.detail or "").split())
            self._note_work([entry.host])
            self._frontier.finish(entry, "absent")

    def _sitemap_failed(self, entry: Entry, reason: str) -> None:
        logger.warning("cannot read the sitemap %s: %r", redact_url(entry.url), reason)
        self._counts.failures["unreadable sitemap"] += 1
        self._frontier.finish(entry, FAILED_FOR_NOW, detail=reason)


def _beside(entry: Entry, address: str) -> str:
    """The protocol asks for absolute URLs, and some sites give a path."""
    return join_url(entry.url, address) if address.startswith("/") else address
