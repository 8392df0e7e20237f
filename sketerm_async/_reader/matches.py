"""The texts of the elements that a schema names, read as the rest of a page would be."""

import msgspec
from selectolax.lexbor import LexborNode

from .._wire.errors import TooLargeError
from .._wire.page.matches import MAX_ITEMS, Matches, Queries, Query, Text, for_url
from .facts.declared import Declared
from .jobs import Options
from .labels import values_beside
from .layout.leaves import image_source
from .layout.walk import lay_out
from .selecting import Selection
from .tree.nodes import BLOCK, HIDDEN, INVISIBLE, STRUCK, Document, Head, Node
from .tree.stored import StoredPage
from .tree.urls import Urls
from .writing.pages import write

# No page can write this attribute's name.
_NUMBER = " match"
_VALUE_OF_TAG = {"meta": "content", "data": "value", "meter": "value", "progress": "value"}
_KEEP_THEIR_TAG = ("pre", "table", "ul", "ol", "select", "math")
_READ_BY_MACHINES = ("number", "price", "date", "datetime", "boolean")


class Element(msgspec.Struct, array_like=True):
    """`node` is None for one that is never shown. `around` is the look that it has from above."""

    tag: str
    attrs: dict[str, str | None]
    node: Node | None = None
    around: int = HIDDEN
    html: str = ""
    fields: list[list["Element"]] = []


class Found(msgspec.Struct):
    """In one document, as `matches.js` writes it."""

    head: Head
    items: list[list[Element]]


def of_rendered(json: str, queries: Queries) -> Matches:
    """`json` has the page's document, and then those of its frames."""
    return _read(msgspec.json.decode(json, type=list[Found]), queries)


def of_stored(page: StoredPage, queries: Queries) -> Matches:
    """Alters the page."""
    root = page.tree.root
    assert root is not None
    for field in root.css("input[type=password i][value]"):
        del field.attrs["value"]
    selection = Selection(root)
    elements: dict[str, list[Element]] = {}
    marked: dict[str, LexborNode] = {}

    def described(match: LexborNode, query: Query) -> Element:
        element = Element(match.tag or "", dict(match.attributes))
        if query.kind == "html":
            element.html = match.inner_html or ""
            selection.budget.spend(len(element.html) // 8)
        element.fields = [matches(match, field) for field in query.fields]
        marked[number := str(match.mem_id)] = match
        elements.setdefault(number, []).append(element)
        return element

    def matches(scope: LexborNode, query: Query) -> list[Element]:
        if query.selector:
            found = selection.within(scope, query.selector)
        else:
            found = [(query.label and scope.tag == "html" and page.tree.body) or scope]
        if len(found) > MAX_ITEMS:
            raise TooLargeError(f"the page has over {MAX_ITEMS:,} items")
        return [described(each, query) for each in found]

    items = [matches(root, query) if query else [] for query in for_url(queries, page.url)]
    for number, match in marked.items():
        match.attrs[_NUMBER] = number
    document = page.document(Options(whole_page=True))
    stack = [(document.root, 0)]
    while stack:
        node, around = stack.pop()
        for element in elements.get(node.get(_NUMBER), ()):
            element.node, element.around = node, around
        around |= node.look & (HIDDEN | STRUCK)
        stack += [(child, around) for child in node.elements()]
    for element in (each for group in elements.values() for each in group):
        if element.tag == "title":
            element.node = Node("span", {}, 0, [document.head.title])
    return _read([Found(document.head, items)], queries)


def _read(documents: list[Found], queries: Queries) -> Matches:
    head, items = documents[0].head, list[list[Text] | None]()
    for at, query in enumerate(for_url(queries, head.url)):
        if query is None:
            items.append(None)
            continue
        found = [item for each in documents for item in _texts(each.items[at], query, each.head)]
        if query.selector is None and len(found) > 1:
            # The page is one record, and a field is in the first document that has it.
            fields = zip(*(each.fields for each in found), strict=True)
            found = [Text("", fields=tuple(next(filter(None, texts), ()) for texts in fields))]
        items.append(found)
    json_ld = [thing for each in documents for thing in Declared(each.head).json_ld]
    return Matches(items, head.url, Urls(head.base).base, head.language, json_ld)


def _texts(elements: list[Element], query: Query, head: Head) -> list[Text]:
    if query.kind == "item":
        return [Text("", fields=_of_fields(each, query, head)) for each in elements]
    if query.label:
        elements = [
            Element(node.tag, node.attrs, node, around | scope.around)
            for scope in elements
            if scope.node
            for node, around in values_beside(scope.node, query.label)
        ]
    texts = [text for element in elements if (text := _text(element, query, head)).text]
    if query.kind != "url":
        return texts
    urls = Urls(head.base)
    return [
        msgspec.structs.replace(each, text=urls.absolute(each.text) or each.text)
        if each.is_for_machines and not query.attribute
        else each
        for each in texts
    ]


def _of_fields(item: Element, query: Query, head: Head) -> tuple[tuple[Text, ...], ...]:
    pairs = zip(item.fields, query.fields, strict=True)
    return tuple([tuple(_texts(found, field, head)) for found, field in pairs])


def _text(element: Element, query: Query, head: Head) -> Text:
    node, attrs = element.node, element.attrs
    is_shown = node is not None and not (element.around | node.look) & (HIDDEN | INVISIBLE)
    if query.kind == "html":
        return Text(element.html.strip(), is_shown, is_for_machines=True)
    if query.kind == "boolean" and (state := _state(element, query.attribute)):
        return Text(state, is_shown, is_for_machines=True)
    attribute = query.attribute or _VALUE_OF_TAG.get(element.tag)
    if not attribute and query.kind in ("date", "datetime") and "datetime" in attrs:
        attribute = "datetime"
    if not attribute and query.kind in _READ_BY_MACHINES and "content" in attrs:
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
    # Most fields are one plain text, which needs no layout. A test holds the two ways equal.
    is_plain = not (node.look | element.around) & ~BLOCK and node.tag not in _KEEP_THEIR_TAG
    is_one_text = is_plain and len(node.children) == 1 and isinstance(node.children[0], str)
    if is_one_text and (text := node.text()).isprintable():
        return Text(text)
    own = _copy(node, 0 if is_shown else INVISIBLE)
    # As a cell, a heading or a list's item it would bring its markup, and as a button be left out.
    tag = own.tag if own.tag in _KEEP_THEIR_TAG else "span"
    look = (own.look | element.around) & ~(HIDDEN | (BLOCK if tag == "span" else 0))
    inner = Node(tag, {}, look & ~STRUCK, own.children)
    root = Node("div", {}, BLOCK, [Node("span", {}, look & STRUCK, [inner])])
    blocks = lay_out(Document(head, root)).blocks
    return Text(write(blocks, "", links=False, images=False).text.strip(), is_shown)


def _state(element: Element, attribute: str | None) -> str:
    """What says yes or no with no text: an attribute's presence, a tick box, a picture, a link."""
    attrs = element.attrs
    if attribute:
        value = attrs.get(attribute)
        return value if value and value != attribute else str(attribute in attrs)
    own = element.node or Node(element.tag, attrs, 0, [])
    for node in () if own.text(1).strip() else (own, *own.descendants()):
        if node.tag == "input" and node.get("type").lower() in ("checkbox", "radio"):
            return str("checked" in node.attrs)
        names = ("aria-checked", "alt", "aria-label", "title", "href")
        if said := next(filter(None, map(node.get, names)), ""):
            return said
    return ""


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
