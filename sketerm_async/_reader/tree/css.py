"""Takes from a style sheet the few declarations that change what a page says.

A full CSS parser in Python takes longer than all the rest of a read, so this only matches braces,
and looks closer at a rule when it names a property of interest.
"""

import re
from functools import lru_cache
from typing import NamedTuple

# The window that stored HTML is read in: that of a page opened with no options.
WIDTH, HEIGHT = 1280, 800

# Each property of interest. Where most of its values change nothing, those that do.
_PROPERTIES = {
    "display|visibility|content-visibility|clip|clip-path|user-select": "",
    "text-decoration|text-decoration-line": "[^;]{0,60}line-through|none",
    "vertical-align": "su",
    "white-space": "pre|break|normal",
    "position": "fixed|absolute|sticky",
    "float": "left|right",
    "list-style|list-style-type": "lower|upper",
    "font-size": r"smaller|0?\.[1-8]\d*em|[1-8]\d%",
    "font-family": "[^;]{0,200}monospace",
}
_NAMES = "|".join(rf"(?:{names})(?=\s*:\s*(?:{value}))" for names, value in _PROPERTIES.items())
_DECLARATION = re.compile(rf";\s*({_NAMES})\s*:\s*([^;!]*)(!)?")
_SAME_AS = {
    "text-decoration-line": "text-decoration",
    "clip-path": "clip",
    "list-style-type": "list-style",
}
_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)", re.DOTALL)
_BRACE_IN_STRING = re.compile(r"""content\s*:\s*(?:"[^"\n]{0,80}"|'[^'\n]{0,80}')""")
_IMPORT = re.compile(r"""@import\s*(?:url\(\s*)?["']?([^"')\s;]+)["']?\s*\)?([^;]{0,200});""")
_GROUPS = ("@supports", "@layer")
_COMMA = re.compile(r",(?![^(]{0,200}\))")
_UNMATCHABLE = re.compile(r"::|:(?:before|after|hover|focus|active|target|visited|first-l|host)")
_ARGUMENTS = re.compile(r"\([^()]*\)|\[[^\]]*\]")
_NAME = re.compile(r"[.#](?:[\w-]|\\.)+")
_TAG = re.compile(r"(?:^|[\s>+~])([a-zA-Z][\w-]*)")
_SIMPLE = re.compile(r"\.[\w-]+|[a-z][a-z0-9-]*")
_FEATURE = re.compile(r"\(\s*([\w-]+)\s*(:|[<>]=?)\s*([\d.]*)([\w-]*)\s*\)")
_PREFERENCES = ("light", "no-preference", "landscape", "hover", "fine")

Declarations = tuple[tuple[str, str, bool], ...]


class Rule(NamedTuple):
    selector: str
    # It is one tag or one class.
    is_simple: bool
    # Every class and id that the page needs to have.
    needs: frozenset[str]
    specificity: tuple[int, int, int]
    declarations: Declarations


@lru_cache(maxsize=1024)
def declarations(text: str) -> Declarations:
    """Each property of interest, its value, and whether it is important."""
    return tuple(
        (_SAME_AS.get(name, name), value.strip(), bool(important))
        for name, value, important in _DECLARATION.findall(f";{text.lower()}")
    )


@lru_cache(maxsize=64)
def imports(sheet: str) -> tuple[str, ...]:
    """The URL of each sheet that this one imports for a screen, as written."""
    found = _IMPORT.findall(_COMMENT.sub("", sheet)) if "@import" in sheet else []
    return tuple(url for url, media in found if media_matches(media))


@lru_cache(maxsize=64)
def rules(sheet: str) -> tuple[Rule, ...]:
    """The rules that apply on a screen. The pages of one site share their sheets, hence a cache."""
    found: list[Rule] = []
    # For each block that is open, whether the rules in it apply.
    applies = [True]
    for piece in _BRACE_IN_STRING.sub("", _COMMENT.sub("", sheet)).split("}"):
        *openings, body = piece.split("{")
        if not openings:
            del applies[max(len(applies) - 1, 1) :]
            continue
        for opening in openings[:-1]:
            applies.append(applies[-1] and _group_applies(opening.rpartition(";")[2].strip()))
        if applies[-1] and _DECLARATION.search(f";{body}"):
            selectors = openings[-1].rpartition(";")[2].strip()
            if not selectors.startswith("@"):
                found += _rules_of(selectors, declarations(body))
    return tuple(found)


def _group_applies(opening: str) -> bool:
    if opening.startswith("@media"):
        return media_matches(opening.removeprefix("@media"))
    return opening.startswith(_GROUPS) and " not " not in opening


def _rules_of(selectors: str, declared: Declarations) -> list[Rule]:
    found = []
    for selector in map(str.strip, _COMMA.split(selectors)):
        if not selector or _UNMATCHABLE.search(selector):
            continue
        if _SIMPLE.fullmatch(selector):
            is_class = selector[0] == "."
            found.append(Rule(selector, True, frozenset(), (0, is_class, not is_class), declared))
            continue
        has_arguments = "(" in selector or "[" in selector
        outer = _ARGUMENTS.sub("", _ARGUMENTS.sub("", selector)) if has_arguments else selector
        names = [name.replace("\\", "") for name in _NAME.findall(outer)]
        ids = outer.count("#")
        classes = len(names) - ids + selector.count("[") + outer.count(":")
        specificity = (ids, classes, len(_TAG.findall(outer)))
        found.append(Rule(selector, False, frozenset(names), specificity, declared))
    return found


@lru_cache(maxsize=256)
def media_matches(queries: str) -> bool:
    return any(map(_query_matches, queries.lower().split(",")))


def _query_matches(query: str) -> bool:
    features = _FEATURE.findall(query)
    holds = (
        "print" not in query
        and "speech" not in query
        and len(features) == query.count("(")
        and all(_feature_matches(*feature) for feature in features)
    )
    return holds != query.strip().startswith("not ")


def _feature_matches(name: str, comparison: str, number: str, unit: str) -> bool:
    if not name.endswith(("width", "height")) or not number.replace(".", "", 1).isdecimal():
        return unit in _PREFERENCES
    actual = WIDTH if name.endswith("width") else HEIGHT
    limit = float(number) * (16 if unit.endswith("em") else 1)
    return actual <= limit if name.startswith("max") or "<" in comparison else actual >= limit
