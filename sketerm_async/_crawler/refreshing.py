"""Beginning a refresh, and undoing one that was refused."""

from collections.abc import Sequence

from .frontier import Frontier
from .output.files import Output
from .pages.history import History
from .pages.records import Records
from .shapes import Shapes
from .state import State

_REFUSED, _LAST_POSITION = "refresh_refused", "position_before_refresh"


class Refresh:
    def __init__(
        self, state: State, frontier: Frontier, history: History, records: Records
    ) -> None:
        self._state, self._frontier = state, frontier
        self._history, self._records = history, records
        self._is_begun = self._is_again = False

    @property
    def was_refused(self) -> bool:
        return bool(self._state.fact(_REFUSED))

    def begin(self) -> None:
        """One that was refused is begun again, under its own number."""
        state = self._state
        self._is_begun, self._is_again = True, self.was_refused
        state.restart_counts(state.counts.refreshes + (not self._is_again))
        state.set_fact(_LAST_POSITION, state.counts.positions)
        # The old copy of a robots.txt stays, to stand in if the site does not answer.
        state.db.execute("UPDATE robots SET fetched_at = 0")
        for part in (self._frontier, self._history, self._records, Shapes(state)):
            part.begin_refresh()

    def prepare(self, outputs: Sequence[Output]) -> None:
        """Call once the outputs are open, whether or not a refresh was begun."""
        for output in outputs if self._is_begun else ():
            if self._is_again:
                output.undo_refresh()
            output.begin_refresh()
        self._state.set_fact(_REFUSED, False)

    def undo(self, outputs: Sequence[Output]) -> None:
        """The state goes first: if the process is killed, `prepare` undoes the outputs."""
        self._frontier.forget_after(
            self._state.fact(_LAST_POSITION) or self._state.counts.positions
        )
        self._history.undo_refresh()
        self._records.undo_refresh()
        self._state.set_fact(_REFUSED, True)
        self._state.commit()
        for output in outputs:
            output.undo_refresh()
        self._state.commit()
