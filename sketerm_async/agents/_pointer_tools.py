"""The tools of the mouse. Their docstrings are what a model reads, so they are kept short."""

import contextlib
from typing import Any, Literal

from .._browser.base.faces import core_of
from .._browser.input.commands import act, ask
from .._browser.input.locator import steps_of
from .._browser.input.popups_dialogs import answering_dialogs
from .._wire.input.commands import BoxScrollTo, Command, Point
from .._wire.input.events import WheelEvent
from .._wire.input.locators import Step
from ._answers import Mistake
from ._base import PATIENCE, ToolsBase, element, ref_of, tool
from ._pictures import layout_of
from ._tabs import AgentTab
from ._view import subtree

_SCROLLS: dict[str, BoxScrollTo] = {
    "down": "page_down",
    "up": "page_up",
    "left": "page_left",
    "right": "page_right",
    "top": "top",
    "bottom": "bottom",
}
_TURNS = {"down": (0, 1), "up": (0, -1), "left": (-1, 0), "right": (1, 0)}
_SIDES = {"above": "above", "below": "below", "left": "to the left", "right": "to the right"}
_MAX_POINTS = 200


class PointerTools(ToolsBase):
    @tool
    async def click(
        self,
        ref: int | None = None,
        name: str | None = None,
        accept_dialog: bool = False,
        dialog_text: str | None = None,
        tab: int | None = None,
        x: float | None = None,
        y: float | None = None,
        button: Literal["left", "right"] = "left",
        count: int = 1,
        modifiers: list[Literal["Shift", "Control", "Alt", "Meta"]] | None = None,
    ) -> str:
        """Click a link, button, checkbox or other element, or a point, and show what changed.

        Args:
            ref: The element's ref.
            name: The element's name, in place of a ref.
            accept_dialog: Answer OK if the page asks to confirm. The default is Cancel.
            dialog_text: What to enter if the page prompts for text.
            tab: Needed when several tabs are open.
            x: With y, a point of a screenshot, in place of a ref.
            y: See x.
            button: "right" opens a context menu.
            count: 2 for a double click.
            modifiers: Keys to hold meanwhile.
        """
        if button not in ("left", "right"):
            raise Mistake("The button must be left or right.")
        async with self._tabs.use(tab, acting=True) as used:
            target, point = await _aim(used, ref, name, x, y)
            if count != 1 or modifiers or button != "left":
                await self._vault.check_not_selectable(used.view)
            async with contextlib.AsyncExitStack() as armed:
                if accept_dialog or dialog_text is not None:
                    await armed.enter_async_context(
                        answering_dialogs(core_of(used.page), True, dialog_text)
                    )
                result = await element(used, target).click(
                    position=point, button=button, count=count, modifiers=modifiers or ()
                )
            return await self._acted(used, f"Clicked {_place(target, point)}.", result)

    @tool
    async def hover(
        self,
        ref: int | None = None,
        name: str | None = None,
        tab: int | None = None,
        x: float | None = None,
        y: float | None = None,
    ) -> str:
        """Move the mouse over an element or a point, as to open a menu, and show what changed.

        Args:
            ref: The element's ref.
            name: The element's name, in place of a ref.
            tab: Needed when several tabs are open.
            x: With y, a point of a screenshot, in place of a ref.
            y: See x.
        """
        async with self._tabs.use(tab, acting=True) as used:
            target, point = await _aim(used, ref, name, x, y)
            result = await element(used, target).hover(position=point)
            return await self._acted(used, f"Over {_place(target, point)}.", result)

    @tool
    async def drag(
        self,
        ref: int | None = None,
        to_ref: int | None = None,
        path: list[list[float]] | None = None,
        tab: int | None = None,
    ) -> str:
        """Drag with the mouse, as to move, sort, resize, draw or select. Show what changed.

        Args:
            ref: The element to press on. Without one, the press is at the first point of path.
            to_ref: The element to let go on. Without one, that is at the last point of path.
            path: Points of a screenshot to pass through, as [[x, y], ...].
            tab: Needed when several tabs are open.
        """
        async with self._tabs.use(tab, acting=True) as used:
            if not isinstance(path or [], list | tuple) or len(path or ()) > _MAX_POINTS:
                raise Mistake(f"The path is a list of at most {_MAX_POINTS} points.")
            points = [_point(used, each) for each in path or ()]
            if len(points) < (ref is None) + (to_ref is None):
                raise Mistake("Say where the drag starts and ends: with refs, or points in path.")
            await self._vault.check_not_selectable(used.view)
            start = points.pop(0) if ref is None else None
            end = points.pop() if to_ref is None else None
            command = Command(
                verb="drag",
                position=start,
                via=tuple(points),
                other=steps_of(element(used, to_ref)),
                other_position=end,
                patience=PATIENCE,
            )
            steps, until = steps_of(element(used, ref)), used.wait_until or "load"
            result = await act(core_of(used.page), steps, command, until)
            done = f"Dragged {_place(ref, start)} to {_place(to_ref, end)}."
            return await self._acted(used, done, result, moves=True)

    @tool
    async def scroll(
        self,
        direction: Literal["down", "up", "left", "right", "top", "bottom"] | None = None,
        ref: int | None = None,
        tab: int | None = None,
    ) -> str:
        """Scroll the page or a box in it, and show what that loads. Trees cover the whole page.

        Args:
            direction: One screen that way (down by default), or to the top or the bottom.
            ref: The box to scroll. With no direction, any other element is brought into view.
            tab: Needed when several tabs are open.
        """
        if direction is not None and direction not in _SCROLLS:
            raise Mistake(f"The direction must be one of {', '.join(_SCROLLS)}.")
        async with self._tabs.use(tab, acting=True) as used:
            steps = steps_of(used.page.locator(":root"))
            if ref is not None:
                node = subtree(await used.view.look(), core_of(used.page).node_id(ref))[0]
                if direction is None and "scrollable" not in node.states:
                    await element(used, ref).scroll_into_view()
                    return await self._acted(used, f"[{ref}] is in view.", scrolled=True)
                if node.role == "canvas" or "lines in view" in node.hint:
                    return await self._turn_wheel(used, ref, direction or "down")
                steps = (Step(by="id", id=ref), *(steps if node.role == "iframe" else ()))
            to = _SCROLLS[direction or "down"]
            command = Command(verb="scroll", to=to, main=True, patience=PATIENCE)
            done = _scrolled(await ask(core_of(used.page), steps, command))
            return await self._acted(used, done, scrolled=True)

    async def _turn_wheel(self, tab: AgentTab, ref: int, direction: str) -> str:
        """For what draws its own content, and so has no scroll position to set or to tell."""
        if direction not in _TURNS:
            raise Mistake("That element scrolls only down, up, left or right.")
        await element(tab, ref).hover()
        left, top, right, bottom = (await layout_of(tab.page, [ref])).boxes.get(ref, (0, 0, 0, 0))
        across, down = _TURNS[direction]
        x, y = round((left + right) / 2), round((top + bottom) / 2)
        turn = WheelEvent(x=x, y=y, dx=across * round(right - left), dy=down * round(bottom - top))
        await tab.page.send_input([turn])
        return await self._acted(tab, f"Turned the wheel over [{ref}].")


def _scrolled(facts: Any) -> str:
    before, after = facts["before"], facts["after"]
    moved = abs(after["x"] - before["x"]) + abs(after["y"] - before["y"])
    what = "the page" if facts["is_window"] else "a box"
    done = f"Scrolled {what} by {moved} px." if moved else "It does not scroll further that way."
    left = [f"{room} px {_SIDES[side]}" for side, room in facts["room"].items() if room > 1]
    return f"{done} Remaining: {', '.join(left)}." if left else done


async def _aim(
    tab: AgentTab, ref: int | None, name: str | None, x: float | None, y: float | None
) -> tuple[int | None, Point | None]:
    if x is None and y is None:
        return await ref_of(tab, ref, name), None
    if ref is not None or name:
        raise Mistake("Give an element or x and y, not both. Nothing was done.")
    return None, _point(tab, (x, y))


def _point(tab: AgentTab, point: object) -> Point:
    match point:
        case (int() | float() as x, int() | float() as y) if abs(x) + abs(y) < 2**20:
            if tab.is_picture_offset:
                raise Mistake(
                    "The last screenshot was of the whole page, so its points are not the "
                    "window's. Take one of the window, or give a ref. Nothing was done."
                )
            return x, y
    raise Mistake("A point is two numbers, x and y. Nothing was done.")


def _place(ref: int | None, point: Point | None) -> str:
    return f"{point[0]:.0f},{point[1]:.0f}" if point else f"[{ref}]"
