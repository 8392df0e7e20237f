"""What `render="auto"` has learned, kept among the facts of a crawl's state."""

import msgspec

from .._pool.verdicts import MAX_VERDICTS, Verdict
from .state import State

# The number is that of the format. A release that changes it starts afresh, at the cost of samples.
_PREFIX = "verdict/1/"


def load_verdicts(state: State) -> dict[str, Verdict]:
    rows = state.db.execute("SELECT name, json FROM facts WHERE name GLOB ?", (f"{_PREFIX}*",))
    return {
        name.removeprefix(_PREFIX): msgspec.json.decode(text, type=Verdict) for name, text in rows
    }


def store_verdict(state: State, setup: str, verdict: Verdict) -> None:
    """Where every page has scripts of its own, each makes a verdict that is never used again."""
    count = state.value("SELECT count(*) FROM facts")
    if count < MAX_VERDICTS or state.fact(_PREFIX + setup) is not None:
        state.set_fact(_PREFIX + setup, verdict)
