"""From a session with a server to a `Browser` on it."""

import contextlib
from collections.abc import AsyncIterator

import anyio.abc

from .._rpc.connection import Connection
from .._rpc.session import Session, first_report, give_up, greet
from .._rpc.starting import CLOSE_TIMEOUT, DEFAULT_TIMEOUT
from .._wire.capabilities import Capabilities
from .._wire.durations import check_duration
from .base.backend import Backend, EngineBackend
from .browser import Browser


@contextlib.asynccontextmanager
async def connect(
    transport: anyio.abc.ByteStream,
    *,
    timeout: float = DEFAULT_TIMEOUT,
    start_timeout: float = DEFAULT_TIMEOUT,
    close_timeout: float = CLOSE_TIMEOUT,
    plain_wire: bool = False,
) -> AsyncIterator[Browser]:
    """Get a `Browser` from an MCP server on your own byte stream, which carries JSON lines.

    To attach to a running Chrome, use `open_browser(cdp_url=...)` instead. Leaving the block closes
    `transport`. Its `receive` may raise `ServerExitedError` to say why it ended.
    """
    check_duration("timeout", timeout)
    check_duration("close_timeout", close_timeout)
    session = await greet(Connection(transport), timeout, start_timeout, not plain_wire)
    async with await browser_on(session, start_timeout, close_timeout, plain_wire) as browser:
        yield browser


async def browser_on(
    session: Session, start_timeout: float, close_timeout: float, plain_wire: bool
) -> Browser:
    try:
        report = await first_report(session, start_timeout)
        if report.supports("web_attached"):
            # This connects, which a person may first have to allow.
            await session.call("web_tabs", {"timeout_ms": int(min(start_timeout, 86400) * 1000)})
    except BaseException:
        await give_up(session.connection)
        raise
    return Browser(session, _backend(session, report, plain_wire), close_timeout)


def _backend(session: Session, report: Capabilities, plain_wire: bool) -> Backend:
    """The one place that asks which server this is."""
    if report.supports("overlap") and not plain_wire:
        return EngineBackend(session.connection, report)
    from .sketerm.backend import SketermBackend

    return SketermBackend(session.connection, report, plain_wire=plain_wire)
