"""The `web_eval` tool: a caller's script, in the page's own world."""

import asyncio
from pathlib import Path
from typing import Any

import msgspec

from ..._wire.arguments.tree import EvalArguments, EvalResult, ExpandResult
from ..._wire.codec import decode
from ..._wire.errors import FailedError, InvalidArgsError, NotFoundError
from ..._wire.page.evaluation import INLINE_BYTES, Evaluated, read_answer, sources
from .. import cdp
from ..chromium.devtools import DevToolsError
from ..core.destinations import write_with_digest
from ..core.registry import tool
from ..core.tab import Feature, Tab
from ..core.turns import awaiting_script

_PAGE_BYTES = 8000


class LastValue(Feature):
    """The last value that was too long to send inline, for `web_expand` with id 0."""

    json: bytes | None = None

    def page(self, offset: int, length: int) -> ExpandResult:
        if self.json is None:
            raise NotFoundError("there is no evaluated value to expand")
        text = self.json[offset : offset + length].decode(errors="replace")
        return ExpandResult(offset=offset, total_chars=len(self.json), source="eval", text=text)


@tool(EvalArguments)
async def web_eval(tab: Tab, arguments: EvalArguments) -> EvalResult:
    """Evaluate JavaScript: `code` is an expression, `body` the body of an async function."""
    if (arguments.code is None) == (arguments.body is None):
        raise InvalidArgsError("give exactly one of code and body")
    if arguments.out_file and (arguments.strict or not Path(arguments.out_file).is_absolute()):
        raise InvalidArgsError("out_file must be absolute, and cannot go with strict")
    code = f"(async()=>{{{arguments.body}\n}})()" if arguments.code is None else arguments.code
    args = arguments.args
    if args is None and (arguments.awaited or arguments.body):
        args = []
    command = cdp.Runtime.Evaluate(
        "",
        context_id=await tab.main.context_id() if arguments.isolated else None,
        user_gesture=True,
        await_promise=True,
        # Chromium's own timeout ends a script that never yields, which would hold the page.
        timeout=arguments.timeout_ms + 50,
        # As on a Sketerm, the page's Content-Security-Policy holds for a call with no `args`.
        allow_unsafe_eval_blocked_by_csp=arguments.args is not None,
    )
    with awaiting_script(tab.session):
        result = await _evaluate(tab, code, args, command)
    tab.frames.title = result.title
    if arguments.out_file:
        return await asyncio.to_thread(_write, Path(arguments.out_file), result.json)
    wrapped = b'{"value":%b}' % result.json.encode()
    if arguments.args is not None:
        return EvalResult(value=msgspec.Raw(wrapped), marked=result.marked)
    tab.feature(LastValue).json = wrapped
    limit = min(arguments.max_chars, INLINE_BYTES) if arguments.max_chars > 0 else 6000
    if len(wrapped) <= limit:
        return EvalResult(inline_limit=limit, cut_strings=0, value=decode(wrapped))
    if arguments.strict:
        raise InvalidArgsError(f"the value takes {len(wrapped)} bytes; max_chars is {limit}")
    return EvalResult(
        inline_limit=limit,
        cut_strings=0,
        value_text=wrapped[:limit].decode(errors="ignore"),
        truncated=True,
        total_chars=len(wrapped),
        pages=-(-len(wrapped) // _PAGE_BYTES),
    )


async def _evaluate(
    tab: Tab, code: str, args: list[Any] | None, command: cdp.Runtime.Evaluate
) -> Evaluated:
    for source in sources(code, args):
        command.expression = source
        try:
            reply = await tab.session.send(command)
        except DevToolsError as error:
            raise FailedError(f"the script was cut off, as by a navigation ({error})") from None
        if not reply.exception_details:
            return read_answer(reply.result.value)
        command.allow_unsafe_eval_blocked_by_csp = True
    raise FailedError(f"the page threw: {reply.result.description or 'unknown'}")


def _write(path: Path, json: str) -> EvalResult:
    is_text = json.startswith('"')
    data = (decode(json) if is_text else json).encode()
    return EvalResult(
        out_file=str(path),
        bytes=len(data),
        sha256=write_with_digest(path, data),
        outlives_instance=True,
        format="text" if is_text else "json",
    )
