"""The `expect` lines for what an action was seen to do."""

import contextlib
import re
from collections.abc import Collection, Iterator, Mapping, Sequence

from .. import Node
from .._wire.errors import InvalidArgsError
from .._wire.urls import split_url
from ._naming import VOLATILE, Named, by_name, literal

_TEXTS = 2
_TRIES = 5
_GENERATED = re.compile(r"[0-9a-f]{7}|\d{5}|^auto-", re.IGNORECASE)
_NOT_EFFECTS = frozenset({"document", "option", "progressbar", "tooltip"})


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


async def text_lines(
    page: Named, typed: Collection[str], old: Sequence[Node], new: Sequence[Node]
) -> list[str]:
    """For the most telling texts that came, and for one that went. Each holds on the page now."""
    lines: list[str] = []
    for node in sorted(_only_in(new, old), key=lambda node: _rank(node, typed))[:_TRIES]:
        if len(lines) < _TEXTS and (shown := _shown(page, node)) and await _count(shown):
            lines.append(f"await expect({shown.source}.first).to_be_visible()")
    is_same_document = bool(old) and old[0].id == new[0].id
    for node in _only_in(old, new)[:1] if is_same_document else ():
        if (shown := _shown(page, node)) and await _count(shown) == 0:
            lines.append(f"await expect({shown.source}).to_have_count(0)")
    return lines


def _only_in(nodes: Sequence[Node], others: Sequence[Node]) -> list[Node]:
    known = {node.name for node in others}
    return [
        node
        for node in {node.name: node for node in nodes if node.name not in known}.values()
        if node.role not in _NOT_EFFECTS and re.search(r"\w", node.name)
        if not VOLATILE.search(node.name)
    ]


def _rank(node: Node, typed: Collection[str]) -> int:
    tests = (
        node.role in ("alert", "status") or node.hint.endswith("message"),
        any(len(text) > 2 and text in node.name for text in typed),
        node.role in ("heading", "dialog"),
        True,
    )
    return tests.index(True)


def _shown(page: Named, node: Node) -> Named | None:
    with contextlib.suppress(InvalidArgsError):
        named = next(by_name(page, node))
        if node.role in ("alert", "status", "cell", "gridcell", "row"):
            named = page.then("get_by_text", node.name[:100])
        return named if ".get_by_role(" in named.source[:20] else named.then("filter", visible=True)
    return None


async def _count(named: Named) -> int | None:
    with contextlib.suppress(InvalidArgsError):
        return int(await named.live.count())
    return None
