"""Opens what a visitor can open, such as tabs and collapsed answers, and labels each part.

Hidden text is only shown when some control leads to it. Menus and dialogs are not content, so they
stay closed whatever opens them.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

from .hidden_pages import show, show_hidden_page
from .nodes import BLOCK, CLICKABLE, HEADINGS, HIDDEN, INVISIBLE, Node

_UNSEEN = HIDDEN | INVISIBLE
_POINTERS = ("aria-controls", "data-target", "data-bs-target", "data-tab", "data-tab-target")
_TOGGLES = ("aria-expanded", "data-toggle", "data-bs-toggle")
_OF_CONTROLS = frozenset({*_POINTERS, *_TOGGLES})
_TELLING = _OF_CONTROLS | {"role", "for"}
_POPUP_ROLES = ("dialog", "alertdialog", "menu", "menubar", "listbox", "tooltip", "navigation")
_POPUP = re.compile(r"modal|dialog|dropdown|menu|navbar|popup|popover|offcanvas|drawer|tooltip")
_FOLDING = re.compile(r"accordion|faq|collaps|toggle|expand|disclos|spoiler|question|answer")
_STATUS = re.compile(r"error|success|alert|status|loading|spinner|invalid|empty")
_TAB = re.compile(r"(?<![a-z])tab(?:s|bed|list|links?|bar)?(?![a-z])")
# No control is looked for in these.
_OPAQUE = frozenset({"pre", "svg", "math", "nav", "code", "em"})
_ROWS = ("thead", "tbody", "tfoot", "tr")
# What is kept hidden beside a text to edit it by.
_SOURCE = re.compile(r"(?<![a-z])(?:raw|edit|editor)(?![a-z])")
_MAX_LABEL = 200
# How many levels above a strip of tabs its panels are looked for.
_REACH = 3


def open_disclosures(root: Node) -> set[Node]:
    """Alters the tree. Returns the fields that have a label."""
    page = _Page(root)
    for strip in page.strips:
        page.open_tabs(strip)
    for control in page.controls:
        page.open_target(control)
    for node in page.unseen:
        if node.look & _UNSEEN:
            page.open_if_folded(node)
    show_hidden_page(
        root, [node for node in page.unseen if node.look & _UNSEEN and not _is_popup(node)]
    )
    return {page.ids[name] for name in page.labelled if name in page.ids}


class _Page:
    def __init__(self, root: Node) -> None:
        self.parents: dict[Node, Node] = {}
        self._places: dict[Node, tuple[list[Node], int]] = {}
        self.ids: dict[str, Node] = {}
        # A template may give every panel of an accordion one id. A control then means the next.
        self._awaiting: dict[str, list[Node]] = {}
        self._following: dict[Node, Node] = {}
        self.labelled: list[str] = []
        self.controls: list[Node] = []
        self.strips: list[Node] = []
        self.unseen: list[Node] = []
        self._panels: dict[str, Node] = {}
        self._opened: set[Node] = set()
        self._first_rows: dict[Node, Node | None] = {}
        self._survey(root)

    def _survey(self, parent: Node) -> None:
        parents = self.parents
        for node in parent.children:
            if type(node) is not Node:
                continue
            parents[node] = parent
            if node.look & _UNSEEN and not parent.look & INVISIBLE:
                self.unseen.append(node)
            if attrs := node.attrs:
                classes = attrs.get("class")
                if classes is None or len(attrs) > 1:
                    if name := attrs.get("id"):
                        self.ids.setdefault(name, node)
                        if name in self._awaiting:
                            self._following.update(dict.fromkeys(self._awaiting.pop(name), node))
                    if not _TELLING.isdisjoint(attrs):
                        self._note(node)
                if classes and "ab" in classes and _names_tabs(classes):
                    self.strips.append(node)
            children = node.children
            if not children or (len(children) == 1 and type(children[0]) is str):
                continue
            if node.tag == "nav" and not node.look & _UNSEEN:
                # A strip of tabs may be in one, but what else opens there is a menu.
                counts = len(self.controls), len(self.unseen)
                self._survey(node)
                del self.controls[counts[0] :], self.unseen[counts[1] :]
            elif node.tag not in _OPAQUE:
                self._survey(node)

    def _siblings(self, node: Node, start: int, end: int) -> list[Node]:
        """The elements at these places beside `node`, which is at 0."""
        if node not in self._places:
            row = self.parents[node].elements()
            self._places.update((each, (row, at)) for at, each in enumerate(row))
        row, at = self._places[node]
        return row[max(at + start, 0) : at + end]

    def _before(self, node: Node) -> Node | None:
        return next(iter(self._siblings(node, -1, 0)), None)

    def _note(self, node: Node) -> None:
        role = node.get("role")
        if role == "tablist":
            self.strips.append(node)
        elif role == "tabpanel":
            self._panels[node.get("aria-labelledby")] = node
        if node.tag == "label" and node.get("for"):
            self.labelled.append(node.get("for"))
        if role == "tab" or not _OF_CONTROLS.isdisjoint(node.attrs):
            self.controls.append(node)
            self._awaiting.setdefault(_pointer_of(node), []).append(node)

    def open_tabs(self, strip: Node) -> None:
        tabs = _tabs_of(strip)
        if not tabs or not self._opened.isdisjoint(tabs) or strip.look & HIDDEN:
            return
        pairs = [(tab, panel) for tab in tabs if (panel := self._panel_of(tab))]
        if not pairs:
            pairs = list(zip(tabs, self._panels_in_order(strip, tabs), strict=False))
        for tab, panel in pairs:
            if tab in self._above(panel):
                self._open(panel, None, moves_label=False)
            elif panel not in self._above(tab):
                self._open(panel, tab, moves_label=True)

    def _panel_of(self, tab: Node) -> Node | None:
        for node in (tab, *tab.elements()[:1]):
            panel = self._target(node) or (self._panels.get(node.get("id") or "#"))
            if panel and panel.tag not in HEADINGS and panel.children:
                is_tab = node.get("role") == "tab" or any(name in node.attrs for name in _TOGGLES)
                if (
                    is_tab
                    or _is_panel(panel)
                    or panel.look & _UNSEEN
                    or self._is_beside_unseen(panel)
                ):
                    return panel
        return None

    def _is_beside_unseen(self, node: Node) -> bool:
        alike = node.get("class").split()[:1]
        return any(
            other.look & _UNSEEN and other.get("class").split()[:1] == alike
            for other in self._siblings(node, -20, 20)
        )

    def _panels_in_order(self, strip: Node, tabs: list[Node]) -> list[Node]:
        """Panels that nothing ties to their tabs but their number and their order."""
        inside = [node for node in strip.elements() if node.tag != "input"]
        if inside[::2] == tabs and len(inside) == 2 * len(tabs) and tabs[0].tag == "label":
            return inside[1::2]
        for holder in [strip, *self._above(strip)][:_REACH]:
            if holder not in self.parents:
                break
            after = self._siblings(holder, 1, 2 * len(tabs) + 4)
            holders = (node for node in after[:2] if len(node.children) < 200 + 4 * len(tabs))
            for group in (after, *map(Node.elements, holders)):
                marked = [node for node in group if _is_panel(node)]
                if len(marked) == len(tabs) and marked != after[:1]:
                    return marked
                shown = sum(not node.look & _UNSEEN for node in group)
                if len(group) == len(tabs) > 1 and shown == 1:
                    return group
                if len(marked) == len(tabs) == 1:
                    return marked
        return []

    def open_target(self, control: Node) -> None:
        if control in self._opened or control.look & HIDDEN:
            return
        if control.get("aria-haspopup") not in ("", "false"):
            return
        panel = self._target(control)
        if panel is None and control.get("aria-expanded") == "false":
            self._open_rows(control)
        if panel and panel.look & _UNSEEN and panel not in self._above(control):
            before = self._before(panel)
            is_labelled = before in (control, *self._above(control))
            self._open(panel, None if is_labelled else control, moves_label=False)

    def _open_rows(self, control: Node) -> None:
        """A control in a table's caption or first row folds the other rows."""
        above = list(islice(self._above(control), 6))
        table = next((node for node in above if node.tag == "table"), None)
        if table is None or table in self._opened or _is_popup(control):
            return
        if table not in self._first_rows:
            self._first_rows[table] = table.find("tr")
        if any(node is self._first_rows[table] or node.tag == "caption" for node in above):
            self._opened.add(table)
            rows = [row for part in table.elements() for row in (part, *part.elements())]
            folded = [row for row in rows if row.tag in _ROWS and row.look & _UNSEEN]
            for row in folded:
                show(row)
            if folded and len(control.text(20)) < 20 and control.tag not in ("th", "td", "tr"):
                control.look |= HIDDEN

    def open_if_folded(self, panel: Node) -> None:
        """Open a hidden element if what comes just before it is the control for it."""
        if panel.get("hidden") == "until-found":
            self._open(panel, None, moves_label=False)
            return
        # A style sheet may fold these before a script has made their control.
        is_part = panel.tag in _ROWS or "collapsible-content" in panel.get("class")
        if is_part and any("collaps" in up.get("class") for up in islice(self._above(panel), 2)):
            show(panel)
            return
        label = self._before(panel)
        if label is None or label.look & _UNSEEN:
            return
        if not 0 < len(text := label.text(_MAX_LABEL)) < _MAX_LABEL:
            return
        parts = [label, *label.descendants()]
        says_so = "false" in [part.attrs.get("aria-expanded") for part in parts]
        is_named = _folds(label) or _folds(panel)
        in_named = any(map(_folds, islice(self._above(panel), 2)))
        asks = text.rstrip(" +▾▼›").endswith(("?", "？"))
        if not (says_so or is_named or in_named or asks):
            return
        if _SOURCE.search(panel.names()) or panel.text(_MAX_LABEL) == label.text():
            return
        if _STATUS.search(f"{panel.names()} {panel.get('role')}") or any(
            part.get("aria-haspopup") not in ("", "false")
            or part in self._opened
            or self._target(part) not in (None, panel, label)
            for part in parts
        ):
            return
        can_be_pressed = any(
            part.tag in ("button", "label") or part.look & CLICKABLE or "onclick" in part.attrs
            for part in parts
            if not part.get("href") or "#" in part.get("href")
        )
        is_title = label.tag == "dt" or label.tag in HEADINGS
        if (
            says_so
            or (can_be_pressed and (is_named or in_named or asks))
            or ((is_named or in_named) and (asks or is_title))
            or (asks and is_title)
            or (_folds(label) and _folds(panel))
        ):
            self._open(panel, None, moves_label=False)

    def _target(self, control: Node) -> Node | None:
        return self._following.get(control) or self.ids.get(_pointer_of(control))

    def _open(self, panel: Node, label: Node | None, *, moves_label: bool) -> None:
        if panel in self._opened or _is_popup(panel):
            return
        self._opened.add(panel)
        show(panel)
        if panel.tag not in ("span", "a"):
            panel.look |= BLOCK
        if label is None or not panel.look & BLOCK:
            return
        self._opened.add(label)
        text = label.text(_MAX_LABEL) or label.get("aria-label")
        if len(text) > _MAX_LABEL:
            return
        if text:
            panel.children.insert(0, Node("legend", {}, BLOCK, [text]))
        if moves_label:
            label.look |= HIDDEN
            self._opened.update(label.descendants())
            if (field := self.ids.get(label.get("for"))) is not None:
                field.look |= HIDDEN

    def _above(self, node: Node) -> Iterator[Node]:
        while node in self.parents:
            yield (node := self.parents[node])


def _folds(node: Node) -> bool:
    return bool(node.attrs and _FOLDING.search(node.names()))


def _pointer_of(control: Node) -> str:
    for name in _POINTERS:
        if name in control.attrs and (value := control.get(name).strip()):
            return value.split()[0].lstrip("#")
    return control.get("href").partition("#")[2]


@lru_cache(maxsize=4096)
def _names_tabs(classes: str) -> bool:
    return bool(_TAB.search(classes.lower()))


def _tabs_of(strip: Node) -> list[Node]:
    if strip.get("role") == "tablist":
        return [node for node in strip.descendants() if node.get("role") == "tab"]
    parts = [node for node in strip.elements() if node.tag != "input"]
    if labels := [node for node in parts if node.tag == "label"]:
        return labels
    are_tabs = all(
        node.tag in ("li", "a", "button") or node.get("role") == "tab" or "tab" in node.names()
        for node in parts
    )
    is_short = all(0 < len(node.text(60)) < 60 and not _is_panel(node) for node in parts)
    return parts if are_tabs and len(parts) > 1 and is_short else []


def _is_panel(node: Node) -> bool:
    names = node.names()
    return node.get("role") == "tabpanel" or (
        "tab" in names.replace("table", "")
        and any(word in names for word in ("pane", "content", "block", "body"))
    )


def _is_popup(node: Node) -> bool:
    if node.get("role") == "tabpanel" or node.tag in ("body", "main"):
        return False
    return (
        node.tag in ("dialog", "nav", "form")
        or node.get("role") in _POPUP_ROLES
        or bool(_POPUP.search(node.names()))
    )
