"""Which popups came of a tab."""

from ..core.tab import Feature, Tab


class Popups(Feature):
    """A tab's popups, and theirs. Those of a pool's tab end with it, or nobody would close them."""

    def __init__(self, tab: Tab) -> None:
        super().__init__(tab)
        self.pooled = False
        self.popups: set[Tab] = set()
        self.root = self

    def inherit(self, opener: Tab) -> None:
        self.root = opener.feature(Popups).root
        self.root.popups.add(self.tab)

    def close_popups(self) -> None:
        while self.popups:
            self.popups.pop().close()

    def close(self) -> None:
        self.root.popups.discard(self.tab)
        if self.pooled:
            self.close_popups()
