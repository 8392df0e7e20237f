"""What a model has been shown of one tab's tree, and what is new to it.

Deltas are worked out here, from whole trees, for two reasons. Secrets are masked before any name
is cut or searched, so neither gives part of one away. And looking at a page, whether we do it or
its owner does, never uses up a change that the model has yet to see.
"""

import math
from collections.abc import Callable, Collection, Sequence

import anyio
from msgspec.structs import replace

from .. import Page
from .._browser.base.faces import core_of
from .._browser.content.snapshots import Trees
from .._wire.arguments.tree import SnapshotArguments
from .._wire.errors import StaleRefError
from .._wire.tree.nodes import Node, best_matches
from .._wire.tree.queries import holding_text
from .._wire.tree.writer import interactive_tree, is_interactive, mention, subtree_end, subtree_span
from ._answers import Mistake
from ._lines import (
    as_redrawn,
    change_lines,
    condensed,
    line,
    tree_text,
    without_bulk,
    without_place,
    without_repeats,
    without_runs,
)

UNCHANGED = "Nothing changed."

_SETTLE_MS = 1500
_POLL_SECONDS = 0.03
_LONGEST_NAMES = 2
_MAX_SEEN = 100_000
_CONTEXT_CHARS = 80
_CONTEXT_NODES = 40
_LISTED = 200
_SENTENCES = 10


class View:
    def __init__(self, page: Page, mask: Callable[[str], str]) -> None:
        self._page = page
        self._mask = mask
        #: The tree of the last look, whether the model saw it or not.
        self.latest: Sequence[Node] = ()
        self._latest_text: str | None = None
        self._shown: Sequence[Node] = ()
        self._seen: dict[int, Node] = {}

    async def look(
        self, *, settle: bool = False, reaction_ms: int = 0, inspect: bool = True
    ) -> Sequence[Node]:
        """The tree now or, with `settle`, once the page has had time to react and has stopped.

        Without `inspect` it is quicker, and fit only for the focus and for refs that are known.
        """
        arguments = SnapshotArguments(mode="full", detail=_LONGEST_NAMES, hints=True)
        arguments.inspect = inspect
        arguments.settle_ms, arguments.reaction_ms = _SETTLE_MS * settle, reaction_ms
        snapshot = await core_of(self._page).part(Trees).take(arguments)
        # Its first line has the address, which changes no node.
        if (text := snapshot.text.partition("\n")[2]) == self._latest_text:
            return self.latest
        self._latest_text = text
        self.latest, mask = snapshot.nodes, self._mask
        if mask(snapshot.text) != snapshot.text:
            self.latest = [
                replace(node, name=mask(node.name), value=mask(node.value), hint=mask(node.hint))
                for node in snapshot
            ]
        self.latest = _with_dropdowns_named(self.latest)
        return self.latest

    async def await_change(self, text: str | None) -> None:
        """Return once a quick look finds `text` or, without one, anything new."""
        pause = 0.0
        while not (search(self.latest, text) if text else self.differs(self.latest)):
            await anyio.sleep(pause)
            began = anyio.current_time()
            await self.look(inspect=False)
            # A busy page keeps two thirds of its time.
            pause = max(_POLL_SECONDS, 2 * (anyio.current_time() - began))

    def shown(self) -> tuple[Sequence[Node], dict[int, Node]]:
        return self._shown, dict(self._seen)

    def show_again(self, shown: tuple[Sequence[Node], dict[int, Node]]) -> None:
        """Go back to what `shown` gave, as the model has not seen the answers since."""
        self._shown, self._seen = shown

    def overview(
        self,
        nodes: Sequence[Node],
        room: int,
        *,
        full: bool = False,
        under: int | None = None,
        onward: bool = False,
        keep: Collection[int] = (),
    ) -> tuple[str, str]:
        """A note and a tree: all of it if that fits `room` or is asked for, else its controls.

        `onward` is for a page that an action has led to, whose menus need not be listed again.
        """
        if under is None:
            last_page = self._shown
            self._remember(nodes := condensed(nodes))
            if onward:
                nodes = without_repeats(nodes, last_page)
        else:
            nodes = condensed(subtree(nodes, under))
        if text := tree_text(nodes, math.inf if full else room):
            return "", text
        if text := tree_text(nodes := nodes if under else without_runs(nodes), room):
            return "", text
        note = "Only controls and headings are listed; browser_read gives the text."
        keep = [*keep, *(node.id for node in nodes if node.role in ("table", "grid"))]
        text = tree_text(interactive_tree(nodes, keep), room if under is None else math.inf)
        return note, text or tree_text(interactive_tree(without_bulk(nodes), keep))

    def changes(self, nodes: Sequence[Node], room: int, *, moves: bool = False) -> tuple[str, str]:
        """A note and what changed, or an overview where most of the page did."""
        if not self._is_same_document(nodes):
            note, text = self.overview(nodes, room, onward=True)
            return f"This is a new page; earlier refs are void. {note}", text
        now = condensed(nodes)
        lines = change_lines(as_redrawn(self._shown, now), now, self._seen, moves=moves)
        text = "\n".join(lines)
        if len(text) > room and 2 * len(lines) > len(now):
            note, text = self.overview(nodes, room, keep=_new_sentences(self._shown, now))
            return f"Most of the page changed. {note}", text
        self._remember(now)
        return ("Changes (+ added, - removed, ~ changed):" if lines else UNCHANGED), text

    def differs(self, nodes: Sequence[Node], *, focus: bool = True) -> bool:
        """Whether the model has yet to see a change or, without `focus`, one of more than that."""

        def compared(node: Node) -> Node:
            if not focus and "focused" in node.states:
                node = replace(node, states=tuple(s for s in node.states if s != "focused"))
            return without_place(node)

        now = condensed(nodes)
        return [*map(compared, now)] != [*map(compared, as_redrawn(self._shown, now))]

    def _is_same_document(self, nodes: Sequence[Node]) -> bool:
        return bool(self._shown) and self._shown[0].id == nodes[0].id

    def _remember(self, nodes: Sequence[Node]) -> None:
        if self._is_same_document(nodes) and len(self._seen) < _MAX_SEEN:
            self._seen.update((node.id, node) for node in self._shown)
        else:
            self._seen.clear()
        self._shown = nodes


def _with_dropdowns_named(nodes: Sequence[Node]) -> Sequence[Node]:
    """A dropdown with no name goes by the text that it shows."""
    return [
        replace(node, name=after.name)
        if node.role == "combobox" and node.children and not node.name and after.role == "text"
        else node
        for node, after in zip(nodes, [*nodes[1:], *nodes[:1]], strict=True)
    ]


def _new_sentences(old: Sequence[Node], new: Sequence[Node]) -> list[int]:
    """The texts that were rewritten, and then those of several words that were added."""
    names = {node.id: node.name for node in old}
    rewritten = [node.id for node in new if names.get(node.id, node.name) != node.name]
    added = [node.id for node in new if node.id not in names and node.name.count(" ") > 1]
    return (rewritten + added)[:_SENTENCES]


def subtree(nodes: Sequence[Node], ref: int) -> Sequence[Node]:
    span = subtree_span(nodes, ref)
    if span is None:
        raise StaleRefError(f"[{ref}] is not in the page")
    return nodes[span]


def search(nodes: Sequence[Node], text: str, *, hints: bool = False) -> list[Node]:
    """The nodes that hold `text`, those named just that first."""
    found = holding_text(nodes, text)
    if hints:
        listed, wanted = {node.id for node in found}, text.strip().casefold()
        found += [
            n for n in nodes if n.id not in listed and wanted in without_place(n).hint.casefold()
        ]
    best = {node.id for node in best_matches(found, text, lambda node: node.name)}
    return sorted(found, key=lambda node: node.id not in best)


def the_one_named(nodes: Sequence[Node], name: str, roles: Collection[str] | None) -> Node:
    """The element that a model means by `name`. Without `roles`, a control beats plain text."""
    fitting = [node for node in nodes[1:] if roles is None or node.role in roles]
    found = best_matches(fitting, name, lambda node: node.name)
    found = [node for node in found if is_interactive(node)] or found
    if not found:
        raise Mistake(
            "No fitting element has that name, and nothing was done. "
            "Look with browser_find or browser_snapshot, then give a ref."
        )
    if len(found) > 1:
        raise Mistake(
            f"{len(found)} elements have that name, and nothing was done. "
            "Repeat the call with the ref of one.",
            in_context(nodes, found),
        )
    return found[0]


def in_context(nodes: Sequence[Node], found: Sequence[Node], text: str = "") -> str:
    """A line for each of `found`, with the text around it that tells it from its like."""
    places = {node.id: index for index, node in enumerate(nodes)}

    def around(node: Node) -> str:
        parent = node.parent
        while parent is not None and (at := places[parent]):
            holder = nodes[at]
            if holder.name:
                return f"  in {mention(holder, 0)}"
            near = nodes[at : at + _CONTEXT_NODES + 1]
            if (end := subtree_end(near, 0)) > _CONTEXT_NODES:
                break
            if texts := [each.name for each in near[:end] if each.name and each is not node]:
                return f"  in [{holder.id}] {holder.role}: {' / '.join(texts)[:_CONTEXT_CHARS]}"
            parent = holder.parent
        return ""

    lines = [line(node, text) + around(node) for node in found[:_LISTED]]
    if len(found) > _LISTED:
        lines.append(f"... and {len(found) - _LISTED} more; search for a longer text")
    return "\n".join(lines)
