"""What a script might have written to its page, and did not.

V8 says which blocks of a script ran. A branch that was not taken may be taken on the next page, and
so may a callback that was not called. If either writes to an element, that element is a target.
What only a person's input would run, such as a button's handler, does not count.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from ..layout.code import names_copy_button

WHOLE_PAGE = "html"
# A script below this size is a site's own glue, and not a library.
SMALL_CHARS = 20_000

# What a framework keeps in step with its state, by its marks. `watch.js` finds the others.
BOUND = (
    *(f"[x-{name}]" for name in ("show", "text", "html")),
    *(
        f"[{kind}-{name}]"
        for kind in ("v", "ng")
        for name in ("if", "show", "text", "html", "hide")
    ),
    *(f":has(> template[{name}])" for name in ("x-if", "x-for")),
    *("[data-bind]", "[data-svelte-h]", "[data-hk]", "[ng-version]", "astro-island"),
)

_MAX_WRITES = 400
_HAS_NO_BLOCKS = ":not(:has(p, div, li, td))"
_NEAR = 2000
_NAME = r"[A-Za-z_$][\w$]*"
_WRITE = re.compile(
    r"\.(?:(?:textContent|innerText|innerHTML|outerHTML|nodeValue|hidden|href|style\.display"
    r"|style\.visibility|style\.textDecoration|style\.cssText)\s*\+?=(?!=)"
    r"|(?:append|prepend|appendChild|insertBefore|insertAdjacent\w+|replaceWith|replaceChild"
    r"|replaceChildren|removeChild|before|after|text|html|load)\((?!\s*\))"
    r"|(?:remove|empty|show|hide)\(\s*\)"
    r"""|(?:set|remove|toggle)Attribute\(\s*["'](?:hidden|style|href|open)["']"""
    r"|(?:className\s*\+?=(?!=)|(?:classList\.(?:add|remove|toggle)|\w+Class)\()"
    r"""(?:\s*["'`]\s?(?P<name>[\w-]+))?)"""
)
_PAGE_WRITE = re.compile(
    r"document\.title\s*\+?=(?!=)|\blocation(?:\.href)?\s*=(?!=)|location\.(?:replace|assign)\("
    r"""|document\.write(?:ln)?\((?!\s*(?:unescape\()?["'](?:<|%3C)scr)"""
    r"|body\.(?:innerHTML|textContent|innerText)\s*\+?=(?!=)"
)
# In a library these are mostly the properties of other things.
_VAGUE_WRITE = re.compile(r"\.(?:data|text|src|search|pathname|hash)\s*\+?=(?!=)")
# These ran, and may well run with another value.
_WRITE_OF_A_VALUE = re.compile(
    r"""\.(?:hidden|className|style\.(?:display|visibility|textDecoration))\s*=(?!=)"""
    r"""(?!\s*(?:"[^"]*"|'[^']*'|true|false|![01])\s*[;,})\n])"""
    r"""|\.(?:classList\.toggle|toggleClass|toggleAttribute)\(\s*["'](?P<name>[\w-]+)["']\s*,"""
)
# A member whose name is worked out may be any of those, as in `price[sale ? "show" : "hide"]()`.
_COMPUTED_WRITE = re.compile(
    r"""(?:\?\.)?\[(?<=[\w$)\].]\[)(?!\d+\])(?:[^\[\]]|\[[^\[\]]{0,80}\]){1,200}+\]"""
    r"\s*(?:(?:\?\.)?\(|\.(?:call|apply|bind)\(|\+?=(?![=>]))"
)
# These are given what they write to.
_WRITE_TO_ARGUMENT = re.compile(
    r"(?:Object\.assign|Reflect\.(?:set|apply))\(\s*((?:[\w$.?]|\([^()]{0,200}\))++)\s*[,\[]"
)
_IS_PAGE = re.compile(r"(?:window\.)?(?:document(?:\.body)?|location)")
# Code that is made from a page's own values can do anything.
_RUNS_A_VALUE = re.compile(
    r"""(?:eval|Function)(?:(?<![\w$]eval)(?<=eval)|(?<![\w$.]Function)(?<=Function))\("""
    r"""(?!\s*(?:"[^"\n]*"|'[^'\n]*')\s*\))"""
)
_INSERTS = re.compile(
    rf"\.(?:append|prepend|appendChild|insertBefore|before|after)\(\s*({_NAME})\s*[,)]"
)
_ADDS_TO_BODY = re.compile(r"\bbody\.(?:append|prepend|insert)\w*\(")
_ADDS_NO_TEXT = re.compile(r"""createElement\(\s*["'](?:script|link|style|iframe|img|textarea)""")
_HANDLER = re.compile(
    r"""(?:addEventListener|\.on|\.bind)\(\s*["'](?!DOMContent|load|pageshow|ready|error|message)"""
    r"|\.(?:click|hover|key\w+|submit|change|resize|scroll)\("
)
_BEFORE_A_HANDLER = re.compile(r"\.on(?!load|ready|error|message)[a-z]+\s*=\s*$")
_BEFORE_A_CALLBACK = re.compile(r"\.(?:forEach|each|map|then)\(\s*$")
_LOOKUP = re.compile(
    rf"""({_NAME})\(\s*(?:"([^"\n]{{1,200}})"|'([^'\n]{{1,200}})'|`([^`$\n]{{1,200}})`)\s*[,)]"""
)
_ID_LOOKUP = re.compile(r"(?:getElementById|byId)$")
_WORD = re.compile(r"[\w-]+")
_IDENTIFIER = re.compile(_NAME)


class Function(NamedTuple):
    """Ranges are of the script's source. `skipped` are those of its blocks that did not run."""

    name: str
    span: tuple[int, int]
    has_run: bool
    skipped: Sequence[tuple[int, int]] = ()


class Latent(NamedTuple):
    """Both are CSS selectors."""

    lookups: set[str]
    targets: set[str]


class Seen(NamedTuple):
    """What the page's scripts were seen to do, which stands in for an untraced target."""

    leaves: Sequence[tuple[str, str]]
    """The lookups that found an element with only text: each argument, and its selector."""
    inspected: Sequence[str]
    """The selectors of the elements whose text or attributes this script read."""
    switches: frozenset[str] | None
    """The classes that hide or strike something, if that is known."""

    def counts(self, write: re.Match[str]) -> bool:
        name = write.groupdict().get("name")
        return not name or self.switches is None or name in (*self.switches, "hidden")


class _Script:
    """What holds for a script on any page. A library's is kept for the next sample."""

    def __init__(self, source: str) -> None:
        self.source = source = _without_handlers(source)
        self.writes_of_values = list(_WRITE_OF_A_VALUE.finditer(source))
        self.computed_writes = [each.start() for each in _COMPUTED_WRITE.finditer(source)]
        self.computed_writes += [each.end(1) for each in _WRITE_TO_ARGUMENT.finditer(source)]
        # A library has hundreds, nearly all on its own objects, and none of those is traced.
        if len(source) >= SMALL_CHARS:
            self.computed_writes = list(filter(self._follows_a_lookup, self.computed_writes))
        self._targets: dict[int, list[str] | None] = {}

    def _follows_a_lookup(self, place: int) -> bool:
        near = _LOOKUP.finditer(self.source, max(place - _NEAR // 4, 0), place)
        return any(map(_selectors, near))

    def targets_of(self, place: int) -> list[str] | None:
        """Of the write that starts there. None if we cannot tell."""
        if place not in self._targets:
            self._targets[place] = _traced(self.source, _receiver(self.source, place), place)
        return self._targets[place]


_library = lru_cache(maxsize=4)(_Script)


def latent_effects(
    source: str, functions: Sequence[Function], seen: Seen, *, is_inline: bool
) -> Latent:
    found, is_small = Latent(set(), set()), len(source) < SMALL_CHARS
    script = _Script(source) if is_small else _library(source)
    source, places, has_untraced = script.source, list[int](), False
    handed_on: set[str] = set()
    spans = list(_latent_spans(source, functions))
    for start, end in spans:
        code = source[start:end]
        for call in _LOOKUP.finditer(code):
            found.lookups.update(_selectors(call))
            is_within = code.endswith(".", 0, call.start()) and not code.endswith(
                "document.", 0, call.start()
            )
            handed_on.update(() if is_within else _selectors(call))
        adds_text = _ADDS_TO_BODY.search(code) and not _ADDS_NO_TEXT.search(code)
        if is_small and (adds_text or _PAGE_WRITE.search(code) or _RUNS_A_VALUE.search(code)):
            found.targets.add(WHOLE_PAGE)
        # The branch may be in the value: `price.append(sale ? "Sale" : "")`.
        if not code.lstrip().startswith(("{", "else")):
            start -= len(re.split(r"[;{}\n]", source[max(start - 200, 0) : start])[-1])
        for pattern in (_WRITE, _VAGUE_WRITE)[: 1 + is_small]:
            places += [
                each.start() for each in pattern.finditer(source, start, end) if seen.counts(each)
            ]
    idle = [each.span for each in functions if not each.has_run]
    for call in _RUNS_A_VALUE.finditer(source) if is_small else ():
        if not any(start <= call.start() < end for start, end in idle):
            found.targets.add(WHOLE_PAGE)
    for write in filter(seen.counts, script.writes_of_values):
        if not any(start <= write.start() < end for start, end in idle):
            places.append(write.start())
    for place in sorted(set(places))[:_MAX_WRITES]:
        if _adds_copy_button(source, place):
            continue
        targets = script.targets_of(place)
        has_untraced |= targets is None
        found.targets.update(_leaves_near(source, place, seen) if targets is None else targets)
    # One that ran may well run with another name.
    for place in script.computed_writes[:_MAX_WRITES]:
        is_idle = any(start <= place < end for start, end in idle)
        if is_idle and not any(start <= place < end for start, end in spans):
            continue
        targets = script.targets_of(place)
        if is_small and _IS_PAGE.fullmatch(_receiver(source, place)):
            targets = [WHOLE_PAGE]
        elif targets is None and is_small:
            targets = _leaves_near(source, place, seen)
            targets += [each + _HAS_NO_BLOCKS for each in handed_on]
        found.targets.update(targets or ())
    if has_untraced and is_small:
        # A helper that is given a container mostly walks through it, as to mark a search's hits.
        found.targets.update(each + _HAS_NO_BLOCKS for each in handed_on)
        found.targets.update(seen.inspected, [WHOLE_PAGE] if is_inline else [])
    return found


def _leaves_near(source: str, place: int, seen: Seen) -> list[str]:
    near = source if len(source) < SMALL_CHARS else source[max(place - _NEAR, 0) : place + _NEAR]
    return [each for name, each in seen.leaves if _is_quoted(name, near)]


def _adds_copy_button(source: str, place: int) -> bool:
    """The reader leaves those out, wherever they stand."""
    if not (insertion := _INSERTS.match(source, place)):
        return False
    named = re.compile(
        rf"""(?<![\w$.]){re.escape(insertion[1])}(?:\s*=\s*(?:\$|jQuery)\(\s*['"`]<\w+ class="""
        r"""|\.className\s*=\s*|\.classList\.add\()\\?["']([\w -]+)"""
    )
    classes = named.findall(source, max(place - _NEAR, 0), place)[-1:]
    return any(map(names_copy_button, classes))


def _is_quoted(name: str, code: str) -> bool:
    quoted = rf"""(?<!createElement\()["'`]{re.escape(name)}["'`]"""
    return name in code and re.search(quoted, code) is not None


def _latent_spans(source: str, functions: Sequence[Function]) -> Iterator[tuple[int, int]]:
    """The blocks that were skipped, the callbacks that were not called, and what those call."""
    is_small = len(source) < SMALL_CHARS
    spans = [span for each in functions if each.has_run for span in each.skipped]
    idle: dict[str, list[tuple[int, int]]] = {}
    for each in (each for each in functions if not each.has_run):
        name, before = (
            each.name.rpartition(".")[2],
            source[max(each.span[0] - 30, 0) : each.span[0]],
        )
        if _BEFORE_A_HANDLER.search(before):
            continue
        if _BEFORE_A_CALLBACK.search(before) or (is_small and not _IDENTIFIER.fullmatch(name)):
            spans.append(each.span)
        # A minifier gives one short name to many functions.
        elif is_small or len(name) > 3:
            idle.setdefault(name, []).append(each.span)
    for _ in range(3):
        yield from spans
        code = " ".join(source[start:end] for start, end in spans)
        names = idle.keys() & set(_IDENTIFIER.findall(code))
        spans = [span for name in sorted(names) for span in idle.pop(name)]


def _without_handlers(code: str) -> str:
    """With what only a person's input would run blanked out."""
    parts, done = [], 0
    for handler in _HANDLER.finditer(code):
        if handler.start() < done:
            continue
        depth, end = 1, len(code)
        for bracket in re.compile(r"[()]").finditer(code, handler.end()):
            depth += 1 if bracket[0] == "(" else -1
            if not depth:
                end = bracket.start()
                break
        parts += [code[done : handler.start()], " " * (end - handler.start())]
        done = end
    return "".join([*parts, code[done:]])


def _selectors(call: re.Match[str]) -> list[str]:
    """What a call with one text may look up. A page's own helper may take an id or a selector."""
    name, text = call[1], (call[2] or call[3] or call[4]).strip().replace("\\\\", "\\")
    if _ID_LOOKUP.search(name):
        return [f'[id="{text}"]'] if _WORD.fullmatch(text) else []
    if name == "getElementsByClassName":
        return ["".join(f".{word}" for word in text.split())]
    if name.startswith(("querySelector", "getElementsByTagName")) or name == "closest":
        return [text]
    if name in ("$", "$$", "jQuery", "find") and _WORD.fullmatch(text):
        return [text, f'[id="{text}"]']
    return [text] if re.match(r"[a-z]*(?:[.#][A-Za-z_]|\[[a-z])", text) and "/" not in text else []


def _receiver(source: str, end: int) -> str:
    """The chain of names, calls and indexes that ends at `end`."""
    start, depth, floor = end, 0, max(end - 400, 0)
    while start > floor:
        char = source[start - 1]
        if char in ")]":
            depth += 1
        elif char in "([":
            if not depth:
                break
            depth -= 1
        elif not (depth or char.isalnum() or char in "_$.?"):
            is_within_chain = char.isspace() and source[start:end].lstrip().startswith(".")
            if not is_within_chain:
                break
        start -= 1
    # Minified, `if (sale) price.append(...)` has no space after its condition.
    return re.sub(r"^(?:if|for|while)?\(.*\)(?=[\w$])", "", source[start:end].strip())


def _traced(source: str, expression: str, place: int, hops: int = 4) -> list[str] | None:
    """The selectors of what `expression` may be, or None if we cannot tell."""
    if re.search(r"create(?:Element|Text|Document)|cloneNode|^new |\(\s*[\"'`]<", expression):
        return []
    if calls := [call for call in _LOOKUP.finditer(expression) if _selectors(call)]:
        call, own = calls[-1], _selectors(calls[-1])
        holder = expression[: call.start()].rstrip("?. \n")
        is_scoped = hops and holder and call[1] != "closest"
        scopes = _traced(source, holder, place, hops - 1) if is_scoped else None
        if scopes is None or (not scopes and "document" in holder):
            return own
        return [f"{_one(scope)} {_one(each)}" for scope in scopes for each in own]
    if re.match(r"(?:window\.)?document\.(?:body|head|documentElement)\b", expression):
        return []
    inner = re.match(rf"(?:\[\.\.\.|Array\.from\(|\$\(|jQuery\(|window\.)?({_NAME})", expression)
    if not inner or inner[1] in ("this", "document") or not hops:
        return None
    name, floor = re.escape(inner[1]), max(place - SMALL_CHARS, 0)
    binding = re.compile(
        rf"(?<![\w$.]){name}(?:\s*=(?![=>])|\s+of\b)\s*(?P<value>[^;\n]{{0,300}})"
        rf"|(?P<each>\.(?:forEach|each|map|filter)\()\s*(?:function\s*)?\(?\s*"
        rf"(?:(?<=\()[\w$]+,\s*)?{name}\b"
        rf"|(?<![\w$.]){name}\s*(?:,[\w$\s,]{{0,80}})?(?:\)\s*(?:=>|\{{)|=>)"
    )
    last = None
    # To try it only where it can start is many times as fast as to search for it.
    starts = re.compile(rf"{name}(?![\w$])|\.(?=(?:forEach|each|map|filter)\()")
    tries = (
        binding.match(source, at.start(), place) for at in starts.finditer(source, floor, place)
    )
    for each in filter(None, tries):
        is_parameter_of_last = last and last["each"] and each.start() < last.end()
        last = last if is_parameter_of_last else each
    later = re.compile(rf"\b(?:var|let|const) {name}\s*=\s*([^;\n]{{0,300}})")
    if last is None and (declared := later.search(source, place, place + SMALL_CHARS)):
        return _traced(source, _first_value(declared[1]), declared.start(), hops - 1)
    if last is None:
        # Each element with an id is a global of that name.
        is_global = len(source) < SMALL_CHARS and not re.search(rf"\b{name}\s*=(?![=>])", source)
        return [f'[id="{inner[1]}"]'] if is_global else None
    if last["each"]:
        return _traced(source, _receiver(source, last.start()), last.start(), hops - 1)
    if last["value"]:
        return _traced(source, _first_value(last["value"]), last.start(), hops - 1)
    return None


def _one(selectors: str) -> str:
    return f":is({selectors})" if "," in selectors else selectors


def _first_value(text: str) -> str:
    """Up to the comma or bracket that ends it."""
    depth = 0
    for index, char in enumerate(text):
        depth += (char in "([{") - (char in ")]}")
        if depth < 0 or (char == "," and not depth):
            return text[:index]
    return text
