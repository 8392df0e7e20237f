"""The `web_read` tool in all its modes, and `web_content`, which answers whole and at once."""

import asyncio
import hashlib
import sys
from collections import Counter

import msgspec

from ..._reader.jobs import Options, Reading, RenderedJob
from ..._wire.arguments.content import (
    LINK_AREAS,
    MAX_PAGE_BYTES,
    MAX_PAGE_ITEMS,
    ContentArguments,
    ContentResult,
    ReadArguments,
    ReadResult,
)
from ..._wire.errors import InvalidArgsError, NotFoundError
from ..chromium.devtools import Json
from ..core.frames import DocumentGoneError
from ..core.registry import tool
from ..core.tab import Feature, Tab
from ..core.text_search import clamp, compile_pattern, search, utf8_page
from ..tree.tree import tree_of
from .documents import Rendered, extract, from_document, rendered
from .shown_files import text_shown


class PagedText(Feature):
    """The last extraction, held while a caller is part of the way through it."""

    held: tuple[RenderedJob, Reading] | None = None


@tool(ContentArguments, acts=False)
async def web_content(tab: Tab, arguments: ContentArguments) -> ContentResult:
    """Any of the page's HTML, all its links, and its text: whole, and of one document."""
    parts = arguments.parts
    options = Options(
        whole_page=arguments.include_chrome,
        selector=arguments.selector,
        exclude=arguments.exclude,
        links=arguments.links,
        images=arguments.images,
    )

    async def take() -> tuple[Json, Rendered | None]:
        document, page = tab.main.document, None
        source: Json = {}
        text = await text_shown(tab)
        if parts - {"article"}:
            source = await tab.main.call("readSource", "links" in parts)
        if "article" in parts and text is not None and not options.selector:
            source["article"] = {"markdown": text, "text": text}
        elif "article" in parts:
            try:
                page = await rendered(tab, options)
            except NotFoundError:
                if not arguments.or_empty:
                    raise
                source["article"] = {"markdown": "", "text": ""}
        if source and page and tab.main.document != document:
            raise DocumentGoneError("the page navigated between two reads")
        return source, page

    facts, page = await from_document(tab, take)
    if page:
        reading = await extract(tab, page.job)
        article = reading.article
        facts |= {"title": article.title, "basis": reading.basis}
        facts["article"] = msgspec.structs.asdict(article) | {"unread_frames": page.unread_frames}
        del facts["article"]["url"], facts["article"]["title"]
    # This leaves out the document's own URL, which can hold a password.
    return msgspec.convert(facts, ContentResult)


@tool(ReadArguments, acts=False)
async def web_read(tab: Tab, arguments: ReadArguments) -> ReadResult:
    """Read the page as Markdown or as HTML, search either, or list its links or resources."""
    mode = arguments.mode
    source = arguments.regex_in if mode == "regex" else mode
    if (mode == "regex") != bool(arguments.pattern):
        raise InvalidArgsError("mode regex needs a pattern, and no other mode takes one")
    if mode == "regex" and arguments.offset:
        raise InvalidArgsError("mode regex takes no offset")
    if arguments.include_chrome and source != "text":
        raise InvalidArgsError("include_chrome applies only to readable text")
    pattern = arguments.pattern and compile_pattern(arguments.pattern, arguments.ignore_case)

    if source == "text":
        facts = await _text(tab, arguments)
    else:
        selector = arguments.selector
        facts = await from_document(tab, lambda: tab.main.call("readPart", source, selector))
    matches = facts.pop("matches")
    if arguments.selector:
        facts |= {"selector": arguments.selector, "selector_matches": matches}
    if mode in ("links", "resources"):
        return msgspec.convert({"mode": mode, **_items(facts, arguments)}, ReadResult)

    key = "markdown" if source == "text" else "body"
    data = facts.pop(key).encode()
    facts["body_source"] = "reader" if source == "text" else "dom"
    facts |= {"mode": mode, "total_chars": len(data)}
    facts["content_sha256"] = hashlib.sha256(data).hexdigest()
    if pattern:
        context = clamp(arguments.context_chars, 0, 1000)
        limit = clamp(arguments.max_matches, 1, 1000)
        facts |= await asyncio.to_thread(search, pattern, data, context, limit)
        facts |= {"regex_in": source, "pattern": arguments.pattern}
    else:
        size = (
            max(len(data), 1) if arguments.whole else clamp(arguments.max_chars, 1, MAX_PAGE_BYTES)
        )
        text, start, end = utf8_page(data, arguments.offset, size)
        facts |= {key: text, "max_chars": size, **_position(start, end, len(data))}
    if not facts.get("more"):
        tab.feature(PagedText).held = None
    return msgspec.convert(facts, ReadResult)


async def _text(tab: Tab, arguments: ReadArguments) -> Json:
    main_only = not (arguments.selector or arguments.include_chrome)
    with_ids = main_only and arguments.mode == "text"
    options = Options(whole_page=arguments.include_chrome, selector=arguments.selector)
    page = await from_document(tab, lambda: rendered(tab, options, with_refs=with_ids))
    paged = tab.feature(PagedText)
    if not paged.held or paged.held[0] != page.job:
        paged.held = page.job, await extract(tab, page.job)
    found = paged.held[1]
    facts: Json = {
        "markdown": found.article.markdown,
        "matches": page.matches,
        "include_chrome": arguments.include_chrome,
        "reader_ids": with_ids,
    }
    if with_ids:
        tree = tree_of(tab)
        if arguments.offset == 0:
            facts["entities"] = [
                {"id": tree.id_of(tab.main, e.ref), "kind": e.kind, "text": e.text, "url": e.url}
                for e in found.entities
            ]
        facts |= {"document": tree.document, "revision": tree.revision}
    return facts


def _position(start: int, end: int, total: int) -> Json:
    return {"offset": start, "next_offset": end if end < total else None, "more": end < total}


def _items(facts: Json, arguments: ReadArguments) -> Json:
    start, count = arguments.offset, clamp(arguments.max_items, 1, MAX_PAGE_ITEMS)
    end = sys.maxsize if arguments.whole else start + count
    if "links" in facts:
        links = facts["links"]
        areas = Counter(link["area"] for link in links)
        total = facts["link_count"] = len(links)
        facts |= {"links": links[start:end], "areas": {area: areas[area] for area in LINK_AREAS}}
    else:
        scripts, frames = facts["scripts"], facts["iframes"]
        total = len(scripts) + len(frames)
        facts |= {"script_count": len(scripts), "iframe_count": len(frames)}
        facts["scripts"] = scripts[start:end]
        facts["iframes"] = frames[max(start - len(scripts), 0) : max(end - len(scripts), 0)]
    return {**facts, "max_items": count, **_position(start, end, total)}
