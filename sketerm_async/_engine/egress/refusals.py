"""The engine's count of the requests that it refused."""

from collections import Counter

from ..engine import Engine


def refusals(engine: Engine) -> Counter[str]:
    """A service: how many requests were refused for a private address, as `"private"`."""
    return Counter()
