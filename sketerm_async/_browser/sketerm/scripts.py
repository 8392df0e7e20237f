"""A script's whole value from a Sketerm, which cuts what is long or deep."""

import contextlib
import secrets
from collections.abc import Iterator

import msgspec

from ..._wire.arguments.tree import EvalArguments, EvalResult
from ..._wire.codec import decode, encode
from ..._wire.errors import FailedError, ProtocolMismatchError, SketermTimeoutError
from ..._wire.page.evaluation import (
    ALLOWS_EVAL,
    INLINE_BYTES,
    first_part,
    next_part,
    read_answer,
    sources,
    sources_without_eval,
)
from ..base.core import PageCore
from ..base.countdown import Countdown
from .fallbacks import fallback


@fallback(EvalArguments)
async def _evaluate(page: PageCore, arguments: EvalArguments, timeout: float) -> EvalResult:
    if arguments.isolated:
        page.backend.require("engine", "an isolated script")
    code, args = arguments.code or "", tuple(arguments.args or ())
    key = f"__sketerm_{secrets.token_hex(8)}"
    time = Countdown(timeout, "the script")
    part = await _first_part(page, code, args, key, timeout)
    parts = []
    while part.startswith("+"):
        parts.append(part[1:])
        part = await _evaluate_text(page, time.left(), code=next_part(key))
    answer = read_answer("".join([*parts, part[1:] if parts else part]))
    page.title = answer.title
    try:
        value = decode(answer.json)
    except msgspec.DecodeError:
        raise FailedError("the page has changed how JSON is written") from None
    return EvalResult(value={"value": value}, marked=answer.marked)


async def _first_part(
    page: PageCore, code: str, args: tuple[object, ...], key: str, timeout: float
) -> str:
    """Run `code` in the first form that compiles. A form that does not has run nothing."""
    expression, statements = sources(code, args)
    with _unless_syntax_error():
        return await _evaluate_text(page, timeout, code=first_part(expression, key))
    # Only `eval` keeps declarations for later scripts, and gives the value of any statement.
    if await _evaluate_text(page, timeout, code=ALLOWS_EVAL) == "yes":
        return await _evaluate_text(page, timeout, code=first_part(statements, key))
    with_value, without = sources_without_eval(code, args)
    with _unless_syntax_error():
        return await _evaluate_text(page, timeout, body=f"return {first_part(with_value, key)}")
    return await _evaluate_text(page, timeout, body=f"return {first_part(without, key)}")


async def _evaluate_text(
    page: PageCore, timeout: float, *, code: str | None = None, body: str | None = None
) -> str:
    arguments = EvalArguments(code=code, body=body, max_chars=INLINE_BYTES)
    try:
        facts = (await page.send(arguments, timeout)).facts
    except FailedError as error:
        if "await timed out after" in error.message:
            raise SketermTimeoutError(f"the script did not finish in {timeout:g} s") from None
        raise
    text = (facts.get("value") or {}).get("value")
    if not isinstance(text, str):
        raise ProtocolMismatchError(f"web_eval sent no whole text, only {encode(list(facts))!r}")
    return text


@contextlib.contextmanager
def _unless_syntax_error() -> Iterator[None]:
    """What a script itself throws comes back as a value, so this one did not compile."""
    try:
        yield
    except FailedError as error:
        if "SyntaxError" not in error.message:
            raise
