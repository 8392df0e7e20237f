"""A rule's selectors, made ready for lexbor to match: in a page that nobody has touched."""

import re
from typing import NamedTuple

from .conditions import Holds

_MAX_LENGTH = 20_000
_SIMPLE = re.compile(r"\.[\w-]+|[a-z][a-z0-9-]*")
# Most selectors have only tags, classes and ids.
_PLAIN = re.compile(r"[\w.#][\w\s.#>+~-]*", re.ASCII)
_NAMES = re.compile(r"[.#]([\w-]+)")
_TAGS = re.compile(r"(?:^|[\s>+~])[a-zA-Z]")
_LAST_CLASS = re.compile(r"(\.[\w-]+)(?:#[\w-]+)?$")
_LAST_TAG = re.compile(r"(?:^|[\s>+~])([a-z][a-z0-9-]*)(?:#[\w-]+)?$")
_NEEDS_A_PERSON = re.compile(r"(?<!\\):(?:hover|focus|active|visited)")
_IDENTIFIER = r"(?:[\w-]|\\[0-9a-fA-F]{1,6} ?|\\.)+"
_ESCAPE = re.compile(r"\\([0-9a-fA-F]{1,6}) ?|\\(.)")
_TOKEN = re.compile(
    rf"""[.#]{_IDENTIFIER}|::?[\w-]+\(?|\[(?:"[^"]*"|'[^']*'|[^\]])*\]|[\w-]+|\s*[,>+~]\s*|\s+|."""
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


class Selector(NamedTuple):
    text: str
    key: str
    """A class or tag that each match has, as `.name` or `name`. Empty if there is none."""
    needs: tuple[str, ...]
    """Texts that the page's source must hold, if anything is to match."""
    specificity: int
    generated: str = ""
    """`before` or `after`, for a rule on that part of the matches."""
    holds: Holds = Holds.YES

    @property
    def is_simple(self) -> bool:
        """Whether its key is all that it asks for."""
        return self.text == self.key


def nested(outer: str, inner: str) -> str:
    """The selectors of a rule within a rule."""
    is_plain = _SIMPLE.fullmatch(outer) or ("," not in outer and "::" not in outer)
    parent = outer if is_plain else f":is({outer})"
    parts = (each if "&" in each else f"& {each}" for each in _split(inner))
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
    return [selector for each in _split(text) if (selector := _selector(each))]


def _split(text: str) -> list[str]:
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
        return Selector(text, text, (), 1 << 10 if text[0] == "." else 1)
    if _PLAIN.fullmatch(text):
        names, tags = _NAMES.findall(text), _TAGS.findall(text)
        ids = text.count("#")
        found = _LAST_CLASS.search(text) or _LAST_TAG.search(text)
        specificity = (ids << 20) + (len(names) - ids << 10) + len(tags)
        return Selector(text, found[1] if found else "", tuple(names), specificity)
    if "(" not in text and "[" not in text and _NEEDS_A_PERSON.search(text):
        return None
    return _by_tokens(text)


def _by_tokens(text: str) -> Selector | None:
    out: list[str] = []
    needs: list[str] = []
    key = generated = ""
    holds, levels, skipped = Holds.YES, [_Level()], 0
    for token in _TOKEN.findall(text):
        level, first, is_top = levels[-1], token[0], len(levels) == 1
        if skipped:
            skipped += token.endswith("(") - (token == ")")
            continue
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
            if is_top:
                name = _ESCAPE.sub(_unescaped, token[1:]) if "\\" in token else token[1:]
                needs += [name] if name.isascii() and not set(name) & set("&<>'\"") else []
                key = f".{name}" if first == "." else key
        elif first == "[":
            level.current += 1 << 10
            needs += re.findall(r"^\[(data-[a-z0-9-]+)", token) if is_top else []
        elif first.isalpha():
            level.current += 1
            key = token.lower() if is_top and token.islower() else key
        elif is_top and token.strip() in ("", ">", "+", "~"):
            key = ""
        out.append(token)
    if not out:
        return None
    return Selector("".join(out), key, tuple(needs), levels[0].current, generated, holds)


def _unescaped(found: re.Match[str]) -> str:
    return chr(min(int(found[1], 16), 0x10FFFF)) if found[1] else found[2]
