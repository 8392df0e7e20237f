"""The way out to the network that a page's identity uses."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING, NamedTuple

from .._wire.errors import UnavailableError
from .arguments import OpenArguments

if TYPE_CHECKING:
    from .engine import Engine


class Egress(NamedTuple):
    """Pages share cookies only if their keys are equal.

    With `prefix` or `flags`, pages of this key get a Chromium of their own.
    """

    key: Hashable
    proxy_server: str
    bypass: str = "<-loopback>"
    route: str = "direct"
    prefix: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()


async def egress_for(engine: Engine, arguments: OpenArguments) -> Egress | None:
    """None for a direct connection."""
    if arguments.route != "direct" or arguments.policy is not None:
        raise UnavailableError("this engine has no routes or policies")
    return None
