"""Reads a page, rendered or stored, from its tree to its article."""

from collections.abc import Mapping, Sequence

from .._wire.collection import no_collection
from .._wire.errors import InvalidArgsError
from .._wire.page.selectors import check_selector, exclusion
from .article import Article
from .content.choice import main_content
from .facts.declared import Declared
from .facts.metadata import metadata_of
from .jobs import Entity, Options, Reading, RenderedJob, StoredJob
from .layout.blocks import Block, Layout
from .layout.walk import lay_out
from .tree.nodes import HEADINGS, Document
from .tree.rendered import document_of
from .tree.stored import StoredPage, add_noscript
from .tree.urls import public
from .writing.pages import write

ENTITY_TEXT = 300
_KINDS = {"a": "link", "li": "item", "section": "section", **dict.fromkeys(HEADINGS, "heading")}


def read_html(
    source: str | bytes,
    *,
    url: str | None = None,
    whole_page: bool = False,
    selector: str | None = None,
    exclude: str | Sequence[str] | None = None,
    links: bool = True,
    images: bool = True,
    stylesheets: Mapping[str, str] | None = None,
) -> Article:
    """Extract the main content of saved HTML, as `Page.read` does, with no browser or network.

    `url` is the page's URL. Without it, links are resolved against the page's canonical URL if it
    has one, and otherwise stay as written. Bytes are decoded as their BOM or `meta` element says,
    or else as UTF-8. No script runs. The page's inline styles apply, and so do linked style sheets
    if `stylesheets` maps their absolute URLs to their text.

    It blocks, so run it in a thread in an async program. It raises `InvalidArgsError` for HTML over
    64 MiB, or nested over 20,000 deep.
    """
    if not isinstance(source, str | bytes):
        raise InvalidArgsError(f"source must be HTML, as str or bytes, not {type(source).__name__}")
    if not isinstance(url, str | None):
        raise InvalidArgsError(f"url must be a string, not {type(url).__name__}")
    options = Options(
        whole_page=whole_page,
        selector=check_selector(selector),
        exclude=exclusion(exclude),
        links=links,
        images=images,
    )
    with no_collection():
        return read_stored(StoredPage(source, url or "", stylesheets), options).article


def run(job: RenderedJob | StoredJob) -> Reading:
    if isinstance(job, RenderedJob):
        article, layout, blocks = _read(document_of(job.document), job.options)
        return Reading(article, entities=_entities(layout, blocks), basis=layout.basis)
    page = StoredPage(job.source, job.url, job.stylesheets)
    return Reading(read_stored(page, job.options).article, page_links=tuple(page.links()))


def read_stored(page: StoredPage, options: Options, *, page_attribute: str = "") -> Reading:
    """With `page_attribute`, each element that has it holds the page of that number."""
    document = page.document(options)
    article, layout, _ = _read(document, options, tuple(page.unread_frames), page_attribute)
    return Reading(article, basis=layout.basis)


def _read(
    document: Document,
    options: Options,
    unread_frames: tuple[str, ...] = (),
    page_attribute: str = "",
) -> tuple[Article, Layout, list[Block]]:
    head = document.head
    add_noscript(document, options.exclude)
    layout = lay_out(document)
    declared = Declared(head)
    is_whole = options.whole_page or options.selector
    blocks = layout.blocks if is_whole else main_content(layout, head, declared)
    metadata = metadata_of(head, declared, layout, blocks)
    pages = {
        layout.blocks[box.start]: int(number)
        for box in (layout.boxes if page_attribute else ())
        if (number := box.node.get(page_attribute)) and box.start < box.end
    }
    written = write(blocks, head.title, links=options.links, images=options.images, pages=pages)
    article = Article(
        url=head.url,
        title=head.title,
        markdown=written.markdown,
        text=written.text,
        links=written.links,
        unread_frames=unread_frames,
        metadata=metadata,
        anchors=written.anchors,
        pages=written.pages,
        omitted=_omitted(layout, blocks),
    )
    return article, layout, blocks


def _omitted(layout: Layout, content: list[Block]) -> tuple[str, ...]:
    kept = set(content) if len(content) < len(layout.blocks) else None
    left_out = (block for block in layout.blocks if block not in kept) if kept else ()
    return tuple(" ".join(block.words.split()) for block in left_out if block.words)


def _entities(layout: Layout, blocks: list[Block]) -> tuple[Entity, ...]:
    noted = [(node, at) for node, at in layout.noted if node.tag in _KINDS and " ref" in node.attrs]
    kept = set(blocks) if noted else set()
    return tuple(
        Entity(
            node.get(" ref"),
            _KINDS[node.tag],
            node.text(ENTITY_TEXT)[:ENTITY_TEXT]
            or " ".join(each.get("alt") for each in node.descendants() if each.tag == "img"),
            public(node.get("href")),
        )
        for node, at in noted
        if at < len(layout.blocks) and layout.blocks[at] in kept
    )
