"""A page's HTML as Sketerm would see it with no scripts and no style sheets."""

import contextlib
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlencode

import lxml.html
from cssselect import SelectorError
from lxml.html.defs import block_tags
from msgspec.structs import replace
from selectolax.lexbor import LexborHTMLParser, LexborNode

from .._wire.errors import FailedError, InvalidArgsError
from .._wire.tree.nodes import Node
from .._wire.urls import join_url

Element = Any

_ROLES = {
    **{tag: tag for tag in ("button", "table", "form", "label", "dialog", "summary", "option")},
    **{tag: tag for tag in ("code", "blockquote", "caption", "iframe", "main", "article")},
    **{f"h{level}": "heading" for level in range(1, 7)},
    "p": "paragraph",
    "img": "image",
    "ul": "list",
    "ol": "list",
    "li": "listitem",
    "tr": "row",
    "td": "cell",
    "th": "columnheader",
    "fieldset": "group",
    "nav": "navigation",
    "header": "banner",
    "footer": "contentinfo",
    "aside": "complementary",
    "section": "region",
    "select": "combobox",
    "textarea": "textbox",
    "progress": "progressbar",
}
_INPUT_ROLES = {
    **dict.fromkeys(("submit", "button", "reset", "image", "file"), "button"),
    "checkbox": "checkbox",
    "radio": "radio",
    "range": "slider",
    "color": "colorpicker",
}
_NAMED_BY_TEXT = {"link", "button", "heading", "paragraph", "listitem", "cell", "columnheader"}
_NAMED_BY_TEXT |= {"label", "summary", "option", "code", "blockquote", "caption", "tab", "menuitem"}
_UNRENDERED = {"head", "script", "style", "template", "noscript"}
_HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_FLAGS = ("disabled", "checked", "readonly", "required", "selected")


def _collapse(text: str) -> str:
    return " ".join(text.split())


def _hides(element: Element) -> bool:
    return (
        not isinstance(element.tag, str)
        or element.tag in _UNRENDERED
        or element.get("hidden") is not None
        or element.get("aria-hidden") == "true"
        or (element.tag == "input" and element.type == "hidden")
        or (element.tag == "dialog" and element.get("open") is None)
        or bool(_HIDING_STYLE.search(element.get("style", "")))
    )


def is_visible(element: Element) -> bool:
    return not any(map(_hides, (element, *element.iterancestors())))


def text_of(element: Element) -> str:
    """The text that shows in `element`, without that of its fields."""

    def pieces(parent: Element) -> Iterator[str]:
        yield parent.text or ""
        for child in parent:
            if not _hides(child) and child.tag not in ("select", "textarea"):
                gap = " " if child.tag in block_tags or child.tag == "br" else ""
                yield from (gap, *pieces(child), gap)
            yield child.tail or ""

    return _collapse("".join(pieces(element)))


def _own_text(element: Element) -> str:
    return _collapse(" ".join([element.text or "", *(child.tail or "" for child in element)]))


def role_of(element: Element) -> str | None:
    if explicit := element.get("role", "").split():
        return str(explicit[0])
    if element.tag == "input":
        return _INPUT_ROLES.get(element.type, "textbox")
    if element.tag == "a" and element.get("href") is not None:
        return "link"
    return _ROLES.get(element.tag) or ("text" if _own_text(element) else None)


def value_of(element: Element) -> str:
    if element.tag == "input" and (element.checkable or role_of(element) == "button"):
        return ""
    value = element.value if element.tag in ("input", "textarea", "select") else ""
    return value if isinstance(value, str) else ", ".join(value or ())


def _tree_of(html: str) -> Element:
    """Parsed as a browser would, into lxml's elements, which know forms and XPath."""

    def fill(element: Element, source: LexborNode) -> Element:
        for name, value in source.attributes.items():
            # lxml takes only the names that XML allows, so not `@click`.
            with contextlib.suppress(ValueError):
                element.set(name, _NOT_IN_XML.sub("", value or ""))
        for child in source.iter(include_text=True):
            if child.is_element_node:
                element.append(fill(lxml.html.Element(child.tag or ""), child))
            elif child.is_text_node and len(element):
                element[-1].tail = (element[-1].tail or "") + _NOT_IN_XML.sub("", child.text())
            elif child.is_text_node:
                element.text = (element.text or "") + _NOT_IN_XML.sub("", child.text())
        return element

    root = LexborHTMLParser(html.encode(errors="replace")).root
    assert root is not None
    tree = fill(lxml.html.Element("html"), root)
    if tree.find("body") is None:
        tree.append(lxml.html.Element("body"))
    return tree


class Document:
    """One loaded page. Fields keep their state in the markup, so `html` shows what was typed."""

    def __init__(self, url: str, html: str, new_ids: Iterator[int]) -> None:
        self.url = url
        self.root = _tree_of(html)
        self._doctype = "<!DOCTYPE html>" if html.lstrip().lower().startswith("<!doctype") else None
        self.focused: Element | None = None
        self.secrets: set[Element] = set()
        self._new_ids = new_ids
        self._ids: dict[Element, int] = {}
        self._elements: dict[int, Element] = {}

    @property
    def title(self) -> str:
        return _collapse(self.root.findtext(".//title") or "")

    @property
    def html(self) -> str:
        return str(lxml.html.tostring(self.root, encoding="unicode", doctype=self._doctype))

    def absolute(self, href: str) -> str:
        base = self.root.find(".//base[@href]")
        start = self.url if base is None else join_url(self.url, base.get("href"))
        return join_url(start, href) or href

    def select(self, selector: str) -> list[Element]:
        try:
            return list(self.root.cssselect(selector))
        except SelectorError as error:
            raise InvalidArgsError(f"invalid selector {selector!r}: {error}") from None

    def id_of(self, element: Element) -> int:
        if element not in self._ids:
            self._ids[element] = next(self._new_ids)
            self._elements[self._ids[element]] = element
        return self._ids[element]

    def element(self, node_id: int) -> Element | None:
        element = self._elements.get(node_id)
        return element if element is not None and is_visible(element) else None

    def nodes(self) -> list[Node]:
        """The tree, in document order."""
        body = self.root.body
        nodes = [Node(id=self.id_of(body), role="document", name=self.title)]

        def walk(parent: Element, position: int) -> None:
            for element in parent:
                if _hides(element):
                    continue
                if role := role_of(element):
                    above = nodes[position]
                    nodes[position] = replace(above, children=above.children + 1)
                    nodes.append(self._node(element, role, above))
                walk(element, len(nodes) - 1 if role else position)

        walk(body, 0)
        return nodes

    def _node(self, element: Element, role: str, parent: Node) -> Node:
        name, value = self.name_of(element, role), value_of(element)
        is_secret = element.get("type") == "password" or element in self.secrets
        states = [
            flag
            for flag in _FLAGS
            if element.get(flag) is not None or element.get(f"aria-{flag}") == "true"
        ]
        return Node(
            id=self.id_of(element),
            role=role,
            name=name,
            value=f"({len(value)} chars)" if value and is_secret else value,
            states=("focused", *states) if element is self.focused else tuple(states),
            depth=parent.depth + 1,
            parent=parent.id,
        )

    def label_of(self, element: Element) -> str:
        ids = element.get("aria-labelledby", "").split()
        labels = [
            *(self.root.get_element_by_id(each, None) for each in ids),
            *(label for label in self.root.iter("label") if self._control_of(label) is element),
        ]
        named = " ".join(text_of(label) for label in labels if label is not None)
        return str(element.get("aria-label", "").strip() or named)

    def name_of(self, element: Element, role: str) -> str:
        candidates = (
            self.label_of(element),
            element.get("alt"),
            element.get("value") if element.tag == "input" and role == "button" else None,
            element.get("placeholder"),
            element.get("title"),
            text_of(element) if role in _NAMED_BY_TEXT else None,
            _own_text(element) if element.tag != "textarea" else None,
        )
        return next((text.strip() for text in candidates if text and text.strip()), "")

    def _control_of(self, label: Element) -> Element | None:
        if target := label.get("for"):
            return self.root.get_element_by_id(target, None)
        return next(label.iter("input", "select", "textarea"), None)

    def click(self, element: Element) -> str | None:
        """Do what a click does by default. Returns the URL to go to, if any."""
        if element.tag == "label" and (control := self._control_of(element)) is not None:
            element = control
        if element.get("disabled") is not None:
            return None
        if element.tag in ("a", "button", "input", "select", "textarea"):
            self.focused = element
        if element.tag == "input" and element.checkable:
            if element.type == "radio":
                for other in self.root.xpath(
                    "//input[@type='radio'][@name=$n]", n=element.name or ""
                ):
                    other.checked = False
            element.checked = not element.checked or element.type == "radio"
        for each in (element, *element.iterancestors()):
            if each.tag == "a" and each.get("href") is not None:
                return self.absolute(each.get("href"))
            kind = each.get("type", "submit" if each.tag == "button" else "")
            if each.tag in ("button", "input") and kind == "submit":
                return self.submit(each)
        return None

    def submit(self, control: Element) -> str | None:
        """The URL that the form around `control` leads to."""
        form = next(control.iterancestors("form"), None)
        if form is None:
            return None
        url = self.absolute(form.get("action") or self.url)
        if form.method != "GET":
            return url
        return join_url(url, f"?{urlencode(form.form_values())}")

    def set_value(self, element: Element, value: str) -> str:
        """Fill a field or pick an option. Returns the detail that Sketerm gives."""
        self.focused = element
        if element.tag == "select":
            return self._pick(element, value)
        if element.tag == "textarea" or (element.tag == "input" and not element.checkable):
            element.value = value
            return f'set-value ok, value="{value}"'
        return "set-value applied by script"

    def _pick(self, select: Element, wanted: str) -> str:
        options = [(text_of(o), o.get("value", text_of(o)), o) for o in select.iter("option")]
        for fits in (str.__eq__, str.startswith, str.__contains__):
            for column in (0, 1):
                for row in options:
                    if fits(row[column].lower(), wanted.lower()):
                        for *_, option in options:
                            option.attrib.pop("selected", None)
                        row[2].set("selected", "")
                        return f'selected "{row[0]}" (value "{row[1]}") in a native <select>'
        raise FailedError(f'no option matches "{wanted}"')
