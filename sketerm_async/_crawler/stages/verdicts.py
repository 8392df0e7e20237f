"""What `render="auto"` has learned, kept among the facts of a crawl's state."""

import msgspec

from ..._pool.verdicts import MAX_VERDICTS, Verdict
from ..state import State
from .base import Load, Stage

# The number is that of the format. A release that changes it starts afresh, at the cost of samples.
_PREFIX = "verdict/2/"


class VerdictsStage(Stage):
    async def after_load(self, load: Load) -> bool:
        for setup, verdict in load.loaded.verdicts.items():
            _store(self.crawl.state, setup, verdict)
        return False


def load_verdicts(state: State) -> dict[str, Verdict]:
    rows = state.db.execute("SELECT name, json FROM facts WHERE name GLOB ?", (f"{_PREFIX}*",))
    return {
        name.removeprefix(_PREFIX): msgspec.json.decode(text, type=Verdict) for name, text in rows
    }


def _store(state: State, setup: str, verdict: Verdict) -> None:
    """Where every page has scripts of its own, each makes a verdict that is never used again."""
    if (stored := state.fact(_PREFIX + setup)) is None:
        is_wanted = state.value("SELECT count(*) FROM facts") < MAX_VERDICTS
    else:
        # Each worker of a cluster has verdicts of its own. The most wary, or best tried, is kept.
        is_wanted = verdict.rank >= msgspec.convert(stored, Verdict).rank
    if is_wanted:
        state.set_fact(_PREFIX + setup, verdict)
