"""Finding a locator that a person would write for a ref, and proving it on the page."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ... import Locator, Node, Page
from ..._browser.base.faces import core_of
from ..._browser.input.commands import ask
from ..._browser.input.element.base import steps_of
from ..._wire.errors import ServerExitedError, SketermError
from ..._wire.input.commands import Command
from ..._wire.tree.writer import subtree_end

# Times, dates, generated ids, and what shows only for a moment or was masked.
VOLATILE = re.compile(
    r"\d:\d\d|\d{4}-\d\d|\b20\d\d\b|\d/\d+/\d|\b(ago|now|today|loading|saving)\b|[0-9a-f]{7}"
    r"|\d ?m?s\b|\[secret |(\.\.\.|…)$",
    re.IGNORECASE,
)
_NO_ROLE = frozenset({"canvas", "document", "generic", "iframe", "shape", "text"})
_UNNAMED_IN_ARIA = frozenset({"code", "listitem", "paragraph"})
_ROWS = frozenset({"article", "listitem", "row"})
_NAME_CHARS = 100
_SCOPES = 5
_CSS_PATH = """(el) => {
  const parts = [], root = el.getRootNode();
  for (; el; el = el.parentElement) {
    const isWritten = (key) => /^[a-z][^\\d:]*\\d{0,2}$/i.test(el.getAttribute(key) ?? "");
    const key = ["id", "name", "data-testid"].find(isWritten);
    const like = [...el.parentNode.children].filter((other) => other.localName === el.localName);
    const own = key && `${el.localName}[${key}=${JSON.stringify(el.getAttribute(key))}]`;
    if (own && root.querySelectorAll(own).length === 1) return [own, ...parts].join(" > ");
    parts.unshift(el.localName + (like.length > 1 ? `:nth-of-type(${like.indexOf(el) + 1})` : ""));
  }
  return parts.join(" > ");
}"""


class Code(str):
    """Python source, as against a text that is to be quoted."""


def literal(value: object) -> str:
    """`value` as source. Page text can never be more than a string in it."""
    if isinstance(value, Code):
        return value
    if isinstance(value, list | tuple):
        items = ", ".join(map(literal, value))
        return f"[{items}]" if isinstance(value, list) else f"({items}{',' * (len(value) == 1)})"
    source = repr(value)
    is_plain = isinstance(value, str) and source[0] == "'" and '"' not in value
    return f'"{source[1:-1]}"' if is_plain else source


def call_source(method: str, *args: object, **options: object) -> str:
    named = (f"{key}={literal(value)}" for key, value in options.items() if value is not None)
    return f"{method}({', '.join([*map(literal, args), *named])})"


class Named(NamedTuple):
    """A page or a locator, with the source that makes it."""

    live: Any
    source: str

    def then(self, method: str, *args: object, **options: object) -> "Named":
        made = getattr(self.live, method)(*args, **options)
        return Named(made, f"{self.source}.{call_source(method, *args, **options)}")


def by_name(scope: Named, node: Node) -> Iterator[Named]:
    """The ways to ask for `node` by what it is and says, the best first."""
    has_role, is_short = node.role not in _NO_ROLE, len(node.name) <= _NAME_CHARS
    if has_role and node.name and is_short and node.role not in _UNNAMED_IN_ARIA:
        yield scope.then("get_by_role", node.role, name=node.name, exact=True)
    if node.name and is_short:
        yield scope.then("get_by_text", node.name, exact=True)
        yield scope.then("get_by_label", node.name, exact=True)
        if has_role:
            yield scope.then("get_by_role", node.role).then("filter", has_text=node.name)
    elif node.name:
        yield scope.then("get_by_text", node.name[:_NAME_CHARS])
    elif has_role:
        yield scope.then("get_by_role", node.role)


async def name_of(page: Named, nodes: Sequence[Node], ref: int, *, by_pointer: bool) -> str | None:
    """The source of a locator that matches just `ref` now, or None if there is none.

    For the pointer, a text inside the element will do.
    """
    at = next((at for at, node in enumerate(nodes) if node.id == ref), None)
    for named in _candidates(page, nodes, at) if at else ():
        if await _ref_of(page.live, named.live) == ref:
            return named.source
    inside = nodes[at : subtree_end(nodes, at)] if at else ()
    own_texts = [node.name for node in inside if node.name and not VOLATILE.search(node.name)]
    for text in own_texts[:2] if by_pointer else ():
        with _suppressed():
            named = page.then("get_by_text", text, exact=True).then("filter", visible=True)
            own = page.live.locator(ref).get_by_text(text, exact=True)
            if (found := await _ref_of(page.live, named.live)) and found == await _ref_of(
                page.live, own
            ):
                return named.source
    with _suppressed():
        path = await page.live.locator(ref).evaluate(_CSS_PATH, isolated=True, timeout=1)
        tag = re.split(r"[:\[]", path.rpartition(" > ")[2])[0]
        for text in own_texts[:2]:
            named = page.then("locator", tag).then("filter", has_text=text)
            if await _ref_of(page.live, named.live) == ref:
                return named.source
        every = page.then("locator", path)
        for index in range(count := min(await every.live.count(), _SCOPES)):
            named = every.then("nth", index) if count > 1 else every
            if await _ref_of(page.live, named.live) == ref:
                return named.source
    return None


def _candidates(page: Named, nodes: Sequence[Node], at: int) -> Iterator[Named]:
    node = nodes[at]
    if "[secret " in node.name:
        return

    def like(part: Sequence[Node]) -> list[int]:
        return [each.id for each in part if (each.role, each.name) == (node.role, node.name)]

    if len(twins := like(nodes)) == 1:
        yield from by_name(page, node)
    places = {each.id: index for index, each in enumerate(nodes[:at])}
    holder, tried = node, 0
    while (start := places.get(holder.parent or 0, 0)) and tried < _SCOPES:
        holder, inside = nodes[start], nodes[start : subtree_end(nodes, start)]
        if len(like(inside)) > 1:
            break
        if holder.role not in _NO_ROLE:
            tried += 1
            for scope in _scopes(page, holder, inside, nodes):
                yield from by_name(scope, node)
    if node.name and len(twins) > 1:
        yield from (each.then("nth", twins.index(node.id)) for each in by_name(page, node))


def _scopes(
    page: Named, holder: Node, inside: Sequence[Node], nodes: Sequence[Node]
) -> Iterator[Named]:
    if holder.name and holder.role not in _ROWS:
        yield page.then("get_by_role", holder.role, name=holder.name, exact=True)
    elif sum(each.role == holder.role for each in nodes) == 1:
        yield page.then("get_by_role", holder.role)
    else:
        own = {each.id for each in inside}
        elsewhere = "\n".join(each.name for each in nodes if each.id not in own).casefold()
        texts = (each.name[:_NAME_CHARS] for each in inside if not VOLATILE.search(each.name))
        if text := next((text for text in texts if text.casefold() not in elsewhere), None):
            yield page.then("get_by_role", holder.role).then("filter", has_text=text)


async def _ref_of(page: Page, locator: Locator) -> int | None:
    with _suppressed():
        at_once = Command(verb="ref", patience=1e-9)
        return int(await ask(core_of(page), steps_of(locator), at_once))
    return None


@contextlib.contextmanager
def _suppressed() -> Iterator[None]:
    try:
        yield
    except ServerExitedError:
        raise
    except SketermError:
        pass
