"""A tree as a model reads it. A model pays for every word, so nothing is said twice."""

import itertools
import math
import re
from collections import Counter
from collections.abc import Sequence

from msgspec.structs import replace

from .._wire.tree.nodes import Node, safe_name
from .._wire.tree.writer import (
    delta_lines,
    flat_line,
    is_interactive,
    mention,
    subtree_end,
)

# Texts come already cut from here, so the writer must cut none.
_UNCUT = 2
_TEXT_CHARS = 400
_LINES_CHARS = 1200
_HINT_CHARS = 120
_LEAD_IN_CHARS = 40
_LISTED_OPTIONS = 30
_LISTED_REMOVALS = 6
_LISTED_ORDERS = 5
_WRAPPERS = frozenset({"cell", "generic", "gridcell", "group", "list", "listitem", "paragraph"})
_NAMED_BY_ICONS = frozenset({"button", "link", "menuitem", "tab"})
_SURROUNDINGS = frozenset({"banner", "complementary", "contentinfo", "navigation"})
_MARKS = frozenset({"generic", "image", "shape", "text"})
_RUN_FROM = 20
_LISTED_ROWS = 12
_UNITS = ("", "second", "minute", "hour", "day")
_AGO = re.compile(r"\b(?:(?:just )?now|(\d{1,9}|an?) (second|minute|hour|day)s? ago)\b")
_FOLDED_FROM = 6
_AS_BEFORE = "as on the last page; a snapshot lists it"
_PLACE = re.compile(r"(^|, )at -?\d+,-?\d+( \d+x\d+)?$")
_CHANGED = re.compile(r"~ \[(\d+)\]")
_MENTION = re.compile(
    r'^((?:[-~]|under) \[\d+\] (?!alert |status |option )\S+ "[^"]{40})[^"]{10,}"'
)


def tree_text(nodes: Sequence[Node], room: float = math.inf) -> str:
    """Indented lines, without the wrappers that hold one thing and say nothing.

    It is empty if they need more than `room` characters.
    """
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
            if (room := room - len(lines[-1]) - 1) < -1:
                return ""
    return "\n".join(lines)


def line(node: Node, around: str = "") -> str:
    """One node. Of a long text it has the part that holds `around`, or else the start."""
    starts = [max(text.casefold().find(around.casefold()), 0) for text in (node.name, node.value)]
    return flat_line(_shortened(node, *starts), _UNCUT)


def change_lines(
    old: Sequence[Node], new: Sequence[Node], seen: dict[int, Node], *, moves: bool
) -> list[str]:
    """What leads from one tree to the next. Only with `moves` is a new place a change."""
    before = {node.id: node for node in old}
    known, after = seen | before, {}
    for node in new:
        if before.get(node.id) == node and len(node.name) <= _TEXT_CHARS:
            after[node.id] = node
            continue
        was = known.get(node.id, node)
        if not moves and without_place(was).hint == without_place(node).hint:
            was = replace(was, hint=node.hint)
        if "focused" not in node.states and set(was.states) - {"focused"} == set(node.states):
            was = replace(was, states=node.states)
        if _has_only_aged(was.name, node.name):
            was = replace(was, name=node.name)
        starts = _first_change(was.name, node.name), _first_change(was.value, node.value)
        after[node.id] = _shortened(node, *starts)
        if node.id in known:
            known[node.id] = _shortened(was, *starts)
    # A box that has gone goes by its first text.
    texts: dict[int | None, str] = {}
    for node in reversed(old):
        if node.id not in after and (text := node.name or texts.get(node.id)):
            texts[node.parent] = text
            known[node.id] = _shortened(replace(node, name=text), 0, 0)
    lines = delta_lines(
        [known[node.id] for node in old],
        list(after.values()),
        _UNCUT,
        {key: known[key] for key in seen},
        order_lines=lambda parents: [_order_line(new, each) for each in parents[:_LISTED_ORDERS]],
    )
    lines = [_MENTION.sub(r'\1..."', _renamed(each, known, after)) for each in lines]
    removed = [each for each in lines if each.startswith("- ")]
    if len(removed) <= _LISTED_REMOVALS:
        return lines
    refs = "".join(each.split()[1] for each in removed)
    return [*(each for each in lines if not each.startswith("- ")), f"- {refs}"]


def as_redrawn(old: Sequence[Node], new: Sequence[Node]) -> list[Node]:
    """`old`, in which a plain text that the page has only written again has its new ref."""
    old_ids, new_ids = {node.id for node in old}, {node.id for node in new}
    added = {(n.parent, n.name): n.id for n in new if n.id not in old_ids and _is_text(n)}
    return [
        replace(node, id=added.pop((node.parent, node.name), node.id))
        if node.id not in new_ids and _is_text(node)
        else node
        for node in old
    ]


def _order_line(nodes: Sequence[Node], parent: int) -> str:
    """The children of `parent` as they now stand, each by its first text."""
    start = next(at for at, node in enumerate(nodes) if node.id == parent)
    texts: dict[int, str] = {}
    for node in nodes[start + 1 : subtree_end(nodes, start)]:
        child = node.id if node.parent == parent else next(reversed(texts))
        texts[child] = texts.get(child) or safe_name(node.name)[:_LEAD_IN_CHARS]
    listed = [f'[{ref}] "{text}"' for ref, text in itertools.islice(texts.items(), _LISTED_ROWS)]
    more = f", and {len(texts) - len(listed)} more" * (len(texts) > len(listed))
    return f"reordered: {mention(nodes[start], 0)} is now {', '.join(listed)}{more}"


def _renamed(line: str, old: dict[int, Node], new: dict[int, Node]) -> str:
    """The wire's line for a change of name has the new one twice. This has the old one first."""
    changed = _CHANGED.match(line)
    if changed is None:
        return line
    was, node = old[int(changed[1])], new[int(changed[1])]
    if was.name == node.name:
        return line
    said = f"~ {mention(node, _UNCUT)}"
    if node.role in ("alert", "status"):
        # A message replaces the last, which is of no more interest.
        return line.replace(f' name="{safe_name(node.name)}"', "", 1)
    return f"~ {mention(was, _UNCUT)}{line.removeprefix(said)}"


def without_place(node: Node) -> Node:
    return replace(node, hint=_PLACE.sub("", node.hint)) if node.hint else node


def condensed(nodes: Sequence[Node]) -> list[Node]:
    """`nodes` with a dropdown's options on its own line, and no name said twice."""
    kept = []
    at = 0
    while at < len(nodes):
        node, at = _undoubled(nodes[at]), at + 1
        after = nodes[at] if at < len(nodes) and node.parent is not None else None
        inside = nodes[at : at + node.children]
        if node.role == "combobox" and node.children:
            end = subtree_end(nodes, at - 1)
            if all(each.role in ("option", "group") for each in nodes[at:end]):
                node, at = _with_options(node, nodes[at:end]), end
        elif node.role == "listbox" and node.value:
            options = nodes[at : subtree_end(nodes, at - 1)]
            chosen = ", ".join(each.name for each in options if "selected" in each.states)
            node = replace(node, value=chosen or node.value)
        elif node.name and inside and all(map(_is_text, inside)) and _spells(inside, node.name):
            node, at = replace(node, children=0), at + len(inside)
        elif node.name and after and after.name == node.name:
            if _is_text(node) and is_interactive(after) and after.role not in ("button", "link"):
                continue
            is_wrapper = is_interactive(after) or not is_interactive(node)
            if node.children and is_wrapper and node.role not in ("combobox", "listbox"):
                node = replace(node, name="", cut=0)
        kept.append(node)
    return kept


def without_repeats(nodes: Sequence[Node], last_page: Sequence[Node]) -> list[Node]:
    """`nodes` with one line for each menu, header or footer that the last page had too."""

    def parts(tree: Sequence[Node]) -> dict[int, tuple[tuple[str, str, str], ...]]:
        return {
            at: tuple((n.role, n.name, n.value) for n in tree[at : subtree_end(tree, at)])
            for at, node in enumerate(tree)
            if node.role in _SURROUNDINGS
        }

    known, found = set(parts(last_page).values()), parts(nodes)
    kept = []
    at = 0
    while at < len(nodes):
        if found.get(at) in known and len(found[at]) >= _FOLDED_FROM:
            kept.append(replace(nodes[at], hint=_AS_BEFORE, children=0))
            at += len(found[at])
        else:
            kept.append(nodes[at])
            at += 1
    return kept


def without_runs(nodes: Sequence[Node]) -> list[Node]:
    """`nodes` with only the start of each long run of like marks, such as a heat map's squares."""

    def kind(node: Node) -> object:
        is_mark = node.role == "shape" or not any(map(str.isalpha, node.name))
        is_mark &= not (node.children or node.value) and node.role in _MARKS
        return (node.parent, node.role, node.states) if is_mark else node.id

    kept = []
    for _, group in itertools.groupby(nodes, kind):
        run = list(group)
        if len(run) >= _RUN_FROM:
            hint = f"and {len(run) - 3} more like it; a full snapshot lists them"
            run = [*run[:2], replace(run[2], hint=hint)]
        kept += run
    return kept


def without_bulk(nodes: Sequence[Node]) -> list[Node]:
    """`nodes` with only the first rows of each long table or list, and each link only once."""
    kept, links, rows = list[Node](), set[tuple[str, str]](), Counter[int | None]()
    at = 0
    while at < len(nodes):
        node, link = nodes[at], (nodes[at].name, nodes[at].hint)
        rows[node.parent] += (is_row := node.role in ("row", "option"))
        is_repeat = node.role == "link" and node.hint.startswith("to ") and link in links
        if is_repeat or (
            is_row and rows[node.parent] > _LISTED_ROWS and "selected" not in node.states
        ):
            at = subtree_end(nodes, at)
            continue
        links.add(link)
        kept.append(node)
        at += 1
    cut = "not all are listed: use find or table"
    return [
        replace(node, hint=f"{node.hint}, {cut}".removeprefix(", "))
        if rows[node.id] > _LISTED_ROWS
        else node
        for node in kept
    ]


def _has_only_aged(old: str, new: str) -> bool:
    """Whether the texts differ only in that "2 minutes ago" has become "3 minutes ago"."""

    def ages(text: str) -> list[tuple[int, int]]:
        return [
            (_UNITS.index(unit), int(n) if n.isdigit() else 1) for n, unit in _AGO.findall(text)
        ]

    return old != new and _AGO.sub("", old) == _AGO.sub("", new) and ages(old) < ages(new)


def _undoubled(node: Node) -> Node:
    """An icon's text and the word beside it often make a name such as "Save Save"."""
    half = node.name[: len(node.name) // 2]
    is_doubled = half and node.name == f"{half} {half}" and node.role in _NAMED_BY_ICONS
    return replace(node, name=half) if is_doubled and not half.isdigit() else node


def _is_text(node: Node) -> bool:
    return node.role == "text" and not (node.states or node.hint or node.children)


def _spells(texts: Sequence[Node], name: str) -> bool:
    return "".join(each.name for each in texts).replace(" ", "") == name.replace(" ", "")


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
        hint = f"{hint[: _HINT_CHARS // 2]}...{hint[-_HINT_CHARS // 3 :]}"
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
