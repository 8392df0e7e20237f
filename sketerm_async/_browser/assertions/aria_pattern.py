"""Matching an element's aria tree against an aria snapshot, by Playwright's rules."""

import re
from collections.abc import Iterator, Sequence

from ..._wire.errors import InvalidArgsError
from ..input.aria_snapshot import AriaNode
from .retrying import matches
from .tree_pattern import Sketch

Nodes = Sequence[AriaNode | str]

_MODES = ("contain", "equal", "deep-equal")


def without_icons(snapshot: str) -> str:
    """Playwright's names have the private-use characters of icon fonts, and ours do not."""
    return re.sub(r"[\ue000-\uf8ff\U000f0000-\U0010ffff]", "", snapshot)


def check_properties(sketch: Sketch) -> None:
    for name, value in sketch.properties.items():
        if name not in ("url", "placeholder", "children"):
            raise InvalidArgsError(f"an aria snapshot has no property /{name}")
        if name == "children" and value not in _MODES:
            raise InvalidArgsError(f"/children is one of {', '.join(_MODES)}, not {value!r}")
    for child in sketch.children:
        check_properties(child)


def has_match(nodes: Nodes, root: Sketch) -> bool:
    """Whether the lines of `root` fit siblings at any depth."""
    return any(_children_fit(siblings, root, False) for siblings in _families(nodes))


def _families(nodes: Nodes) -> Iterator[Nodes]:
    yield nodes
    for node in nodes:
        if isinstance(node, AriaNode):
            yield from _families(node.children)


def _children_fit(nodes: Nodes, parent: Sketch, is_deep: bool) -> bool:
    mode = parent.properties.get("children", "deep-equal" if is_deep else "contain")
    wanted = parent.children if parent.text is None else [Sketch("text", text=parent.text)]
    if mode == "contain":
        rest = iter(nodes)
        return all(any(_fits(node, each, False) for node in rest) for each in wanted)
    return len(nodes) == len(wanted) and all(
        _fits(node, each, mode == "deep-equal") for node, each in zip(nodes, wanted, strict=True)
    )


def _fits(node: AriaNode | str, sketch: Sketch, is_deep: bool) -> bool:
    if isinstance(node, str):
        return sketch.role == "text" and (sketch.text is None or matches(sketch.text, node))
    return (
        sketch.role == ("image" if node.role == "img" else node.role)
        and (sketch.name is None or matches(sketch.name, node.name))
        and all(
            (state.removesuffix("=false") in node.states) != state.endswith("=false")
            for state in sketch.states
        )
        and all(
            name == "children" or _property_fits(wanted, node.properties.get(name))
            for name, wanted in sketch.properties.items()
        )
        and _children_fit(node.children, sketch, is_deep)
    )


def _property_fits(wanted: str, actual: str | None) -> bool:
    """An address such as /docs/ may be meant as it stands, or as a pattern."""
    if actual is None or wanted == actual:
        return actual is not None
    try:
        return bool(re.fullmatch(r"/.+/", wanted) and re.search(wanted[1:-1], actual))
    except re.error:
        return False
