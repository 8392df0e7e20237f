"""The `expect` lines for what an action was seen to do."""

import contextlib
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from ... import Node
from ..._wire.errors import InvalidArgsError
from ..._wire.urls import split_url
from .naming import VOLATILE, Named, by_name, literal

_TEXTS = 2
_TRIES = 5
_GENERATED = re.compile(r"[0-9a-f]{7}|\d{5}|^auto-", re.IGNORECASE)
_ASIDE = frozenset({"banner", "contentinfo", "log", "navigation"})
_NOT_EFFECTS = frozenset({"document", "main", "option", "progressbar", "tooltip"})


def address_lines(page: str, before: str, after: str) -> Iterator[str]:
    path = split_url(after).path
    if path != split_url(before).path and after.startswith("http"):
        parts = ("[^/]+" if _GENERATED.search(p) else re.escape(p) for p in path.split("/"))
        pattern = f"//[^/]+{'/'.join(parts)}([?#]|$)".replace("\\-", "-")
        yield f"await expect({page}).to_have_url(re.compile({literal(pattern)}))"


def state_lines(
    targets: Mapping[int, str], typed: Collection[str], old: Sequence[Node], new: Sequence[Node]
) -> Iterator[str]:
    """For each target that is still what its locator says."""
    before = {node.id: node for node in old if node.id in targets}
    for node in new:
        if (was := before.get(node.id)) and was.name == node.name:
            is_checked = "checked" in node.states
            if is_checked != ("checked" in was.states) and node.role in ("checkbox", "radio"):
                how = "" if is_checked else "checked=False"
                yield f"await expect({targets[node.id]}).to_be_checked({how})"
            elif node.role == "textbox" and node.value != was.value and node.value in typed:
                yield f"await expect({targets[node.id]}).to_have_value({literal(node.value)})"


class Check(NamedTuple):
    """An `expect` on a text. A message may well vanish by itself, and is an effect all the same."""

    text: Named
    is_shown: bool
    is_message: bool = False

    @property
    def source(self) -> str:
        if self.is_shown:
            return f"await expect({self.text.source}.first).to_be_visible()"
        return f"await expect({self.text.source}).to_have_count(0)"

    async def holds(self) -> bool:
        with contextlib.suppress(InvalidArgsError):
            return bool(await self.text.live.count()) == self.is_shown
        return False


async def text_checks(
    page: Named, typed: Collection[str], old: Sequence[Node], new: Sequence[Node]
) -> list[Check]:
    """For the most telling texts that came, and for one that went. Each holds on the page now."""
    checks: list[Check] = []
    messages = _within(new, lambda n: n.role in ("alert", "status") or n.hint.endswith("message"))

    def rank(node: Node) -> int:
        has_typed = any(len(text) > 2 and text in node.name for text in typed)
        return (node.id in messages, has_typed, node.role in ("heading", "dialog"), True).index(
            True
        )

    for node in sorted(_only_in(new, old), key=rank)[:_TRIES]:
        if len(checks) < _TEXTS and (text := _shown(page, node)):
            check = Check(text, is_shown=True, is_message=node.id in messages)
            checks += [check] * await check.holds()
    is_same_document = bool(old) and old[0].id == new[0].id
    for node in _only_in(old, new)[:1] if is_same_document else ():
        if text := _shown(page, node):
            check = Check(text, is_shown=False)
            checks += [check] * await check.holds()
    return checks


async def place_checks(page: Named, moved: str, nodes: Sequence[Node]) -> list[Check]:
    """For the named box that what was dragged is now in."""
    by_id: dict[int | None, Node] = {node.id: node for node in nodes[1:]}
    holder = next((node for node in nodes if moved and node.name == moved), None)
    while holder and (holder := by_id.get(holder.parent)):
        if holder.name and holder.name != moved and holder.role != "generic":
            box = page.then("get_by_role", holder.role, name=holder.name, exact=True)
            check = Check(box.then("get_by_text", moved), is_shown=True)
            return [check] * await check.holds()
    return []


def _only_in(nodes: Sequence[Node], others: Sequence[Node]) -> list[Node]:
    known = {node.name for node in others}
    aside = _within(nodes, lambda node: node.role in _ASIDE)
    return [
        node
        for node in {node.name: node for node in nodes if node.name not in known}.values()
        if node.role not in _NOT_EFFECTS and node.id not in aside and "to #" not in node.hint
        if any(map(str.isalpha, node.name))
        if not VOLATILE.search(node.name)
    ]


def _within(nodes: Sequence[Node], is_root: Callable[[Node], bool]) -> set[int | None]:
    found: set[int | None] = set()
    for node in nodes:
        if node.parent in found or is_root(node):
            found.add(node.id)
    return found


def _shown(page: Named, node: Node) -> Named | None:
    with contextlib.suppress(InvalidArgsError):
        named = next(by_name(page, node))
        if node.role in ("alert", "status", "cell", "gridcell", "row", "text"):
            named = page.then("get_by_text", node.name[:100])
        return named if ".get_by_role(" in named.source[:20] else named.then("filter", visible=True)
    return None
