"""A request's headers as they were on the network, cookies included.

DevTools reports them apart from the request, before or after it, under one id for all its hops.
"""

from collections.abc import Iterable

from .. import cdp


def header_pairs(headers: dict[str, str]) -> list[tuple[str, str]]:
    """DevTools joins the values of a repeated header with line breaks."""
    return [(name, value) for name, values in headers.items() for value in values.split("\n")]


def joined_headers(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    """The reverse of `header_pairs`."""
    joined: dict[str, str] = {}
    for name, value in pairs:
        joined[name] = f"{joined[name]}\n{value}" if name in joined else value
    return joined


class RawHeaders:
    """`hops` counts those that went to the network, which one from a cache or a mock did not."""

    def __init__(self) -> None:
        self.sent: list[dict[str, str]] = []
        self.received: list[cdp.Network.ResponseReceivedExtraInfo] = []
        self.hops = 0

    def sent_in(self, hop: int, *, is_last: bool) -> dict[str, str] | None:
        """A hop is sent again after a sign-in."""
        return self.sent[-1 if is_last else hop] if hop < len(self.sent) else None

    def received_in(
        self, hop: int, *, is_last: bool
    ) -> cdp.Network.ResponseReceivedExtraInfo | None:
        return self.received[-1 if is_last else hop] if hop < len(self.received) else None
