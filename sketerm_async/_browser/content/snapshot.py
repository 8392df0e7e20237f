"""A snapshot: tree text, and the nodes in it."""

from collections.abc import Iterator
from functools import cached_property
from typing import Literal

import msgspec
from msgspec.structs import replace

from ..._wire.errors import AmbiguousMatchError, NotFoundError
from ..._wire.public import public
from ..._wire.tree.nodes import Node, best_matches, canonical_role
from ..._wire.tree.writer import fit_lines, is_interactive, subtree_span

_CANDIDATES_SHOWN = 10


@public
class Snapshot(msgspec.Struct, frozen=True, kw_only=True, dict=True):
    """A page's accessibility tree at one moment, or what changed in it since the last one."""

    text: str
    """The tree as text for a language model, one line for each node. It is untrusted page text."""
    kind: Literal["full", "delta"] = "full"
    """Whether this is the whole tree, or only the changes since the last snapshot."""
    document: int = 0
    """Which document this is of, counting from 1 those that have had a snapshot in this page."""
    revision: int = 0
    """A number that increases whenever a snapshot finds that the tree has changed."""
    truncated: bool = False
    """Whether nodes are missing from `text`; see `rest`."""
    page_id: int | None = None
    """The `handle` of the page that this is of."""
    _later: tuple[str, ...] = ()
    _budget: int = 0
    _hinted: bool = False

    @cached_property
    def nodes(self) -> tuple[Node, ...]:
        """The nodes of `text`, in order. They are parsed on first use."""
        from ..._wire.tree.parser import parse_hinted, parse_tree

        return (parse_hinted if self._hinted else parse_tree)(self.text, self.page_id)

    @property
    def unchanged(self) -> bool:
        """Whether this is a delta with no changes."""
        return self.kind == "delta" and "\n" not in self.text.rstrip("\n")

    @property
    def rest(self) -> "Snapshot | None":
        """The next part of a snapshot that was cut at `max_chars`, or None after the last.

        All parts come from one snapshot, so nothing is missed or repeated if the page changes.
        """
        return _first_part(self, self._later, self._budget) if self._later else None

    def find_all(
        self,
        name: str | None = None,
        *,
        role: str | None = None,
        exact: bool = False,
        within: Node | int | None = None,
    ) -> tuple[Node, ...]:
        """Find the nodes whose name equals `name`, or if none does, contains it, ignoring case.

        Args:
            name: If omitted, every node of `role` matches.
            role: Match only nodes with this role.
            exact: Match only the whole name, case-sensitively.
            within: Search only this node and its descendants.
        """
        nodes = self.nodes
        if within is not None:
            root = self[within.id if isinstance(within, Node) else within]
            nodes = nodes[subtree_span(nodes, root.id) or slice(0)]
        wanted_role = role and canonical_role(role)
        found = [node for node in nodes if node.marker != "-" and wanted_role in (None, node.role)]
        if name is not None:
            found = best_matches(found, name, lambda node: node.name, exact=exact)
        return tuple(found)

    def find(
        self,
        name: str | None = None,
        *,
        role: str | None = None,
        exact: bool = False,
        within: Node | int | None = None,
    ) -> Node:
        """Find exactly one node, by the rules of `find_all`.

        The document node, which is named after the page's title, is ignored if anything else
        matches. So is a container that is named after the control inside it.

        Raises:
            NotFoundError: Nothing matches.
            AmbiguousMatchError: Several nodes match equally well.
        """
        found = self.find_all(name, role=role, exact=exact, within=within)
        echoes = {node.parent for node in found if is_interactive(node)}
        others = [node for node in found if node.role != "document" and node.id not in echoes]
        found = tuple(others) or found
        if len(found) == 1:
            return found[0]
        wanted = (role or "node") + ("" if name is None else f" named {name!r}")
        if not found:
            where = "this part of the snapshot" if self.truncated else "the snapshot"
            raise NotFoundError(f"no {wanted} in {'the delta' if self.kind == 'delta' else where}")
        candidates = [str(node) for node in found]
        raise AmbiguousMatchError(
            f"{len(found)} matches for a {wanted}; narrow it with role=, exact= or within=: "
            + "; ".join(candidates[:_CANDIDATES_SHOWN]),
            details={"candidates": candidates},
        )

    def __getitem__(self, node_id: int) -> Node:
        """The node with this id, or `NotFoundError`."""
        for node in self.nodes:
            if node.id == node_id and node.marker != "-":
                return node
        raise NotFoundError(f"no node [{node_id}] in the snapshot")

    # Without this, `for node in snapshot` would try the ids 0, 1, 2 through `__getitem__`.
    def __iter__(self) -> Iterator[Node]:
        return iter(self.nodes)

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"<Snapshot {self.kind}, revision {self.revision}, {len(self.text)} characters>"


def within_budget(snapshot: Snapshot, max_chars: int) -> Snapshot:
    """The first part of `snapshot` that fits `max_chars`."""
    if len(snapshot.text) <= max_chars:
        return snapshot
    from ..._wire.tree.parser import split_records

    text = snapshot.text
    records = text.removesuffix("\n").split("\n") if snapshot._hinted else split_records(text)  # noqa: SLF001
    return _first_part(snapshot, tuple(records), max_chars)


def _first_part(snapshot: Snapshot, records: tuple[str, ...], budget: int) -> Snapshot:
    header = records[0]
    advice = "continue with the snapshot's rest, or take one of a subtree with scope"
    text, shown = fit_lines(records, budget, advice)
    if shown < 2:
        # One line is over the budget on its own. Without it there would be no way past it.
        text, shown = fit_lines(records, budget + len(header) + len(records[1]), advice)
    later = (header, *records[shown:]) if shown < len(records) else ()
    return replace(snapshot, text=text, truncated=bool(later), _later=later, _budget=budget)
