"""The texts of the elements that a schema names, read as the rest of a page would be."""

import msgspec
from selectolax.lexbor import LexborNode, SelectolaxError

from .._wire.errors import InvalidArgsError, TooLargeError
from .._wire.page.matches import MAX_ITEMS, Matches, Queries, Query, Text
from .facts.declared import Declared
from .jobs import Options
from .layout.leaves import image_source
from .layout.walk import lay_out
from .tree.nodes import BLOCK, HIDDEN, INVISIBLE, STRUCK, Document, Head, Node
from .tree.stored import StoredPage
from .tree.urls import Urls
from .writing.pages import write

# No page can write this attribute's name.
_NUMBER = " match"
_VALUE_OF_TAG = {"meta": "content", "data": "value", "meter": "value", "progress": "value"}


class Element(msgspec.Struct, array_like=True):
    """`node` is None for one that is never shown. `around` is the look that it has from above."""

    tag: str
    attrs: dict[str, str | None]
    node: Node | None = None
    around: int = HIDDEN


class Found(msgspec.Struct):
    """As `matches.js` writes it."""

    head: Head
    items: list[list[list[Element]]]


def of_rendered(json: str, queries: Queries) -> Matches:
    return _read(msgspec.json.decode(json, type=Found), queries)


def of_stored(page: StoredPage, queries: Queries) -> Matches:
    """Alters the page."""
    root = page._tree.root
    assert root is not None
    items = _select(root, queries.item) if queries.item else [root]
    if len(items) > MAX_ITEMS:
        raise TooLargeError(f"the page has over {MAX_ITEMS:,} items")
    elements: dict[str, Element] = {}

    def marked(match: LexborNode) -> Element:
        if (number := str(match.mem_id)) not in elements:
            attrs = dict(match.attributes)
            if (attrs.get("type") or "").lower() == "password":
                attrs.pop("value", None)
            elements[number] = Element(match.tag or "", attrs)
            match.attrs[_NUMBER] = number
        return elements[number]

    def within(item: LexborNode, selector: str | None) -> list[LexborNode]:
        found = _select(item, selector) if selector else []
        return [each for each in found if each.mem_id != item.mem_id] or (
            found if selector else [item]
        )

    found = [
        [list(map(marked, within(item, query.selector))) for query in queries.fields]
        for item in items
    ]
    document = page.document(Options())
    stack = [(document.root, 0)]
    while stack:
        node, around = stack.pop()
        if element := elements.get(node.get(_NUMBER)):
            element.node, element.around = node, around
        around |= node.look & (HIDDEN | STRUCK)
        stack += [(child, around) for child in node.elements()]
    for element in elements.values():
        if element.tag == "title":
            element.node = Node("span", {}, 0, [document.head.title])
    return _read(Found(document.head, found), queries)


def _select(root: LexborNode, selector: str) -> list[LexborNode]:
    try:
        return list({each.mem_id: each for each in root.css(selector)}.values())
    except SelectolaxError:
        raise InvalidArgsError(f"{selector!r} is not a CSS selector") from None


def _read(found: Found, queries: Queries) -> Matches:
    head = found.head
    items = [
        [
            [text for element in elements if (text := _text(element, query, head)).text]
            for query, elements in zip(queries.fields, item, strict=True)
        ]
        for item in found.items
    ]
    return Matches(items, Urls(head.base).base, head.language, Declared(head).json_ld)


def _text(element: Element, query: Query, head: Head) -> Text:
    node, attrs = element.node, element.attrs
    is_shown = node is not None and not (element.around | node.look) & (HIDDEN | INVISIBLE)
    attribute = query.attribute or _VALUE_OF_TAG.get(element.tag)
    if not attribute and query.kind == "date" and "datetime" in attrs:
        attribute = "datetime"
    if not attribute and query.kind in ("number", "price", "date") and "content" in attrs:
        attribute = "content"
    if attribute:
        value = attrs.get(attribute, attrs.get(attribute.lower()))
        return Text((value or "").strip(), is_shown, is_for_machines=True)
    if query.kind == "url" and (target := _target(element)):
        return Text(target, is_shown, is_for_machines=True)
    if node is None:
        return Text("")
    if element.tag in ("input", "textarea"):
        is_secret = node.get("type").lower() == "password"
        return Text("" if is_secret else node.get("value") or node.text(), is_shown)
    own = _copy(node, 0 if is_shown else INVISIBLE)
    # As a cell, a heading or a list's item it would bring its markup, and as a button be left out.
    tag = own.tag if own.tag in ("pre", "table", "ul", "ol", "select", "math") else "span"
    look = (own.look | element.around) & ~(HIDDEN | (BLOCK if tag == "span" else 0))
    inner = Node(tag, {}, look & ~STRUCK, own.children)
    root = Node("div", {}, BLOCK, [Node("span", {}, look & STRUCK, [inner])])
    blocks = lay_out(Document(head, root)).blocks
    return Text(write(blocks, "", links=False, images=False).text.strip(), is_shown)


def _copy(node: Node, without: int) -> Node:
    """Laying out alters a tree, and one element can be in several fields."""
    children = [each if isinstance(each, str) else _copy(each, without) for each in node.children]
    return Node(node.tag, dict(node.attrs), node.look & ~without, children)


def _target(element: Element) -> str:
    """Where an element, or else the first link or picture in it, leads."""
    own = element.node or Node(element.tag, element.attrs, 0, [])
    for node in (own, *own.descendants()):
        if target := image_source(node, None) if node.tag == "img" else node.get("href"):
            return target
    return element.attrs.get("src") or ""
