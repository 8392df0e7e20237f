"""Whole JavaScript values across a wire that would cut them: the page writes its own JSON.

The script answers one string: a status letter (P plain, M with `__kind` markers, E threw), the
page's title as JSON, a newline, and the value as JSON.
"""

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from ..codec import decode, encode, given
from ..errors import FailedError, InvalidArgsError
from ..package_files import text_beside

INLINE_BYTES = 60_000
# Gives "yes" unless the page's Content-Security-Policy forbids `eval`.
ALLOWS_EVAL = "(()=>{try{return(0,eval)('`yes`')}catch{return'no'}})()"

_SCRIPT, _PARTS = (
    re.sub(r"\n\s*", "", text_beside(__file__, name))
    for name in ("evaluate.js", "evaluate_parts.js")
)
_NUMBERS = {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}


class Evaluated(NamedTuple):
    json: str
    marked: bool
    title: str


def sources(code: str, args: Sequence[object] | None) -> Iterator[str]:
    """The expressions to try in turn until one compiles: `code` as an expression, as statements.

    With `args`, a promise is awaited and a function is called with them.
    """
    data = _as_data(args)
    yield f"({_SCRIPT})(async()=>[({code.rstrip().rstrip(';')}\n)],{data})"
    yield f"({_SCRIPT})(()=>[(0,eval)({encode(code).decode()})],{data})"


def sources_without_eval(code: str, args: Sequence[object]) -> Iterator[str]:
    """The same for statements in a page that forbids `eval`: they become a function's body.

    The first returns the last statement, and compiles only if that is an expression.
    """
    from .statements import split_last_statement

    before, last, after = split_last_statement(code)
    for body in (f"{before}\n;return[({last}\n)]{after}", f"{code}\n;return[]"):
        yield f"({_SCRIPT})(async()=>{{{body}}},{_as_data(args)})"


def _as_data(args: Sequence[object] | None) -> str:
    return "null" if args is None else encode(encode(args).decode()).decode()


def held_sources(
    code: str, args: Sequence[object], held: Sequence[str], *, keep: bool, is_method: bool
) -> Iterator[str]:
    """As `sources`, but functions. `held` has an expression for each marker of that kind.

    With `keep` one answers an array that holds the value, unless the script throws.
    """
    options = encode({"keep": keep, "isMethod": is_method}).decode()
    for source in sources(code, args):
        inner = f"function(){{return {source[:-1]},[{','.join(held)}],{options})}}"
        yield f"function(){{return({inner}).apply(globalThis,arguments)}}"


def first_part(source: str, key: str) -> str:
    """An expression for the answer of `source`, if Sketerm can send that inline.

    Otherwise it gives `+` and a first part, and `next_part` gives the rest: each with a leading
    `+`, the last with a full stop.
    """
    return f"{source}.then(text=>({_PARTS})(text,'{key}',{INLINE_BYTES - 1000}))"


def next_part(key: str) -> str:
    return f"globalThis.{key}()"


def check_code(code: object) -> None:
    if not isinstance(code, str) or not code.strip():
        raise InvalidArgsError("the code must be a string that is not empty")


def marked(value: Any, hold: Callable[[object], int | None] = lambda _: None) -> Any:
    """`value` with a marker for each part that JSON cannot hold. `revive` is the way back.

    `hold` gives the index of what is in the page already, and None for anything else.
    """

    def mark(value: Any) -> Any:
        if isinstance(value, str | bool | None):
            return value
        if isinstance(value, float):
            is_plain = math.isfinite(value)
            return value if is_plain else {"__kind": "number", "text": _NUMBERS[str(float(value))]}
        if isinstance(value, datetime):
            return {"__kind": "date", "text": value.astimezone(UTC).isoformat()}
        if isinstance(value, Mapping):
            fields = {key: mark(item) for key, item in value.items()}
            return {"__kind": "object", "fields": fields} if "__kind" in value else fields
        if isinstance(value, list | tuple | set):
            return list(map(mark, value))
        return value if (index := hold(value)) is None else {"__kind": "held", "index": index}

    try:
        return mark(value)
    except RecursionError:
        raise InvalidArgsError("an argument holds itself, or is nested too deeply") from None


def read_answer(answer: str) -> Evaluated:
    """Split the script's answer. Raises `FailedError` if the page threw."""
    title, _, text = answer.partition("\n")
    if answer.startswith("E"):
        thrown = decode(text)
        stack = given(stack=thrown.get("stack"))
        raise FailedError(f"the page threw: {thrown['error']}", details=stack)
    return Evaluated(text, answer.startswith("M"), decode(title[1:]))


def revive(value: Any) -> Any:
    """Replace the markers that have a Python value. The rest stay as dictionaries."""
    if isinstance(value, list):
        return [revive(item) for item in value]
    if not isinstance(value, dict):
        return value
    match value.get("__kind"):
        case "undefined":
            return None
        case "number":
            return float(value["text"])
        case "bigint":
            return int(value["text"])
        case "date" if value["text"] and value["text"][0].isdigit() and value["text"] >= "0001":
            return datetime.fromisoformat(value["text"])
        case "object":
            value = value["fields"]
    return {key: revive(item) for key, item in value.items()}
