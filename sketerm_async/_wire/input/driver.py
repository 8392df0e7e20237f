"""What each action and query on a locator consists of.

The engine runs this next to the page, so that a whole action is one call. Over a plain wire the
client runs it, with scripts and raw input. Either supplies a `Surface` and the deadline: nothing
here gives up, it only keeps what to say when time runs out.
"""

import itertools
import math
from collections.abc import Sequence
from typing import Annotated, Any, Literal, Protocol

from msgspec import Meta, Struct, convert
from msgspec.structs import replace

from ..errors import (
    AmbiguousMatchError,
    FailedError,
    InvalidArgsError,
    NotFoundError,
    SketermError,
    SketermTimeoutError,
    error_from_wire,
)
from .effects import Effect, after_choice, after_fill, after_typing, holds_exactly, utf16_length
from .events import (
    InputEvent,
    KeyEvent,
    MouseButton,
    PointerEvent,
    TextEvent,
    chord_events,
    click_events,
)
from .keys import Modifier, parse_chord, parse_chords
from .locators import Step, describe

Steps = Sequence[Step]
ElementState = Literal["visible", "hidden", "attached", "detached", "enabled"]
ScrollTo = Literal["top", "bottom", "page_up", "page_down"]
BoxScrollTo = Literal[ScrollTo, "page_left", "page_right"]
Point = tuple[float, float]
Action = Literal[
    "click", "hover", "focus", "fill", "type", "press", "check", "select", "drag", "upload",
    "reveal",
]  # fmt: skip
Query = Literal[
    "count", "texts", "text", "attribute", "value", "visible", "enabled", "checked", "box", "ref",
    "scroll", "collect", "wait", "evaluate",
]  # fmt: skip

#: How long an option may take to appear, and a checkbox to show that it was clicked.
OPTION_PATIENCE = 4.0
_TOGGLE_PATIENCE = 2.0
_KEYS_AT_ONCE = 16
_DRAG_MOVES = 8
_DRAG_REST = 0.06
_OVERSHOOT = 4


class Choice(Struct, frozen=True):
    """An option of a list. `either` is a label or a value; `loose` is Sketerm's search."""

    by: Literal["either", "label", "value", "index", "loose"]
    text: str = ""
    index: int = 0


class Command(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One thing to do with a locator. Each verb reads only some of the fields.

    With no locator, a position is one in the window. A drag passes through the window's points
    `via`. `patience` bounds the wait for the element to be ready, apart from that for a load.
    With `main`, scrolling the root element moves the page's main box if the window cannot move.
    """

    verb: Action | Query
    text: str = ""
    secret: bool = False
    delay: Annotated[float, Meta(ge=0)] = 0
    button: MouseButton = MouseButton.LEFT
    count: Annotated[int, Meta(ge=1, le=3)] = 1
    modifiers: tuple[Modifier, ...] = ()
    position: tuple[float, float] | None = None
    force: bool = False
    touch: bool = False
    checked: bool = True
    choices: tuple[Choice, ...] = ()
    files: tuple[str, ...] = ()
    other: tuple[Step, ...] = ()
    other_position: tuple[float, float] | None = None
    dx: float = 0
    dy: float = 0
    state: ElementState = "visible"
    via: tuple[Point, ...] = ()
    to: BoxScrollTo | None = None
    main: bool = False
    patience: float = 0
    max_rows: int = 0
    idle: float = 1

    def __repr__(self) -> str:
        return f"<Command {self.verb}>"


class Answer(Struct, kw_only=True):
    """One try in the page. `check` names what does not hold yet, and `error` a refusal."""

    value: Any = None
    point: tuple[int, int] | None = None
    target: str = ""
    ref: str | None = None
    check: str | None = None
    error: str | None = None
    why: str = ""
    candidates: list[str] = []
    frames: bool = False
    label: str = ""
    select_all: str = ""


class Surface(Protocol):
    """A page, as the driver needs it."""

    async def attempt(self, steps: Steps, op: dict[str, Any]) -> Answer:
        """Run `api.attempt`. Points come back in the top frame's viewport."""

    async def changed(self) -> None:
        """Return when another attempt is worth it."""

    async def send(self, events: list[InputEvent]) -> None:
        """Deliver events, all or none."""

    async def landed(self) -> bool:
        """Drop the guard of the last attempt. False if it had to stop the input."""

    async def choose_files(self, driver: "Driver", steps: Steps, files: Sequence[str]) -> bool:
        """Upload. True if the input takes several files."""

    async def node_id(self, answer: Answer) -> int:
        """The snapshot id of an attempt's element."""

    async def sleep(self, seconds: float) -> None: ...

    def now(self) -> float: ...

    def is_leaving(self) -> bool:
        """Whether the input has started a load."""


class Driver:
    """Carries out one command. `target` and `point` say where it acted.

    `held` is what a control holds afterwards, if that is not what it was given.
    """

    def __init__(self, surface: Surface, steps: Steps, command: Command) -> None:
        self.surface = surface
        self.steps = steps
        self.command = command
        self.target = ""
        self.point: tuple[int, int] | None = None
        self.held: str | None = None
        self.has_sent = False
        self._unmet: Answer | None = None
        self._rows: list[Any] = []

    async def run(self) -> Any:
        """The value of a query, or None for an action."""
        verb = self.command.verb
        if special := getattr(self, f"_do_{verb}", None):
            return await special()
        return (await self.until(self.steps, verb)).value

    def out_of_time(self, seconds: float) -> Any:
        """Raise the error that says what was missing, unless a part of the value will do."""
        unmet = self._unmet
        if self.command.verb == "collect" and self._rows:
            return {"rows": self._rows, "stopped": "timeout"}
        if unmet and unmet.check == "option":
            raise NotFoundError(unmet.why)
        why = unmet.why if unmet else "the page did not answer"
        if self.has_sent and not unmet:
            why = "the page was still busy with the input"
        what = f"{self.command.verb} on {describe(self.steps)}" if self.steps else self.command.verb
        raise SketermTimeoutError(
            f"{what} timed out after {seconds:g} s: {why}", details={"check": unmet and unmet.check}
        )

    async def attempt(self, steps: Steps, op: str, **facts: Any) -> Answer:
        """One try, which raises what the page refuses."""
        answer = await self.surface.attempt(steps, {"op": op, **facts})
        if answer.error:
            raise _refusal(answer, steps)
        self._unmet = answer if answer.check else None
        return answer

    async def until(self, steps: Steps, op: str, **facts: Any) -> Answer:
        """Try until every check holds."""
        began = self.surface.now()
        while (answer := await self.attempt(steps, op, **facts)).check:
            if answer.check == "option" and self.surface.now() - began > OPTION_PATIENCE:
                raise NotFoundError(answer.why)
            if answer.check != "option":
                self._check_patience(began)
            await self.surface.changed()
        self.target = self.target or answer.target
        self.point = answer.point or self.point
        return answer

    async def click(self, steps: Steps, op: str = "point", **facts: Any) -> Answer:
        """Click where `op` points, if it does. A press that would miss is stopped and repeated."""
        command = self.command
        facts |= {"position": command.position, "force": command.force}
        began = self.surface.now()
        while True:
            answer = await self.until(steps, op, enabled=True, guarded=not command.force, **facts)
            if answer.point is None:
                return answer
            events = click_events(
                *answer.point,
                button=command.button,
                count=command.count,
                modifiers=command.modifiers,
            )
            if await self._deliver(events):
                return answer
            why = f"{answer.target} moved or was covered as the pointer arrived"
            self._unmet = Answer(check="uncovered", why=why)
            self._check_patience(began)

    def _check_patience(self, began: float) -> None:
        if 0 < self.command.patience < self.surface.now() - began:
            self.out_of_time(self.command.patience)

    async def _send(self, events: list[InputEvent]) -> None:
        self.has_sent = True
        await self.surface.send(events)

    async def _deliver(self, events: list[InputEvent]) -> bool:
        await self._send(events)
        return await self.surface.landed()

    async def _aim(self, steps: Steps, position: tuple[float, float] | None) -> tuple[int, int]:
        if not steps:
            return await self._in_window(position)
        answer = await self.until(steps, "point", position=position, force=self.command.force)
        assert answer.point
        return answer.point

    async def _in_window(self, position: Point | None) -> tuple[int, int]:
        if position is None:
            raise InvalidArgsError(f"{self.command.verb} needs a locator or a position")
        x, y = map(round, position)
        answer = await self.attempt([Step(by="point", point=(x, y))], "attached")
        if answer.check:
            raise InvalidArgsError(f"the point {x},{y} is outside the window")
        self.target = self.target or answer.target
        return x, y

    async def _effect(self, same: Steps) -> Effect | None:
        """What has become of a watched control. None if it or its page has gone."""
        if self.surface.is_leaving():
            return None
        facts = (await self.attempt(same, "effect")).value
        self._unmet = None
        return convert(facts, Effect) if facts else None

    async def _do_click(self) -> None:
        command = self.command
        if self.steps:
            await self.click(self.steps)
            return
        x, y = await self._in_window(command.position)
        await self._deliver(
            click_events(
                x, y, button=command.button, count=command.count, modifiers=command.modifiers
            )
        )

    async def _do_hover(self) -> None:
        x, y = await self._aim(self.steps, self.command.position)
        await self._deliver([PointerEvent(x=x, y=y, modifiers=self.command.modifiers)])

    async def _do_fill(self) -> None:
        text = self.command.text
        answer = await self._enter(self.steps, again=False)
        effect = await self._filled(answer)
        # An editor may complete or indent what comes one way, and not what comes the other.
        if effect and answer.value in ("editor", "drawn") and text:
            is_altered = effect.changed and effect.held and not holds_exactly(effect, text)
            if is_altered or not (effect.changed or effect.reacted or holds_exactly(effect, text)):
                again = await self._filled(await self._enter(_same(answer), again=True))
                effect = again and replace(again, changed=effect.changed or again.changed)
        if effect:
            self.held = after_fill(effect, text, answer.target)

    async def _enter(self, steps: Steps, *, again: bool) -> Answer:
        """Replace a field's content. An editor that draws its text gets it pasted first."""
        text, began = self.command.text, self.surface.now()
        facts: dict[str, Any] = {
            "length": utf16_length(text),
            "is_number": _is_number(text),
            "secret": self.command.secret,
        }
        typed: list[InputEvent] = [TextEvent(text=text) if text else KeyEvent(key="Delete")]
        while True:
            answer = await self.until(steps, "fill", **facts)
            if answer.value == "text":
                # The text enters a script only where keys cannot enter it.
                facts["text"] = text
                continue
            if answer.value == "done":
                await self._deliver([])
                return answer
            if await self._deliver(typed if answer.value == "input" else _select_all(answer)):
                break
            self._unmet = Answer(check="focused", why=f"{answer.target} keeps losing the focus")
            self._check_patience(began)
        if answer.value != "input":
            await self.attempt(_same(answer), "drawn")
            pastes = bool(text) and (answer.value == "drawn") != again
            if not (pastes and await self._paste(_same(answer), text)):
                await self._deliver(typed)
        return answer

    async def _paste(self, editor: Steps, text: str) -> bool:
        # Even pasted, a lone bracket or quote may get its partner.
        is_lone = len(text) == 1 and not text.isalnum()
        is_taken = (await self.attempt(editor, "paste", text=text + "x" * is_lone)).value
        if is_taken and is_lone:
            await self.attempt(editor, "drawn")
            await self._deliver([KeyEvent(key="Backspace")])
        return bool(is_taken)

    async def _filled(self, answer: Answer) -> Effect | None:
        effect = await self._effect(_same(answer))
        if effect and effect.partial and not holds_exactly(effect, self.command.text):
            whole = await self._copy_all(answer)
            return effect if whole is None else replace(effect, held=whole)
        return effect

    async def _copy_all(self, answer: Answer) -> str | None:
        """All the text of an editor that draws only a part. The caret ends up after it."""
        same = _same(answer)
        if (await self.attempt(same, "focus")).check:
            return None
        await self._deliver(_select_all(answer))
        await self.attempt(same, "drawn")
        text: str | None = (await self.attempt(same, "copy")).value
        await self._deliver([KeyEvent(key="ArrowRight")])
        return text

    async def _do_value(self) -> str:
        answer = await self.until(self.steps, "value")
        whole = await self._copy_all(answer) if answer.select_all and answer.value else None
        return whole or str(answer.value)

    async def _do_type(self) -> None:
        text = self.command.text.replace("\r\n", "\n")
        if self.steps:
            field = await self.until(self.steps, "focus", watch=True)
        else:
            field = await self.surface.attempt([Step(by="focused")], {"op": "watch"})
        size = 1 if self.command.delay else _KEYS_AT_ONCE
        await self._play(
            [
                [KeyEvent(key=key) for key in text[at : at + size]]
                for at in range(0, len(text), size)
            ]
        )
        if text and field.value and (effect := await self._effect(_same(field))):
            self.held = after_typing(effect, text, field.target)

    async def _do_press(self) -> None:
        if self.steps:
            await self.until(self.steps, "focus")
        await self._play([chord_events(chord) for chord in parse_chords(self.command.text)])

    async def _play(self, batches: list[list[InputEvent]]) -> None:
        for number, events in enumerate(batches):
            if number and self.command.delay:
                await self.surface.sleep(self.command.delay)
            await self._send(events)
        await self.surface.landed()

    async def _do_check(self) -> None:
        wanted = self.command.checked
        answer = await self.click(self.steps, "check", checked=wanted)
        if answer.point is None or answer.ref is None:
            return
        # The locator itself may match something else by now, if it asks for a state.
        same, began = _same(answer), self.surface.now()
        while not self.surface.is_leaving():
            state = await self.attempt(same, "checked")
            if state.check or state.value == wanted:
                break
            if self.surface.now() - began > _TOGGLE_PATIENCE:
                raise FailedError(f"{answer.target} was clicked, but the page did not change it")
            await self.surface.changed()

    async def _do_select(self) -> None:
        choices, steps = self.command.choices, self.steps
        for choice in choices or [None]:
            answer = await self.until(steps, "select", choices=choices)
            if answer.value == "done":
                await self._deliver([])
                if effect := await self._effect(_same(answer)):
                    self.held = after_choice(effect, answer.label, answer.target)
                return
            if answer.value == "closed":
                await self.click(steps)
            # An open list may hide the rest of the page, its dropdown included, from a locator.
            is_there = (await self.attempt(_same(answer), "count")).value
            steps = _same(answer) if is_there else self.steps
            try:
                option = await self.click(steps, "option", choices=[choice])
            except (NotFoundError, AmbiguousMatchError):
                if answer.value == "closed":
                    await self._deliver([KeyEvent(key="Escape")])
                raise
            if option.point:
                await self._confirm_choice(option)

    async def _confirm_choice(self, option: Answer) -> None:
        same, began = _same(option), self.surface.now()
        while effect := await self._effect(same):
            if effect.changed:
                return
            if not (await self.attempt(same, "is_offered", option=option.value)).value:
                return
            if self.surface.now() - began > _TOGGLE_PATIENCE:
                raise FailedError(f'"{option.label}" was clicked, but {option.target} ignored it')
            await self.surface.changed()

    async def _do_drag(self) -> None:
        command = self.command
        # Known to be there before a button is held for it.
        if command.other:
            await self.until(command.other, "attached")
        for point in (*command.via, *([] if command.other else [command.other_position])):
            await self._in_window(point)
        self.target = ""
        x, y = await self._aim(self.steps, command.position)
        await self._send([PointerEvent(x=x, y=y), PointerEvent(action="down", x=x, y=y)])
        path: list[Point] = [(x, y), *command.via]
        if command.other:
            # Past the distance at which a drag starts, before any scrolling moves the source away.
            await self._send([PointerEvent(x=x + step, y=y + step) for step in (1, 6)])
            end = await self.until(
                command.other, "point", position=command.other_position, force=True
            )
            assert end.point
            # As a hand does, and since a sortable list gives way only past an item's middle.
            path += [_beyond(path[-1], end.point), end.point]
        elif command.other_position:
            path.append(command.other_position)
        for (x0, y0), (x1, y1) in itertools.pairwise(path):
            moves = min(_DRAG_MOVES, 1 + int(math.dist((x0, y0), (x1, y1)) / _OVERSHOOT))
            for n in range(1, moves + 1):
                share = n / moves
                x, y = round(x0 + (x1 - x0) * share), round(y0 + (y1 - y0) * share)
                await self._send([PointerEvent(x=x, y=y)])
        # Sortable lists look for what is under the pointer on a timer.
        await self.surface.sleep(_DRAG_REST)
        await self._send([PointerEvent(x=x, y=y)])
        await self._deliver([PointerEvent(action="up", x=x, y=y)])

    async def _do_upload(self) -> bool:
        return await self.surface.choose_files(self, self.steps, self.command.files)

    async def _do_ref(self) -> int:
        return await self.surface.node_id(await self.until(self.steps, "identify"))

    async def _do_evaluate(self) -> str | None:
        """The ref of the element, for the surface's owner to run the script on."""
        return (await self.until(self.steps, "attached")).ref

    async def _do_attribute(self) -> Any:
        return (await self.until(self.steps, "attribute", name=self.command.text)).value

    async def _do_visible(self) -> bool:
        return bool((await self.attempt(self.steps, "visible")).value)

    async def _do_scroll(self) -> Any:
        command = self.command
        facts = {"dx": command.dx, "dy": command.dy, "to": command.to, "main": command.main}
        return (await self.until(self.steps, "scroll", **facts)).value

    async def _do_wait(self) -> None:
        state = self.command.state
        if state not in ("hidden", "detached"):
            await self.until(self.steps, "expect", state=state)
            return
        steps = [*self.steps, *[Step(by="filter")] * (state == "hidden")]
        while left := (await self.until(steps, "count")).value:
            still = "visible" if state == "hidden" else "in the page"
            self._unmet = Answer(check=state, why=f"{left} of its matches are still {still}")
            await self.surface.changed()

    async def _do_collect(self) -> dict[str, Any]:
        limit, token = self.command.max_rows, self.surface.now()
        while True:
            found = await self.until(self.steps, "collect", token=token, idle=self.command.idle)
            self._rows += found.value["rows"]
            if len(self._rows) > limit:
                return {"rows": self._rows[:limit], "stopped": "max_rows"}
            if found.value["end"]:
                return {"rows": self._rows, "stopped": "end"}
            if not found.value["rows"]:
                await self.surface.changed()


def _same(answer: Answer) -> Steps:
    """The very element of an attempt, whatever its locator matches by now."""
    return [Step(by="refs", refs=(answer.ref or "",))]


def _beyond(start: Point, end: Point) -> Point:
    x, y = (to + _OVERSHOOT * ((to > at) - (to < at)) for at, to in zip(start, end, strict=True))
    return x, y


def _select_all(answer: Answer) -> list[InputEvent]:
    return chord_events(parse_chord(answer.select_all))


def _refusal(answer: Answer, steps: Steps) -> SketermError:
    if answer.error != "ambiguous_match":
        return error_from_wire(answer.error or "failed", answer.why, None, None)
    why = answer.why or (
        f"{describe(steps)} matches {answer.value} elements; narrow it with a name, a filter or "
        f"nth: {'; '.join(answer.candidates)}"
    )
    return AmbiguousMatchError(why, details={"candidates": answer.candidates})


def _is_number(text: str) -> bool:
    try:
        return float(text) - float(text) == 0 and text.isascii() and "_" not in text
    except ValueError:
        return False
