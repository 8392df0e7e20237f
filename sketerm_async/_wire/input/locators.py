"""A locator as it travels: a chain of steps, each of which narrows the one before."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from ..errors import InvalidArgsError
from .events import check_text

MAX_STEPS = 64

TextMatch = str | re.Pattern[str]
"""Text to look for: a string, or a compiled pattern that may match any part."""

_FLAGS = {re.IGNORECASE: "i", re.MULTILINE: "m", re.DOTALL: "s"}
# What Python spells differently. Other escapes are matched too, so that they are stepped over.
_RESPELLED = {r"\A": r"(?<![^])", r"\Z": r"(?![^])", "(?P<": "(?<"}
_TOKEN = re.compile(r"\\.|\(\?P<|\(\?P=(\w+)\)|^\(\?[imsu]+\)", re.DOTALL)


class Match(Struct, frozen=True, omit_defaults=True):
    """In mode `best`, a whole text in any case beats one that only contains it.

    Mode `own` is `exact`, and also takes an element one of whose own runs of text is that.
    """

    text: str
    mode: Literal["best", "exact", "own", "contains", "regex"] = "best"
    flags: str = ""

    def __str__(self) -> str:
        if self.mode == "regex":
            return f"/{self.text}/{self.flags}"
        return repr(self.text) + ", exact=True" * (self.mode in ("exact", "own"))


class Step(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """`id` starts from a snapshot's node; `refs`, `focused` and `point` from within the page.

    `frame` starts in the frame of that `name`. `or`, `and` and `within` run the chain in `has`: the
    first two from where this chain started, the last from each element. `label` is what the caller
    calls the chain up to here.
    """

    by: Literal[
        "role", "label", "placeholder", "text", "attribute", "css", "xpath", "filter", "nth",
        "or", "and", "within", "frame", "id", "refs", "focused", "point",
    ]  # fmt: skip
    role: str | None = None
    text: Match | None = None
    description: Match | None = None
    name: str = ""
    label: str = ""
    css: str | None = None
    xpath: str | None = None
    states: dict[str, bool] | None = None
    level: int | None = None
    hidden: bool = False
    has: tuple[Step, ...] | None = None
    negate: bool = False
    index: int = 0
    id: int = 0
    refs: tuple[str, ...] | None = None
    point: tuple[int, int] | None = None

    def __str__(self) -> str:
        match self.by:
            case "role":
                parts = [repr(self.role), *([f"name={self.text}"] if self.text else ())]
                parts += [f"description={self.description}"] if self.description else ()
                parts += (f"{state}={holds}" for state, holds in (self.states or {}).items())
                parts += [f"level={self.level}"] if self.level else ()
                return f"get_by_role({', '.join(parts)})"
            case "label" | "placeholder" | "text":
                return f"get_by_{self.by}({self.text})"
            case "attribute":
                method = {"alt": "alt_text", "title": "title"}.get(self.name, "test_id")
                return f"get_by_{method}({self.text})"
            case "or" | "and":
                return f"{self.by}_({describe(self.has or ())})"
            case "within":
                return f"locator({describe(self.has or ())})"
            case "frame":
                return "frame"
            case "css":
                return f"locator({self.css!r})"
            case "xpath":
                return f"locator({'xpath=' + str(self.xpath)!r})"
            case "nth":
                return f"nth({self.index})"
            case "filter":
                has = "has_not" if self.negate else "has"
                if self.has:
                    return f"filter({has}={describe(self.has)})"
                return (
                    f"filter({has}_text={self.text})"
                    if self.text
                    else f"filter(visible={not self.negate})"
                )
        return f"node [{self.id}]"


def describe(steps: Sequence[Step]) -> str:
    """The chain as its calls were written, from the last step that the caller has named."""
    for at in range(len(steps))[::-1]:
        if steps[at].label:
            return ".".join([steps[at].label, *map(str, steps[at + 1 :])])
    return ".".join(map(str, steps))


def check_length(steps: Sequence[Step]) -> int:
    """The number of steps, those inside filters included, which must be within the limit."""
    total = len(steps) + sum(check_length(step.has or ()) for step in steps)
    if total > MAX_STEPS:
        raise InvalidArgsError(f"a locator may have at most {MAX_STEPS} steps")
    return total


def match_for(text: TextMatch, mode: Literal["best", "exact", "contains"]) -> Match:
    """What a caller's string or compiled pattern asks for."""
    if isinstance(text, re.Pattern) and isinstance(text.pattern, str):
        if text.flags & re.VERBOSE:
            raise InvalidArgsError("the page runs the pattern, and JavaScript has no re.VERBOSE")
        flags = "".join(letter for flag, letter in _FLAGS.items() if text.flags & flag)
        return Match(_TOKEN.sub(_respell, text.pattern), "regex", flags)
    if not isinstance(text, str):
        raise InvalidArgsError(f"expected a string or a compiled pattern, not {text!r}")
    check_text(text)
    if not text.strip() and mode != "exact":
        raise InvalidArgsError("the text to look for is empty, so everything would match")
    return Match(text, mode)


def _respell(token: re.Match[str]) -> str:
    if token[1]:
        return rf"\k<{token[1]}>"
    return _RESPELLED.get(token[0], token[0] if token[0].startswith("\\") else "")
