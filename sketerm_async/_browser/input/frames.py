"""`Frame`: one document of a page, for scripts and loads that are meant for it alone."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal, get_args

import sketerm_async

from ..._wire.arguments.scripts import FrameElementArguments, FrameLoadArguments
from ..._wire.errors import InvalidArgsError, SketermTimeoutError
from ..._wire.input.commands import Command
from ..._wire.input.locators import Step
from ..._wire.page.navigation import Navigation
from ..._wire.public import public
from ..base.core import PageCore
from ..base.faces import PageBase
from ..base.frame_facts import FrameFacts
from ..base.frames import frame_of
from ..base.navigation import resolve_url
from ..base.scripts import LoadStage, ScriptMethods
from ..base.url_patterns import UrlMatch, url_matcher
from .checks import one_of
from .commands import ask
from .finding import LocatorMethods
from .locator import Locator, inner_steps


@public
class Frame(ScriptMethods, LocatorMethods):
    """A page's main frame, or an iframe of any origin. Engine only.

    A page's locators search frames automatically. Use a `Frame` to run a script in one frame, to
    navigate it, or to search only there. Its properties update by themselves. Once it is detached,
    its calls raise `StaleRefError`.
    """

    def __init__(self, core: PageCore, facts: FrameFacts) -> None:
        super().__init__(core)
        self._facts, self._frame = facts, facts.key

    def __repr__(self) -> str:
        return f"<Frame {self.name!r}{' (detached)' * self.is_detached} of {self.page!r}>"

    @property
    def page(self) -> sketerm_async.Page:
        """The page that contains this frame."""
        return self._core.face

    @property
    def url(self) -> str:
        """The frame's URL. It is empty until the frame's first navigation commits."""
        return self._facts.url if self._frame else self._core.url

    @property
    def name(self) -> str:
        """The `name` attribute of the frame's element at its last load, or else its `id`."""
        return self._facts.name

    @property
    def parent(self) -> Frame | None:
        """The parent frame, or None for the main frame."""
        return frame_of(self._core, self._facts.parent) if self._frame else None

    @property
    def children(self) -> list[Frame]:
        """The child frames, oldest first."""
        embedded = self._core.browser.frames.attached(self._core.handle)
        return [frame_of(self._core, each.key) for each in embedded if each.parent == self._frame]

    @property
    def is_detached(self) -> bool:
        """Whether the frame has been removed from the page, or the page is closed."""
        return self._facts.is_detached or self._core.is_closed

    def locator(self, target: str | Locator) -> Locator:
        """Make a locator that searches inside this frame. See `Page.locator`."""
        if isinstance(target, Locator):
            return self._then(*inner_steps(self._core, self._start(), target))
        return self._by_selector(target)

    async def element(self, *, timeout: float | None = None) -> Locator:
        """Return a locator pinned to this frame's `<iframe>` or `<frame>` element."""
        found = await self._core.run(FrameElementArguments(frame=self._frame), timeout=timeout)
        return self.page.locator(found.id)

    async def title(self, *, timeout: float | None = None) -> str:
        """Return the title of the frame's document."""
        return str(await self.evaluate("document.title", isolated=True, timeout=timeout))

    async def html(self, *, timeout: float | None = None) -> str:
        """Return the frame's current HTML, without the `value` of any password field."""
        steps = (*self._start(), Step(by="xpath", xpath="/*"))
        command = Command(verb="read", fact="document_html")
        return str(await ask(self._core, steps, command, timeout))

    async def goto(
        self, url: str, *, wait_until: LoadStage = "load", timeout: float | None = None
    ) -> Navigation:
        """Navigate this frame to `url`. As with `Page.goto`, a failed load raises nothing.

        For an iframe the result has only `outcome`, `url`, `status`, `error` and `response()`, and
        cancelling does not stop the load.
        """
        if not self._frame:
            return await self.page.goto(url, wait_until=wait_until, timeout=timeout)
        url = resolve_url(url, self._core.options.get("base_url"))
        return await self._load(url, wait_until, timeout)

    async def wait_for(
        self, *, state: Literal["domcontentloaded", "load"] = "load", timeout: float | None = None
    ) -> None:
        """Wait until the frame's document reaches a load state, or raise `SketermTimeoutError`."""
        if not self._frame:
            await self.page.wait_for(state=state, timeout=timeout)
        elif not (await self._load(None, state, timeout)).settled:
            seconds = self._core.seconds(timeout)
            raise SketermTimeoutError(f"waited {seconds:g} s for the frame's state {state!r}")

    async def _load(self, url: str | None, stage: LoadStage, timeout: float | None) -> Navigation:
        one_of("the stage of a frame's load", stage, get_args(LoadStage))
        arguments = FrameLoadArguments(frame=self._frame, url=url, stage=stage)
        return self._core.own((await self._core.run(arguments, timeout=timeout)).navigation)

    def _start(self) -> tuple[Step, ...]:
        return (Step(by="frame", name=self._frame),) if self._frame else ()

    def _then(self, *steps: Step) -> Locator:
        return Locator(self.page, (*self._start(), *steps))


class FrameMethods(PageBase):
    """Frames."""

    @property
    def main_frame(self) -> Frame:
        """The page's top-level frame. It is the same object after a navigation. Engine only."""
        self._core.backend.require("engine", "a frame as an object")
        return frame_of(self._core, "")

    @property
    def frames(self) -> list[Frame]:
        """All frames of the page, each before its children, the main frame first. Engine only."""
        return list(_with_descendants(self.main_frame))

    def frame(self, name: str | None = None, *, url: UrlMatch | None = None) -> Frame | None:
        """Return the first frame with this name or a matching URL, or None. Engine only.

        `url` is a glob, a compiled pattern or a predicate. It does not wait; to wait for a frame,
        use `Locator.content_frame`.
        """
        if name is None and url is None:
            raise InvalidArgsError("give the frame's name or its url")
        fits = url_matcher(url, self._core.options.get("base_url")) if url else None
        named = (each for each in self.frames if name in (None, each.name))
        return next((each for each in named if not fits or fits(each.url)), None)


def _with_descendants(frame: Frame) -> Iterator[Frame]:
    yield frame
    for child in frame.children:
        yield from _with_descendants(child)
