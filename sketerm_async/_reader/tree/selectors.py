"""A rule's selectors, made ready to be matched: in a page that nobody has touched."""

import re

from msgspec import Struct

from .conditions import Holds

_MAX_LENGTH = 20_000
_SIMPLE = re.compile(r"\.[\w-]+|[a-z][a-z0-9-]*")
# Most selectors have only tags, classes and ids, each element inside the one before.
_NAME = r"[.#]-?[A-Za-z_][\w-]*+"
_COMPOUND = rf"(?:[a-z][a-z0-9-]*+|{_NAME})(?:{_NAME})*+"
_PLAIN = re.compile(rf"{_COMPOUND}(?:(?:\s*>\s*|\s+){_COMPOUND})*+", re.ASCII)
_FIRST = re.compile(r"[a-z]*\.([\w-]++)(?![^\0-\x7f]|\\)[^+~]*+\Z", re.ASCII)
_ONE_OF = re.compile(rf":(?:is|where)\(\s*({_NAME}|[a-z][a-z0-9-]*)\s*\)", re.ASCII)
_ATTRIBUTE = re.compile(
    r"""\[(?:(data-[a-z0-9-]+)=["']?([\w-]+)["']?\]|(?!class|href)([a-z][a-z0-9-]*)(?:[~|^$*]?=|\]))""",
    re.ASCII,
)
_NEEDS_A_PERSON = re.compile(r"(?<!\\):(?:hover|focus|active|visited)")
_IDENTIFIER = r"(?:[\w-]|\\[0-9a-fA-F]{1,6} ?|\\.)+"
_ESCAPE = re.compile(r"\\([0-9a-fA-F]{1,6}) ?|\\(.)")
_TOKEN = re.compile(
    rf"""[.#]{_IDENTIFIER}|::?[\w-]+\(?|\[(?:"[^"]*"|'[^']*'|[^\]])*+\]?|[\w-]+|\s*[,>+~]\s*|\s+|."""
)
# Strings and escapes are passed over.
_BARE_FUNCTION = re.compile(
    r"""\\[0-9a-fA-F]{1,6}\s?:?|\\.:?|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"""
    r"|(?<![^\s>+~,(])(?=:[\w-]+\()"
)
_BRACKETS = re.compile(r"""\\.|"[^"]*"|'[^']*'|[(),]""")
_NEVER = frozenset(
    {":hover", ":focus", ":focus-within", ":focus-visible", ":active", ":visited", ":target"}
    | {":autofill", ":-webkit-autofill", ":fullscreen", ":modal", ":popover-open", ":host"}
    | {":user-invalid", ":user-valid", ":indeterminate"}
)
_KNOWN = frozenset(
    {":root", ":empty", ":checked", ":disabled", ":enabled", ":required", ":optional"}
    | {f":{place}-{kind}" for place in ("first", "last", "only") for kind in ("child", "of-type")}
    | {f":nth{end}-{kind}(" for end in ("", "-last") for kind in ("child", "of-type")}
)
_LISTS = (":is(", ":not(", ":has(", ":where(")
_SAME_AS = {":link": ":is(a,area)[href]", ":any-link": ":is(a,area)[href]", ":open": "[open]"}
_GENERATED = ("::before", "::after", ":before", ":after")
_OLD_PSEUDO_ELEMENTS = (":first-line", ":first-letter")


# Tags, ids and attributes are kept among an element's classes, after a space, which no class has.
# An attribute is there as its name, and as `name=value`.
TAG, ID, ATTRIBUTE = " ", " #", " ["

# Whether an element is the child of the step before, and the names that it has.
Step = tuple[bool, tuple[str, ...]]


class Selector(Struct, gc=False):
    text: str
    specificity: int
    steps: tuple[Step, ...]
    """Each match has these, outermost first. The last is the match itself."""
    is_plain: bool = True
    """Whether the steps are all that it asks for."""
    generated: str = ""
    """`before` or `after`, for a rule on that part of the matches."""
    holds: Holds = Holds.YES


def for_lexbor(selector: str) -> str:
    """The same selector, with `*:is(a) b` for `:is(a) b`, which lexbor takes for `:is(a) > b`."""
    if "(" not in selector:
        return selector
    return _BARE_FUNCTION.sub(lambda found: found[0] or "*", selector)


def nested(outer: str, inner: str) -> str:
    """The selectors of a rule within a rule."""
    is_plain = _SIMPLE.fullmatch(outer) or ("," not in outer and "::" not in outer)
    parent = outer if is_plain else f":is({outer})"
    parts = (each if "&" in each else f"& {each}" for each in split_list(inner))
    text = ",".join(
        parent + each[1:].replace("&", f":is({outer})")
        if each.startswith("&")
        else each.replace("&", f":is({outer})")
        for each in parts
    )
    return text if len(text) < _MAX_LENGTH else ""


def selectors_in(text: str) -> list[Selector]:
    # One that Chromium does not know spoils the whole list.
    if ":-moz-" in text or ":-ms-" in text:
        return []
    return [selector for each in split_list(text) if (selector := _selector(each))]


def by_first_class(text: str) -> list[tuple[str, str]]:
    """Each selector of a list, after a class that its first step has, or else after ""."""
    if "," not in text:
        found = _FIRST.match(text)
        return [(found[1] if found else "", text)]
    if ":-m" in text:
        return [("", text)]
    return [(found[1] if (found := _FIRST.match(each)) else "", each) for each in split_list(text)]


def split_list(text: str) -> list[str]:
    if "(" not in text and "[" not in text and "\\" not in text:
        return [each.strip() for each in text.split(",")]
    parts, depth, start = [], 0, 0
    for found in _BRACKETS.finditer(text):
        depth += (found[0] == "(") - (found[0] == ")")
        if found[0] == "," and not depth:
            parts.append(text[start : found.start()].strip())
            start = found.end()
    return [*parts, text[start:].strip()]


class _Level:
    """The specificity of a list of selectors so far. Ids count 2**20, classes 2**10 and tags 1."""

    def __init__(self, opening: str = "") -> None:
        self.opening = opening
        self.best = self.current = 0


def _selector(text: str) -> Selector | None:
    if _SIMPLE.fullmatch(text):
        name, specificity = (text[1:], 1 << 10) if text[0] == "." else (TAG + text, 1)
        return Selector(text, specificity, ((False, (name,)),))
    if _PLAIN.fullmatch(text):
        return _plain(text)
    if "(" not in text and "[" not in text and _NEEDS_A_PERSON.search(text):
        return None
    return _by_tokens(text)


def _plain(text: str) -> Selector:
    steps: list[Step] = []
    is_child, specificity = False, (text.count("#") << 20) + (text.count(".") << 10)
    for compound in text.replace(">", " > ").split():
        if compound != ">":
            tag, *names = compound.replace("#", f".{ID}").split(".")
            steps.append((is_child, (TAG + tag, *names) if tag else tuple(names)))
            specificity += bool(tag)
        is_child = compound == ">"
    return Selector(text, specificity, tuple(steps))


def _steps(tokens: list[str]) -> tuple[Step, ...]:
    """From the tokens that stand in no brackets. A sibling is left out: it has the same parent."""
    steps: list[Step] = []
    names: list[str] = []
    is_child = False
    for token in tokens:
        first, sign = token[0], token.strip()
        if first in ".#":
            name = _ESCAPE.sub(_unescaped, token[1:]) if "\\" in token else token[1:]
            names.append(name if first == "." else ID + name)
        elif first.isalpha():
            names.append(TAG + token.lower())
        elif first == "[" and (found := _ATTRIBUTE.match(token)):
            names.append(ATTRIBUTE + (found[3] or f"{found[1]}={found[2]}"))
        elif sign in ("+", "~"):
            names = []
        elif sign in ("", ">"):
            # What stands for any element only says that the next is somewhere inside.
            steps += [(is_child, tuple(names))] * bool(names)
            is_child, names = bool(names and sign), []
    return (*steps, (is_child, tuple(names)))


def _by_tokens(text: str) -> Selector | None:
    out: list[str] = []
    outer: list[str] = []
    generated = ""
    holds, levels, skipped = Holds.YES, [_Level()], 0
    for found in _TOKEN.finditer(text):
        token = found[0]
        level, first, is_top = levels[-1], token[0], len(levels) == 1
        if skipped:
            skipped += token.endswith("(") - (token == ")")
            continue
        if is_top:
            one = _ONE_OF.match(text, found.start()) if first == ":" else None
            outer.append(one[1] if one else token)
        if first == ":":
            token = token.lower()
            if token in _GENERATED:
                generated = token.lstrip(":")
                level.current += 1
                token = "" if out and out[-1].strip() not in ("", ">", "+", "~") else "*"
            elif (
                token.startswith(("::", ":host("))
                or token in _OLD_PSEUDO_ELEMENTS
                or (token in _NEVER and is_top)
            ):
                return None
            else:
                level.current += 0 if token in _LISTS else 1 << 10
                if token in _NEVER:
                    token = ":not(*)"
                elif token in _SAME_AS:
                    token = _SAME_AS[token]
                elif token not in _KNOWN and token not in _LISTS:
                    # It may be true of any element, or of none.
                    is_denied = sum(each.opening == ":not(" for each in levels) % 2
                    skipped, holds = token.endswith("("), Holds.UNLIKELY
                    token = ":not(*)" if is_denied else ":is(*)"
                elif token.endswith("("):
                    levels.append(_Level(token))
        elif token == ")" and not is_top:
            levels.pop()
            counts = level.opening in _LISTS[:3]
            levels[-1].current += max(level.best, level.current) if counts else 0
        elif token.strip() == ",":
            level.best, level.current = max(level.best, level.current), 0
        elif first in ".#":
            level.current += 1 << (10 if first == "." else 20)
        elif first == "[":
            level.current += 1 << 10
        elif first.isalpha():
            level.current += 1
        out.append(token)
    if not out:
        return None
    specificity, steps = levels[0].current, _steps(outer)
    return Selector(for_lexbor("".join(out)), specificity, steps, False, generated, holds)


def _unescaped(found: re.Match[str]) -> str:
    return chr(min(int(found[1], 16), 0x10FFFF)) if found[1] else found[2]
