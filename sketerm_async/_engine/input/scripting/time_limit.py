"""Stopping a script that never yields. `Runtime.callFunctionOn` has no timeout of its own.

A renderer takes commands in order. So the script is the one that runs for as long as a command
just before it has been answered, and one just after it has not.
"""

import asyncio

from ... import cdp
from ...chromium.devtools import Session

_NOTHING = cdp.Runtime.Evaluate("0")
_GRACE = 0.05


def send_with_limit(
    session: Session, script: cdp.Runtime.CallFunctionOn, deadline: float, seconds: float
) -> asyncio.Future[cdp.Evaluation]:
    """It is stopped at `deadline`, even if its call was cancelled.

    One that a busy page has kept from starting until then gets `seconds` from its start.
    """
    loop = asyncio.get_running_loop()
    before, reply, after = session.send(_NOTHING), session.send(script), session.send(_NOTHING)

    def stop() -> None:
        if not after.done():
            session.post(cdp.Runtime.TerminateExecution())
            # If it has just ended, this is stopped, and not the page's next script.
            session.post(_NOTHING)

    def started(_: object) -> None:
        now = loop.time()
        timer = loop.call_at((deadline if now < deadline else now + seconds) + _GRACE, stop)
        after.add_done_callback(lambda _: timer.cancel())

    before.add_done_callback(started)
    return reply
