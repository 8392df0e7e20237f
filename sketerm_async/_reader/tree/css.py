"""Takes from a style sheet the declarations that can change what a page says.

tinycss2 takes six times as long, and leaves selectors, conditions and the cascade to its caller. So
this only follows braces, and a rule is looked at more closely once it is needed. What it
cannot be sure of is kept, and marked.
"""

import re
from collections.abc import Callable
from functools import lru_cache
from itertools import count
from typing import NamedTuple, ParamSpec, TypeVar, cast

from msgspec import Struct

from .conditions import SCREEN, Holds, Screen, media_holds, supports_holds
from .selectors import nested

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")

# Each is a property, its value, and whether it is important.
Declarations = tuple[tuple[str, str, bool], ...]

_SAME_AS = {
    "text-decoration-line": "text-decoration",
    "list-style-type": "list-style",
    "white-space-collapse": "white-space",
    "flex-flow": "flex-direction",
    "-webkit-user-select": "user-select",
    "-webkit-clip-path": "clip-path",
    "animation-name": "animation",
    **{f"{box}-inline-start": f"{box}-left" for box in ("margin", "padding")},
    **{f"{box}-inline-end": f"{box}-right" for box in ("margin", "padding")},
}
_NAMES = (
    *_SAME_AS,
    *_SAME_AS.values(),
    *("display", "visibility", "content-visibility", "clip", "vertical-align", "position", "float"),
    *("font-family", "font-size", "top", "cursor", "content"),
    *("all", "font", "margin", "padding", "margin-inline", "padding-inline"),
)
_DECLARATION = re.compile(rf";\s*+({'|'.join(dict.fromkeys(_NAMES))})\s*+:\s*+([^;]*+)", re.I)
_IMPORTANT = re.compile(r"!\s*important\s*$", re.I)
# A browser drops a declaration whose value it does not know, as pages for old ones count on.
_VALID = {
    "display": re.compile(
        r"(?:(?:none|contents|block|inline|flow|flex|grid|table|list-item|ruby|math|-webkit-box"
        r"|-webkit-(?:inline-)?flex|-webkit-inline-box|(?:inline|table|flow|ruby)-[a-z-]+) ?)+"
    ),
    "position": re.compile("static|relative|absolute|fixed|sticky"),
    "white-space": re.compile(r"(?:normal|nowrap|pre|break-spaces|collapse)[a-z -]*"),
}
_FOR_ANY_PROPERTY = ("initial", "unset", "inherit", "revert", "revert-layer")
_RESET_BY_ALL = (
    *("display", "position", "float", "text-decoration", "visibility", "white-space", "cursor"),
    *("vertical-align", "content-visibility", "user-select", "font-size", "top"),
    *("margin-left", "margin-right", "padding-left", "padding-right"),
)
_FONT = re.compile(
    r"(?:^| )([\d.]+(?:[a-z]+|%)|[a-z-]*(?:small|large)(?:er)?|medium)(?:/\S+)? (.+)"
)
_VALUES = re.compile(r"(?:[^\s(]|\([^)]*\)*)+")
# Comments, and whatever may hold a brace or a semicolon that is not one.
_OPAQUE = re.compile(
    r"""(/\*.*?(?:\*/|\Z)|"(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+'"""
    r"""|url\([^"')]++\)?|\\[{};"'/])""",
    re.S,
)
_AS_WRITTEN = str.maketrans("\ue000\ue001\ue002", "{};")
_AT_RULE = re.compile(r"@(?:-webkit-)?([\w-]+)\s*(.*)", re.S)
_IMPORT = re.compile(
    r"""@import\s*(?:url\(\s*)?(?:"([^"]*)"|'([^']*)'|([^)\s;]+))\s*\)?\s*"""
    r"(layer(?:\(([^)]*)\))?)?\s*(?:supports(\(.{0,200}?\)))?([^;]{0,200});",
    re.I,
)
_MAX_DEPTH, _MAX_IMPORT = 32, 10_000


class Group(Struct, gc=False):
    """A rule as it is written. Most are never looked at more closely."""

    selectors: str
    body: str
    holds: Holds
    layer: tuple[str, ...]


class Sheet(NamedTuple):
    groups: tuple[Group, ...]
    layers: tuple[tuple[str, ...], ...]
    """In the order that they are first named."""
    animations: dict[str, str]
    """What the keyframes of each name declare."""


class _Block(NamedTuple):
    """What holds inside a pair of braces."""

    selectors: str = ""
    holds: Holds = Holds.YES
    layer: tuple[str, ...] = ()
    animation: str = ""


_UNREAD = _Block(holds=Holds.NO)


def cache_repeats(
    size: int,
) -> Callable[[Callable[_Arguments, _Result]], Callable[_Arguments, _Result]]:
    """As `lru_cache`, but only from the second call with the same arguments.

    Many a sheet is on one page alone, and to keep what comes of those slows down every read.
    """

    def decorate(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
        cached = cast("Callable[_Arguments, _Result]", lru_cache(size)(function))
        calls = lru_cache(4 * size)(lambda _: count())

        def call(*args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Result:
            return (cached if next(calls(hash(args))) else function)(*args, **kwargs)

        return call

    return decorate


def as_written(text: str) -> str:
    return text if text.isascii() else text.translate(_AS_WRITTEN)


@lru_cache(maxsize=4096)
def declarations(text: str) -> Declarations:
    """Those of interest, with shorthands spelled out."""
    found: list[tuple[str, str, bool]] = []
    for written, values in _DECLARATION.findall(f";{text}"):
        mark = _IMPORTANT.search(values) if "!" in values else None
        values = (values[: mark.start()] if mark else values).rstrip()
        for name, value in _longhands(written.lower(), values):
            found.append((name, value, mark is not None))
    return tuple(found)


def _longhands(name: str, written: str) -> list[tuple[str, str]]:
    is_literal = name in ("content", "animation", "animation-name") or "var(" in written
    value = written if is_literal else " ".join(written.lower().split())
    if name == "all":
        return [(each, value) for each in _RESET_BY_ALL]
    if name == "font":
        found = _FONT.search(value)
        size, family = found.groups() if found else (value, value)
        return [("font-size", size), ("font-family", family)]
    if name in ("margin", "padding", "margin-inline", "padding-inline"):
        sides = _VALUES.findall(value) or [""]
        box, is_inline = name.partition("-")[0], "-" in name
        right = sides[-1] if is_inline else sides[min(len(sides) - 1, 1)]
        left = sides[0] if is_inline else sides[3] if len(sides) > 3 else right
        return [(f"{box}-left", left), (f"{box}-right", right)]
    name = _SAME_AS.get(name, name)
    is_open = name not in _VALID or is_literal or value in _FOR_ANY_PROPERTY
    return [(name, value)] if is_open or _VALID[name].fullmatch(value) else []


@cache_repeats(64)
def imports(sheet: str) -> tuple[tuple[str, tuple[str, ...]], ...]:
    """The URL of each sheet that this one imports, as written, and the at-rules it stands under."""
    found = []
    last = sheet.rfind("@import")
    head = _inert(sheet[: last + _MAX_IMPORT]).partition("{")[0] if last >= 0 else ""
    for *urls, is_layered, layer, supports, media in _IMPORT.findall(head):
        under = [f"@layer {layer}"] * bool(is_layered) + [f"@supports {supports}"] * bool(supports)
        under += [f"@media {media}"] * bool(media.strip())
        found.append((as_written("".join(urls)), tuple(under)))
    return tuple(found)


@cache_repeats(64)
def parse(sheet: str, under: tuple[str, ...] = (), screen: Screen = SCREEN) -> Sheet:
    """The rules that may apply. The pages of one site share their sheets, hence the cache."""
    groups: list[Group] = []
    layers: list[tuple[str, ...]] = []
    animations: dict[str, list[str]] = {}
    blocks = [_Block()]
    for prelude in under:
        blocks = [_opened(blocks[0], prelude, screen, layers)]

    def declare(body: str) -> None:
        block = blocks[-1]
        for names in re.findall(r"@layer\s+([^;]+)", body) if "@layer" in body else ():
            layers.extend((*block.layer, *_layer(name.strip())) for name in names.split(","))
        if body and block.holds and block.selectors:
            if block.animation:
                animations.setdefault(block.animation, []).append(body)
            else:
                groups.append(Group(block.selectors, body, block.holds, block.layer))

    for piece in _inert(sheet).split("}"):
        *openings, body = piece.split("{")
        block = blocks[-1]
        is_top = block.holds and not (block.selectors or block.animation)
        if is_top and len(openings) == 1 and "@" not in piece and ";" not in openings[0]:
            if body and (selectors := openings[0].strip()):
                groups.append(Group(selectors, body, block.holds, block.layer))
            continue
        for opening in openings:
            before, _, prelude = opening.rpartition(";")
            if before:
                declare(before)
            is_read = blocks[-1].holds and len(blocks) < _MAX_DEPTH
            blocks.append(
                _opened(blocks[-1], prelude.strip(), screen, layers) if is_read else _UNREAD
            )
        if body:
            declare(body)
        if len(blocks) > 1:
            blocks.pop()
    keyframes = {name: ";".join(bodies) for name, bodies in animations.items()}
    return Sheet(tuple(groups), tuple(layers), keyframes)


def _layer(name: str) -> list[str]:
    return name.split(".", _MAX_DEPTH)


def _opened(outer: _Block, prelude: str, screen: Screen, layers: list[tuple[str, ...]]) -> _Block:
    if not (at_rule := _AT_RULE.match(prelude)):
        selectors = nested(outer.selectors, prelude) if outer.selectors else prelude
        return _Block(selectors, outer.holds, outer.layer, outer.animation)
    name, rest = at_rule[1].lower(), at_rule[2].strip()
    if name == "layer":
        layers.append((*outer.layer, *_layer(rest or f" {len(layers)}")))
        return outer._replace(layer=layers[-1])
    if name == "keyframes":
        return outer._replace(animation=rest)
    if name == "media":
        holds = media_holds(rest, screen)
    elif name == "supports":
        holds = supports_holds(rest)
    else:
        # These two depend on the layout, or on more of the tree than a selector says.
        holds = Holds.UNLIKELY if name in ("container", "scope") else Holds.NO
    return outer._replace(holds=min(outer.holds, holds))


def _inert(sheet: str) -> str:
    parts = _OPAQUE.split(sheet.removeprefix("\ufeff").replace("<!--", "").replace("-->", ""))
    parts[1::2] = [
        ""
        if text[0] == "/"
        else text.replace("{", "\ue000").replace("}", "\ue001").replace(";", "\ue002")
        for text in parts[1::2]
    ]
    return "".join(parts)
