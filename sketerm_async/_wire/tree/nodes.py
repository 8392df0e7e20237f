"""Tree text: a node, and its line in a snapshot, a delta or a query."""

import re
from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple, TypeVar

import msgspec

from ..public import public

T = TypeVar("T")

#: Stands for a line break, where a real one would let a page start a line of its own.
LINE_BREAK = "\N{SYMBOL FOR NEWLINE}"
#: Stands for a quote in a name that could otherwise be read as ending early.
INNER_QUOTE = "\N{RIGHT DOUBLE QUOTATION MARK}"
TRUNCATED = "... truncated:"
#: The longest name at each `detail`.
NAME_LIMITS = (40, 160, 4000)
#: The roles that take input.
CONTROL_ROLES = frozenset(
    {"button", "checkbox", "colorpicker", "combobox", "link", "listbox", "menuitem"}
    | {"menuitemcheckbox", "menuitemradio", "option", "radio", "searchbox", "slider"}
    | {"spinbutton", "summary", "switch", "tab", "textbox", "treeitem"}
)


@public
class Container(NamedTuple):
    """The role and name of the group that contains a form field, as `Node.context`."""

    role: str
    name: str


@public
class Node(msgspec.Struct, frozen=True, kw_only=True, gc=False):
    """One element of a snapshot. Pass it to an action to act on that element."""

    id: int
    """The element's ref. Within one page it is never given to another element."""
    role: str
    name: str = ""
    """The accessible name; for an element that holds only text, that text."""
    value: str = ""
    """A field's value. A password shows only its length."""
    states: tuple[str, ...] = ()
    """The element's states, such as `checked`, `disabled` or `focused`."""
    depth: int = 0
    parent: int | None = None
    """The parent's ref, if the snapshot shows the parent."""
    children: int = 0
    """How many direct children it has."""
    cut: int = 0
    """How many characters of the name were truncated. `Page.expand` returns the full text."""
    marker: Literal["+", "-", "~"] | None = None
    """In a delta, whether the node was added (`+`), removed (`-`) or changed (`~`)."""
    changed: tuple[str, ...] = ()
    """Which of `role`, `name`, `value` and `states` changed, in a delta. The rest may be unset."""
    descendants: int = 0
    """How many descendants were removed with this node, in a delta."""
    restored: bool = False
    """Whether this node had left the page and is back, in a delta."""
    context: Container | None = None
    """The group that contains this field, in the result of `Page.form_fields`."""
    hint: str = ""
    """With `hints=True`: a link's target, a field's type, or the look of a nameless control."""
    page_id: int | None = None
    """The `handle` of the node's page. Passing the node to another page is an error."""

    def __str__(self) -> str:
        states = ",".join(self.states)
        return with_hint(
            node_line(self.id, self.role, self.name, self.cut, states, self.value), self.hint
        )


def best_matches(
    candidates: Iterable[T], wanted: str, key: Callable[[T], str], *, exact: bool = False
) -> list[T]:
    """The candidates named `wanted` in any case or, if none is, those whose name contains it.

    With `exact`, only the whole name in its own case counts. Runs of whitespace never matter.
    """
    fold: Callable[[str], str] = str if exact else str.casefold
    wanted = fold(" ".join(wanted.split()))
    named = [(fold(" ".join(key(candidate).split())), candidate) for candidate in candidates]
    whole = [candidate for name, candidate in named if name == wanted]
    return whole if whole or exact else [candidate for name, candidate in named if wanted in name]


def canonical_role(role: str) -> str:
    """`role` as trees spell it."""
    return "image" if role.lower() == "img" else role.lower()


NUMBER = r"[0-9]{1,10}"
_HEADER = re.compile(
    rf"doc {NUMBER} rev {NUMBER} url |delta rev {NUMBER}->|delta scope \[|scope \[|query "
)
_BREAKS = re.compile(r"\r\n|[\n\r\v\f\x85\u2028\u2029]")
_NOT_IN_HINTS = str.maketrans('<>"', f"‹›{INNER_QUOTE}")
_CONTROLS = re.compile(r"[\x00-\x08\x0e-\x1f\x7f-\x9f]")


def safe_name(name: str) -> str:
    """`name`, such that no reader can take part of it for another field or line."""
    if '"' in name and (" value=" in name or " name=" in name or "  in " in name):
        name = name.replace('"', INNER_QUOTE)
    return name if name.isprintable() else _CONTROLS.sub(" ", _BREAKS.sub(LINE_BREAK, name))


def safe_value(value: str) -> str:
    """`value`, such that no reader can take part of it for another field or line."""
    if '"' in value and "  in " in value:
        value = value.replace('"', INNER_QUOTE)
    return value if value.isprintable() else _CONTROLS.sub(" ", _BREAKS.sub(LINE_BREAK, value))


def node_line(
    node_id: int, role: str, name: str, cut: int, states: str, value: str, children: int = 0
) -> str:
    """One node's line, without indentation."""
    line = f"[{node_id}] {role}"
    if cut:
        line += f' "{safe_name(name)}..." (+{cut} chars, expand [{node_id}])'
    elif name:
        line += f' "{safe_name(name)}"'
    if states:
        line += f" ({states})"
    if value:
        line += f' value="{safe_value(value)}"'
    return f"{line} {{{children} children}}" if children else line


def with_hint(line: str, hint: str) -> str:
    """A node's line with its hint at the end, where no other field has an angle bracket."""
    return f"{line} <{safe_name(hint.translate(_NOT_IN_HINTS))}>" if hint else line


def has_header(text: str) -> bool:
    """Whether `text` is tree text. A server may answer with a sentence in its place."""
    return _HEADER.match(text) is not None
