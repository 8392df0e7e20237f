"""Following a schema's selector through stored HTML, as `matches.js` does in a page."""

from collections.abc import Iterable, Iterator
from functools import cached_property

from selectolax.lexbor import LexborNode

from .._wire.page.matches import Selector, Step
from .tree.selectors import for_lexbor

_NO_TEXT = ("script", "style")


def select(root: LexborNode, selector: Selector) -> list[LexborNode]:
    return Selection(root).within(root, selector)


class Selection:
    def __init__(self, root: LexborNode) -> None:
        self._root = root
        self._matching: dict[str, set[int]] = {}

    def within(self, scope: LexborNode, selector: Selector) -> list[LexborNode]:
        """In document order. `scope` itself counts only if nothing inside it does."""
        if selector.css:
            found = _unique(scope.css(for_lexbor(selector.css)))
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
            near = _unique(each for node in found for each in self._candidates(node, step))
            found = [each for each in near if self._passes(each, step)]
        return found

    def _candidates(self, node: LexborNode, step: Step) -> Iterable[LexborNode]:
        css = for_lexbor(step.css)
        if step.combinator == " ":
            return (each for each in node.css(css) if each.mem_id != node.mem_id)
        if step.css not in self._matching:
            self._matching[step.css] = {each.mem_id for each in self._root.css(css)}
        near: Iterable[LexborNode | None] = [node]
        if step.combinator:
            near = _elements(node.first_child if step.combinator == ">" else node.next)
            near = [next(near, None)] if step.combinator == "+" else near
        return (each for each in near if each and each.mem_id in self._matching[step.css])

    def _passes(self, node: LexborNode, step: Step) -> bool:
        def finds(selector: Selector) -> bool:
            return any(self._follow(node, path) for path in selector.paths)

        text = " ".join(_text(node).lower().split()) if step.texts else ""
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
