"""The tree that `scripts/read.js` sends, and its division into blocks of text."""

from collections.abc import Iterator

from lxml import etree
from lxml.html import HtmlElement, HtmlElementClassLookup

HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
INLINE = frozenset(
    {"a", "b", "br", "button", "code", "del", "em", "i", "img", "kbd", "label", "s", "span"}
    | {"strong", "sub", "sup", "time"}
)

_parser = etree.XMLParser(huge_tree=True, collect_ids=False)
_parser.set_element_class_lookup(HtmlElementClassLookup())
_link_text = etree.XPath("descendant-or-self::a[@href]//text()", smart_strings=False)


def parse(xml: str) -> HtmlElement:
    """The `body` element for the script's XML."""
    root = etree.fromstring(f"<html><body>{xml}</body></html>".encode(), _parser)
    assert isinstance(root, HtmlElement)
    return root[0]


def squeeze(text: str) -> str:
    return "".join(text.split())


def size(element: HtmlElement) -> int:
    """How much text `element` shows. In UTF-8 bytes, since a Chinese character says more."""
    return len(squeeze(element.text_content()).encode())


def link_share(element: HtmlElement) -> float:
    """The part of the text that is inside links."""
    return len(squeeze("".join(_link_text(element))).encode()) / max(size(element), 1)


def blocks(body: HtmlElement) -> list[HtmlElement]:
    """The elements that hold only inline content, in order. Between them they hold all the text.

    Text that lies beside a block, with no element of its own, is given one.
    """
    containers: set[HtmlElement] = set()
    for element in body.iterdescendants():
        if element.tag not in INLINE:
            for ancestor in element.iterancestors():
                if ancestor in containers:
                    break
                containers.add(ancestor)

    def walk(element: HtmlElement) -> Iterator[HtmlElement]:
        if element not in containers:
            yield element
            return
        if element.tag == "span":
            element.tag = "div"
        _wrap_runs(element, containers)
        for child in element:
            yield from walk(child)

    return list(walk(body))


def _wrap_runs(parent: HtmlElement, containers: set[HtmlElement]) -> None:
    def new_run(text: str | None) -> HtmlElement:
        run = parent.makeelement("div")
        run.text = text
        return run

    run = None
    children = list(parent)
    if parent.text and not parent.text.isspace():
        parent.insert(0, run := new_run(parent.text))
    parent.text = None
    for child in children:
        if child.tag in INLINE and child not in containers:
            if run is None:
                child.addprevious(run := new_run(None))
            run.append(child)
            continue
        run, tail, child.tail = None, child.tail, None
        if tail and not tail.isspace():
            child.addnext(run := new_run(tail))


def lines(block: HtmlElement) -> list[str]:
    """The text of a block, divided at its line breaks."""
    if block.tag == "pre":
        return (block.text or "").strip("\n").split("\n")
    if not len(block):
        return [" ".join((block.text or "").split())]
    pieces = []
    for event, element in etree.iterwalk(block, events=("start", "end")):
        if event == "start":
            pieces.append("\n" if element.tag == "br" else element.text or "")
        elif element is not block:
            pieces.append(element.tail or "")
    return [" ".join(line.split()) for line in "".join(pieces).split("\n")]
