"""Whole JavaScript values across a wire that would cut them: the page writes its own JSON.

The script answers one string: a status letter (P plain, M with `__kind` markers, E threw), the
page's title as JSON, a newline, and the value as JSON.
"""

import math
import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from ..codec import decode, encode
from ..errors import FailedError, InvalidArgsError
from .statements import split_last_statement

INLINE_BYTES = 60_000
# Gives "yes" unless the page's Content-Security-Policy forbids `eval`.
ALLOWS_EVAL = "(()=>{try{return(0,eval)('`yes`')}catch{return'no'}})()"

_SCRIPT, _PARTS = (
    re.sub(r"\n\s*", "", Path(__file__).with_name(name).read_text())
    for name in ("evaluate.js", "evaluate_parts.js")
)
_BIND = """(f, element) => {
  if (typeof f !== "function") throw new TypeError("the code must be a function of the element");
  return f.bind(null, element);
}"""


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
    before, last, after = split_last_statement(code)
    for body in (f"{before}\n;return[({last}\n)]{after}", f"{code}\n;return[]"):
        yield f"({_SCRIPT})(async()=>{{{body}}},{_as_data(args)})"


def _as_data(args: Sequence[object] | None) -> str:
    return "null" if args is None else encode(encode(args).decode()).decode()


def element_source(code: str, args: Sequence[object]) -> str:
    """A function that calls the function `code` with its own `this`, and then `args`."""
    bound = f"({_BIND})({code.rstrip().rstrip(';')}\n,this)"
    return f"function(){{return {next(sources(bound, args))}}}"


def first_part(source: str, key: str) -> str:
    """An expression for the answer of `source`, if Sketerm can send that inline.

    Otherwise it gives `+` and a first part, and `next_part` gives the rest: each with a leading
    `+`, the last with a full stop.
    """
    return f"{source}.then(text=>({_PARTS})(text,'{key}',{INLINE_BYTES - 1000}))"


def next_part(key: str) -> str:
    return f"globalThis.{key}()"


def check_script(code: object, args: Sequence[object]) -> None:
    if not isinstance(code, str) or not code.strip():
        raise InvalidArgsError("the code must be a string that is not empty")
    try:
        is_plain = has_plain_json(args)
    except RecursionError:
        raise InvalidArgsError("an argument holds itself, or is nested too deeply") from None
    if not is_plain:
        raise InvalidArgsError("an argument holds NaN or infinity, which JSON cannot carry")


def has_plain_json(value: object) -> bool:
    """False if `value` holds a float that JSON would silently turn into null."""
    if isinstance(value, float):
        return math.isfinite(value)
    if isinstance(value, dict):
        return all(map(has_plain_json, value.values()))
    return not isinstance(value, list | tuple) or all(map(has_plain_json, value))


def read_answer(answer: str) -> Evaluated:
    """Split the script's answer. Raises `FailedError` if the page threw."""
    title, _, text = answer.partition("\n")
    if answer.startswith("E"):
        raise FailedError(f"the page threw: {text}")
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
