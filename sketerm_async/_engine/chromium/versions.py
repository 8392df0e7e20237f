"""The oldest Chromium that each feature works on, by the history of the DevTools protocol."""

import re
from enum import Enum

from ..._wire.errors import UnavailableError


class Need(Enum):
    """A feature's name, and the major version that brought the last command that it uses."""

    LOADS = "following loads", 134  # Page.frameStartedNavigating
    WINDOW_SIZE = "sizing a window", 140  # Browser.setContentsSize
    BLOCK_URLS = "block_urls", 143  # `urlPatterns` of Network.setBlockedURLs
    AUDIO = "audio in streams", 146  # `enableInIncognito` of Extensions.loadUnpacked
    POLICY = "a network policy", 149  # `offline` in a rule of emulateNetworkConditionsByRule

    def __init__(self, feature: str, oldest: int) -> None:
        self.feature, self.oldest = feature, oldest

    def is_met_by(self, product: str) -> bool:
        return _is_at_least(self.oldest, product)

    def check(self, product: str) -> None:
        require_version(self.feature, self.oldest, product)


def require_version(feature: str, oldest: int, product: str) -> None:
    if not _is_at_least(oldest, product):
        raise UnavailableError(
            f"{feature} needs Chromium {oldest} or later, and this is {product}", retryable=False
        )


def _is_at_least(oldest: int, product: str) -> bool:
    """`product` is such as `Chrome/156.0.1.2`. One with no number is left to its commands."""
    major = re.search(r"/(\d+)\.", product)
    return major is None or int(major[1]) >= oldest


NEW_ENOUGH = max(need.oldest for need in Need)
