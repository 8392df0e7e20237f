"""Following a schema's selector through stored HTML, as `matches.js` does in a page."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import takewhile

from selectolax.lexbor import LexborNode

from .._wire.page.matches import Selector, Step
from .tree.budget import Budget
from .tree.search import Search

_NO_TEXT = ("script", "style")
_STEPS_A_TEST = 10
_WORK = "following a selector through the page"


def select(root: LexborNode, selector: Selector) -> list[LexborNode]:
    return Selection(root).within(root, selector)


class Selection:
    def __init__(self, root: LexborNode) -> None:
        self._root, self._size = root, len(root.parser.raw_html)
        self._search = Search(root.parser, self._size, Budget(self._size, _WORK))
        self._rows: dict[tuple[int, str], list[LexborNode]] = {}
        self._budgets: dict[Selector, Budget] = {}
        # That of the last selector. Each has its own, for all the scopes that it is followed in.
        self.budget = self._search.budget

    def within(self, scope: LexborNode, selector: Selector) -> list[LexborNode]:
        """In document order. `scope` itself counts only if nothing inside it does."""
        if (budget := self._budgets.get(selector)) is None:
            budget = self._budgets[selector] = Budget(self._size, _WORK)
        self.budget = budget
        found = self._within(scope, selector)
        budget.spend(len(found))
        return found

    def _within(self, scope: LexborNode, selector: Selector) -> list[LexborNode]:
        if selector.css:
            found = _unique(self._search.within(scope, selector.css))
            return [each for each in found if each.mem_id != scope.mem_id] or found
        found = [each for path in selector.paths for each in self._follow(scope, path)]
        for first, *rest in () if found else selector.paths:
            if first.combinator == " ":
                own = Step("", first.css, first.texts, first.has, first.unless)
                found += self._follow(scope, (own, *rest))
        found = _unique(found)
        return sorted(found, key=lambda each: self._order[each.mem_id]) if found[1:] else found

    @cached_property
    def _order(self) -> dict[int, int]:
        return {each.mem_id: at for at, each in enumerate(self._root.css("*"))}

    def _follow(self, start: LexborNode, path: Iterable[Step]) -> list[LexborNode]:
        found = [start]
        for step in path:
            seen: set[int] = set()
            near = _unique(each for node in found for each in self._candidates(node, step, seen))
            found = [each for each in near if self._passes(each, step)]
        return found

    def _candidates(self, node: LexborNode, step: Step, seen: set[int]) -> list[LexborNode]:
        """`seen` has the elements that this step has come to from other nodes."""
        if step.combinator == " ":
            inside = [] if node.mem_id in seen else self._search.within(node, step.css)
            near = [each for each in inside if each.mem_id != node.mem_id]
        elif step.combinator == "~":
            near = list(
                takewhile(lambda each: each.mem_id not in seen, self._later(node, step.css))
            )
        elif step.combinator == ">":
            near = self._children(node, step.css)
        else:
            own = next(_elements(node.next), None) if step.combinator else node
            near = [own] if own and own.mem_id in self._search.everywhere(step.css) else []
        seen.update(each.mem_id for each in near)
        self.budget.spend(len(near))
        return near

    def _children(self, node: LexborNode, css: str) -> list[LexborNode]:
        matching = self._search.everywhere(css)
        return [each for each in _elements(node.first_child) if each.mem_id in matching]

    def _later(self, node: LexborNode, css: str) -> Iterator[LexborNode]:
        """The siblings after it that match."""
        parent, order = node.parent or node, self._order
        if (row := self._rows.get((parent.mem_id, css))) is None:
            row = self._rows[parent.mem_id, css] = self._children(parent, css)
        first = bisect_right(row, order[node.mem_id], key=lambda each: order[each.mem_id])
        return map(row.__getitem__, range(first, len(row)))

    def _passes(self, node: LexborNode, step: Step) -> bool:
        def finds(selector: Selector) -> bool:
            return any(self._follow(node, path) for path in selector.paths)

        text = " ".join(_text(node).lower().split()) if step.texts else ""
        self.budget.spend(
            _STEPS_A_TEST * bool(step.texts or step.has or step.unless) + len(text) // 8
        )
        has_texts = all(each in text for each in step.texts)
        return has_texts and all(map(finds, step.has)) and not any(map(finds, step.unless))


def _unique(nodes: Iterable[LexborNode]) -> list[LexborNode]:
    return list({each.mem_id: each for each in nodes}.values())


def _elements(node: LexborNode | None) -> Iterator[LexborNode]:
    """It and its following siblings, of those that are elements."""
    while node is not None:
        if node.is_element_node:
            yield node
        node = node.next


def _text(node: LexborNode) -> str:
    if not node.css_first(", ".join(_NO_TEXT)):
        return node.text()
    texts = (each for each in node.traverse(include_text=True) if each.is_text_node)
    return "".join(t.text_content or "" for t in texts if t.parent and t.parent.tag not in _NO_TEXT)
