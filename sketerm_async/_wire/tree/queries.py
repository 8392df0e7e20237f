"""Searching a tree: the kinds of `web_query`, and `web_act`'s choice of a target by name."""

from collections.abc import Sequence

import msgspec

from ..errors import ConflictError, NotFoundError
from .nodes import CONTROL_ROLES, Node, best_matches, canonical_role, safe_name
from .query_kinds import QueryKind
from .writer import (
    flat_line,
    is_interactive,
    join_lines,
    mention,
    subtree_end,
    subtree_span,
    tree_lines,
)

_FIELD_ROLES = CONTROL_ROLES - {
    "button",
    "link",
    "menuitem",
    "option",
    "summary",
    "tab",
    "treeitem",
}
_AMBIGUOUS_SHOWN = 8


class _Within(msgspec.Struct):
    text: str
    name: str = ""
    role: str | None = None


def run_query(nodes: Sequence[Node], kind: QueryKind, arg: str) -> str:
    """The `matches` text of a query. A miss is an answer too."""
    if kind == "find_text":
        found = holding_text(nodes, arg)
        header = f'query find "{safe_name(arg)}" {len(found)} matches'
        return join_lines(header, [flat_line(node) for node in found])
    if kind == "focused":
        focused = [flat_line(node) for node in nodes if "focused" in node.states]
        return join_lines("query focused", focused[-1:] or ["no focused node"])
    if kind == "within_text":
        return _query_within(nodes, arg)
    if kind == "form" and not arg:
        return _query_form(nodes, slice(None), "query form")
    header = f"query {kind} [{safe_name(arg)}]"
    span = subtree_span(nodes, int(arg)) if arg.isdecimal() and len(arg) <= 10 else None
    if span is None:
        return join_lines(f"{header} unknown id", [])
    if kind == "form":
        return _query_form(nodes, span, header)
    return join_lines(header, tree_lines(nodes[span]))


def holding_text(nodes: Sequence[Node], text: str) -> list[Node]:
    """The nodes whose name or value contains `text`, in any case."""
    wanted = " ".join(text.split()).casefold()

    def holds(found: str) -> bool:
        return wanted in " ".join(found.split()).casefold()

    return [node for node in nodes if holds(node.name) or (node.value and holds(node.value))]


def find_named(
    nodes: Sequence[Node],
    name: str,
    *,
    role: str | None = None,
    nth: int = 0,
    within: int | None = None,
    within_text: str | None = None,
) -> Node:
    """The target of a `web_act` by name. Several matches are no error there: `nth` picks."""
    if within is not None:
        span = subtree_span(nodes, within)
        if span is None:
            raise NotFoundError(f"no node [{within}] in the page to look within")
        nodes = nodes[span]
    if within_text is None:
        found = _named(nodes, name, role)
    else:
        places = _places(nodes, _Within(within_text, name, role))
        if len(places) > 1:
            raise ConflictError(f"{within_text!r} is beside {name!r} in {len(places)} places")
        found = places[0][1] if places else []
    if nth >= len(found):
        raise NotFoundError(f"{len(found)} nodes match {name!r}, so there is no match {nth}")
    return found[nth]


def _named(nodes: Sequence[Node], name: str, role: str | None) -> list[Node]:
    if role:
        nodes = [node for node in nodes if node.role == canonical_role(role)]
    found = best_matches(nodes, name, lambda node: node.name) if name else list(nodes)
    found = found or best_matches(nodes, name, lambda node: node.value)
    return [node for node in found if is_interactive(node)] or found


def _places(nodes: Sequence[Node], wanted: _Within) -> list[tuple[Node, list[Node]]]:
    """Each smallest container that holds both the text and a match, with its matches."""
    parents = {node.id: node.parent for node in nodes}

    def containers(found: Sequence[Node]) -> set[int]:
        ids = set()
        for node in found:
            current: int | None = node.id
            while current in parents and current not in ids:
                ids.add(current)
                current = parents[current]
        return ids

    matches = _named(nodes, wanted.name, wanted.role)
    anchors = best_matches(nodes, wanted.text, lambda node: node.name)
    both = containers(anchors or holding_text(nodes, wanted.text)) & containers(matches)
    smallest = both - {parents[node_id] for node_id in both}
    matched = {node.id for node in matches}
    return [
        (node, [inner for inner in nodes[at : subtree_end(nodes, at)] if inner.id in matched])
        for at, node in enumerate(nodes)
        if node.id in smallest
    ]


def _query_within(nodes: Sequence[Node], arg: str) -> str:
    try:
        wanted = msgspec.json.decode(arg, type=_Within)
    except msgspec.DecodeError:
        return join_lines("query within: bad arguments", [])
    header = f'query within "{safe_name(wanted.text)}"'
    if not holding_text(nodes, wanted.text):
        return join_lines(f"{header} 0 matches: the text is not in the page", [])
    places = _places(nodes, wanted)
    if not places:
        return join_lines(f'{header} no candidate named "{safe_name(wanted.name)}"', [])
    if len(places) > 1:
        shown = [f"  in {flat_line(place)}" for place, _ in places[:_AMBIGUOUS_SHOWN]]
        return join_lines(f"{header} ambiguous: the text is in {len(places)} places", shown)
    anchor, found = places[0]
    header = f"{header} anchor {mention(anchor)} {len(found)} matches"
    return join_lines(header, [flat_line(node) for node in found])


def _query_form(nodes: Sequence[Node], span: slice, header: str) -> str:
    groups: dict[int | None, Node | None] = {}
    for node in nodes:
        is_group = node.name and node.parent is not None
        groups[node.id] = node if is_group else groups.get(node.parent)
    lines = []
    for node in nodes[span]:
        if node.role in _FIELD_ROLES:
            group = groups.get(node.parent)
            context = f"  in {mention(group).partition(' ')[2]}" if group else ""
            lines.append(flat_line(node) + context)
    return join_lines(f"{header} {len(lines)} controls", lines)
