"""An element as a tree or as a picture."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Iterable

import anyio.to_thread

import sketerm_async

from ...._wire.codec import parse
from ...._wire.errors import SketermError
from ...._wire.input.locators import describe
from ...._wire.package_files import text_beside
from ...._wire.page.images import ImageFormat
from ...base.countdown import Countdown
from ...base.saving import PathLike
from ...content.screenshots import Screenshot
from ...content.snapshot import Snapshot
from ...content.snapshots import SnapshotDetail
from ..checks import (
    whole_number,
)
from .actions import ElementActions
from .questions import ElementQuestions
from .scripts import ElementScripts

_FADED_SECONDS = 10.0


class ElementViews(ElementQuestions, ElementScripts, ElementActions):
    async def snapshot(
        self,
        *,
        interactive: bool = False,
        detail: SnapshotDetail = "long",
        hints: bool = False,
        max_chars: int | None = None,
        timeout: float | None = None,
    ) -> Snapshot:
        """Take an accessibility snapshot of the element and its descendants. See `Page.snapshot`.

        The element is the first node. If it is not visible it is the only node, with the state
        `hidden`.
        """
        time = Countdown(self._core.seconds(timeout), f"snapshot of {describe(self._steps)}")
        return await self._page.snapshot(
            scope=await self.ref(timeout=timeout),
            interactive=interactive,
            detail=detail,
            hints=hints,
            max_chars=max_chars,
            timeout=time.left(),
        )

    async def aria_snapshot(self, *, depth: int | None = None, timeout: float | None = None) -> str:
        """Return the element's accessibility tree as YAML, in Playwright's aria snapshot format.

        This is what `to_match_aria_snapshot` compares. It has no refs, and does not enter frames.
        `depth` limits the number of levels below the element.
        """
        from ..aria_snapshot import AriaTree, aria_lines

        levels = math.inf if depth is None else whole_number("depth", depth, 0, 2**31)
        facts = await self._read("aria_tree", timeout)
        return await anyio.to_thread.run_sync(
            lambda: "\n".join(aria_lines(parse(facts, AriaTree), levels)), abandon_on_cancel=True
        )

    async def screenshot(
        self,
        path: PathLike | None = None,
        *,
        format: ImageFormat | None = None,
        quality: int | None = None,
        mask: Iterable[sketerm_async.Locator] = (),
        timeout: float | None = None,
    ) -> Screenshot:
        """Scroll to the element and take a screenshot of it. Engine only. See `Page.screenshot`.

        Fixed headers that cover it are hidden. If its container clips it, only the visible part is
        captured.
        """
        self._core.backend.require("engine", "a picture of an element")
        time = Countdown(self._core.seconds(timeout), f"screenshot of {describe(self._steps)}")
        box = None
        while box is None:
            await self.scroll_into_view(timeout=time.left())
            await self.wait_for(timeout=time.left())
            box = await self.box(timeout=time.left())
        left, top, right, bottom = await self.evaluate(
            text_beside(__file__, "framing.js"),
            min(time.left(), _FADED_SECONDS),
            isolated=True,
            timeout=time.left(),
        )
        clip = box.x + left, box.y + top, box.width - left - right, box.height - top - bottom
        try:
            return await self._page.screenshot(
                path, clip=clip, format=format, quality=quality, mask=mask, timeout=time.left()
            )
        finally:
            with contextlib.suppress(SketermError):
                await self.evaluate(
                    "() => faded.forEach((it) => it.cancel())", isolated=True, timeout=1
                )
