"""Finding the value beside a label: the next cell, a term's definition, the text after a colon."""

import itertools
import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cached_property

from .layout.tables import Grid, Table
from .tree.nodes import BLOCK, HIDDEN, STRUCK, Node

_CELLS = ("td", "th")
# A label's value is in one of these with it, or beside it.
_BOUNDS = (*_CELLS, "dt", "dd", "li", "tr")
_COLON = re.compile(r"[\s:：]*")
_COLON_SIGN = re.compile("[:：]")
_MAX_LABEL_CHARS = 400


def values_beside(scope: Node, label: str) -> list[tuple[Node, int]]:
    """Each with the look that it has from above. The label's case and colon do not matter.

    A text that is marked as a label, by its element or by a colon, rules out any that is not.
    """
    wanted, places = _plain(label), _Places(scope)
    found: dict[bool, list[tuple[Node, int]]] = {True: [], False: []}

    def note(path: list[Node], values: list[Node], *, is_marked: bool) -> None:
        around = 0
        for node in path:
            around |= node.look & (HIDDEN | STRUCK)
        # A label with nothing beside it still rules out the unmarked ones.
        found[is_marked] += [(value, around) for value in values or [Node("span", {}, 0, [])]]

    def visit(path: list[Node]) -> tuple[bool, int]:
        """Whether the label is in the last of `path`, and about how much text that shows."""
        node, has_found, size = path[-1], False, 0
        for at, child in enumerate(node.children):
            if not isinstance(child, str):
                is_inside, its_size = visit([*path, child])
                has_found, size = (
                    has_found or is_inside,
                    size + its_size * (not child.look & HIDDEN),
                )
                continue
            size += len(child.strip())
            name, *rest = _COLON_SIGN.split(child, maxsplit=1)
            if not rest or _plain(name) != wanted:
                continue
            if values := _inline_run([*rest, *node.children[at + 1 : at + 200]]):
                note(path, values, is_marked=True)
                has_found = True
        is_candidate = not has_found and path[1:] and 0 < size < _MAX_LABEL_CHARS
        if is_candidate and _plain(text := node.text(_MAX_LABEL_CHARS)) == wanted:
            while path[2:] and path[-1].tag not in _BOUNDS and not _has_more(places.after(path)):
                path = path[:-1]
            is_marked = path[-1].tag in (*_CELLS, "dt", "label") or text.rstrip()[-1:] in ":："
            note(path[:-1], _beside(path, places), is_marked=is_marked)
            has_found = True
        return has_found, size

    visit([scope])
    return found[True] or found[False]


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).split()).casefold().rstrip(" :*")


class _Places:
    """Where the elements of a scope stand. A page may have the same label many times."""

    def __init__(self, scope: Node) -> None:
        self._scope = scope
        self._at: dict[Node | str, int] = {}
        self._grids: dict[Node, Grid] = {}
        self._in_grid: dict[Node | None, tuple[int, int]] = {}

    def after(self, path: list[Node]) -> Iterator[Node | str]:
        siblings = path[-2].children
        if path[-1] not in self._at:
            self._at.update(zip(siblings, itertools.count()))
        return map(siblings.__getitem__, range(self._at[path[-1]] + 1, len(siblings)))

    def below(self, cell: Node, table: Node) -> Iterator[Node]:
        """What covers each place under `cell`, so a merged cell comes once for each of its rows."""
        if table not in self._grids:
            cells = Table(table, with_hidden=True)
            self._grids[table] = (cells.rows and cells.grid()) or []
            for y, row in enumerate(self._grids[table]):
                for x, each in enumerate(row):
                    self._in_grid.setdefault(each, (x, y))
        grid = self._grids[table]
        x, top = self._in_grid.get(cell, (0, len(grid)))
        return filter(None, (grid[y][x] for y in range(top + 1, len(grid))))

    @cached_property
    def by_id(self) -> dict[str, Node]:
        return {each.get("id"): each for each in reversed(list(self._scope.descendants()))}


def _elements(nodes: Iterable[Node | str]) -> Iterator[Node]:
    return (each for each in nodes if not isinstance(each, str))


def _has_more(siblings: Iterable[Node | str]) -> bool:
    return any(not isinstance(each, str) or not _COLON.fullmatch(each) for each in siblings)


def _beside(path: list[Node], places: _Places) -> list[Node]:
    label, following = path[-1], places.after(path)
    elements = _elements(following)
    if label.tag in _CELLS:
        cells = (each for each in _elements(path[-2].children) if each.tag in _CELLS)
        is_head = path[2:] and path[-3].tag == "thead"
        if is_head or all(each.tag == "th" for each in cells):
            return list(_column(path, places))
        values = (each for each in elements if each.text(9).strip() not in (":", "："))
        return list(itertools.islice(values, 1))
    if label.tag == "dt":
        terms_done = itertools.dropwhile(lambda each: each.tag == "dt", elements)
        return list(itertools.takewhile(lambda each: each.tag == "dd", terms_done))
    if label.tag == "label" and (target := label.get("for")):
        return [places.by_id[target]] if target in places.by_id else []
    return [] if label.tag in _BOUNDS else _inline_run(following, label)


def _column(path: list[Node], places: _Places) -> Iterator[Node]:
    """The cells below a column's header, down to where that is repeated."""
    header = last = path[-1]
    table = next((each for each in reversed(path) if each.tag == "table"), path[0])
    name = header.text()
    for cell in places.below(header, table):
        if cell is not last:
            if cell.tag == "th" and cell.text() == name:
                return
            yield (last := cell)


def _inline_run(siblings: Iterable[Node | str], label: Node | None = None) -> list[Node]:
    """What follows on the same line up to the next label, or else the block that follows."""
    run: list[Node | str] = []
    for each in siblings:
        if isinstance(each, str):
            if rest := each if run else each[len(_COLON.findall(each)[0]) :]:
                run.append(rest)
            continue
        is_like = label and (each.tag, each.get("class")) == (label.tag, label.get("class"))
        is_label = each.text(_MAX_LABEL_CHARS).rstrip().endswith((":", "：")) or (
            is_like and (bool(run) or each.tag in ("b", "strong", "label", "h2", "h3", "h4", "h5"))
        )
        if is_label or (run and (each.tag == "br" or each.look & BLOCK)):
            break
        if each.tag != "br":
            run.append(each)
            if each.look & BLOCK:
                break
    shown = [each for each in run if not isinstance(each, str) or each.strip()]
    if len(shown) == 1 and not isinstance(shown[0], str):
        return [shown[0]]
    return [Node("span", {}, 0, run)] if shown else []
