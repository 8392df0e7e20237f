"""`Frame`: one document of a page."""

from ..._wire.public import public
from ..base.core import PageCore
from ..base.frame_facts import FrameFacts


@public
class Frame:
    """A page's main frame, or one that is embedded in it."""

    def __init__(self, core: PageCore, facts: FrameFacts) -> None:
        self._core, self._facts = core, facts

    @property
    def url(self) -> str:
        """The address of its document."""
        return self._facts.url if self._facts.key else self._core.url
