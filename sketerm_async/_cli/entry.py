"""The command's entry point. A call to a running agent session goes there with few imports."""

import contextlib
import gc
import sys
from typing import NoReturn

from . import standard_streams


def main() -> NoReturn:
    """Run the command line and exit with its status."""
    # Imports make no garbage. `main.py` turns this on again once it has the subcommand.
    gc.disable()
    standard_streams.prepare()
    status = _status(sys.argv[1:])
    # Python would search all its objects for cycles, several times, on the way out.
    gc.freeze()
    sys.exit(status)


def _status(args: list[str]) -> int:
    try:
        if args[:1] == ["agent"] and (status := _forwarded(args[1:])) is not None:
            return status
        from .main import run_command

        return run_command(args)
    except (KeyboardInterrupt, Exception) as error:
        from .main import status_of

        return status_of(error)


def _forwarded(words: list[str]) -> int | None:
    from .._live.exchange import NotListeningError
    from .agent.forwarding import forward, running_session

    with contextlib.suppress(NotListeningError):
        if session := running_session(words):
            return forward(session, words)
    return None
