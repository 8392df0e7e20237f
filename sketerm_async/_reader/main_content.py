"""Decides which part of a page is its main content.

trafilatura finds the prose. Its own output flattens tables and code and drops whatever does not
look like an article, so it only votes: the content is always cut from the page's own tree.

- A page that calls itself an article keeps the blocks that trafilatura chose, and the tables,
  code, lists, headings and pictures among them. If they lie in a thread, it keeps every post.
- On another page, long prose that stands alone, in an `article` or in a page without landmarks,
  is kept with everything in its container.
- Any other page (docs, a thread, a listing, an app) loses only its banner, navigation, sidebars
  and footer.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import takewhile

from lxml import etree
from lxml.html import HtmlElement

from .blocks import HEADINGS, blocks, lines, link_share, size, squeeze

MIN_ARTICLE = 200
LONG_ARTICLE = 800
# A line this long does not turn up in the extractor's text by chance.
DISTINCTIVE = 40
# More links than this make a block navigation.
MAX_LINK_SHARE = 0.5
MIN_POSTS = 3

_CHROME = etree.XPath(
    ".//nav | .//*[@role='banner' or @role='contentinfo' or @role='search'] | "
    "(.//header | .//footer | .//aside)[not(ancestor::main or ancestor::article)]"
    "[self::aside or not(ancestor::section)]"
)
_STRUCTURE = frozenset({"table", "pre", "ul", "ol", "dl", "blockquote", *HEADINGS})


def main_content(body: HtmlElement, *, calls_itself_article: bool) -> HtmlElement:
    """The element that holds the main content. What does not belong is removed from it."""
    mains = [main for main in body.iter("main") if size(main)]
    region = _common_ancestor(mains) if mains else body
    may_be_article = calls_itself_article or not mains or body.find(".//article") is not None
    if not may_be_article or size(body) < MIN_ARTICLE:
        return _without_chrome(region)
    prose = _Prose(body)
    if prose.size < MIN_ARTICLE:
        return _without_chrome(region)
    is_long = prose.size >= LONG_ARTICLE
    # Site software also puts "article" on shop and index pages, where prose is a small part.
    if calls_itself_article and (is_long or not mains or prose.size * 4 >= size(region)):
        # Forum software does too, and trafilatura takes short replies for comments.
        return prose.cut(spare=_thread(max(prose.anchors, key=prose.anchors.__getitem__)))
    article = prose.holder(lambda block: next(block.iterancestors("article"), None))
    if article is not None and not _is_one_of_many(article):
        return _without_chrome(article)
    if is_long and not mains:
        home = prose.holder(lambda block: block.getparent())
        if home is not None and not _is_one_of_many(home):
            return _without_chrome(prose.cut(spare=[home]))
    return _without_chrome(region)


class _Prose:
    """The blocks of a page whose text trafilatura kept."""

    def __init__(self, body: HtmlElement) -> None:
        import trafilatura  # Slow to import, and many pages never need it.

        page = body.getparent()
        assert page is not None
        document = trafilatura.bare_extraction(page, fast=True, include_comments=False)
        found = [] if document is None or isinstance(document, dict) else list(document.body)
        text = squeeze("".join(piece for element in found for piece in element.itertext()))

        self.blocks = blocks(body)
        self.anchors: dict[HtmlElement, int] = {}
        self.short: list[HtmlElement] = []
        position = 0
        used: Counter[str] = Counter()
        for block in self.blocks:
            own = [line for line in map(squeeze, lines(block)) if line]
            total = sum(map(len, own))
            if total < DISTINCTIVE:
                nearby = text[position : position + 20 * DISTINCTIVE]
                if own and "".join(own) in nearby:
                    self.short.append(block)
                continue
            matched = 0
            for line in own:
                # Either end will do: the extractor drops some inline elements from a line.
                for probe in (line[-DISTINCTIVE:], line[:DISTINCTIVE]):
                    at = text.find(probe, position)
                    if at < 0 and not used[probe]:
                        at = text.find(probe)
                    if at >= 0:
                        used[probe] += 1
                        position = at + len(probe)
                        matched += len(line)
                        break
            if matched * 2 >= total:
                self.anchors[block] = size(block)
        self.size = sum(self.anchors.values())

    def holder(self, around: Callable[[HtmlElement], HtmlElement | None]) -> HtmlElement | None:
        """The element, among those `around` each block, that holds two thirds of the prose."""
        shares: Counter[HtmlElement | None] = Counter()
        for block, length in self.anchors.items():
            shares[around(block)] += length
        ((element, share),) = shares.most_common(1)
        return element if share * 3 >= self.size * 2 else None

    def cut(self, spare: Sequence[HtmlElement]) -> HtmlElement:
        """The element around the prose, less the blocks that are not prose, structure or spared."""
        container = _common_ancestor(self.anchors)
        if len(spare) > 1 and (thread := _common_ancestor(spare)) in container.iterancestors():
            container = thread
        kept = {*self.anchors, *self.short, *(inner for each in spare for inner in each.iter())}
        places = [index for index, block in enumerate(self.blocks) if block in self.anchors]
        first, last = places[0], places[-1]
        homes = {anchor.getparent() for anchor in self.anchors}
        verdicts: dict[HtmlElement, bool] = {}
        for index, block in enumerate(self.blocks):
            path = [block, *takewhile(lambda e: e is not container, block.iterancestors())]
            if block in kept or block is container or path[-1].getparent() is not container:
                continue
            among_prose = first < index < last
            structure = next((e for e in reversed(path) if e.tag in _STRUCTURE), None)
            if any(e.tag in ("nav", "aside", "form", "footer") for e in path):
                keep = False
            elif structure is None:
                keep = among_prose and block.find(".//img") is not None and not size(block)
            else:
                if structure not in verdicts:
                    verdicts[structure] = link_share(structure) <= MAX_LINK_SHARE and (
                        structure.getparent() in homes
                        if structure.tag not in ("table", "pre")
                        else among_prose or not homes.isdisjoint(path[-1].iterancestors())
                    )
                keep = verdicts[structure] and (among_prose or structure.tag not in HEADINGS)
            if not keep:
                # Emptied, not removed: a table's other cells must stay in their columns.
                block.clear()
        return container


def _common_ancestor(elements: Iterable[HtmlElement]) -> HtmlElement:
    first, *_, last = [*elements] * 2
    around_last = {last, *last.iterancestors()}
    common = next(e for e in (first, *first.iterancestors()) if e in around_last)
    # Part of a table or a list makes no sense without the rest.
    while common.tag in ("tr", "tbody", "thead", "li", "dd", "p") and (
        (parent := common.getparent()) is not None
    ):
        common = parent
    return common


def _is_one_of_many(element: HtmlElement) -> bool:
    """Whether `element` is in a post of a thread or a card of a listing: it has look-alikes."""
    for node in (element, *element.iterancestors()):
        parent = node.getparent()
        if parent is None or node.tag == "main":
            break
        shape = _shape(node)
        alike = [other for other in parent if other is not node and _shape(other) == shape]
        amount = sum(size(other) for other in alike if link_share(other) <= MAX_LINK_SHARE)
        # Two bare `div`s are alike by chance, so there the others must hold real content.
        is_bare = node.tag == "div" and not node.get("class")
        if amount > (size(node) // 4 if is_bare else 0):
            return True
    return False


def _thread(block: HtmlElement) -> list[HtmlElement]:
    """The posts of the thread that `block` is in, if any: three or more of one class and build."""
    for post in takewhile(lambda e: e.tag != "main", block.iterancestors()):
        parent = post.getparent()
        if parent is not None and post.get("class") and len(post) > 1:
            alike = [other for other in parent if _build(other) == _build(post)]
            posts = [each for each in alike if size(each) and link_share(each) <= MAX_LINK_SHARE]
            if len(posts) >= MIN_POSTS:
                return posts
    return []


def _build(element: HtmlElement) -> tuple[object, ...]:
    return tuple((e.tag, e.get("class", "").split()[:1]) for e in (element, *element[:2]))


def _shape(element: HtmlElement) -> tuple[object, ...]:
    return (element.tag,) if element.tag in ("article", "li", "tr") else _build(element)


def _without_chrome(region: HtmlElement) -> HtmlElement:
    chrome = [*_CHROME(region)]
    chrome += [aside for aside in region.iter("aside") if link_share(aside) > MAX_LINK_SHARE]
    outermost = set(chrome)
    outermost -= {e for e in outermost if not outermost.isdisjoint(e.iterancestors())}
    # A page that is nothing but navigation is read as it is.
    if sum(map(size, outermost)) < size(region):
        for element in outermost - {region}:
            element.clear(keep_tail=True)
    return region
