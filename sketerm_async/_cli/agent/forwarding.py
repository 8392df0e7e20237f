"""Where sessions are, and handing a command line to one."""

import os
import re
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, ClassVar

from msgspec import Meta

from ..._live import exchange, protocol
from ..._platform import filesystem

DEFAULT_SESSION = "default"
SESSION_VARIABLE = "SKETERM_SESSION"
_SESSION_NAME = re.compile(r"\w[\w.-]{0,31}", re.ASCII)
# These are run by the command itself.
_LOCAL = ("mcp", "sessions", "skill", "stop", "session")


class CommandLine(protocol.Action):
    """The words after `agent`, and the folder that its paths start from."""

    deadline: ClassVar[float] = 900

    words: Annotated[list[str], Meta(max_length=1000)]
    cwd: str

    def __repr__(self) -> str:
        return "CommandLine(...)"


ACTIONS: Mapping[str, type[protocol.Action]] = {
    "command": CommandLine,
    "status": protocol.Status,
    "close": protocol.Close,
}


def is_session_name(name: str) -> bool:
    file = f"{name}.json"
    return bool(_SESSION_NAME.fullmatch(name)) and filesystem.usable_name(file) == file


def control_path(session: str) -> Path:
    return filesystem.sessions_folder() / f"{session}.json"


def forward(session: str, words: Sequence[str]) -> int:
    """Print the session's answer, and return its status."""
    command = {"words": list(words), "cwd": str(Path.cwd())}
    status, output, message = exchange.call(control_path(session), "command", command, ACTIONS)
    sys.stdout.write(output)
    sys.stdout.flush()
    sys.stderr.write(message)
    return int(status)


def running_session(words: Sequence[str]) -> str | None:
    """The session that these words are plainly for, if it has a control file."""
    if not words or words[0] in _LOCAL or words[0].startswith("-"):
        return None
    name = os.environ.get(SESSION_VARIABLE) or DEFAULT_SESSION
    for at, word in enumerate(words):
        if word in ("--", "-h", "--help"):
            return None
        if word == "--session" or word.startswith("--session="):
            name = word.partition("=")[2] or "".join(words[at + 1 : at + 2])
    return name if is_session_name(name) and control_path(name).exists() else None
