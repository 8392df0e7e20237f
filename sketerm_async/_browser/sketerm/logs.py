"""The console, downloads and captures on a Sketerm."""

import re

import anyio
from msgspec.structs import replace

from ..._wire.arguments.network import BorrowArguments, ConsoleArguments, DownloadArguments
from ..._wire.codec import parse
from ..base.core import PageCore
from .fallbacks import Facts, fallback

_CONSOLE_LINES = 200
_POLL_SECONDS = 0.1
_LINE_START = re.compile(r"^\[(\d+)\] (log|debug|warn|error|fatal): ", re.MULTILINE)


@fallback(ConsoleArguments)
async def _console(page: PageCore, arguments: ConsoleArguments, seconds: float) -> Facts:
    plain = ConsoleArguments(since=arguments.since, max=_CONSOLE_LINES)
    facts = (await page.send(plain, seconds)).facts
    lines, last_id = parse(facts.get("lines", ""), str), parse(facts.get("last_id"), int)
    return facts | {"messages": parse_lines(lines, last_id, facts["count"])}


def parse_lines(lines: str, last_id: int, count: int) -> list[Facts]:
    """A message may hold what looks like a row, so only the next id starts one."""
    starts: list[re.Match[str]] = []
    for start in _LINE_START.finditer(lines):
        if len(starts) < count and start[1] == str(last_id - count + 1 + len(starts)):
            starts.append(start)
    ends = [*(start.start() for start in starts[1:]), len(lines)]
    return [
        {"id": int(start[1]), "level": start[2], "text": lines[start.end() : end - 1]}
        | {"timestamp": None, "thrown": None}
        for start, end in zip(starts, ends, strict=False)
    ]


@fallback(DownloadArguments)
async def _download(page: PageCore, arguments: DownloadArguments, seconds: float) -> Facts:
    if arguments.max_bytes is not None:
        page.backend.require("engine", "max_bytes=")
    if arguments.wait_after is None:
        facts = (await page.send(replace(arguments, server_names=False), seconds)).facts
        return facts | {"total": len(facts.get("downloads") or ())}
    started = []
    with anyio.move_on_after(seconds):
        while True:
            listed = (await page.send(DownloadArguments())).facts["downloads"]
            started = listed[arguments.wait_after :]
            if started and started[0]["state"] not in ("pending", "running"):
                break
            await anyio.sleep(_POLL_SECONDS)
    return {"downloads": started}


@fallback(BorrowArguments)
async def _borrow(page: PageCore, arguments: BorrowArguments, seconds: float) -> Facts:
    """It captures only with a filter from the open, and says so when a response is asked for."""
    return {}
