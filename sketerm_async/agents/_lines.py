"""A tree as a model reads it. A model pays for every word, so nothing is said twice."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from .._wire.tree.nodes import Node
from .._wire.tree.writer import delta_lines, flat_line, is_interactive, subtree_end

# Texts come already cut from here, so the writer must cut none.
_UNCUT = 2
_TEXT_CHARS = 400
_LINES_CHARS = 1200
_HINT_CHARS = 120
_LEAD_IN_CHARS = 40
_LISTED_OPTIONS = 30
_LISTED_REMOVALS = 6
_WRAPPERS = frozenset({"cell", "generic", "gridcell", "group", "list", "listitem", "paragraph"})
_PLACE = re.compile(r"(^|, )at -?\d+,-?\d+( \d+x\d+)?$")
_MENTION = re.compile(r'^((?:[-~]|under) \[\d+\] \S+ "[^"]{40})[^"]{10,}"')


def tree_text(nodes: Sequence[Node]) -> str:
    """Indented lines, without the wrappers that hold one thing and say nothing."""
    depths: dict[int | None, int] = {}
    lines = []
    for node in nodes:
        depth = depths.get(node.parent, 0)
        is_mute = not (node.name or node.value or node.states or node.hint)
        if is_mute and node.role in _WRAPPERS and node.children == 1 and node is not nodes[0]:
            depths[node.id] = depth
        else:
            depths[node.id] = depth + 1
            lines.append(" " * depth + line(node))
    return "\n".join(lines)


def line(node: Node, around: str = "") -> str:
    """One node. Of a long text it has the part that holds `around`, or else the start."""
    starts = [max(text.casefold().find(around.casefold()), 0) for text in (node.name, node.value)]
    return flat_line(_shortened(node, *starts), _UNCUT)


def change_lines(
    old: Sequence[Node], new: Sequence[Node], seen: dict[int, Node], *, moves: bool
) -> list[str]:
    """What leads from one tree to the next. Only with `moves` is a new place a change."""
    known = seen | {node.id: node for node in old}
    after = {}
    for node in new:
        was = known.get(node.id, node)
        if not moves and without_place(was).hint == without_place(node).hint:
            was = replace(was, hint=node.hint)
        starts = _first_change(was.name, node.name), _first_change(was.value, node.value)
        after[node.id] = _shortened(node, *starts)
        if node.id in known:
            known[node.id] = _shortened(was, *starts)
    lines = delta_lines(
        [known[node.id] for node in old],
        list(after.values()),
        _UNCUT,
        {key: known[key] for key in seen},
    )
    lines = [_MENTION.sub(r'\1..."', each) for each in lines]
    removed = [each for each in lines if each.startswith("- ")]
    if len(removed) <= _LISTED_REMOVALS:
        return lines
    refs = "".join(each.split()[1] for each in removed)
    return [*(each for each in lines if not each.startswith("- ")), f"- {refs}"]


def without_place(node: Node) -> Node:
    return replace(node, hint=_PLACE.sub("", node.hint)) if node.hint else node


def condensed(nodes: Sequence[Node]) -> list[Node]:
    """`nodes` with a dropdown's options on its own line, and no name that a child repeats."""
    kept = []
    at = 0
    while at < len(nodes):
        node, at = nodes[at], at + 1
        if node.role == "combobox" and node.children:
            end = subtree_end(nodes, at - 1)
            if all(each.role in ("option", "group") for each in nodes[at:end]):
                node, at = _with_options(node, nodes[at:end]), end
        elif node.name and node.children and node.parent is not None and at < len(nodes):
            child = nodes[at]
            if child.parent == node.id and child.name == node.name:
                if is_interactive(node) and not (child.children or is_interactive(child)):
                    at += 1
                elif is_interactive(child) or not is_interactive(node):
                    node = replace(node, name="", cut=0)
        kept.append(node)
    return kept


def _with_options(dropdown: Node, inside: Sequence[Node]) -> Node:
    options = [each for each in inside if each.role == "option"]
    names = [each.name[:_HINT_CHARS] for each in options[:_LISTED_OPTIONS]]
    if len(options) > _LISTED_OPTIONS:
        names.append(f"and {len(options) - _LISTED_OPTIONS} more")
    chosen = ", ".join(each.name for each in options if "selected" in each.states)
    return replace(dropdown, value=chosen, hint=f"options: {' | '.join(names)}", children=0)


def _first_change(old: str, new: str) -> int:
    if old == new:
        return 0
    pairs = enumerate(zip(old, new, strict=False))
    return next((at for at, (was, now) in pairs if was != now), min(len(old), len(new)))


def _shortened(node: Node, name_at: int, value_at: int) -> Node:
    hint = node.hint
    if len(hint) > _HINT_CHARS and node.role != "combobox":
        place = _PLACE.search(hint)
        hint = f"{hint[:_HINT_CHARS]}...{place[0] if place else ''}"
    name, value = _part(node.name, name_at, node.cut), _part(node.value, value_at, 0)
    return replace(node, name=name, value=value, hint=hint, cut=0, children=0)


def _part(text: str, at: int, missing: int) -> str:
    """As much of `text` as a line has room for, with the character `at` in it."""
    limit = _LINES_CHARS if "\n" in text else _TEXT_CHARS
    if len(text) <= limit and not missing:
        return text
    start = 0 if at < limit // 2 else at - _LEAD_IN_CHARS
    part = text[start : start + limit]
    left_out = len(text) - len(part) + missing
    dots = "..." * (start + limit < len(text) + missing)
    return f"{'...' * bool(start)}{part}{dots} (+{left_out} chars in browser_read)"
