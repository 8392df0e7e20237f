"""Writing tree text: whole trees, deltas, the interactive form, and the cut at a budget.

A tree here is a list of nodes in document order, with `depth`, `parent` and `children` set.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence

from msgspec.structs import replace

from .nodes import (
    CONTROL_ROLES,
    NAME_LIMITS,
    TRUNCATED,
    Node,
    node_line,
    safe_name,
    safe_value,
    with_hint,
)

_VALUE_LIMIT = 200
_URL_LIMIT = 200
# Fewer returning nodes than this are listed again, which saves the reader a look back.
_RESTORED_FROM = 30
_NOTED_NODES = 10

_SIGNPOSTS = frozenset({"alert", "alertdialog", "dialog", "heading", "iframe", "more", "status"})
_LANDMARKS = frozenset(
    {"banner", "complementary", "contentinfo", "form", "main", "navigation", "search"}
)
_ROWS = frozenset({"article", "listitem", "row"})
_MESSAGES = frozenset({"alert", "heading", "status"})
_UNNAMED_FIELDS = CONTROL_ROLES - {"button", "link", "menuitem", "option", "tab", "treeitem"}
_TARGET_STATES = frozenset({"clickable", "draggable", "focusable"})
_ROW_TEXT_LIMIT = 80
_MESSAGE_LIMIT = 400


def tree_header(document: int, revision: int, url: str, scope: int | None = None) -> str:
    """The first line of a whole tree or of a scoped one."""
    shown = safe_name(url if len(url) <= _URL_LIMIT else f"{url[:_URL_LIMIT]}...")
    header = f"doc {document} rev {revision} url {shown}"
    return header if scope is None else f"{header} scope [{scope}]"


def join_lines(header: str, lines: Sequence[str]) -> str:
    """Tree text, in which every line ends in a line break."""
    return "\n".join([header, *lines, ""])


def _value(node: Node, limit: int) -> str:
    limit = max(limit, _VALUE_LIMIT)
    # The grammar can mark only a name as cut, so a value says so itself.
    if len(node.value) <= limit:
        return node.value
    return f"{node.value[:limit]}... (cut, expand [{node.id}])"


def flat_line(node: Node, detail: int = 1) -> str:
    """A node's line, with its name cut as `detail` says."""
    name, cut, limit = node.name, node.cut, NAME_LIMITS[detail]
    if len(name) > limit:
        name, cut = name[:limit], cut + len(name) - limit
    value = node.value and _value(node, limit)
    line = node_line(node.id, node.role, name, cut, ",".join(node.states), value, node.children)
    return with_hint(line, node.hint) if node.hint else line


def tree_lines(nodes: Sequence[Node], detail: int = 1) -> list[str]:
    """The indented lines of a tree, with its root at the margin."""
    margin = nodes[0].depth if nodes else 0
    return ["  " * (node.depth - margin) + flat_line(node, detail) for node in nodes]


def mention(node: Node, detail: int = 1) -> str:
    """A node as `under`, `-` and `~` lines name it."""
    return f'[{node.id}] {node.role} "{safe_name(node.name[: NAME_LIMITS[detail]])}"'


def subtree_span(nodes: Sequence[Node], node_id: int) -> slice | None:
    """Where a node and its descendants are in a tree; None if it is not there."""
    start = next((index for index, node in enumerate(nodes) if node.id == node_id), None)
    return None if start is None else slice(start, subtree_end(nodes, start))


def subtree_end(nodes: Sequence[Node], start: int) -> int:
    """The index after the last descendant of the node at `start`."""
    end = start + 1
    while end < len(nodes) and nodes[end].depth > nodes[start].depth:
        end += 1
    return end


def delta_lines(
    old: Sequence[Node],
    new: Sequence[Node],
    detail: int = 1,
    seen: Mapping[int, Node] = {},
    *,
    order_lines: Callable[[list[int]], list[str]] | None = None,
) -> list[str]:
    """The lines that lead from one tree of a document to another.

    `seen` holds nodes that the reader was shown earlier. Many of those coming back, as when a
    modal dialog closes, are named in one line and not listed again. `order_lines` words the change
    for the parents whose children have a new order.
    """
    before = {node.id: node for node in old}
    after = {node.id: node for node in new}
    returned = {key: seen[key] for key in after if key not in before and key in seen}
    if len(returned) < _RESTORED_FROM:
        returned = {}
    known = before | returned

    lines = []
    if returned:
        sizes = _subtree_sizes([node for node in new if node.id in returned])
        parts = [f"{mention(after[root], 0)} ({size} nodes)" for root, size in sizes.items()]
        lines.append(f"restored unchanged: {_some(parts)}")
    if reordered := reordered_parents(old, new):
        mentions = [mention(after[parent], 0) for parent in reordered]
        lines += order_lines(reordered) if order_lines else [f"reordered: {_some(mentions)}"]

    # The `under` parent, then the added nodes that the latest `+` line is nested in.
    path: list[int] = []
    for node in new:
        if node.id in known or node.parent is None:
            continue
        while path and path[-1] != node.parent:
            path.pop()
        if not path:
            path.append(node.parent)
            lines.append(f"under {mention(after[node.parent], detail)}")
        lines.append(f"+ {'  ' * (len(path) - 1)}{flat_line(node, detail)}")
        path.append(node.id)

    for root, size in _subtree_sizes([node for node in old if node.id not in after]).items():
        descendants = f" (+{size - 1} descendants)" if size > 1 else ""
        lines.append(f"- {mention(before[root], detail)}{descendants}")

    for node in new:
        was = known.get(node.id)
        if was is not None and was != node and (changes := _changes(was, node, detail)):
            restored = " (restored)" if node.id in returned else ""
            lines.append(f"~ {mention(node, detail)}{changes}{restored}")
    return lines


def _some(parts: Sequence[str]) -> str:
    more = len(parts) - _NOTED_NODES
    return ", ".join(parts[:_NOTED_NODES]) + (f" and {more} more" if more > 0 else "")


def _subtree_sizes(nodes: Sequence[Node]) -> Counter[int]:
    """For each of `nodes` whose parent is not among them, how many of them it stands for."""
    roots: dict[int | None, int] = {}
    for node in nodes:
        roots[node.id] = roots.get(node.parent, node.id)
    return Counter(roots.values())


def reordered_parents(old: Sequence[Node], new: Sequence[Node]) -> list[int]:
    """The parents that were given an existing node, or whose children changed places."""
    places = {node.id: (node.parent, index) for index, node in enumerate(old)}
    latest: dict[int, int] = defaultdict(int)
    parents = {}
    for node in new[1:]:
        if node.id in places and node.parent in places:
            parent, index = places[node.id]
            if parent != node.parent or index < latest[node.parent]:
                parents[node.parent] = True
            else:
                latest[node.parent] = index
    return list(parents)


def _changes(was: Node, node: Node, detail: int) -> str:
    changes = f" role={node.role}" if node.role != was.role else ""
    if (node.name, node.cut) != (was.name, was.cut):
        changes += f' name="{safe_name(node.name[: NAME_LIMITS[detail]])}"'
    if node.value != was.value:
        changes += f' value="{safe_value(_value(node, NAME_LIMITS[detail]))}"'
    if node.states != was.states:
        changes += f" states=({','.join(node.states)})"
    return with_hint(changes, node.hint) if node.hint != was.hint else changes


def is_interactive(node: Node) -> bool:
    """Whether the node takes input."""
    return node.role in CONTROL_ROLES or not _TARGET_STATES.isdisjoint(node.states)


def interactive_tree(nodes: Sequence[Node], also: Collection[int] = ()) -> list[Node]:
    """Only what takes input, and enough around it to tell one "Delete" button from the next."""
    holders: set[int | None] = set()
    for node in reversed(nodes):
        if node.id in holders or is_interactive(node):
            holders.add(node.parent)
    labels = _labels(nodes) | set(also)

    kept: list[Node] = []
    # For every node: the nearest kept node at or above it, and the depth of that one's children.
    anchors: dict[int | None, tuple[int | None, int]] = {}
    for at, node in enumerate(nodes):
        parent, depth = anchors[node.id] = anchors.get(node.parent, (None, 0))
        is_container = node.id in holders
        takes_text = node.role in _ROWS or node.role in _SIGNPOSTS or "clickable" in node.states
        takes_text = takes_text or _is_message(node) or node.role in ("combobox", "listbox")
        if (takes_text or (node.role == "paragraph" and is_container)) and not node.name:
            node = _named_by_content(nodes, at, only_message=not takes_text)
        if (
            not kept
            or is_interactive(node)
            or node.role in _SIGNPOSTS
            or node.id in labels
            or "scrollable" in node.states
            or _is_message(node)
            or (is_container and node.name)
            or (node.role in _LANDMARKS and (is_container or node.hint))
        ):
            kept.append(replace(node, parent=parent, depth=depth, children=0))
            anchors[node.id] = (node.id, depth + 1)
    return kept


def _is_message(node: Node) -> bool:
    return node.role in _MESSAGES or node.hint in ("message", "error message")


def _labels(nodes: Sequence[Node]) -> set[int]:
    """The texts beside fields that have no name: after a box to tick, and before any other."""
    labels = set()
    for at, node in enumerate(nodes):
        if node.role in _UNNAMED_FIELDS and not node.name:
            before, after = nodes[max(at - 3, 1) : at][::-1], nodes[at + 1 : at + 3]
            for side in (after, before) if node.role in ("checkbox", "radio") else (before,):
                near = next((each for each in side if each.name or is_interactive(each)), None)
                if near and not is_interactive(near):
                    labels.add(near.id)
                    break
    return labels


def _named_by_content(nodes: Sequence[Node], at: int, *, only_message: bool) -> Node:
    """A container under its text. A message is whole, with the links that are words of it."""
    node, inside = nodes[at], nodes[at + 1 : subtree_end(nodes, at)]
    is_sentence = (
        len(inside) > 2
        and all(each.role in ("text", "link", "code") for each in inside)
        and inside[0].role == inside[-1].role == "text"
    )
    if is_sentence or _is_message(node):
        text = " ".join(each.name for each in inside if each.name and each.role != "button")
        limit = _MESSAGE_LIMIT
        if only_message and len(text) > _ROW_TEXT_LIMIT:
            return node
    elif only_message:
        return node
    else:
        left_out: set[int | None] = set()
        for each in inside:
            if each.role in CONTROL_ROLES or each.role in _ROWS or each.parent in left_out:
                left_out.add(each.id)
        text = " / ".join(each.name for each in inside if each.name and each.id not in left_out)
        limit = _ROW_TEXT_LIMIT
    return replace(node, name=text[:limit], cut=max(0, len(text) - limit))


def fit_lines(
    lines: Sequence[str], budget: int, advice: str, measure: Callable[[str], int] = len
) -> tuple[str, int]:
    """As many leading `lines` as fit `budget` as text, and their number.

    If some are left out, a last line within the budget says so and gives the `advice`.
    """

    def note(shown: int) -> str:
        return f"{TRUNCATED} {shown} of {len(lines)} lines shown; {advice}"

    room = budget - measure(note(len(lines))) - 1
    used = shown = 0
    for line in lines:
        used += measure(line) + 1
        if used > budget:
            return "\n".join([*lines[:shown], note(shown), ""]), shown
        shown += used <= room
    return "\n".join([*lines, ""]), len(lines)
