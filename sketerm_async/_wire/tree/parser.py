"""Reading the nodes of tree text.

The wire escapes nothing, so a name may hold quotes and line breaks. A record therefore ends only
where it fits its grammar and the next line starts another, and each quoted field is the shortest
that leaves a valid rest. Records are taken apart from their end, which keeps the work linear where
one backtracking pattern would be quadratic on text that a page chooses.
"""

import re
from collections.abc import Iterator, Mapping
from typing import Any

import msgspec

from .nodes import LINE_BREAK, NUMBER, TRUNCATED, Container, Node, has_header, with_hint

_CUT = rf"(?: \(\+(?P<cut>{NUMBER}) chars, expand \[{NUMBER}\]\))?"
_STATES = r"(?: \((?P<states>[a-z,]+)\))?"
_CHILDREN = rf"(?: \{{(?P<children>{NUMBER}) children\}})?"
_ROLE = r'(?: role=(?P<role>[^\s"]+))?'

_HEAD = re.compile(
    r"(?:(?P<marker>[-+~]) |(?P<under>under ))?"
    rf'(?P<indent> *)\[(?P<id>{NUMBER})\] (?P<role>[^\s"]+)'
)
# A whole node line with no quote inside a field. Nearly all are, and they need no taking apart.
_PLAIN = re.compile(
    rf'(?P<indent> *)\[(?P<id>{NUMBER})\] (?P<role>[^\s"]+)(?: "(?P<name>[^"]+)")?{_STATES}'
    rf'(?: value="(?P<value>[^"]*)")?{_CHILDREN}'
)
_NOTE = re.compile(
    r"carried \[|previous document dropped |restored unchanged: |\.\.\. earlier changes dropped"
    r"|reordered: \[|no focused node$|  in \["
)
# What may follow a record's last quote, by its marker.
_NODE_END = re.compile(_CUT + _STATES + _CHILDREN)
_ENDS = {
    None: _NODE_END,
    "+": _NODE_END,
    "-": re.compile(rf"(?: \(\+(?P<descendants>{NUMBER}) descendants\))?"),
    "~": re.compile(_ROLE + r"(?: states=\((?P<states>[a-z,]*)\))?(?P<restored> \(restored\))?"),
}
_BARE = re.compile(_STATES + _CHILDREN)
_VALUE_ONLY = re.compile(_STATES + ' value="')
_NAME_THEN_VALUE = re.compile('"' + _CUT + _STATES + ' value="')
_NAME_THEN_CHANGE = re.compile('"' + _ROLE + ' (?P<field>name|value)="')
_CONTEXT = re.compile(r'  in (?P<role>[^\s"]+) "')


def add_hints(text: str, hints: Mapping[int, str]) -> str:
    """The engine's tree text, each of whose records is one line, with `hints` by id."""

    def hinted(line: str) -> str:
        head = _HEAD.match(line)
        is_listed = head and not head["under"] and head["marker"] != "-"
        return with_hint(line, hints.get(int(head["id"]), "")) if head and is_listed else line

    return "\n".join(map(hinted, text.split("\n")))


def parse_hinted(text: str, page_id: int | None = None) -> tuple[Node, ...]:
    """As `parse_tree`, for the text of `add_hints`."""
    lines, hints = text.split("\n"), {}
    for at, line in enumerate(lines):
        if line.endswith(">") and (head := _HEAD.match(line)):
            lines[at], _, hints[int(head["id"])] = line[:-1].rpartition(" <")
    nodes = parse_tree("\n".join(lines), page_id)
    return tuple(
        msgspec.structs.replace(node, hint=hints[node.id]) if node.id in hints else node
        for node in nodes
    )


def parse_tree(text: str, page_id: int | None = None) -> tuple[Node, ...]:
    """The nodes of tree text, in order. Headers, notes and an unfinished last record give none."""
    nodes = []
    ancestors: list[tuple[int, int]] = []
    under = None
    in_form = text.startswith("query form")

    def parent_of(node_id: int, depth: int) -> int | None:
        while ancestors and ancestors[-1][0] >= depth:
            ancestors.pop()
        parent = ancestors[-1][1] if ancestors else under
        ancestors.append((depth, node_id))
        return parent

    for head, record in _records(text):
        if head and head.re is _PLAIN:
            indent, number, role, name, states, value, children = head.groups("")
            node_id, depth = int(number), len(indent) // 2
            node = Node(
                id=node_id,
                role=role,
                name=name.replace(LINE_BREAK, "\n"),
                value=value.replace(LINE_BREAK, "\n"),
                states=tuple(states.split(",")) if states else (),
                depth=depth,
                parent=parent_of(node_id, depth),
                children=int(children) if children else 0,
                page_id=page_id,
            )
            nodes.append(node)
            continue
        if head is None or head["under"]:
            under = int(head["id"]) if head else None
            ancestors.clear()
            continue
        node_id, marker = int(head["id"]), head["marker"]
        if marker in ("-", "~"):
            fields = _change_fields(record, head)
        else:
            end, context = _split_context(record, head) if in_form else (len(record), None)
            fields = _node_fields(record, head, end)
            depth = len(head["indent"]) // 2
            fields.update(depth=depth, parent=parent_of(node_id, depth), context=context)
        fields.update(id=node_id, role=head["role"], marker=marker, page_id=page_id)
        nodes.append(Node(**fields))
    return tuple(nodes)


def split_records(text: str) -> list[str]:
    """The text's records, headers and notes, each of which may span several lines."""
    return [record for _, record in _records(text)]


def _records(text: str) -> Iterator[tuple[re.Match[str] | None, str]]:
    lines = text.removesuffix("\n").split("\n")
    if lines[-1].startswith(TRUNCATED):
        lines.pop()
    heads = [_PLAIN.fullmatch(line) or _HEAD.match(line) for line in lines]
    index = 0
    while index < len(lines):
        first, head = index, heads[index]
        index += 1
        if head and head.re is _PLAIN and index < len(lines) and not heads[index]:
            head = _HEAD.match(lines[first])
        if head is None or head.re is _PLAIN:
            yield head, lines[first]
            continue
        fits = _fits(lines[first], head, len(lines[first]))
        opening = _opening(lines[first], head)
        if not fits and opening is None:
            # No quote is open, so no later line can complete it.
            continue
        while index < len(lines) and opening is not None:
            line = lines[index]
            if fits and (heads[index] or has_header(line) or _NOTE.match(line)):
                break
            fits = _closes(line, head, 0, len(line), named=opening == head.end() + 2)
            index += 1
        if fits:
            yield head, "\n".join(lines[first:index])


def _opening(record: str, head: re.Match[str]) -> int | None:
    """Where the first quoted field's text starts."""
    if record.startswith(' "', head.end()):
        return head.end() + 2
    value = _VALUE_ONLY.match(record, head.end()) if head["marker"] in (None, "+") else None
    return value.end() if value else None


def _closes(text: str, head: re.Match[str], start: int, end: int, *, named: bool) -> bool:
    quote = text.rfind('"', start, end)
    ending = _ENDS[head["marker"]].fullmatch(text, quote + 1, end) if quote >= 0 else None
    return ending is not None and (named or not (ending["cut"] or ending["states"]))


def _fits(record: str, head: re.Match[str], end: int) -> bool:
    opening = _opening(record, head)
    if opening is not None:
        return _closes(record, head, opening, end, named=opening == head.end() + 2)
    if head["marker"] in ("-", "~"):
        return False
    bare = _BARE.match(record, head.end(), end)
    return bare is not None and (bare.end() == end or bool(_CONTEXT.match(record, bare.end())))


def _split_context(record: str, head: re.Match[str]) -> tuple[int, Container | None]:
    if record.endswith('"'):
        for found in _CONTEXT.finditer(record, head.end(), len(record) - 1):
            if _fits(record, head, found.start()):
                return found.start(), Container(found["role"], record[found.end() : -1])
    return len(record), None


def _node_fields(record: str, head: re.Match[str], end: int) -> dict[str, Any]:
    opening = _opening(record, head)
    name = value = ""
    if opening is None:
        parts = ending = _BARE.match(record, head.end(), end)
    else:
        quote = record.rfind('"', opening, end)
        parts = ending = _NODE_END.match(record, quote + 1, end)
        assert ending
        if opening > head.end() + 2:
            parts, value = _VALUE_ONLY.match(record, head.end()), record[opening:quote]
        elif not (ending["cut"] or ending["states"]) and (
            split := _NAME_THEN_VALUE.search(record, opening, quote)
        ):
            parts, name, value = split, record[opening : split.start()], record[split.end() : quote]
        else:
            name = record[opening:quote]
    assert parts
    assert ending
    cut = int(parts["cut"] or 0) if name else 0
    return {
        "name": (name.removesuffix("...") if cut else name).replace(LINE_BREAK, "\n"),
        "cut": cut,
        "states": tuple(parts["states"].split(",")) if parts["states"] else (),
        "value": value.replace(LINE_BREAK, "\n"),
        "children": int(ending["children"] or 0),
    }


def _change_fields(record: str, head: re.Match[str]) -> dict[str, Any]:
    opening, quote = head.end() + 2, record.rfind('"')
    ending = _ENDS[head["marker"]].match(record, quote + 1)
    assert ending
    name, value = record[opening:quote], ""
    if head["marker"] == "-":
        return {"name": name, "descendants": int(ending["descendants"] or 0)}
    changed = []
    if ending["role"]:
        changed.append("role")
    elif split := _NAME_THEN_CHANGE.search(record, opening, quote):
        name, rest = record[opening : split.start()], record[split.end() : quote]
        changed = ["role", split["field"]] if split["role"] else [split["field"]]
        if split["field"] == "value":
            value = rest
        elif '" value="' in rest:
            value = rest.partition('" value="')[2]
            changed.append("value")
    if ending["states"] is not None:
        changed.append("states")
    return {
        "name": name.replace(LINE_BREAK, "\n"),
        "value": value.replace(LINE_BREAK, "\n"),
        "states": tuple(ending["states"].split(",")) if ending["states"] else (),
        "changed": tuple(changed),
        "restored": bool(ending["restored"]),
    }
