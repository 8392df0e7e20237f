"""The tools of the mouse. Their docstrings are what a model reads, so they are kept short."""

from collections.abc import Mapping
from typing import Any, Literal

from .._browser.base.faces import core_of
from .._browser.input.commands import act, ask
from .._browser.input.element.base import steps_of
from .._wire.input.commands import BoxScrollTo, Command, Point
from .._wire.input.events import WheelEvent
from .._wire.input.locators import Step
from ._answers import Mistake
from ._base import PATIENCE, ToolsBase, element, ref_of
from ._calls import tool
from ._pictures import layout_of
from ._replay.recording import Action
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
_REPLAYED_MOVES = 8


class PointerTools(ToolsBase):
    @tool("changes")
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
            if accept_dialog or dialog_text is not None:
                used.dialog = True, dialog_text
            async with self._action(used, target, point=point) as action:
                result = await element(used, target).click(
                    position=point, button=button, count=count, modifiers=modifiers or ()
                )
            how = {
                "button": None if button == "left" else button,
                "count": count if count > 1 else None,
            }
            if point is None:
                action.did(target, "click", modifiers=modifiers or None, **how)
            else:
                for key in modifiers or ():
                    action.did(None, "keyboard.down", key)
                action.did(None, "mouse.click", *point, **how)
                for key in modifiers or ():
                    action.did(None, "keyboard.up", key)
            return await self._acted(used, action, f"Clicked {_place(target, point)}.", result)

    @tool("moves")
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
            async with self._action(used, target, point=point) as action:
                result = await element(used, target).hover(position=point)
            action.did(target, "mouse.move" if point else "hover", *(point or ()))
            return await self._acted(used, action, f"Over {_place(target, point)}.", result)

    @tool("changes")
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
            async with self._action(used, ref, to_ref, point=start) as action:
                # A replay with points goes by where the elements were.
                boxes = (await layout_of(used.page, [*action.targets])).boxes if path else {}
                result = await act(core_of(used.page), steps, command, until)
            if path:
                first, last = start or _middle(boxes, ref), end or _middle(boxes, to_ref)
                action.did(None, "mouse.move", *first)
                action.did(None, "mouse.down")
                for each in (*points, last):
                    action.did(None, "mouse.move", *each, steps=_REPLAYED_MOVES)
                action.did(None, "mouse.up")
            else:
                action.did(ref, "drag_to", action.source(to_ref))
            done = f"Dragged {_place(ref, start)} to {_place(to_ref, end)}."
            return await self._acted(used, action, done, result, moves=True)

    @tool("moves")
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
            steps, is_drawn = steps_of(used.page.locator(":root")), False
            if ref is not None:
                node = subtree(await used.view.look(), core_of(used.page).node_id(ref))[0]
                if direction is None and "scrollable" not in node.states:
                    async with self._action(used, ref) as action:
                        await element(used, ref).scroll_into_view()
                    action.did(ref, "scroll_into_view")
                    return await self._acted(used, action, f"[{ref}] is in view.", scrolled=True)
                is_drawn = node.role == "canvas" or "lines in view" in node.hint
                steps = (Step(by="id", id=ref), *(steps if node.role == "iframe" else ()))
            to = _SCROLLS[direction or "down"]
            async with self._action(used, ref) as action:
                done = await _turn_wheel(used, action, ref, direction) if is_drawn and ref else None
                if done is None:
                    command = Command(verb="scroll", to=to, main=True, patience=PATIENCE)
                    facts = await ask(core_of(used.page), steps, command)
                    done = _scrolled(facts)
                    if ref:
                        action.did(ref, "scroll", to=to)
                    else:
                        dx, dy = (facts["after"][axis] - facts["before"][axis] for axis in "xy")
                        action.did(None, "scroll", dx=dx or None, dy=dy)
            return await self._acted(used, action, done, scrolled=not is_drawn)


async def _turn_wheel(tab: AgentTab, action: Action, ref: int, direction: str | None) -> str:
    """For what draws its own content, and so has no scroll position to set or to tell."""
    if (turn := _TURNS.get(direction or "down")) is None:
        raise Mistake("That element scrolls only down, up, left or right.")
    # By force, as a transparent box that does the scrolling may lie over it.
    await element(tab, ref).hover(force=True)
    left, top, width, height = await element(tab, ref).box() or (0, 0, 0, 0)
    if face := (await layout_of(tab.page, [ref])).boxes.get(ref):
        # An editor's own element may be a speck.
        left, top, width, height = *face[:2], face[2] - face[0], face[3] - face[1]
    dx, dy = turn[0] * round(width), turn[1] * round(height)
    x, y = round(left + width / 2), round(top + height / 2)
    await tab.page.send_input([WheelEvent(x=x, y=y, dx=dx, dy=dy)])
    action.did(ref, "hover", force=True)
    action.did(None, "mouse.wheel", dx=dx, dy=dy)
    return f"Turned the wheel over [{ref}]."


def _middle(boxes: Mapping[int, tuple[float, float, float, float]], ref: int | None) -> Point:
    left, top, right, bottom = boxes.get(ref or 0, (0, 0, 0, 0))
    return round((left + right) / 2), round((top + bottom) / 2)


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
                    "The last screenshot was not of the window, so its points are not the "
                    "window's. Take one of the window, or give a ref. Nothing was done."
                )
            return x, y
    raise Mistake("A point is two numbers, x and y. Nothing was done.")


def _place(ref: int | None, point: Point | None) -> str:
    return f"{point[0]:.0f},{point[1]:.0f}" if point else f"[{ref}]"
