"""A schema's selectors: CSS, with `:has-text()`, `:scope` and a leading combinator.

What uses none of those stays one string. The rest becomes steps, which a page and stored HTML can
both follow.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from selectolax.lexbor import LexborHTMLParser, SelectolaxError

from ..._wire.errors import InvalidArgsError
from ..._wire.page.matches import Selector, Step

_MAX_CHARS = 10_000
_MAX_NESTING = 10
_QUOTED = r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'"""
_TOKEN = re.compile(
    rf"\\[0-9a-fA-F]{{1,6}} ?|\\.|{_QUOTED}|\[(?:{_QUOTED}|[^\]])*\]|::?[\w-]+\(?|.", re.DOTALL
)
_OURS = (":has-text(", ":scope")
_COMBINATORS = (">", "+", "~")


def parse_selector(name: str, selector: object) -> Selector:
    """`name` says whose it is, in an error."""
    if not isinstance(selector, str) or not selector.strip():
        raise InvalidArgsError(f"{name}: its selector is empty, or is not text")
    try:
        return _parsed(selector)
    except (ValueError, SelectolaxError) as error:
        why = f": {error}" if isinstance(error, ValueError) and str(error) else ""
        raise InvalidArgsError(f"{name}: {selector[:200]!r} is not a CSS selector{why}") from None


@lru_cache(2000)
def _parsed(selector: str) -> Selector:
    if len(selector) > _MAX_CHARS:
        raise ValueError(f"it has over {_MAX_CHARS:,} characters")
    is_relative = any(path.lstrip()[:1] in _COMBINATORS for path in _paths(selector))
    if is_relative or _has_ours(selector):
        return _selector(selector, " ", 0)
    return Selector(_checked(selector))


def _has_ours(text: str) -> bool:
    return any(token.lower() in _OURS for token in _TOKEN.findall(text))


def _checked(css: str) -> str:
    LexborHTMLParser("<p>").css(css)
    return css


def _parts(text: str) -> Iterator[str]:
    """Its tokens, with a function and its brackets as one."""
    part, depth = "", 0
    for token in _TOKEN.findall(text):
        part += token
        depth += (token[-1] == "(" and token[0] != "\\") - (token == ")")
        if depth <= 0:
            yield part
            part, depth = "", 0
    if part:
        raise ValueError("a bracket is not closed")


def _paths(text: str) -> list[str]:
    paths = [""]
    for part in _parts(text):
        paths[-1:] = [paths[-1], ""] if part == "," else [paths[-1] + part]
    return paths


def _selector(text: str, first: str, depth: int) -> Selector:
    if depth > _MAX_NESTING:
        raise ValueError(f"it nests over {_MAX_NESTING} deep")
    return Selector(paths=tuple(_path(path.strip(), first, depth) for path in _paths(text)))


def _path(text: str, first: str, depth: int) -> tuple[Step, ...]:
    steps, compound, combinator = list[Step](), list[str](), first
    for part in (*_parts(text), " "):
        if not (part.isspace() or part in _COMBINATORS):
            compound.append(part)
            continue
        if compound:
            steps.append(_step(combinator, compound, depth, is_first=not steps))
            compound, combinator = [], " "
        if part in _COMBINATORS:
            if combinator in _COMBINATORS:
                raise ValueError
            combinator = part
    if combinator != " " or not steps:
        raise ValueError
    if not first and len(steps) > 1:
        raise ValueError("with :has-text(), :not() takes no combinator")
    return tuple(steps)


def _step(combinator: str, parts: list[str], depth: int, *, is_first: bool) -> Step:
    css, texts, has, unless = "", [], [], []
    for part in parts:
        function, _, inner = part[:-1].partition("(")
        if part.lower() == ":scope":
            if not is_first or combinator in _COMBINATORS:
                raise ValueError(":scope goes first")
            combinator = ""
        elif function.lower() == ":has-text":
            inner = inner.strip()
            words = re.sub(r"\\(.)", r"\1", inner[1:-1] if re.fullmatch(_QUOTED, inner) else inner)
            texts.append(" ".join(words.lower().split()))
        elif not _has_ours(part):
            css += part
        elif function.lower() == ":has":
            has.append(_selector(inner, " ", depth + 1))
        elif function.lower() == ":not":
            unless.append(_selector(inner, "", depth + 1))
        else:
            raise ValueError(f":has-text() and :scope do not work inside {function}()")
    return Step(combinator, _checked(css or "*"), tuple(texts), tuple(has), tuple(unless))
