"""Builds the reader's tree from stored HTML, as a browser would show it with no script run."""

import sys
from collections.abc import Iterator, Mapping
from itertools import islice

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from ..._wire.errors import InvalidArgsError, NotFoundError
from ..._wire.urls import normalize_url
from ..jobs import MENU_CONTENT, MENU_HOLDERS, Options
from . import numbers
from .cascade import NO_STYLES, Cascade
from .conditions import SCREEN, Screen
from .heads import HeadElements
from .hidden_pages import MIN_CONTENT
from .nodes import BLOCK, FRAME_BASE, HIDDEN, KEEPS_LINES, MAX_DEPTH, Document, Node
from .parsing import parse_html
from .streamed import ancestors, place_streamed_parts
from .styles import DEFAULT_LOOK, FLEX, GRID, INHERITED, Looks
from .urls import Urls, links_of, public

# A page that shows more characters than this has content of its own.
_SHELL = 1200
# `read.js` has the same list.
_UNREAD = frozenset(
    {"script", "style", "noscript", "template", "head", "link", "meta", "title", "base"}
    | {"canvas", "video", "audio", "object", "embed", "datalist", "rp", "noembed", "noframes"}
    | {"-comment", "-text", None}
)
_FEW_CHILDREN = frozenset({"svg", "select"})
_FILLED = frozenset({"iframe", "frame", "slot"})
_NO_NUMBER = KEEPS_LINES | HIDDEN
_CELLS = ("td", "th", "li")
_FROM_PARENT = INHERITED | GRID | FLEX

# An element's tag, its attributes, its look, and the place inside it.
_Styled = tuple[str, dict[str, str | None], int, int]


class StoredPage:
    """One parsed page. `stylesheets` has the text of those that it links to, by absolute URL."""

    def __init__(
        self,
        source: str | bytes,
        url: str = "",
        stylesheets: Mapping[str, str] | None = None,
        *,
        encoding: str = "utf-8",
        screen: Screen = SCREEN,
    ) -> None:
        self.tree = parse_html(source)
        self.url, self.size = _checked(url) if url else "", len(source)
        self.elements = HeadElements(self.tree)
        if self.elements.by_tag["template"] and place_streamed_parts(self.tree):
            self.elements = HeadElements(self.tree)
        self.urls = Urls(self.elements.base(self.url), encoding)
        texts = {} if stylesheets is None else stylesheets
        self.sheets = tuple(self.elements.sheets(self.urls, texts, screen))
        self.looks = Looks(Cascade(self.tree, len(source), self.sheets, screen))
        self._excluded: set[int] = set()
        # By their place, their parent's look, their tag and their classes: most elements.
        self._alike: dict[tuple[int, int, str | None, str | None], _Styled] = {}
        # What each slot takes, for the shadow roots being built, innermost last.
        self._slotted: list[dict[str, list[Node | str]]] = []
        self._hosts = {
            template.parent.mem_id: template
            for template in self.elements.by_tag["template"][::-1]
            if template.parent and template.attrs.get("shadowrootmode") == "open"
        }
        self.unread_frames: list[str] = []

    def document(self, options: Options) -> Document:
        selector = options.selector
        top = self.tree.body or self.tree.root
        roots = _outermost(self._select(selector)) if selector else [top] if top else []
        if selector and not roots:
            raise NotFoundError(f"nothing matches {selector!r}")
        unwanted = self._select(options.exclude) if options.exclude else []
        menus = list(_menus(self.tree)) if options.menus else []
        root = self._root(roots, unwanted + menus)
        if menus and not root.text(1):
            root = self._root(roots, unwanted)
        noscript = "" if selector else self.elements.longest_noscript()
        return Document(self.elements.head(self.url, self.urls), root, noscript)

    def _root(self, roots: list[LexborNode], unwanted: list[LexborNode]) -> Node:
        self._excluded = {each.mem_id for each in unwanted}
        self.unread_frames.clear()
        children = (Node("div", {}, BLOCK, self._build_one(root, 0, 0)) for root in roots)
        return Node("div", {}, BLOCK, list(children))

    def body(self, depth: int) -> list[Node | str]:
        """As the content of a frame that stands this deep in another page."""
        return self._build_one(self.tree.body, 0, depth) if self.tree.body else []

    def links(self) -> dict[str, bool]:
        return links_of(self.tree, self.urls)

    def _select(self, selector: str) -> list[LexborNode]:
        root = self.tree.root
        try:
            return self.looks.cascade.search.within(root, selector) if root else []
        except SelectolaxError:
            raise InvalidArgsError(f"{selector!r} is not a CSS selector") from None

    def _build_one(self, element: LexborNode, around: int, depth: int) -> list[Node | str]:
        return self._build(element, around, self.looks.cascade.place_of(element), depth, [], True)

    def _build(
        self,
        element: LexborNode | None,
        around: int,
        place: int,
        depth: int,
        built: list[Node | str],
        is_alone: bool = False,
    ) -> list[Node | str]:
        """`built`, with the nodes for `element` and its following siblings added.

        `around` is their parent's look, and `place` says which style rules apply in there.
        """
        alike, excluded, hosts = self._alike, self._excluded, self._hosts
        cascade, passed = self.looks.cascade, around & _FROM_PARENT
        singled_out = cascade.singled_out
        before = node = None
        while element is not None:
            if (text := element.text_content) is not None:
                built.append(text)
                element = element.next
                continue
            tag, number = element.tag, element.mem_id
            if number in excluded or (tag in _UNREAD and not _is_formula(element)):
                element = None if is_alone else element.next
                continue
            attrs = element.attributes
            known = alike.get((place, passed, tag, attrs.get("class")))
            if known is None or (singled_out and number in singled_out):
                known = self._styled(element, attrs, passed, place)
            elif len(attrs) == len(known[1]):
                attrs = known[1]
            elif not cascade.telling.isdisjoint(attrs) or attrs.get("id") in cascade.ids:
                known = self._styled(element, attrs, passed, place)
            tag, _, look, inside = known
            if look & HIDDEN and before is not None and node and not around & HIDDEN:
                self.looks.finish_opener(before, node)
            if tag in _FEW_CHILDREN:
                node = Node(tag, attrs, look, self._few_children(element, look, inside, depth))
            elif depth >= MAX_DEPTH:
                node = Node(tag, attrs, look, _flattened(element))
            elif hosts and number in hosts:
                node = Node(tag, attrs, look, self._shadowed(element, look, inside, depth + 1))
            elif (child := element.first_child) is None:
                node = Node(tag, attrs, look, [])
            elif (text := child.text_content) is None:
                node = Node(tag, attrs, look, self._build(child, look, inside, depth + 1, []))
            elif (child := child.next) is None:
                node = Node(tag, attrs, look, [text])
                may_be_number = len(text) < 16 and not look & _NO_NUMBER and tag not in _CELLS
                if may_be_number and not text[-1:].isalpha() and numbers.is_number(text):
                    self.looks.finish_number(element, node)
            else:
                node = Node(tag, attrs, look, self._build(child, look, inside, depth + 1, [text]))
            if tag == "a":
                if "href" in attrs:
                    attrs["href"] = self.urls.absolute(attrs["href"] or "")
            elif tag in _FILLED:
                self._fill(node, depth)
            built.append(node)
            before = element
            element = None if is_alone else element.next
        return built

    def _styled(
        self, element: LexborNode, attrs: dict[str, str | None], passed: int, place: int
    ) -> _Styled:
        """Remembers it for the elements that are alike, if nothing sets this one apart."""
        tag = sys.intern(element.tag or "")
        look = DEFAULT_LOOK.get(tag, 0) | passed & INHERITED
        if "hidden" in attrs or "popover" in attrs or (tag == "dialog" and "open" not in attrs):
            look |= HIDDEN
        styles, inside, is_usual = self.looks.cascade.look_of(element, place, tag, attrs)
        if styles is not NO_STYLES or passed >= GRID:
            look, numbering = self.looks.of(styles, tag, look, passed)
            if numbering and tag == "ol":
                attrs["type"], is_usual = numbering, False
        classes = attrs.get("class")
        styled: _Styled = tag, {} if classes is None else {"class": classes}, look, inside
        if is_usual and tag != "dialog":
            self._alike[place, passed, tag, classes] = styled
        return styled

    def _few_children(
        self, element: LexborNode, look: int, place: int, depth: int
    ) -> list[Node | str]:
        """An icon and a list of options have many elements, and little or nothing to read."""
        if depth >= MAX_DEPTH:
            return []
        if element.tag == "select":
            first = element.css_first("option")
            chosen = element.css("option[selected]") or ([first] if first else [])
            return [node for each in chosen for node in self._build_one(each, look, depth + 1)]
        is_formula = element.parent is not None and element.parent.tag == "mjx-container"
        has_content = is_formula or element.text().strip()
        return self._build(element.first_child, look, place, depth + 1, []) if has_content else []

    def _fill(self, node: Node, depth: int) -> None:
        if node.tag == "slot" and self._slotted:
            node.children = self._slotted[-1].pop(node.get("name"), node.children)
        elif node.tag in ("iframe", "frame"):
            node.children = []
            if node.look & HIDDEN or {node.get("width"), node.get("height")} & {"0", "1"}:
                return
            if "srcdoc" in node.attrs:
                inner = StoredPage(node.get("srcdoc"), self.urls.base)
                node.children = inner.body(depth + 1)
                node.attrs[FRAME_BASE] = inner.urls.base
            elif node.get("src") and node.get("src") != "about:blank":
                self.unread_frames.append(self.urls.absolute(node.get("src")))

    def _shadowed(self, host: LexborNode, look: int, place: int, depth: int) -> list[Node | str]:
        slotted: dict[str, list[Node | str]] = {}
        for child in self._build(host.first_child, look, place, depth, []):
            slotted.setdefault("" if isinstance(child, str) else child.get("slot"), []).append(
                child
            )
        self._slotted.append(slotted)
        content = self._hosts[host.mem_id].template_fragments()[0]
        for template in content.css("template[shadowrootmode=open]"):
            if template.parent:
                self._hosts.setdefault(template.parent.mem_id, template)
        children = self._build(content.first_child, look, 0, depth, [])
        self._slotted.pop()
        return children


def add_noscript(document: Document, exclude: str | None) -> None:
    """Add what a page offers to those who run no script, if it shows next to nothing else."""
    if len(document.noscript) > MIN_CONTENT and len(document.root.text(_SHELL)) < _SHELL:
        base = document.head.base
        offer = StoredPage(document.noscript, base if "://" in base else "").document(
            Options(exclude=exclude)
        )
        if len(offer.root.text()) > max(MIN_CONTENT, 2 * len(document.root.text())):
            document.root.children.append(offer.root)


def _menus(tree: LexborHTMLParser) -> Iterator[LexborNode]:
    """What `Options.menus` matches. Lexbor would search each one's inside at any depth."""
    for each in tree.css("nav, header, footer, [role]"):
        tag, role = each.tag, each.attrs.get("role")
        is_menu = tag == "nav" or role == "navigation"
        if not (is_menu or tag in ("header", "footer") or role in ("banner", "contentinfo")):
            continue
        line = list(islice(ancestors(each), MAX_DEPTH))
        if len(line) == MAX_DEPTH or any(
            up.tag in MENU_HOLDERS or (up.is_element_node and up.attrs.get("role") == "main")
            for up in line
        ):
            continue
        if (is_menu or each.css_first("ul")) and not each.css_first(MENU_CONTENT):
            yield each


def _checked(url: str) -> str:
    if not (normal := normalize_url(url)):
        raise InvalidArgsError(f"url must be absolute, not {public(url)!r}")
    return public(normal)


def _is_formula(element: LexborNode) -> bool:
    return element.tag == "script" and element.attrs.sget("type").startswith("math/tex")


def _outermost(elements: list[LexborNode]) -> list[LexborNode]:
    """`elements` are in document order."""
    # Whether each is one of `elements`, or inside one.
    is_taken: dict[int, bool] = {}
    found = []
    for element in elements:
        line, node = [], element
        while node.mem_id not in is_taken and node.parent is not None:
            line.append(node.mem_id)
            node = node.parent
        if not (is_inside := is_taken.get(node.mem_id, False)):
            found.append(element)
        is_taken.update(dict.fromkeys(line, is_inside))
        is_taken[element.mem_id] = True
    return found


def _flattened(element: LexborNode) -> list[Node | str]:
    """Each text below `element`, in a copy of its parent."""
    flat: list[Node | str] = []
    stack = list(element.iter(include_text=True))[::-1]
    while stack:
        node = stack.pop()
        if node.tag == "-text" and node.parent is not None:
            look = DEFAULT_LOOK.get(node.parent.tag or "", 0)
            flat.append(Node("span", {}, look, [node.text_content or ""]))
        elif node.tag not in _UNREAD and "hidden" not in node.attrs:
            stack += list(node.iter(include_text=True))[::-1]
    return flat
