"""What a caller can wait for."""

from typing import Literal

import msgspec

Condition = Literal["load", "title", "text", "idle", "selector", "network_idle"]


class WaitSpec(msgspec.Struct, frozen=True, omit_defaults=True):
    """The long form of the `wait` argument of `web_open` and `web_navigate`."""

    condition: Condition = msgspec.field(name="for")
    arg: str | None = None
    timeout_ms: int = 15000
